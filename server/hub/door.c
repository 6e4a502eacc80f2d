/* Decides who comes in, to which room, and as what. */
#include "proto/text.h"
#include "proto/ticket.h"
#include "server/hub/audience.h"
#include "server/hub/cluster_link.h"
#include "server/hub/dispatch.h"
#include "server/hub/orders.h"
#include "server/hub/seat.h"
#include "server/hub/venue.h"

#include <sodium.h>

/* A shorter request id could be guessed, so it counts only from the address that first sent it. */
enum { STRONG_REQUEST_LENGTH = 16 };

struct visit {
    struct server *server;
    struct session *session;
    struct dg_request *request;
    struct dg_applicant *applicant;
    char code[DG_CODE_BYTES]; /* Normalized; empty unless it is a join. */
    struct dg_ticket ticket;  /* Zero without one. */
    struct seat_keys keys;
    char token[DG_TOKEN_BYTES];
    struct dg_problem problem;
};

static enum dg_error refuse(struct visit *visit, enum dg_error code, const char *message) {
    dg_problem_set(&visit->problem, "%s", message);
    return code;
}

static bool is_remote(const struct server *server, const char *code_or_token) {
    return server->cluster && strncasecmp(code_or_token, server->prefix, CODE_PREFIX_LENGTH) != 0;
}

/* Seats are counted too, or one connection could hold any number by resuming each in turn. */
static enum dg_error check_newcomer(struct visit *visit, enum dg_role role) {
    struct guard *guard = visit->session->guard;
    int32_t most = visit->server->options.limits.address_connections_max;
    if (!guard || (guard->connections <= most && (role != DG_ROLE_PLAYER || guard->seats < most))) {
        return DG_OK;
    }
    guard_log_refusal(visit->server, guard, "address_connections_max");
    return refuse(visit, DG_RATE_LIMITED, "Too many connections or seats from this address.");
}

/* ---- Tickets ---- */

static enum dg_error read_ticket(struct visit *visit) {
    const struct server_options *options = &visit->server->options;
    if (!options->ticket_secret || !*visit->applicant->ticket) return DG_OK;
    if (!dg_ticket_verify(visit->applicant->ticket, options->ticket_secret,
                          options->ticket_secret_length,
                          (visit->server->now_ms + visit->server->wall_offset_ms) / 1000,
                          &visit->ticket, &visit->problem)) {
        return DG_BAD_TICKET;
    }
    if (*visit->ticket.name) DG_TEXT_COPY(visit->applicant->name, visit->ticket.name);
    return DG_OK;
}

static bool ticket_names(const struct visit *visit, const char *code) {
    char named[DG_CODE_BYTES];
    return code_normalize(visit->ticket.room, named) && !sodium_memcmp(named, code, sizeof named);
}

/* `venue` is NULL for a room that the applicant did not name. */
static enum dg_error check_ticket(struct visit *visit, const struct venue *venue,
                                  enum dg_role role) {
    const struct dg_ticket *ticket = &visit->ticket;
    if (role == DG_ROLE_PLAYER && visit->server->options.ticket_secret && !*ticket->subject) {
        return refuse(visit, DG_BAD_TICKET, "ticket: this server gives no seat without one");
    }
    if (role == DG_ROLE_PLAYER && ticket->role == DG_TICKET_SPECTATOR) {
        return refuse(visit, DG_BAD_TICKET, "ticket: is for a spectator");
    }
    if (!*ticket->room || role == DG_ROLE_SPECTATOR) return DG_OK;
    if (venue && (ticket_names(visit, venue->code) || ticket_names(visit, venue->watch_code))) {
        return DG_OK;
    }
    return refuse(visit, DG_BAD_TICKET, "ticket: is for another room");
}

/* ---- Seats ---- */

/* The token of a request with an id follows from that id, so a repeat gets the same token although
 * the server has kept neither. */
static void make_keys(struct visit *visit) {
    const char *id = visit->applicant->request;
    struct digest secret;
    visit->keys.has_request = *id != '\0';
    if (visit->keys.has_request) {
        char from[ADDRESS_TEXT_BYTES] = "";
        if (strlen(id) < STRONG_REQUEST_LENGTH) {
            ip_format(&link_address(visit->session->link)->ip, from);
        }
        const char *dialect = visit->session->dialect == DG_DIALECT_JSON ? "plain" : "encrypted";
        visit->keys.request = digest_of_texts((const char *[]){"request", dialect, from,
                                                               visit->code, visit->applicant->name,
                                                               visit->ticket.subject, id, NULL});
    } else {
        randombytes_buf(&secret, sizeof secret);
        secret_format(secret.bytes, visit->token + CODE_PREFIX_LENGTH);
    }
}

