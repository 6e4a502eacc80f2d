/* Reads a command's options, and prints its --help from the same table. */
#ifndef DG_CLI_OPTIONS_H
#define DG_CLI_OPTIONS_H

#include "server/base/options.h"

struct command_spec {
    const char *usage;                 /* What follows "dinger ": "watch CODE [options]". */
    const char *about;                 /* Lines of at most 80 columns, without the last newline. */
    const struct option_spec *options; /* Ends with {0}. */
};

/* `argv[0]` is the command's name. Exits after --help, and with status 2 after bad usage. */
void options_parse(const struct command_spec *command, int argc, char **argv);

#endif
