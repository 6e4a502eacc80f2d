/* Each game's field descriptions, and the files that hold places. */
#ifndef DG_PROTO_GAMES_H
#define DG_PROTO_GAMES_H

#include "dinger/game.h"
#include "proto/schema.h"

/* These take a game's id, and suit a field's `variant`. */
const struct dg_schema *dg_place_schema(int32_t game);      /* union dg_place */
const struct dg_schema *dg_game_rules_schema(int32_t game); /* The union in struct dg_rules. */
const struct dg_schema *dg_input_schema(int32_t game);      /* union dg_input */
const struct dg_schema *dg_detail_schema(int32_t game);     /* The union in struct dg_play. */

/* NULL past the last game; suits a field's `name_of`. */
const char *dg_game_name(int32_t game);

extern const struct dg_schema dg_traits_schema;
extern const struct dg_custom_codec dg_path_codec;

/* dg_setup_check, with its objection put into words. */
bool dg_setup_is_sound(const struct dg_setup *setup, struct dg_problem *problem);

/* Reads and checks a park or field. Its optional `game` key says which; without one it is a derby
 * park. The setup gets that game's default rules. */
bool dg_place_read(const struct cJSON *json, struct dg_setup *setup, struct dg_problem *problem);
bool dg_place_read_file(const char *path, struct dg_setup *setup, struct dg_problem *problem);

/* A rules file holds any of the room's and the game's rules, and an optional `game` key. The first
 * function reads only that key, and leaves `*game` alone if there is none. The second lays the
 * rules over those in `setup`, which must be of that game, and checks the whole. */
bool dg_rules_read_game(const struct cJSON *json, int32_t *game, struct dg_problem *problem);
bool dg_rules_read(const struct cJSON *json, struct dg_setup *setup, struct dg_problem *problem);

/* The place as its file would hold it. */
void dg_place_write(const struct dg_setup *setup, struct dg_buffer *out);

#endif
