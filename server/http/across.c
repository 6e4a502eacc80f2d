/* Carries requests between nodes. A question is one line of JSON and then the request's body; an
 * answer is a status of three digits and then JSON. */
#include "server/http/across.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/codes.h"
#include "server/base/memory.h"
#include "server/cluster/cluster.h"
#include "server/http/call.h"
#include "server/http/merge.h"
#include "server/session/server.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { STATUS_DIGITS = 3 };

enum reach {
    REACH_ALL,    /* Every node answers, and `merge` joins the answers. */
    REACH_LIST,   /* Every node, by the question that the game port asks too. */
    REACH_OWNER,  /* The node of the room that the path names. */
    REACH_HOLDER, /* This node, or if it has no such thing, whichever has. */
    REACH_LIGHT,  /* A node with space to spare. */
};

/* Any other request is this node's alone. */
static const struct spread {
    const char *method, *path;
    enum reach reach;
    merge_function *merge;
} spreads[] = {
    {"GET", "/api/rooms", REACH_LIST},
    {"GET", "/api/leaderboard", REACH_ALL, merge_boards},
    {"GET", "/api/matches", REACH_ALL, merge_recent_matches},
    {"GET", "/api/matches/*", REACH_HOLDER},
    {"GET", "/admin/nodes", REACH_ALL, merge_nodes},
    {"GET", "/admin/rooms", REACH_ALL, merge_room_pages},
    {"POST", "/admin/rooms", REACH_LIGHT},
    {"GET", "/admin/rooms/*", REACH_OWNER},
    {"POST", "/admin/rooms/*/kick", REACH_OWNER},
    {"POST", "/admin/rooms/*/close", REACH_OWNER},
    {"POST", "/admin/announce", REACH_ALL, merge_changes},
    {"GET", "/admin/bans", REACH_ALL, merge_bans},
    {"POST", "/admin/bans", REACH_ALL, merge_changes},
    {"DELETE", "/admin/bans", REACH_ALL, merge_changes},
    {"POST", "/admin/reload", REACH_ALL, merge_changes},
    {"GET", "/admin/matches", REACH_ALL, merge_match_pages},
    {0},
};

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

/* The handlers know only their own node's cursor. */
static void answer_here(struct api *api, struct api_request request, struct api_reply reply) {
    cJSON *query = copy_query(request.query);
    cJSON_DeleteItemFromObject(query, "node");
    const char *cursor = parameter(query, "after");
    if (cursor && cursor_is_composite(cursor)) {
        char own[24];
        snprintf(own, sizeof own, "%" PRId64,
                 cursor_of_node(cursor, server_admission(api->server)->prefix));
        set_parameter(query, "after", own);
    }
    request.query = query;
    api_answer(api, &request, reply);
    cJSON_Delete(query);
}

/* ---- Answering other nodes ---- */

struct owed {
    struct cluster *cluster;
    struct rpc_caller asker;
};

static void send_answer(void *context, unsigned status, const char *json, size_t length) {
    struct owed *owed = context;
    if (STATUS_DIGITS + length > RPC_ANSWER_BYTES_MAX) {
        api_fail((struct api_reply){send_answer, owed}, 500, "failed",
                 "The answer is too long to pass between nodes; ask its own node.");
        return;
    }
    char *bytes = must_allocate(STATUS_DIGITS + length + 1);
    snprintf(bytes, STATUS_DIGITS + 1, "%03u", status % 1000);
    memcpy(bytes + STATUS_DIGITS, json, length);
    rpc_reply(cluster_rpc(owed->cluster), owed->asker, bytes, STATUS_DIGITS + length);
    free(bytes);
    free(owed);
}

static void on_question(void *context, struct rpc_caller asker, const uint8_t *bytes,
                        size_t length) {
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
        struct owed *owed = must_allocate(sizeof *owed);
        *owed = (struct owed){api->cluster, asker};
        answer_here(api, request, (struct api_reply){send_answer, owed});
    }
    cJSON_Delete(head);
}

void across_serve(struct api *api) {
    rpc_serve(cluster_rpc(api->cluster), RPC_API, on_question, api);
}

/* ---- Asking them ---- */

