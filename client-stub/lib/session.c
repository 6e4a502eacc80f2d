#include "client-stub/lib/session.h"

#include "proto/text.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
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
    /* For this long after it fell back, a client's attempts begin with the path that worked. */
    FALLBACK_HOLD_MS = 300000,
    /* While an answer is due the client asks for a poll this often, so a longer gap is a freeze. */
    POLL_MS_MAX = 1000,
    RANDOM_BYTES_MAX = 64,
};

static const char no_socket_text[] = "No socket could be opened: too many files are open, memory "
                                     "has run out, or the source address is not this machine's.";
static const char unconfirmed_leave_text[] =
    "The server did not confirm the leave, and may hold the seat until it expires.";

bool dg_session_init(struct dg_session *session, const struct dg_client_options *options,
                     struct dg_client_stats *stats, struct dg_problem *problem) {
    session->stats = stats;
    session->holds_path_until_ms = INT64_MIN;
    session->connect_timeout_ms = options->connect_timeout_ms;
    session->reconnect_timeout_ms = options->reconnect_timeout_ms;
    session->link.dialect = options->json ? DG_DIALECT_JSON : DG_DIALECT_BINARY;
    session->link.options.drop_share = options->drop_share;
    memcpy(session->random_state, options->seed, sizeof session->random_state);
    if (!options->seeded) randombytes_buf(session->random_state, sizeof session->random_state);
    if (options->connect_timeout_ms <= 0 || options->reconnect_timeout_ms < 0) {
        return dg_problem_set(problem, "connect_timeout_ms must be above 0, and "
                                       "reconnect_timeout_ms at least 0");
    }
    if (!(options->drop_share >= 0 && options->drop_share <= 1)) {
        return dg_problem_set(problem, "drop_share: %g is outside 0 to 1", options->drop_share);
    }
    if (!dg_route_init(&session->route, options, problem)) return false;
    session->link.options.source = session->route.source;
    return true;
}

/* NULL if there is no memory. */
static void *copy_of(const void *bytes, size_t length) {
    void *copy = malloc(length);
    return copy ? memcpy(copy, bytes, length) : NULL;
}

/* Wipes the copy, which may hold a secret. NULL is allowed. */
static void discard(void *copy, size_t length) {
    if (copy) sodium_memzero(copy, length);
    free(copy);
}

#define FORGET(pointer) (discard(pointer, sizeof *(pointer)), (pointer) = NULL)

static void forget_requests(struct dg_session *session) {
    FORGET(session->join_request);
    FORGET(session->wanted_rooms);
    FORGET(session->wanted_board);
}

void dg_session_destroy(struct dg_session *session) {
    dg_link_destroy(&session->link);
    dg_route_destroy(&session->route);
    forget_requests(session);
    discard(session->ticket, strlen(dg_session_ticket(session)));
}

/* Each draw replaces the state, so memory never reveals an earlier draw. */
void dg_session_random(struct dg_session *session, void *bytes, size_t length) {
    uint8_t stream[DG_CLIENT_SEED_BYTES + RANDOM_BYTES_MAX];
    _Static_assert(DG_CLIENT_SEED_BYTES == randombytes_SEEDBYTES, "the seed is libsodium's");
    assert(length <= RANDOM_BYTES_MAX);
    randombytes_buf_deterministic(stream, sizeof stream, session->random_state);
    memcpy(session->random_state, stream, DG_CLIENT_SEED_BYTES);
    memcpy(bytes, stream + DG_CLIENT_SEED_BYTES, length);
    sodium_memzero(stream, sizeof stream);
}

int32_t dg_session_random_below(struct dg_session *session, int32_t bound) {
    uint32_t value;
    dg_session_random(session, &value, sizeof value);
    return (int32_t)(value % (uint32_t)bound);
}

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

bool dg_session_is_online(const struct dg_session *session) {
    return !session->leaving && session->state == DG_STATE_JOINED &&
           session->link.phase == DG_LINK_OPEN;
}

static bool is_joining(const struct dg_session *session) {
    return session->state == DG_STATE_JOINING || session->state == DG_STATE_RECONNECTING;
}

