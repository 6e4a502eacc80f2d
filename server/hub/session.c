#include "server/hub/session.h"

#include "proto/text.h"
#include "server/hub/audience.h"
#include "server/hub/cluster_link.h"
#include "server/hub/dispatch.h"
#include "server/hub/post.h"
#include "server/hub/seat.h"
#include "server/hub/venue.h"

#include <sodium.h>

enum {
    /* A connection that is in no room is closed when it has asked nothing for this long. */
    OUTSIDE_MS_MAX = 10000,
    /* A client that sends this many more after being told to slow down is not listening. */
    EXCESS_MESSAGES_MAX = 200,
    RETURN_MARGIN = 4,
    LOOSE_BYTES_MAX = NET_DATAGRAM_BYTES_MAX - DG_LOOSE_PREFIX_BYTES,
};

static void move_to(struct session *session, enum session_list list) {
    struct server *server = session->server;
    if (session->prev) DL_DELETE(server->sessions[session->list], session);
    session->list = (uint8_t)list;
    session->expires_ms = server->now_ms + OUTSIDE_MS_MAX;
    DL_APPEND(server->sessions[list], session);
}

void session_send(struct session *session, const struct post *post) {
    if (session->server->destroying) return;
    if (session->dialect == DG_DIALECT_JSON) {
        size_t length;
        const char *text = post_json(session->server, post, &length);
        link_send(session->link, (const uint8_t *)text, length);
        return;
    }
    uint8_t sealed[DG_REPLY_BYTES_MAX + DG_SEAL_OVERHEAD_BYTES];
    link_send(session->link, sealed,
              dg_channel_seal(&session->channel, post->bytes, post->length, sealed));
}

void session_reply(struct session *session, const struct dg_reply *reply) {
    struct post *post = post_of_reply(session->server, reply);
    session_send(session, post);
    free(post);
}

static void send_error(struct session *session, enum dg_error code, const char *message,
                       int32_t request_type, int32_t turn) {
    struct dg_reply reply;
    reply.type = DG_REPLY_ERROR;
    reply.as.error = (struct dg_refusal){.code = code, .request = request_type, .turn = turn};
    DG_TEXT_COPY(reply.as.error.message, *message ? message : dg_error_text(code));
    session->server->stats.refusals[code]++;
    session_reply(session, &reply);
}

void session_refuse(struct session *session, enum dg_error code, const char *message,
                    const struct dg_request *request) {
    int32_t type = request ? request->type : 0;
    send_error(session, code, message, type, type == DG_REQUEST_INPUT ? request->as.input.turn : 0);
}

void session_turn_away(struct session *session, enum dg_error code, const char *message) {
    if (session->seat) session->seat->session = NULL;
    session->seat = NULL;
    move_to(session, SESSIONS_OUTSIDE);
    send_error(session, code, message, session->asked, 0);
}

static void destroy(struct session *session, enum dg_error reason) {
    struct server *server = session->server;
    member_leave(&session->member);
    if (session->rooms_wait) session->rooms_wait->member = NULL;
    if (session->seat) seat_vacate(session->seat, reason);
    DL_DELETE(server->sessions[session->list], session);
    if (session->guard) session->guard->connections--;
    guard_release(server, session->guard);
    server->stats.connections--;
    sodium_memzero(session, sizeof *session);
    free(session);
}

void session_dismiss(struct session *session, enum dg_error reason) {
    if (reason != DG_LEFT && session->has_dialect) {
        send_error(session, reason, "", 0, 0);
    } else if (reason != DG_LEFT) {
        session->server->stats.refusals[reason]++;
    }
    if (!session->server->destroying) link_close(session->link, reason);
    destroy(session, reason);
}

int64_t sessions_expire(struct server *server) {
    struct session *oldest;
    while ((oldest = server->sessions[SESSIONS_OUTSIDE]) && oldest->expires_ms <= server->now_ms) {
        session_dismiss(oldest, DG_TIMED_OUT);
    }
    return oldest ? oldest->expires_ms : NEVER;
}

/* ---- As a member of a room ---- */

static struct session *session_of(struct member *member) {
    return CONTAINER_OF(member, struct session, member);
}

static bool keeps_up(const struct session *session) {
    size_t limit_bytes = (size_t)session->server->options.limits.backlog_bytes_max;
    return link_backlog_bytes(session->link) <= limit_bytes;
}

