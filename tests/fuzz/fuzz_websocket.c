/* The WebSocket handshake and frames. The input is a script for a few clients, whose sockets take
 * only what the script allows. Each client must get whole frames, with just what was sent to it. */
#include "server/base/memory.h"
#include "server/transport/websocket/handshake.h"
#include "server/transport/websocket/websockets.h"
#include "tests/fuzz/harness.h"

#include <string.h>

enum step { UPGRADE, RECEIVE, PAUSE, SEND, SEND_TEXT, ALLOW, CLOSE, HANG_UP, STEP_COUNT };
enum { CLIENTS = 4, OPEN_MAX = 3, STEPS_MAX = 200, TEXT = 1, BINARY = 2, CLOSE_FRAME = 8 };

struct bytes {
    uint8_t *at;
    size_t length;
};

/* Freed when its connection ends, so that a sanitizer sees any later call to the handler. */
struct owner {
    struct connection *connection;
    struct client *client;
};

struct client {
    struct websocket *websocket;
    struct owner *owner;
    struct bytes sent, written;
    size_t allowed_bytes;
    bool is_blocked, is_finished;
};

static struct client clients[CLIENTS];

static void append(struct bytes *bytes, const uint8_t *more, size_t length) {
    bytes->at = must_resize(bytes->at, bytes->length + length + 1);
    memcpy(bytes->at + bytes->length, more, length);
    bytes->length += length;
}

static size_t on_write(void *context, int socket, const uint8_t *bytes, size_t length) {
    (void)context;
    struct client *client = &clients[socket];
    FUZZ_CHECK(length && !client->is_blocked && !client->is_finished);
    client->is_blocked = length > client->allowed_bytes;
    if (client->is_blocked) length = client->allowed_bytes;
    client->allowed_bytes -= length;
    append(&client->written, bytes, length);
    return length;
}

/* Returns whether the frames end with a close, before which must come all that was sent. */
static bool check_frames(const struct client *client) {
    const struct bytes *written = &client->written;
    const uint8_t *head_end =
        written->length ? memmem(written->at, written->length, "\r\n\r\n", 4) : NULL;
    if (!head_end) return false;
    struct dg_cursor in = {head_end + 4, written->length - (size_t)(head_end + 4 - written->at)};
    struct dg_cursor sent = {client->sent.at, client->sent.length};
    while (in.left) {
        uint8_t first = dg_take_byte(&in), opcode = first & 15;
        size_t length = dg_take_byte(&in);
        FUZZ_CHECK(first >> 4 == 8 && length < 128);
        int length_bytes = length == 127 ? 8 : length == 126 ? 2 : 0;
        for (int i = 0; i < length_bytes; i++) length = (i ? length << 8 : 0) | dg_take_byte(&in);
        const uint8_t *payload = dg_take_bytes(&in, length);
        if (in.overran) return false;
        if (opcode == CLOSE_FRAME) {
            FUZZ_CHECK(!in.left && !sent.left);
            return true;
        }
        if (opcode > BINARY) continue;
        FUZZ_CHECK(dg_take_byte(&sent) == opcode && length <= sent.left);
        FUZZ_CHECK(memcmp(dg_take_bytes(&sent, length), payload, length) == 0);
    }
    return false;
}

static void on_finish(void *context, int socket) {
    (void)context;
    FUZZ_CHECK(clients[socket].is_finished || check_frames(&clients[socket]));
    clients[socket].is_finished = true;
}

static void on_close(void *context, int socket) {
    (void)context;
    struct client *client = &clients[socket];
    check_frames(client);
    free(client->owner);
    free(client->sent.at);
    free(client->written.at);
    *client = (struct client){0};
}

static void send_message(struct client *client, uint8_t opcode, const uint8_t *bytes,
                         size_t length) {
    if (!client->owner) return;
    append(&client->sent, &opcode, 1);
    append(&client->sent, bytes, length);
    if (opcode == TEXT)
        connection_send_text(client->owner->connection, (const char *)bytes, length);
    else
        connection_send(client->owner->connection, bytes, length);
}

static void *on_opened(void *context, struct connection *connection) {
    (void)context;
    struct client *client = &clients[connection_address(connection)->port];
    client->owner = must_allocate(sizeof *client->owner);
    *client->owner = (struct owner){connection, client};
    return client->owner;
}

static void on_closed(void *owner, enum dg_error reason) {
    FUZZ_CHECK(reason == DG_LEFT || reason == DG_TIMED_OUT);
    ((struct owner *)owner)->client->owner = NULL;
    free(owner);
}

static void dismiss(void *owner) {
    connection_close(((struct owner *)owner)->connection, DG_TOO_LARGE);
    on_closed(owner, DG_LEFT);
}

