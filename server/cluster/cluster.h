/* Many servers as one. NATS carries everything between them; a node knows of the others only what
 * they last said of themselves. All of this runs on the loop, and none of it blocks but
 * cluster_open and cluster_destroy. */
#ifndef DG_SERVER_CLUSTER_H
#define DG_SERVER_CLUSTER_H

#include "server/cluster/bus.h"
#include "server/server.h"

struct cluster;

/* Connects, and makes sure that the store has a node prefix that no other node uses. Call it before
 * server_create. A node that has a prefix starts even while the broker is away. */
struct cluster *cluster_open(const struct bus_options *options, struct store *store,
                             struct dg_problem *problem);
/* Begins to serve. `address` is the HOST:PORT to which clients are redirected. */
void cluster_join(struct cluster *cluster, struct server *server, const char *address);
void cluster_set_address(struct cluster *cluster, const char *address);
/* Call it before each server_advance. Returns when it next has work. */
int64_t cluster_advance(struct cluster *cluster, int64_t now_ms);
/* Says goodbye, finishes every question and drops the mirrors. Call it before server_destroy. */
void cluster_leave(struct cluster *cluster);
/* After server_destroy, which may still give answers that it owes. */
void cluster_destroy(struct cluster *cluster);

/* The prefix of a node better suited to a new room, or NULL if this one will do. */
const char *cluster_pick_node(struct cluster *cluster);

struct cluster_stats {
    bool connected;
    int32_t nodes,
        nodes_silent; /* Others that should be running; those of them not heard lately. */
    int32_t mirrors;
    uint64_t repairs, dropped;
};
struct cluster_stats cluster_stats(const struct cluster *cluster);

/* ---- Questions between nodes ---- */

enum cluster_topic {
    TOPIC_CARD,
    TOPIC_FOLLOW,
    TOPIC_ROOMS,
    TOPIC_OPEN_SEAT,
    TOPIC_API,
    TOPIC_COUNT
};
enum { CLUSTER_QUESTION_BYTES_MAX = 32768, CLUSTER_ANSWER_BYTES_MAX = 16 << 20 };

struct cluster_answer {
    char node[3];
    bool answered;
    uint8_t *bytes; /* Followed by a NUL. As untrusted as any other input. */
    size_t length;
};
typedef void cluster_done(void *context, const struct cluster_answer *answers, int32_t count);

/* Asks the node whose prefix begins `node`, or every other node if that is NULL. `done` is called
 * once, later, within two seconds, with an entry for each node that should have answered; for an
 * unknown prefix there is none. */
void cluster_ask(struct cluster *cluster, enum cluster_topic topic, const char *node,
                 const void *bytes, size_t length, cluster_done *done, void *context);

/* Adds the answers to a question on TOPIC_ROOMS, which needs no bytes, to this node's list. */
void cluster_merge_rooms(struct dg_rooms *rooms, const struct cluster_answer *answers,
                         int32_t count);

/* May be kept by value, to reply later. */
struct cluster_asker {
    char node[3];
    uint64_t id;
};
typedef void cluster_answerer(void *context, struct cluster_asker asker, const uint8_t *bytes,
                              size_t length);
void cluster_serve(struct cluster *cluster, enum cluster_topic topic, cluster_answerer *answer,
                   void *context);
void cluster_reply(struct cluster *cluster, struct cluster_asker asker, const void *bytes,
                   size_t length);

#endif
