/* The life of a websocket: its opening, its frames, its timers and its end. */
#include "server/transport/websocket/websockets.h"

#include "server/base/assertion.h"
#include "server/base/bucket.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/transport/websocket/decoder.h"
#include "server/transport/websocket/encoder.h"
#include "server/transport/websocket/handshake.h"

#include <string.h>
#include <utlist.h>

enum {
    /* Proxies end a connection that is silent for a minute, and some for half of one. */
    PING_AFTER_MS_MAX = 20000,
    /* A ping may go this many hundredths of its interval early, to share another's wake-up. */
    PING_EARLY_PERCENT = 1,
    /* After this many hundredths, it goes behind any message that is sent anyway. Few do so in one
     * turn, or their pongs would hold up a large audience's fan-out. */
    PING_ALONG_PERCENT = 66,
    PINGS_ALONG_A_TURN = 16,
    /* For the last messages to leave, and the client to answer the close. */
    CLOSING_MS = 4000,
    /* Timers of each kind that run in one turn, so that the sockets are read between slices. */
    TIMERS_SLICE = 128,
    /* A turn of the loop queues no droppable message behind more than this. */
    DROPPABLE_BYTES_MAX = 8192,
};

/* Frames that end no message, and so escape the owner's limit. The burst allows the longest message
 * to come a byte at a time. */
static const struct rate other_frames = {100, 2000};

/* Each state has a list, in which the earliest `since_ms` comes first. */
enum state {
    STATE_HEARD,
    STATE_PINGED,
    STATE_CLOSING, /* It has no owner, and its last frame is queued. */
    STATE_COUNT,
};

struct websocket {
    struct connection connection;
    struct websockets *set;
    struct unsent unsent;
    size_t untaken_bytes; /* What the last flush left in `unsent`. */
    struct websocket *prev_dirty, *next_dirty;
    int socket;
    uint8_t state;
    bool is_blocked, is_private;
    bool is_pinged_along; /* Since it was last heard. */
    bool is_deaf;         /* The client has closed or failed, so its bytes are discarded. */
    struct websocket *prev, *next;
    int64_t since_ms; /* When it entered its state. Each whole frame renews STATE_HEARD. */
    void *owner;
    struct decoder *decoder;
    struct bucket other_frames;
    struct address address;
};

struct websockets {
    struct websockets_options options;
    struct connection_handler handler;
    struct websockets_output output;
    struct websockets_stats stats;
    struct encoder *encoder;
    struct websocket *lists[STATE_COUNT];
    int64_t lasts_ms[STATE_COUNT];
    struct websocket *dirty; /* Those with something to write. */
    size_t untaken_bytes;    /* Of all of them. */
};

static const struct connection_kind websocket_kind;

static void mark_dirty(struct websocket *websocket) {
    if (!websocket->prev_dirty)
        DL_APPEND2(websocket->set->dirty, websocket, prev_dirty, next_dirty);
}

static void mark_clean(struct websockets *set, struct websocket *websocket) {
    if (websocket->prev_dirty) DL_DELETE2(set->dirty, websocket, prev_dirty, next_dirty);
    websocket->prev_dirty = NULL;
}

static void unlist(struct websocket **list, struct websocket *websocket) {
    assert(websocket != *list || websocket->prev == websocket || websocket->next);
    DL_DELETE(*list, websocket);
}

static void enter(struct websocket *websocket, enum state state, int64_t since_ms) {
    unlist(&websocket->set->lists[websocket->state], websocket);
    websocket->state = (uint8_t)state;
    websocket->since_ms = since_ms;
    websocket->is_pinged_along = false;
    DL_APPEND(websocket->set->lists[state], websocket);
}

static void release(struct websockets *set, struct websocket *websocket) {
    unlist(&set->lists[websocket->state], websocket);
    mark_clean(set, websocket);
    unsent_remove(&websocket->unsent, websocket->unsent.length);
    set->untaken_bytes -= websocket->untaken_bytes;
    decoder_free(&websocket->decoder);
    set->stats.open--;
    set->output.close(set->output.context, websocket->socket);
    free(websocket);
}