static bool is_leaving_no_seat(const struct dg_session *session) {
    return session->leaving && !session->may_hold_seat;
}

/* Whether the session is waiting for an answer, so that `give_up_ms` applies. */
static bool is_waiting(const struct dg_session *session) {
    if (session->state == DG_STATE_IDLE) return session->wanted_rooms || session->wanted_board;
    return session->state != DG_STATE_JOINED || session->leaving;
}

const char *dg_session_ticket(const struct dg_session *session) {
    return session->ticket ? session->ticket : "";
}

void dg_session_introduce(const struct dg_session *session, struct dg_applicant *applicant) {
    DG_TEXT_COPY(applicant->name, session->name);
    DG_TEXT_COPY(applicant->data, session->data);
    DG_TEXT_COPY(applicant->ticket, dg_session_ticket(session));
    applicant->traits = session->traits;
}

/* The request that gets a member back in after a lost link. */
static void ask_to_return(const struct dg_session *session, struct dg_position position,
                          struct dg_request *request) {
    if (session->hides_events) position = (struct dg_position){0};
    dg_request_init(request, session->may_hold_seat ? DG_REQUEST_RESUME : DG_REQUEST_JOIN);
    if (session->may_hold_seat) {
        DG_TEXT_COPY(request->as.resume.token, session->way_back);
        request->as.resume.position = position;
    } else {
        DG_TEXT_COPY(request->as.join.code, session->way_back);
        request->as.join.position = position;
        request->as.join.relays = session->wants_relays;
    }
}

static void send_join(struct dg_session *session, struct dg_position position) {
    struct dg_request request;
    if (session->state == DG_STATE_JOINING) {
        request = *session->join_request;
        session->is_first_request = !session->may_hold_seat;
        session->may_hold_seat = true;
    } else {
        ask_to_return(session, position, &request);
    }
    /* The ticket may have been replaced since the game asked to join. */
    if (request.type == DG_REQUEST_RESUME) {
        DG_TEXT_COPY(request.as.resume.ticket, dg_session_ticket(session));
    } else {
        dg_session_introduce(session, &request.as.join.applicant);
    }
    dg_link_send(&session->link, &request, session->now_ms);
}

static void start_trying(struct dg_session *session, int32_t for_ms) {
    session->failures = 0;
    session->has_dialled = false;
    session->last_error = DG_UNREACHABLE;
    session->dial_ms = session->now_ms;
    session->give_up_ms = session->now_ms + for_ms;
}

static void start_at_home(struct dg_session *session) {
    if (session->link.phase == DG_LINK_DOWN) {
        dg_route_go_home(&session->route);
        dg_route_begin_round(&session->route, session->now_ms >= session->holds_path_until_ms);
    }
    start_trying(session, session->connect_timeout_ms);
}

bool dg_session_join(struct dg_session *session, const struct dg_request *request) {
    assert(session->state == DG_STATE_IDLE);
    session->join_request = copy_of(request, sizeof *request);
    if (!session->join_request) return false;
    session->state = DG_STATE_JOINING;
    session->may_hold_seat = request->type == DG_REQUEST_RESUME;
    start_at_home(session);
    if (session->link.phase == DG_LINK_OPEN) send_join(session, (struct dg_position){0});
    return true;
}

static void send_list(struct dg_session *session) {
    dg_link_send(
        &session->link,
        &(struct dg_request){DG_REQUEST_LIST, DG_PROTOCOL, .as.list = *session->wanted_rooms},
        session->now_ms);
}

bool dg_session_list(struct dg_session *session, const struct dg_room_filter *filter) {
    assert(!session->wanted_rooms);
    session->wanted_rooms = copy_of(filter, sizeof *filter);
    if (!session->wanted_rooms) return false;
    if (session->state == DG_STATE_IDLE) start_at_home(session);
    if (session->link.phase == DG_LINK_OPEN) send_list(session);
    return true;
}

void dg_session_board_request(const struct dg_session *session,
                              const struct dg_board_filter *filter, struct dg_request *request) {
    dg_request_init(request, DG_REQUEST_BOARD);
    request->as.board.filter = *filter;
    DG_TEXT_COPY(request->as.board.name, session->name);
    DG_TEXT_COPY(request->as.board.ticket, dg_session_ticket(session));
}

