/* Many servers as one. NATS carries everything between them; a node knows of the others only what
 * they last said of themselves. All of this runs on the loop, and none of it blocks but
 * cluster_open and cluster_destroy. */
#ifndef DG_SERVER_CLUSTER_H
#define DG_SERVER_CLUSTER_H

#include "server/cluster/replication.h"
#include "server/cluster/routing.h"

struct cluster;

/* Connects, and makes sure that the store has a node prefix that no other node uses. Call it before
 * server_create. A node that has a prefix starts even while the broker is away. If this succeeds,
 * stop the replication before the store is closed. */
struct cluster *cluster_open(const struct bus_options *options, struct store *store,
                             int32_t retention_days, struct dg_problem *problem);
/* Where clients are redirected to: HOST:PORT, and the public key that they will find there. */
void cluster_set_address(struct cluster *cluster, const struct dg_node_address *address);
/* Whether this value of an Origin header is that of another node's pages. */
bool cluster_has_site(const struct cluster *cluster, const char *origin);
/* Begins to serve. */
void cluster_join(struct cluster *cluster, struct admission *admission);
/* Call it before each server_advance. Returns when it next has work. */
int64_t cluster_advance(struct cluster *cluster);
/* Says goodbye, finishes every call and drops the mirrors. Call it between server_stop and
 * server_destroy. */
void cluster_leave(struct cluster *cluster);
/* After server_destroy, which may still give answers that it owes. */
void cluster_destroy(struct cluster *cluster);

const struct nodes *cluster_nodes(const struct cluster *cluster);
struct rpc *cluster_rpc(const struct cluster *cluster);
struct routing *cluster_routing(struct cluster *cluster);
struct replication *cluster_replication(const struct cluster *cluster);
/* As follower.h has them. Only until the replication is stopped. */
struct follower_status cluster_stream_status(const struct cluster *cluster,
                                             enum record_stream stream);
uint32_t cluster_stream_changes(const struct cluster *cluster, enum record_stream stream);

struct cluster_stats {
    bool connected;
    int32_t nodes;        /* Others that should be running. */
    int32_t nodes_silent; /* Those of them not heard lately. */
    int32_t mirrors, outbox;
    int64_t stale_ms; /* Of the stream that is furthest behind. */
    uint64_t repairs, dropped;
};
/* Only between cluster_join and cluster_leave. */
struct cluster_stats cluster_stats(const struct cluster *cluster);

#endif
