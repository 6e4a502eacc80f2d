/* Getting into a room, and getting back in when the link is lost. */
#include "client-stub/lib/client_parts.h"
#include "proto/text.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

enum {
    BACK_OFF_MS_MIN = 100,
    BACK_OFF_DOUBLINGS_MAX = 5,
    ATTEMPT_MS = 8000,
    /* By then the server has noticed the silence, and the team no longer waits for this player. */
    LEAVE_MS = 25000,
    /* How long a dial waits for a look-up before it uses the address that it already has. */
    LOOKUP_WAIT_MS = 1000,
    LOOKUP_POLL_MS = 10,
    /* While an answer is due the client asks for a poll this often, so a longer gap is a freeze. */
    ATTENTION_MS = 1000,
};

bool dg_report_error(struct dg_client_event *event, int32_t type, int32_t code,
                     const char *message) {
    event->type = type;
    event->as.error.code = code;
    event->as.error.turn = 0;
    DG_TEXT_COPY(event->as.error.message, message && *message ? message : dg_error_text(code));
    return true;
}

bool dg_session_is_member(const struct dg_session *session) {
    return !session->leaving &&
           (session->state == DG_STATE_JOINED || session->state == DG_STATE_RECONNECTING);
}

static bool is_entering(const struct dg_session *session) {
    return session->state == DG_STATE_JOINING || session->state == DG_STATE_RECONNECTING;
}

/* Whether it waits for something that it will give up on. */
static bool is_waiting(const struct dg_session *session) {
    if (session->state == DG_STATE_IDLE) return session->wants_rooms;
    return session->state != DG_STATE_JOINED || session->leaving;
}

static void send_plain(struct dg_client *client, enum dg_request_type type) {
    struct dg_request request;
    dg_request_init(&request, type);
    dg_link_send(&client->link, &request, client->now_ms);
}

/* Makes the entry the request that gets this member back in. */
void dg_session_on_joined(struct dg_client *client, const struct dg_joined *joined) {
    struct dg_request *entry = &client->entry;
    client->session.may_hold_seat = joined->role == DG_ROLE_PLAYER;
    client->session.hides_events = client->session.leaving;
    if (joined->role == DG_ROLE_PLAYER) {
        dg_request_init(entry, DG_REQUEST_RESUME);
        DG_TEXT_COPY(entry->as.resume.token, joined->token);
    } else {
        dg_request_init(entry, DG_REQUEST_JOIN);
        DG_TEXT_COPY(entry->as.join.code, joined->watch_code);
        entry->as.join.applicant = client->applicant;
    }
}

static void send_entry(struct dg_client *client) {
    struct dg_request *entry = &client->entry;
    if (client->session.state == DG_STATE_JOINING) {
        client->session.may_hold_seat = true;
    } else if (!client->session.hides_events) {
        *(entry->type == DG_REQUEST_RESUME ? &entry->as.resume.position
                                           : &entry->as.join.position) =
            (struct dg_position){true, client->seat.epoch, client->match.seq};
    }
    dg_link_send(&client->link, entry, client->now_ms);
}

static void start_trying(struct dg_client *client, int32_t for_ms) {
    struct dg_session *session = &client->session;
    session->failures = 0;
    session->last_error = DG_UNREACHABLE;
    session->dial_ms = client->now_ms;
    session->give_up_ms = client->now_ms + for_ms;
}

static void start_at_home(struct dg_client *client) {
    if (client->link.phase == DG_LINK_DOWN) dg_route_go_home(&client->route);
    start_trying(client, client->session.connect_timeout_ms);
}

void dg_session_enter(struct dg_client *client, const struct dg_request *entry) {
    client->entry = *entry;
    client->session.state = DG_STATE_JOINING;
    client->session.may_hold_seat = entry->type == DG_REQUEST_RESUME;
    start_at_home(client);
    if (client->link.phase == DG_LINK_OPEN) send_entry(client);
}

