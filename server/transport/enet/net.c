/* The life of a link: finding it, feeding it, its timers and its end. */
#include "server/transport/enet/net.h"

#include "proto/channel.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/transport/enet/cookies.h"
#include "server/transport/enet/reliable.h"

#include <string.h>
#include <utlist.h>

enum {
    /* A message's answer usually follows within this, and then carries the acknowledgement. */
    ACKNOWLEDGE_DELAY_MS = 2,
    /* For a closing link's last messages, and as long again for its DISCONNECT. */
    CLOSING_STEP_MS = 4000,
    /* A fan-out that is further ahead of its acknowledgements would flood our own socket. */
    RECENT_SENDS_MAX = 1024,
    RECENT_MS = 10,
    /* Timers run in one net_advance, so that the socket is read between slices. */
    TIMERS_SLICE = 256,
    /* Droppable messages draw no acknowledgement, so a ping among them asks for one. A client that
     * has stopped reading is sent only what leaves room in its socket for results. */
    DROPPABLE_BETWEEN_PINGS = 32,
    DROPPABLE_UNANSWERED_MAX = 128,
    STALLED_PING_MS = 500,
};

enum link_state { LINK_OPEN, LINK_DRAINING, LINK_DISCONNECTING };

/* What an unreliable send needs comes first, within one cache line's length. */
struct link {
    struct connection connection;
    struct endpoint endpoint;
    struct net *net;
    struct link *prev_dirty, *next_dirty;
    struct link *next_in_bucket;
    struct link *prev, *next; /* In `open` or `closing`. */
    void *owner;
    int64_t expires_ms; /* When it has been silent too long, or a step of closing ends. */
    struct timer timer;
    uint16_t pinged_at_ms;   /* The low bits of the time. */
    uint8_t droppable_count; /* Sent since the client last acknowledged anything. */
    uint8_t state, close_reason;
    bool oversized;
    bool displaced; /* It is closing, and another client has dialled from its port. */
    struct stream stream;
};

/* An unreliable datagram that must not overtake the reliable messages queued before it. */
struct deferred_datagram {
    struct deferred_datagram *prev, *next;
    struct endpoint to;
    size_t length;
    uint8_t bytes[];
};

struct net {
    struct connection_handler handler;
    int32_t links_max, silence_ms_max;
    struct net_stats stats;
    /* Chained by hand: uthash would add 56 bytes to a link, and stall the loop to rehash. */
    struct link **buckets;
    size_t bucket_mask;
    struct link *open;    /* Longest silent first. */
    struct link *closing; /* Oldest first. */
    struct link *dirty;   /* Those with something to send. */
    struct deferred_datagram *deferred;
    struct timers timers;
    int64_t recent_until_ms;
    struct reliable reliable;
    struct outbox outbox;
    struct cookies cookies;
};

static const struct connection_kind link_kind;

/* Where the route's link is, or would go. */
static struct link **find_place(struct net *net, const struct route *route, uint64_t hash) {
    struct link **place = &net->buckets[hash & net->bucket_mask];
    while (*place && memcmp(&(*place)->endpoint.route, route, sizeof *route) != 0) {
        place = &(*place)->next_in_bucket;
    }
    return place;
}

static void mark_dirty(struct link *link) {
    if (!link->prev_dirty) DL_APPEND2(link->net->dirty, link, prev_dirty, next_dirty);
}

static void mark_clean(struct net *net, struct link *link) {
    if (link->prev_dirty) DL_DELETE2(net->dirty, link, prev_dirty, next_dirty);
    link->prev_dirty = NULL;
}

static void start_closing(struct net *net, struct link *link) {
    assert(link->state == LINK_OPEN);
    DL_DELETE(net->open, link);
    DL_APPEND(net->closing, link);
    link->state = LINK_DRAINING;
    link->expires_ms = NEVER; /* Set when we are next told the time. */
}

