/* The files that an operator writes: a park or field, and a game's rules. */
#include "dinger/sim.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"

#include <cjson/cJSON.h>
#include <string.h>

#define GAME_KEY                                                                                   \
    DG_MEMBER(struct dg_setup, game, "game", DG_KIND_ENUM), .name_of = dg_game_name,               \
        .flags = DG_SELECTOR | DG_QUIET

static const struct dg_field place_fields[] = {
    {GAME_KEY},
    {DG_VARIANT(struct dg_setup, place, "place", dg_place_schema), .flags = DG_INLINE},
};
static const struct dg_schema place_schema = {DG_SCHEMA("place file", place_fields)};

static const struct dg_field rules_fields[] = {
    {GAME_KEY},
    {DG_OBJECT(struct dg_setup, rules, "rules", dg_rules_schema), .flags = DG_INLINE},
};
static const struct dg_schema rules_schema = {DG_SCHEMA("rules file", rules_fields)};

bool dg_setup_is_sound(const struct dg_setup *setup, struct dg_problem *problem) {
    struct dg_objection invalid;
    return dg_setup_check(setup, &invalid) || dg_problem_from_validation_error(problem, &invalid);
}

/* Reads a file as `setup`'s game unless it names one. If the file would be valid for another
 * game, the problem says to add a `game` key, since a complaint about its other keys would mislead.
 */
static bool read_file(const struct dg_schema *schema, const cJSON *json, struct dg_setup *setup,
                      struct dg_problem *problem) {
    if (dg_json_read(schema, setup, setup->game, json, DG_KEYS_STRICT, problem)) return true;
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        struct dg_setup trial = {.game = game};
        struct dg_problem ignored;
        if (dg_json_read(schema, &trial, game, json, DG_KEYS_STRICT, &ignored)) {
            return dg_problem_set(problem, "its keys are another game's; add \"game\": \"%s\"",
                                  dg_game_name(game));
        }
    }
    return false;
}

bool dg_place_read(const cJSON *json, struct dg_setup *setup, struct dg_problem *problem) {
    struct dg_setup read = {.game = DG_GAME_DERBY};
    if (!read_file(&place_schema, json, &read, problem)) return false;
    dg_setup_default(setup, read.game);
    memcpy(&setup->place, &read.place, sizeof read.place);
    return dg_setup_is_sound(setup, problem);
}

bool dg_place_read_file(const char *path, struct dg_setup *setup, struct dg_problem *problem) {
    cJSON *json = dg_json_parse_file(path, problem);
    if (!json) return false;
    bool ok = dg_place_read(json, setup, problem) || dg_problem_in_source(problem, path);
    cJSON_Delete(json);
    return ok;
}

void dg_place_write(const struct dg_setup *setup, struct dg_buffer *out) {
    dg_json_write(&place_schema, setup, setup->game, out);
}

bool dg_rules_read_game(const cJSON *json, int32_t *game, struct dg_problem *problem) {
    const struct dg_schema game_only = {.name = "rules file", .fields = rules_fields, .count = 1};
    struct dg_setup read = {.game = *game};
    if (!dg_json_read(&game_only, &read, read.game, json, DG_KEYS_LENIENT, problem)) return false;
    *game = read.game;
    return true;
}

bool dg_rules_read(const cJSON *json, struct dg_setup *setup, struct dg_problem *problem) {
    int32_t game = setup->game;
    if (!dg_rules_read_game(json, &game, problem)) return false;
    if (game != setup->game) {
        return dg_problem_set(problem, "game: these rules are for %s, not %s", dg_game_name(game),
                              dg_game_name(setup->game));
    }
    return read_file(&rules_schema, json, setup, problem) && dg_setup_is_sound(setup, problem);
}
