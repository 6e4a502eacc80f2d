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

static enum dg_error check_newcomer(struct visit *visit) {
    const struct guard *guard = visit->session->guard;
    if (guard && guard->holders > visit->server->options.limits.address_connections_max) {
        return refuse(visit, DG_RATE_LIMITED, "Too many connections from this address.");
    }
    return DG_OK;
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
    if (code == DG_OK) code = check_newcomer(visit);
    if (code != DG_OK) return code;
    if (!*visit->applicant->name) return refuse(visit, DG_BAD_MESSAGE, "name: is missing");
    if (server->overloaded || hub_is_full(server, DG_ROLE_PLAYER)) {
        return DG_SERVER_FULL;
    }
    return guard_take(server, visit->session->guard, ALLOW_EVENT) ? DG_OK : DG_RATE_LIMITED;
}

static enum dg_error apply_for_seat(struct visit *visit, struct venue *venue) {
    make_token(visit, venue);
    struct seat *seat = seat_create(venue, &visit->keys, visit->ticket.subject);
    session_take_seat(visit->session, seat, visit->token);
    order_add(venue, ORDER_ADMIT, seat)->request.as.join.applicant = *visit->applicant;
    return DG_OK;
}

static enum dg_error open_room(struct visit *visit, const struct dg_room_plan *plan) {
    if (!guard_take(visit->server, visit->session->guard, ALLOW_ROOM)) {
        return refuse(visit, DG_RATE_LIMITED, "Too many new rooms from this address.");
    }
    enum dg_error code;
    struct venue *venue = venue_open(visit->server, plan, &code, &visit->problem);
    return venue ? apply_for_seat(visit, venue) : code;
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
                               struct venue **venue, enum dg_role *role) {
    if (!guard_has(server, guard, ALLOW_GUESS)) return DG_RATE_LIMITED;
    *venue = *code ? venue_find_by_code(server, code, role) : NULL;
    const struct cluster_link *cluster = server->cluster;
    if (*venue && (*venue)->mirror && !cluster->is_heard(cluster->context, code)) {
        return DG_ROOM_UNAVAILABLE;
    }
    if (*venue || (*code && is_remote(server, code))) return DG_OK;
    guard_take(server, guard, ALLOW_GUESS);
    return DG_NO_SUCH_ROOM;
}

/* A connection that keeps trying may use only half of its address's wrong guesses, so that its
 * neighbours behind one NAT still get an answer. */
static bool may_guess(struct session *session, const struct guard *guard) {
    enum { SLIPS_FORGIVEN = 3 };
    if (session->guesses >= SLIPS_FORGIVEN)
        return guard_has_half(session->server, guard, ALLOW_GUESS);
    session->guesses++;
    return true;
}

static enum dg_error join(struct visit *visit) {
    struct server *server = visit->server;
    struct session *session = visit->session;
    const struct dg_position *position = &visit->request->as.join.position;
    struct guard *guard = *visit->code && ticket_names(visit, visit->code) ? NULL : session->guard;
    struct venue *venue;
    enum dg_role role = DG_ROLE_SPECTATOR;
    if (!may_guess(session, guard)) return DG_RATE_LIMITED;
    enum dg_error code = find_room(server, guard, visit->code, &venue, &role);
    if (code != DG_OK) return code;
    if (!venue) {
        return server->cluster->join(server->cluster->context, session, visit->request,
                                     visit->code);
    }
    if (role == DG_ROLE_PLAYER) {
        code = check_applicant(visit, venue);
        return code == DG_OK ? apply_for_seat(visit, venue) : code;
    }
    if (hub_is_full(server, DG_ROLE_SPECTATOR) || (server->overloaded && !position->known))
        return DG_SERVER_FULL;
    code = check_newcomer(visit);
    if (code == DG_OK) session_watch(session, venue, position);
    return code;
}

/* A right token is never throttled: 128 bits cannot be guessed, and a neighbour's guesses must not
 * cost a player their seat. */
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
    struct guard *guard = visit->session->guard;
    bool answered = may_guess(visit->session, guard) && guard_take(server, guard, ALLOW_GUESS);
    return answered ? DG_BAD_TOKEN : DG_RATE_LIMITED;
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
    enum dg_error refusal = server->stopping ? DG_SHUTTING_DOWN
                            : hub_is_full(server, DG_ROLE_SPECTATOR) || server->overloaded
                                ? DG_SERVER_FULL
                                : find_room(server, guard, normal, &venue, &role);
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
