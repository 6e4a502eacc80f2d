/* libdinger against a hostile server, which does a true handshake and then follows the input: a
 * script of replies, raw datagrams or bytes and pauses, mixed with the calls that a game would
 * make. The first byte picks the dialect and the transport. */
#include "dinger/client.h"
#include "proto/channel.h"
#include "server/base/memory.h"
#include "server/transport/enet/net.h"
#include "server/transport/websocket/websockets.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/fake_tcp.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>

enum step { REPLY, UNRELIABLE_REPLY, RAW_BYTES, PAUSE, CLOSE, CALL, STEP_COUNT };
enum { USES_JSON = 1, RESIMULATES = 2, USES_WEBSOCKET = 4, IGNORES_UPGRADE = 8, TRICKLES = 16 };
enum { CALL_COUNT = 12, QUEUE_MAX = 128, POLLS_MAX = 2000 };

struct queue {
    size_t taken, count;
    struct letter {
        struct address client;
        size_t length;
        uint8_t bytes[NET_DATAGRAM_BYTES_MAX];
    } letters[QUEUE_MAX];
};

static struct queue up, down;
/* One direction of the client's newest TCP connection. */
static struct pipe {
    size_t taken, length;
    uint8_t bytes[2 * DG_REPLY_JSON_BYTES_MAX];
} up_pipe, down_pipe;
static struct dg_key_pair identity;
static struct world {
    struct net *net;
    struct dg_client *client;
    int64_t now_ms;
    bool json, greeted;
    uint16_t port; /* Another for each of the client's sockets. */
    int descriptor;
    struct sockaddr_in dialled;
    struct connection *link;
    struct dg_channel channel;
    uint8_t tag[2];
    uint8_t choices;
    struct websockets *websockets;
    struct websocket *websocket;
    int socket; /* The newest TCP connection's, or 0. */
    bool awaits_upgrade, has_ended;
} world;

static void enqueue(struct queue *queue, const struct iovec *pieces, size_t count) {
    if (queue->taken == queue->count) queue->taken = queue->count = 0;
    if (queue->count == QUEUE_MAX) return;
    struct letter *letter = &queue->letters[queue->count++];
    struct dg_buffer out = DG_BUFFER_ON(letter->bytes);
    for (size_t i = 0; i < count; i++) dg_put_bytes(&out, pieces[i].iov_base, pieces[i].iov_len);
    letter->client = (struct address){.port = world.port};
    letter->length = out.length;
}

static ssize_t client_sends(void *context, int descriptor, const struct msghdr *message,
                            int flags) {
    (void)context, (void)flags;
    if (descriptor != world.descriptor) world.port++;
    world.descriptor = descriptor;
    memcpy(&world.dialled, message->msg_name, sizeof world.dialled);
    enqueue(&up, message->msg_iov, message->msg_iovlen);
    return 1;
}

static ssize_t client_reads(void *context, int descriptor, struct msghdr *message, int flags) {
    (void)context, (void)descriptor, (void)flags;
    errno = EWOULDBLOCK;
    if (down.taken == down.count) return -1;
    const struct letter *letter = &down.letters[down.taken++];
    memcpy(message->msg_name, &world.dialled, sizeof world.dialled);
    memcpy(message->msg_iov->iov_base, letter->bytes, letter->length);
    return (ssize_t)letter->length;
}

static void server_sends(void *context, const struct datagram *datagrams, size_t count) {
    (void)context;
    for (const struct datagram *datagram = datagrams; datagram < datagrams + count; datagram++) {
        if (datagram->remote.port != world.port) continue;
        if (datagram->bytes[0] != (uint8_t)DG_UNRELIABLE_PREFIX[0])
            memcpy(world.tag, datagram->bytes, 2);
        enqueue(&down, &(struct iovec){datagram->bytes, datagram->length}, 1);
    }
}

static void write_pipe(struct pipe *pipe, const uint8_t *bytes, size_t length) {
    if (pipe->taken == pipe->length) pipe->taken = pipe->length = 0;
    if (length == 0 || length > sizeof pipe->bytes - pipe->length) return;
    memcpy(pipe->bytes + pipe->length, bytes, length);
    pipe->length += length;
}

