/* The table of games. */
#include "shared/games.h"

#include "shared/derby/derby.h"
#include "shared/passing/passing.h"

#include <string.h>

static const struct {
    const struct dg_game *functions;
    const struct dg_game_schemas *schemas;
} games[DG_GAME_COUNT] = {
    [DG_GAME_DERBY] = {&dg_derby, &dg_derby_schemas},
    [DG_GAME_PASSING] = {&dg_passing, &dg_passing_schemas},
};

const struct dg_game *dg_game(int32_t id) {
    return id >= 0 && id < DG_GAME_COUNT ? games[id].functions : NULL;
}

const char *dg_game_name(int32_t game) {
    return dg_game(game) ? dg_game(game)->name : NULL;
}

const struct dg_schema *dg_place_schema(int32_t game) {
    return &games[game].schemas->place;
}

const struct dg_schema *dg_game_rules_schema(int32_t game) {
    return &games[game].schemas->rules;
}

const struct dg_schema *dg_input_schema(int32_t game) {
    return &games[game].schemas->input;
}

const struct dg_schema *dg_detail_schema(int32_t game) {
    return &games[game].schemas->detail;
}

void dg_setup_default(struct dg_setup *setup, int32_t game) {
    memset(setup, 0, sizeof *setup);
    setup->game = game;
    setup->rules.room = (struct dg_room_rules){.outs = 10,
                                               .turns_max = 200,
                                               .seats = 4,
                                               .turn_ms = 20000,
                                               .pause_ms = 2000,
                                               .show_ms = 16000};
    if (!dg_game(game)) return;
    dg_game(game)->builtin_place(0, &setup->place);
    dg_game(game)->default_rules(&setup->rules);
}
