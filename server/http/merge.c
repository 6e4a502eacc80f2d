/* Another node's JSON is input like any other: what lacks the right shape counts as missing. */
#include "server/http/merge.h"

#include "proto/json.h"
#include "proto/text.h"
#include "server/base/memory.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"

enum { NODE_LENGTH = 2, POSITION_DIGITS_MAX = 15 };

static bool has_succeeded(const struct node_answer *answer) {
    return answer->status == 200;
}

static int64_t number_in(const cJSON *object, const char *key) {
    double number = cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
    return number >= 0 && number <= DG_INT_MAX ? (int64_t)number : 0;
}

static const char *text_in(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

/* The caller owns it. NULL when the node's list has no more objects. */
static cJSON *take_next(struct node_answer *answer, const char *key) {
    cJSON *list = has_succeeded(answer) ? cJSON_GetObjectItem(answer->json, key) : NULL;
    if (!list || !cJSON_IsArray(list) || !cJSON_IsObject(list->child)) return NULL;
    return cJSON_DetachItemFromArray(list, 0);
}

/* Frees `merged`. */
static void send_merged(const struct node_answers *answers, cJSON *merged, struct api_reply reply) {
    cJSON *silent = must_have(cJSON_AddArrayToObject(merged, "silent"));
    for (int32_t i = 0; i < answers->count; i++)
        if (!has_succeeded(&answers->items[i]))
            cJSON_AddItemToArray(silent, cJSON_CreateString(answers->items[i].node));
    cJSON_AddNumberToObject(merged, "nodes_silent", cJSON_GetArraySize(silent));
    char *json = must_have(cJSON_PrintUnformatted(merged));
    cJSON_Delete(merged);
    reply.done(reply.context, 200, json, strlen(json));
    free(json);
}

static cJSON *concatenate(struct node_answers *answers, const char *key) {
    cJSON *merged = must_have(cJSON_CreateObject()), *list = cJSON_AddArrayToObject(merged, key);
    for (int32_t i = 0; i < answers->count; i++)
        while (cJSON_AddItemToArray(list, take_next(&answers->items[i], key))) continue;
    return merged;
}

void merge_nodes(struct node_answers *answers, struct api_reply reply) {
    send_merged(answers, concatenate(answers, "nodes"), reply);
}

/* ---- Pages ---- */

/* The length of the entry, such as "AB.12", that the cursor starts with; or 0. */
static size_t entry_length(const char *cursor) {
    if (strspn(cursor, DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NODE_LENGTH ||
        cursor[NODE_LENGTH] != '.')
        return 0;
    size_t digits = strspn(cursor + NODE_LENGTH + 1, DIGITS);
    return digits && digits <= POSITION_DIGITS_MAX ? NODE_LENGTH + 1 + digits : 0;
}

static const char *next_entry(const char *cursor) {
    cursor += entry_length(cursor);
    return cursor + (*cursor == '-');
}

bool cursor_is_composite(const char *cursor) {
    if (!entry_length(cursor)) return false;
    while (entry_length(cursor)) cursor = next_entry(cursor);
    return !*cursor;
}

int64_t cursor_of_node(const char *cursor, const char *node) {
    for (; entry_length(cursor); cursor = next_entry(cursor))
        if (strncmp(cursor, node, NODE_LENGTH) == 0)
            return strtoll(cursor + NODE_LENGTH + 1, NULL, 10);
    return 0;
}

static bool has_new_position(const struct node_answers *answers, const char *node) {
    for (int32_t i = 0; i < answers->count; i++)
        if (strncmp(answers->items[i].node, node, NODE_LENGTH) == 0)
            return has_succeeded(&answers->items[i]);
    return false;
}

/* A node that did not answer keeps its place, so nothing of its is skipped or repeated. */
static void add_cursor(const struct node_answers *answers, cJSON *merged) {
    const char *old = text_in(answers->query, "after");
    char *cursor;
    size_t length;
    FILE *out = must_have(open_memstream(&cursor, &length));
    for (int32_t i = 0; i < answers->count; i++) {
        const struct node_answer *answer = &answers->items[i];
        if (has_succeeded(answer))
            fprintf(out, "%s%s.%" PRId64, i ? "-" : "", answer->node,
                    number_in(answer->json, "cursor"));
    }
    for (; entry_length(old); old = next_entry(old))
        if (!has_new_position(answers, old)) fprintf(out, "-%.*s", (int)entry_length(old), old);
    fclose(out);
    cJSON_AddStringToObject(merged, "cursor", cursor);
    free(cursor);
}

void merge_room_pages(struct node_answers *answers, struct api_reply reply) {
    cJSON *merged = concatenate(answers, "rooms");
    add_cursor(answers, merged);
    bool more = false;
    for (int32_t i = 0; i < answers->count; i++)
        more |= cJSON_IsTrue(cJSON_GetObjectItem(answers->items[i].json, "more"));
    cJSON_AddBoolToObject(merged, "more", more);
    send_merged(answers, merged, reply);
}

/* ---- Changes ---- */

static void fail_as(const struct node_answer *failed, const struct node_answers *answers,
                    int32_t done, struct api_reply reply) {
    struct dg_problem problem;
    dg_problem_set(&problem, "done on %d of %d nodes; node %s: %s", done, answers->count,
                   failed->node, text_in(failed->json, "message"));
    char code[32];
    snprintf(code, sizeof code, "%s", text_in(failed->json, "code"));
    dg_text_make_printable(code);
    api_fail(reply, failed->status, code, problem.text);
}

/* A node that lacks the room has nothing to do, which is a failure only if all do. */
void merge_changes(struct node_answers *answers, struct api_reply reply) {
    const struct node_answer *failed = NULL;
    int32_t done = 0;
    for (int32_t i = answers->count - 1; i >= 0; i--) {
        const struct node_answer *answer = &answers->items[i];
        done += has_succeeded(answer);
        if (answer->status > 200 && answer->status != 404) failed = answer;
    }
    if (failed || done == 0) {
        fail_as(failed ? failed : answers->items, answers, done, reply);
        return;
    }
    for (int32_t i = 0; i < answers->count; i++)
        if (answers->items[i].status == 404) answers->items[i].status = 200;
    cJSON *merged = must_have(cJSON_CreateObject());
    cJSON_AddTrueToObject(merged, "ok");
    send_merged(answers, merged, reply);
}
