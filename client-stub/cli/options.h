/* Command-line options from a table, which also gives the command its --help. */
#ifndef DG_CLI_OPTIONS_H
#define DG_CLI_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { OPTION_TEXTS_MAX = 16 };

/* The values of an option that may be repeated. */
struct option_texts {
    int32_t count;
    const char *items[OPTION_TEXTS_MAX];
};

/* A name such as "--park" is an option, given as `--park X` or `--park=X`. A name such as "CODE"
 * is a positional argument. Set one target; what it holds beforehand is the default. */
struct option_spec {
    const char *name;
    const char *value_name; /* For --help: "N", "FILE". */
    const char *help;

    bool *flag;
    int32_t *integer; /* From `min` to `max`. */
    double *number;   /* From `min` to `max`. */
    int32_t *choice;  /* An index into `choices`, in any letter case. */
    const char **text;
    struct option_texts *texts;

    double min, max;
    const char *const *choices; /* Ends with NULL. */
    bool required;
    bool *given;          /* Optional. With it, --help shows no default. */
    const char *variable; /* Optional: an environment variable, which the option overrides. */
};

struct command_spec {
    const char *usage;                 /* What follows "dinger ": "watch CODE [options]". */
    const char *about;                 /* Lines of at most 80 columns, without the last newline. */
    const struct option_spec *options; /* At most 64, then {0}. */
};

/* `argv[0]` is the command's name. Exits after --help, and with status 2 after bad usage. */
void options_parse(const struct command_spec *command, int argc, char **argv);

#endif
