/* Reads settings from flags, variables and a JSON file. */
#include "server/config/sources.h"

#include "proto/hint.h"
#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/config/settings.h"
#include "server/config/typed.h"
#include "server/config/values.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <string.h>

#define VARIABLE_PREFIX "DINGER_"

struct match {
    const struct dg_field *field;
    char name[SETTING_NAME_BYTES];
    int edits;
};

static struct match nearest_setting(const char *typed,
                                    void (*spell)(const struct dg_field *, char *)) {
    struct match best = {.edits = INT_MAX};
    for (size_t i = 0; i < settings_schema.count; i++) {
        struct match match = {&settings_schema.fields[i]};
        spell(match.field, match.name);
        match.edits = dg_text_distance(typed, match.name);
        if (match.edits < best.edits) best = match;
    }
    return best;
}

/* ---- Flags ---- */

static const struct {
    const char *flag;
    enum config_action action;
} actions[] = {
    {"--check", CONFIG_CHECK},         {"--help", CONFIG_HELP},       {"-h", CONFIG_HELP},
    {"--help=markdown", CONFIG_TABLE}, {"--version", CONFIG_VERSION},
};

static bool read_action(const char *word, enum config_action *action) {
    for (size_t i = 0; i < DG_COUNT_OF(actions); i++) {
        if (strcmp(word, actions[i].flag) != 0) continue;
        *action = actions[i].action;
        return true;
    }
    return false;
}

static bool refuse_flag(const char *flag, struct dg_problem *problem) {
    if (flag[0] != '-')
        return dg_problem_set(problem, "\"%s\" is not an option; see dingerd --help", flag);
    struct dg_hint hint = {flag, .full_list = "dingerd --help"};
    static const char *const others[] = {"--config", "--check", "--help", "--version"};
    for (size_t i = 0; i < DG_COUNT_OF(others); i++) dg_hint_consider(&hint, others[i]);
    for (size_t i = 0; i < settings_schema.count; i++) {
        char name[SETTING_NAME_BYTES];
        setting_flag(&settings_schema.fields[i], name);
        dg_hint_consider(&hint, name);
    }
    return dg_problem_set(problem, "unknown option %s; %s", flag, dg_hint_text(&hint));
}

/* `lists` gathers the values of repeated flags, so that together they replace the file's list. */
static bool set_from_flag(struct config *config, const struct dg_field *field, const char *text,
                          cJSON *lists, struct dg_problem *problem) {
    if (!typed_read(field, config, text, problem)) return false;
    if (!value_is_list(field)) return true;
    cJSON *list = cJSON_GetObjectItem(lists, field->name);
    if (!list) list = must_have(cJSON_AddArrayToObject(lists, field->name));
    cJSON_AddItemToArray(list, must_have(cJSON_CreateString(text)));
    return typed_read_json(field, config, list, problem);
}

/* Reads the flag at `*at`, and leaves `*at` on the last word that it used. */
static bool read_flag(struct config *config, struct invocation *invocation, char ***at, char **end,
                      cJSON *lists, struct dg_problem *problem) {
    const char *word = **at, *equals = strchr(word, '=');
    char flag[SETTING_NAME_BYTES];
    snprintf(flag, sizeof flag, "%.*s", (int)strcspn(word, "="), word);
    bool names_file = strcmp(flag, "--config") == 0;
    struct match match = nearest_setting(flag, setting_flag);
    if (!names_file && match.edits > 0) return refuse_flag(flag, problem);

    const char *text = equals ? equals + 1 : "true";
    if (!equals && (names_file || match.field->kind != DG_KIND_BOOL)) {
        if (*at + 1 == end || strncmp((*at)[1], "--", 2) == 0)
            return dg_problem_set(problem, "%s needs a value", flag);
        text = *++*at;
    }
    if (!names_file)
        return set_from_flag(config, match.field, text, lists, problem) ||
               dg_problem_in_source(problem, flag);
    if (invocation->config_path) return dg_problem_set(problem, "--config may be given only once");
    invocation->config_path = text;
    return true;
}

bool sources_read_flags(struct config *config, struct invocation *invocation, int argc, char **argv,
                        struct dg_problem *problem) {
    *invocation = (struct invocation){CONFIG_SERVE};
    cJSON *lists = must_have(cJSON_CreateObject());
    bool read = true;
    for (char **at = argv + 1, **end = argv + argc; read && at < end; at++)
        read = read_action(*at, &invocation->action) ||
               read_flag(config, invocation, &at, end, lists, problem);
    cJSON_Delete(lists);
    return read;
}

