/* Layers the sources of settings, checks them as a whole, and reads the files that they name. */
#include "server/config/config.h"

#include "proto/text.h"
#include "proto/ticket.h"
#include "server/base/key_file.h"
#include "server/config/settings.h"
#include "server/config/sources.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ADMIN_TOKEN_BYTES_MIN = 16 };

static void settle_endpoint(struct config_endpoint *endpoint, bool is_public, uint16_t port) {
    if (endpoint->given) return;
    ip_parse(is_public ? "0.0.0.0" : "127.0.0.1", &endpoint->address.ip);
    endpoint->address.port = port;
}

static void settle_endpoints(struct config *config) {
    settle_endpoint(&config->listen, config->is_public, CONFIG_GAME_PORT);
    uint16_t port = config->listen.address.port;
    settle_endpoint(&config->http, config->is_public, port);
    settle_endpoint(&config->admin, false, port ? (uint16_t)(port + 1) : 0);
}

/* An empty variable is a mistake, not the absence of a secret: it would switch tickets off. */
static bool read_secret(const char *path, const char *variable, char **variables, size_t bytes_min,
                        char secret[PATHS_SECRET_BYTES], struct dg_problem *problem) {
    const char *text = sources_variable(variables, variable);
    if (text && path[0])
        return dg_problem_set(problem, "%s and the file %s are both set; keep one", variable, path);
    if (path[0] && !paths_read_secret(path, secret, problem)) return false;
    if (text && !paths_take_secret(text, strlen(text), secret, problem))
        return dg_problem_in_source(problem, variable);
    return !secret[0] || strlen(secret) >= bytes_min ||
           dg_problem_set(problem, "%s: must be at least %zu bytes long", text ? variable : path,
                          bytes_min);
}

static bool settle_webhook(struct config *config, char **variables, struct dg_problem *problem) {
    const char *path = config->webhook_secret_file, *variable = "DINGER_WEBHOOK_SECRET";
    char secret[PATHS_SECRET_BYTES] = "";
    if (!read_secret(path, variable, variables, 0, secret, problem)) return false;
    if (!config->webhook.url[0] != !secret[0])
        return dg_problem_set(problem, "set both `webhook` and `webhook_secret_file`, or neither");
    return !secret[0] || endpoint_take_secret(&config->webhook, secret, problem) ||
           dg_problem_in_source(problem, path[0] ? path : variable);
}

static bool check_key(const char *path, struct dg_problem *problem) {
    struct dg_key_pair pair;
    return !path[0] || key_file_read(path, &pair, problem);
}

static bool check_cluster(const struct config_cluster *cluster, struct dg_problem *problem) {
    const char *files[] = {cluster->credentials_file, cluster->ca_file, cluster->certificate_file,
                           cluster->key_file};
    for (size_t i = 0; i < DG_COUNT_OF(files); i++) {
        if (!files[i][0]) continue;
        if (!cluster->url[0])
            return dg_problem_set(problem, "%s is for NATS, but `nats` is not set", files[i]);
        if (access(files[i], R_OK) != 0)
            return dg_problem_set(problem, "%s: %s", files[i], strerror(errno));
    }
    return !cluster->certificate_file[0] == !cluster->key_file[0] ||
           dg_problem_set(problem, "set both `nats_certificate` and `nats_key`, or neither");
}

static bool settle_data(char folder[PATH_MAX], struct dg_problem *problem) {
    if (!folder[0] && !paths_default_folder(folder, problem)) return false;
    struct stat found;
    return stat(folder, &found) != 0 || S_ISDIR(found.st_mode) ||
           dg_problem_set(problem, "data: %s is not a folder", folder);
}

static bool settle(struct config *config, char **variables, struct dg_problem *problem) {
    settle_endpoints(config);
    return settle_data(config->data, problem) &&
           read_secret(config->ticket_secret_file, "DINGER_TICKET_SECRET", variables,
                       DG_TICKET_SECRET_BYTES_MIN, config->ticket_secret, problem) &&
           read_secret(config->admin_token_file, "DINGER_ADMIN_TOKEN", variables,
                       ADMIN_TOKEN_BYTES_MIN, config->admin_token, problem) &&
           settle_webhook(config, variables, problem) && check_key(config->key_file, problem) &&
           check_cluster(&config->cluster, problem);
}

bool config_read(struct config *config, enum config_action *action, int argc, char **argv,
                 char **variables, struct dg_problem *problem) {
    /* The flags are read twice: first to learn the file's name, and last to override it. */
    struct invocation invocation;
    settings_set_defaults(config);
    if (!sources_read_flags(config, &invocation, argc, argv, problem)) return false;
    settings_set_defaults(config);
    *action = invocation.action;
    if (*action != CONFIG_SERVE && *action != CONFIG_CHECK) return true;

    const char *path = invocation.config_path;
    if (!path) path = sources_variable(variables, "DINGER_CONFIG");
    return (!path || !path[0] || sources_read_file(config, path, problem)) &&
           sources_read_variables(config, variables, problem) &&
           sources_read_flags(config, &invocation, argc, argv, problem) &&
           settle(config, variables, problem);
}

static int is_json_file(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && dg_text_equal_caseless(dot, ".json");
}

/* `path` is a file, or a folder of them. */
static bool add_files(struct catalog *catalog, const char *path,
                      bool (*add)(struct catalog *, const char *, struct dg_problem *),
                      struct dg_problem *problem) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_json_file, alphasort);
    if (count < 0 && errno == ENOTDIR) return add(catalog, path, problem);
    if (count < 0) return dg_problem_set(problem, "%s: %s", path, strerror(errno));
    bool added = true;
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX];
        added = added && paths_join(path, entries[i]->d_name, file, problem) &&
                add(catalog, file, problem);
        free(entries[i]);
    }
    free(entries);
    return added;
}

struct catalog *config_read_catalog(const struct config *config, struct dg_problem *problem) {
    struct catalog *catalog = catalog_create();
    bool read = true;
    for (int32_t i = 0; read && i < config->rules.count; i++)
        read = add_files(catalog, config->rules.items[i], catalog_add_rules_file, problem);
    for (int32_t i = 0; read && i < config->parks.count; i++)
        read = add_files(catalog, config->parks.items[i], catalog_add_place_file, problem);
    if (read) return catalog;
    catalog_destroy(catalog);
    return NULL;
}