static void send_board(struct dg_session *session) {
    struct dg_request request;
    dg_session_board_request(session, session->wanted_board, &request);
    dg_link_send(&session->link, &request, session->now_ms);
}

bool dg_session_find_board(struct dg_session *session, const struct dg_board_filter *filter) {
    assert(!session->wanted_board);
    session->wanted_board = copy_of(filter, sizeof *filter);
    if (!session->wanted_board) return false;
    if (session->state == DG_STATE_IDLE) start_at_home(session);
    if (session->link.phase == DG_LINK_OPEN) send_board(session);
    return true;
}

static void send_ticket_if_owed(struct dg_session *session) {
    if (!session->owes_ticket || !session->may_hold_seat || !dg_session_is_online(session)) return;
    struct dg_request request = {DG_REQUEST_TICKET};
    DG_TEXT_COPY(request.as.ticket, dg_session_ticket(session));
    dg_link_send(&session->link, &request, session->now_ms);
    session->owes_ticket = false;
}

bool dg_session_set_ticket(struct dg_session *session, const char *ticket) {
    char *copy = *ticket ? copy_of(ticket, strlen(ticket) + 1) : NULL;
    if (*ticket && !copy) return false;
    discard(session->ticket, strlen(dg_session_ticket(session)));
    session->ticket = copy;
    session->owes_ticket = session->state != DG_STATE_IDLE;
    send_ticket_if_owed(session);
    return true;
}

static void send_leave(struct dg_session *session) {
    session->attempt_ends_ms = session->now_ms + ATTEMPT_MS;
    dg_link_send(&session->link, &(struct dg_request){DG_REQUEST_LEAVE}, session->now_ms);
}

void dg_session_leave(struct dg_session *session) {
    assert(session->state != DG_STATE_IDLE && !session->leaving);
    bool is_online = dg_session_is_online(session);
    session->leaving = true;
    start_trying(session, is_online || session->may_hold_seat ? LEAVE_MS : 0);
    if (is_online) send_leave(session);
}

void dg_session_drop_link(struct dg_session *session) {
    session->holds_path_until_ms = INT64_MIN; /* The new network may carry UDP. */
    if (session->link.phase == DG_LINK_DOWN) return;
    dg_link_close(&session->link, false);
    session->dropped = true;
}

void dg_session_set_time(struct dg_session *session, int64_t now_ms) {
    int64_t frozen_ms = now_ms - session->now_ms - 2 * POLL_MS_MAX;
    session->now_ms = now_ms;
    if (frozen_ms <= 0) return;
    dg_connection_extend_timeout(session->link.connection, frozen_ms);
    if (is_waiting(session)) session->give_up_ms += frozen_ms;
}

void dg_session_change_clock(struct dg_session *session, int64_t now_ms) {
    session->dial_ms += now_ms - session->now_ms;
    session->give_up_ms += now_ms - session->now_ms;
    session->now_ms = now_ms;
}

static bool finish(struct dg_session *session, int32_t code, const char *message,
                   struct dg_client_event *event) {
    dg_link_close(&session->link, true);
    session->state = DG_STATE_IDLE;
    forget_requests(session);
    session->leaving = session->dropped = false;
    return dg_report_error(event, DG_CLIENT_CLOSED, code, message);
}

static bool is_worth_retrying(const struct dg_session *session, int32_t code) {
    /* A newcomer should hear these at once, but a member has a place to wait for. */
    if (code == DG_SERVER_FULL || code == DG_RATE_LIMITED || code == DG_DRAINING ||
        code == DG_STORAGE_FAILED) {
        return session->leaving || dg_session_is_member(session);
    }
    /* Here DG_BAD_KEY means altered traffic. An untrusted key ends the session in on_opened. */
    return code == DG_RESET || code == DG_TIMED_OUT || code == DG_UNREACHABLE ||
           code == DG_BAD_KEY || code == DG_SHUTTING_DOWN || code == DG_TOO_SLOW ||
           code == DG_ROOM_UNAVAILABLE;
}

