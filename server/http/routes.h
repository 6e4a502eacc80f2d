/* The route table: every request that either HTTP port answers, one row each. */
#ifndef DG_SERVER_ROUTES_H
#define DG_SERVER_ROUTES_H

#include "server/http/handler.h"
#include "server/http/merge.h"

enum {
    PORT_WEB = 1,
    PORT_ADMIN = 2,      /* With the admin token. */
    PORT_ADMIN_OPEN = 4, /* Without it too. */
};

enum route_kind {
    ROUTE_JSON,   /* The handler answers through the call's reply, so any node can run it. */
    ROUTE_RAW,    /* It answers through the call's exchange, with any type of content. */
    ROUTE_STREAM, /* It takes the exchange's socket, and refuses a banned address itself. */
};

/* Which nodes of a cluster answer a JSON route. */
enum route_reach {
    REACH_LOCAL,  /* The node that was asked. */
    REACH_ALL,    /* Every node, and `merge` joins their answers. */
    REACH_LIST,   /* Every node, through the RPC that lists rooms for the game port too. */
    REACH_OWNER,  /* The node of the room that the path names. */
    REACH_HOLDER, /* The node that was asked, or if it lacks the thing, whichever has it. */
    REACH_LIGHT,  /* A lightly loaded node. */
};

struct route {
    /* A path may hold one {name}, which stands for a segment, or {name...}, for all the rest. */
    const char *method, *path;
    unsigned ports;
    route_handler *handler;
    const char *summary;
    enum route_reach reach;
    enum route_kind kind;
    merge_function *merge;
    /* If set, requests to the web port that agree in these parameters share one answer. */
    const struct dg_schema *shared_query;
    /* For OpenAPI. A JSON route has an `answer`, and any other but a WebSocket a `media_type`. */
    const struct dg_schema *query, *body, *answer;
    const char *media_type;
    const char *file; /* What page_file sends, unless the path names it. */
};

extern const struct route routes[]; /* Ends with {0}. */

/* The route on any of `ports`, or NULL. A NULL method matches all. `name` gets the path's {name}.
 */
const struct route *routes_find(unsigned ports, const char *method, const char *path,
                                char name[ROUTE_NAME_BYTES]);
/* Runs a JSON route's handler on this node, or fails with 404 or 405. */
void routes_answer(struct api *api, const struct api_request *request, struct api_reply reply);

#endif