/* ---- Sending ---- */

static void queue(struct websocket *websocket, enum wslay_opcode opcode, const uint8_t *bytes,
                  size_t length) {
    if (websocket->state == STATE_CLOSING) return;
    encoder_add(websocket->set->encoder, &websocket->unsent, opcode, bytes, length);
    mark_dirty(websocket);
}

static uint16_t close_code_of(enum dg_error reason) {
    if (reason == DG_LEFT) return WSLAY_CODE_NORMAL_CLOSURE;
    if (reason == DG_TOO_LARGE) return WSLAY_CODE_MESSAGE_TOO_BIG;
    return (uint16_t)(WEBSOCKET_CLOSE_CODE_BASE + reason);
}

/* Code 0 makes an empty close frame, and DG_OK one with no reason. */
static void start_closing(struct websocket *websocket, uint16_t code, enum dg_error reason) {
    if (websocket->state == STATE_CLOSING) return;
    uint8_t payload[64];
    struct dg_buffer out = DG_BUFFER_ON(payload);
    dg_put_byte(&out, (uint8_t)(code >> 8));
    dg_put_byte(&out, (uint8_t)code);
    if (reason != DG_OK) dg_put_text(&out, dg_error_name(reason));
    queue(websocket, WSLAY_CONNECTION_CLOSE, payload, code ? out.length : 0);
    enter(websocket, STATE_CLOSING, NEVER); /* The time is set by the next flush. */
}

/* The socket stays open until the client ends its own stream. Closing it with bytes unread would
 * reset the connection, and the client could lose the last messages. */
static void flush(struct websockets *set, struct websocket *websocket, int64_t now_ms) {
    const struct websockets_output *output = &set->output;
    struct unsent *unsent = &websocket->unsent;
    mark_clean(set, websocket);
    if (websocket->since_ms == NEVER) websocket->since_ms = now_ms;
    size_t written = 0;
    if (unsent->length && !websocket->is_blocked)
        written = output->write(output->context, websocket->socket, unsent->bytes, unsent->length);
    set->stats.bytes_out += written;
    unsent_remove(unsent, written);
    websocket->is_blocked = unsent->length > 0;
    set->untaken_bytes = set->untaken_bytes - websocket->untaken_bytes + unsent->length;
    websocket->untaken_bytes = unsent->length;
    if (websocket->is_deaf && !unsent->length) output->finish(output->context, websocket->socket);
}

static size_t backlog_bytes(const struct connection *connection) {
    const struct websocket *websocket = (const struct websocket *)connection;
    bool is_crowded = websocket->set->untaken_bytes > WEBSOCKET_ALL_BACKLOGS_BYTES_MAX;
    return is_crowded && websocket->untaken_bytes ? SIZE_MAX : websocket->unsent.length;
}

void websocket_writable(struct websocket *websocket) {
    if (websocket->is_blocked) mark_dirty(websocket);
    websocket->is_blocked = false;
}

/* ---- Receiving ---- */

/* Ends it for a cause that the transport found. The owner hears only whether the client left. */
static void end(struct websocket *websocket, uint16_t code, enum dg_error reason) {
    bool has_owner = websocket->state != STATE_CLOSING;
    /* On the wire `left` confirms a `leave`, and a client's own close gives up no seat. */
    start_closing(websocket, code, reason == DG_LEFT ? DG_OK : reason);
    websocket->is_deaf = true;
    mark_dirty(websocket);
    if (has_owner)
        websocket->set->handler.closed(websocket->owner,
                                       reason == DG_LEFT ? DG_LEFT : DG_TIMED_OUT);
}

