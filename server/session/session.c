#include "server/session/session.h"

#include "proto/channel.h"
#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/timers.h"
#include "server/session/board_questions.h"

#include <sodium.h>
#include <string.h>
#include <utlist.h>

enum {
    /* A connection that is in no room is closed when it has asked nothing for this long. */
    OUTSIDE_MS_MAX = 10000,
    /* Admission applies the limit on an address's connections to newcomers. Those who come back may
     * exceed it by this factor, because the connections that they lost count until they time out.
     */
    RETURN_MARGIN = 4,
    /* An answer many times the size of its request counts as more messages. */
    LARGE_ANSWER_COST = 9,
    REPEATED_BYTES_A_MESSAGE = 800,
    JSON_BYTES_A_BYTE = 4,
    REPEAT_COST_MAX = 128,
    /* A batter may send each turn this often, however busy their address is. */
    FREE_TRIES_A_TURN = 4,
    /* A player whose relays are being dropped is told so this often. */
    RELAY_REFUSAL_MS = 5000,
};

/* Messages that do not count against the address. It is enough for any person's play, so that only
 * a busy connection suffers for its neighbours. */
static const struct rate own_share = {2, 50};
/* What may be over its limit before it counts as a flood. A link that stalls hands over all the
 * relays that were sent meanwhile at once, and there may be a swing behind them. */
static const struct rate excess_messages = {100, 200}, excess_relays = {100, 2000};

struct relay_limits {
    struct bucket own, address_share, excess;
    int64_t refusal_due_ms;
};

struct session {
    struct client client; /* First, so that a subscriber is its session. */
    struct sessions *sessions;
    struct connection *connection;
    struct dg_channel channel;
    bool has_dialect;
    uint8_t free_tries; /* Used for `free_turn`. */
    int32_t free_turn;
    int64_t expires_ms; /* 0 once it is known to be in a room. */
    struct board_question *board_question;
    struct bucket messages, emotes, own_share, excess;
    struct relay_limits *relay_limits; /* NULL until its first relay, since most send none. */
    struct session *prev, *next;
};

struct sessions {
    struct sessions_options options;
    struct runtime *runtime;
    struct session *outside; /* Earliest to expire first. */
    struct session *inside;
    uint64_t opened;
    struct ip_range *bans;
    size_t ban_count;
    struct board_questions board_questions;
};

static struct session **list_of(const struct session *session) {
    return session->expires_ms ? &session->sessions->outside : &session->sessions->inside;
}

static void file_as(struct session *session, bool is_inside) {
    struct session **list = list_of(session);
    assert(session != *list || session->prev == session || session->next);
    if (session->prev) DL_DELETE(*list, session);
    session->expires_ms = is_inside ? 0 : session->sessions->runtime->now_ms + OUTSIDE_MS_MAX;
    list = list_of(session);
    DL_APPEND(*list, session);
}

/* ---- Sending ---- */

static void send_message(struct session *session, const struct message *message) {
    struct connection *connection = session->connection;
    if (!session->client.subscriber.reads_binary) {
        size_t length;
        const char *text = message_json(message, &length);
        connection_send_text(connection, text, length);
        return;
    }
    uint8_t sealed[DG_REPLY_BYTES_MAX + DG_SEAL_OVERHEAD_BYTES];
    connection_send(connection, sealed,
                    dg_channel_seal(&session->channel, message->bytes, message->length, sealed));
}

static void send_error(struct session *session, struct room_answer error) {
    struct message *message =
        message_of_error(error.code, error.message, error.request, error.turn);
    session->sessions->runtime->stats.refusals[error.code]++;
    send_message(session, message);
    free(message);
}

static void refuse(struct session *session, enum dg_error code, const char *message,
                   const struct dg_request *request) {
    int32_t turn = request->type == DG_REQUEST_INPUT ? request->as.input.turn : 0;
    send_error(session, (struct room_answer){code, message, request->type, turn});
}

