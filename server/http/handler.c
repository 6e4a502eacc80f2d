#include "server/http/handler.h"

#include "proto/hint.h"
#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/cluster/cluster.h"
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

struct question {
    struct api *api;
    struct api_reply reply;
    struct history_query query;
    bool is_for_own_matches, has_fetched;
    uint64_t matches_ended;
};

static void history_answered(void *context, struct history_answer *answer);

static void ask(struct history *history, struct question *question) {
    if (history_ask(history, &question->query, history_answered, question)) return;
    api_fail(question->reply, 503, "busy",
             "Too many questions about history are waiting; try again.");
    free(question);
}

static void history_answered(void *context, struct history_answer *answer) {
    struct question *question = context;
    struct api *api = question->api;
    struct api_reply reply = question->reply;
    bool is_elsewhere = answer->status == HISTORY_ELSEWHERE;
    if (is_elsewhere && api->cluster && !question->is_for_own_matches && !question->has_fetched &&
        cluster_stream_status(api->cluster, STREAM_EVENTS).is_current) {
        question->has_fetched = true;
        ask(api->replays, question);
        return;
    }
    if (answer->status == HISTORY_OK && question->query.kind == HISTORY_FINISHED) {
        api->feed_is_read = true;
        if (answer->match_count == 0) api->matches_collected = question->matches_ended;
    }
    if (answer->status == HISTORY_OK)
        reply.done(reply.context, 200, answer->json, answer->length);
    else if (answer->status == HISTORY_NOT_FOUND || (is_elsewhere && question->is_for_own_matches))
        api_fail(reply, 404, "not_found", answer->problem.text);
    else if (answer->status == HISTORY_TOO_LONG)
        api_fail(reply, 413, "too_large", answer->problem.text);
    else
        response_refuse(reply, is_elsewhere ? DG_ROOM_UNAVAILABLE : DG_STORAGE_FAILED,
                        answer->problem.text);
    free(question);
}

void call_ask_history(const struct call *call, struct history_query *query) {
    struct api *api = call->api;
    query->is_admin = call->request->is_admin;
    if (api->cluster) {
        query->is_clustered = true;
        query->nodes_silent = cluster_stats(api->cluster).nodes_silent;
        query->stale_ms = cluster_stream_status(api->cluster, STREAM_MATCHES).stale_ms;
    }
    struct question *question = must_allocate(sizeof *question);
    *question =
        (struct question){api, call->reply, *query, call->request->is_to_all,
                          .matches_ended = server_runtime(api->server)->stats.matches_ended};
    ask(api->history, question);
}
