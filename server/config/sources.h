/* The three places that settings come from. Each changes only the settings that it names. */
#ifndef DG_SERVER_SOURCES_H
#define DG_SERVER_SOURCES_H

#include "server/config/config.h"

/* What the command line holds besides settings. */
struct invocation {
    enum config_action action;
    const char *config_path; /* Or NULL. */
};

/* `invocation` is left pointing into `argv`. */
bool sources_read_flags(struct config *config, struct invocation *invocation, int argc, char **argv,
                        struct dg_problem *problem);
bool sources_read_variables(struct config *config, char **variables, struct dg_problem *problem);
/* Call it first: it takes every relative path in `config` to be relative to the file. */
bool sources_read_file(struct config *config, const char *path, struct dg_problem *problem);

/* NULL if the variable is not set. */
const char *sources_variable(char **variables, const char *name);

#endif
