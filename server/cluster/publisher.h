/* A thread that sends one stream's part of the outbox to the broker.
 *
 * NATS acknowledges a record before it has synced it. So a record stays in the outbox until it has
 * been read back from the stream, unless its kind is one that no node reads. The last of
 * those goes into the stream's mark, for the follower to check. */
#ifndef DG_SERVER_CLUSTER_PUBLISHER_H
#define DG_SERVER_CLUSTER_PUBLISHER_H

#include "server/cluster/jetstream.h"
#include "server/store/store.h"

struct publisher;

/* It sends nothing until it is allowed to. NULL on failure. */
struct publisher *publisher_start(struct jetstream *jetstream, struct store *store,
                                  enum record_stream stream, struct dg_problem *problem);
/* Close the JetStream connection first. */
void publisher_stop(struct publisher *publisher);

/* The rest are for any thread, and do not block. */

/* The outbox may have grown. */
void publisher_notice(struct publisher *publisher);
/* Lets it send, once the stream has been read as far as its last record. A failure makes it wait
 * for the next call. */
void publisher_allow(struct publisher *publisher, int64_t sequence_read);
/* Makes it wait for the next publisher_allow. */
void publisher_hold(struct publisher *publisher);
/* Makes it wait, and forget what was acknowledged, because the stream has a new generation. */
void publisher_reset(struct publisher *publisher);
/* The highest sequence number that the broker has acknowledged, or 0. */
int64_t publisher_acknowledged(struct publisher *publisher);

#endif