static void make_token(struct visit *visit, const struct venue *venue) {
    if (visit->keys.has_request) {
        char salt[2 * SECRET_BYTES + 1], request[2 * SECRET_BYTES + 1];
        secret_format(venue->room->seed_key, salt);
        secret_format(visit->keys.request.bytes, request);
        struct digest secret = digest_of_texts(
            (const char *[]){"token", salt, request, visit->applicant->request, NULL});
        secret_format(secret.bytes, visit->token + CODE_PREFIX_LENGTH);
    }
    memcpy(visit->token, visit->server->prefix, CODE_PREFIX_LENGTH);
    visit->keys.token = seat_token_digest(visit->token, visit->session->dialect);
}

static void return_to_seat(struct session *session, struct seat *seat, const char *token,
                           const struct dg_position *position) {
    /* A request can arrive late, from a connection that its client has since given up for another.
     */
    if (seat->session && seat->session->serial > session->serial) {
        session_dismiss(session, DG_REPLACED);
        return;
    }
    session_take_seat(session, seat, token);
    if (seat->player) session_enter(session, position);
}

/* Returns whether the request is a repeat of one that already has a seat. */
static bool repeat_request(struct visit *visit) {
    make_keys(visit);
    if (!visit->keys.has_request) return false;
    struct seat *seat = seat_find_by_request(visit->server, &visit->keys.request);
    if (!seat) return false;
    make_token(visit, seat->venue);
    return_to_seat(visit->session, seat, visit->token, NULL);
    return true;
}

static enum dg_error check_applicant(struct visit *visit, const struct venue *venue) {
    struct server *server = visit->server;
    enum dg_error code = check_ticket(visit, venue, DG_ROLE_PLAYER);
    if (code == DG_OK) code = check_newcomer(visit, DG_ROLE_PLAYER);
    if (code != DG_OK) return code;
    if (!*visit->applicant->name) return refuse(visit, DG_BAD_MESSAGE, "name: is missing");
    return server->overloaded || hub_is_full(server, DG_ROLE_PLAYER) ? DG_SERVER_FULL : DG_OK;
}

static enum dg_error apply_for_seat(struct visit *visit, struct venue *venue) {
    make_token(visit, venue);
    struct seat *seat = seat_create(venue, &visit->keys, visit->ticket.subject);
    session_take_seat(visit->session, seat, visit->token);
    order_add(venue, ORDER_ADMIT, seat)->request.as.join.applicant = *visit->applicant;
    return DG_OK;
}

static enum dg_error open_room(struct visit *visit, const struct dg_room_plan *plan) {
    struct guard *guard = visit->session->guard;
    if (!guard_has(visit->server, guard, ALLOW_ROOM, 1, RESERVE_NONE)) {
        return refuse(visit, DG_RATE_LIMITED, "Too many new rooms from this address.");
    }
    enum dg_error code;
    struct venue *venue = venue_open(visit->server, plan, &code, &visit->problem);
    if (!venue) return code;
    guard_charge(visit->server, guard, ALLOW_ROOM, 1, RESERVE_NONE);
    return apply_for_seat(visit, venue);
}

/* ---- The four ways in ---- */

static enum dg_error create(struct visit *visit) {
    const struct cluster_link *cluster = visit->server->cluster;
    const struct dg_create *asked = &visit->request->as.create;
    if (cluster && !asked->stay &&
        cluster->place_room(cluster->context, visit->session, visit->request)) {
        return DG_OK;
    }
    enum dg_error code = check_applicant(visit, NULL);
    return code == DG_OK ? open_room(visit, &asked->plan) : code;
}

static enum dg_error quick_join(struct visit *visit) {
    struct server *server = visit->server;
    const struct dg_quick_join *asked = &visit->request->as.quick_join;
    struct venue *venue = venue_find_open(server, asked);
    if (!venue && server->cluster && !asked->stay) {
        return server->cluster->quick_join(server->cluster->context, visit->session,
                                           visit->request);
    }
    if (!venue && *asked->room) return DG_NO_SUCH_ROOM;
    enum dg_error code = check_applicant(visit, NULL);
    if (code != DG_OK) return code;
    if (venue) return apply_for_seat(visit, venue);
    struct dg_room_plan plan = {.game = asked->game, .is_public = true};
    DG_TEXT_COPY(plan.choices.park, asked->park);
    return open_room(visit, &plan);
}

/* An address that has used up its wrong guesses gets no answer about any code: an answer for the
 * right ones would make the limit pointless. Other addresses are not affected. */
static enum dg_error find_room(struct server *server, struct guard *guard, const char *code,
                               bool is_back, bool is_suspect, struct venue **venue,
                               enum dg_role *role) {
    /* Those who keep trying, and those who return to rooms that may be long gone, use only half of
     * the guesses, so that their neighbours behind one NAT still get an answer. */
    if (!guard_may_guess(server, guard, code,
                         is_back || is_suspect ? RESERVE_HALF : RESERVE_NONE)) {
        return DG_RATE_LIMITED;
    }
    *venue = *code ? venue_find_by_code(server, code, role) : NULL;
    if (!*venue) {
        /* For another node's code too, since many may be asked before the first is answered. */
        guard_charge_guess(server, guard, code);
        return *code && is_remote(server, code) ? DG_OK : DG_NO_SUCH_ROOM;
    }
    if ((*venue)->closed_until_ms && !is_back) return DG_NO_SUCH_ROOM;
    const struct cluster_link *cluster = server->cluster;
    bool is_cut_off = (*venue)->mirror && !cluster->is_heard(cluster->context, code);
    return is_cut_off ? DG_ROOM_UNAVAILABLE : DG_OK;
}

