/* Keeps each game's places, each with the operator's rules. */
#include "server/rules/catalog.h"

#include "proto/games.h"
#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"

#include <cjson/cJSON.h>
#include <string.h>

struct offer {
    struct dg_setup setup;
    bool from_file;
};

/* The first offer is the default. There is always one. */
struct shelf {
    struct offer *offers;
    int32_t count;
};

struct catalog {
    struct shelf shelves[DG_GAME_COUNT];
};

static struct offer *add_offer(struct shelf *shelf) {
    shelf->offers = must_resize(shelf->offers, (size_t)(shelf->count + 1) * sizeof *shelf->offers);
    return &shelf->offers[shelf->count++];
}

static struct offer *find_offer(const struct shelf *shelf, const char *name) {
    for (int32_t i = 0; i < shelf->count; i++)
        if (dg_text_equal_caseless(shelf->offers[i].setup.place.name, name))
            return &shelf->offers[i];
    return NULL;
}

struct catalog *catalog_create(void) {
    struct catalog *catalog = must_allocate(sizeof *catalog);
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        struct offer offer = {.from_file = false};
        dg_setup_default(&offer.setup, game);
        for (int32_t i = 0; dg_game(game)->builtin_place(i, &offer.setup.place); i++)
            *add_offer(&catalog->shelves[game]) = offer;
    }
    return catalog;
}

void catalog_destroy(struct catalog *catalog) {
    if (!catalog) return;
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) free(catalog->shelves[game].offers);
    free(catalog);
}

bool catalog_add_place_file(struct catalog *catalog, const char *path, struct dg_problem *problem) {
    struct offer offer = {.from_file = true};
    if (!dg_place_read_file(path, &offer.setup, problem)) return false;
    struct shelf *shelf = &catalog->shelves[offer.setup.game];
    offer.setup.rules = shelf->offers[0].setup.rules;
    if (!dg_setup_is_sound(&offer.setup, problem)) return dg_problem_in_source(problem, path);

    struct offer *namesake = find_offer(shelf, offer.setup.place.name);
    if (namesake && namesake->from_file)
        return dg_problem_set(problem, "%s: name: an earlier file already has the name \"%s\"",
                              path, offer.setup.place.name);
    *(namesake ? namesake : add_offer(shelf)) = offer;
    return true;
}

static bool add_rules(struct catalog *catalog, const cJSON *json, struct dg_problem *problem) {
    int32_t game = DG_GAME_DERBY;
    if (!dg_rules_read_game(json, &game, problem)) return false;
    struct shelf *shelf = &catalog->shelves[game];
    struct dg_setup setup = {0};
    for (int32_t i = 0; i < shelf->count; i++) {
        setup = shelf->offers[i].setup;
        if (!dg_rules_read(json, &setup, problem)) return false;
    }
    for (int32_t i = 0; i < shelf->count; i++) shelf->offers[i].setup.rules = setup.rules;
    return true;
}

bool catalog_add_rules_file(struct catalog *catalog, const char *path, struct dg_problem *problem) {
    cJSON *json = dg_json_parse_file(path, problem);
    if (!json) return false;
    bool added = add_rules(catalog, json, problem) || dg_problem_in_source(problem, path);
    cJSON_Delete(json);
    return added;
}

const struct dg_setup *catalog_at(const struct catalog *catalog, int32_t game, int32_t index) {
    if (!dg_game(game) || index < 0 || index >= catalog->shelves[game].count) return NULL;
    return &catalog->shelves[game].offers[index].setup;
}

const struct dg_setup *catalog_find(const struct catalog *catalog, int32_t game, const char *name) {
    if (!dg_game(game) || !name[0]) return catalog_at(catalog, game, 0);
    const struct offer *offer = find_offer(&catalog->shelves[game], name);
    return offer ? &offer->setup : NULL;
}

static enum dg_error refuse_park(const struct catalog *catalog, int32_t game, const char *name,
                                 struct dg_problem *problem) {
    dg_problem_set(problem, "park: \"%s\" is not one of", name);
    const struct dg_setup *known;
    for (int32_t i = 0; (known = catalog_at(catalog, game, i)); i++) {
        dg_problem_set(problem, "%s%s %s", problem->text, i ? "," : "", known->place.name);
    }
    return DG_NO_SUCH_PARK;
}

static bool within_bound(const char *rule, bool chosen, int32_t value, int32_t bound,
                         struct dg_problem *problem) {
    return !chosen || value <= bound ||
           dg_problem_set(problem, "rules.%s: %d is above this server's limit of %d", rule, value,
                          bound);
}

enum dg_error catalog_choose(const struct catalog *catalog, int32_t game,
                             const struct dg_choices *choices, const struct dg_room_rules *bounds,
                             struct dg_setup *setup, struct dg_problem *problem) {
    const struct dg_setup *offered = catalog_find(catalog, game, choices->park);
    if (!offered) return refuse_park(catalog, game, choices->park, problem);
    const struct dg_rule_choices *rules = &choices->rules;
#define WITHIN(rule)                                                                               \
    &&within_bound(#rule, rules->has_##rule, rules->values.rule, bounds->rule, problem)
    if (!(true DG_ROOM_RULES(WITHIN))) return DG_BAD_MESSAGE;
    *setup = *offered;
    dg_rule_choices_apply(rules, &setup->rules.room);
    return DG_OK;
}

bool catalog_scores_alike(const struct dg_setup *first, const struct dg_setup *second) {
    /* Neither of these changes what a team can score. */
    struct dg_room_rules rules = first->rules.room;
    rules.seats = second->rules.room.seats;
    rules.seat_hold_ms = second->rules.room.seat_hold_ms;
    return !strcmp(first->place.name, second->place.name) &&
           !memcmp(&rules, &second->rules.room, sizeof rules);
}

bool catalog_is_standard(const struct catalog *catalog, const struct dg_setup *setup) {
    const struct dg_setup *offered = catalog_find(catalog, setup->game, setup->place.name);
    return offered && catalog_scores_alike(offered, setup);
}
