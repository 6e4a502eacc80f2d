#include "server/hub/seat.h"

#include "server/hub/audience.h"
#include "server/hub/orders.h"
#include "server/hub/session.h"
#include "server/hub/venue.h"

enum { BRIEF_DROP_MS = 3000 };

struct digest seat_token_digest(const char *token, enum dg_dialect dialect) {
    const char *purpose = dialect == DG_DIALECT_JSON ? "plain token" : "encrypted token";
    return digest_of_texts((const char *[]){purpose, token, NULL});
}

struct seat *seat_find_by_token(struct server *server, const struct digest *token) {
    struct seat *seat;
    HASH_FIND(by_token, server->seats_by_token, token, sizeof *token, seat);
    return seat;
}

struct seat *seat_find_by_request(struct server *server, const struct digest *request) {
    struct seat *seat;
    HASH_FIND(by_request, server->seats_by_request, request, sizeof *request, seat);
    return seat;
}

struct seat *seat_of_player(const struct venue *venue, int32_t player) {
    struct seat *seat = venue->seats;
    while (seat && seat->player != player) seat = seat->next;
    return seat;
}

struct seat *seat_of_account(const struct venue *venue, const char *account) {
    struct seat *seat;
    DL_FOREACH(venue->seats, seat) {
        if (seat->player && seat->account && !strcmp(seat->account, account)) break;
    }
    return seat;
}

struct seat *seat_create(struct venue *venue, const struct seat_keys *keys, const char *account) {
    struct server *server = venue->server;
    struct seat *seat = must_allocate(sizeof *seat);
    seat->venue = venue;
    seat->away_since_ms = server->now_ms;
    seat->account = *account ? must_have(strdup(account)) : NULL;
    seat->keys = *keys;
    HASH_ADD(by_token, server->seats_by_token, keys.token, sizeof keys->token, seat);
    if (keys->has_request) {
        HASH_ADD(by_request, server->seats_by_request, keys.request, sizeof keys->request, seat);
    }
    DL_APPEND(venue->seats, seat);
    server->seat_count++;
    return seat;
}

void seat_charge_to(struct seat *seat, struct guard *guard) {
    if (seat->guard || !guard) return;
    seat->guard = guard_share(guard);
    guard->seats++;
}

void seat_destroy(struct seat *seat, enum dg_error reason) {
    struct server *server = seat->venue->server;
    orders_forget_seat(seat);
    if (seat->session && seat->session->member.venue)
        audience_dismiss(&seat->session->member, reason);
    if (seat->session && seat->player) session_dismiss(seat->session, reason);
    if (seat->session) session_turn_away(seat->session, reason, "");
    HASH_DELETE(by_token, server->seats_by_token, seat);
    if (seat->keys.has_request) HASH_DELETE(by_request, server->seats_by_request, seat);
    DL_DELETE(seat->venue->seats, seat);
    server->seat_count--;
    if (seat->guard) seat->guard->seats--;
    guard_release(server, seat->guard);
    free(seat->account);
    free(seat);
}

void seat_vacate(struct seat *seat, enum dg_error reason) {
    seat->session = NULL;
    seat->away_since_ms = seat->venue->server->now_ms;
    /* One who timed out has been away for long already. */
    seat->present_until_ms =
        seat->away_since_ms +
        (reason == DG_TIMED_OUT
             ? 0
             : earliest(BRIEF_DROP_MS, seat->venue->server->options.limits.seat_hold_ms));
    if (reason != DG_REPLACED) venue_wake(seat->venue);
}

/* Sets `changes_ms` to when the answer next changes with time alone. */
static enum attendance attendance_of(const struct seat *seat, int64_t *changes_ms) {
    const struct server *server = seat->venue->server;
    const struct server_limits *limits = &server->options.limits;
    *changes_ms = NEVER;
    if (seat->farewell) return ATTENDANCE_GONE;
    /* One who swung and hung up at once is still there for that swing. */
    if (seat->session || seat->orders_queued) return ATTENDANCE_PRESENT;
    *changes_ms = seat->present_until_ms;
    if (server->now_ms < *changes_ms) return ATTENDANCE_PRESENT;
    *changes_ms = seat->away_since_ms + (seat->awaited ? limits->absent_ms : 0);
    if (server->now_ms < *changes_ms) return ATTENDANCE_AWAITED;
    *changes_ms += limits->seat_hold_ms;
    return server->now_ms < *changes_ms ? ATTENDANCE_ABSENT : ATTENDANCE_GONE;
}

/* If not, brings `next_ms` forward to when it may. */
static bool may_store(const struct seat *seat, enum reserve reserve, int64_t *next_ms) {
    const struct venue *venue = seat->venue;
    int64_t ready_ms = quota_ready_ms(venue->server, &venue->quota, seat->guard, reserve);
    if (ready_ms <= venue->server->now_ms) return true;
    *next_ms = earliest(*next_ms, ready_ms);
    return false;
}

int64_t seats_survey(const struct venue *venue, struct room_view *view, const struct seat **cause) {
    const struct server *server = venue->server;
    const struct dg_match *match = &venue->room->match;
    *view = (struct room_view){.now_ms = server->now_ms, .audience = venue->audience};
    view->heard_ms = venue->orders ? venue->orders->arrived_ms : hub_arrival_ms(server);
    struct room_view wished = *view;
    int64_t next_ms = NEVER, changes_ms;
    *cause = NULL;
    const struct seat *seat;
    DL_FOREACH(venue->seats, seat) {
        int32_t index = dg_team_find(&match->team, seat->player);
        if (index < 0) continue;
        const struct dg_player *player = &match->team.players[index];
        enum attendance attendance = wished.seats[index] = attendance_of(seat, &changes_ms);
        next_ms = earliest(next_ms, changes_ms);
        bool holds_others_up = match->phase == DG_PHASE_PLAYING || player->id == match->host;
        bool goes = attendance == ATTENDANCE_ABSENT && player->connected;
        bool returns = attendance == ATTENDANCE_PRESENT && !player->connected;
        view->seats[index] = goes ? ATTENDANCE_PRESENT : attendance;
        view->ready[index] = player->ready;
        wished.ready[index] = seat->has_wish ? seat->wants_ready : player->ready;
        if (returns || attendance == ATTENDANCE_GONE ||
            (goes && may_store(seat, holds_others_up ? RESERVE_NONE : RESERVE_QUARTER, &next_ms)) ||
            (wished.ready[index] != player->ready && may_store(seat, RESERVE_QUARTER, &next_ms))) {
            *cause = seat;
        }
    }
    /* A roster that is stored anyway carries everyone's changes. */
    if (*cause) *view = wished;
    return next_ms;
}
