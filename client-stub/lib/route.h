/* Which node a client dials, by which path, and which keys the client trusts there. */
#ifndef DG_CLIENT_ROUTE_H
#define DG_CLIENT_ROUTE_H

#include "client-stub/lib/connection.h"
#include "dinger/client.h"
#include "proto/key.h"
#include "proto/messages.h"

struct dg_host {
    const char *name;
    struct dg_ips ips; /* None until the name has been looked up. */
    bool is_literal;
    bool needs_lookup; /* It is new, or did not admit us when last dialled. */
};

struct dg_node {
    struct dg_host host, websocket_host; /* The second has no name if they are the same. */
    const char *websocket_path;
    uint16_t port, websocket_port;
    bool has_key; /* It showed one, or a trusted node named it. */
    uint8_t key[DG_KEY_BYTES];
    char texts[]; /* The two names and the path. */
};

/* The ways to a node, in the order in which they are tried. A round tries each once. */
enum dg_route_path { DG_PATH_UDP, DG_PATH_WEBSOCKET, DG_PATH_OTHER_FAMILY, DG_PATH_COUNT };

struct dg_route {
    struct dg_node *home;  /* The server that the game named. */
    struct dg_node *other; /* The last other node, or NULL. */
    struct dg_node *current;
    int32_t transport; /* The game's choice: enum dg_transport. */
    struct dg_ip source;
    enum dg_route_path path;
    int32_t paths_failed;      /* In this round. */
    struct dg_lookup *lookup;  /* Or NULL. */
    struct dg_host *looked_up; /* What `lookup` is for. */
    bool needs_loopback;       /* There is no pin, and no `allow_unpinned`. */
    int32_t hops, pin_count, alternate_count, alternate_next;
    uint8_t (*pins)[DG_KEY_BYTES];
    struct dg_node_address *alternates; /* Nodes that a spectator may use. */
};

/* Takes a zeroed route, and blocks to look up the server's name. Destroy it even if this fails. */
bool dg_route_init(struct dg_route *route, const struct dg_client_options *options,
                   struct dg_problem *problem);
void dg_route_destroy(struct dg_route *route);
/* Also forgets every other node. */
void dg_route_go_home(struct dg_route *route);
/* The host of the current path. */
struct dg_host *dg_route_host(struct dg_route *route);
/* Looks up that host on a thread, if it needs that. False while the look-up runs. */
bool dg_route_look_up(struct dg_route *route);
/* Has the current node's names looked up again before their next use. */
void dg_route_doubt_addresses(struct dg_route *route);
/* Where the current path leads, until the route changes. False if it has no address. */
bool dg_route_endpoint(struct dg_route *route, struct dg_endpoint *endpoint);
/* Moves on from a path that failed. False once all of this round's have. */
bool dg_route_next_path(struct dg_route *route);
/* Begins a round, with the first path or else with the current one. */
void dg_route_begin_round(struct dg_route *route, bool from_first);
/* Remembers the key if it is the first that the current node has shown. */
bool dg_route_trusts(struct dg_route *route, const uint8_t key[DG_KEY_BYTES]);
bool dg_route_redirect(struct dg_route *route, const struct dg_node_address *to,
                       struct dg_problem *problem);
/* Keeps none if there is no memory. */
void dg_route_keep_alternates(struct dg_route *route, const struct dg_joined *joined);
/* A spectator goes round its alternates and then home. A redirected player switches between its
 * node and home, which knows where the room's node is now. */
void dg_route_try_another(struct dg_route *route);

#endif
