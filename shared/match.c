/* The fold of a room's events. */
#include "dinger/match.h"

#include <string.h>

int32_t dg_team_find(const struct dg_team *team, int32_t player_id) {
    for (int32_t seat = 0; seat < team->count; seat++) {
        if (team->players[seat].id == player_id) return seat;
    }
    return -1;
}

static int32_t count_down(int32_t delay_ms, int64_t elapsed_ms) {
    return elapsed_ms >= delay_ms ? 0 : (int32_t)(delay_ms - elapsed_ms);
}

void dg_match_set_time(struct dg_match *match, int64_t at_ms) {
    /* A restarted server's clock may be behind its last event; no delay grows because of that. */
    int64_t elapsed_ms = at_ms > match->at_ms ? at_ms - match->at_ms : 0;
    match->next.opens_in_ms = count_down(match->next.opens_in_ms, elapsed_ms);
    match->next.closes_in_ms = count_down(match->next.closes_in_ms, elapsed_ms);
    match->countdown.starts_in_ms = count_down(match->countdown.starts_in_ms, elapsed_ms);
    match->at_ms = at_ms;
}

void dg_team_copy(struct dg_team *to, const struct dg_team *from) {
    to->count = from->count;
    for (int32_t seat = 0; seat < from->count; seat++) to->players[seat] = from->players[seat];
}

void dg_match_copy(struct dg_match *to, const struct dg_match *from) {
    memmove(to, from, offsetof(struct dg_match, team));
    dg_team_copy(&to->team, &from->team);
}

static void apply_roster(struct dg_match *match, const struct dg_roster *roster) {
    match->host = roster->host;
    match->locked = roster->locked;
    match->count.strikes = roster->strikes;
    dg_team_copy(&match->team, &roster->team);
    match->countdown = roster->countdown;
    if (roster->has_next) match->next = roster->next;
}

static void apply_started(struct dg_match *match, const struct dg_started *started) {
    match->phase = DG_PHASE_PLAYING;
    for (size_t i = 0; i < sizeof match->id; i++) match->id[i] = started->match[i];
    match->host = started->host;
    match->locked = started->locked;
    match->team_score = 0;
    match->turns = 0;
    match->count = (struct dg_count){0, 0};
    match->next = started->next;
    match->countdown = (struct dg_countdown){0};
    dg_team_copy(&match->team, &started->team);
}

int32_t dg_score_add(int32_t total, int32_t points) {
    return total > INT32_MAX - points ? INT32_MAX : total + points;
}

void dg_player_credit(struct dg_player *player, const struct dg_result *result) {
    struct dg_play_summary summary = dg_game(result->game)->summarize(&result->play);
    player->score = dg_score_add(player->score, result->play.score);
    player->turns = dg_score_add(player->turns, 1);
    if (!summary.success) return;
    player->successes = dg_score_add(player->successes, 1);
    /* Rounded to two places, as in a snapshot, so that someone who joins later has the same number.
     */
    double distance_ft = (double)(int64_t)(summary.distance_ft * 100 + 0.5) / 100;
    if (distance_ft > player->longest_ft) player->longest_ft = distance_ft;
}

static void apply_result(struct dg_match *match, const struct dg_result *result) {
    match->team_score = result->team_score;
    match->turns = dg_score_add(match->turns, 1);
    match->count = result->count;
    match->next = result->next;
    int32_t seat = dg_team_find(&match->team, result->player);
    if (seat >= 0) dg_player_credit(&match->team.players[seat], result);
}

static void apply_ended(struct dg_match *match, const struct dg_ended *ended) {
    match->phase = DG_PHASE_ENDED;
    match->team_score = ended->team_score;
    match->next = (struct dg_next){0};
    match->team.count = 0;
    for (int32_t row = 0; row < ended->team.count; row++) {
        const struct dg_player *player = &ended->team.players[row];
        if (!player->left) match->team.players[match->team.count++] = *player;
    }
}

bool dg_match_apply(struct dg_match *match, const struct dg_event *event) {
    if (event->seq != match->seq + 1) return false;
    match->seq = event->seq;
    dg_match_set_time(match, event->at_ms);
    if (event->type == DG_EVENT_ROSTER) apply_roster(match, &event->as.roster);
    if (event->type == DG_EVENT_STARTED) apply_started(match, &event->as.started);
    if (event->type == DG_EVENT_RESULT) apply_result(match, &event->as.result);
    if (event->type == DG_EVENT_ENDED) apply_ended(match, &event->as.ended);
    return true;
}