static void free_closing(struct net *net, struct link *link) {
    assert(link->state != LINK_OPEN);
    const struct route *route = &link->endpoint.route;
    *find_place(net, route, cookies_hash_route(&net->cookies, route)) = link->next_in_bucket;
    assert(link != net->closing || link->prev == link || link->next); /* For the analyser. */
    DL_DELETE(net->closing, link);
    mark_clean(net, link);
    timers_set(&net->timers, &link->timer, NEVER);
    reliable_discard(&link->stream);
    net->stats.links--;
    free(link);
}

/* Ends a link at once, and tells its owner if it still has one. */
static void drop(struct net *net, struct link *link, enum dg_error reason) {
    if (link->state == LINK_OPEN) {
        start_closing(net, link);
        net->handler.closed(link->owner, reason);
    }
    free_closing(net, link);
}

struct net *net_create(const struct net_options *options, struct connection_handler handler,
                       struct net_output output, int64_t now_ms, struct dg_problem *problem) {
    if (!reliable_check_version(problem)) return NULL;
    struct net *net = must_allocate(sizeof *net);
    net->handler = handler;
    net->links_max = options->links_max;
    net->silence_ms_max = options->silence_ms_max;
    net->recent_until_ms = now_ms;
    while (net->bucket_mask < (size_t)net->links_max) net->bucket_mask = net->bucket_mask * 2 + 1;
    net->buckets = must_allocate((net->bucket_mask + 1) * sizeof(struct link *));
    net->outbox.output = output;
    net->outbox.stats = &net->stats;
    cookies_init(&net->cookies, options->secret, &net->outbox);
    if (reliable_init(&net->reliable, &net->outbox)) return net;
    net_destroy(net);
    dg_problem_set(problem, "ENet does not reach this program's sendmsg and recvmsg; "
                            "link it without -fvisibility=hidden or --wrap");
    return NULL;
}

void net_destroy(struct net *net) {
    struct link *link, *next_link;
    DL_CONCAT(net->closing, net->open);
    DL_FOREACH_SAFE(net->closing, link, next_link) {
        reliable_discard(&link->stream);
        free(link);
    }
    struct deferred_datagram *datagram, *next_datagram;
    DL_FOREACH_SAFE(net->deferred, datagram, next_datagram) free(datagram);
    reliable_free(&net->reliable);
    timers_free(&net->timers);
    free(net->buckets);
    free(net);
}

/* A closing link yields its place to a newcomer, so clients that never answer cannot keep others
 * out. */
static bool refuse_if_full(struct net *net, const struct arrival *arrival) {
    if (net->stats.links < net->links_max || net->closing) return false;
    net->stats.dropped_over_limit++;
    outbox_add_disconnect(&net->outbox, &arrival->from, DG_SERVER_FULL);
    return true;
}

static struct link *open_link(struct net *net, const struct arrival *arrival, uint32_t mtu) {
    if (refuse_if_full(net, arrival)) return NULL;
    if (net->closing && net->stats.links >= net->links_max) {
        outbox_add_disconnect(&net->outbox, &net->closing->endpoint, DG_RESET);
        free_closing(net, net->closing);
    }
    struct link *link = must_allocate(sizeof *link);
    link->connection.kind = &link_kind;
    link->endpoint = arrival->from;
    link->net = net;
    link->expires_ms = arrival->now_ms + net->silence_ms_max;
    reliable_open(&net->reliable, &link->stream, mtu, arrival->now_ms);
    *find_place(net, &link->endpoint.route, arrival->route_hash) = link;
    DL_APPEND(net->open, link);
    net->stats.links++;
    link->owner = net->handler.opened(net->handler.context, &link->connection);
    return link;
}

static void deliver(struct link *link, const uint8_t *bytes, size_t length, bool is_reliable) {
    const struct connection_handler *handler = &link->net->handler;
    if (link->state != LINK_OPEN) return;
    (is_reliable || !handler->received_unreliably
         ? handler->received
         : handler->received_unreliably)(link->owner, length ? bytes : (const uint8_t *)"", length);
}

