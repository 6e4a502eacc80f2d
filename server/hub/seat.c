#include "server/hub/seat.h"

#include "server/hub/orders.h"
#include "server/hub/session.h"
#include "server/hub/venue.h"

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

void seat_destroy(struct seat *seat, enum dg_error reason) {
    struct server *server = seat->venue->server;
    orders_forget_seat(seat);
    if (seat->session && seat->player) session_dismiss(seat->session, reason);
    if (seat->session) session_turn_away(seat->session, reason, "");
    HASH_DELETE(by_token, server->seats_by_token, seat);
    if (seat->keys.has_request) HASH_DELETE(by_request, server->seats_by_request, seat);
    DL_DELETE(seat->venue->seats, seat);
    server->seat_count--;
    free(seat->account);
    free(seat);
}

void seat_vacate(struct seat *seat, enum dg_error reason) {
    seat->session = NULL;
    seat->away_since_ms = seat->venue->server->now_ms;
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
    *changes_ms = seat->away_since_ms + (seat->awaited ? limits->absent_ms : 0);
    if (server->now_ms < *changes_ms) return ATTENDANCE_AWAITED;
    *changes_ms += limits->seat_hold_ms;
    return server->now_ms < *changes_ms ? ATTENDANCE_ABSENT : ATTENDANCE_GONE;
}

int64_t seats_survey(const struct venue *venue, struct room_view *view) {
    *view = (struct room_view){.now_ms = venue->server->now_ms, .audience = venue->audience};
    int64_t next_ms = NEVER, changes_ms;
    const struct seat *seat;
    DL_FOREACH(venue->seats, seat) {
        int32_t index = dg_team_find(&venue->room->match.team, seat->player);
        if (index < 0) continue;
        view->seats[index] = attendance_of(seat, &changes_ms);
        next_ms = earliest(next_ms, changes_ms);
    }
    return next_ms;
}
