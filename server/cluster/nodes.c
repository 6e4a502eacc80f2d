/* Each node publishes a card every second, and keeps the last card of every other. Nothing is
 * agreed between them: a card only says where to send a client, and whom to expect an answer from.
 */
#include "proto/text.h"
#include "server/cluster/parts.h"
#include "server/hub/venue.h"
#include "server/log.h"

#include <sodium.h>
#include <time.h>

enum {
    CARD_EVERY_MS = 1000,
    SILENT_AFTER_MS = 3500,
    /* Until then its codes are "unavailable" rather than unknown, and its prefix is not reused. */
    FORGET_AFTER_MS = 60 * 60 * 1000,
    CLAIM_WAIT_MS = 400,
    CLAIM_TRIES = 8,
    CARD_BYTES_MAX = sizeof(struct card) + 64,
};

static const char *const state_names[] = {"claiming", "open", "busy", "left", NULL};
static const struct dg_field card_fields[] = {
    {DG_TEXT(struct card, prefix, "prefix"), .min = CODE_PREFIX_LENGTH},
    {DG_WORD(struct card, instance, "instance")},
    {DG_ENUM(struct card, state, "state", state_names)},
    {DG_INT(struct card, members, "members", 0, INT32_MAX)},
    {DG_INT(struct card, losses, "losses", INT32_MIN, INT32_MAX)},
    {DG_OBJECT(struct card, address, "address", dg_node_address_schema)},
    {DG_TEXT(struct card, known, "known")},
};
static const struct dg_schema card_schema = {DG_SCHEMA("card", card_fields)};

struct node *nodes_find(const struct cluster *cluster, const char *prefixed) {
    struct node *node = cluster->nodes;
    while (node && strncasecmp(node->prefix, prefixed, CODE_PREFIX_LENGTH) != 0) node = node->next;
    return node;
}

bool node_is_heard(const struct cluster *cluster, const struct node *node) {
    return node && node->state != NODE_LEFT && bus_is_connected(cluster->bus) &&
           cluster->now_ms - node->heard_ms < SILENT_AFTER_MS;
}

enum node_state nodes_own_state(struct cluster *cluster) {
    struct server *server = cluster->server;
    struct dg_problem problem;
    bool open = !hub_is_full(server, DG_ROLE_SPECTATOR) && !server->overloaded &&
                venue_check_space(server, &problem) == DG_OK;
    return open ? NODE_OPEN : NODE_BUSY;
}

static size_t write_card(struct cluster *cluster, bool with_known, uint8_t bytes[CARD_BYTES_MAX]) {
    struct card *card = &cluster->card;
    if (cluster->server) {
        card->state = (int32_t)nodes_own_state(cluster);
        card->members = hub_members(cluster->server);
    }
    size_t length = 0;
    for (const struct node *node = cluster->nodes; node && with_known; node = node->next) {
        memcpy(card->known + length, node->prefix, CODE_PREFIX_LENGTH);
        length += CODE_PREFIX_LENGTH;
    }
    card->known[length] = '\0';
    struct dg_buffer out = {bytes, CARD_BYTES_MAX};
    frame_write_head(&card_schema, card, &out);
    return out.length;
}

void nodes_publish_card(struct cluster *cluster, bool with_known) {
    uint8_t bytes[CARD_BYTES_MAX];
    bus_publish(cluster->bus, SUBJECT_CARDS, bytes, write_card(cluster, with_known, bytes), NULL,
                0);
    cluster->card_due_ms = cluster->now_ms + CARD_EVERY_MS;
}

void nodes_answer_card(void *context, struct cluster_asker asker, const uint8_t *bytes,
                       size_t length) {
    (void)bytes, (void)length;
    uint8_t card[CARD_BYTES_MAX];
    cluster_reply(context, asker, card, write_card(context, false, card));
}

static bool read_card(const uint8_t *bytes, size_t length, struct card *card) {
    struct dg_cursor in = {bytes, length};
    return frame_read_head(&card_schema, card, &in) && code_is_prefix(card->prefix);
}