/* False if the client has acknowledged our DISCONNECT. */
static bool feed_enet(struct net *net, struct link *link, const struct arrival *arrival) {
    ENetEvent event =
        reliable_receive(&net->reliable, &link->stream, &arrival->frame, arrival->now_ms);
    for (; event.type == ENET_EVENT_TYPE_RECEIVE; event = reliable_next_event(&net->reliable)) {
        deliver(link, event.packet->data, event.packet->dataLength, true);
        enet_packet_destroy(event.packet);
    }
    return event.type != ENET_EVENT_TYPE_DISCONNECT;
}

/* Handles the commands that are kept from ENet, which would keep unreliable messages and fragments
 * without bound, and on a DISCONNECT discard the messages before it. False if the client has left.
 */
static bool handle_command(struct net *net, struct link *link, const struct frame_command *command,
                           int64_t now_ms) {
    switch (command->type) {
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
        if (net->stats.acknowledgements_due > 0) net->stats.acknowledgements_due--;
        link->droppable_count = 0;
        if (link->stream.backlog_bytes || link->state != LINK_OPEN) mark_dirty(link);
        return true;
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE: {
        int64_t at_ms = link->timer.position ? link->timer.at_ms : NEVER;
        timers_set(&net->timers, &link->timer, earliest(at_ms, now_ms + ACKNOWLEDGE_DELAY_MS));
        return true;
    }
    case ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE:
    case ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED:
        deliver(link, frame_payload(command), command->payload_bytes, false);
        return true;
    case ENET_PROTOCOL_COMMAND_SEND_FRAGMENT:
    case ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT:
        net->stats.dropped_over_limit++;
        if (link->state == LINK_OPEN && !link->oversized) net->handler.oversized(link->owner);
        link->oversized = true;
        return true;
    case ENET_PROTOCOL_COMMAND_DISCONNECT:
        if (command->fields->header.command & ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE) {
            outbox_add_disconnect(&net->outbox, &link->endpoint, link->close_reason);
        }
        return false;
    default:
        mark_dirty(link);
        return true;
    }
}

static void receive_on_link(struct net *net, struct link *link, const struct arrival *arrival) {
    const struct frame *frame = &arrival->frame;
    if (frame->time_flag && frame->time_flag != link->endpoint.time_flag) {
        net->stats.dropped_malformed++; /* From a stock client, that flag means compression. */
        return;
    }
    if (link->state == LINK_OPEN) {
        link->expires_ms = arrival->now_ms + net->silence_ms_max;
        DL_DELETE(net->open, link);
        DL_APPEND(net->open, link);
    }
    if (link->displaced) mark_dirty(link);
    link->displaced = false;
    bool stays = feed_enet(net, link, arrival);
    for (int32_t i = 0; stays && i < frame->command_count; i++) {
        stays = handle_command(net, link, &frame->commands[i], arrival->now_ms);
    }
    if (!stays) {
        drop(net, link, DG_LEFT);
    } else if (link->state == LINK_OPEN && reliable_is_idle(&link->stream)) {
        timers_set(&net->timers, &link->timer, NEVER);
    }
}

static void receive_arrival(struct net *net, struct arrival *arrival) {
    struct link *link = *find_place(net, &arrival->from.route, arrival->route_hash);
    const struct endpoint *existing = link ? &link->endpoint : NULL;
    if (arrival->frame.commands[0].type == ENET_PROTOCOL_COMMAND_CONNECT) {
        if (link && link->state != LINK_OPEN) link->displaced = true;
        if (existing || !refuse_if_full(net, arrival)) {
            cookies_answer_connect(&net->cookies, arrival, existing);
        }
        return;
    }
    if (!link || link->endpoint.tag != arrival->from.tag) {
        uint32_t mtu = cookies_verify(&net->cookies, arrival, existing);
        if (!mtu) {
            cookies_answer_unknown(&net->cookies, arrival, existing);
            return;
        }
        if (link) drop(net, link, DG_TIMED_OUT);
        link = open_link(net, arrival, mtu);
    }
    if (link) receive_on_link(net, link, arrival);
}