void dg_session_list(struct dg_client *client) {
    if (client->session.wants_rooms) return;
    client->session.wants_rooms = true;
    if (client->session.state == DG_STATE_IDLE) start_at_home(client);
    if (client->link.phase == DG_LINK_OPEN) send_plain(client, DG_REQUEST_LIST);
}

static void send_leave(struct dg_client *client) {
    client->session.attempt_ends_ms = client->now_ms + ATTEMPT_MS;
    send_plain(client, DG_REQUEST_LEAVE);
}

void dg_session_leave(struct dg_client *client) {
    struct dg_session *session = &client->session;
    bool is_inside = session->state == DG_STATE_JOINED && client->link.phase == DG_LINK_OPEN;
    session->leaving = true;
    client->pending.held = false;
    start_trying(client, is_inside || session->may_hold_seat ? LEAVE_MS : 0);
    if (is_inside) send_leave(client);
}

void dg_client_drop_link(struct dg_client *client) {
    if (client->link.phase == DG_LINK_DOWN) return;
    dg_link_abandon(&client->link);
    client->session.dropped = true;
}

void dg_session_excuse(struct dg_client *client, int64_t away_ms) {
    int64_t excused_ms = away_ms - 2 * ATTENTION_MS;
    if (excused_ms <= 0) return;
    if (client->link.ack_due_ms != 0) client->link.ack_due_ms += excused_ms;
    if (is_waiting(&client->session)) client->session.give_up_ms += excused_ms;
}

bool dg_session_close(struct dg_client *client, int32_t code, const char *message,
                      struct dg_client_event *event) {
    dg_link_hang_up(&client->link);
    client->session.state = DG_STATE_IDLE;
    client->session.wants_rooms = client->session.leaving = client->session.dropped = false;
    client->pending.held = false;
    dg_ball_withdraw_prediction(client);
    return dg_report_error(event, DG_CLIENT_CLOSED, code, message);
}

static bool is_worth_retrying(const struct dg_session *session, int32_t code) {
    switch (code) {
    case DG_RESET:
    case DG_TIMED_OUT:
    case DG_UNREACHABLE:
    case DG_SHUTTING_DOWN:
    case DG_TOO_SLOW:
    case DG_ROOM_UNAVAILABLE:
    case DG_BAD_KEY: /* Altered traffic. A key that is not trusted never comes this way. */
        return true;
    case DG_SERVER_FULL:
    case DG_RATE_LIMITED:
    case DG_DRAINING:
    case DG_STORAGE_FAILED:
        /* A newcomer should hear these at once, but a member has a place to wait for. */
        return session->leaving || dg_session_is_member(session);
    default:
        return false;
    }
}

static void back_off(struct dg_client *client) {
    struct dg_session *session = &client->session;
    int32_t limit_ms = BACK_OFF_MS_MIN << dg_earlier(session->failures++, BACK_OFF_DOUBLINGS_MAX);
    /* The jitter spreads out a crowd that lost its links in the same instant. */
    session->dial_ms = client->now_ms + limit_ms / 2 + dg_client_random_below(client, limit_ms);
}

static bool means_no_seat(int32_t code) {
    return code == DG_LEFT || code == DG_BAD_TOKEN || code == DG_KICKED || code == DG_ROOM_CLOSED ||
           code == DG_NO_SUCH_ROOM || code == DG_ROOM_FULL || code == DG_ROOM_LOCKED;
}

/* The link is down. */
static bool on_lost(struct dg_client *client, int32_t code, const char *message,
                    struct dg_client_event *event) {
    struct dg_session *session = &client->session;
    if (session->leaving && (!session->may_hold_seat || means_no_seat(code))) {
        return dg_session_close(client, DG_LEFT, NULL, event);
    }
    if (!is_worth_retrying(session, code)) return dg_session_close(client, code, message, event);
    bool was_joined = session->state == DG_STATE_JOINED;
    if (was_joined) {
        session->state = DG_STATE_RECONNECTING;
        client->stats.reconnects++;
        if (!session->leaving) start_trying(client, session->reconnect_timeout_ms);
    }
    bool node_is_gone = code == DG_SHUTTING_DOWN || code == DG_UNREACHABLE;
    bool moves_on = !was_joined || (node_is_gone && client->route.spare_count > 0);
    if (moves_on && session->state == DG_STATE_RECONNECTING) dg_route_try_another(&client->route);
    session->last_error = code;
    client->route.hops = 0;
    back_off(client);
    return was_joined && !session->leaving &&
           dg_report_error(event, DG_CLIENT_RECONNECTING, code, message);
}

