/* The filter, the connect cookies and ENet behind them. The input is a script of datagrams, pauses
 * and sends; one of its steps does a true handshake, which chance never would. */
#include "server/base/memory.h"
#include "server/transport/enet/net.h"
#include "tests/fuzz/harness.h"

#include <string.h>

enum step { HANDSHAKE, TAGGED_DATAGRAM, RAW_DATAGRAM, PAUSE, SEND, SEND_LOOSE, CLOSE, STEP_COUNT };
enum { SENDERS = 4, LINKS_MAX = 3, CONNECT_BYTES = 52, VERIFY_BYTES = 48 };

struct sender {
    struct owner *owner; /* Of its newest link. */
    bool proved;
    size_t bytes_from, bytes_to;
    uint8_t tag[2], verify[VERIFY_BYTES];
};

/* Freed when the link ends, so that a sanitizer sees any later call to the handler. */
struct owner {
    struct connection *link;
    struct sender *sender;
};

static struct world {
    struct net *net;
    int64_t now_ms;
    struct sender senders[SENDERS];
    struct owner *owners[LINKS_MAX];
} world;

static void on_send(void *context, const struct datagram *datagrams, size_t count) {
    (void)context;
    for (const struct datagram *datagram = datagrams; datagram < datagrams + count; datagram++) {
        struct sender *sender = &world.senders[datagram->remote.port - 1];
        sender->bytes_to += datagram->length;
        FUZZ_CHECK(datagram->length <= NET_DATAGRAM_BYTES_MAX);
        FUZZ_CHECK(sender->proved || sender->bytes_to <= 3 * sender->bytes_from);
        if (datagram->length == VERIFY_BYTES) memcpy(sender->verify, datagram->bytes, VERIFY_BYTES);
    }
}

static struct owner **place_of(const struct owner *owner) {
    for (int i = 0; i < LINKS_MAX; i++) {
        if (world.owners[i] == owner) return &world.owners[i];
    }
    fuzz_fail("at most LINKS_MAX links are open", __FILE__, __LINE__);
}

static void *on_opened(void *context, struct connection *link) {
    (void)context;
    struct owner *owner = *place_of(NULL) = must_allocate(sizeof *owner);
    *owner = (struct owner){link, &world.senders[connection_address(link)->port - 1]};
    owner->sender->proved = true;
    return owner->sender->owner = owner;
}

static void forget(struct owner *owner) {
    if (owner->sender->owner == owner) owner->sender->owner = NULL;
    *place_of(owner) = NULL;
    free(owner);
}

static void dismiss(void *context) {
    struct owner *owner = context;
    if (!owner) return;
    connection_close(owner->link, DG_KICKED);
    forget(owner);
}

static void on_received(void *context, const uint8_t *bytes, size_t length) {
    struct owner *owner = context;
    if (length % 2) connection_send(owner->link, bytes, length);
    if (length && bytes[0] < LINKS_MAX) dismiss(world.owners[bytes[0]]);
}

static void on_closed(void *owner, enum dg_error reason) {
    forget(owner);
    if (reason == DG_LEFT) dismiss(world.owners[0]);
}

static void receive(struct sender *sender, uint8_t *bytes, size_t length) {
    struct datagram datagram = {
        {.port = (uint16_t)(sender - world.senders + 1)}, .bytes = bytes, .length = length};
    sender->bytes_from += length;
    net_receive(world.net, &datagram, 1, world.now_ms);
}

static void shake_hands(struct sender *sender, uint8_t choices) {
    uint8_t connect[CONNECT_BYTES] = {
        choices & 1 ? 0x4f : 0x8f,  0xff,          0, 0, 0x82, 0xff, 0, 1, [9] = choices >> 1 & 1,
        [14] = choices & 4 ? 2 : 5, [47] = choices};
    receive(sender, connect, sizeof connect);
    net_advance(world.net, world.now_ms);
    const uint8_t *verify = sender->verify;
    sender->tag[0] = (uint8_t)((verify[0] & 0x30) | (verify[8] & 0x0f));
    sender->tag[1] = verify[9];
    uint8_t echo[] = {sender->tag[0], sender->tag[1], 0x01,      0xff,      verify[6],
                      verify[7],      verify[6],      verify[7], verify[2], verify[3]};
    if (!(choices & 8)) receive(sender, echo, sizeof echo);
}