static bool has_place_to_watch(const struct server *server, bool is_back) {
    return !hub_is_full(server, DG_ROLE_SPECTATOR) && (is_back || !server->overloaded);
}

static enum dg_error join(struct visit *visit) {
    enum { SLIPS_FORGIVEN = 3 };
    struct server *server = visit->server;
    struct session *session = visit->session;
    const struct dg_position *position = &visit->request->as.join.position;
    struct guard *guard = *visit->code && ticket_names(visit, visit->code) ? NULL : session->guard;
    struct venue *venue;
    enum dg_role role = DG_ROLE_SPECTATOR;
    bool is_suspect = session->guesses == SLIPS_FORGIVEN;
    session->guesses += !is_suspect;
    enum dg_error code =
        find_room(server, guard, visit->code, position->known, is_suspect, &venue, &role);
    if (code != DG_OK) return code;
    if (!venue) {
        return server->cluster->join(server->cluster->context, session, visit->request,
                                     visit->code);
    }
    if (role == DG_ROLE_PLAYER) {
        code = check_applicant(visit, venue);
        return code == DG_OK ? apply_for_seat(visit, venue) : code;
    }
    if (!has_place_to_watch(server, position->known)) return DG_SERVER_FULL;
    code = position->known ? DG_OK : check_newcomer(visit, DG_ROLE_SPECTATOR);
    if (code == DG_OK) session_watch(session, venue, position);
    return code;
}

/* A token is never counted as a guess, since 128 bits cannot be guessed. */
static enum dg_error resume(struct visit *visit) {
    struct server *server = visit->server;
    const struct dg_resume *asked = &visit->request->as.resume;
    struct digest digest = seat_token_digest(asked->token, visit->session->dialect);
    struct seat *seat = seat_find_by_token(server, &digest);
    if (seat && !seat->farewell) {
        return_to_seat(visit->session, seat, asked->token, &asked->position);
        return DG_OK;
    }
    if (strlen(asked->token) == DG_TOKEN_BYTES - 1 && is_remote(server, asked->token)) {
        return server->cluster->resume(server->cluster->context, visit->session, visit->request);
    }
    return DG_BAD_TOKEN;
}

static enum dg_error admit(struct visit *visit) {
    struct dg_request *request = visit->request;
    if (request->type == DG_REQUEST_RESUME) return resume(visit);
    bool is_join = request->type == DG_REQUEST_JOIN;
    if (is_join && !code_normalize(request->as.join.code, visit->code)) visit->code[0] = '\0';
    /* A spectator who comes back may hold a ticket that has since expired, and needs none. */
    enum dg_error code = read_ticket(visit);
    if (code != DG_OK && !(is_join && request->as.join.position.known)) return code;
    if (code != DG_OK) memset(&visit->ticket, 0, sizeof visit->ticket);
    visit->problem.text[0] = '\0';
    if (repeat_request(visit)) return DG_OK;
    if (is_join) return join(visit);
    return request->type == DG_REQUEST_CREATE ? create(visit) : quick_join(visit);
}

void door_knock(struct session *session, struct dg_request *request) {
    struct visit visit = {session->server, session, request, &request->as.join.applicant};
    session->asked = (uint8_t)request->type;
    enum dg_error code = admit(&visit);
    if (code != DG_OK) session_turn_away(session, code, visit.problem.text);
}

void member_watch(struct server *server, struct member *member, const char *code,
                  const struct dg_position *position, const struct ip *from) {
    char normal[DG_CODE_BYTES];
    if (!code_normalize(code, normal)) normal[0] = '\0';
    struct guard *guard = guard_hold(server, from);
    struct venue *venue = NULL;
    enum dg_role role = DG_ROLE_SPECTATOR;
    bool is_back = position && position->known;
    enum dg_error refusal = server->stopping ? DG_SHUTTING_DOWN
                            : !has_place_to_watch(server, is_back)
                                ? DG_SERVER_FULL
                                : find_room(server, guard, normal, is_back, false, &venue, &role);
    /* A player code in a link would be shared with every viewer, so it opens no page. */
    if (refusal == DG_OK && role == DG_ROLE_PLAYER) refusal = DG_NO_SUCH_ROOM;
    if (refusal == DG_OK && !venue) {
        refusal = server->cluster->watch(server->cluster->context, member, normal, position, from);
    } else if (refusal == DG_OK) {
        audience_admit(venue, member, 0, NULL, position);
    }
    guard_release(server, guard);
    if (refusal == DG_OK) return;
    server->stats.refusals[refusal]++;
    member->kind->dismiss(member, refusal);
}
