/* The transport over WebSocket, for networks that carry no UDP or no IPv4. wslay does the framing.
 * There is no TLS, since the link above encrypts and authenticates every message. */
#include "client-stub/lib/connection.h"
#include "client-stub/lib/tcp.h"
#include "proto/messages.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wslay/wslay.h>

enum {
    HEAD_BYTES_MAX = 4096, /* Of the HTTP response. */
    UNSENT_BYTES_MAX = 65536,
    CONTROL_BYTES_MAX = 125,
    NONCE_BYTES = 16,
    READS_PER_POLL_MAX = 256,
    /* A game watches only for reading, so a socket that cannot take more is tried on a timer. */
    SEND_RETRY_MS = 5,
    /* Most requests draw a reply, so a ping follows one only after this much silence. */
    PING_AFTER_MS = 500,
    /* Even a server that is often heard is pinged this often, to measure the round trip. */
    PING_EVERY_MS = 60000,
    /* The server's ping usually comes sooner, unless it waits behind a backlog. */
    PONG_AFTER_MS = 15000,
    /* The server's close codes are this plus an enum dg_error, or else RFC 6455's own. */
    CLOSE_CODE_BASE = 4000,
};

struct queue {
    uint8_t *bytes;
    size_t length, capacity;
};

struct websocket {
    struct dg_connection base;
    enum { DIALLING, UPGRADING, CONNECTED, CLOSED } state;
    int64_t descriptor;
    wslay_frame_context_ptr frames;
    uint8_t data_opcode;
    bool is_broken;  /* A send failed. What the server sent before that is still read. */
    bool has_ended;  /* Nothing more can be read. */
    bool is_drained; /* Neither the socket nor wslay holds a frame. */
    uint32_t reason;

    struct queue unsent;
    struct queue head;    /* The HTTP response, and then whatever came along with it. */
    struct queue message; /* Its fragments so far. */
    bool is_in_message;
    uint64_t frame_read_bytes;
    uint8_t control[CONTROL_BYTES_MAX];

    int64_t now_ms, sent_ms, pinged_ms, ping_due_ms;
    bool awaits_pong;
    int32_t round_trip_ms;
    uint8_t mask_seed[crypto_shorthash_KEYBYTES];
    uint64_t mask_count;
};

/* False if the queue would pass `limit`, or there is no memory. */
static bool append(struct queue *queue, const void *bytes, size_t length, size_t limit) {
    size_t needed = queue->length + length;
    if (length == 0 || needed > limit) return length == 0;
    if (needed > queue->capacity) {
        uint8_t *grown = realloc(queue->bytes, 2 * needed);
        if (!grown) return false;
        queue->bytes = grown;
        queue->capacity = 2 * needed;
    }
    memcpy(queue->bytes + queue->length, bytes, length);
    queue->length = needed;
    return true;
}

static void consume(struct queue *queue, size_t length) {
    queue->length -= length;
    memmove(queue->bytes, queue->bytes + length, queue->length);
}

/* ---- Sending ---- */

static int draw_random(uint8_t *bytes, size_t length, void *context) {
    struct websocket *websocket = context;
    uint8_t hash[crypto_shorthash_BYTES];
    for (size_t i = 0; i < length; i++) {
        if (i % sizeof hash == 0) {
            uint64_t count = websocket->mask_count++;
            crypto_shorthash(hash, (const uint8_t *)&count, sizeof count, websocket->mask_seed);
        }
        bytes[i] = hash[i % sizeof hash];
    }
    return 0;
}

static ssize_t queue_bytes(const uint8_t *bytes, size_t length, int flags, void *context) {
    (void)flags;
    struct websocket *websocket = context;
    websocket->is_broken |= !append(&websocket->unsent, bytes, length, UNSENT_BYTES_MAX);
    return (ssize_t)length;
}

static void flush(struct websocket *websocket) {
    struct queue *unsent = &websocket->unsent;
    if (websocket->is_broken || unsent->length == 0) return;
    ptrdiff_t sent = dg_tcp_send(websocket->descriptor, unsent->bytes, unsent->length);
    websocket->is_broken = sent == DG_TCP_ENDED;
    if (sent <= 0) return;
    consume(unsent, (size_t)sent);
    if (websocket->state != DIALLING) return;
    websocket->state = UPGRADING;
    websocket->sent_ms = websocket->pinged_ms = websocket->now_ms;
    websocket->base.ack_due_ms = websocket->now_ms + DG_ACK_WAIT_MS;
}

