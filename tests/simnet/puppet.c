/* A server that says only what a test tells it to. */
#include "tests/simnet/puppet.h"

#include "server/base/memory.h"

#include <sodium.h>
#include <string.h>

enum { ROUND_TRIP_MS = 30 };

static void *opened(void *context, struct connection *link) {
    struct puppet *puppet = context;
    if (puppet->call_count == PUPPET_CALLS_MAX) abort();
    struct puppet_call *call = &puppet->calls[puppet->call_count++];
    *call = (struct puppet_call){.puppet = puppet, .link = link};
    return call;
}

static void received(void *owner, const uint8_t *bytes, size_t length) {
    struct puppet_call *call = owner;
    struct puppet *puppet = call->puppet;
    uint8_t plain[NET_DATAGRAM_BYTES_MAX], random[DG_KEY_BYTES];
    struct dg_problem problem;
    if (!call->is_greeted) {
        randombytes_buf(random, sizeof random);
        call->is_greeted =
            dg_channel_accept(&call->channel, &puppet->key, random, bytes, length, plain);
        connection_send(call->link, plain, DG_HELLO_REPLY_BYTES);
    } else if (dg_channel_open(&call->channel, bytes, length, plain) &&
               dg_request_read(&puppet->last, DG_DIALECT_BINARY, plain,
                               length - DG_SEAL_OVERHEAD_BYTES, &problem) == DG_OK) {
        puppet->counts[puppet->last.type]++;
    } else {
        abort();
    }
}

static void oversized(void *owner) {
    (void)owner;
    abort();
}

static void closed(void *owner, enum dg_error reason) {
    (void)reason;
    ((struct puppet_call *)owner)->link = NULL;
}

static void receive(void *context, struct datagram *datagram) {
    struct puppet *puppet = context;
    net_receive(puppet->net, datagram, 1, puppet->world->now_ms);
}

static int64_t advance(void *context) {
    struct puppet *puppet = context;
    return net_advance(puppet->net, puppet->world->now_ms);
}

static void send_down(void *context, const struct datagram *datagrams, size_t count) {
    struct puppet *puppet = context;
    world_send_down(puppet->world, puppet->station, datagrams, count);
}

struct puppet *puppet_create(struct world *world, int32_t station) {
    struct puppet *puppet = must_allocate(sizeof *puppet);
    puppet->world = world;
    puppet->station = station;
    dg_key_generate(&puppet->key);
    struct net_options options = {.links_max = PUPPET_CALLS_MAX, .silence_ms_max = 25000};
    randombytes_buf(options.secret, sizeof options.secret);
    struct connection_handler handler = {puppet, opened, received, oversized, closed};
    puppet->net = must_have(net_create(&options, handler, (struct net_output){puppet, send_down},
                                       world->now_ms, &(struct dg_problem){0}));
    world->stations[station] = (struct station){puppet, receive, advance, world->now_ms};
    return puppet;
}

void puppet_destroy(struct puppet *puppet) {
    puppet->world->stations[puppet->station] = (struct station){0};
    net_destroy(puppet->net);
    free(puppet);
}

struct dg_node_address puppet_address(const struct puppet *puppet) {
    struct dg_node_address node = {0};
    snprintf(node.address, sizeof node.address, "127.0.0.1:%d", WORLD_FIRST_PORT + puppet->station);
    memcpy(node.key, puppet->key.public_key, sizeof node.key);
    return node;
}

static struct puppet_call *newest(struct puppet *puppet) {
    advance(puppet);
    return &puppet->calls[puppet->call_count - 1];
}

static void let_it_arrive(struct puppet *puppet) {
    puppet->world->stations[puppet->station].due_ms = puppet->world->now_ms;
    world_run(puppet->world, ROUND_TRIP_MS);
}

void puppet_say_bytes(struct puppet *puppet, const uint8_t *bytes, size_t length) {
    struct puppet_call *call = newest(puppet);
    uint8_t sealed[DG_REPLY_BYTES_MAX + DG_SEAL_OVERHEAD_BYTES];
    connection_send(call->link, sealed, dg_channel_seal(&call->channel, bytes, length, sealed));
    let_it_arrive(puppet);
}

void puppet_say(struct puppet *puppet, const struct dg_reply *reply) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_reply_write(reply, DG_DIALECT_BINARY, &out);
    puppet_say_bytes(puppet, bytes, out.length);
}

void puppet_say_unreliably(struct puppet *puppet, const struct dg_reply *reply) {
    struct puppet_call *call = newest(puppet);
    uint8_t bytes[DG_REQUEST_BYTES_MAX], sealed[NET_DATAGRAM_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_reply_write(reply, DG_DIALECT_BINARY, &out);
    connection_send_unreliably(
        call->link, sealed, dg_channel_seal_unreliable(&call->channel, bytes, out.length, sealed));
    let_it_arrive(puppet);
}

void puppet_hang_up(struct puppet *puppet, enum dg_error reason) {
    connection_close(newest(puppet)->link, reason);
    let_it_arrive(puppet);
}
