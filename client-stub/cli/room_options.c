#include "client-stub/cli/room_options.h"

const char *const *room_options_games(void) {
    static const char *names[DG_GAME_COUNT + 1];
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) names[game] = dg_game(game)->name;
    return names;
}

void room_options_apply(const struct room_options *given, struct dg_room_options *room) {
    dg_room_options_default(room);
    room->game = given->game;
    room->park = given->park;
    if (given->outs) room->rules.outs = given->outs;
}
