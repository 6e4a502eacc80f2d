/* A server's admin API, as the commands reach it. A failure ends the program with a message,
 * except where a function takes a `problem`. */
#ifndef DG_CLI_ADMIN_REMOTE_H
#define DG_CLI_ADMIN_REMOTE_H

#include "client-stub/cli/options.h"
#include "proto/problem.h"

#include <cjson/cJSON.h>

enum { REMOTE_URL_BYTES = 512 };

/* Zero it, and let REMOTE_OPTIONS fill in the first four. */
struct remote {
    const char *folder, *address, *token_file, *node;
    char base_url[REMOTE_URL_BYTES];
    void *curl;
    cJSON *parameters;
    bool lacks_broker; /* That was the reason for the last failure. */
};

/* clang-format off */
#define REMOTE_OPTIONS(remote) \
    {"--data", "DIR", "the data folder of a server on this machine", .text = &(remote).folder, \
     .variable = "DINGER_DATA"}, \
    {"--admin", "HOST:PORT", "the admin address or URL of any other", .text = &(remote).address}, \
    {"--token-file", "FILE", "its token, unless that is in $DINGER_ADMIN_TOKEN", \
     .text = &(remote).token_file, .variable = "DINGER_ADMIN_TOKEN_FILE"}, \
    {"--node", "PREFIX", "in a cluster, ask only this node", .text = &(remote).node}
/* clang-format on */

void remote_open(struct remote *remote);
/* Reads the address and the token again, since a restart may change both. */
bool remote_refresh(struct remote *remote, struct dg_problem *problem);
void remote_close(struct remote *remote);
/* Adds to the query of every later request, unless `value` is NULL. */
void remote_add_parameter(struct remote *remote, const char *name, const char *value);
/* A %s in `path` stands for `text`, escaped for a URL. Frees `body`, which may be NULL. The caller
 * frees the answer. */
cJSON *remote_ask(struct remote *remote, const char *method, const char *path, const char *text,
                  cJSON *body);
/* NULL on failure. */
cJSON *remote_try_get(struct remote *remote, const char *path, struct dg_problem *problem);

/* An answer's members: 0 or "" if missing. Text is made safe for a terminal. */
double remote_number(const cJSON *object, const char *key);
const char *remote_text(const cJSON *object, const char *key);

#endif
