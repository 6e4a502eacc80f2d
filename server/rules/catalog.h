/* The parks and rules that an operator offers. */
#ifndef DG_SERVER_CATALOG_H
#define DG_SERVER_CATALOG_H

#include "proto/messages.h"

struct catalog;

/* The built-in places and default rules of every game. */
struct catalog *catalog_create(void);
void catalog_destroy(struct catalog *catalog);

/* Each changes nothing on failure, and its problem names the file. A place may replace a built-in
 * one of the same name. Rules apply to every place of their game, which an optional `game` key
 * names; they change only what they mention. */
bool catalog_add_place_file(struct catalog *catalog, const char *path, struct dg_problem *problem);
bool catalog_add_rules_file(struct catalog *catalog, const char *path, struct dg_problem *problem);

/* The named place, or the game's default if `name` is empty, with the operator's rules. NULL if
 * there is none. Letter case does not matter. */
const struct dg_setup *catalog_find(const struct catalog *catalog, int32_t game, const char *name);
/* The game's places in turn, NULL past the last. */
const struct dg_setup *catalog_at(const struct catalog *catalog, int32_t game, int32_t index);

/* The setup for a game with a host's choices, each of which must be within `bounds`. */
enum dg_error catalog_choose(const struct catalog *catalog, int32_t game,
                             const struct dg_choices *choices, const struct dg_room_rules *bounds,
                             struct dg_setup *setup, struct dg_problem *problem);
/* Whether two setups that one catalog chose differ in nothing but their seats. */
bool catalog_scores_alike(const struct dg_setup *first, const struct dg_setup *second);
/* Whether the rules are the operator's own, but for seats, as leaderboards require. */
bool catalog_is_standard(const struct catalog *catalog, const struct dg_setup *setup);

#endif