static void send_frame(struct websocket *websocket, uint8_t opcode, const uint8_t *bytes,
                       size_t length) {
    websocket->sent_ms = websocket->now_ms;
    struct wslay_frame_iocb frame = {.fin = 1,
                                     .opcode = opcode,
                                     .payload_length = length,
                                     .mask = 1,
                                     .data = bytes,
                                     .data_length = length};
    ssize_t queued = wslay_frame_send(websocket->frames, &frame);
    assert(queued == (ssize_t)length);
    flush(websocket);
}

static void send_message(struct dg_connection *connection, const uint8_t *bytes, size_t length,
                         int64_t now_ms) {
    struct websocket *websocket = (struct websocket *)connection;
    assert(websocket->state == CONNECTED);
    websocket->now_ms = now_ms;
    websocket->ping_due_ms = dg_earlier(websocket->ping_due_ms, now_ms + PING_AFTER_MS);
    send_frame(websocket, websocket->data_opcode, bytes, length);
}

/* ---- The upgrade ---- */

static void queue_request(struct websocket *websocket, const struct dg_endpoint *server) {
    uint8_t nonce[NONCE_BYTES];
    char key[sodium_base64_ENCODED_LEN(NONCE_BYTES, sodium_base64_VARIANT_ORIGINAL)];
    draw_random(nonce, sizeof nonce, websocket);
    sodium_bin2base64(key, sizeof key, nonce, sizeof nonce, sodium_base64_VARIANT_ORIGINAL);
    bool is_ipv6 = strchr(server->host, ':') != NULL;
    char request[DG_HOST_BYTES + DG_URL_PATH_BYTES + 256];
    int length = snprintf(request, sizeof request,
                          "GET %s HTTP/1.1\r\nHost: %s%s%s:%d\r\n"
                          "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                          "Sec-WebSocket-Key: %s\r\nSec-WebSocket-Version: 13\r\n\r\n",
                          server->path, is_ipv6 ? "[" : "", server->host, is_ipv6 ? "]" : "",
                          server->port, key);
    assert(length > 0 && (size_t)length < sizeof request);
    queue_bytes((const uint8_t *)request, (size_t)length, 0, websocket);
}

static size_t receive(struct websocket *websocket, uint8_t *bytes, size_t length) {
    ptrdiff_t received = dg_tcp_receive(websocket->descriptor, bytes, length);
    websocket->has_ended |= received == DG_TCP_ENDED;
    websocket->is_drained = received <= 0;
    return received > 0 ? (size_t)received : 0;
}

/* 0 until the blank line has come. */
static size_t head_length(const struct queue *head) {
    for (size_t end = 4; end <= head->length; end++) {
        if (!memcmp(head->bytes + end - 4, "\r\n\r\n", 4)) return end;
    }
    return 0;
}

static void note_round_trip(struct websocket *websocket) {
    websocket->round_trip_ms =
        (int32_t)dg_earlier(websocket->now_ms - websocket->pinged_ms, DG_ROUND_TRIP_MS_MAX);
    websocket->awaits_pong = false;
}

static void note_answer(struct websocket *websocket) {
    websocket->base.ack_due_ms = 0;
    websocket->ping_due_ms =
        dg_earlier(websocket->now_ms + DG_KEEP_ALIVE_MS, websocket->pinged_ms + PING_EVERY_MS);
}

/* Only the status is read. Sec-WebSocket-Accept would cost every game a SHA-1 library, to prove
 * less than the link's handshake does. */
static enum dg_connection_event read_response(struct websocket *websocket) {
    struct queue *head = &websocket->head;
    uint8_t bytes[HEAD_BYTES_MAX];
    size_t length = receive(websocket, bytes, sizeof bytes - head->length);
    websocket->has_ended |= !append(head, bytes, length, HEAD_BYTES_MAX);
    length = head_length(head);
    if (length == 0) {
        websocket->has_ended |= head->length == HEAD_BYTES_MAX;
        return DG_CONNECTION_NONE;
    }
    static const char switching[] = "HTTP/1.1 101";
    if (length < sizeof switching || memcmp(head->bytes, switching, strlen(switching)) != 0) {
        return DG_CONNECTION_UNREACHABLE;
    }
    consume(head, length);
    websocket->state = CONNECTED;
    note_round_trip(websocket);
    note_answer(websocket);
    return DG_CONNECTION_CONNECTED;
}

/* ---- Frames from the server ---- */

