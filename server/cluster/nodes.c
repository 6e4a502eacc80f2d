#include "server/cluster/nodes.h"

#include "proto/text.h"
#include "server/base/frame.h"
#include "server/base/log.h"
#include "server/base/memory.h"

#include <sodium.h>
#include <string.h>
#include <time.h>
#include <utlist.h>

enum {
    PREFIXES = 32 * 32,
    SILENT_AFTER_MS = 3500,
    /* Until then its codes are "unavailable" rather than unknown, and its prefix is not reused. */
    FORGET_AFTER_MS = 60 * 60 * 1000,
    CLAIM_WAIT_MS = 400,
    CLAIM_EVERY_MS = 100, /* So that a node which starts a moment later hears of it too. */
    CLAIM_TRIES = 8,
    LEAD_KEPT_MS = 5000,
    /* A redirect then always leads to a lighter node, so none leads in a circle. */
    MARGIN_MEMBERS = 16,
};

struct heartbeat {
    struct node node;
    /* In answer to a claim only: the prefixes that it remembers, so that a node which is down for
     * a moment keeps its own. */
    char known[CODE_PREFIX_LENGTH * PREFIXES + 1];
};
_Static_assert(sizeof(struct heartbeat) + 64 <= HEARTBEAT_BYTES_MAX, "a heartbeat fits");

static const char *const state_names[] = {"claiming", "open", "busy", "left", NULL};
static const struct dg_field heartbeat_fields[] = {
    {DG_TEXT(struct heartbeat, node.prefix, "prefix"), .min = CODE_PREFIX_LENGTH},
    {DG_WORD(struct heartbeat, node.instance, "instance")},
    {DG_ENUM(struct heartbeat, node.state, "state", state_names)},
    {DG_INT(struct heartbeat, node.members, "members", 0, INT32_MAX)},
    {DG_INT(struct heartbeat, node.losses, "losses", INT32_MIN, INT32_MAX)},
    {DG_OBJECT(struct heartbeat, node.address, "address", dg_node_address_schema)},
    {DG_TEXT(struct heartbeat, known, "known")},
    {DG_INT(struct heartbeat, node.clock_ms, "clock_ms", 0, DG_INT_MAX), .flags = DG_DEFAULTED},
    {DG_INT(struct heartbeat, node.bans_position, "bans_position", 0, DG_INT_MAX),
     .flags = DG_DEFAULTED},
};
static const struct dg_schema heartbeat_schema = {DG_SCHEMA("heartbeat", heartbeat_fields)};

struct node *nodes_find(const struct nodes *nodes, const char *prefixed) {
    struct node *node = nodes->others;
    while (node && strncasecmp(node->prefix, prefixed, CODE_PREFIX_LENGTH) != 0) node = node->next;
    return node;
}

bool nodes_is_heard(const struct nodes *nodes, const struct node *node) {
    return node && node->state != NODE_LEFT && bus_is_connected(nodes->bus) &&
           nodes->now_ms - node->heard_ms < SILENT_AFTER_MS;
}

int32_t nodes_rank(const struct nodes *nodes) {
    int32_t rank = 0;
    for (const struct node *node = nodes->others; node; node = node->next)
        rank += nodes_is_heard(nodes, node) && strcmp(node->prefix, nodes->self.prefix) < 0;
    return rank + (nodes->admission ? 0 : nodes->claims_below);
}

int64_t nodes_bans_position(const struct nodes *nodes) {
    int64_t position = 0;
    for (const struct node *node = nodes->others; node; node = node->next)
        if (nodes_is_heard(nodes, node) && node->bans_position > position)
            position = node->bans_position;
    return position;
}

static bool is_open(const struct nodes *nodes, const struct node *node) {
    return nodes_is_heard(nodes, node) && node->state == NODE_OPEN;
}

static bool takes_rooms(const struct admission *admission) {
    struct dg_problem problem;
    return admission_has_place(admission, DG_ROLE_SPECTATOR) && !admission->runtime->overloaded &&
           rooms_check_space(directory_rooms(admission->directory), &problem) == DG_OK;
}

static bool is_clearly_fewer(int32_t members, int32_t than) {
    return members < than - than / 8 - MARGIN_MEMBERS;
}

bool nodes_is_better(const struct nodes *nodes, const struct node *node) {
    int32_t members = runtime_members(nodes->admission->runtime);
    return is_open(nodes, node) &&
           (is_clearly_fewer(node->members, members) || !takes_rooms(nodes->admission));
}

/* Any of the better nodes, not the best: every node would pick the same one for a whole second. */
const char *nodes_pick(const struct nodes *nodes) {
    const char *chosen = NULL;
    uint32_t seen = 0;
    for (const struct node *node = nodes->others; node; node = node->next) {
        if (nodes_is_better(nodes, node) && randombytes_uniform(++seen) == 0) chosen = node->prefix;
    }
    return chosen;
}

