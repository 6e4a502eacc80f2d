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
    {DG_INT(struct stored_seat, ticket_expires_s, "ticket_expires_s", 0, DG_INT_MAX),
     .flags = DG_DEFAULTED},
    {DG_BOOL(struct stored_seat, data_is_claimed, "data_is_claimed"), .flags = DG_DEFAULTED},
};
static const struct dg_schema seat_schema = {DG_SCHEMA("seat", seat_fields)};

static const struct dg_field key_fields[] = {{.kind = DG_KIND_WORD, .size = sizeof(uint64_t)}};
static const struct dg_schema key_schema = {DG_SCHEMA("key", key_fields)};

static const struct dg_field terms_fields[] = {
    {DG_OBJECT(struct room_terms, fixed, "fixed", dg_choices_schema)},
    {DG_LIST(struct room_terms, accounts, account_count, "accounts", key_schema, 0)},
    {DG_WORD(struct room_terms, host, "host")},
    {DG_INT(struct room_terms, matches_max, "matches_max", 0, INT32_MAX)},
    {DG_WORD(struct room_terms, seed, "seed"), DG_IF(struct room_terms, has_seed)},
    {DG_TEXT(struct room_terms, board, "board"), .flags = DG_DEFAULTED},
    {DG_BOOL(struct room_terms, fixes_data, "fixes_data"), .flags = DG_DEFAULTED},
};
static const struct dg_schema terms_schema = {DG_SCHEMA("terms", terms_fields)};

static const struct dg_field participant_fields[] = {
    {DG_WORD(struct participant, identity.person, "person")},
    {DG_WORD(struct participant, identity.origin, "origin")},
    {DG_BOOL(struct participant, identity.has_account, "has_account")},
    {DG_INT(struct participant, player, "player", 1, INT32_MAX)},
    {DG_INT(struct participant, draws, "draws", 0, INT32_MAX)},
    {DG_INT(struct participant, strikes, "strikes", 0, INT32_MAX)},
    {DG_INT(struct participant, forfeits, "forfeits", 0, INT32_MAX)},
};
static const struct dg_schema participant_schema = {DG_SCHEMA("participant", participant_fields)};

static const struct dg_field exclusion_fields[] = {
    {DG_WORD(struct exclusion, key, "key")},
    {DG_BOOL(struct exclusion, was_kicked, "was_kicked")},
    {DG_INT(struct exclusion, at_ms, "at_ms", 0, DG_INT_MAX), .flags = DG_DEFAULTED},
};
static const struct dg_schema exclusion_schema = {DG_SCHEMA("exclusion", exclusion_fields)};

static const struct dg_field standing_fields[] = {
    {DG_INT(struct room_state, matches, "matches", 0, INT32_MAX)},
    {DG_BOOL(struct room_state, is_sealed, "is_sealed")},
    {DG_WORD(struct room_state, maker, "maker")},
    {DG_LIST(struct room_state, participants, participant_count, "participants", participant_schema,
             0)},
    {DG_LIST(struct room_state, leavers, leaver_count, "leavers", dg_player_schema, 0)},
    {DG_LIST(struct room_state, exclusions, exclusion_count, "exclusions", exclusion_schema, 0)},
};
static const struct dg_schema standing_schema = {DG_SCHEMA("standing", standing_fields)};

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
    {DG_OBJECT(struct room_snapshot, terms, "terms", terms_schema), .flags = DG_DEFAULTED},
    {DG_OBJECT(struct room_snapshot, state, "standing", standing_schema), .flags = DG_DEFAULTED},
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