static void forget_old_sends(struct net *net, int64_t now_ms) {
    if (now_ms < net->recent_until_ms) return;
    net->stats.acknowledgements_due = 0;
    net->recent_until_ms = now_ms + RECENT_MS;
}

void net_receive(struct net *net, struct datagram *datagrams, size_t count, int64_t now_ms) {
    struct arrival arrival;
    arrival.now_ms = now_ms;
    forget_old_sends(net, now_ms);
    net->stats.datagrams_in += count;
    for (const struct datagram *datagram = datagrams; datagram < datagrams + count; datagram++) {
        net->stats.bytes_in += datagram->length;
        if (filter_datagram(datagram, &arrival.frame)) {
            cookies_identify(&net->cookies, datagram, &arrival);
            receive_arrival(net, &arrival);
        } else {
            net->stats.dropped_malformed++;
        }
    }
}

/* False once the client has had its time to answer. One that has not acknowledged its last messages
 * gets no DISCONNECT. If it is only slow, ENet would throw those messages away; and if it is gone,
 * whoever dials from its port next would take the DISCONNECT for their own. */
static bool continue_closing(struct link *link, int64_t now_ms) {
    if (link->expires_ms == NEVER) link->expires_ms = now_ms + CLOSING_STEP_MS;
    if (link->state == LINK_DRAINING && !link->stream.backlog_bytes) {
        reliable_queue_disconnect(&link->stream, link->close_reason);
        link->state = LINK_DISCONNECTING;
        link->expires_ms = now_ms + CLOSING_STEP_MS;
    }
    return now_ms < link->expires_ms;
}

static void transmit(struct net *net, struct link *link, int64_t now_ms) {
    mark_clean(net, link);
    bool closing = link->state != LINK_OPEN;
    if (closing && !continue_closing(link, now_ms)) {
        free_closing(net, link);
        return;
    }
    int64_t at_ms = link->displaced ? NEVER
                                    : reliable_transmit(&net->reliable, &link->stream,
                                                        &link->endpoint, closing, now_ms);
    timers_set(&net->timers, &link->timer, closing ? earliest(at_ms, link->expires_ms) : at_ms);
}

static void run_timers(struct net *net, int64_t now_ms) {
    for (int32_t i = 0; i < TIMERS_SLICE && net->open && net->open->expires_ms <= now_ms; i++) {
        outbox_add_disconnect(&net->outbox, &net->open->endpoint, DG_TIMED_OUT);
        drop(net, net->open, DG_TIMED_OUT);
    }
    struct timer *due;
    for (int32_t i = 0; i < TIMERS_SLICE && (due = timers_take_due(&net->timers, now_ms)); i++) {
        mark_dirty(CONTAINER_OF(due, struct link, timer));
    }
    forget_old_sends(net, now_ms);
}

static void add_unreliable(struct net *net, const struct endpoint *to, const uint8_t *bytes,
                           size_t length) {
    uint8_t *datagram = outbox_add(&net->outbox, to, DG_UNRELIABLE_PREFIX_BYTES + length);
    memcpy(mempcpy(datagram, DG_UNRELIABLE_PREFIX, DG_UNRELIABLE_PREFIX_BYTES), bytes, length);
}

int64_t net_advance(struct net *net, int64_t now_ms) {
    /* An owner whose fan-out paused must get another turn, even if this call ends the pause. */
    bool was_congested = net_congested(net);
    run_timers(net, now_ms);
    while (net->dirty) transmit(net, net->dirty, now_ms);
    struct deferred_datagram *datagram, *next;
    DL_FOREACH_SAFE(net->deferred, datagram, next) {
        add_unreliable(net, &datagram->to, datagram->bytes, datagram->length);
        free(datagram);
    }
    net->deferred = NULL;
    outbox_flush(&net->outbox);

    int64_t next_ms = timers_next_ms(&net->timers);
    if (net->open) next_ms = earliest(next_ms, net->open->expires_ms);
    return was_congested || net_congested(net) ? earliest(next_ms, now_ms + 1) : next_ms;
}

