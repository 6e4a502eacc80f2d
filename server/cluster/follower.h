/* Keeps the store and one stream in step. Its thread applies the stream's records, makes the stream
 * if there is none, and has all records published again if the stream has lost any. */
#ifndef DG_SERVER_CLUSTER_FOLLOWER_H
#define DG_SERVER_CLUSTER_FOLLOWER_H

#include "server/cluster/publisher.h"

#include <stdatomic.h>

struct follower;

struct follower_options {
    struct jetstream *jetstream;
    struct store *store;
    enum record_stream stream;
    void (*wake)(void *context); /* Optional. Called on its thread after it has applied records. */
    void *context;
    const atomic_int *rank; /* How many nodes come before this one in making a missing stream. */
    /* Optional. Nothing is published until this one has caught up, so that a node that was away
     * learns of erasures first. It must outlive the follower. */
    const struct follower *awaited;
    /* Optional. The highest `whole_position` of the other nodes. A stream that was just made again
     * lacks their records, so this node's first catching up must reach it, in its generation. */
    const _Atomic int64_t *others_position;
};

/* Starts the stream's publisher too. NULL on failure. */
struct follower *follower_start(const struct follower_options *options, struct dg_problem *problem);
/* Close the JetStream connection first. */
void follower_stop(struct follower *follower);

struct follower_status {
    bool has_caught_up; /* Ever, in this run or an earlier one. */
    bool is_current;    /* It had the whole stream a moment ago, in this run. */
    int64_t stale_ms;   /* 0 if so, or else how long ago it last had. */
    int32_t outbox;     /* As outbox_count gave it, within the last second. */
    /* The stream had all of this node's records at this position. It is 0 until the node has caught
     * up once, and then below every generation until it is known. */
    int64_t whole_position;
};

/* These are for any thread, and do not block. */
struct follower_status follower_status(const struct follower *follower);
/* Rises whenever records have been applied. */
uint32_t follower_changes(const struct follower *follower);
struct publisher *follower_publisher(const struct follower *follower);

#endif
