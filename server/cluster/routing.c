#include "server/cluster/routing.h"

#include "proto/binary.h"
#include "server/base/memory.h"
#include "server/session/room_list.h"

#include <string.h>

struct route_query {
    struct routing *routing;
    struct forwarded *forwarded; /* Or NULL, for routing_place, which gives the next two. */
    routing_placed *placed;
    void *context;
};

void routing_ask(struct rpc *rpc, enum rpc_method method, const char *node,
                 const struct dg_request *request, rpc_done *done, void *context) {
    uint8_t bytes[sizeof *request];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    /* The other nodes need to know what is wanted, not by whom. */
    struct dg_request wanted = *request;
    if (method == RPC_OPEN_SEAT)
        wanted.as.quick_join.applicant = (struct dg_applicant){.traits.batter_curve = 1};
    dg_request_write(&wanted, DG_DIALECT_BINARY, &out);
    rpc_call(rpc, method, node, bytes, out.length, done, context);
}

static bool ask(struct route_query query, enum rpc_method method, const char *node,
                rpc_done *done) {
    struct route_query *kept = must_allocate(sizeof *kept);
    *kept = query;
    if (method == RPC_HEARTBEAT)
        rpc_call(query.routing->rpc, method, node, NULL, 0, done, kept);
    else
        routing_ask(query.routing->rpc, method, node, forwarded_request(query.forwarded), done,
                    kept);
    return true;
}

static struct route_query take(void *context) {
    struct route_query query = *(struct route_query *)context;
    free(context);
    return query;
}

/* ---- Resuming, and new rooms ---- */

static void answer_heartbeat(void *context, struct rpc_caller caller, const uint8_t *bytes,
                             size_t length) {
    (void)bytes, (void)length;
    struct routing *routing = context;
    uint8_t heartbeat[HEARTBEAT_BYTES_MAX];
    rpc_reply(routing->rpc, caller, heartbeat,
              nodes_write_heartbeat(routing->nodes, false, heartbeat));
}

static const struct node *take_heartbeat(struct routing *routing, const struct rpc_answer *answers,
                                         int32_t count) {
    return count && answers->answered
               ? nodes_take_heartbeat(routing->nodes, answers->bytes, answers->length)
               : NULL;
}

static void on_owner(void *context, const struct rpc_answer *answers, int32_t count) {
    struct route_query query = take(context);
    const struct node *node = take_heartbeat(query.routing, answers, count);
    if (node) {
        forwarded_redirect(query.forwarded, &node->address);
    } else {
        forwarded_refuse(query.forwarded, DG_ROOM_UNAVAILABLE);
    }
}

static void on_candidate(void *context, const struct rpc_answer *answers, int32_t count) {
    struct route_query query = take(context);
    const struct node *node = take_heartbeat(query.routing, answers, count);
    query.placed(query.context, nodes_is_better(query.routing->nodes, node) ? node : NULL);
}

bool routing_place(struct routing *routing, routing_placed *done, void *context) {
    const char *chosen = nodes_pick(routing->nodes);
    if (!chosen) return false;
    return ask((struct route_query){routing, NULL, done, context}, RPC_HEARTBEAT, chosen,
               on_candidate);
}

static void on_placed(void *context, const struct node *node) {
    if (node) {
        forwarded_redirect(context, &node->address);
    } else {
        forwarded_stay(context);
    }
}

/* ---- Quick join ---- */

/* A room that is asked for by its id is the best there can be. */
static uint8_t best_appeal(const struct routing *routing, const struct dg_quick_join *asked) {
    const struct room *room =
        directory_find_open(routing->nodes->admission->directory, asked, NULL);
    return !room ? APPEAL_NONE : *asked->room ? APPEAL_LOBBY : room_vacancy(room).appeal;
}

static bool read_request(struct dg_request *request, enum dg_request_type type,
                         const uint8_t *bytes, size_t length) {
    struct dg_problem problem;
    return dg_request_read(request, DG_DIALECT_BINARY, bytes, length, &problem) == DG_OK &&
           request->type == (int32_t)type;
}

static void answer_open_seat(void *context, struct rpc_caller caller, const uint8_t *bytes,
                             size_t length) {
    struct routing *routing = context;
    struct dg_request request;
    uint8_t appeal = read_request(&request, DG_REQUEST_QUICK_JOIN, bytes, length)
                         ? best_appeal(routing, &request.as.quick_join)
                         : APPEAL_NONE;
    rpc_reply(routing->rpc, caller, &appeal, 1);
}

