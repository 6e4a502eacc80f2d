/* The registry of each game's field descriptions. */
#include "proto/games/game_fields.h"

static const struct dg_game_schemas *const schemas[DG_GAME_COUNT] = {
    [DG_GAME_DERBY] = &dg_derby_schemas,
    [DG_GAME_PASSING] = &dg_passing_schemas,
};

const struct dg_schema *dg_place_schema(int32_t game) {
    return &schemas[game]->place;
}

const struct dg_schema *dg_game_rules_schema(int32_t game) {
    return &schemas[game]->rules;
}

const struct dg_schema *dg_input_schema(int32_t game) {
    return &schemas[game]->input;
}

const struct dg_schema *dg_detail_schema(int32_t game) {
    return &schemas[game]->detail;
}

const char *dg_game_name(int32_t game) {
    return dg_game(game) ? dg_game(game)->name : NULL;
}

static const struct dg_field vec3_fields[] = {
    {DG_THOUSANDTHS(struct dg_vec3, x, -10000, 10000), .doc = "To the right."},
    {DG_THOUSANDTHS(struct dg_vec3, y, -10000, 10000), .doc = "Up."},
    {DG_THOUSANDTHS(struct dg_vec3, z, -10000, 10000), .doc = "Toward centre field, or downfield."},
};
const struct dg_schema dg_vec3_schema = {DG_SCHEMA("vector", vec3_fields)};
