#include "server/session/admission.h"

#include "proto/text.h"
#include "proto/ticket.h"
#include "server/base/accounts.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/timers.h"

#include <sodium.h>
#include <string.h>

enum {
    /* A shorter request id could be guessed, so it counts only from its first address. */
    STRONG_REQUEST_LENGTH = 16,
    CODES_FORGIVEN = 3,
};

struct forwarded {
    struct admission *admission;
    struct client *client; /* NULL once it has gone. */
    struct limiter *limiter;
    struct dg_request request;
};

struct join_attempt {
    struct admission *admission;
    struct client *client;
    struct dg_request *request;
    struct dg_applicant *applicant;
    char code[DG_CODE_BYTES]; /* Normalized; empty unless it is a join. */
    struct dg_ticket ticket;  /* Zero without one. */
    struct seat_keys keys;
    struct identity identity;
    struct dg_problem problem;
};

static void answer(struct client *client, enum dg_error code, const char *message,
                   int32_t request) {
    client->subscriber.kind->answer(&client->subscriber,
                                    &(struct room_answer){code, message, request});
}

static void reply(struct client *client, int32_t type, const void *body) {
    struct message *message = message_create(type, body);
    client->subscriber.kind->deliver(&client->subscriber, message);
    free(message);
}

static bool is_elsewhere(const struct admission *admission, const char *code_or_token) {
    return admission->cluster.forward &&
           strncasecmp(code_or_token, admission->prefix, CODE_PREFIX_LENGTH) != 0;
}

/* Returns whether the cluster has taken the request. */
static bool forward(struct admission *admission, struct client *client,
                    const struct dg_request *request) {
    const struct admission_cluster *cluster = &admission->cluster;
    if (!cluster->forward) return false;
    struct forwarded *forwarded = must_allocate(sizeof *forwarded);
    *forwarded = (struct forwarded){admission, client, client->subscriber.limiter, *request};
    if (!cluster->forward(cluster->context, forwarded, &forwarded->request)) {
        free(forwarded);
        return false;
    }
    limiter_share(forwarded->limiter);
    /* A list is waited for apart, so that the client may enter a room meanwhile. */
    *(request->type == DG_REQUEST_LIST ? &client->listing : &client->entering) = forwarded;
    return true;
}

/* ---- Limits ---- */

/* Spectators are turned away first: the last twentieth of the places is kept for players. Nobody
 * who is in is put out for a newcomer. */
bool admission_has_place(const struct admission *admission, enum dg_role role) {
    int32_t places = admission->runtime->limits.members_max;
    return runtime_members(admission->runtime) <
           (role == DG_ROLE_PLAYER ? places : places - places / 20);
}

/* Seats are counted too, or one connection could hold any number by resuming each in turn. */
static enum dg_error check_newcomer(struct join_attempt *attempt, enum dg_role role) {
    const struct runtime *runtime = attempt->admission->runtime;
    struct limiter *limiter = attempt->client->subscriber.limiter;
    int32_t most = runtime->limits.address_connections_max;
    if (!attempt->client->subscriber.only_watches &&
        !(limiter_holds_at_most(limiter, HOLDING_CONNECTIONS, most) &&
          (role != DG_ROLE_PLAYER || limiter_holds_at_most(limiter, HOLDING_SEATS, most - 1)))) {
        return dg_refuse(&attempt->problem, DG_RATE_LIMITED,
                         "Too many connections or seats from this address.");
    }
    return !runtime->overloaded && admission_has_place(attempt->admission, role) ? DG_OK
                                                                                 : DG_SERVER_FULL;
}

/* ---- Tickets ---- */

bool admission_verify_ticket(const struct admission *admission, const char *text,
                             struct dg_ticket *ticket, struct dg_problem *problem) {
    return dg_ticket_verify(text, admission->ticket_secret, admission->ticket_secret_length,
                            runtime_unix_ms(admission->runtime) / 1000, ticket, problem);
}

static bool is_ticket_for(const struct dg_ticket *ticket, const char *code) {
    char named[DG_CODE_BYTES];
    return code_normalize(ticket->room, named) && !sodium_memcmp(named, code, sizeof named);
}

