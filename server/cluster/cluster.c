#include "server/cluster/cluster.h"

#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/cluster/feeds.h"
#include "server/cluster/mirrors.h"

#include <string.h>

enum {
    HEARTBEAT_EVERY_MS = 1000,
    /* So that a burst from the broker cannot keep the loop from its socket. */
    MESSAGES_A_TURN = 256,
};

struct cluster {
    struct nodes nodes;
    struct routing routing;
    struct admission *admission;
    struct feeds *feeds;
    struct mirrors *mirrors;
    struct replication *replication;
    int64_t heartbeat_due_ms;
};

struct cluster *cluster_open(const struct bus_options *options, struct store *store,
                             int32_t retention_days, struct dg_problem *problem) {
    struct bus *bus = bus_open(options, problem);
    if (!bus) return NULL;
    struct cluster *cluster = must_allocate(sizeof *cluster);
    cluster->nodes.bus = bus;
    cluster->routing = (struct routing){&cluster->nodes, rpc_create(&cluster->nodes)};
    if (nodes_claim_prefix(&cluster->nodes, store, problem))
        cluster->replication =
            replication_start(options, store, retention_days, &cluster->nodes, problem);
    if (cluster->replication) return cluster;
    cluster_destroy(cluster);
    return NULL;
}

void cluster_set_address(struct cluster *cluster, const struct dg_node_address *address) {
    cluster->nodes.self.address = *address;
}

/* http://HOST is the site of ws://HOST/..., and https://HOST of wss://HOST/... */
bool cluster_has_site(const struct cluster *cluster, const char *origin) {
    if (strncmp(origin, "http", 4) != 0) return false;
    char start[DG_URL_BYTES];
    size_t length = (size_t)snprintf(start, sizeof start, "ws%s/", origin + 4);
    for (const struct node *node = cluster->nodes.others; node; node = node->next)
        if (length < sizeof start && strncmp(node->address.websocket_url, start, length) == 0)
            return true;
    return false;
}

static bool is_heard(void *context, const char *code) {
    const struct cluster *cluster = context;
    return nodes_is_heard(&cluster->nodes, nodes_find(&cluster->nodes, code));
}

static bool forward(void *context, struct forwarded *forwarded, const struct dg_request *request) {
    struct cluster *cluster = context;
    cluster->nodes.now_ms = cluster->admission->runtime->now_ms;
    if (request->type != DG_REQUEST_JOIN) return routing_forward(&cluster->routing, forwarded);
    mirrors_join(cluster->mirrors, forwarded);
    return true;
}

static void note_bans(struct cluster *cluster) {
    struct follower_status status = cluster_stream_status(cluster, STREAM_MODERATION);
    cluster->nodes.lacks_bans = !status.has_caught_up;
    cluster->nodes.self.bans_position = status.whole_position;
}

void cluster_join(struct cluster *cluster, struct admission *admission) {
    struct nodes *nodes = &cluster->nodes;
    nodes->admission = cluster->admission = admission;
    nodes->now_ms = admission->runtime->now_ms;
    note_bans(cluster);
    for (struct node *node = nodes->others; node; node = node->next) node->heard_ms = nodes->now_ms;
    admission->cluster = (struct admission_cluster){cluster, is_heard, forward};
    rooms_set_nodes(directory_rooms(admission->directory), nodes_sample, nodes);
    routing_serve(&cluster->routing);
    cluster->feeds = feeds_create(nodes, cluster_rpc(cluster));
    cluster->mirrors = mirrors_create(nodes, cluster_rpc(cluster));

    char subject[BUS_SUBJECT_BYTES];
    snprintf(subject, sizeof subject, SUBJECT_NODE "%s", nodes->self.prefix);
    bus_subscribe(nodes->bus, subject);
    nodes_publish_heartbeat(nodes);
}

static void take(struct cluster *cluster, const struct bus_message *message) {
    if (!strcmp(message->subject, SUBJECT_HEARTBEATS)) {
        struct node *node = nodes_take_heartbeat(&cluster->nodes, message->bytes, message->length);
        if (!node || !node->may_have_missed) return;
        node->may_have_missed = false;
        mirrors_repair(cluster->mirrors, node->prefix);
    } else if (!strncmp(message->subject, SUBJECT_NODE, strlen(SUBJECT_NODE))) {
        rpc_take(cluster_rpc(cluster), message->bytes, message->length);
    } else {
        mirrors_take(cluster->mirrors, message);
    }
}