/* This node answers first where it takes part, so a bad request never leaves it. */
struct inquiry {
    struct api *api;
    const struct spread *spread; /* NULL if one named node is asked. */
    struct api_reply reply;
    bool is_change;
    cJSON *query;
    struct node_answer own;
    size_t question_length;
    char *question;
};

static void end_inquiry(struct inquiry *inquiry) {
    cJSON_Delete(inquiry->query);
    cJSON_Delete(inquiry->own.json);
    free(inquiry->question);
    free(inquiry);
}

/* 0 unless it has the outline of an answer. One that is only passed on is not parsed, which for a
 * long match would hold up the loop. */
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
    struct inquiry *inquiry = context;
    struct node_answers all = {inquiry->query, count + 1,
                               must_allocate((size_t)(count + 1) * sizeof *all.items)};
    all.items[0] = inquiry->own;
    for (int32_t i = 0; i < count; i++) all.items[i + 1] = read_answer(&answers[i]);
    inquiry->spread->merge(&all, inquiry->reply);
    for (int32_t i = 0; i < count; i++) cJSON_Delete(all.items[i + 1].json);
    free(all.items);
    end_inquiry(inquiry);
}

/* Passes on a success, or else whatever says more than "not here". */
static void relay_answer(void *context, const struct rpc_answer *answers, int32_t count) {
    struct inquiry *inquiry = context;
    const struct rpc_answer *best = NULL;
    unsigned best_status = 404;
    for (int32_t i = 0; i < count && best_status != 200; i++) {
        unsigned status = read_status(&answers[i]);
        if (best && status == 404) continue;
        best = &answers[i];
        best_status = status;
    }
    struct api_reply reply = inquiry->reply;
    struct dg_problem problem;
    if (!best && inquiry->spread && inquiry->spread->reach == REACH_OWNER) {
        call_refuse(reply, DG_NO_SUCH_ROOM, "No room has this id or code.");
    } else if (!best) {
        api_fail(reply, 404, "not_found",
                 inquiry->spread ? "No node has this." : "No node has this prefix.");
    } else if (best_status == 0) {
        dg_problem_set(&problem, "Node %s did not answer.", best->node);
        call_refuse(reply, DG_ROOM_UNAVAILABLE, problem.text);
    } else {
        reply.done(reply.context, best_status, (const char *)best->bytes + STATUS_DIGITS,
                   best->length - STATUS_DIGITS);
    }
    end_inquiry(inquiry);
}

static void list_public_rooms(void *context, const struct rpc_answer *answers, int32_t count) {
    struct inquiry *inquiry = context;
    struct dg_rooms rooms;
    directory_list_public(server_directory(inquiry->api->server), &rooms);
    routing_merge_rooms(&rooms, answers, count);
    struct dg_buffer out = call_begin();
    dg_json_write_fields(&dg_rooms_schema, &rooms, 0, &out);
    call_send(inquiry->reply, &out);
    end_inquiry(inquiry);
}

static void ask(struct inquiry *inquiry, const char *node, rpc_done *done) {
    rpc_call(cluster_rpc(inquiry->api->cluster), RPC_API, node, inquiry->question,
             inquiry->question_length, done, inquiry);
}

static void on_own_answer(void *context, unsigned status, const char *json, size_t length) {
    struct inquiry *inquiry = context;
    bool asks_all = inquiry->spread->reach == REACH_ALL;
    bool goes_on = !asks_all ? status == 404 : status == 200 || inquiry->is_change;
    if (!goes_on || !inquiry->api->cluster) {
        inquiry->reply.done(inquiry->reply.context, status, json, length);
        end_inquiry(inquiry);
        return;
    }
    inquiry->own =
        (struct node_answer){.status = status, .json = cJSON_ParseWithLength(json, length)};
    DG_TEXT_COPY(inquiry->own.node, server_admission(inquiry->api->server)->prefix);
    ask(inquiry, NULL, asks_all ? merge_answers : relay_answer);
}

/* A bare number is a cursor from before this node joined a cluster. */
static void qualify_cursor(cJSON *query, const char *node) {
    const char *cursor = parameter(query, "after");
    if (!cursor || !cursor[0] || cursor[strspn(cursor, "0123456789")]) return;
    char qualified[32];
    snprintf(qualified, sizeof qualified, "%s.%s", node, cursor);
    set_parameter(query, "after", qualified);
}

