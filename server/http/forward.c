/* An RPC that carries a request is one line of JSON and then the request's body. Its answer is a
 * status of three digits and then JSON. */
#include "server/http/forward.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/codes.h"
#include "server/base/memory.h"
#include "server/cluster/cluster.h"
#include "server/http/idempotency.h"
#include "server/http/request.h"
#include "server/http/routes.h"
#include "server/session/server.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { STATUS_DIGITS = 3 };

static void set_parameter(cJSON *query, const char *name, const char *value) {
    cJSON_DeleteItemFromObject(query, name);
    cJSON_AddStringToObject(query, name, value);
}

static const char *parameter(const cJSON *query, const char *name) {
    return cJSON_GetStringValue(cJSON_GetObjectItem(query, name));
}

static cJSON *copy_query(const cJSON *query) {
    return must_have(query ? cJSON_Duplicate(query, true) : cJSON_CreateObject());
}

static bool is_merged(const struct api_request *request) {
    char name[ROUTE_NAME_BYTES];
    const struct route *route = routes_find(PORT_ADMIN, request->method, request->path, name);
    return route && route->merge;
}

/* A handler understands only its own node's cursor, so that part is taken out of a cluster's. */
static void answer_here(struct api *api, const struct api_request *asked, struct api_reply reply) {
    struct api_request request = *asked;
    cJSON *query = copy_query(request.query);
    cJSON_DeleteItemFromObject(query, "node");
    const char *cursor = parameter(query, "after");
    if (cursor && cursor_is_composite(cursor) && is_merged(&request)) {
        char own[24];
        snprintf(own, sizeof own, "%" PRId64,
                 cursor_of_node(cursor, server_admission(api->server)->prefix));
        set_parameter(query, "after", own);
    }
    request.query = query;
    if (strcmp(request.method, "GET") != 0 && rpc_has_expired(request.expires_ms))
        response_refuse(reply, DG_ROOM_UNAVAILABLE,
                        "The command reached its node too late, and was not run.");
    else
        routes_answer(api, &request, reply);
    cJSON_Delete(query);
}

/* ---- Answering other nodes ---- */

struct pending_reply {
    struct cluster *cluster;
    struct rpc_caller caller;
};

static void send_answer(void *context, unsigned status, const char *json, size_t length) {
    struct pending_reply *pending = context;
    if (STATUS_DIGITS + length > RPC_ANSWER_BYTES_MAX) {
        api_fail((struct api_reply){send_answer, pending}, 500, "failed",
                 "The answer is too long to pass between nodes; ask its own node.");
        return;
    }
    char *bytes = must_allocate(STATUS_DIGITS + length + 1);
    snprintf(bytes, STATUS_DIGITS + 1, "%03u", status % 1000);
    memcpy(bytes + STATUS_DIGITS, json, length);
    rpc_reply(cluster_rpc(pending->cluster), pending->caller, bytes, STATUS_DIGITS + length);
    free(bytes);
    free(pending);
}

static void on_rpc(void *context, struct rpc_caller caller, const uint8_t *bytes, size_t length) {
    struct api *api = context;
    const char *text = (const char *)bytes, *line_end = memchr(text, '\n', length);
    struct dg_problem ignored;
    cJSON *head = line_end ? dg_json_parse(text, (size_t)(line_end - text), &ignored) : NULL;
    const cJSON *query = cJSON_GetObjectItem(head, "query");
    struct api_request request = {cJSON_IsTrue(cJSON_GetObjectItem(head, "admin")),
                                  parameter(head, "method"), parameter(head, "path"), query};
    if (line_end && api->cluster && request.method && request.path && cJSON_IsObject(query)) {
        request.body = line_end + 1;
        request.body_length = length - (size_t)(request.body - text);
        struct pending_reply *pending = must_allocate(sizeof *pending);
        *pending = (struct pending_reply){api->cluster, caller};
        request.key = parameter(head, "key");
        request.expires_ms = caller.expires_ms;
        request.is_to_all = cJSON_IsTrue(cJSON_GetObjectItem(head, "to_all"));
        idempotency_run(api, &request,
                        request.is_to_all ? server_admission(api->server)->prefix : "", answer_here,
                        (struct api_reply){send_answer, pending});
    }
    cJSON_Delete(head);
}

