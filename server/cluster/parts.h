/* What the cluster's files share:
 *
 *   cluster.c    start, each turn of the loop, and the end
 *   nodes.c      each node's card, and claiming a prefix
 *   questions.c  asking other nodes, and answering them
 *   errands.c    redirects, quick join and room lists for a client
 *   relay.c      an owner's side of remote spectating
 *   mirror.c     the spectators' side */
#ifndef DG_SERVER_CLUSTER_PARTS_H
#define DG_SERVER_CLUSTER_PARTS_H

#include "server/cluster/cluster.h"
#include "server/hub/cluster_link.h"

/* The number is the version of what travels on them, whose schemas only grow at their ends. */
#define SUBJECT_CARDS "dinger.1.cards"
#define SUBJECT_NODE "dinger.1.node."
#define SUBJECT_ROOM "dinger.1.room."

enum {
    PREFIX_BYTES = CODE_PREFIX_LENGTH + 1,
    PREFIXES = 32 * 32,
    /* A mirror asks after its room this often, and its owner publishes for three times as long. */
    MIRROR_RENEW_MS = 10000,
};

enum node_state { NODE_CLAIMING, NODE_OPEN, NODE_BUSY, NODE_LEFT };

/* What a node says of itself, every second. */
struct card {
    char prefix[PREFIX_BYTES];
    uint64_t instance; /* New at each start. */
    int32_t state;     /* enum node_state */
    int32_t members;
    int32_t losses; /* When it changes, what the node published may have been lost. */
    struct dg_node_address address;
    /* In answer to a claim only: the prefixes that it remembers, so that a node which is down for
     * a moment keeps its own. */
    char known[2 * PREFIXES + 1];
};

struct node {
    char prefix[PREFIX_BYTES];
    uint64_t instance;
    int32_t state, members, losses;
    struct dg_node_address address;
    int64_t heard_ms;
    struct node *next;
};

struct cluster {
    struct bus *bus;
    struct server *server; /* NULL before cluster_join and after cluster_leave. */
    struct cluster_link link;
    int64_t now_ms;
    struct card card;
    int64_t card_due_ms;
    struct node *nodes;

    struct question *questions; /* By id, oldest first. */
    struct question *finished;  /* Those that wait for nothing more. */
    uint64_t last_question_id;
    struct {
        cluster_answerer *answer;
        void *context;
    } topics[TOPIC_COUNT];

    struct mirror *mirrors, *renewals;
    uint64_t repairs, dropped;
};

/* A message is a described head, with its length first, and then a body of any bytes. */
void frame_write_head(const struct dg_schema *schema, const void *head, struct dg_buffer *out);
/* Leaves the cursor at the body. */
bool frame_read_head(const struct dg_schema *schema, void *head, struct dg_cursor *in);
/* Counts and logs a message from the broker that makes no sense. */
void frame_refuse(struct cluster *cluster, const char *what);

bool nodes_claim_prefix(struct cluster *cluster, struct store *store, struct dg_problem *problem);
void nodes_publish_card(struct cluster *cluster, bool with_known);
/* Returns the node, or NULL if the card is refused. */
struct node *nodes_take_card(struct cluster *cluster, const uint8_t *bytes, size_t length);
void nodes_answer_card(void *context, struct cluster_asker asker, const uint8_t *bytes,
                       size_t length);
void nodes_forget_old(struct cluster *cluster);
struct node *nodes_find(const struct cluster *cluster, const char *prefixed);
bool node_is_heard(const struct cluster *cluster, const struct node *node);
/* Whether this node could take a new room now. */
enum node_state nodes_own_state(struct cluster *cluster);

void questions_take(struct cluster *cluster, const uint8_t *bytes, size_t length);
/* Finishes those whose time is up by `now_ms`. Returns when the next one's is. */
int64_t questions_advance(struct cluster *cluster, int64_t now_ms);

void errands_install(struct cluster *cluster);
void errand_redirect(struct session *session, const struct node *node);

void relay_install(struct cluster *cluster);
void relay_subject(const char *watch_code, char subject[BUS_SUBJECT_BYTES]);

void mirrors_install(struct cluster *cluster);
void mirrors_take(struct cluster *cluster, const struct bus_message *message);
/* Has the mirrors of one node, or of all if `prefix` is NULL, ask for what they may have missed. */
void mirrors_repair(struct cluster *cluster, const char *prefix);
int64_t mirrors_advance(struct cluster *cluster);
int32_t mirrors_count(const struct cluster *cluster);
void mirrors_destroy(struct cluster *cluster);

#endif