/* `named` is NULL for a room that its holder did not name. */
static bool gives_seat(const struct dg_ticket *ticket, const struct room_info *named,
                       struct dg_problem *problem) {
    if (ticket->role == DG_TICKET_SPECTATOR)
        return dg_problem_set(problem, "ticket: is for a spectator");
    return !*ticket->room ||
           (named &&
            (is_ticket_for(ticket, named->code) || is_ticket_for(ticket, named->watch_code))) ||
           dg_problem_set(problem, "ticket: is for another room");
}

bool admission_renew_ticket(const struct admission *admission, struct seat *seat, const char *text,
                            struct dg_problem *problem) {
    struct dg_ticket ticket;
    if (!admission->ticket_secret) return true;
    return admission_verify_ticket(admission, text, &ticket, problem) &&
           gives_seat(&ticket, room_info(room_of_seat(seat)), problem) &&
           room_renew_ticket(seat, &ticket, problem);
}

static bool read_ticket(struct join_attempt *attempt) {
    const struct admission *admission = attempt->admission;
    if (!admission->ticket_secret || !*attempt->applicant->ticket) return true;
    if (!admission_verify_ticket(admission, attempt->applicant->ticket, &attempt->ticket,
                                 &attempt->problem)) {
        attempt->ticket = (struct dg_ticket){0};
        return false;
    }
    if (*attempt->ticket.name) DG_TEXT_COPY(attempt->applicant->name, attempt->ticket.name);
    dg_player_claims_apply(&attempt->ticket.player, attempt->applicant->data,
                           &attempt->applicant->traits);
    return true;
}

static enum dg_error check_applicant(struct join_attempt *attempt, const struct room_info *named) {
    const struct dg_ticket *ticket = &attempt->ticket;
    if (attempt->admission->ticket_secret && !*ticket->subject) {
        return dg_refuse(&attempt->problem, DG_BAD_TICKET,
                         "ticket: this server gives no seat without one");
    }
    if (!gives_seat(ticket, named, &attempt->problem)) return DG_BAD_TICKET;
    if (!*attempt->applicant->name)
        return dg_refuse(&attempt->problem, DG_BAD_MESSAGE, "name: is missing");
    if (!name_is_visible(attempt->applicant->name))
        return dg_refuse(&attempt->problem, DG_BAD_MESSAGE, "name: has no character that shows");
    return check_newcomer(attempt, DG_ROLE_PLAYER);
}

/* ---- Tokens ---- */

/* A token is bound to its dialect, so one issued under encryption is useless in the clear. */
static struct digest digest_of_token(const struct client *client, const char *token) {
    return digest_of_texts((const char *[]){
        client->subscriber.reads_binary ? "encrypted token" : "plain token", token, NULL});
}

static void digest_request(struct join_attempt *attempt) {
    const struct subscriber *subscriber = &attempt->client->subscriber;
    const char *id = attempt->applicant->request;
    attempt->keys.has_request = *id != '\0';
    if (!attempt->keys.has_request) return;
    char from[ADDRESS_TEXT_BYTES] = "";
    if (strlen(id) < STRONG_REQUEST_LENGTH) ip_format(&subscriber->address->ip, from);
    attempt->keys.request = digest_of_texts((const char *[]){
        "request", subscriber->reads_binary ? "encrypted" : "plain", from, attempt->code,
        attempt->applicant->name, attempt->ticket.subject, id, NULL});
}

/* The token of a request with an id follows from that id, so a repeat gets the same token although
 * the server has kept neither. */
static void make_token(struct join_attempt *attempt, const struct room *room) {
    struct digest secret;
    if (attempt->keys.has_request) {
        char salt[2 * SECRET_BYTES + 1], request[2 * SECRET_BYTES + 1];
        struct room_state state;
        room_get_state(room, &state);
        secret_format(state.seed_key, salt);
        secret_format(attempt->keys.request.bytes, request);
        secret = digest_of_texts(
            (const char *[]){"token", salt, request, attempt->applicant->request, NULL});
    } else {
        randombytes_buf(&secret, sizeof secret);
    }
    char *token = attempt->client->subscriber.token;
    secret_format(secret.bytes, mempcpy(token, attempt->admission->prefix, CODE_PREFIX_LENGTH));
    attempt->keys.token = digest_of_token(attempt->client, token);
}

/* ---- The ways in ---- */

