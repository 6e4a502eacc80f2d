/* The body of POST /admin/rooms: a room's plan, and the terms that only a backend may state. */
#ifndef DG_SERVER_NEW_ROOM_H
#define DG_SERVER_NEW_ROOM_H

#include "proto/ticket.h"
#include "server/rules/terms.h"

/* All zero is the default. */
struct new_room {
    struct dg_room_plan plan;
    bool has_seed;
    int32_t account_count;
    char accounts[DG_SEATS_MAX][DG_TICKET_CLAIM_BYTES];
    char host[DG_TICKET_CLAIM_BYTES];
    int32_t matches_max;
    uint64_t seed;
    char board[DG_BOARD_NAME_BYTES];
};

extern const struct dg_schema new_room_schema;

/* False if the room could never be played as it is stated. */
bool new_room_terms(const struct new_room *room, bool has_tickets, struct room_terms *terms,
                    struct dg_problem *problem);

#endif
