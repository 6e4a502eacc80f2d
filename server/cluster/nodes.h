/* Each node publishes a heartbeat every second, and keeps the last of every other. Nothing is
 * agreed between them: a heartbeat only says where to send a client, and whom to expect an answer
 * from. */
#ifndef DG_SERVER_NODES_H
#define DG_SERVER_NODES_H

#include "server/base/clock.h"
#include "server/cluster/bus.h"
#include "server/session/admission.h"

enum { PREFIX_BYTES = CODE_PREFIX_LENGTH + 1, HEARTBEAT_BYTES_MAX = 2700 };
/* Unlike the loop's time, it goes on while the process or the machine sleeps. */
#define NODE_CLOCK CLOCK_BOOTTIME

enum node_state { NODE_CLAIMING, NODE_OPEN, NODE_BUSY, NODE_LEFT };

struct node {
    char prefix[PREFIX_BYTES];
    uint64_t instance; /* New at each start. */
    int32_t state;     /* enum node_state */
    int32_t members;
    int32_t losses; /* When it changes, what the node published may have been lost. */
    struct dg_node_address address;
    int64_t clock_ms;      /* Its NODE_CLOCK when it spoke; 0 from a release that does not say. */
    int64_t bans_position; /* The `whole_position` of its stream of bans. */
    /* These are not sent. */
    int64_t clock_lead_ms; /* Its clock is at least this far ahead of ours, */
    int64_t lead_taken_ms; /* as a heartbeat showed at this time on ours. */
    int64_t heard_ms;
    bool may_have_missed; /* Of what it published. Whoever makes up for that clears this. */
    struct node *next;
};

/* All zero but for `bus` is a node that has not claimed its prefix yet. */
struct nodes {
    struct bus *bus;
    const struct admission *admission; /* NULL while this node does not serve. */
    int64_t now_ms;
    int32_t claims_below; /* Nodes with a lower prefix that were starting when this one was. */
    bool lacks_bans;      /* So no client is sent here yet. */
    struct node self, *others;
};

/* Blocks for a moment, and leaves the store with a prefix that no other node uses. */
bool nodes_claim_prefix(struct nodes *nodes, struct store *store, struct dg_problem *problem);
void nodes_free(struct nodes *nodes);

/* Returns its length. `with_known` adds the prefixes that this node remembers. */
size_t nodes_write_heartbeat(struct nodes *nodes, bool with_known,
                             uint8_t bytes[HEARTBEAT_BYTES_MAX]);
/* Also forgets nodes that have long been silent. */
void nodes_publish_heartbeat(struct nodes *nodes);
/* Returns the node, or NULL if the heartbeat is not another running node's. */
struct node *nodes_take_heartbeat(struct nodes *nodes, const uint8_t *bytes, size_t length);

/* The node whose prefix begins the text, or NULL. */
struct node *nodes_find(const struct nodes *nodes, const char *prefixed);
/* `node` may be NULL. */
bool nodes_is_heard(const struct nodes *nodes, const struct node *node);
/* How many running nodes have a lower prefix. */
int32_t nodes_rank(const struct nodes *nodes);
/* The highest that another running node has given, or 0. */
int64_t nodes_bans_position(const struct nodes *nodes);
/* Whether a new room would be better placed on `node` than here. */
bool nodes_is_better(const struct nodes *nodes, const struct node *node);
/* The prefix of such a node, or NULL if this one will do. */
const char *nodes_pick(const struct nodes *nodes);
/* The open and lightly loaded node that every node picks for this text; or NULL for this one.
 * `passed_over` is a run of prefixes. */
const struct node *nodes_pick_for(const struct nodes *nodes, const char *text,
                                  const char *passed_over);
/* Fills in some that are open, and returns how many. The context is the nodes. */
int32_t nodes_sample(void *context, struct dg_node_address *addresses);

#endif