static int64_t client_dials(void *context, const struct dg_ip *server, uint16_t port) {
    (void)context, (void)server, (void)port;
    if (world.websocket) websocket_ended(world.websocket);
    up_pipe.taken = up_pipe.length = down_pipe.taken = down_pipe.length = 0;
    world.has_ended = false;
    world.awaits_upgrade = !(world.choices & IGNORES_UPGRADE);
    return ++world.socket;
}

static ptrdiff_t client_writes(void *context, int64_t socket, const uint8_t *bytes, size_t length) {
    (void)context, (void)socket;
    write_pipe(&up_pipe, bytes, length);
    return (ptrdiff_t)length;
}

static ptrdiff_t client_receives(void *context, int64_t socket, uint8_t *bytes, size_t length) {
    (void)context, (void)socket;
    size_t left = down_pipe.length - down_pipe.taken;
    if (left == 0) return world.has_ended ? DG_TCP_ENDED : 0;
    if (world.choices & TRICKLES) length = 1;
    if (length > left) length = left;
    memcpy(bytes, down_pipe.bytes + down_pipe.taken, length);
    down_pipe.taken += length;
    return (ptrdiff_t)length;
}

static void client_closes(void *context, int64_t socket) {
    (void)context, (void)socket;
}

static size_t server_writes(void *context, int socket, const uint8_t *bytes, size_t length) {
    (void)context, (void)socket;
    write_pipe(&down_pipe, bytes, length);
    return length;
}

static void server_finishes(void *context, int socket) {
    (void)context, (void)socket;
    world.has_ended = true;
}

static void server_closes(void *context, int socket) {
    server_finishes(context, socket);
    world.websocket = NULL;
}

/* The client sends nothing after its request until that is answered, and reads no key back. */
static void serve_websocket(void) {
    struct websocket_client client = {world.socket, "AAAAAAAAAAAAAAAAAAAAAA=="};
    if (world.awaits_upgrade) {
        world.websocket = websockets_open(world.websockets, &client, 1, world.now_ms);
    } else if (world.websocket && up_pipe.length) {
        websocket_receive(world.websocket, up_pipe.bytes, up_pipe.length, world.now_ms);
    }
    world.awaits_upgrade = false;
    up_pipe.length = 0;
    struct transport transport = websockets_transport(world.websockets);
    transport.advance(transport.context, world.now_ms);
    FUZZ_CHECK(websockets_stats(world.websockets)->failures == 0);
}

static void *on_opened(void *context, struct connection *link) {
    (void)context;
    world.greeted = world.json;
    return world.link = link;
}

static void on_received(void *link, const uint8_t *bytes, size_t length) {
    uint8_t reply[DG_HELLO_REPLY_BYTES];
    if (world.greeted || link != world.link) return;
    world.greeted =
        dg_channel_accept(&world.channel, &identity, identity.secret, bytes, length, reply);
    if (world.greeted) connection_send(link, reply, sizeof reply);
}

static void on_oversized(void *link) {
    (void)link;
    fuzz_fail("every request fits one datagram", __FILE__, __LINE__);
}

static void on_closed(void *link, enum dg_error reason) {
    (void)reason;
    if (link == world.link) world.link = NULL;
}

/* Reads what a game would, trusting the counts that the library gives. */
static void look(const struct dg_client *client) {
    struct dg_vec3 position;
    dg_client_ball(client, &position);
    dg_client_ball_at(client, 1.5, &position);
    dg_client_turn(client, &(struct dg_next){0});
    dg_client_server_time_ms(client);
    const struct dg_flight *flight = dg_client_flight(client);
    FUZZ_CHECK(!flight || (flight->steps >= 0 && flight->steps <= DG_STEPS_MAX));
    FUZZ_CHECK((uint32_t)dg_client_match(client)->team.count <= DG_SEATS_MAX);
    FUZZ_CHECK(dg_game(dg_client_setup(client)->game));
    FUZZ_CHECK((uint32_t)dg_client_timeout_ms(client) <= 60000);
}

