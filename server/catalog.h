/* The parks and rules that an operator offers. */
#ifndef DG_SERVER_CATALOG_H
#define DG_SERVER_CATALOG_H

#include "dinger/game.h"

struct catalog;

/* The built-in places and default rules of every game. */
struct catalog *catalog_create(void);
void catalog_destroy(struct catalog *catalog);

/* The named place, or the game's default if `name` is empty, with the operator's rules. NULL if
 * there is none. Letter case does not matter. */
const struct dg_setup *catalog_find(const struct catalog *catalog, int32_t game, const char *name);
/* The game's places in turn, NULL past the last. */
const struct dg_setup *catalog_at(const struct catalog *catalog, int32_t game, int32_t index);

#endif