/* After a loss, our own mirrors ask for what they missed, and the heartbeat tells other nodes' to.
 */
static void beat(struct cluster *cluster) {
    struct nodes *nodes = &cluster->nodes;
    int32_t losses = (int32_t)(bus_losses(nodes->bus) & INT32_MAX);
    if (losses != nodes->self.losses) mirrors_repair(cluster->mirrors, NULL);
    nodes->self.losses = losses;
    note_bans(cluster);
    nodes_publish_heartbeat(nodes);
    replication_note_nodes(cluster->replication, nodes);
    feeds_expire(cluster->feeds);
    cluster->heartbeat_due_ms = nodes->now_ms + HEARTBEAT_EVERY_MS;
}

int64_t cluster_advance(struct cluster *cluster) {
    int64_t now_ms = cluster->nodes.now_ms = cluster->admission->runtime->now_ms;
    int taken = 0;
    for (struct bus_message *message;
         taken < MESSAGES_A_TURN && (message = bus_take(cluster->nodes.bus)); taken++) {
        take(cluster, message);
        free(message);
    }
    replication_advance(cluster->replication);
    if (now_ms >= cluster->heartbeat_due_ms) beat(cluster);
    int64_t due_ms = earliest(mirrors_advance(cluster->mirrors), cluster->heartbeat_due_ms);
    due_ms = earliest(due_ms, rpc_advance(cluster_rpc(cluster), now_ms));
    return taken == MESSAGES_A_TURN ? now_ms : due_ms;
}

void cluster_leave(struct cluster *cluster) {
    rpc_advance(cluster_rpc(cluster), NEVER);
    mirrors_destroy(cluster->mirrors);
    feeds_destroy(cluster->feeds);
    cluster->admission->cluster = (struct admission_cluster){0};
    rooms_set_nodes(directory_rooms(cluster->admission->directory), NULL, NULL);
    cluster->nodes.admission = NULL;
    cluster->nodes.self.state = NODE_LEFT;
    nodes_publish_heartbeat(&cluster->nodes);
}

void cluster_destroy(struct cluster *cluster) {
    rpc_destroy(cluster_rpc(cluster));
    replication_destroy(cluster->replication);
    bus_close(cluster->nodes.bus);
    nodes_free(&cluster->nodes);
    free(cluster);
}

const struct nodes *cluster_nodes(const struct cluster *cluster) {
    return &cluster->nodes;
}

struct rpc *cluster_rpc(const struct cluster *cluster) {
    return cluster->routing.rpc;
}

struct routing *cluster_routing(struct cluster *cluster) {
    return &cluster->routing;
}

struct replication *cluster_replication(const struct cluster *cluster) {
    return cluster->replication;
}

struct follower_status cluster_stream_status(const struct cluster *cluster,
                                             enum record_stream stream) {
    return follower_status(replication_follower(cluster->replication, stream));
}

uint32_t cluster_stream_changes(const struct cluster *cluster, enum record_stream stream) {
    return follower_changes(replication_follower(cluster->replication, stream));
}

struct cluster_stats cluster_stats(const struct cluster *cluster) {
    const struct nodes *nodes = &cluster->nodes;
    struct cluster_stats stats = {.connected = bus_is_connected(nodes->bus),
                                  .mirrors = mirrors_count(cluster->mirrors),
                                  .repairs = mirrors_repairs(cluster->mirrors),
                                  .dropped = bus_refusals(nodes->bus)};
    for (const struct node *node = nodes->others; node; node = node->next) {
        if (node->state == NODE_LEFT) continue;
        stats.nodes++;
        stats.nodes_silent += !nodes_is_heard(nodes, node);
    }
    for (enum record_stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct follower_status status = cluster_stream_status(cluster, stream);
        stats.outbox += status.outbox;
        stats.stale_ms = latest(stats.stale_ms, status.stale_ms);
    }
    return stats;
}