static void destroy(void *owner, enum dg_error reason) {
    struct session *session = owner;
    board_question_abandon(session->board_question);
    client_leave(&session->client, reason);
    DL_DELETE(*list_of(session), session);
    limiter_count(session->client.subscriber.limiter, HOLDING_CONNECTIONS, -1);
    limiter_release(session->client.subscriber.limiter);
    session->sessions->runtime->stats.connections--;
    free(session->relay_limits);
    sodium_memzero(session, sizeof *session);
    free(session);
}

/* Says why, disconnects and frees it. */
static void dismiss(struct session *session, enum dg_error reason) {
    if (reason != DG_LEFT && session->has_dialect) {
        send_error(session, (struct room_answer){reason, ""});
    } else if (reason != DG_LEFT) {
        session->sessions->runtime->stats.refusals[reason]++;
    }
    connection_close(session->connection, reason);
    destroy(session, reason);
}

static bool keeps_up(const struct session *session) {
    const struct connection *connection = session->connection;
    return connection_backlog_bytes(connection) <=
           (size_t)session->sessions->runtime->limits.backlog_bytes_max;
}

/* ---- Its rate ---- */

/* A negative number gives messages back. */
static void charge(struct session *session, int64_t messages) {
    const struct runtime *runtime = session->sessions->runtime;
    bucket_charge(&session->messages, runtime->limits.messages, messages, runtime->now_ms);
    if (messages < 0 || bucket_has(&session->own_share, own_share, runtime->now_ms)) {
        bucket_charge(&session->own_share, own_share, messages, runtime->now_ms);
    } else {
        limiter_charge(session->client.subscriber.limiter, LIMIT_MESSAGES, messages, RESERVE_NONE);
    }
}

static bool take_free_try(struct session *session, const struct dg_request *request) {
    const struct subscriber *subscriber = &session->client.subscriber;
    if (request->type != DG_REQUEST_INPUT || !subscriber->player) return false;
    struct room_state state;
    room_get_state(room_of(subscriber), &state);
    if (state.match.next.player != subscriber->player) return false;
    if (session->free_turn != state.match.next.turn) session->free_tries = 0;
    session->free_turn = state.match.next.turn;
    if (session->free_tries == FREE_TRIES_A_TURN) return false;
    session->free_tries++;
    return true;
}

static bool take_message(struct session *session, const struct dg_request *request) {
    const struct runtime *runtime = session->sessions->runtime;
    const struct subscriber *subscriber = &session->client.subscriber;
    if (!bucket_has(&session->messages, runtime->limits.messages, runtime->now_ms)) return false;
    bool is_exempt = bucket_has(&session->own_share, own_share, runtime->now_ms) ||
                     take_free_try(session, request) || request->type == DG_REQUEST_LEAVE;
    if (!is_exempt && !limiter_has(subscriber->limiter, LIMIT_MESSAGES, 1, RESERVE_NONE))
        return false;
    charge(session, 1);
    return true;
}

/* Relays have limits of their own, so they use up nothing that a swing needs. Each connection has
 * an equal share of its address's copies, and beyond that takes what the others leave. The
 * reserve keeps the bucket from running dry, in which the shares would go uncounted. */
static bool take_relay(struct session *session, int32_t copies) {
    const struct runtime *runtime = session->sessions->runtime;
    struct limiter *limiter = session->client.subscriber.limiter;
    struct relay_limits *limits = session->relay_limits;
    if (!bucket_take(&limits->own, runtime->limits.relays, runtime->now_ms)) return false;
    if (!limiter) return true;
    struct rate share = limiter_connection_share(limiter, LIMIT_RELAYS);
    if (bucket_has(&limits->address_share, share, runtime->now_ms)) {
        bucket_charge(&limits->address_share, share, copies, runtime->now_ms);
    } else if (!limiter_has(limiter, LIMIT_RELAYS, copies, RESERVE_QUARTER)) {
        return false;
    }
    limiter_charge(limiter, LIMIT_RELAYS, copies, RESERVE_NONE);
    return true;
}

/* Cuts off a flood, or a client that does not read its answers. What is within its rate earns no
 * excess back; only time does. Returns whether the session goes on. */