static ssize_t supply_bytes(uint8_t *bytes, size_t length, int flags, void *context) {
    (void)flags;
    struct websocket *websocket = context;
    struct queue *early = &websocket->head;
    if (early->length == 0) {
        length = receive(websocket, bytes, length);
    } else {
        if (length > early->length) length = early->length;
        memcpy(bytes, early->bytes, length);
        consume(early, length);
    }
    if (length > 0) note_answer(websocket);
    return (ssize_t)length;
}

static enum dg_connection_event on_control_frame(struct websocket *websocket, uint8_t opcode,
                                                 size_t length) {
    const uint8_t *payload = websocket->control;
    if (opcode == WSLAY_PING) {
        send_frame(websocket, WSLAY_PONG, payload, length);
    } else if (opcode == WSLAY_PONG) {
        if (websocket->awaits_pong) note_round_trip(websocket);
    } else {
        uint32_t code = length >= 2 ? (uint32_t)payload[0] << 8 | payload[1] : 0;
        if (opcode == WSLAY_CONNECTION_CLOSE) {
            if (code == WSLAY_CODE_NORMAL_CLOSURE) websocket->reason = DG_LEFT;
            if (code >= CLOSE_CODE_BASE) websocket->reason = code - CLOSE_CODE_BASE;
            /* With no code, since the one that came may be one that nobody may send. */
            send_frame(websocket, opcode, NULL, 0);
        }
        return DG_CONNECTION_DISCONNECTED;
    }
    return DG_CONNECTION_NONE;
}

/* wslay hands over a frame in as many parts as it came in. A frame that RFC 6455 forbids, or a
 * message that is too long, ends the connection. */
static enum dg_connection_event read_frame_part(struct websocket *websocket) {
    struct wslay_frame_iocb part;
    ssize_t status = wslay_frame_recv(websocket->frames, &part);
    if (status == WSLAY_ERR_WANT_READ) return DG_CONNECTION_NONE;
    if (status < 0 || part.mask || part.rsv) return DG_CONNECTION_DISCONNECTED;
    uint64_t offset = websocket->frame_read_bytes;
    bool is_whole = offset + part.data_length == part.payload_length;
    websocket->frame_read_bytes = is_whole ? 0 : offset + part.data_length;
    if (wslay_is_ctrl_frame(part.opcode)) {
        assert(part.payload_length <= CONTROL_BYTES_MAX); /* wslay refuses a longer one. */
        memcpy(websocket->control + offset, part.data, part.data_length);
        if (!is_whole) return DG_CONNECTION_NONE;
        return on_control_frame(websocket, part.opcode, (size_t)part.payload_length);
    }
    if (offset == 0 && !websocket->is_in_message) websocket->message.length = 0;
    bool continues = part.opcode == WSLAY_CONTINUATION_FRAME;
    if (part.opcode > WSLAY_BINARY_FRAME || continues != websocket->is_in_message ||
        !append(&websocket->message, part.data, part.data_length, DG_REPLY_JSON_BYTES_MAX)) {
        return DG_CONNECTION_DISCONNECTED;
    }
    if (is_whole) websocket->is_in_message = !part.fin;
    return is_whole && part.fin ? DG_CONNECTION_MESSAGE : DG_CONNECTION_NONE;
}

/* ---- The connection ---- */

static int64_t keep_alive_due_ms(const struct websocket *websocket) {
    return dg_earlier(websocket->ping_due_ms, websocket->sent_ms + PONG_AFTER_MS);
}

/* A server that was heard lately need only hear from us, and a pong costs it no answer. */
static void send_keep_alive(struct websocket *websocket) {
    int64_t now_ms = websocket->now_ms;
    bool needs_answer = now_ms >= websocket->ping_due_ms;
    if (needs_answer) {
        websocket->pinged_ms = now_ms;
        websocket->awaits_pong = true;
        websocket->base.ack_due_ms = now_ms + DG_ACK_WAIT_MS;
    }
    send_frame(websocket, needs_answer ? WSLAY_PING : WSLAY_PONG, NULL, 0);
}

static enum dg_connection_event on_empty_socket(struct websocket *websocket) {
    int64_t now_ms = websocket->now_ms, ack_due_ms = websocket->base.ack_due_ms;
    if (websocket->has_ended || websocket->is_broken) {
        return websocket->state == CONNECTED ? DG_CONNECTION_DISCONNECTED
                                             : DG_CONNECTION_UNREACHABLE;
    }
    if (ack_due_ms != 0)
        return now_ms < ack_due_ms ? DG_CONNECTION_NONE : DG_CONNECTION_UNREACHABLE;
    if (now_ms >= keep_alive_due_ms(websocket)) send_keep_alive(websocket);
    return DG_CONNECTION_NONE;
}

