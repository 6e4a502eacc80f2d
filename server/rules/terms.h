/* What a backend states when it makes a room. No player can change it. */
#ifndef DG_SERVER_TERMS_H
#define DG_SERVER_TERMS_H

#include "proto/messages.h"

/* All zero, as in a room that a player made, leaves everything to the host. */
struct room_terms {
    struct dg_choices fixed;
    int32_t account_count;           /* If not 0, only these accounts may sit. */
    uint64_t accounts[DG_SEATS_MAX]; /* Each is an identity's `person`, */
    uint64_t host;                   /* and so is this, or 0. */
    int32_t matches_max;             /* 0 for no limit. */
    bool has_seed;
    uint64_t seed;
    char board[DG_BOARD_NAME_BYTES]; /* If not empty, matches rank on this board alone. */
    bool fixes_data;                 /* It stated the room's data. */
};

/* Whether it keeps a seat for anyone. */
bool terms_keep_seats(const struct room_terms *terms);
bool terms_keep_seat_for(const struct room_terms *terms, uint64_t person);
/* DG_TERMS_FIXED if a host's choices go against it. Repeating what it states does not. */
enum dg_error terms_check_choices(const struct room_terms *terms, const struct dg_choices *asked,
                                  struct dg_problem *problem);

#endif