/* Returns whether the request is a repeat of one that has a seat, or has given one up. */
static bool repeat_request(struct join_attempt *attempt) {
    digest_request(attempt);
    if (!attempt->keys.has_request) return false;
    const struct rooms *rooms = directory_rooms(attempt->admission->directory);
    struct subscriber *subscriber = &attempt->client->subscriber;
    if (rooms_left_since(rooms, &attempt->keys.request, subscriber)) {
        subscriber->kind->dismiss(subscriber, DG_REPLACED);
        return true;
    }
    struct seat *seat = rooms_find_seat_by_request(rooms, &attempt->keys.request);
    if (!seat) return false;
    make_token(attempt, room_of_seat(seat));
    if (*attempt->ticket.subject) {
        admission_renew_ticket(attempt->admission, seat, attempt->applicant->ticket,
                               &attempt->problem);
    }
    room_return_to_seat(seat, subscriber, &(struct dg_position){.known = false});
    return true;
}

static enum dg_error apply_for_seat(struct join_attempt *attempt, struct room *room) {
    make_token(attempt, room);
    struct applicant applicant = {attempt->keys, attempt->ticket.subject, attempt->ticket.expires_s,
                                  attempt->identity, attempt->ticket.player};
    room_apply_for_seat(room, &attempt->client->subscriber, &applicant, attempt->request);
    return DG_OK;
}

static enum dg_error open_room(struct join_attempt *attempt, const struct room_request *asked) {
    struct limiter *limiter = attempt->client->subscriber.limiter;
    if (!limiter_has(limiter, LIMIT_ROOMS, 1, RESERVE_NONE)) {
        return dg_refuse(&attempt->problem, DG_RATE_LIMITED,
                         "Too many new rooms from this address.");
    }
    enum dg_error code;
    struct room *room =
        room_open(directory_rooms(attempt->admission->directory), asked, &code, &attempt->problem);
    if (!room) return code;
    limiter_charge(limiter, LIMIT_ROOMS, 1, RESERVE_NONE);
    return apply_for_seat(attempt, room);
}

static enum dg_error create(struct join_attempt *attempt) {
    const struct dg_create *asked = &attempt->request->as.create;
    if (!asked->stay && forward(attempt->admission, attempt->client, attempt->request))
        return DG_OK;
    enum dg_error code = check_applicant(attempt, NULL);
    return code == DG_OK ? open_room(attempt, &(struct room_request){asked->plan}) : code;
}

static enum dg_error quick_join(struct join_attempt *attempt) {
    const struct dg_quick_join *asked = &attempt->request->as.quick_join;
    struct room *room =
        directory_find_open(attempt->admission->directory, asked, &attempt->identity);
    bool is_best = room && (*asked->room || room_vacancy(room).appeal == APPEAL_LOBBY);
    if (!is_best && !asked->stay && forward(attempt->admission, attempt->client, attempt->request))
        return DG_OK;
    if (!room && *asked->room) return DG_NO_SUCH_ROOM;
    enum dg_error code = check_applicant(attempt, NULL);
    if (code != DG_OK) return code;
    if (room) return apply_for_seat(attempt, room);
    struct room_request wanted = {{.game = asked->game, .is_public = true}, asked->seats};
    DG_TEXT_COPY(wanted.plan.choices.park, asked->park);
    DG_TEXT_COPY(wanted.plan.tag, asked->tag);
    return open_room(attempt, &wanted);
}

/* Every spectator comes through here. One who is coming back is not counted as a newcomer. */
static enum dg_error watch(struct join_attempt *attempt, struct room *room) {
    const struct admission *admission = attempt->admission;
    const struct dg_position *position = &attempt->request->as.join.position;
    const struct room_info *info = room_info(room);
    if (info->is_closed && !position->known) return DG_NO_SUCH_ROOM;
    if (info->is_mirror &&
        !admission->cluster.is_heard(admission->cluster.context, info->watch_code)) {
        return DG_ROOM_UNAVAILABLE;
    }
    bool comes_back = position->known &&
                      (position->epoch == info->epoch || position->epoch == info->previous_epoch);
    enum dg_error code = !comes_back ? check_newcomer(attempt, DG_ROLE_SPECTATOR)
                         : admission_has_place(admission, DG_ROLE_SPECTATOR) ? DG_OK
                                                                             : DG_SERVER_FULL;
    attempt->client->subscriber.wants_relays = attempt->request->as.join.relays;
    if (code == DG_OK) room_watch(room, &attempt->client->subscriber, position);
    return code;
}

