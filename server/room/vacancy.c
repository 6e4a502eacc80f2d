#include "server/room/vacancy.h"

#include "server/base/timers.h"

/* Nobody can swing in less than the first, or wants to wait the second between turns. */
enum { PLAYABLE_TURN_MS_MIN = 2000, PLAYABLE_WAIT_MS_MAX = 60000 };

static int64_t wait_ms(const struct dg_room_rules *rules) {
    return earliest(rules->pause_ms, rules->show_ms);
}

/* The operator's own pace counts as playable, whatever it is. */
static bool is_playable(const struct dg_setup *setup, const struct catalog *catalog) {
    const struct dg_room_rules *rules = &setup->rules.room,
                               *standard = &catalog_at(catalog, setup->game, 0)->rules.room;
    return rules->turn_ms >= earliest(PLAYABLE_TURN_MS_MIN, standard->turn_ms) &&
           wait_ms(rules) <= latest(PLAYABLE_WAIT_MS_MAX, wait_ms(standard));
}

/* When the open turn will have kept the team waiting too long, or NEVER. */
static int64_t stalls_ms(const struct room_state *state) {
    const struct dg_match *match = &state->match;
    int64_t spare_ms = state->setup->rules.room.turn_ms - PLAYABLE_WAIT_MS_MAX;
    return match->next.due && spare_ms > 0 ? match->at_ms + match->next.closes_in_ms - spare_ms
                                           : NEVER;
}

static enum appeal appeal_of(const struct room_state *state, bool is_empty) {
    const struct dg_match *match = &state->match;
    const struct dg_room_rules *rules = &state->setup->rules.room;
    if (is_empty) return APPEAL_EMPTY_LOBBY;
    if (match->phase != DG_PHASE_PLAYING) return APPEAL_LOBBY;
    bool is_young = 2 * match->count.outs < rules->outs && 2 * match->turns < rules->turns_max;
    return is_young ? APPEAL_YOUNG_MATCH : APPEAL_LATE_MATCH;
}

struct vacancy vacancy_of(const struct room_state *state, const struct seat *seats,
                          const struct quota *quota, const struct catalog *catalog) {
    int64_t now_ms = quota->runtime->now_ms;
    int32_t free_seats = rules_free_seats(state);
    bool has_company = false;
    for (const struct seat *seat = seats; seat; seat = seat->next) {
        free_seats -= !seat->player + (now_ms < seat->party_ends_ms ? seat->party_seats : 0);
        has_company |= seat->subscriber && !state_is_idle(state, seat->player);
    }
    if (free_seats <= 0 || (seats && !has_company) || now_ms < quota_admits_ms(quota) ||
        now_ms >= stalls_ms(state) || !is_playable(state->setup, catalog)) {
        return (struct vacancy){APPEAL_NONE};
    }
    return (struct vacancy){appeal_of(state, !seats), free_seats};
}

int64_t vacancy_changes_ms(const struct room_state *state, const struct seat *seats,
                           const struct quota *quota) {
    int64_t now_ms = quota->runtime->now_ms, admits_ms = quota_admits_ms(quota);
    int64_t next_ms = admits_ms > now_ms ? admits_ms : NEVER;
    if (stalls_ms(state) > now_ms) next_ms = earliest(next_ms, stalls_ms(state));
    for (; seats; seats = seats->next) {
        if (seats->party_seats && seats->party_ends_ms > now_ms)
            next_ms = earliest(next_ms, seats->party_ends_ms);
    }
    return next_ms;
}