static bool outranks(const struct node *a, const struct node *b, const char *text) {
    struct digest first = digest_of_texts((const char *[]){a->prefix, text, NULL}),
                  second = digest_of_texts((const char *[]){b->prefix, text, NULL});
    return memcmp(&first, &second, sizeof first) > 0;
}

static bool lists(const char *known, const char *prefix) {
    for (size_t at = 0; at + 1 < strlen(known); at += CODE_PREFIX_LENGTH) {
        if (!memcmp(known + at, prefix, CODE_PREFIX_LENGTH)) return true;
    }
    return false;
}

static bool may_be_picked(const struct nodes *nodes, const struct node *node,
                          const char *passed_over) {
    if (node == &nodes->self) return takes_rooms(nodes->admission) && !nodes->lacks_bans;
    return is_open(nodes, node) && !lists(passed_over, node->prefix);
}

static const struct node *next_of_all(const struct nodes *nodes, const struct node *node) {
    return node == &nodes->self ? nodes->others : node->next;
}

/* This node too is weighed by its last heartbeat, so that all go by the same figures. */
const struct node *nodes_pick_for(const struct nodes *nodes, const char *text,
                                  const char *passed_over) {
    const struct node *node, *chosen = NULL;
    int32_t fewest = INT32_MAX;
    for (node = &nodes->self; node; node = next_of_all(nodes, node)) {
        if (may_be_picked(nodes, node, passed_over) && node->members < fewest)
            fewest = node->members;
    }
    for (node = &nodes->self; node; node = next_of_all(nodes, node)) {
        if (may_be_picked(nodes, node, passed_over) && !is_clearly_fewer(fewest, node->members) &&
            (!chosen || outranks(node, chosen, text)))
            chosen = node;
    }
    return chosen == &nodes->self ? NULL : chosen;
}

/* The sample is even, so that a dead node's spectators spread over all the rest. */
int32_t nodes_sample(void *context, struct dg_node_address *addresses) {
    const struct nodes *nodes = context;
    uint32_t seen = 0;
    for (const struct node *node = nodes->others; node; node = node->next) {
        if (!is_open(nodes, node)) continue;
        uint32_t place = seen < DG_NODES_LISTED_MAX ? seen : randombytes_uniform(seen + 1);
        if (place < DG_NODES_LISTED_MAX) addresses[place] = node->address;
        seen++;
    }
    return seen < DG_NODES_LISTED_MAX ? (int32_t)seen : DG_NODES_LISTED_MAX;
}

/* ---- Heartbeats ---- */

size_t nodes_write_heartbeat(struct nodes *nodes, bool with_known,
                             uint8_t bytes[HEARTBEAT_BYTES_MAX]) {
    if (nodes->admission) {
        nodes->self.state =
            takes_rooms(nodes->admission) && !nodes->lacks_bans ? NODE_OPEN : NODE_BUSY;
        nodes->self.members = runtime_members(nodes->admission->runtime);
    }
    nodes->self.clock_ms = clock_read_ms(NODE_CLOCK);
    struct heartbeat heartbeat = {nodes->self};
    char *end = heartbeat.known;
    for (const struct node *node = nodes->others; node && with_known; node = node->next) {
        end = mempcpy(end, node->prefix, CODE_PREFIX_LENGTH);
    }
    struct dg_buffer out = {bytes, HEARTBEAT_BYTES_MAX};
    frame_write_head(&heartbeat_schema, &heartbeat, &out);
    return out.length;
}

static void publish(struct nodes *nodes, bool with_known) {
    uint8_t bytes[HEARTBEAT_BYTES_MAX];
    bus_publish(nodes->bus, SUBJECT_HEARTBEATS, bytes,
                nodes_write_heartbeat(nodes, with_known, bytes), NULL, 0);
}

static void forget_before(struct nodes *nodes, int64_t heard_ms) {
    for (struct node **link = &nodes->others, *node; (node = *link);) {
        if (node->heard_ms > heard_ms) {
            link = &node->next;
        } else {
            *link = node->next;
            free(node);
        }
    }
}

void nodes_publish_heartbeat(struct nodes *nodes) {
    forget_before(nodes, nodes->now_ms - FORGET_AFTER_MS);
    publish(nodes, false);
}

void nodes_free(struct nodes *nodes) {
    forget_before(nodes, INT64_MAX);
}

static bool read_heartbeat(const uint8_t *bytes, size_t length, struct heartbeat *heartbeat) {
    struct dg_cursor in = {bytes, length};
    *heartbeat = (struct heartbeat){0};
    return frame_read_head(&heartbeat_schema, heartbeat, &in) &&
           code_is_prefix(heartbeat->node.prefix);
}

/* Any delay makes the lead look smaller, so the greatest of the last few is the closest. */
static void measure_lead(struct node *heard, const struct node *before) {
    heard->lead_taken_ms = clock_read_ms(NODE_CLOCK);
    heard->clock_lead_ms = heard->clock_ms - heard->lead_taken_ms;
    if (before && before->instance == heard->instance &&
        before->clock_lead_ms > heard->clock_lead_ms &&
        heard->lead_taken_ms - before->lead_taken_ms < LEAD_KEPT_MS) {
        heard->clock_lead_ms = before->clock_lead_ms;
        heard->lead_taken_ms = before->lead_taken_ms;
    }
}