static void receive_chunk(struct sender *sender, struct dg_cursor *in, bool tagged) {
    size_t length;
    uint8_t *bytes = fuzz_take_chunk(in, &length);
    if (tagged && length >= 2) {
        bytes[0] = (bytes[0] & 0xc0) | sender->tag[0];
        bytes[1] = sender->tag[1];
    }
    receive(sender, bytes, length);
    free(bytes);
}

static void take_step(struct dg_cursor *in) {
    static const uint8_t message[255 * 255];
    uint8_t step = dg_take_byte(in) % STEP_COUNT, amount = dg_take_byte(in);
    struct sender *sender = &world.senders[amount % SENDERS];
    if (step == HANDSHAKE) shake_hands(sender, amount / SENDERS);
    if (step == TAGGED_DATAGRAM || step == RAW_DATAGRAM) {
        receive_chunk(sender, in, step == TAGGED_DATAGRAM);
    }
    if (step == PAUSE) {
        world.now_ms += amount * amount / 8;
        FUZZ_CHECK(net_advance(world.net, world.now_ms) > world.now_ms);
    }
    if (!sender->owner) return;
    if (step == SEND) connection_send(sender->owner->link, message, 1 + amount * amount / 2);
    if (step == SEND_LOOSE) connection_send_unreliably(sender->owner->link, message, amount);
    if (step == CLOSE) dismiss(sender->owner);
}

void fuzz_one(struct dg_cursor *in) {
    world = (struct world){.now_ms = (INT64_C(1) << 32) - 3000};
    struct connection_handler handler = {NULL, on_opened, on_received, dismiss, on_closed};
    world.net = must_have(net_create(&(struct net_options){LINKS_MAX, 20000}, handler,
                                     (struct net_output){NULL, on_send}, world.now_ms,
                                     &(struct dg_problem){0}));
    while (in->left && !in->overran) take_step(in);
    if (net_stats(world.net)->datagrams_in % 2) {
        for (int i = 0; i < 4; i++) net_advance(world.net, world.now_ms += 20000);
        FUZZ_CHECK(net_stats(world.net)->links == 0);
    }
    net_destroy(world.net);
    for (int i = 0; i < LINKS_MAX; i++) free(world.owners[i]);
}

static void add_seed(uint8_t first_step, const uint8_t *command, size_t length) {
    uint8_t script[128], datagram[64] = {0x80};
    struct dg_buffer seed = DG_BUFFER_ON(script);
    dg_put_bytes(&seed, (uint8_t[]){HANDSHAKE, 0, first_step, 100, PAUSE, 0, TAGGED_DATAGRAM, 0},
                 8);
    memcpy(datagram + 4, command, length);
    fuzz_put_chunk(&seed, datagram, 4 + length);
    dg_put_bytes(&seed, (uint8_t[]){PAUSE, 100}, 2);
    fuzz_add_seed(&seed);
}

void fuzz_prepare(void) {
    /* Each command's length, and then the command. */
    static const uint8_t commands[][32] = {
        {8, 0x01, 0, 0, 1, 0, 1, 0xf4, 0x48},
        {8, 0x01, 0xff, 0, 2, 0, 2, 0xf4, 0x48},
        {8, 0x84, 0xff, 0, 2},
        {4, 0x85, 0xff, 0, 2},
        {7, 0x86, 0, 0, 1, 0, 1, 'a'},
        {7, 0x86, 0, 0, 2, 0, 1, 'b'},
        {9, 0x07, 0, 0, 0, 0, 1, 0, 1, 'c'},
        {25, 0x88, 0, 0, 1, 0, 1, 0, 1},
        {9, 0x49, 0, 0, 0, 0, 1, 0, 1, 'd'},
        {12, 0x8a, 0xff, 0, 2},
        {16, 0x8b, 0xff, 0, 2},
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        add_seed(SEND, commands[i] + 1, commands[i][0]);
        add_seed(CLOSE, commands[i] + 1, commands[i][0]);
    }
}