static bool note_rate(struct session *session, bool within_rate, struct bucket *excess,
                      struct rate tolerated) {
    int64_t now_ms = session->sessions->runtime->now_ms;
    bool is_flood = !within_rate && !bucket_take(excess, tolerated, now_ms);
    if (!is_flood && keeps_up(session)) return true;
    dismiss(session, is_flood ? DG_RATE_LIMITED : DG_TOO_SLOW);
    return false;
}

/* ---- As a room's subscriber ---- */

static bool on_deliver(struct subscriber *subscriber, const struct message *message) {
    struct session *session = (struct session *)subscriber;
    if (!keeps_up(session)) return false;
    if (session->expires_ms && subscriber->broadcast) file_as(session, true);
    send_message(session, message);
    return true;
}

static bool on_deliver_unreliably(struct subscriber *subscriber, const struct message *message) {
    struct session *session = (struct session *)subscriber;
    struct connection *connection = session->connection;
    uint8_t sealed[CONNECTION_MESSAGE_BYTES_MAX];
    if (!subscriber->reads_binary || !connection->kind->send_unreliably) return false;
    /* The batter's swing must be acknowledged, and only a reliable result can share that datagram.
     */
    if (message->player && message->player == subscriber->player) return false;
    if ((size_t)message->length + DG_UNRELIABLE_OVERHEAD_BYTES > sizeof sealed) return false;
    size_t length =
        dg_channel_seal_unreliable(&session->channel, message->bytes, message->length, sealed);
    if (length) connection_send_unreliably(connection, sealed, length);
    return length != 0;
}

/* Returns false if it can go only reliably. */
static bool send_relay_unreliably(struct session *session, const struct message *message) {
    struct connection *connection = session->connection;
    size_t length;
    if (!connection->kind->send_unreliably) return false;
    if (!session->client.subscriber.reads_binary) {
        const char *text = message_json(message, &length);
        return connection->kind->send_text_unreliably(connection, (const uint8_t *)text, length);
    }
    uint8_t sealed[CONNECTION_MESSAGE_BYTES_MAX];
    assert((size_t)message->length + DG_RELAY_OVERHEAD_BYTES <= sizeof sealed);
    length = dg_channel_seal_relay(&session->channel, message->bytes, message->length, sealed);
    if (length) connection_send_unreliably(connection, sealed, length);
    return length != 0;
}

static bool on_deliver_relay(struct subscriber *subscriber, const struct message *message) {
    struct session *session = (struct session *)subscriber;
    struct connection *connection = session->connection;
    /* Relays alone must never get a member dropped for being slow. */
    size_t bytes_max = (size_t)session->sessions->runtime->limits.backlog_bytes_max / 4;
    if (connection_backlog_bytes(connection) > bytes_max ||
        !connection->kind->takes_droppable(connection)) {
        return false;
    }
    if (!send_relay_unreliably(session, message)) send_message(session, message);
    return true;
}

static void on_answer(struct subscriber *subscriber, const struct room_answer *answer) {
    struct session *session = (struct session *)subscriber;
    if (answer->code == DG_OK) {
        /* A turn that was played is paced by the match, so it does not count as a message. */
        charge(session, -1);
        return;
    }
    if (!client_is_inside(&session->client)) file_as(session, false);
    send_error(session, *answer);
}

static void on_dismiss(struct subscriber *subscriber, enum dg_error reason) {
    dismiss((struct session *)subscriber, reason);
}

static const struct subscriber_kind session_kind = {on_deliver, on_deliver_unreliably, on_answer,
                                                    on_dismiss, on_deliver_relay};

/* ---- Requests. Any of these may end the session. ---- */

static enum dg_error repeat_events(struct session *session, int64_t seq) {
    struct subscriber *subscriber = &session->client.subscriber;
    if (!subscriber->broadcast) return DG_NOT_JOINED;
    int64_t bytes =
        room_measure_missed(subscriber, seq) * (subscriber->reads_binary ? 1 : JSON_BYTES_A_BYTE);
    charge(session, bytes < 0 ? LARGE_ANSWER_COST
                              : earliest(bytes / REPEATED_BYTES_A_MESSAGE, REPEAT_COST_MAX));
    room_repeat(subscriber, seq);
    return DG_OK;
}