static void exchange(void) {
    static struct dg_client_event event;
    dg_client_set_time(world.client, world.now_ms);
    for (int round = 0; round == 0 || (round < 8 && (down.taken < down.count ||
                                                     down_pipe.taken < down_pipe.length));
         round++) {
        net_advance(world.net, world.now_ms);
        serve_websocket();
        for (int polls = 0; dg_client_poll(world.client, &event); polls++) {
            FUZZ_CHECK(polls < POLLS_MAX);
            look(world.client);
        }
        for (; up.taken < up.count; up.taken++) {
            struct letter *letter = &up.letters[up.taken];
            struct datagram datagram = {letter->client, .bytes = letter->bytes, letter->length};
            net_receive(world.net, &datagram, 1, world.now_ms);
        }
        net_advance(world.net, world.now_ms);
        serve_websocket();
    }
}

static void send_chunk(enum step step, uint8_t *bytes, size_t length) {
    uint8_t *sealed = must_allocate(length + DG_UNRELIABLE_OVERHEAD_BYTES);
    bool is_udp = dg_client_transport(world.client) != DG_TRANSPORT_WEBSOCKET;
    if (step == RAW_BYTES && !is_udp) {
        write_pipe(&down_pipe, bytes, length);
    } else if (step == RAW_BYTES) {
        if (length >= 2 && bytes[1] == 0) bytes[0] = (bytes[0] & 0xc0) | (world.tag[0] & 0x3f);
        enqueue(&down, &(struct iovec){bytes, length}, 1);
    } else if (world.link && world.json) {
        connection_send(world.link, bytes, length);
    } else if (world.link && world.link->kind->send_unreliably && step == UNRELIABLE_REPLY &&
               length < 1000) {
        connection_send_unreliably(
            world.link, sealed, dg_channel_seal_unreliable(&world.channel, bytes, length, sealed));
    } else if (world.link) {
        connection_send(world.link, sealed, dg_channel_seal(&world.channel, bytes, length, sealed));
    }
    free(sealed);
}

static void call(struct dg_client *client, uint8_t choice) {
    union dg_input input = {0};
    struct dg_setup setup;
    dg_setup_default(&setup, dg_client_setup(client)->game);
    dg_game(setup.game)->bot_input(&setup, choice, &input);
    switch (choice % CALL_COUNT) {
    case 0:
        dg_client_create_room(client, NULL);
        break;
    case 1:
        dg_client_join(client, SAMPLE_CODE);
        break;
    case 2:
        dg_client_quick_join(client, DG_GAME_DERBY, NULL, NULL);
        break;
    case 3:
        dg_client_resume(client, dg_client_seat(client)->token);
        break;
    case 4:
        dg_client_list(client);
        break;
    case 5:
        dg_client_start(client, NULL);
        break;
    case 6:
        dg_client_emote(client, "wave");
        break;
    case 7:
        dg_client_leave(client);
        break;
    case 8:
        dg_client_drop_link(client);
        break;
    default:
        dg_client_input(client, &input, NULL);
    }
}

static void take_step(struct dg_cursor *in) {
    enum step step = dg_take_byte(in) % STEP_COUNT;
    if (step <= RAW_BYTES) {
        size_t length;
        uint8_t *bytes = fuzz_take_chunk(in, &length);
        send_chunk(step, bytes, length);
        free(bytes);
        return;
    }
    uint8_t amount = dg_take_byte(in);
    if (step == PAUSE) world.now_ms += amount * amount;
    if (step == CALL) call(world.client, amount);
    if (step == CLOSE && world.link) {
        connection_close(world.link, amount);
        world.link = NULL;
    }
}