/* As a room does, it tells everyone, and may close the sender from within its own call. */
static void on_received(void *owner, const uint8_t *bytes, size_t length) {
    FUZZ_CHECK(length <= CONNECTION_MESSAGE_BYTES_MAX);
    for (int i = 0; i < CLIENTS; i++) send_message(&clients[i], TEXT, bytes, length);
    if (length && bytes[0] == '!') dismiss(owner);
}

/* The chunk holds the four headers' values, a line each. */
static void upgrade(struct websockets *set, int socket, struct dg_cursor chunk, int64_t now_ms) {
    char *text = fuzz_take_text(&chunk), *rest = text, *values[4];
    for (int i = 0; i < 4; i++) values[i] = strsep(&rest, "\n");
    struct handshake handshake = {values[0], values[1], values[2], values[3]};
    if (handshake_check(&handshake) == HANDSHAKE_OK && !clients[socket].websocket) {
        FUZZ_CHECK(strlen(handshake.key) == 24);
        struct websocket_client client = {socket, handshake.key, {.port = (uint16_t)socket}};
        clients[socket].allowed_bytes = 200;
        clients[socket].websocket = websockets_open(set, &client, OPEN_MAX, now_ms);
    }
    free(text);
}

static void drive(struct client *client, enum step step, const uint8_t *bytes, size_t length,
                  int64_t now_ms) {
    static const uint8_t longest[1 << 16];
    size_t amount = length ? bytes[0] : 0;
    if (step == RECEIVE) websocket_receive(client->websocket, bytes, length, now_ms);
    if (step == SEND) send_message(client, BINARY, longest, (amount + 1) * (amount + 1));
    if (step == SEND_TEXT) send_message(client, TEXT, bytes, length);
    if (step == CLOSE && client->owner) dismiss(client->owner);
    if (step == HANG_UP) websocket_ended(client->websocket);
    if (step != ALLOW) return;
    client->allowed_bytes += amount * amount * amount;
    client->is_blocked = false;
    websocket_writable(client->websocket);
}

void fuzz_one(struct dg_cursor *in) {
    struct websockets *set = websockets_create(
        &(struct websockets_options){25000, 1000},
        (struct connection_handler){NULL, on_opened, on_received, dismiss, on_closed},
        (struct websockets_output){NULL, on_write, on_finish, on_close});
    int64_t now_ms = 1000000;
    for (int i = 0; in->left && i < STEPS_MAX; i++) {
        uint8_t first = dg_take_byte(in);
        int socket = first % CLIENTS;
        enum step step = first / CLIENTS % STEP_COUNT;
        size_t length;
        uint8_t *bytes = fuzz_take_chunk(in, &length);
        if (step == UPGRADE) {
            upgrade(set, socket, (struct dg_cursor){bytes, length}, now_ms);
        } else if (step == PAUSE) {
            now_ms += length ? 100 * bytes[0] : 0;
            FUZZ_CHECK(websockets_transport(set).advance(set, now_ms) > now_ms);
        } else if (clients[socket].websocket) {
            drive(&clients[socket], step, bytes, length, now_ms);
        }
        FUZZ_CHECK(websockets_stats(set)->open <= OPEN_MAX);
        free(bytes);
    }
    websockets_destroy(set);
}

static void put_step(struct dg_buffer *seed, enum step step, int socket, const char *bytes,
                     size_t length) {
    dg_put_byte(seed, (uint8_t)((int)step * CLIENTS + socket));
    fuzz_put_chunk(seed, bytes, length);
}
#define PUT_STEP(step, socket, text) put_step(&seed, step, socket, text, sizeof(text) - 1)

void fuzz_prepare(void) {
    uint8_t bytes[1024];
    struct dg_buffer seed = DG_BUFFER_ON(bytes);
    for (int socket = 0; socket < CLIENTS; socket++)
        PUT_STEP(UPGRADE, socket, "websocket\nkeep-alive, Upgrade\n13\ndGhlIHNhbXBsZSBub25jZQ==");
    PUT_STEP(RECEIVE, 0, "\x81\x82\0\0\0\0{}\x01\x81\0\0\0\0{\x89\x81\0\0");
    PUT_STEP(RECEIVE, 0, "\0\0p\x80\x81\0\0\0\0}");
    for (int i = 0; i < 5; i++) PUT_STEP(SEND, 1, "\xff");
    PUT_STEP(PAUSE, 0, "\x70");
    PUT_STEP(ALLOW, 1, "\xff");
    PUT_STEP(RECEIVE, 2, "\x82\xfe\x01\x00\0\0\0\0xyz");
    PUT_STEP(RECEIVE, 1, "\x88\x83\0\0\0\0\x03\xe8x");
    PUT_STEP(CLOSE, 0, "");
    PUT_STEP(PAUSE, 0, "\xff");
    PUT_STEP(HANG_UP, 1, "");
    fuzz_add_seed(&seed);
}