static enum dg_error emote(struct session *session, const char *data) {
    const struct runtime *runtime = session->sessions->runtime;
    const struct subscriber *subscriber = &session->client.subscriber;
    if (!subscriber->broadcast) return DG_NOT_JOINED;
    if (!bucket_take(&session->emotes, runtime->limits.emotes, runtime->now_ms) ||
        !room_charge_deliveries(room_of(subscriber), subscriber->limiter)) {
        return DG_RATE_LIMITED;
    }
    struct dg_emote emote = {subscriber->player};
    DG_TEXT_COPY(emote.data, data);
    room_tell(room_of(subscriber), message_create(DG_REPLY_EMOTE, &emote));
    return DG_OK;
}

static void relay(struct session *session, struct dg_request *request) {
    struct runtime *runtime = session->sessions->runtime;
    const struct subscriber *subscriber = &session->client.subscriber;
    struct room *room = room_of(subscriber);
    if (!session->relay_limits) session->relay_limits = must_allocate(sizeof(struct relay_limits));
    struct relay_limits *limits = session->relay_limits;
    /* Reading it costs about as much as a copy, so the sender counts as one. */
    bool within_rate = take_relay(session, request->as.relay.to ? 2 : room_relay_copies(room));
    if (!note_rate(session, within_rate, &limits->excess, excess_relays)) return;
    runtime->stats.relays += within_rate;
    runtime->stats.relays_limited += !within_rate;
    request->as.relay.player = subscriber->player;
    if (within_rate) {
        room_relay(room, &request->as.relay);
    } else if (runtime->now_ms >= limits->refusal_due_ms) {
        limits->refusal_due_ms = runtime->now_ms + RELAY_REFUSAL_MS;
        refuse(session, DG_RATE_LIMITED, "Too many relays; some are being dropped.", request);
    }
}

static enum dg_error dispatch(struct session *session, struct dg_request *request,
                              struct dg_problem *problem) {
    struct admission *admission = session->sessions->options.admission;
    struct subscriber *subscriber = &session->client.subscriber;
    switch (request->type) {
    case DG_REQUEST_CREATE:
    case DG_REQUEST_JOIN:
    case DG_REQUEST_QUICK_JOIN:
    case DG_REQUEST_RESUME:
        if (client_is_inside(&session->client)) return DG_ALREADY_JOINED;
        admission_enter(admission, &session->client, request);
        return DG_OK;
    case DG_REQUEST_LIST:
        charge(session, LARGE_ANSWER_COST);
        return admission_list(admission, &session->client, request);
    case DG_REQUEST_BOARD:
        charge(session, LARGE_ANSWER_COST);
        return board_question_ask(&session->sessions->board_questions, admission, subscriber,
                                  &request->as.board, &session->board_question, problem);
    case DG_REQUEST_SYNC:
        return repeat_events(session, request->as.sync_seq);
    case DG_REQUEST_LEAVE:
        if (subscriber->seat) return room_command(subscriber, request);
        dismiss(session, DG_LEFT);
        return DG_OK;
    default:
        if (!subscriber->seat) return subscriber->broadcast ? DG_NOT_PLAYER : DG_NOT_JOINED;
        if (request->type == DG_REQUEST_RELAY)
            return DG_NOT_JOINED; /* Its seat is not stored yet. */
        if (request->type == DG_REQUEST_TICKET) {
            return admission_renew_ticket(admission, subscriber->seat, request->as.ticket, problem)
                       ? DG_OK
                       : DG_BAD_TICKET;
        }
        return request->type == DG_REQUEST_EMOTE ? emote(session, request->as.emote)
                                                 : room_command(subscriber, request);
    }
}

