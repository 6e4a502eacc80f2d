/* The options of the commands that create a room. */
#ifndef DG_CLI_ROOM_OPTIONS_H
#define DG_CLI_ROOM_OPTIONS_H

#include "client-stub/cli/options.h"
#include "dinger/client.h"

/* All zero leaves everything to the server. */
struct room_options {
    int32_t game, outs;
    const char *park;
};

/* By enum dg_game_id, and then NULL. */
const char *const *room_options_games(void);

/* clang-format off */
#define ROOM_OPTIONS(room) \
    {"--game", "NAME", "of a new room", .choice = &(room).game, .choices = room_options_games()}, \
    {"--park", "NAME", "of a new room: a park or field on the server", .text = &(room).park}, \
    {"--outs", "N", "that end a new room's matches", .integer = &(room).outs, .min = 1, \
     .max = 10000}
/* clang-format on */

void room_options_apply(const struct room_options *given, struct dg_room_options *room);

#endif
