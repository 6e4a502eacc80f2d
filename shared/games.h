/* The field descriptions of each game, by its id. dg_game, in dinger/game.h, gives its functions.
 */
#ifndef DG_SHARED_GAMES_H
#define DG_SHARED_GAMES_H

#include "dinger/game.h"
#include "shared/fields.h"

/* `game` must be a valid id. Each of these can be a field's `variant`. */
const struct dg_schema *dg_place_schema(int32_t game);      /* union dg_place */
const struct dg_schema *dg_game_rules_schema(int32_t game); /* The union in struct dg_rules. */
const struct dg_schema *dg_input_schema(int32_t game);      /* union dg_input */
const struct dg_schema *dg_detail_schema(int32_t game);     /* The union in struct dg_play. */

/* NULL past the last game, so it can be a field's `name_of`. */
const char *dg_game_name(int32_t game);

/* struct dg_traits, which every player has but only the derby uses. */
extern const struct dg_schema dg_traits_schema;

#endif