static void read_request(struct session *session, const uint8_t *bytes, size_t length) {
    struct dg_request request;
    struct dg_problem problem;
    problem.text[0] = '\0';
    enum dg_dialect dialect =
        session->client.subscriber.reads_binary ? DG_DIALECT_BINARY : DG_DIALECT_JSON;
    enum dg_error code = dg_request_read(&request, dialect, bytes, length, &problem);
    const struct subscriber *subscriber = &session->client.subscriber;
    if (code == DG_OK && request.type == DG_REQUEST_RELAY && subscriber->player &&
        subscriber->broadcast) {
        relay(session, &request);
        return;
    }
    bool within_rate = take_message(session, &request);
    if (!note_rate(session, within_rate, &session->excess, excess_messages)) return;
    if (session->expires_ms) file_as(session, false);
    if (!within_rate) {
        refuse(session, DG_RATE_LIMITED, "", &request);
        return;
    }
    if (code == DG_OK) code = dispatch(session, &request, &problem);
    if (code != DG_OK) refuse(session, code, problem.text, &request);
}

/* ---- As the owner of a connection ---- */

static enum dg_error shake_hands(struct session *session, const uint8_t *hello, size_t length) {
    struct runtime *runtime = session->sessions->runtime;
    struct limiter *limiter = session->client.subscriber.limiter;
    if (dg_hello_version(hello, length) != DG_PROTOCOL) return DG_BAD_VERSION;
    if (!limiter_has(limiter, LIMIT_HANDSHAKES, 1, RESERVE_NONE)) return DG_RATE_LIMITED;
    limiter_charge(limiter, LIMIT_HANDSHAKES, 1, RESERVE_NONE);
    uint8_t random[DG_KEY_BYTES], reply[DG_HELLO_REPLY_BYTES];
    uint64_t began_ns = runtime->clock_ns();
    randombytes_buf(random, sizeof random);
    bool accepted = dg_channel_accept(&session->channel, session->sessions->options.keys, random,
                                      hello, length, reply);
    sodium_memzero(random, sizeof random);
    runtime->stats.handshake_ns += runtime->clock_ns() - began_ns;
    if (!accepted) return DG_BAD_MESSAGE;
    runtime->stats.handshakes++;
    session->has_dialect = session->client.subscriber.reads_binary = true;
    connection_send(session->connection, reply, sizeof reply);
    return DG_OK;
}

/* Returns whether the message is a request that is still to be read. */
static bool choose_dialect(struct session *session, const uint8_t *bytes, size_t length) {
    enum dg_error code = DG_OK;
    if (length && bytes[0] == '{') {
        session->has_dialect = true;
        if (session->sessions->options.allow_json || connection_is_private(session->connection))
            return true;
        code = DG_JSON_REFUSED;
    } else if (dg_hello_version(bytes, length) >= 0) {
        code = shake_hands(session, bytes, length);
    } else if (note_rate(session, false, &session->excess, excess_messages)) {
        send_error(session,
                   (struct room_answer){
                       DG_BAD_MESSAGE,
                       "A first message is JSON that begins with {, or the encrypted hello."});
    }
    if (code != DG_OK) dismiss(session, code);
    return false;
}

static void on_oversized(void *owner) {
    struct session *session = owner;
    /* Even before it has shown its dialect: only a JSON client begins with a long message. */
    session->has_dialect = true;
    dismiss(session, DG_TOO_LARGE);
}

static void on_received(void *owner, const uint8_t *bytes, size_t length) {
    struct session *session = owner;
    if (!session->has_dialect && !choose_dialect(session, bytes, length)) return;
    uint8_t plain[CONNECTION_MESSAGE_BYTES_MAX];
    if (length > sizeof plain) {
        on_oversized(session);
    } else if (!session->client.subscriber.reads_binary) {
        read_request(session, bytes, length);
    } else if (dg_channel_open(&session->channel, bytes, length, plain)) {
        read_request(session, plain, length - DG_SEAL_OVERHEAD_BYTES);
    } else {
        dismiss(session, DG_BAD_KEY);
    }
}

/* The network may repeat or alter these, so one that does not open is only dropped. It may also
 * withhold any, so only a relay may come this way under encryption. */
static void on_received_unreliably(void *owner, const uint8_t *bytes, size_t length) {
    struct session *session = owner;
    uint8_t plain[CONNECTION_MESSAGE_BYTES_MAX];
    if (!session->client.subscriber.reads_binary) {
        on_received(session, bytes, length);
    } else if (length > DG_RELAY_OVERHEAD_BYTES && length <= sizeof plain &&
               dg_channel_open_relay(&session->channel, bytes, length, plain) &&
               plain[0] == DG_REQUEST_RELAY) {
        read_request(session, plain, length - DG_RELAY_OVERHEAD_BYTES);
    }
}

