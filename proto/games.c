/* The registry of each game's field descriptions, and the reading of a place's file. */
#include "dinger/sim.h"
#include "proto/games/game_fields.h"
#include "proto/json.h"

#include <cjson/cJSON.h>
#include <string.h>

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

static const struct dg_field place_file_fields[] = {
    {DG_MEMBER(struct dg_setup, game, "game", DG_KIND_ENUM), .name_of = dg_game_name,
     .flags = DG_SELECTOR | DG_DEFAULTED},
    {DG_VARIANT(struct dg_setup, place, "place", dg_place_schema), .flags = DG_INLINE},
};
static const struct dg_schema place_file_schema = {DG_SCHEMA("place file", place_file_fields)};

bool dg_place_read(const cJSON *json, struct dg_setup *setup, struct dg_problem *problem) {
    struct dg_setup read = {.game = DG_GAME_DERBY};
    if (!dg_json_read(&place_file_schema, &read, read.game, json, DG_KEYS_STRICT, problem)) {
        return false;
    }
    dg_setup_default(setup, read.game);
    memcpy(&setup->place, &read.place, sizeof read.place);
    struct dg_objection objection;
    return dg_setup_check(setup, &objection) || dg_problem_from_objection(problem, &objection);
}

bool dg_place_read_file(const char *path, struct dg_setup *setup, struct dg_problem *problem) {
    cJSON *json = dg_json_parse_file(path, problem);
    if (!json) return false;
    bool ok = dg_place_read(json, setup, problem) || dg_problem_in_source(problem, path);
    cJSON_Delete(json);
    return ok;
}
