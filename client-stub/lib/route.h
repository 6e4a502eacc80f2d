/* Which node a client dials, where that node is, and which keys the client trusts there. */
#ifndef DG_CLIENT_ROUTE_H
#define DG_CLIENT_ROUTE_H

#include "client-stub/lib/connection.h"
#include "dinger/client.h"
#include "proto/key.h"
#include "proto/messages.h"

struct dg_node {
    char host[DG_HOST_BYTES];
    struct dg_endpoint endpoint; /* Its address is 0 until the host has been looked up. */
    bool needs_lookup;           /* It is new, or did not admit us when last dialled. */
    bool has_key;                /* It showed one, or a trusted node named it. */
    uint8_t key[DG_KEY_BYTES];
};

/* It points into itself, so it must not move. */
struct dg_route {
    struct dg_node home, other, *current; /* Home is the server that the game named. */
    struct dg_lookup *lookup;             /* Of the current node, or NULL. */
    bool needs_loopback;                  /* There is no pin, and no `allow_unpinned`. */
    int32_t hops, pin_count, alternate_count, alternate_next;
    uint8_t pins[DG_CLIENT_PINS_MAX][DG_KEY_BYTES];
    struct dg_node_address alternates[DG_NODES_LISTED_MAX]; /* Nodes that a spectator may use. */
};

/* Takes a zeroed route, and blocks to look up the server's name. */
bool dg_route_init(struct dg_route *route, const struct dg_client_options *options,
                   struct dg_problem *problem);
/* Also forgets every other node. */
void dg_route_go_home(struct dg_route *route);
/* Looks up the current node on a thread, if it needs that. False while the look-up runs. */
bool dg_route_look_up(struct dg_route *route);
/* Remembers the key if it is the first that the current node has shown. */
bool dg_route_trusts(struct dg_route *route, const uint8_t key[DG_KEY_BYTES]);
bool dg_route_redirect(struct dg_route *route, const struct dg_node_address *to,
                       struct dg_problem *problem);
void dg_route_keep_alternates(struct dg_route *route, const struct dg_joined *joined);
/* A spectator goes round its alternates and then home. A redirected player switches between its
 * node and home, which knows where the room's node is now. */
void dg_route_try_another(struct dg_route *route);

#endif
