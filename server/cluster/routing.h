/* What a client asks that other nodes must help with: where a seat or a new room belongs, and the
 * public rooms of them all. A client is redirected only to a node that has just answered. */
#ifndef DG_SERVER_ROUTING_H
#define DG_SERVER_ROUTING_H

#include "server/cluster/rpc.h"

struct routing {
    struct nodes *nodes;
    struct rpc *rpc;
};

/* Begins to answer the other nodes' routing. */
void routing_serve(struct routing *routing);
/* For a resume, create, quick_join or list. Returns false if this node should serve it at once. */
bool routing_forward(struct routing *routing, struct forwarded *forwarded);
/* Finds a better node for a new room, and makes sure that it answers. Returns false if there is
 * none. Otherwise `done` is called once, later, with that node, or with NULL for this one. */
typedef void routing_placed(void *context, const struct node *node);
bool routing_place(struct routing *routing, routing_placed *done, void *context);
/* Adds the answers to a call of RPC_ROOMS, which needs no bytes, to this node's list. */
void routing_merge_rooms(struct dg_rooms *rooms, const struct rpc_answer *answers, int32_t count);
/* As rpc_call, with a `quick_join` for RPC_OPEN_SEAT or a `list` for RPC_ROOMS. */
void routing_ask(struct rpc *rpc, enum rpc_method method, const char *node,
                 const struct dg_request *request, rpc_done *done, void *context);

#endif