/* An address that has used up its wrong guesses gets no answer about any code: an answer for the
 * right ones would make the limit pointless. */
static enum dg_error join(struct join_attempt *attempt) {
    struct client *client = attempt->client;
    struct dg_join *asked = &attempt->request->as.join;
    const char *code = attempt->code;
    struct limiter *limiter =
        *code && is_ticket_for(&attempt->ticket, code) ? NULL : client->subscriber.limiter;
    /* Those who keep trying, and those who return to rooms that may be long gone, use only half of
     * the guesses, so that their neighbours behind one NAT still get an answer. */
    bool keeps_trying = client->subscriber.codes_tried == CODES_FORGIVEN;
    client->subscriber.codes_tried += !keeps_trying;
    if (!limiter_may_guess(limiter, code,
                           keeps_trying || asked->position.known ? RESERVE_HALF : RESERVE_NONE)) {
        return DG_RATE_LIMITED;
    }
    enum dg_role role;
    struct room *room =
        *code ? directory_find_by_code(attempt->admission->directory, code, &role) : NULL;
    if (!room) {
        /* Another node's code is charged at once too, since many may be asked before one is
         * answered. */
        limiter_charge_guess(limiter, code);
        DG_TEXT_COPY(asked->code, code);
        return *code && is_elsewhere(attempt->admission, code) &&
                       forward(attempt->admission, client, attempt->request)
                   ? DG_OK
                   : DG_NO_SUCH_ROOM;
    }
    if (role == DG_ROLE_SPECTATOR) return watch(attempt, room);
    /* A player code in a link would be shared with every viewer, so it opens no page. */
    enum dg_error refusal = client->subscriber.only_watches
                                ? DG_NO_SUCH_ROOM
                                : check_applicant(attempt, room_info(room));
    return refusal == DG_OK ? apply_for_seat(attempt, room) : refusal;
}

/* A wrong token is not counted as a guess, since 128 bits cannot be guessed. */
static enum dg_error resume(struct join_attempt *attempt) {
    struct client *client = attempt->client;
    const struct dg_resume *asked = &attempt->request->as.resume;
    struct digest digest = digest_of_token(client, asked->token);
    struct seat *seat =
        rooms_find_seat_by_token(directory_rooms(attempt->admission->directory), &digest);
    if (seat) {
        DG_TEXT_COPY(client->subscriber.token, asked->token);
        if (*asked->ticket)
            admission_renew_ticket(attempt->admission, seat, asked->ticket, &attempt->problem);
        room_return_to_seat(seat, &client->subscriber, &asked->position);
        return DG_OK;
    }
    bool may_be_elsewhere = strlen(asked->token) == DG_TOKEN_BYTES - 1 &&
                            is_elsewhere(attempt->admission, asked->token);
    return may_be_elsewhere && forward(attempt->admission, client, attempt->request) ? DG_OK
                                                                                     : DG_BAD_TOKEN;
}

static enum dg_error admit(struct join_attempt *attempt) {
    struct dg_request *request = attempt->request;
    if (attempt->admission->runtime->stopping) return DG_SHUTTING_DOWN;
    if (request->type == DG_REQUEST_RESUME) return resume(attempt);
    bool is_join = request->type == DG_REQUEST_JOIN;
    if (is_join && !code_normalize(request->as.join.code, attempt->code)) attempt->code[0] = '\0';
    /* A spectator who comes back may hold a ticket that has since expired, and needs none. */
    if (!read_ticket(attempt) && !(is_join && request->as.join.position.known))
        return DG_BAD_TICKET;
    attempt->problem.text[0] = '\0';
    int64_t key = account_key(attempt->ticket.subject);
    account_index_put(&attempt->admission->clients, &attempt->client->by_account, key);
    if (banned_accounts_have(&attempt->admission->banned, key))
        return dg_refuse(&attempt->problem, DG_BANNED, "This account is banned.");
    if (repeat_request(attempt)) return DG_OK;
    const struct subscriber *subscriber = &attempt->client->subscriber;
    if (!attempt->client->subscriber.only_watches) {
        const struct ip *ip = &subscriber->address->ip;
        attempt->identity = identity_create(attempt->ticket.subject, attempt->applicant->name, ip,
                                            !subscriber->limiter || ip_is_loopback(ip));
    }
    if (is_join) return join(attempt);
    return request->type == DG_REQUEST_CREATE ? create(attempt) : quick_join(attempt);
}

