/* A room as the store keeps it: its secrets, and its state as of one event. That and the events
 * after it are all that recovery needs; nothing is simulated again. */
#ifndef DG_SERVER_SNAPSHOT_H
#define DG_SERVER_SNAPSHOT_H

#include "server/room/room.h"

struct room_snapshot {
    char code[DG_CODE_BYTES], watch_code[DG_CODE_BYTES];
    struct dg_room_plan plan;
    struct dg_setup setup;
    struct room_terms terms;
    struct room_state state; /* Its own `setup` and `terms` are not stored. */
    int32_t seat_count;
    struct stored_seat {
        int32_t player;
        struct seat_keys keys;
        char account[STORE_ACCOUNT_BYTES];
        int64_t ticket_expires_s;
        bool data_is_claimed;
    } seats[DG_SEATS_MAX];
};

/* The caller frees the bytes. */
uint8_t *snapshot_write(const struct room_snapshot *snapshot, size_t *length);
/* `snapshot` must be all zero. */
bool snapshot_read(struct room_snapshot *snapshot, const uint8_t *bytes, size_t length,
                   struct dg_problem *problem);

#endif