static bool means_no_seat(int32_t code) {
    return code == DG_LEFT || code == DG_BAD_TOKEN || code == DG_KICKED || code == DG_ROOM_CLOSED ||
           code == DG_NO_SUCH_ROOM || code == DG_ROOM_FULL || code == DG_ROOM_LOCKED;
}

/* False if the round has no other path. */
static bool leave_path(struct dg_session *session) {
    session->holds_path_until_ms = session->now_ms + FALLBACK_HOLD_MS;
    return dg_route_next_path(&session->route);
}

/* Ends the session, or sets the time of the next attempt. */
static bool on_lost(struct dg_session *session, int32_t code, const char *message,
                    struct dg_client_event *event) {
    assert(session->link.phase == DG_LINK_DOWN);
    if (is_leaving_no_seat(session) || (session->leaving && means_no_seat(code))) {
        return finish(session, DG_LEFT, NULL, event);
    }
    bool was_joined = session->state == DG_STATE_JOINED;
    if (!was_joined) dg_route_doubt_addresses(&session->route);
    if (!is_worth_retrying(session, code)) return finish(session, code, message, event);
    if (was_joined) {
        session->state = DG_STATE_RECONNECTING;
        session->stats->reconnects++;
        if (!session->leaving) start_trying(session, session->reconnect_timeout_ms);
    }
    bool node_is_gone = code == DG_SHUTTING_DOWN || code == DG_UNREACHABLE;
    bool moves_on = !was_joined || (node_is_gone && session->route.alternate_count > 0);
    if (moves_on && session->state == DG_STATE_RECONNECTING) dg_route_try_another(&session->route);
    /* If no path worked, or the server is stopping, the fault is not UDP's. A crowd that waits for
     * its server should come back over UDP. */
    bool holds_path =
        was_joined && code != DG_SHUTTING_DOWN && session->now_ms < session->holds_path_until_ms;
    bool went_dark = was_joined && !moves_on && code == DG_UNREACHABLE;
    if (went_dark) leave_path(session);
    dg_route_begin_round(&session->route, !went_dark && !holds_path);
    session->last_error = code;
    session->route.hops = 0;
    int32_t limit_ms = BACK_OFF_MS_MIN << dg_earlier(session->failures++, BACK_OFF_DOUBLINGS_MAX);
    /* The jitter spreads out a crowd that lost its links in the same instant. */
    session->dial_ms = session->now_ms + limit_ms / 2 + dg_session_random_below(session, limit_ms);
    return was_joined && !session->leaving &&
           dg_report_error(event, DG_CLIENT_RECONNECTING, code, message);
}

/* An attempt that nobody answered goes straight on to the round's next path. */
static bool on_unreachable(struct dg_session *session, struct dg_client_event *event) {
    if (session->state == DG_STATE_JOINED || !leave_path(session)) {
        return on_lost(session, DG_UNREACHABLE, NULL, event);
    }
    session->dial_ms = session->now_ms;
    return false;
}

static bool on_opened(struct dg_session *session, const uint8_t key[DG_KEY_BYTES],
                      struct dg_position position, struct dg_client_event *event) {
    /* The game left during the handshake. A request now would win a seat that nobody gives up. */
    if (is_leaving_no_seat(session)) return finish(session, DG_LEFT, NULL, event);
    if (session->link.dialect == DG_DIALECT_BINARY && !dg_route_trusts(&session->route, key)) {
        char digits[DG_KEY_TEXT_BYTES], message[DG_CLIENT_TEXT_BYTES];
        dg_key_format(key, digits);
        snprintf(message, sizeof message, "The server's key is %s, which is not trusted.", digits);
        return finish(session, DG_BAD_KEY, message, event);
    }
    if (session->wanted_rooms) send_list(session);
    if (is_joining(session)) send_join(session, position);
    /* After a resume, the seat vouches for a player whose ticket has expired. */
    if (session->wanted_board) send_board(session);
    return false;
}

