/* Turns text into the JSON value that a field expects, so that one reader checks both. */
#include "server/config/typed.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"

#include <cjson/cJSON.h>
#include <math.h>

bool typed_read_json(const struct dg_field *field, void *parent, const cJSON *json,
                     struct dg_problem *problem) {
    struct dg_field bare = *field;
    bare.name = NULL;
    const struct dg_schema schema = {field->name, &bare, 1};
    return dg_json_read(&schema, parent, 0, json, DG_KEYS_STRICT, problem);
}

static cJSON *parse_switch(const char *text, struct dg_problem *problem) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < DG_COUNT_OF(words); i++)
        if (dg_text_equal_caseless(text, words[i])) return must_have(cJSON_CreateBool(i % 2 == 1));
    dg_problem_set(problem, "\"%s\" is neither true nor false", text);
    return NULL;
}

static cJSON *parse_number(const char *text, struct dg_problem *problem) {
    char *end;
    double number = strtod(text, &end);
    if (end != text && !*end && isfinite(number)) return must_have(cJSON_CreateNumber(number));
    dg_problem_set(problem, "\"%s\" is not a plain number", text);
    return NULL;
}

bool typed_read(const struct dg_field *field, void *parent, const char *text,
                struct dg_problem *problem) {
    cJSON *json = field->kind == DG_KIND_BOOL  ? parse_switch(text, problem)
                  : field->kind == DG_KIND_INT ? parse_number(text, problem)
                                               : must_have(cJSON_CreateString(text));
    bool read = json && typed_read_json(field, parent, json, problem);
    cJSON_Delete(json);
    return read;
}
