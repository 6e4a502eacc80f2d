#include "server/room/seats.h"

#include "server/base/accounts.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/base/timers.h"

#include <utlist.h>

enum { BRIEF_DROP_MS = 5000, PARTY_MS = 30000 };

void seat_set_claims(struct seat *seat, const struct dg_player_claims *claims) {
    free(seat->claims);
    seat->claims = claims->has_data || claims->has_batter_curve
                       ? memcpy(must_allocate(sizeof *claims), claims, sizeof *claims)
                       : NULL;
}

bool seat_claims_data(const struct seat *seat) {
    return seat->claims && seat->claims->has_data;
}

struct seat *seat_create(struct seat_index *index, struct seat **seats, struct room *room,
                         const struct applicant *applicant) {
    const struct seat_keys *keys = &applicant->keys;
    struct seat *seat = must_allocate(sizeof *seat);
    seat->room = room;
    seat->away_since_ms = index->runtime->now_ms;
    seat->account = *applicant->account ? must_have(strdup(applicant->account)) : NULL;
    account_index_put(&index->by_account, &seat->by_account, account_key(applicant->account));
    seat->ticket_expires_s = applicant->ticket_expires_s;
    seat->keys = *keys;
    seat_set_claims(seat, &applicant->claims);
    HASH_ADD(by_token, index->by_token, keys.token, sizeof keys->token, seat);
    if (keys->has_request)
        HASH_ADD(by_request, index->by_request, keys.request, sizeof keys->request, seat);
    DL_APPEND(*seats, seat);
    index->runtime->stats.seats++;
    return seat;
}

void seat_retire(struct seat_index *index, struct seat *seat) {
    assert(!seat->subscriber && !seat->commands_queued);
    if (seat->is_retired) return;
    seat->is_retired = true;
    if (seat->keys.has_request) HASH_DELETE(by_request, index->by_request, seat);
    index->runtime->stats.seats--;
    limiter_count(seat->limiter, HOLDING_SEATS, -1);
    limiter_release(seat->limiter);
}

void seat_destroy(struct seat_index *index, struct seat **seats, struct seat *seat) {
    seat_retire(index, seat);
    HASH_DELETE(by_token, index->by_token, seat);
    account_index_remove(&seat->by_account);
    DL_DELETE(*seats, seat);
    free(seat->account);
    free(seat->claims);
    free(seat);
}

void seat_occupy(struct seat *seat, struct subscriber *subscriber) {
    assert(!seat->subscriber && !subscriber->seat);
    seat->subscriber = subscriber;
    subscriber->seat = seat;
    if (seat->limiter || seat->is_retired) return;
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

static size_t place_of_leave(const struct digest *request) {
    return (request->bytes[0] * 256U + request->bytes[1]) % LEAVES_REMEMBERED;
}

void seat_note_leave(struct seat_index *index, const struct seat *seat) {
    if (!seat->keys.has_request) return;
    index->leaves[place_of_leave(&seat->keys.request)] =
        (struct leave){seat->keys.request, seat->subscriber->serial};
}

bool seats_left_since(const struct seat_index *index, const struct digest *request,
                      const struct subscriber *subscriber) {
    const struct leave *leave = &index->leaves[place_of_leave(request)];
    return leave->serial > subscriber->serial && !memcmp(&leave->request, request, sizeof *request);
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

void seats_note_party(struct seat *seats, struct seat *newcomer, const struct dg_request *request,
                      int64_t now_ms) {
    if (request->type == DG_REQUEST_QUICK_JOIN) {
        newcomer->party_seats = (uint8_t)(request->as.quick_join.seats - 1);
        newcomer->party_ends_ms = now_ms + PARTY_MS;
        return;
    }
    while (seats && !(seats->party_seats && now_ms < seats->party_ends_ms)) seats = seats->next;
    if (seats) seats->party_seats--;
}

/* Sets `changes_ms` to when the answer next changes with time alone. */
static enum attendance attendance_of(const struct seat *seat, const struct runtime *runtime,
                                     const struct dg_room_rules *rules, int64_t *changes_ms) {
    const struct server_limits *limits = &runtime->limits;
    int64_t hold_ms = latest(limits->seat_hold_ms, rules->seat_hold_ms);
    *changes_ms = NEVER;
    if (seat->farewell) return ATTENDANCE_GONE;
    /* One who swung and hung up at once is still there for that swing. */
    if (seat->subscriber || seat->commands_queued) return ATTENDANCE_PRESENT;
    *changes_ms = seat->away_since_ms + earliest(BRIEF_DROP_MS, hold_ms);
    if (seat->just_dropped && runtime->now_ms < *changes_ms) return ATTENDANCE_PRESENT;
    *changes_ms = seat->away_since_ms + (seat->awaited ? limits->absent_ms : 0);
    if (runtime->now_ms < *changes_ms) return ATTENDANCE_AWAITED;
    *changes_ms += hold_ms;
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

int64_t seats_survey(const struct seat *seats, const struct room_state *state,
                     const struct quota *quota, struct room_view *view, const struct seat **cause) {
    const struct dg_match *match = &state->match;
    bool ready[DG_SEATS_MAX] = {0}, idle[DG_SEATS_MAX] = {0};
    int64_t next_ms = NEVER, changes_ms;
    *cause = NULL;
    for (const struct seat *seat = seats; seat; seat = seat->next) {
        int32_t index = dg_team_find(&match->team, seat->player);
        if (index < 0) continue;
        const struct dg_player *player = &match->team.players[index];
        enum attendance attendance =
            attendance_of(seat, quota->runtime, &state->setup->rules.room, &changes_ms);
        next_ms = earliest(next_ms, changes_ms);
        /* A return is never refused, so each absence must be paid for before it is stored. */
        bool holds_others_up = match->phase == DG_PHASE_PLAYING || player->id == match->host;
        if (attendance == ATTENDANCE_ABSENT && player->connected &&
            !may_store(quota, seat, holds_others_up ? RESERVE_NONE : RESERVE_QUARTER, &next_ms)) {
            attendance = ATTENDANCE_PRESENT;
        }
        view->seats[index] = attendance;
        view->ready[index] = player->ready;
        view->idle[index] = player->idle;
        ready[index] = seat->has_wish ? seat->wants_ready : player->ready;
        idle[index] = state_is_idle(state, player->id) && !(player->idle && seat->wakes);
        if (seat->claims && !rules_player_fits(player, seat->claims) &&
            may_store(quota, seat, RESERVE_NONE, &next_ms)) {
            view->claims[index] = seat->claims;
        }
        if (attendance == ATTENDANCE_GONE || view->claims[index] ||
            attendance_is_connected(attendance) != player->connected ||
            (idle[index] != player->idle && may_store(quota, seat, RESERVE_NONE, &next_ms)) ||
            (ready[index] != player->ready && may_store(quota, seat, RESERVE_QUARTER, &next_ms))) {
            *cause = seat;
        }
    }
    /* A roster that is stored anyway carries everyone's wishes. */
    if (*cause) {
        memcpy(view->ready, ready, sizeof ready);
        memcpy(view->idle, idle, sizeof idle);
    }
    return next_ms;
}

struct room *room_of_seat(const struct seat *seat) {
    return seat->room;
}