static struct node *remember(struct cluster *cluster, const struct card *card) {
    struct node *node = nodes_find(cluster, card->prefix);
    if (!node) {
        node = must_allocate(sizeof *node);
        DG_TEXT_COPY(node->prefix, card->prefix);
        LL_PREPEND(cluster->nodes, node);
    }
    bool may_have_missed = !node_is_heard(cluster, node) || node->instance != card->instance ||
                           node->losses != card->losses;
    node->instance = card->instance;
    node->state = card->state;
    node->members = card->members;
    node->losses = card->losses;
    node->address = card->address;
    node->heard_ms = cluster->now_ms;
    if (may_have_missed) mirrors_repair(cluster, node->prefix);
    return node;
}

struct node *nodes_take_card(struct cluster *cluster, const uint8_t *bytes, size_t length) {
    struct card card;
    if (!read_card(bytes, length, &card)) {
        frame_refuse(cluster, "card");
    } else if (card.state == NODE_CLAIMING) {
        nodes_publish_card(cluster, true);
    } else if (!strcmp(card.prefix, cluster->card.prefix)) {
        log_line(LOG_LEVEL_ERROR, "prefix_in_use", 0, 0,
                 "the node at %s also has the prefix %s; stop one of the two", card.address.address,
                 card.prefix);
    } else {
        return remember(cluster, &card);
    }
    return NULL;
}

void nodes_forget_old(struct cluster *cluster) {
    for (struct node **link = &cluster->nodes; *link;) {
        struct node *node = *link;
        if (cluster->now_ms - node->heard_ms < FORGET_AFTER_MS) {
            link = &node->next;
        } else {
            *link = node->next;
            free(node);
        }
    }
}

static bool lists(const char *known, const char *prefix) {
    for (size_t at = 0; at + 1 < strlen(known); at += CODE_PREFIX_LENGTH) {
        if (!memcmp(known + at, prefix, CODE_PREFIX_LENGTH)) return true;
    }
    return false;
}

/* Announces the prefix on our card, and listens for any node that has it or claims it too. */
static bool claim(struct cluster *cluster, bool is_new) {
    nodes_publish_card(cluster, false);
    bool contested = false;
    for (int waited_ms = 0; waited_ms < CLAIM_WAIT_MS; waited_ms += 10) {
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        for (struct bus_message *message; (message = bus_take(cluster->bus)); free(message)) {
            struct card card;
            if (!read_card(message->bytes, message->length, &card)) continue;
            bool same = !strcmp(card.prefix, cluster->card.prefix);
            contested |= (same && card.state != NODE_LEFT) ||
                         (is_new && lists(card.known, cluster->card.prefix));
            if (!same && card.state != NODE_CLAIMING) remember(cluster, &card);
        }
    }
    return !contested;
}

bool nodes_claim_prefix(struct cluster *cluster, struct store *store, struct dg_problem *problem) {
    struct card *card = &cluster->card;
    randombytes_buf(&card->instance, sizeof card->instance);
    DG_TEXT_COPY(card->prefix, store_node_prefix(store));
    bool connected = bus_is_connected(cluster->bus);
    if (*card->prefix) {
        if (!connected)
            log_line(LOG_LEVEL_WARNING, "nats_lost", 0, 0, "NATS is away; starting without it");
        return !connected || claim(cluster, false) ||
               dg_problem_set(problem,
                              "--nats: a running node already has this data folder's prefix, %s; "
                              "give each node a folder of its own, never a copy",
                              card->prefix);
    }
    if (!connected) {
        return dg_problem_set(problem, "--nats: no broker answers, and a new node needs one to "
                                       "pick a prefix that is free");
    }
    for (int i = 0; i < CLAIM_TRIES; i++) {
        code_draw(card->prefix, CODE_PREFIX_LENGTH);
        if (claim(cluster, true)) return store_set_node_prefix(store, card->prefix, problem);
    }
    return dg_problem_set(problem, "--nats: found no free prefix in %d tries", CLAIM_TRIES);
}
