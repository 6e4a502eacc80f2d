/* Routes a request to its handler, reads its arguments and sends its answer. */
#include "server/http/call.h"

#include "proto/hint.h"
#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/config/typed.h"
#include "server/store/history.h"

#include <cjson/cJSON.h>
#include <string.h>

/* Above the longest list of rooms or bans. Only the pages that are written take memory. */
enum { ANSWER_BYTES_MAX = 1 << 20 };

unsigned api_status_of(enum dg_error code) {
    switch (code) {
    case DG_NO_SUCH_ROOM:
    case DG_NO_SUCH_PLAYER:
    case DG_ROOM_CLOSED:
        return 404;
    case DG_BANNED:
    case DG_BAD_TICKET:
        return 403;
    case DG_RATE_LIMITED:
        return 429;
    case DG_ROOM_UNAVAILABLE:
    case DG_SERVER_FULL:
    case DG_DRAINING:
    case DG_SHUTTING_DOWN:
    case DG_STORAGE_FAILED:
        return 503;
    default:
        return 400;
    }
}

void call_put_text(struct dg_buffer *out, const char *key, const char *text) {
    dg_json_put_key(out, key);
    dg_json_put_string(out, text);
}

void call_put_number(struct dg_buffer *out, const char *key, int64_t number) {
    dg_json_put_key(out, key);
    dg_json_put_decimal(out, number, 0);
}

void call_put_bool(struct dg_buffer *out, const char *key, bool value) {
    dg_json_put_key(out, key);
    dg_put_text(out, value ? "true" : "false");
}

void call_open_list(struct dg_buffer *out, const char *key) {
    dg_json_put_key(out, key);
    dg_put_byte(out, '[');
}

void call_open_item(struct dg_buffer *out) {
    dg_put_text(out, out->bytes[out->length - 1] == '[' ? "{" : ",{");
}

void api_fail(struct api_reply reply, unsigned status, const char *code, const char *message) {
    char json[4 * DG_PROBLEM_BYTES];
    struct dg_buffer out = DG_BUFFER_ON(json);
    dg_put_byte(&out, '{');
    call_put_text(&out, "code", code);
    call_put_text(&out, "message", message);
    dg_put_byte(&out, '}');
    reply.done(reply.context, status, json, out.length);
}

void call_refuse(struct api_reply reply, enum dg_error code, const char *message) {
    api_fail(reply, api_status_of(code), dg_error_name(code),
             message && message[0] ? message : dg_error_text(code));
}

struct dg_buffer call_begin(void) {
    struct dg_buffer out = {must_resize(NULL, ANSWER_BYTES_MAX), ANSWER_BYTES_MAX};
    dg_put_byte(&out, '{');
    return out;
}

void call_send(struct api_reply reply, struct dg_buffer *out) {
    dg_put_byte(out, '}');
    if (out->overflowed)
        api_fail(reply, 500, "failed", "The answer is too long.");
    else
        reply.done(reply.context, 200, (const char *)out->bytes, out->length);
    free(out->bytes);
}

/* Browsers and caches add parameters of their own, so only an admin's unknown ones are refused. */
static bool read_parameter(const struct call *call, const struct dg_schema *schema, void *value,
                           const cJSON *parameter, struct dg_problem *problem) {
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        if (!dg_text_equal_caseless(field->name, parameter->string)) continue;
        return !parameter->valuestring[0] ||
               typed_read(field, value, parameter->valuestring, problem) ||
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
        call_refuse(call->reply, DG_BAD_MESSAGE, problem.text);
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
    if (!read) call_refuse(call->reply, DG_BAD_MESSAGE, problem.text);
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
        call_refuse(*reply, DG_STORAGE_FAILED, answer->problem.text);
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

bool route_matches(const char *pattern, const char *path, char name[DG_TYPED_CODE_BYTES]) {
    size_t before = strcspn(pattern, "*");
    if (!pattern[before]) return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, before) != 0) return false;
    size_t length = strcspn(path + before, "/");
    if (length == 0 || length >= DG_TYPED_CODE_BYTES) return false;
    dg_text_copy(name, length + 1, path + before);
    return strcmp(pattern + before + 1, path + before + length) == 0;
}

static cJSON *keep_described(const cJSON *query, const struct dg_schema *schema) {
    cJSON *kept = must_have(cJSON_CreateObject());
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].name, *last = NULL;
        const cJSON *parameter;
        cJSON_ArrayForEach(parameter, query) {
            if (dg_text_equal_caseless(name, parameter->string) && parameter->valuestring[0])
                last = parameter->valuestring;
        }
        if (last) cJSON_AddStringToObject(kept, name, last);
    }
    return kept;
}

cJSON *api_costly_query(const struct api_request *request) {
    char name[DG_TYPED_CODE_BYTES];
    for (const struct route *route = public_routes; route->path; route++)
        if (route->costly_query && route_matches(route->path, request->path, name))
            return keep_described(request->query, route->costly_query);
    return NULL;
}

void api_answer(struct api *api, const struct api_request *request, struct api_reply reply) {
    bool needs_admin = strncmp(request->path, "/admin/", strlen("/admin/")) == 0;
    const struct route *route = needs_admin && request->is_admin ? admin_routes : public_routes;
    struct call call = {api, request, reply};
    bool path_is_known = false;
    for (; route->path; route++) {
        if (!route_matches(route->path, request->path, call.name)) continue;
        path_is_known = true;
        if (strcmp(route->method, request->method) != 0) continue;
        route->answer(&call);
        return;
    }
    if (path_is_known)
        api_fail(reply, 405, "wrong_method", "That method does not apply to this path.");
    else
        api_fail(reply, 404, "not_found", "Nothing is served at this path.");
}