bool net_congested(const struct net *net) {
    const struct net_output *output = &net->outbox.output;
    return net->stats.acknowledgements_due >= RECENT_SENDS_MAX ||
           (output->backed_up && output->backed_up(output->context));
}

const struct net_stats *net_stats(const struct net *net) {
    return &net->stats;
}

static int64_t advance(void *net, int64_t now_ms) {
    return net_advance(net, now_ms);
}

static bool is_congested(const void *net) {
    return net_congested(net);
}

struct transport net_transport(struct net *net) {
    return (struct transport){net, advance, is_congested};
}

/* ---- A link as a connection ---- */

static const struct address *link_address(const struct connection *connection) {
    return &((const struct link *)connection)->endpoint.route.address;
}

static void link_send(struct connection *connection, const uint8_t *bytes, size_t length) {
    struct link *link = (struct link *)connection;
    if (link->state != LINK_OPEN) return;
    reliable_queue(&link->stream, bytes, length);
    link->net->stats.acknowledgements_due++;
    mark_dirty(link);
}

/* One datagram outside ENet: DG_UNRELIABLE_PREFIX, and then the bytes. */
static void link_send_unreliably(struct connection *connection, const uint8_t *bytes,
                                 size_t length) {
    struct link *link = (struct link *)connection;
    assert(DG_UNRELIABLE_PREFIX_BYTES + length <= NET_DATAGRAM_BYTES_MAX);
    if (!link->prev_dirty) {
        add_unreliable(link->net, &link->endpoint, bytes, length);
        return;
    }
    struct deferred_datagram *datagram = must_allocate(sizeof *datagram + length);
    datagram->to = link->endpoint;
    datagram->length = length;
    memcpy(datagram->bytes, bytes, length);
    DL_APPEND(link->net->deferred, datagram);
}

static bool link_send_text_unreliably(struct connection *connection, const uint8_t *bytes,
                                      size_t length) {
    struct link *link = (struct link *)connection;
    return reliable_send_droppable(&link->net->reliable, &link->stream, &link->endpoint, bytes,
                                   length);
}

/* ENet is not told of this ping, so it is never repeated and holds nothing up. */
static void ping(struct link *link) {
    uint8_t type = ENET_PROTOCOL_COMMAND_PING | ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE;
    link->pinged_at_ms = (uint16_t)link->net->recent_until_ms;
    outbox_add_command(&link->net->outbox, &link->endpoint,
                       &(ENetProtocol){.ping = {{type, CONTROL_CHANNEL}}}, 0);
}

static bool link_takes_droppable(struct connection *connection) {
    struct link *link = (struct link *)connection;
    const struct net_output *output = &link->net->outbox.output;
    if (link->state != LINK_OPEN || (output->backed_up && output->backed_up(output->context)))
        return false;
    if (link->droppable_count == DROPPABLE_UNANSWERED_MAX) {
        uint16_t since_ms = (uint16_t)(link->net->recent_until_ms - link->pinged_at_ms);
        if (since_ms >= STALLED_PING_MS) ping(link);
        return false;
    }
    if (++link->droppable_count % DROPPABLE_BETWEEN_PINGS == 0) ping(link);
    return true;
}

static size_t link_backlog_bytes(const struct connection *connection) {
    return ((const struct link *)connection)->stream.backlog_bytes;
}

static void link_close(struct connection *connection, enum dg_error reason) {
    struct link *link = (struct link *)connection;
    if (link->state != LINK_OPEN) return;
    link->close_reason = (uint8_t)reason;
    start_closing(link->net, link);
    mark_dirty(link);
}

static const struct connection_kind link_kind = {
    .send = link_send,
    .send_unreliably = link_send_unreliably,
    .backlog_bytes = link_backlog_bytes,
    .close = link_close,
    .address = link_address,
    .takes_droppable = link_takes_droppable,
    .send_text_unreliably = link_send_text_unreliably,
};
