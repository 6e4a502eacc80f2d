/* The command-line parser of both programs, driven by a table of options. */
#ifndef DG_SERVER_OPTIONS_H
#define DG_SERVER_OPTIONS_H

#include "proto/problem.h"

#include <stdbool.h>
#include <stdint.h>

enum { OPTIONS_MAX = 128, OPTION_TEXTS_MAX = 16, OPTION_CHOICES_BYTES = 200 };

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
    char *copy; /* An array of `max` bytes, which OPTION_COPY names. */
    struct option_texts *texts;
    /* Reads a value of any other form, and is given `data` and the parser's `context`. */
    bool (*read)(void *context, const void *data, const char *text, struct dg_problem *problem);
    const void *data;

    double min, max;
    const char *const *choices; /* Ends with NULL. */
    bool *given;                /* Optional. With it, --help shows no default. */
    const char *variable;       /* Optional: an environment variable, which the option overrides. */
    const char *implied; /* Optional: its value unless = gives one. It then takes no next word. */
    bool required;
    bool ignores_case; /* In its name. */
    bool is_hidden;    /* It is never suggested for an unknown option. */
};
#define OPTION_COPY(array) .copy = (array), .max = sizeof(array)

struct option_parser {
    const struct option_spec *options; /* At most OPTIONS_MAX, then {0}. */
    const char *help;                  /* How to list the options, for messages: "--help". */
    /* What follows "dinger ", for messages. If it is NULL, every word must be an option, and "--"
     * does not end them. */
    const char *usage;
    void *context;
};

/* Reads the words after `argv[0]` into the targets, and stops at the first mistake. Text targets
 * point into `argv` or the environment. */
bool options_read(const struct option_parser *parser, int argc, char **argv,
                  struct dg_problem *problem);
/* Writes "a, b or c". */
void option_list_choices(const struct option_spec *option, char text[OPTION_CHOICES_BYTES]);

#endif