void admission_enter(struct admission *admission, struct client *client,
                     struct dg_request *request) {
    assert(!client_is_inside(client));
    struct join_attempt attempt = {admission, client, request, &request->as.join.applicant};
    enum dg_error code = admit(&attempt);
    if (code != DG_OK) answer(client, code, attempt.problem.text, request->type);
}

enum dg_error admission_list(struct admission *admission, struct client *client,
                             const struct dg_request *request) {
    if (client->listing) return DG_RATE_LIMITED;
    if (forward(admission, client, request)) return DG_OK;
    struct dg_rooms rooms;
    directory_list_public(admission->directory, &request->as.list, &rooms);
    reply(client, DG_REPLY_ROOMS, &rooms);
    return DG_OK;
}

void admission_set_banned(struct admission *admission, int64_t account_key, bool is_banned) {
    if (!banned_accounts_set(&admission->banned, account_key, is_banned) || !is_banned) return;
    rooms_remove_banned(directory_rooms(admission->directory), account_key);
    for (struct account_link *link;
         (link = account_index_find(&admission->clients, account_key));) {
        struct subscriber *subscriber = &CONTAINER_OF(link, struct client, by_account)->subscriber;
        subscriber->kind->dismiss(subscriber, DG_BANNED);
    }
}

bool client_is_inside(const struct client *client) {
    return client->subscriber.broadcast || client->subscriber.seat || client->entering;
}

void client_leave(struct client *client, enum dg_error reason) {
    if (client->entering) client->entering->client = NULL;
    if (client->listing) client->listing->client = NULL;
    client->entering = client->listing = NULL;
    account_index_remove(&client->by_account);
    room_unsubscribe(&client->subscriber, reason);
}

/* ---- Requests that come back from other nodes ---- */

const struct dg_request *forwarded_request(const struct forwarded *forwarded) {
    return &forwarded->request;
}

/* Frees the request, and returns a copy. The guess that a join cost is given back unless it was
 * wrong. */
static struct forwarded finish(struct forwarded *forwarded, bool was_wrong) {
    struct forwarded copy = *forwarded;
    free(forwarded);
    if (copy.client)
        *(copy.request.type == DG_REQUEST_LIST ? &copy.client->listing : &copy.client->entering) =
            NULL;
    if (copy.request.type == DG_REQUEST_JOIN && !was_wrong)
        limiter_refund_guess(copy.limiter, copy.request.as.join.code);
    limiter_release(copy.limiter);
    return copy;
}

void forwarded_refuse(struct forwarded *forwarded, enum dg_error code) {
    struct forwarded done = finish(forwarded, code == DG_NO_SUCH_ROOM);
    if (done.client) answer(done.client, code, "", done.request.type);
}

void forwarded_redirect(struct forwarded *forwarded, const struct dg_node_address *node) {
    struct client *client = finish(forwarded, false).client;
    if (client && client->subscriber.only_watches) {
        answer(client, DG_NO_SUCH_ROOM, "", DG_REQUEST_JOIN);
    } else if (client) {
        reply(client, DG_REPLY_REDIRECT, node);
    }
}

void forwarded_list(struct forwarded *forwarded, const struct dg_rooms *rooms) {
    struct client *client = finish(forwarded, false).client;
    if (client) reply(client, DG_REPLY_ROOMS, rooms);
}

void forwarded_watch(struct forwarded *forwarded, struct room *mirror) {
    struct forwarded done = finish(forwarded, false);
    if (!done.client) return;
    struct join_attempt attempt = {done.admission, done.client, &done.request};
    enum dg_error code = watch(&attempt, mirror);
    if (code != DG_OK) answer(done.client, code, attempt.problem.text, DG_REQUEST_JOIN);
}

void forwarded_stay(struct forwarded *forwarded) {
    struct forwarded done = finish(forwarded, false);
    *(done.request.type == DG_REQUEST_CREATE ? &done.request.as.create.stay
                                             : &done.request.as.quick_join.stay) = true;
    if (done.client) admission_enter(done.admission, done.client, &done.request);
}