void forward_serve(struct api *api) {
    rpc_serve(cluster_rpc(api->cluster), RPC_API, on_rpc, api);
}

/* ---- Asking them ---- */

/* A request that awaits other nodes. If this node takes part it answers first, so that it refuses a
 * bad request before sending it on. */
struct forwarding {
    struct api *api;
    const struct route *route; /* NULL if one named node is asked. */
    struct api_reply reply;
    bool is_change;
    cJSON *query;
    struct node_answer own;
    struct dg_request list; /* For REACH_LIST. */
    size_t rpc_length;
    char *rpc;
};

static void end_forwarding(struct forwarding *forwarding) {
    cJSON_Delete(forwarding->query);
    cJSON_Delete(forwarding->own.json);
    free(forwarding->rpc);
    free(forwarding);
}

/* The answer's status, or 0 if it is malformed. Only its outer braces are checked, because parsing
 * a long match that is merely relayed would hold up the loop. */
static unsigned read_status(const struct rpc_answer *answer) {
    const char *text = (const char *)answer->bytes;
    if (!answer->answered || strspn(text, "0123456789") != STATUS_DIGITS ||
        text[STATUS_DIGITS] != '{' || text[answer->length - 1] != '}')
        return 0;
    unsigned status = (unsigned)strtoul(text, NULL, 10);
    return status == 200 || (status >= 400 && status < 600) ? status : 0;
}

static struct node_answer read_answer(const struct rpc_answer *answer) {
    struct node_answer read = {.status = read_status(answer)};
    DG_TEXT_COPY(read.node, answer->node);
    struct dg_problem ignored;
    if (read.status)
        read.json = dg_json_parse((const char *)answer->bytes + STATUS_DIGITS,
                                  answer->length - STATUS_DIGITS, &ignored);
    if (!read.json) read.status = 0;
    return read;
}

static void merge_answers(void *context, const struct rpc_answer *answers, int32_t count) {
    struct forwarding *forwarding = context;
    struct node_answers all = {forwarding->query, count + 1,
                               must_allocate((size_t)(count + 1) * sizeof *all.items)};
    all.items[0] = forwarding->own;
    for (int32_t i = 0; i < count; i++) all.items[i + 1] = read_answer(&answers[i]);
    forwarding->route->merge(&all, forwarding->reply);
    for (int32_t i = 0; i < count; i++) cJSON_Delete(all.items[i + 1].json);
    free(all.items);
    end_forwarding(forwarding);
}

/* Relays a success if there is one, and otherwise prefers any other failure to a 404. This node's
 * own failure says most, unless it is a 404 and another node is silent. */
static void relay_answer(void *context, const struct rpc_answer *answers, int32_t count) {
    struct forwarding *forwarding = context;
    const struct rpc_answer *best = NULL;
    unsigned best_status = 404;
    for (int32_t i = 0; i < count && best_status != 200; i++) {
        unsigned status = read_status(&answers[i]);
        if (best && status == 404) continue;
        best = &answers[i];
        best_status = status;
    }
    struct api_reply reply = forwarding->reply;
    struct dg_problem problem;
    unsigned own_status = forwarding->own.status;
    if (own_status && (best_status == 404 || (best_status == 0 && own_status != 404))) {
        api_fail(reply, own_status, parameter(forwarding->own.json, "code"),
                 parameter(forwarding->own.json, "message"));
    } else if (!best && forwarding->route) {
        response_refuse(reply, DG_NO_SUCH_ROOM, "No room has this id or code.");
    } else if (!best) {
        api_fail(reply, 404, "not_found", "No node has this prefix.");
    } else if (best_status == 0) {
        dg_problem_set(&problem, "Node %s did not answer.", best->node);
        response_refuse(reply, DG_ROOM_UNAVAILABLE, problem.text);
    } else {
        reply.done(reply.context, best_status, (const char *)best->bytes + STATUS_DIGITS,
                   best->length - STATUS_DIGITS);
    }
    end_forwarding(forwarding);
}

static void list_public_rooms(void *context, const struct rpc_answer *answers, int32_t count) {
    struct forwarding *forwarding = context;
    struct dg_rooms rooms;
    directory_list_public(server_directory(forwarding->api->server), &forwarding->list.as.list,
                          &rooms);
    routing_merge_rooms(&rooms, answers, count);
    struct dg_buffer out = response_begin();
    dg_json_write_fields(&dg_rooms_schema, &rooms, 0, &out);
    response_send(forwarding->reply, &out);
    end_forwarding(forwarding);
}