static struct node *remember(struct nodes *nodes, struct node heard) {
    struct node *node = nodes_find(nodes, heard.prefix);
    measure_lead(&heard, node);
    heard.heard_ms = nodes->now_ms;
    heard.may_have_missed = !node || node->may_have_missed || !nodes_is_heard(nodes, node) ||
                            node->instance != heard.instance || node->losses != heard.losses;
    const char *url = heard.address.websocket_url;
    if ((!node || node->instance != heard.instance) && *url &&
        !strcmp(url, nodes->self.address.websocket_url))
        log_line(LOG_LEVEL_WARNING, "url_in_use", 0, 0,
                 "node %s also has the URL %s, so redirects cannot take a WebSocket client to it; "
                 "give each node its own public_url",
                 heard.prefix, url);
    if (!node) {
        node = must_allocate(sizeof *node);
        LL_PREPEND(nodes->others, node);
    }
    heard.next = node->next;
    *node = heard;
    return node;
}

struct node *nodes_take_heartbeat(struct nodes *nodes, const uint8_t *bytes, size_t length) {
    struct heartbeat heartbeat;
    const struct node *node = &heartbeat.node;
    if (!read_heartbeat(bytes, length, &heartbeat)) {
        bus_refuse(nodes->bus, "heartbeat");
    } else if (node->instance == nodes->self.instance) {
        /* A broker that was frozen passes on what this node sent before it moved to another. */
        return NULL;
    } else if (node->state == NODE_CLAIMING) {
        publish(nodes, true);
    } else if (!strcmp(node->prefix, nodes->self.prefix)) {
        log_line(LOG_LEVEL_ERROR, "prefix_in_use", 0, 0,
                 "the node at %s also has the prefix %s; stop one of the two",
                 node->address.address, node->prefix);
    } else {
        return remember(nodes, *node);
    }
    return NULL;
}

/* ---- Claiming a prefix ---- */

/* Announces the prefix, and listens for any node that has it or claims it too. */
static bool claim(struct nodes *nodes, bool is_new) {
    bool contested = false;
    char below[CODE_PREFIX_LENGTH * PREFIXES + 1] = "";
    for (int waited_ms = 0; waited_ms < CLAIM_WAIT_MS; waited_ms += 10) {
        if (waited_ms % CLAIM_EVERY_MS == 0) publish(nodes, false);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        for (struct bus_message *message; (message = bus_take(nodes->bus)); free(message)) {
            struct heartbeat heartbeat;
            if (!read_heartbeat(message->bytes, message->length, &heartbeat)) continue;
            bool same = !strcmp(heartbeat.node.prefix, nodes->self.prefix);
            contested |= (same && heartbeat.node.state != NODE_LEFT) ||
                         (is_new && lists(heartbeat.known, nodes->self.prefix));
            if (!same && heartbeat.node.state != NODE_CLAIMING)
                remember(nodes, heartbeat.node);
            else if (strcmp(heartbeat.node.prefix, nodes->self.prefix) < 0 &&
                     !lists(below, heartbeat.node.prefix))
                memcpy(below + strlen(below), heartbeat.node.prefix, PREFIX_BYTES);
        }
    }
    nodes->claims_below = (int32_t)(strlen(below) / CODE_PREFIX_LENGTH);
    return !contested;
}

bool nodes_claim_prefix(struct nodes *nodes, struct store *store, struct dg_problem *problem) {
    struct node *self = &nodes->self;
    randombytes_buf(&self->instance, sizeof self->instance);
    DG_TEXT_COPY(self->prefix, store_info(store)->prefix);
    bus_subscribe(nodes->bus, SUBJECT_HEARTBEATS);
    bool connected = bus_is_connected(nodes->bus);
    if (*self->prefix) {
        if (!connected)
            log_line(LOG_LEVEL_WARNING, "nats_lost", 0, 0, "NATS is away; starting without it");
        return !connected || claim(nodes, false) ||
               dg_problem_set(problem,
                              "--nats: a running node already has this data folder's prefix, %s; "
                              "give each node a folder of its own, never a copy (two servers that "
                              "ran apart can also have drawn the same prefix)",
                              self->prefix);
    }
    if (!connected) {
        return dg_problem_set(
            problem,
            "--nats: no broker answers, and a new node needs one to pick a prefix that is free");
    }
    for (int i = 0; i < CLAIM_TRIES; i++) {
        code_draw(self->prefix, CODE_PREFIX_LENGTH);
        if (claim(nodes, true)) return store_set_node_prefix(store, self->prefix, problem);
    }
    return dg_problem_set(problem, "--nats: found no free prefix in %d tries", CLAIM_TRIES);
}
