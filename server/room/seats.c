#include "server/room/seats.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/timers.h"

#include <utlist.h>

enum { BRIEF_DROP_MS = 3000 };

struct seat *seat_create(struct seat_index *index, struct seat **seats, struct room *room,
                         const struct seat_keys *keys, const char *account) {
    struct seat *seat = must_allocate(sizeof *seat);
    seat->room = room;
    seat->away_since_ms = index->runtime->now_ms;
    seat->account = *account ? must_have(strdup(account)) : NULL;
    seat->keys = *keys;
    HASH_ADD(by_token, index->by_token, keys.token, sizeof keys->token, seat);
    if (keys->has_request)
        HASH_ADD(by_request, index->by_request, keys.request, sizeof keys->request, seat);
    DL_APPEND(*seats, seat);
    index->runtime->stats.seats++;
    return seat;
}

void seat_destroy(struct seat_index *index, struct seat **seats, struct seat *seat) {
    assert(!seat->subscriber && !seat->commands_queued);
    HASH_DELETE(by_token, index->by_token, seat);
    if (seat->keys.has_request) HASH_DELETE(by_request, index->by_request, seat);
    DL_DELETE(*seats, seat);
    index->runtime->stats.seats--;
    limiter_count(seat->limiter, HOLDING_SEATS, -1);
    limiter_release(seat->limiter);
    free(seat->account);
    free(seat);
}

void seat_occupy(struct seat *seat, struct subscriber *subscriber) {
    assert(!seat->subscriber && !subscriber->seat);
    seat->subscriber = subscriber;
    subscriber->seat = seat;
    if (seat->limiter) return;
    seat->limiter = limiter_share(subscriber->limiter);
    limiter_count(seat->limiter, HOLDING_SEATS, 1);
}

void seat_vacate(struct seat *seat, int64_t now_ms, enum dg_error reason) {
    seat->subscriber->seat = NULL;
    seat->subscriber = NULL;
    seat->away_since_ms = now_ms;
    /* One who timed out has been away for long already. */
    seat->just_dropped = reason != DG_TIMED_OUT;
}

struct seat *seat_find_by_token(const struct seat_index *index, const struct digest *token) {
    struct seat *seat;
    HASH_FIND(by_token, index->by_token, token, sizeof *token, seat);
    return seat;
}

struct seat *seat_find_by_request(const struct seat_index *index, const struct digest *request) {
    struct seat *seat;
    HASH_FIND(by_request, index->by_request, request, sizeof *request, seat);
    return seat;
}

struct seat *seat_of_player(struct seat *seats, int32_t player) {
    while (seats && (!player || seats->player != player)) seats = seats->next;
    return seats;
}

struct seat *seat_of_account(struct seat *seats, const char *account) {
    while (seats && !(seats->player && seats->account && !strcmp(seats->account, account)))
        seats = seats->next;
    return seats;
}

/* Sets `changes_ms` to when the answer next changes with time alone. */
static enum attendance attendance_of(const struct seat *seat, const struct runtime *runtime,
                                     int64_t *changes_ms) {
    const struct server_limits *limits = &runtime->limits;
    *changes_ms = NEVER;
    if (seat->farewell) return ATTENDANCE_GONE;
    /* One who swung and hung up at once is still there for that swing. */
    if (seat->subscriber || seat->commands_queued) return ATTENDANCE_PRESENT;
    *changes_ms = seat->away_since_ms + earliest(BRIEF_DROP_MS, limits->seat_hold_ms);
    if (seat->just_dropped && runtime->now_ms < *changes_ms) return ATTENDANCE_PRESENT;
    *changes_ms = seat->away_since_ms + (seat->awaited ? limits->absent_ms : 0);
    if (runtime->now_ms < *changes_ms) return ATTENDANCE_AWAITED;
    *changes_ms += limits->seat_hold_ms;
    return runtime->now_ms < *changes_ms ? ATTENDANCE_ABSENT : ATTENDANCE_GONE;
}

/* If not, brings `next_ms` forward to when it may. */
static bool may_store(const struct quota *quota, const struct seat *seat, enum reserve reserve,
                      int64_t *next_ms) {
    int64_t ready_ms = quota_ready_ms(quota, seat->limiter, reserve);
    if (ready_ms <= quota->runtime->now_ms) return true;
    *next_ms = earliest(*next_ms, ready_ms);
    return false;
}

int64_t seats_survey(const struct seat *seats, const struct dg_match *match,
                     const struct quota *quota, struct room_view *view, const struct seat **cause) {
    struct room_view wished = *view;
    int64_t next_ms = NEVER, changes_ms;
    *cause = NULL;
    for (const struct seat *seat = seats; seat; seat = seat->next) {
        int32_t index = dg_team_find(&match->team, seat->player);
        if (index < 0) continue;
        const struct dg_player *player = &match->team.players[index];
        enum attendance attendance = wished.seats[index] =
            attendance_of(seat, quota->runtime, &changes_ms);
        next_ms = earliest(next_ms, changes_ms);
        bool holds_others_up = match->phase == DG_PHASE_PLAYING || player->id == match->host;
        bool goes = attendance == ATTENDANCE_ABSENT && player->connected;
        bool returns = attendance == ATTENDANCE_PRESENT && !player->connected;
        view->seats[index] = goes ? ATTENDANCE_PRESENT : attendance;
        view->ready[index] = player->ready;
        wished.ready[index] = seat->has_wish ? seat->wants_ready : player->ready;
        if (returns || attendance == ATTENDANCE_GONE ||
            (goes &&
             may_store(quota, seat, holds_others_up ? RESERVE_NONE : RESERVE_QUARTER, &next_ms)) ||
            (wished.ready[index] != player->ready &&
             may_store(quota, seat, RESERVE_QUARTER, &next_ms))) {
            *cause = seat;
        }
    }
    /* A roster that is stored anyway carries everyone's changes. */
    if (*cause) *view = wished;
    return next_ms;
}