static void handle_frame(struct websocket *websocket, const struct decoded *frame, int64_t now_ms) {
    struct websockets *set = websocket->set;
    bool has_owner = websocket->state != STATE_CLOSING;
    if (has_owner) enter(websocket, STATE_HEARD, now_ms);
    if (frame->kind == DECODED_CLOSE) {
        end(websocket, frame->code, DG_LEFT);
    } else if (frame->kind == DECODED_FAILURE) {
        bool is_oversized = frame->code == WSLAY_CODE_MESSAGE_TOO_BIG;
        set->stats.failures += !is_oversized;
        if (has_owner && is_oversized) set->handler.oversized(websocket->owner);
        end(websocket, frame->code, is_oversized ? DG_TOO_LARGE : DG_BAD_MESSAGE);
    } else if (frame->kind == DECODED_MESSAGE && has_owner) {
        set->handler.received(websocket->owner, frame->bytes, frame->length);
    } else if (!bucket_take(&websocket->other_frames, other_frames, now_ms)) {
        end(websocket, close_code_of(DG_RATE_LIMITED), DG_RATE_LIMITED);
    } else if (frame->kind == DECODED_PING) {
        if (backlog_bytes(&websocket->connection) > (size_t)set->options.backlog_bytes_max)
            end(websocket, close_code_of(DG_TOO_SLOW), DG_TOO_SLOW);
        queue(websocket, WSLAY_PONG, frame->bytes, frame->length);
    }
}

void websocket_receive(struct websocket *websocket, const uint8_t *bytes, size_t length,
                       int64_t now_ms) {
    websocket->set->stats.reads++;
    websocket->set->stats.bytes_in += length;
    struct dg_cursor input = {bytes, length};
    while (!websocket->is_deaf) {
        struct decoded frame = decoder_next(&websocket->decoder, &input);
        if (frame.kind == DECODED_NOTHING) return;
        handle_frame(websocket, &frame, now_ms);
    }
    decoder_free(&websocket->decoder);
}

void websocket_ended(struct websocket *websocket) {
    struct websockets *set = websocket->set;
    /* A client may end its stream right after its close frame, and still read the answer. */
    if (websocket->is_deaf && websocket->unsent.length) flush(set, websocket, 0);
    end(websocket, 0, DG_LEFT); /* It was not silent, so it may be back in a moment. */
    release(set, websocket);
}

/* ---- All of them ---- */

/* One that is closing yields its place to a newcomer, so clients that never answer cannot keep
 * others out. */
struct websocket *websockets_open(struct websockets *set, const struct websocket_client *client,
                                  int32_t open_max, int64_t now_ms) {
    if (set->stats.open >= open_max && set->lists[STATE_CLOSING]) {
        flush(set, set->lists[STATE_CLOSING], now_ms);
        release(set, set->lists[STATE_CLOSING]);
    }
    struct websocket *websocket = must_allocate(sizeof *websocket);
    *websocket = (struct websocket){{&websocket_kind},        set,
                                    .socket = client->socket, .is_private = client->is_private,
                                    .since_ms = now_ms,       .address = client->address};
    DL_APPEND(set->lists[STATE_HEARD], websocket);
    char answer[HANDSHAKE_ANSWER_BYTES];
    unsent_add(&websocket->unsent, answer, handshake_answer(client->key, answer));
    mark_dirty(websocket);
    if (++set->stats.open <= open_max) {
        websocket->owner = set->handler.opened(set->handler.context, &websocket->connection);
        return websocket;
    }
    start_closing(websocket, close_code_of(DG_SERVER_FULL), DG_SERVER_FULL);
    flush(set, websocket, now_ms);
    release(set, websocket);
    return NULL;
}

static int64_t due_ms(const struct websockets *set, enum state state) {
    const struct websocket *first = set->lists[state];
    return first && first->since_ms != NEVER ? first->since_ms + set->lasts_ms[state] : NEVER;
}

/* A browser answers a ping by itself, however much it has slowed the page's timers. */
static void expire(struct websockets *set, enum state state, int64_t now_ms) {
    struct websocket *websocket = set->lists[state];
    if (state == STATE_HEARD) {
        queue(websocket, WSLAY_PING, NULL, 0);
        enter(websocket, STATE_PINGED, latest(due_ms(set, state), now_ms));
    } else if (state == STATE_PINGED) {
        end(websocket, close_code_of(DG_TIMED_OUT), DG_TIMED_OUT);
    } else {
        release(set, websocket);
    }
}