void dg_session_on_admitted(struct dg_session *session, const struct dg_joined *joined) {
    if (session->leaving && is_joining(session)) send_leave(session);
    session->state = DG_STATE_JOINED;
    session->route.hops = 0;
    if (joined) session->may_hold_seat = joined->role == DG_ROLE_PLAYER;
    send_ticket_if_owed(session);
    if (!joined) return;
    session->hides_events = session->leaving;
    if (!session->leaving) dg_route_keep_alternates(&session->route, joined);
    FORGET(session->join_request);
    DG_TEXT_COPY(session->way_back, session->may_hold_seat ? joined->token : joined->watch_code);
}

static bool ends_link(const struct dg_session *session, const struct dg_refusal *error) {
    if (session->state != DG_STATE_JOINED || error->request == DG_REQUEST_LEAVE) return true;
    int32_t code = error->request == 0 ? error->code : DG_OK; /* A dismissal answers no request. */
    return code == DG_KICKED || code == DG_REPLACED || code == DG_ROOM_CLOSED ||
           code == DG_TOO_SLOW || code == DG_SHUTTING_DOWN || code == DG_BANNED ||
           code == DG_TIMED_OUT || code == DG_LEFT || code == DG_ROOM_UNAVAILABLE;
}

/* The request to get in was refused or sent elsewhere, so it won no seat. */
static void note_turned_away(struct dg_session *session) {
    if (session->state == DG_STATE_JOINING && session->is_first_request)
        session->may_hold_seat = false;
}

static bool on_redirect(struct dg_session *session, const struct dg_node_address *to,
                        struct dg_client_event *event) {
    struct dg_request *request = session->join_request;
    struct dg_problem problem;
    note_turned_away(session);
    if (is_leaving_no_seat(session)) return finish(session, DG_LEFT, NULL, event);
    if (!dg_route_redirect(&session->route, to, &problem)) {
        dg_problem_in_source(&problem, "redirect");
        return finish(session, DG_ROOM_UNAVAILABLE, problem.text, event);
    }
    if (request && request->type == DG_REQUEST_CREATE) request->as.create.stay = true;
    if (request && request->type == DG_REQUEST_QUICK_JOIN) request->as.quick_join.stay = true;
    session->stats->redirects++;
    session->dial_ms = session->now_ms;
    dg_link_close(&session->link, true);
    return false;
}

static bool on_reply(struct dg_session *session, struct dg_link_event *got,
                     struct dg_client_event *event) {
    const struct dg_reply *reply = &got->reply;
    const struct dg_refusal *error = reply->type == DG_REPLY_ERROR ? &reply->as.error : NULL;
    bool ends_list = reply->type == DG_REPLY_ROOMS || (error && error->request == DG_REQUEST_LIST);
    if (ends_list || reply->type == DG_REPLY_BOARD ||
        (error && error->request == DG_REQUEST_BOARD)) {
        if (ends_list) FORGET(session->wanted_rooms);
        if (!ends_list) FORGET(session->wanted_board);
        if (session->state == DG_STATE_IDLE && !is_waiting(session))
            dg_link_close(&session->link, true);
    } else if (error && ends_link(session, error)) {
        got->status = DG_LINK_SKIPPED;
        /* A dismissal answers no request, and may come after the seat was given. */
        if (error->request != 0) note_turned_away(session);
        dg_link_close(&session->link, true);
        return on_lost(session, error->code, error->message, event);
    }
    return reply->type == DG_REPLY_REDIRECT && is_joining(session) &&
           on_redirect(session, &reply->as.redirect, event);
}

bool dg_session_poll(struct dg_session *session, struct dg_position position,
                     struct dg_link_event *got, struct dg_client_event *event) {
    struct dg_link *link = &session->link;
    got->status = dg_link_poll(link, session->now_ms, got);
    if (link->phase == DG_LINK_OPEN)
        session->stats->round_trip_ms = dg_connection_status(link->connection).round_trip_ms;
    if (got->status == DG_LINK_REPLY) return on_reply(session, got, event);
    if (got->status == DG_LINK_OPENED) return on_opened(session, got->server_key, position, event);
    if (got->status == DG_LINK_LOST && got->error == DG_UNREACHABLE)
        return on_unreachable(session, event);
    if (got->status == DG_LINK_LOST) return on_lost(session, got->error, NULL, event);
    if (got->status != DG_LINK_MALFORMED) return false;
    dg_problem_in_source(&got->problem, "the server's message");
    return finish(session, DG_BAD_MESSAGE, got->problem.text, event);
}