/* ---- Variables ---- */

const char *sources_variable(char **variables, const char *name) {
    size_t length = strlen(name);
    for (; *variables; variables++)
        if (strncmp(*variables, name, length) == 0 && (*variables)[length] == '=')
            return *variables + length + 1;
    return NULL;
}

/* A file of variables saved on Windows leaves a carriage return on each. */
static char *trim(char *text) {
    while (isspace((unsigned char)*text)) text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static bool set_from_variable(struct config *config, const struct dg_field *field, char *text,
                              struct dg_problem *problem) {
    if (!text[0]) return true;
    if (!value_is_list(field)) return typed_read(field, config, text, problem);
    cJSON *list = must_have(cJSON_CreateArray());
    for (char *item; (item = strsep(&text, ","));)
        cJSON_AddItemToArray(list, must_have(cJSON_CreateString(trim(item))));
    bool read = typed_read_json(field, config, list, problem);
    cJSON_Delete(list);
    return read;
}

/* The `dinger` command has variables with this prefix too, and Kubernetes makes some up, so an
 * unknown one is refused only when it looks like a slip. */
static bool read_variable(struct config *config, const char *name, char *text,
                          struct dg_problem *problem) {
    struct match match = nearest_setting(name, setting_variable);
    if (match.edits == 0)
        return set_from_variable(config, match.field, trim(text), problem) ||
               dg_problem_in_source(problem, name);
    static const char *const others[] = {"DINGER_CONFIG", "DINGER_TICKET_SECRET",
                                         "DINGER_ADMIN_TOKEN"};
    for (size_t i = 0; i < DG_COUNT_OF(others); i++) {
        if (strcmp(name, others[i]) == 0) return true;
        if (dg_text_distance(name, others[i]) >= match.edits) continue;
        match.edits = dg_text_distance(name, others[i]);
        DG_TEXT_COPY(match.name, others[i]);
    }
    int slip_edits_max = strlen(match.name) > strlen(VARIABLE_PREFIX) + 5 ? 2 : 1;
    return match.edits > slip_edits_max ||
           dg_problem_set(problem, "unknown variable %s; did you mean %s?", name, match.name);
}

bool sources_read_variables(struct config *config, char **variables, struct dg_problem *problem) {
    bool read = true;
    for (; read && *variables; variables++) {
        if (strncmp(*variables, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0) continue;
        char *text = must_have(strdup(*variables));
        char *name = strsep(&text, "=");
        read = !text || read_variable(config, name, text, problem);
        free(name);
    }
    return read;
}

/* ---- The file ---- */

static bool anchor_path(char path[PATH_MAX], const char *folder, struct dg_problem *problem) {
    if (!path[0] || path[0] == '/') return true;
    if (path[0] == '~')
        return dg_problem_set(problem, "only a shell expands the ~ in \"%s\"; write it out", path);
    char relative[PATH_MAX];
    DG_TEXT_COPY(relative, path);
    return paths_join(folder, relative, path, problem);
}

static bool anchor_setting(const struct dg_field *field, void *value, const char *folder,
                           struct dg_problem *problem) {
    if (field->codec == &value_file || field->codec == &value_folder)
        return anchor_path(value, folder, problem);
    struct config_paths *paths = value;
    for (int32_t i = 0; field->codec == &value_files && i < paths->count; i++)
        if (!anchor_path(paths->items[i], folder, problem)) return false;
    return true;
}

static bool anchor_paths(struct config *config, const char *file, struct dg_problem *problem) {
    char folder[PATH_MAX] = ".";
    const char *slash = strrchr(file, '/');
    if (slash) snprintf(folder, sizeof folder, "%.*s", (int)(slash - file), file);
    for (size_t i = 0; i < settings_schema.count; i++) {
        const struct dg_field *field = &settings_schema.fields[i];
        if (!anchor_setting(field, (char *)config + field->offset, folder, problem))
            return dg_problem_in_field(problem, field->name);
    }
    return true;
}

bool sources_read_file(struct config *config, const char *path, struct dg_problem *problem) {
    cJSON *json = dg_json_parse_file(path, problem);
    if (!json) return false;
    bool read = dg_json_read(&settings_schema, config, 0, json, DG_KEYS_STRICT, problem) &&
                anchor_paths(config, path, problem);
    cJSON_Delete(json);
    return read || dg_problem_in_source(problem, path);
}
