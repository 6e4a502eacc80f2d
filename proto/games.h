/* Reads and writes the files that hold a game's places and rules. A function that returns false
 * has put the cause in `problem`. */
#ifndef DG_PROTO_GAMES_H
#define DG_PROTO_GAMES_H

#include "proto/schema.h"
#include "shared/games.h"

/* For a struct dg_path. */
extern const struct dg_custom_codec dg_path_codec;

/* dg_setup_check, with its validation error put into words. */
bool dg_setup_is_sound(const struct dg_setup *setup, struct dg_problem *problem);

/* Reads and checks a park or field. Its optional `game` key says which; without one it is a derby
 * park. The setup gets that game's default rules. */
bool dg_place_read(const struct cJSON *json, struct dg_setup *setup, struct dg_problem *problem);
bool dg_place_read_file(const char *path, struct dg_setup *setup, struct dg_problem *problem);

/* A rules file holds any of the room's and the game's rules, and an optional `game` key. This reads
 * only that key, and leaves `*game` alone if there is none. */
bool dg_rules_read_game(const struct cJSON *json, int32_t *game, struct dg_problem *problem);
/* Replaces the rules in `setup` that the file states, and then checks the whole setup. A file that
 * names another game than the setup's is refused. */
bool dg_rules_read(const struct cJSON *json, struct dg_setup *setup, struct dg_problem *problem);

/* The place as its file would hold it. */
void dg_place_write(const struct dg_setup *setup, struct dg_buffer *out);

#endif
