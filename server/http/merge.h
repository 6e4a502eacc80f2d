/* Joins the answers that several nodes gave to one request. */
#ifndef DG_SERVER_MERGE_H
#define DG_SERVER_MERGE_H

#include "server/http/response.h"

#include <cjson/cJSON.h>

struct node_answer {
    char node[3];
    unsigned status; /* 0 if it gave none that could be read. */
    cJSON *json;     /* An object. A merge may take it apart. */
};

/* This node's answer is the first, and is a success unless the request was a change. */
struct node_answers {
    const cJSON *query;
    int32_t count;
    struct node_answer *items;
};

/* Each answers `reply` before it returns, and lists the nodes that did not answer in `silent` and
 * `nodes_silent`. */
typedef void merge_function(struct node_answers *answers, struct api_reply reply);
merge_function merge_room_pages, merge_nodes, merge_changes;

/* A cluster's cursor joins the cursors of its nodes, as in "AB.12-CD.7". */
bool cursor_is_composite(const char *cursor);
/* 0 for a node that it does not name. */
int64_t cursor_of_node(const char *cursor, const char *node);

#endif