/* Returns the last `seq` that the client took. */
static int64_t run(struct dg_cursor *in) {
    static const struct hook_route route = {NULL, client_sends, client_reads};
    static const struct tcp_route tcp_route = {NULL, client_dials, client_writes, client_receives,
                                               client_closes};
    fake_kernel_route(&route);
    fake_tcp_route(&tcp_route);
    uint8_t choices = dg_take_byte(in);
    up.taken = up.count = down.taken = down.count = 0;
    world = (struct world){.now_ms = 1000, .json = choices & USES_JSON, .choices = choices};
    up_pipe.length = down_pipe.taken = down_pipe.length = 0;
    struct connection_handler handler = {NULL, on_opened, on_received, on_oversized, on_closed};
    world.net = must_have(net_create(&(struct net_options){64, 25000}, handler,
                                     (struct net_output){NULL, server_sends}, world.now_ms,
                                     &(struct dg_problem){0}));
    world.websockets = websockets_create(
        &(struct websockets_options){25000, 1 << 20}, handler,
        (struct websockets_output){NULL, server_writes, server_finishes, server_closes});
    struct dg_client_options options;
    dg_client_options_default(&options, DG_ABI_VERSION);
    options.name = "Ann";
    options.source_address = "127.0.0.1";
    options.json = world.json;
    options.resimulate = choices & RESIMULATES;
    options.transport = choices & USES_WEBSOCKET ? DG_TRANSPORT_WEBSOCKET : DG_TRANSPORT_AUTO;
    options.seeded = true;
    world.client = must_have(dg_client_open(&options, NULL));
    dg_client_set_time(world.client, world.now_ms);
    for (; in->left && !in->overran; exchange()) take_step(in);

    int64_t seq = dg_client_match(world.client)->seq;
    dg_client_close(world.client);
    net_destroy(world.net);
    websockets_destroy(world.websockets);
    fake_tcp_route(NULL);
    fake_kernel_route(NULL);
    return seq;
}

void fuzz_one(struct dg_cursor *in) {
    run(in);
}

/* A whole match, and then one other reply. */
static bool add_seed(int32_t game, uint8_t choices, int32_t last_index) {
    static uint8_t script[DG_REPLY_JSON_BYTES_MAX], message[DG_REPLY_JSON_BYTES_MAX];
    static struct dg_reply reply;
    struct dg_buffer seed = DG_BUFFER_ON(script);
    dg_put_bytes(&seed, (uint8_t[]){choices, CALL, 1}, 3);
    for (int32_t i = 0; i <= SAMPLE_EVENTS + 1; i++) {
        if (!sample_reply(game, i <= SAMPLE_EVENTS ? i : last_index, &reply)) return false;
        struct dg_buffer out = DG_BUFFER_ON(message);
        dg_reply_write(&reply, choices & USES_JSON ? DG_DIALECT_JSON : DG_DIALECT_BINARY, &out);
        dg_put_byte(&seed, reply.type == DG_EVENT_RESULT ? UNRELIABLE_REPLY : REPLY);
        fuzz_put_chunk(&seed, out.bytes, out.length);
        if (reply.type == DG_EVENT_STARTED) dg_put_bytes(&seed, (uint8_t[]){CALL, 9}, 2);
        if (i != SAMPLE_EVENTS) continue;
        FUZZ_CHECK(run(&(struct dg_cursor){seed.bytes, seed.length}) == SAMPLE_EVENTS);
    }
    dg_put_bytes(&seed, (uint8_t[]){PAUSE, 50, RAW_BYTES, 8, 0x80, 0, 0, 0, 0x85, 0xff, 0, 1}, 12);
    fuzz_add_seed(&seed);
    return true;
}

/* An upgrade, a message in two fragments with a ping between them, and a close. */
static void add_frames_seed(void) {
    static const char bytes[] = "HTTP/1.1 101 \r\n\r\n\x01\x01{\x89\x01p\x80\x01}\x88\x02\x03\xe8";
    uint8_t script[64];
    struct dg_buffer seed = DG_BUFFER_ON(script);
    dg_put_bytes(&seed, (uint8_t[]){USES_WEBSOCKET | IGNORES_UPGRADE, CALL, 1, RAW_BYTES}, 4);
    fuzz_put_chunk(&seed, (const uint8_t *)bytes, strlen(bytes));
    fuzz_add_seed(&seed);
}

void fuzz_prepare(void) {
    dg_key_from_secret(&identity, (uint8_t[DG_KEY_BYTES]){8, 9});
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        for (int32_t i = SAMPLE_EVENTS + 1; add_seed(game, RESIMULATES, i); i++) continue;
        add_seed(game, 0, 0);
        add_seed(game, USES_JSON | RESIMULATES, 0);
        add_seed(game, USES_WEBSOCKET, 0);
        add_seed(game, USES_WEBSOCKET | USES_JSON | TRICKLES, 0);
    }
    add_frames_seed();
}