static bool deliver(struct member *member, const struct post *post) {
    struct session *session = session_of(member);
    if (!keeps_up(session)) return false;
    session_send(session, post);
    return true;
}

static bool deliver_loose(struct member *member, const struct post *post) {
    struct session *session = session_of(member);
    uint8_t sealed[LOOSE_BYTES_MAX];
    if (session->dialect != DG_DIALECT_BINARY || session->server->destroying) return false;
    if (post->length + DG_LOOSE_OVERHEAD_BYTES > sizeof sealed) return false;
    size_t length = dg_channel_seal_loose(&session->channel, post->bytes, post->length, sealed);
    if (length) link_send_loose(session->link, sealed, length);
    return length != 0;
}

static void dismiss(struct member *member, enum dg_error reason) {
    session_dismiss(session_of(member), reason);
}

static const struct member_kind session_kind = {deliver, dismiss, deliver_loose};

void session_take_seat(struct session *session, struct seat *seat, const char *token) {
    if (seat->session) session_dismiss(seat->session, DG_REPLACED);
    seat->session = session;
    seat_charge_to(seat, session->guard);
    session->seat = seat;
    DG_TEXT_COPY(session->token, token);
    move_to(session, SESSIONS_INSIDE);
}

void session_enter(struct session *session, const struct dg_position *position) {
    struct seat *seat = session->seat;
    struct venue *venue = seat->venue;
    if (seat->awaited && seat->player == venue->room->batter) venue->room->turn_interrupted = true;
    seat->awaited = false;
    venue_wake(venue);
    audience_admit(venue, &session->member, seat->player, session->token, position);
}

void session_watch(struct session *session, struct venue *venue,
                   const struct dg_position *position) {
    move_to(session, SESSIONS_INSIDE);
    audience_admit(venue, &session->member, 0, NULL, position);
}

/* ---- As the owner of a link ---- */

/* Enough for any person's play, so that only a busy connection suffers for its neighbours. */
static const struct rate own_share = {2, 50};

static bool has_own_share(const struct session *session) {
    return session->server->now_ms >=
           bucket_ready_ms(&session->own_share, own_share, 1, RESERVE_NONE);
}

void session_charge(struct session *session, int32_t messages) {
    const struct server *server = session->server;
    bucket_charge(&session->messages, server->options.limits.messages, messages, server->now_ms);
    if (has_own_share(session) || messages < 0) {
        bucket_charge(&session->own_share, own_share, messages, server->now_ms);
    } else {
        guard_charge(server, session->guard, ALLOW_MESSAGE, messages, RESERVE_NONE);
    }
}

static bool is_turn(const struct session *session, const struct dg_request *request) {
    if (request->type != DG_REQUEST_INPUT || !session->member.player_id) return false;
    return session->member.venue->room->match.next.player == session->member.player_id;
}

static bool take_message(struct session *session, const struct dg_request *request) {
    const struct server *server = session->server;
    if (server->now_ms <
        bucket_ready_ms(&session->messages, server->options.limits.messages, 1, RESERVE_NONE)) {
        return false;
    }
    bool is_free =
        has_own_share(session) || is_turn(session, request) || request->type == DG_REQUEST_LEAVE;
    if (!is_free && !guard_has(server, session->guard, ALLOW_MESSAGE, 1, RESERVE_NONE))
        return false;
    session_charge(session, 1);
    return true;
}

static void *opened(void *context, struct link *link) {
    struct server *server = context;
    const struct ip *ip = &link_address(link)->ip;
    struct session *session = must_allocate(sizeof *session);
    session->member.kind = &session_kind;
    session->server = server;
    session->link = link;
    session->serial = ++server->session_count;
    session->dialect = DG_DIALECT_JSON;
    session->guard = guard_hold(server, ip);
    server->stats.connections++;
    move_to(session, SESSIONS_OUTSIDE);

    /* The door applies the limit itself. Those who come back may exceed it, because the connections
     * that they lost still count until they time out. */
    int64_t connections_max =
        RETURN_MARGIN * (int64_t)server->options.limits.address_connections_max;
    enum dg_error refusal = server->stopping                ? DG_SHUTTING_DOWN
                            : control_is_banned(server, ip) ? DG_BANNED
                                                            : DG_OK;
    if (session->guard && ++session->guard->connections > connections_max && refusal == DG_OK) {
        guard_log_refusal(server, session->guard, "address_connections_max");
        refusal = DG_RATE_LIMITED;
    }
    if (refusal == DG_OK) return session;
    session_dismiss(session, refusal);
    return NULL;
}