static void *on_opened(void *context, struct connection *connection) {
    struct sessions *sessions = context;
    struct runtime *runtime = sessions->runtime;
    const struct address *address = connection_address(connection);
    struct limiter *limiter = limiter_hold(sessions->options.limiters, &address->ip);
    struct session *session = must_allocate(sizeof *session);
    session->client.subscriber = (struct subscriber){&session_kind, .serial = ++sessions->opened,
                                                     .address = address, .limiter = limiter};
    session->sessions = sessions;
    session->connection = connection;
    runtime->stats.connections++;
    limiter_count(limiter, HOLDING_CONNECTIONS, 1);
    file_as(session, false);

    int64_t most = RETURN_MARGIN * (int64_t)runtime->limits.address_connections_max;
    enum dg_error refusal = runtime->stopping                            ? DG_SHUTTING_DOWN
                            : sessions_is_banned(sessions, &address->ip) ? DG_BANNED
                            : !limiter_holds_at_most(limiter, HOLDING_CONNECTIONS, most)
                                ? DG_RATE_LIMITED
                                : DG_OK;
    if (refusal == DG_OK) return session;
    dismiss(session, refusal);
    return NULL;
}

/* ---- All sessions ---- */

struct connection_handler sessions_handler(struct sessions *sessions) {
    return (struct connection_handler){sessions,     on_opened, on_received,
                                       on_oversized, destroy,   on_received_unreliably};
}

int64_t sessions_expire(struct sessions *sessions) {
    struct session *oldest;
    while ((oldest = sessions->outside) && oldest->expires_ms <= sessions->runtime->now_ms) {
        /* A seat may take longer than this to be stored. */
        if (oldest->client.subscriber.seat) {
            file_as(oldest, true);
        } else {
            dismiss(oldest, DG_TIMED_OUT);
        }
    }
    return oldest ? oldest->expires_ms : NEVER;
}

void sessions_dismiss_all(struct sessions *sessions, enum dg_error reason) {
    while (sessions->outside) dismiss(sessions->outside, reason);
    while (sessions->inside) dismiss(sessions->inside, reason);
}

bool sessions_is_banned(const struct sessions *sessions, const struct ip *ip) {
    return ip_ranges_contain(sessions->bans, sessions->ban_count, ip);
}

static void dismiss_within(struct session *list, const struct ip_range *ranges, size_t count) {
    struct session *session, *after;
    DL_FOREACH_SAFE(list, session, after) {
        if (ip_ranges_contain(ranges, count, &session->client.subscriber.address->ip))
            dismiss(session, DG_BANNED);
    }
}

void sessions_dismiss_banned(struct sessions *sessions, const struct ip_range *ranges,
                             size_t count) {
    dismiss_within(sessions->outside, ranges, count);
    dismiss_within(sessions->inside, ranges, count);
}

void sessions_set_bans(struct sessions *sessions, const struct ip_range *ranges, size_t count) {
    sessions->bans = must_resize(sessions->bans, (count + 1) * sizeof *ranges);
    sessions->ban_count = count;
    if (count) memcpy(sessions->bans, ranges, count * sizeof *ranges);
}

void sessions_set_history(struct sessions *sessions, struct history *history) {
    sessions->board_questions.history = history;
}

struct sessions *sessions_create(const struct sessions_options *options) {
    struct sessions *sessions = must_allocate(sizeof *sessions);
    *sessions = (struct sessions){*options, options->admission->runtime};
    return sessions;
}

void sessions_destroy(struct sessions *sessions) {
    struct session *session, *after;
    DL_FOREACH_SAFE(sessions->outside, session, after) destroy(session, DG_SHUTTING_DOWN);
    DL_FOREACH_SAFE(sessions->inside, session, after) destroy(session, DG_SHUTTING_DOWN);
    free(sessions->bans);
    free(sessions);
}