static bool on_opened(struct dg_client *client, const uint8_t key[DG_KEY_BYTES],
                      struct dg_client_event *event) {
    if (client->link.dialect == DG_DIALECT_BINARY && !dg_route_trusts(&client->route, key)) {
        char digits[DG_KEY_TEXT_BYTES], message[DG_CLIENT_TEXT_BYTES];
        dg_key_format(key, digits);
        snprintf(message, sizeof message, "The server's key is %s, which is not trusted.", digits);
        return dg_session_close(client, DG_BAD_KEY, message, event);
    }
    if (client->session.wants_rooms) send_plain(client, DG_REQUEST_LIST);
    if (is_entering(&client->session)) send_entry(client);
    return false;
}

bool dg_session_on_news(struct dg_client *client, enum dg_link_news_type type,
                        const struct dg_link_news *news, struct dg_client_event *event) {
    if (type == DG_NEWS_OPENED) return on_opened(client, news->server_key, event);
    if (type == DG_NEWS_LOST) return on_lost(client, news->error, NULL, event);
    if (type != DG_NEWS_GARBLED) return false;
    struct dg_problem problem = news->problem;
    dg_problem_in_source(&problem, "the server's message");
    return dg_session_close(client, DG_BAD_MESSAGE, problem.text, event);
}

void dg_session_on_admitted(struct dg_client *client) {
    if (client->session.leaving && is_entering(&client->session)) send_leave(client);
    client->session.state = DG_STATE_JOINED;
    client->route.hops = 0;
    client->route.current->is_suspect = false;
}

void dg_session_on_rooms(struct dg_client *client) {
    client->session.wants_rooms = false;
    if (client->session.state == DG_STATE_IDLE) dg_link_hang_up(&client->link);
}

static bool is_dismissal(int32_t code) {
    return code == DG_KICKED || code == DG_REPLACED || code == DG_ROOM_CLOSED ||
           code == DG_TOO_SLOW || code == DG_SHUTTING_DOWN || code == DG_BANNED ||
           code == DG_TIMED_OUT || code == DG_LEFT || code == DG_ROOM_UNAVAILABLE;
}

bool dg_session_on_error(struct dg_client *client, const struct dg_refusal *refusal,
                         struct dg_client_event *event) {
    if (refusal->request == DG_REQUEST_LIST) {
        dg_session_on_rooms(client);
    } else if (client->session.state != DG_STATE_JOINED || refusal->request == DG_REQUEST_LEAVE ||
               (refusal->request == 0 && is_dismissal(refusal->code))) {
        /* Saying goodbye spares the server a wait. */
        dg_link_hang_up(&client->link);
        return on_lost(client, refusal->code, refusal->message, event);
    } else if (refusal->request == DG_REQUEST_INPUT) {
        return dg_pending_on_refusal(client, refusal, event);
    } else if (refusal->request == DG_REQUEST_SYNC) {
        client->stream.syncing = false;
        return false;
    }
    return !client->session.leaving &&
           dg_report_error(event, DG_CLIENT_REFUSED, refusal->code, refusal->message);
}

