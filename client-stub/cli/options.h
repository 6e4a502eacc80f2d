/* Reads a command's options, and prints its --help from the same table. */
#ifndef DG_CLI_OPTIONS_H
#define DG_CLI_OPTIONS_H

#include "dinger/client.h"
#include "server/base/options.h"

/* `usage` is what follows "dinger ", and `about` has lines of at most 80 columns. `argv[0]` is the
 * command's name. Exits after --help, and with status 2 after bad usage. */
void options_parse(const char *usage, const char *about, const struct option_spec *options,
                   int argc, char **argv);

/* The options of the commands that create a room. All zero leaves everything to the server. */
struct room_options {
    int32_t game, outs, seat_hold_ms;
    const char *park, *tag;
};

/* By enum dg_game_id, and then NULL. */
const char *const *room_options_games(void);

/* clang-format off */
#define ROOM_OPTIONS(room) \
    {"--game", "NAME", "of a new room", .choice = &(room).game, .choices = room_options_games()}, \
    {"--park", "NAME", "of a new room: a park or field on the server", .text = &(room).park}, \
    {"--outs", "N", "that end a new room's matches", .integer = &(room).outs, .min = 1, \
     .max = 10000}, \
    {"--tag", "TAG", "the pool of public rooms to open one in, or find one in", .text = &(room).tag}, \
    {"--seat-hold-ms", "N", "that a new room holds an absent player's seat", \
     .integer = &(room).seat_hold_ms, .min = 1, .max = INT32_MAX}
/* clang-format on */

void room_options_apply(const struct room_options *given, struct dg_room_options *room);
/* Asks for a public room of that game, park and tag, with `seats` free. */
struct dg_room_query room_options_query(const struct room_options *given, int32_t seats);

#endif
