#include "server/rules/state.h"

#include "server/base/memory.h"

#include <string.h>

#define SEATS_OFFSET offsetof(struct room_state, match.team.players)
_Static_assert(sizeof(struct room_state) == SEATS_OFFSET + sizeof(struct dg_player[DG_SEATS_MAX]),
               "the seats come last");

struct packed_state {
    size_t length;
    uint8_t bytes[];
};

struct packed_state *state_pack(const struct room_state *state) {
    size_t length = SEATS_OFFSET + (size_t)state->match.team.count * sizeof(struct dg_player);
    struct packed_state *packed = must_resize(NULL, sizeof *packed + length);
    packed->length = length;
    memcpy(packed->bytes, state, length);
    return packed;
}

void state_unpack(const struct packed_state *packed, struct room_state *state) {
    memcpy(state, packed->bytes, packed->length);
}

bool state_apply(struct room_state *state, const struct dg_event *event) {
    struct dg_match *match = &state->match;
    if (!dg_match_apply(match, event)) return false;
    if (match->next.due) {
        state->last_turn = match->next.turn;
        state->batter = match->next.player;
    }
    int32_t newest = match->team.count ? match->team.players[match->team.count - 1].id : 0;
    if (newest > state->last_player_id) state->last_player_id = newest;
    return true;
}