bool dg_session_on_redirect(struct dg_client *client, const struct dg_node_address *to,
                            struct dg_client_event *event) {
    if (!is_entering(&client->session)) return false;
    struct dg_problem problem;
    if (!dg_route_redirect(&client->route, to, &problem)) {
        dg_problem_in_source(&problem, "redirect");
        return dg_session_close(client, DG_ROOM_UNAVAILABLE, problem.text, event);
    }
    if (client->entry.type == DG_REQUEST_CREATE) client->entry.as.create.stay = true;
    if (client->entry.type == DG_REQUEST_QUICK_JOIN) client->entry.as.quick_join.stay = true;
    client->stats.redirects++;
    client->session.dial_ms = client->now_ms;
    dg_link_hang_up(&client->link);
    return false;
}

static bool dial(struct dg_client *client, struct dg_client_event *event) {
    struct dg_node *node = client->route.current;
    if (!dg_route_look_up(&client->route)) {
        int32_t wait_ms = node->address.host ? LOOKUP_WAIT_MS : ATTEMPT_MS;
        if (client->now_ms < client->session.dial_ms + wait_ms) return false;
    }
    if (!node->address.host && !dg_ipv4_parse(node->host, &node->address.host)) {
        return on_lost(client, DG_UNREACHABLE, NULL, event);
    }
    node->is_suspect = true;
    struct dg_link_random random;
    dg_client_random(client, &random, sizeof random);
    bool dialled = dg_link_dial(&client->link, &node->address, &random, client->now_ms);
    sodium_memzero(&random, sizeof random);
    if (!dialled) {
        if (client->session.state == DG_STATE_RECONNECTING) {
            return on_lost(client, DG_UNREACHABLE, NULL, event);
        }
        return dg_session_close(client, DG_UNREACHABLE,
                                "No socket could be opened: too many files are open, or the "
                                "source address is not this machine's.",
                                event);
    }
    client->session.attempt_ends_ms = client->now_ms + ATTEMPT_MS;
    client->stream = (struct dg_stream){.clock_offset_ms = client->stream.clock_offset_ms};
    event->type = DG_CLIENT_CONNECTING;
    return true;
}

static bool give_up(struct dg_client *client, struct dg_client_event *event) {
    const struct dg_session *session = &client->session;
    struct dg_problem cause = {""};
    if (session->leaving && !session->may_hold_seat)
        return dg_session_close(client, DG_LEFT, NULL, event);
    if (session->leaving) {
        dg_problem_set(
            &cause,
            "The server did not confirm the leave, and may hold the seat until it expires.");
    } else if (!client->route.current->address.host) {
        dg_problem_set(&cause, "No IPv4 address was found for \"%s\".",
                       client->route.current->host);
    }
    return dg_session_close(client, session->last_error, cause.text, event);
}

bool dg_session_advance(struct dg_client *client, struct dg_client_event *event) {
    struct dg_session *session = &client->session;
    if (session->dropped) {
        session->dropped = false;
        if (on_lost(client, DG_RESET, "The game dropped the link.", event)) return true;
    }
    if (!is_waiting(session)) return false;
    if (client->now_ms >= session->give_up_ms) return give_up(client, event);
    if (client->link.phase == DG_LINK_DOWN) {
        return client->now_ms >= session->dial_ms && dial(client, event);
    }
    if (client->now_ms < session->attempt_ends_ms) return false;
    dg_link_abandon(&client->link);
    return on_lost(client, DG_UNREACHABLE, NULL, event);
}

int64_t dg_session_deadline_ms(const struct dg_client *client) {
    const struct dg_session *session = &client->session;
    int64_t attend_ms = client->now_ms + ATTENTION_MS;
    if (session->dropped) return client->now_ms;
    if (!is_waiting(session)) return client->link.ack_due_ms != 0 ? attend_ms : DG_NEVER;
    bool is_down = client->link.phase == DG_LINK_DOWN;
    /* A look-up's thread has no way to wake the game. */
    int64_t dial_ms =
        dg_later(session->dial_ms, client->now_ms + (client->route.lookup ? LOOKUP_POLL_MS : 0));
    return dg_earlier(dg_earlier(attend_ms, session->give_up_ms),
                      is_down ? dial_ms : session->attempt_ends_ms);
}
