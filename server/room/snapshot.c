#include "server/room/snapshot.h"

#include "proto/binary.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <string.h>

/* Snapshots outlive releases: add fields only at the end, as defaulted ones. */
static const struct dg_field seat_fields[] = {
    {DG_INT(struct stored_seat, player, "player", 1, INT32_MAX)},
    {DG_HEX(struct stored_seat, keys.token, "token_hash")},
    {DG_HEX(struct stored_seat, keys.request, "request_hash"),
     DG_IF(struct stored_seat, keys.has_request)},
    {DG_TEXT(struct stored_seat, account, "account")},
};
static const struct dg_schema seat_schema = {DG_SCHEMA("seat", seat_fields)};

static const struct dg_field snapshot_fields[] = {
    {DG_TEXT(struct room_snapshot, code, "code")},
    {DG_TEXT(struct room_snapshot, watch_code, "watch_code")},
    {DG_OBJECT(struct room_snapshot, plan, "plan", dg_room_plan_schema)},
    {DG_OBJECT(struct room_snapshot, setup, "setup", dg_setup_schema)},
    {DG_HEX(struct room_snapshot, state.seed_key, "seed_key")},
    {DG_INT(struct room_snapshot, state.last_player_id, "last_player_id", 0, INT32_MAX)},
    {DG_INT(struct room_snapshot, state.last_turn, "last_turn", 0, INT32_MAX)},
    {DG_INT(struct room_snapshot, state.batter, "batter", 0, INT32_MAX)},
    {DG_OBJECT(struct room_snapshot, state.match, "match", dg_match_schema)},
    {DG_LIST(struct room_snapshot, seats, seat_count, "seats", seat_schema, 0)},
};
static const struct dg_schema snapshot_schema = {DG_SCHEMA("snapshot", snapshot_fields)};

uint8_t *snapshot_write(const struct room_snapshot *snapshot, size_t *length) {
    uint8_t bytes[2 * DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_binary_write(&snapshot_schema, snapshot, 0, &out);
    assert(!out.overflowed);
    *length = out.length;
    return memcpy(must_resize(NULL, out.length), bytes, out.length);
}

bool snapshot_read(struct room_snapshot *snapshot, const uint8_t *bytes, size_t length,
                   struct dg_problem *problem) {
    return dg_binary_read(&snapshot_schema, snapshot, 0, bytes, length, problem);
}
