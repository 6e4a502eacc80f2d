/* A room's state: the fold of its events, and what the server alone knows. */
#ifndef DG_SERVER_STATE_H
#define DG_SERVER_STATE_H

#include "dinger/match.h"

enum { ROOM_SEED_KEY_BYTES = 16 };

struct room_state {
    const struct dg_setup *setup; /* Not owned. The caller replaces it after a `started`. */
    uint8_t seed_key[ROOM_SEED_KEY_BYTES];
    int32_t last_player_id, last_turn;
    int32_t batter; /* Whose turn `last_turn` is, even while it is suspended. */
    struct dg_match match;
};

/* Folds in the next event. False, with nothing changed, for any other. */
bool state_apply(struct room_state *state, const struct dg_event *event);

/* A state at rest. It leaves out the empty seats, which would be most of a room's memory. */
struct packed_state;

/* The caller frees it. */
struct packed_state *state_pack(const struct room_state *state);
/* The empty seats of `state` are left as they were. */
void state_unpack(const struct packed_state *packed, struct room_state *state);

#endif
