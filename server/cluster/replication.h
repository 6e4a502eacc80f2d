/* What the nodes share through JetStream: a follower and a publisher for each stream. They have
 * threads of their own, so the loop never waits for the broker. */
#ifndef DG_SERVER_CLUSTER_REPLICATION_H
#define DG_SERVER_CLUSTER_REPLICATION_H

#include "server/cluster/follower.h"
#include "server/cluster/nodes.h"
#include "server/store/history.h"

struct replication;

/* If the broker is up, it blocks for a few seconds at most, until the store has them. The options'
 * `wake` is called when bans or request keys have been applied. NULL on failure. */
struct replication *replication_start(const struct bus_options *options, struct store *store,
                                      int32_t retention_days, const struct nodes *nodes,
                                      struct dg_problem *problem);
/* Ends the threads, and makes every fetch fail. Call it before the store is closed. */
void replication_stop(struct replication *replication);
/* After it has stopped and the last fetch has returned, and before the bus is closed. */
void replication_destroy(struct replication *replication);

/* Tells the threads what the other nodes' heartbeats say. */
void replication_note_nodes(struct replication *replication, const struct nodes *nodes);
/* Call it in each turn of the loop, so that what was stored is published. */
void replication_advance(struct replication *replication);
const struct follower *replication_follower(const struct replication *replication,
                                            enum record_stream stream);
/* Its context is the replication. */
history_fetcher replication_fetch_events;

#endif
