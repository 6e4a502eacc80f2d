/* Everything that an operator can set, gathered from a file, variables and flags. */
#ifndef DG_SERVER_CONFIG_H
#define DG_SERVER_CONFIG_H

#include "server/base/paths.h"
#include "server/session/server.h"
#include "server/webhook/endpoint.h"

#include <string.h>

enum {
    CONFIG_GAME_PORT = 7420,
    CONFIG_ITEMS_MAX = 64,
    CONFIG_NATS_URL_BYTES = 1025,
};

struct config_endpoint {
    bool given;
    struct address address;
};

struct config_ranges {
    int32_t count;
    struct ip_range items[CONFIG_ITEMS_MAX];
};

static inline bool config_ranges_contain(const struct config_ranges *ranges, const struct ip *ip) {
    return ip_ranges_contain(ranges->items, (size_t)ranges->count, ip);
}

struct config_paths {
    int32_t count;
    char items[CONFIG_ITEMS_MAX][PATH_MAX];
};

/* Each is SCHEME://HOST[:PORT] in lower case, or "*". */
struct config_origins {
    int32_t count;
    char items[CONFIG_ITEMS_MAX][DG_URL_BYTES];
};

/* Where a URL's path begins, or "" if it has none. */
const char *config_url_path(const char *url);

/* The item that allows this value of an Origin header, or NULL. */
static inline const char *config_origins_find(const struct config_origins *origins,
                                              const char *origin) {
    for (int32_t i = 0; i < origins->count; i++)
        if (strcmp(origins->items[i], "*") == 0 || strcmp(origins->items[i], origin) == 0)
            return origins->items[i];
    return NULL;
}

/* Text that is not set is empty. */
struct config {
    struct config_endpoint listen, http, admin;
    bool is_public, allow_json, play_page;
    char public_url[DG_URL_BYTES];
    struct config_ranges trusted, proxies;
    struct config_origins origins;

    char data[PATH_MAX];
    int32_t retention_days, reserve_mb, drain_s;
    struct config_paths parks, rules;
    int32_t log_level, log_format;

    char key_file[PATH_MAX], ticket_secret_file[PATH_MAX], admin_token_file[PATH_MAX];
    char ticket_secret[PATHS_SECRET_BYTES], admin_token[PATHS_SECRET_BYTES];

    struct endpoint webhook;
    char webhook_secret_file[PATH_MAX];

    struct config_cluster {
        char url[CONFIG_NATS_URL_BYTES]; /* May hold a password: never log it. */
        char advertise[DG_ADDRESS_BYTES];
        char credentials_file[PATH_MAX];
        char ca_file[PATH_MAX], certificate_file[PATH_MAX], key_file[PATH_MAX];
    } cluster;

    struct server_limits limits;
    int32_t viewers_max, http_connections_max, http_address_connections_max, http_request_s;
};

enum config_action { CONFIG_SERVE, CONFIG_CHECK, CONFIG_HELP, CONFIG_TABLE, CONFIG_VERSION };

/* Flags override variables, which override the file. Also reads the files that hold secrets, and
 * fills in what follows from other settings. `variables` is like `environ`. */
bool config_read(struct config *config, enum config_action *action, int argc, char **argv,
                 char **variables, struct dg_problem *problem);
/* Reads the files of parks and rules. The caller destroys the catalog. NULL if any is wrong. */
struct catalog *config_read_catalog(const struct config *config, struct dg_problem *problem);

#endif
