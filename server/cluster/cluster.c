/* A node's start in the cluster, its share of each turn of the loop, and its end. */
#include "proto/text.h"
#include "server/cluster/parts.h"

#include <sodium.h>

/* So that a burst from the broker cannot keep the loop from its socket. */
enum { MESSAGES_A_TURN = 256 };

struct cluster *cluster_open(const struct bus_options *options, struct store *store,
                             struct dg_problem *problem) {
    struct bus *bus = bus_open(options, problem);
    if (!bus) return NULL;
    struct cluster *cluster = must_allocate(sizeof *cluster);
    cluster->bus = bus;
    /* So that an answer meant for this node's last run is not taken for a new one. */
    randombytes_buf(&cluster->last_question_id, sizeof cluster->last_question_id);
    bus_subscribe(bus, SUBJECT_CARDS);
    if (nodes_claim_prefix(cluster, store, problem)) return cluster;
    cluster_destroy(cluster);
    return NULL;
}

void cluster_set_address(struct cluster *cluster, const char *address) {
    DG_TEXT_COPY(cluster->card.address.address, address);
}

void cluster_join(struct cluster *cluster, struct server *server, const char *address) {
    cluster->server = server;
    cluster->now_ms = server->now_ms;
    cluster->link.context = cluster;
    server->cluster = &cluster->link;
    cluster_set_address(cluster, address);
    memcpy(cluster->card.address.key, server->keys.public_key, sizeof cluster->card.address.key);
    for (struct node *node = cluster->nodes; node; node = node->next)
        node->heard_ms = cluster->now_ms;
    errands_install(cluster);
    relay_install(cluster);
    mirrors_install(cluster);

    char subject[BUS_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, SUBJECT_NODE "%s", cluster->card.prefix);
    bus_subscribe(cluster->bus, subject);
    nodes_publish_card(cluster, false);
}

static void take(struct cluster *cluster, const struct bus_message *message) {
    if (!strcmp(message->subject, SUBJECT_CARDS)) {
        nodes_take_card(cluster, message->bytes, message->length);
    } else if (!strncmp(message->subject, SUBJECT_NODE, strlen(SUBJECT_NODE))) {
        questions_take(cluster, message->bytes, message->length);
    } else {
        mirrors_take(cluster, message);
    }
}

/* Our own mirrors ask for what they missed, and our next card tells the other nodes' to. */
static void make_up_for_losses(struct cluster *cluster) {
    int32_t losses = (int32_t)(bus_losses(cluster->bus) & INT32_MAX);
    if (losses == cluster->card.losses) return;
    cluster->card.losses = losses;
    mirrors_repair(cluster, NULL);
}

int64_t cluster_advance(struct cluster *cluster, int64_t now_ms) {
    cluster->now_ms = now_ms;
    server_set_time(cluster->server, now_ms);
    int taken = 0;
    for (struct bus_message *message; taken < MESSAGES_A_TURN && (message = bus_take(cluster->bus));
         taken++) {
        take(cluster, message);
        free(message);
    }
    if (now_ms >= cluster->card_due_ms) {
        make_up_for_losses(cluster);
        nodes_forget_old(cluster);
        nodes_publish_card(cluster, false);
    }
    int64_t due_ms = earliest(mirrors_advance(cluster), cluster->card_due_ms);
    due_ms = earliest(due_ms, questions_advance(cluster, now_ms));
    return taken == MESSAGES_A_TURN ? now_ms : due_ms;
}

void cluster_leave(struct cluster *cluster) {
    struct server *server = cluster->server;
    if (!server) return;
    server_stop(server);
    questions_advance(cluster, NEVER);
    mirrors_destroy(cluster);
    server->cluster = NULL;
    cluster->server = NULL;
    cluster->card.state = NODE_LEFT;
    nodes_publish_card(cluster, false);
}

void cluster_destroy(struct cluster *cluster) {
    questions_advance(cluster, NEVER);
    bus_close(cluster->bus);
    for (struct node *node; (node = cluster->nodes); free(node)) cluster->nodes = node->next;
    free(cluster);
}

struct cluster_stats cluster_stats(const struct cluster *cluster) {
    struct cluster_stats stats = {.connected = bus_is_connected(cluster->bus),
                                  .repairs = cluster->repairs,
                                  .dropped = cluster->dropped};
    stats.mirrors = mirrors_count(cluster);
    for (const struct node *node = cluster->nodes; node; node = node->next) {
        if (node->state == NODE_LEFT) continue;
        stats.nodes++;
        stats.nodes_silent += !node_is_heard(cluster, node);
    }
    return stats;
}