static enum dg_connection_event poll_socket(struct dg_connection *connection, int64_t now_ms,
                                            struct dg_received *received) {
    struct websocket *websocket = (struct websocket *)connection;
    if (websocket->state == CLOSED) return DG_CONNECTION_NONE;
    websocket->now_ms = now_ms;
    flush(websocket);
    websocket->is_drained = websocket->state == DIALLING;
    for (int reads = 0; reads < READS_PER_POLL_MAX; reads++) {
        if (websocket->is_drained || websocket->has_ended) return on_empty_socket(websocket);
        enum dg_connection_event event =
            websocket->state == UPGRADING ? read_response(websocket) : read_frame_part(websocket);
        *received = (struct dg_received){websocket->message.bytes, websocket->message.length,
                                         websocket->reason};
        if (event != DG_CONNECTION_NONE) return event;
    }
    websocket->is_drained = false;
    return DG_CONNECTION_NONE;
}

static void disconnect(struct dg_connection *connection, bool politely) {
    static const uint8_t normal[] = {WSLAY_CODE_NORMAL_CLOSURE >> 8,
                                     WSLAY_CODE_NORMAL_CLOSURE & 0xff};
    struct websocket *websocket = (struct websocket *)connection;
    if (politely && websocket->state == CONNECTED)
        send_frame(websocket, WSLAY_CONNECTION_CLOSE, normal, sizeof normal);
    websocket->descriptor = dg_tcp_hang_up(websocket->descriptor);
    websocket->state = CLOSED;
    connection->ack_due_ms = 0;
}

static void destroy(struct dg_connection *connection) {
    struct websocket *websocket = (struct websocket *)connection;
    dg_tcp_close(websocket->descriptor);
    wslay_frame_context_free(websocket->frames);
    free(websocket->unsent.bytes);
    free(websocket->head.bytes);
    free(websocket->message.bytes);
    free(websocket);
}

static int64_t deadline_ms(const struct websocket *websocket) {
    if (websocket->state == CLOSED) return DG_NEVER;
    if (websocket->is_broken || !websocket->is_drained) return websocket->now_ms;
    int64_t ack_due_ms = websocket->base.ack_due_ms;
    return dg_earlier(ack_due_ms != 0 ? ack_due_ms : keep_alive_due_ms(websocket),
                      websocket->unsent.length > 0 ? websocket->now_ms + SEND_RETRY_MS : DG_NEVER);
}

static struct dg_connection_status read_status(const struct dg_connection *connection) {
    const struct websocket *websocket = (const struct websocket *)connection;
    return (struct dg_connection_status){websocket->descriptor, deadline_ms(websocket),
                                         websocket->round_trip_ms, connection->ack_due_ms != 0,
                                         websocket->unsent.length > 0};
}

struct dg_connection *dg_websocket_dial(const struct dg_connection_options *options,
                                        int64_t now_ms) {
    static const struct dg_connection_kind kind = {send_message, poll_socket, disconnect, destroy,
                                                   read_status};
    static const struct wslay_frame_callbacks callbacks = {queue_bytes, supply_bytes, draw_random};
    const struct dg_endpoint *server = &options->server;
    struct websocket *websocket = malloc(sizeof *websocket);
    if (!websocket) return NULL;
    *websocket = (struct websocket){
        {&kind, now_ms + (server->has_fallback ? DG_FALLBACK_MS : DG_ACK_WAIT_MS)},
        .descriptor = dg_tcp_dial(&options->source, &server->ip, server->port),
        .data_opcode = options->is_text ? WSLAY_TEXT_FRAME : WSLAY_BINARY_FRAME,
        .is_drained = true,
        .now_ms = now_ms,
    };
    if (websocket->descriptor < 0 ||
        wslay_frame_context_init(&websocket->frames, &callbacks, websocket) != 0) {
        destroy(&websocket->base);
        return NULL;
    }
    _Static_assert(sizeof websocket->mask_seed == sizeof options->seeds.masks, "one seed");
    memcpy(websocket->mask_seed, options->seeds.masks, sizeof websocket->mask_seed);
    queue_request(websocket, server);
    flush(websocket);
    return &websocket->base;
}