static void ask_for_public_rooms(struct forwarding *forwarding, const struct api_request *request) {
    dg_request_init(&forwarding->list, DG_REQUEST_LIST);
    struct call call = {forwarding->api, request, forwarding->reply};
    if (call_read_query(&call, &dg_room_filter_schema, &forwarding->list.as.list)) {
        routing_ask(cluster_rpc(forwarding->api->cluster), RPC_ROOMS, NULL, &forwarding->list,
                    list_public_rooms, forwarding);
    } else {
        end_forwarding(forwarding);
    }
}

static void call_nodes(struct forwarding *forwarding, const char *node, rpc_done *done) {
    rpc_call(cluster_rpc(forwarding->api->cluster), RPC_API, node, forwarding->rpc,
             forwarding->rpc_length, done, forwarding);
}

/* This node knows of the thing, but only its own node can give it now. */
static bool is_elsewhere(unsigned status, const char *json, size_t length) {
    cJSON *failure = status == 503 ? cJSON_ParseWithLength(json, length) : NULL;
    const char *code = parameter(failure, "code");
    bool is_so = code && strcmp(code, dg_error_name(DG_ROOM_UNAVAILABLE)) == 0;
    cJSON_Delete(failure);
    return is_so;
}

static void on_own_answer(void *context, unsigned status, const char *json, size_t length) {
    struct forwarding *forwarding = context;
    bool asks_all = forwarding->route->reach == REACH_ALL;
    bool goes_on = !asks_all ? status == 404 || is_elsewhere(status, json, length)
                             : status == 200 || forwarding->is_change;
    if (!goes_on || !forwarding->api->cluster) {
        forwarding->reply.done(forwarding->reply.context, status, json, length);
        end_forwarding(forwarding);
        return;
    }
    forwarding->own =
        (struct node_answer){.status = status, .json = cJSON_ParseWithLength(json, length)};
    DG_TEXT_COPY(forwarding->own.node, server_admission(forwarding->api->server)->prefix);
    call_nodes(forwarding, NULL, asks_all ? merge_answers : relay_answer);
}

/* A bare number is a cursor from before this node joined a cluster. */
static void qualify_cursor(cJSON *query, const char *node) {
    const char *cursor = parameter(query, "after");
    if (!cursor || !cursor[0] || cursor[strspn(cursor, "0123456789")]) return;
    char qualified[32];
    snprintf(qualified, sizeof qualified, "%s.%s", node, cursor);
    set_parameter(query, "after", qualified);
}

static void write_rpc(struct forwarding *forwarding, const struct api_request *request,
                      bool to_all) {
    cJSON *head = must_have(cJSON_CreateObject());
    cJSON_AddBoolToObject(head, "admin", request->is_admin);
    cJSON_AddStringToObject(head, "method", request->method);
    cJSON_AddStringToObject(head, "path", request->path);
    if (request->key) cJSON_AddStringToObject(head, "key", request->key);
    cJSON_AddBoolToObject(head, "to_all", to_all);
    cJSON_AddItemReferenceToObject(head, "query", forwarding->query);
    char *line = must_have(cJSON_PrintUnformatted(head));
    FILE *out = must_have(open_memstream(&forwarding->rpc, &forwarding->rpc_length));
    fprintf(out, "%s\n", line);
    if (request->body_length) fwrite(request->body, 1, request->body_length, out);
    fclose(out);
    free(line);
    cJSON_Delete(head);
}