/* Such a ping needs no write and no wake-up of its own. Returns whether one was queued. */
static bool ping_along(struct websocket *websocket, int64_t now_ms) {
    int64_t after_ms = websocket->set->lasts_ms[STATE_HEARD] * PING_ALONG_PERCENT / 100;
    if (websocket->state != STATE_HEARD || websocket->is_pinged_along ||
        now_ms - websocket->since_ms < after_ms)
        return false;
    queue(websocket, WSLAY_PING, NULL, 0);
    websocket->is_pinged_along = true;
    return true;
}

static int64_t advance(void *context, int64_t now_ms) {
    struct websockets *set = context;
    for (enum state state = 0; state < STATE_COUNT; state++) {
        int64_t until_ms = now_ms;
        if (state == STATE_HEARD && due_ms(set, state) <= now_ms)
            until_ms += set->lasts_ms[state] * PING_EARLY_PERCENT / 100;
        for (int32_t i = 0; i < TIMERS_SLICE && due_ms(set, state) <= until_ms; i++)
            expire(set, state, now_ms);
    }
    for (int32_t pings = 0; set->dirty; flush(set, set->dirty, now_ms)) {
        if (pings < PINGS_ALONG_A_TURN) pings += ping_along(set->dirty, now_ms);
    }
    encoder_reset(set->encoder);
    int64_t next_ms = NEVER;
    for (enum state state = 0; state < STATE_COUNT; state++)
        next_ms = earliest(next_ms, due_ms(set, state));
    return next_ms;
}

/* Each socket has a buffer of its own, and the kernel reads the acknowledgements. */
static bool is_congested(const void *context) {
    (void)context;
    return false;
}

struct transport websockets_transport(struct websockets *set) {
    return (struct transport){set, advance, is_congested};
}

const struct websockets_stats *websockets_stats(const struct websockets *set) {
    return &set->stats;
}

struct websockets *websockets_create(const struct websockets_options *options,
                                     struct connection_handler handler,
                                     struct websockets_output output) {
    struct websockets *set = must_allocate(sizeof *set);
    *set = (struct websockets){*options, handler, output, .encoder = encoder_create()};
    set->lasts_ms[STATE_HEARD] = earliest(options->silence_ms_max / 2, PING_AFTER_MS_MAX);
    set->lasts_ms[STATE_PINGED] = options->silence_ms_max - set->lasts_ms[STATE_HEARD];
    set->lasts_ms[STATE_CLOSING] = CLOSING_MS;
    return set;
}

void websockets_destroy(struct websockets *set) {
    for (enum state state = 0; state < STATE_COUNT; state++) {
        struct websocket *websocket, *next;
        DL_FOREACH_SAFE(set->lists[state], websocket, next) release(set, websocket);
    }
    encoder_destroy(set->encoder);
    free(set);
}

/* ---- A websocket as a connection ---- */

static void send_binary(struct connection *connection, const uint8_t *bytes, size_t length) {
    queue((struct websocket *)connection, WSLAY_BINARY_FRAME, bytes, length);
}

static void send_text(struct connection *connection, const uint8_t *bytes, size_t length) {
    queue((struct websocket *)connection, WSLAY_TEXT_FRAME, bytes, length);
}

static void close_connection(struct connection *connection, enum dg_error reason) {
    start_closing((struct websocket *)connection, close_code_of(reason), reason);
}

static const struct address *address_of(const struct connection *connection) {
    return &((const struct websocket *)connection)->address;
}

static bool is_private(const struct connection *connection) {
    return ((const struct websocket *)connection)->is_private;
}

static bool takes_droppable(struct connection *connection) {
    const struct websocket *websocket = (const struct websocket *)connection;
    const struct websockets_output *output = &websocket->set->output;
    return !websocket->is_blocked && websocket->unsent.length <= DROPPABLE_BYTES_MAX &&
           !(output->has_unsent && output->has_unsent(websocket->socket));
}

static const struct connection_kind websocket_kind = {
    .send = send_binary,
    .backlog_bytes = backlog_bytes,
    .close = close_connection,
    .address = address_of,
    .send_text = send_text,
    .is_private = is_private,
    .takes_droppable = takes_droppable,
};
