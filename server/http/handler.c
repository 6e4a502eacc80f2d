#include "server/http/handler.h"

#include "proto/hint.h"
#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/config/values.h"
#include "server/store/history.h"

#include <cjson/cJSON.h>

/* Browsers and caches add parameters of their own, so only an admin's unknown ones are refused. */
static bool read_parameter(const struct call *call, const struct dg_schema *schema, void *value,
                           const cJSON *parameter, struct dg_problem *problem) {
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        if (!dg_text_equal_caseless(field->name, parameter->string)) continue;
        if (!parameter->valuestring[0]) return true;
        if (field->presence) ((bool *)value)[field->presence - 1] = true;
        return value_read_text(field, value, parameter->valuestring, problem) ||
               dg_problem_in_field(problem, field->name);
    }
    if (!call->request->is_admin) return true;
    struct dg_hint hint = {parameter->string, .is_quoted = true};
    for (size_t i = 0; i < schema->count; i++) dg_hint_consider(&hint, schema->fields[i].name);
    return dg_problem_set(problem, "unknown parameter \"%.64s\"; %s", parameter->string,
                          dg_hint_text(&hint));
}

bool call_read_query(const struct call *call, const struct dg_schema *schema, void *value) {
    const cJSON *parameter;
    cJSON_ArrayForEach(parameter, call->request->query) {
        struct dg_problem problem;
        if (!cJSON_IsString(parameter) || read_parameter(call, schema, value, parameter, &problem))
            continue;
        response_refuse(call->reply, DG_BAD_MESSAGE, problem.text);
        return false;
    }
    return true;
}

bool call_read_body(const struct call *call, const struct dg_schema *schema, void *value) {
    const struct api_request *request = call->request;
    struct dg_problem problem;
    cJSON *json = request->body_length
                      ? dg_json_parse(request->body, request->body_length, &problem)
                      : must_have(cJSON_CreateObject());
    bool read = json && dg_json_read(schema, value, 0, json, DG_KEYS_STRICT, &problem);
    cJSON_Delete(json);
    if (!read) response_refuse(call->reply, DG_BAD_MESSAGE, problem.text);
    return read;
}

static void history_answered(void *context, struct history_answer *answer) {
    struct api_reply *reply = context;
    if (answer->status == HISTORY_OK)
        reply->done(reply->context, 200, answer->json, answer->length);
    else if (answer->status == HISTORY_NOT_FOUND)
        api_fail(*reply, 404, "not_found", answer->problem.text);
    else if (answer->status == HISTORY_TOO_LONG)
        api_fail(*reply, 413, "too_large", answer->problem.text);
    else
        response_refuse(*reply, DG_STORAGE_FAILED, answer->problem.text);
    free(reply);
}

void call_ask_history(const struct call *call, struct history_query *query) {
    query->is_admin = call->request->is_admin;
    struct api_reply *reply = must_allocate(sizeof *reply);
    *reply = call->reply;
    if (history_ask(call->api->history, query, history_answered, reply)) return;
    free(reply);
    api_fail(call->reply, 503, "busy", "Too many questions about history are waiting; try again.");
}