static bool awaits_lookup(struct dg_session *session) {
    if (dg_route_look_up(&session->route)) return false;
    int32_t wait_ms = dg_route_host(&session->route)->ips.count ? LOOKUP_WAIT_MS : ATTEMPT_MS;
    return session->now_ms < session->dial_ms + wait_ms;
}

static bool dial_endpoint(struct dg_session *session, struct dg_endpoint endpoint) {
    struct dg_link_random random;
    dg_session_random(session, &random, sizeof random);
    bool dialled = dg_link_dial(&session->link, endpoint, &random, session->now_ms);
    sodium_memzero(&random, sizeof random);
    if (!dialled) return false;
    session->has_dialled = true;
    session->transport = endpoint.path ? DG_TRANSPORT_WEBSOCKET : DG_TRANSPORT_UDP;
    session->attempt_ends_ms = session->now_ms + ATTEMPT_MS;
    return true;
}

/* Dials the first of the round's remaining paths that has an address and a socket. */
static bool dial(struct dg_session *session, struct dg_client_event *event) {
    bool lacks_socket = false;
    do {
        struct dg_endpoint endpoint;
        if (awaits_lookup(session)) return false;
        if (!dg_route_endpoint(&session->route, &endpoint)) continue;
        if (dial_endpoint(session, endpoint)) {
            event->type = DG_CLIENT_CONNECTING;
            return true;
        }
        lacks_socket = true;
    } while (dg_route_next_path(&session->route));
    if (lacks_socket && !session->has_dialled && session->state != DG_STATE_RECONNECTING) {
        return finish(session, DG_UNREACHABLE, no_socket_text, event);
    }
    return on_lost(session, DG_UNREACHABLE, NULL, event);
}

static bool give_up(struct dg_session *session, struct dg_client_event *event) {
    if (is_leaving_no_seat(session)) return finish(session, DG_LEFT, NULL, event);
    if (session->leaving)
        return finish(session, session->last_error, unconfirmed_leave_text, event);
    const struct dg_host *host = dg_route_host(&session->route);
    struct dg_problem cause = {""};
    if (host->ips.count == 0)
        dg_problem_set(&cause, "No address was found for \"%s\".", host->name);
    dg_route_doubt_addresses(&session->route);
    session->holds_path_until_ms = INT64_MIN;
    return finish(session, session->last_error, cause.text, event);
}

bool dg_session_advance(struct dg_session *session, struct dg_client_event *event) {
    if (session->dropped) {
        session->dropped = false;
        if (on_lost(session, DG_RESET, "The game dropped the link.", event)) return true;
    }
    if (!is_waiting(session)) return false;
    if (session->now_ms >= session->give_up_ms) return give_up(session, event);
    if (session->link.phase == DG_LINK_DOWN) {
        return session->now_ms >= session->dial_ms && dial(session, event);
    }
    if (session->now_ms < session->attempt_ends_ms) return false;
    dg_link_close(&session->link, false);
    return on_unreachable(session, event);
}

int64_t dg_session_deadline_ms(const struct dg_session *session) {
    if (session->dropped) return session->now_ms;
    struct dg_connection_status status = dg_connection_status(session->link.connection);
    int64_t due_ms = status.deadline_ms;
    if (is_waiting(session) || status.awaits_ack)
        due_ms = dg_earlier(due_ms, session->now_ms + POLL_MS_MAX);
    if (!is_waiting(session)) return due_ms;
    /* A look-up's thread has no way to wake the game, so the client polls for its answer. */
    int64_t soonest_ms = session->now_ms + (session->route.lookup ? LOOKUP_POLL_MS : 0);
    bool is_up = session->link.phase != DG_LINK_DOWN;
    int64_t step_ms = is_up ? session->attempt_ends_ms : dg_later(session->dial_ms, soonest_ms);
    return dg_earlier(due_ms, dg_earlier(session->give_up_ms, step_ms));
}