/* Those who find no room at the same moment would each make one on their own node. So every node
 * sends them to the same one. The park is left out, since a player may ask for any. */
static const struct node *pick_meeting_place(const struct nodes *nodes,
                                             const struct dg_quick_join *asked,
                                             const struct rpc_answer *answers, int32_t count) {
    char pool[DG_TAG_BYTES + 16];
    snprintf(pool, sizeof pool, "%d %s", asked->game, asked->tag);
    char *silent = must_allocate((size_t)count * CODE_PREFIX_LENGTH + 1), *end = silent;
    for (int32_t i = 0; i < count; i++)
        if (!answers[i].answered) end = mempcpy(end, answers[i].node, CODE_PREFIX_LENGTH);
    const struct node *chosen = nodes_pick_for(nodes, pool, silent);
    free(silent);
    return chosen;
}

static void on_open_seats(void *context, const struct rpc_answer *answers, int32_t count) {
    struct route_query query = take(context);
    uint8_t best = best_appeal(query.routing, &forwarded_request(query.forwarded)->as.quick_join);
    const struct node *chosen = NULL;
    for (int32_t i = 0; i < count; i++) {
        const struct node *node = nodes_find(query.routing->nodes, answers[i].node);
        if (!node || !answers[i].answered || !answers[i].length || answers[i].bytes[0] >= best)
            continue;
        chosen = node;
        best = answers[i].bytes[0];
    }
    bool names_room = *forwarded_request(query.forwarded)->as.quick_join.room;
    if (!names_room && best == APPEAL_NONE && !query.routing->nodes->admission->runtime->stopping)
        chosen =
            pick_meeting_place(query.routing->nodes,
                               &forwarded_request(query.forwarded)->as.quick_join, answers, count);
    if (chosen) {
        forwarded_redirect(query.forwarded, &chosen->address);
    } else if (names_room && count && !answers->answered) {
        forwarded_refuse(query.forwarded, DG_ROOM_UNAVAILABLE);
    } else {
        forwarded_stay(query.forwarded);
    }
}

/* ---- Room lists ---- */

static void answer_rooms(void *context, struct rpc_caller caller, const uint8_t *bytes,
                         size_t length) {
    struct routing *routing = context;
    struct dg_request request;
    struct dg_rooms rooms = {0};
    if (read_request(&request, DG_REQUEST_LIST, bytes, length))
        directory_list_public(routing->nodes->admission->directory, &request.as.list, &rooms);
    uint8_t encoded[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(encoded);
    dg_binary_write(&dg_rooms_schema, &rooms, 0, &out);
    rpc_reply(routing->rpc, caller, encoded, out.length);
}

void routing_merge_rooms(struct dg_rooms *rooms, const struct rpc_answer *answers, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        struct dg_rooms more = {0};
        struct dg_problem problem;
        if (!answers[i].answered || !dg_binary_read(&dg_rooms_schema, &more, 0, answers[i].bytes,
                                                    answers[i].length, &problem)) {
            rooms->nodes_silent++;
        } else {
            room_list_merge(rooms, &more);
        }
    }
}

static void on_lists(void *context, const struct rpc_answer *answers, int32_t count) {
    struct route_query query = take(context);
    struct dg_rooms rooms;
    directory_list_public(query.routing->nodes->admission->directory,
                          &forwarded_request(query.forwarded)->as.list, &rooms);
    routing_merge_rooms(&rooms, answers, count);
    forwarded_list(query.forwarded, &rooms);
}

bool routing_forward(struct routing *routing, struct forwarded *forwarded) {
    const struct dg_request *request = forwarded_request(forwarded);
    const char *room = request->as.quick_join.room;
    struct route_query query = {routing, forwarded};
    switch (request->type) {
    case DG_REQUEST_RESUME:
        return ask(query, RPC_HEARTBEAT, request->as.resume.token, on_owner);
    case DG_REQUEST_QUICK_JOIN:
        return ask(query, RPC_OPEN_SEAT, *room ? room : NULL, on_open_seats);
    case DG_REQUEST_LIST:
        return ask(query, RPC_ROOMS, NULL, on_lists);
    default:
        return routing_place(routing, on_placed, forwarded);
    }
}

void routing_serve(struct routing *routing) {
    rpc_serve(routing->rpc, RPC_HEARTBEAT, answer_heartbeat, routing);
    rpc_serve(routing->rpc, RPC_OPEN_SEAT, answer_open_seat, routing);
    rpc_serve(routing->rpc, RPC_ROOMS, answer_rooms, routing);
}