static void shake_hands(struct session *session, const uint8_t *hello, size_t length) {
    struct server *server = session->server;
    if (dg_hello_version(hello, length) != DG_PROTOCOL) {
        session_dismiss(session, DG_BAD_VERSION);
        return;
    }
    if (!guard_take(server, session->guard, ALLOW_HANDSHAKE)) {
        session_dismiss(session, DG_RATE_LIMITED);
        return;
    }
    uint8_t random[DG_KEY_BYTES], reply[DG_HELLO_REPLY_BYTES];
    uint64_t began_ns = hub_clock_ns(server);
    randombytes_buf(random, sizeof random);
    bool accepted =
        dg_channel_accept(&session->channel, &server->keys, random, hello, length, reply);
    sodium_memzero(random, sizeof random);
    server->stats.handshake_ns += hub_clock_ns(server) - began_ns;
    if (!accepted) {
        session_dismiss(session, DG_BAD_MESSAGE);
        return;
    }
    server->stats.handshakes++;
    session->has_dialect = true;
    session->dialect = DG_DIALECT_BINARY;
    session->member.reads_binary = true;
    link_send(session->link, reply, sizeof reply);
}

/* Returns whether the message is a request that is still to be read. */
static bool choose_dialect(struct session *session, const uint8_t *bytes, size_t length) {
    if (length && bytes[0] == '{') {
        session->has_dialect = true;
        if (session->server->options.allow_json) return true;
        if (ip_is_loopback(&link_address(session->link)->ip)) return true;
        session_dismiss(session, DG_JSON_REFUSED);
    } else if (dg_hello_version(bytes, length) >= 0) {
        shake_hands(session, bytes, length);
    } else if (++session->excess_messages > EXCESS_MESSAGES_MAX) {
        session_dismiss(session, DG_RATE_LIMITED);
    } else {
        send_error(session, DG_BAD_MESSAGE,
                   "A first message is JSON that begins with {, or the encrypted hello.", 0, 0);
    }
    return false;
}

static void read_request(struct session *session, const uint8_t *bytes, size_t length) {
    struct dg_request request;
    struct dg_problem problem;
    enum dg_error code = dg_request_read(&request, session->dialect, bytes, length, &problem);
    bool within_rate = take_message(session, &request);
    session->excess_messages =
        within_rate ? session->excess_messages / 2 : session->excess_messages + 1;
    if (session->excess_messages > EXCESS_MESSAGES_MAX || !keeps_up(session)) {
        session_dismiss(session, keeps_up(session) ? DG_RATE_LIMITED : DG_TOO_SLOW);
        return;
    }
    if (session->list == SESSIONS_OUTSIDE) move_to(session, SESSIONS_OUTSIDE);
    if (!within_rate) {
        session_refuse(session, DG_RATE_LIMITED, "", &request);
    } else if (code != DG_OK) {
        session_refuse(session, code, problem.text, &request);
    } else {
        dispatch_request(session, &request);
    }
}

static void oversized(void *owner) {
    struct session *session = owner;
    /* Even before it has shown its dialect: only a JSON client begins with a long message. */
    session->has_dialect = true;
    session_dismiss(session, DG_TOO_LARGE);
}

static void received(void *owner, const uint8_t *bytes, size_t length) {
    struct session *session = owner;
    if (!session->has_dialect && !choose_dialect(session, bytes, length)) return;
    uint8_t plain[NET_DATAGRAM_BYTES_MAX];
    if (length > sizeof plain) {
        oversized(session);
    } else if (session->dialect == DG_DIALECT_JSON) {
        read_request(session, bytes, length);
    } else if (dg_channel_open(&session->channel, bytes, length, plain)) {
        read_request(session, plain, length - DG_SEAL_OVERHEAD_BYTES);
    } else {
        session_dismiss(session, DG_BAD_KEY);
    }
}

static void closed(void *owner, enum dg_error reason) {
    destroy(owner, reason);
}

struct net_handler session_handler(struct server *server) {
    return (struct net_handler){server, opened, received, oversized, closed};
}