/* Asks `node`, or if that is NULL begins with this node. */
static void start_forwarding(struct api *api, const struct api_request *request,
                             const struct route *route, const char *node, struct api_reply reply) {
    struct forwarding *forwarding = must_allocate(sizeof *forwarding);
    *forwarding =
        (struct forwarding){api, route, reply, .is_change = strcmp(request->method, "GET") != 0,
                            .query = copy_query(request->query)};
    if (!node) qualify_cursor(forwarding->query, server_admission(api->server)->prefix);
    write_rpc(forwarding, request, !node);
    size_t head_length = forwarding->rpc_length - request->body_length;

    if (forwarding->rpc_length > RPC_CALL_BYTES_MAX) {
        api_fail(reply, 413, "too_large", "The request is too long to pass between nodes.");
        end_forwarding(forwarding);
    } else if (dg_text_utf8_prefix(forwarding->rpc, head_length) < head_length) {
        /* No node could parse the RPC, and each would be waited for and then called silent. */
        response_refuse(reply, DG_BAD_MESSAGE, "The path or query is not UTF-8 text.");
        end_forwarding(forwarding);
    } else if (node) {
        call_nodes(forwarding, node, relay_answer);
    } else if (route->reach == REACH_LIST) {
        ask_for_public_rooms(forwarding, request);
    } else {
        idempotency_run(api, request, server_admission(api->server)->prefix, answer_here,
                        (struct api_reply){on_own_answer, forwarding});
    }
}

/* `name` is a code, a room's id or a bare prefix. */
static void find_prefix(const char *name, char prefix[CODE_PREFIX_LENGTH + 1]) {
    char code[DG_CODE_BYTES];
    dg_text_copy(prefix, CODE_PREFIX_LENGTH + 1, code_normalize(name, code) ? code : name);
    for (; *prefix; prefix++) *prefix = (char)toupper((unsigned char)*prefix);
}

/* `node` is a prefix in any letter case, and may be this node's. */
static void send_to_node(struct api *api, const struct api_request *request,
                         const struct route *route, const char *node, struct api_reply reply) {
    char prefix[CODE_PREFIX_LENGTH + 1];
    find_prefix(node, prefix);
    if (strcmp(prefix, server_admission(api->server)->prefix) == 0)
        answer_here(api, request, reply);
    else if (api->cluster)
        start_forwarding(api, request, route, prefix, reply);
    else
        api_fail(reply, 404, "not_found", "No node has this prefix.");
}

/* ---- New rooms ---- */

struct placement {
    struct api *api;
    struct api_request request;
    struct api_reply reply;
};

static void on_placed(void *context, const struct node *node) {
    struct placement *placement = context;
    struct api *api = placement->api;
    const char *prefix = node ? node->prefix : server_admission(api->server)->prefix;
    if (!api->cluster)
        response_refuse(placement->reply, DG_SHUTTING_DOWN, NULL);
    else if (placement->request.keyed)
        idempotency_claim(&placement->request, prefix);
    else
        send_to_node(api, &placement->request, NULL, prefix, placement->reply);
    request_free(&placement->request);
    free(placement);
}

static void place(struct api *api, const struct api_request *request, struct api_reply reply) {
    const char *claimed = idempotency_claimed_node(request);
    if (claimed && (nodes_find(cluster_nodes(api->cluster), claimed) ||
                    strcmp(claimed, server_admission(api->server)->prefix) == 0)) {
        send_to_node(api, request, NULL, claimed, reply);
    } else if (claimed) {
        response_refuse(reply, DG_ROOM_UNAVAILABLE, "This key's node has not been heard from.");
    } else {
        struct placement *placement = must_allocate(sizeof *placement);
        *placement = (struct placement){api, request_copy(request), reply};
        if (!routing_place(cluster_routing(api->cluster), on_placed, placement))
            on_placed(placement, NULL);
    }
}

void forward_request(struct api *api, const struct api_request *request, struct api_reply reply) {
    char name[ROUTE_NAME_BYTES] = "";
    const char *node = request->is_admin ? parameter(request->query, "node") : NULL;
    unsigned port = request->is_admin ? PORT_ADMIN : PORT_WEB;
    const struct route *route =
        node || !api->cluster ? NULL : routes_find(port, request->method, request->path, name);
    enum route_reach reach = route ? route->reach : REACH_LOCAL;
    if (node && strlen(node) != CODE_PREFIX_LENGTH)
        response_refuse(reply, DG_BAD_MESSAGE, "node: must be a prefix of two characters");
    else if (node || reach == REACH_OWNER)
        send_to_node(api, request, route, node ? node : name, reply);
    else if (reach == REACH_LIGHT)
        place(api, request, reply);
    else if (reach == REACH_LOCAL)
        answer_here(api, request, reply);
    else
        start_forwarding(api, request, route, NULL, reply);
}
