/* Reads settings from flags, variables and a JSON file. */
#include "server/config/sources.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/options.h"
#include "server/config/settings.h"
#include "server/config/values.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <string.h>

#define VARIABLE_PREFIX "DINGER_"

/* ---- Flags ---- */

struct flags {
    struct config *config;
    struct invocation *invocation;
    cJSON *lists; /* The values of repeated flags, which together replace the file's list. */
};

static bool read_action(void *context, const void *action, const char *text,
                        struct dg_problem *problem) {
    (void)text, (void)problem;
    ((struct flags *)context)->invocation->action = *(const enum config_action *)action;
    return true;
}

static bool read_setting(void *context, const void *data, const char *text,
                         struct dg_problem *problem) {
    const struct flags *flags = context;
    const struct dg_field *field = data;
    if (!value_read_text(field, flags->config, text, problem)) return false;
    if (!value_is_list(field)) return true;
    cJSON *list = cJSON_GetObjectItem(flags->lists, field->name);
    if (!list) list = must_have(cJSON_AddArrayToObject(flags->lists, field->name));
    cJSON_AddItemToArray(list, must_have(cJSON_CreateString(text)));
    return value_read_json(field, flags->config, list, problem);
}

#define ACTION(action)                                                                             \
    .flag = &(bool){false}, .read = read_action, .data = &(enum config_action) {                   \
        action                                                                                     \
    }

bool sources_read_flags(struct config *config, struct invocation *invocation, int argc, char **argv,
                        struct dg_problem *problem) {
    struct option_texts files = {0};
    struct option_spec options[OPTIONS_MAX + 1] = {
        {"--config", .texts = &files},
        {"--check", ACTION(CONFIG_CHECK)},
        {"--help=markdown", ACTION(CONFIG_TABLE), .is_hidden = true},
        {"--help", ACTION(CONFIG_HELP)},
        {"-h", ACTION(CONFIG_HELP), .is_hidden = true},
        {"--version", ACTION(CONFIG_VERSION)},
    };
    char names[OPTIONS_MAX][SETTING_NAME_BYTES];
    struct option_spec *option = options;
    while (option->name) option++;
    assert(option + settings_schema.count <= options + OPTIONS_MAX);
    for (size_t i = 0; i < settings_schema.count; i++) {
        const struct dg_field *field = &settings_schema.fields[i];
        setting_flag(field, names[i]);
        option[i] = (struct option_spec){names[i], .read = read_setting, .data = field,
                                         .implied = field->kind == DG_KIND_BOOL ? "true" : NULL,
                                         .ignores_case = true};
    }
    *invocation = (struct invocation){CONFIG_SERVE};
    struct flags flags = {config, invocation, must_have(cJSON_CreateObject())};
    bool read = options_read(&(struct option_parser){options, "dingerd --help", NULL, &flags}, argc,
                             argv, problem);
    cJSON_Delete(flags.lists);
    invocation->config_path = files.items[0];
    return files.count > 1 ? dg_problem_set(problem, "--config may be given only once") : read;
}

/* ---- Variables ---- */

struct match {
    const struct dg_field *field;
    char name[SETTING_NAME_BYTES];
    int edits;
};

static struct match nearest_setting(const char *typed) {
    struct match best = {.edits = INT_MAX};
    for (size_t i = 0; i < settings_schema.count; i++) {
        struct match match = {&settings_schema.fields[i]};
        setting_variable(match.field, match.name);
        match.edits = dg_text_distance(typed, match.name);
        if (match.edits < best.edits) best = match;
    }
    return best;
}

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
    if (!value_is_list(field)) return value_read_text(field, config, text, problem);
    cJSON *list = must_have(cJSON_CreateArray());
    for (char *item; (item = strsep(&text, ","));)
        cJSON_AddItemToArray(list, must_have(cJSON_CreateString(trim(item))));
    bool read = value_read_json(field, config, list, problem);
    cJSON_Delete(list);
    return read;
}

/* The `dinger` command has variables with this prefix too, and Kubernetes makes some up, so an
 * unknown one is refused only when it looks like a typing mistake. */
static bool read_variable(struct config *config, const char *name, char *text,
                          struct dg_problem *problem) {
    struct match match = nearest_setting(name);
    if (match.edits == 0)
        return set_from_variable(config, match.field, trim(text), problem) ||
               dg_problem_in_source(problem, name);
    static const char *const others[] = {"DINGER_CONFIG", "DINGER_TICKET_SECRET",
                                         "DINGER_ADMIN_TOKEN", "DINGER_WEBHOOK_SECRET"};
    for (size_t i = 0; i < DG_COUNT_OF(others); i++) {
        if (strcmp(name, others[i]) == 0) return true;
        if (dg_text_distance(name, others[i]) >= match.edits) continue;
        match.edits = dg_text_distance(name, others[i]);
        DG_TEXT_COPY(match.name, others[i]);
    }
    int typo_edits_max = strlen(match.name) > strlen(VARIABLE_PREFIX) + 5 ? 2 : 1;
    return match.edits > typo_edits_max ||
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
    return dg_json_read_file(&settings_schema, config, path, DG_KEYS_STRICT, problem) &&
           (anchor_paths(config, path, problem) || dg_problem_in_source(problem, path));
}