static void write_question(struct inquiry *inquiry, const struct api_request *request) {
    cJSON *head = must_have(cJSON_CreateObject());
    cJSON_AddBoolToObject(head, "admin", request->is_admin);
    cJSON_AddStringToObject(head, "method", request->method);
    cJSON_AddStringToObject(head, "path", request->path);
    cJSON_AddItemReferenceToObject(head, "query", inquiry->query);
    char *line = must_have(cJSON_PrintUnformatted(head));
    FILE *out = must_have(open_memstream(&inquiry->question, &inquiry->question_length));
    fprintf(out, "%s\n", line);
    if (request->body_length) fwrite(request->body, 1, request->body_length, out);
    fclose(out);
    free(line);
    cJSON_Delete(head);
}

/* Asks `node`, or if that is NULL begins with this one. */
static void inquire(struct api *api, const struct api_request *request, const struct spread *spread,
                    const char *node, struct api_reply reply) {
    struct inquiry *inquiry = must_allocate(sizeof *inquiry);
    *inquiry =
        (struct inquiry){api, spread, reply, .is_change = strcmp(request->method, "GET") != 0,
                         .query = copy_query(request->query)};
    if (!node) qualify_cursor(inquiry->query, server_admission(api->server)->prefix);
    write_question(inquiry, request);
    size_t head_length = inquiry->question_length - request->body_length;

    if (inquiry->question_length > RPC_CALL_BYTES_MAX) {
        api_fail(reply, 413, "too_large", "The request is too long to pass between nodes.");
        end_inquiry(inquiry);
    } else if (dg_text_utf8_prefix(inquiry->question, head_length) < head_length) {
        /* No node could read the question, and each would be waited for and then called silent. */
        call_refuse(reply, DG_BAD_MESSAGE, "The path or query is not UTF-8 text.");
        end_inquiry(inquiry);
    } else if (node) {
        ask(inquiry, node, relay_answer);
    } else if (spread->reach == REACH_LIST) {
        rpc_call(cluster_rpc(api->cluster), RPC_ROOMS, NULL, NULL, 0, list_public_rooms, inquiry);
    } else {
        answer_here(api, *request, (struct api_reply){on_own_answer, inquiry});
    }
}

/* `name` is a code, a room's id or a bare prefix. */
static void find_prefix(const char *name, char prefix[CODE_PREFIX_LENGTH + 1]) {
    char code[DG_CODE_BYTES];
    dg_text_copy(prefix, CODE_PREFIX_LENGTH + 1, code_normalize(name, code) ? code : name);
    for (; *prefix; prefix++) *prefix = (char)toupper((unsigned char)*prefix);
}

static const struct spread *find_spread(const struct api_request *request,
                                        char name[DG_TYPED_CODE_BYTES]) {
    if (!request->is_admin && strncmp(request->path, "/api/", strlen("/api/")) != 0) return NULL;
    for (const struct spread *spread = spreads; spread->path; spread++)
        if (strcmp(spread->method, request->method) == 0 &&
            route_matches(spread->path, request->path, name))
            return spread;
    return NULL;
}

void across_answer(struct api *api, const struct api_request *request, struct api_reply reply) {
    char name[DG_TYPED_CODE_BYTES] = "", prefix[CODE_PREFIX_LENGTH + 1] = "";
    const char *node = request->is_admin ? parameter(request->query, "node") : NULL;
    if (node && strlen(node) != CODE_PREFIX_LENGTH) {
        call_refuse(reply, DG_BAD_MESSAGE, "node: must be a prefix of two characters");
        return;
    }
    const struct spread *spread = node || !api->cluster ? NULL : find_spread(request, name);
    if (spread && spread->reach == REACH_OWNER) node = name;
    if (spread && spread->reach == REACH_LIGHT) node = nodes_pick(cluster_nodes(api->cluster));
    if (node) find_prefix(node, prefix);

    bool is_elsewhere = node && strcmp(prefix, server_admission(api->server)->prefix) != 0;
    if (is_elsewhere && !api->cluster)
        api_fail(reply, 404, "not_found", "No node has this prefix.");
    else if (is_elsewhere)
        inquire(api, request, spread, prefix, reply);
    else if (spread && spread->reach != REACH_OWNER && spread->reach != REACH_LIGHT)
        inquire(api, request, spread, NULL, reply);
    else
        answer_here(api, *request, reply);
}
