/* A match from its start to its end: whose turn it is, when, and what a play does to the count. */
#include "server/rules/turns.h"
#include "proto/text.h"
#include "server/base/assertion.h"

#include <sodium.h>
#include <string.h>

/* A swing may arrive this long before its turn opens, since clocks and delays are not exact. */
enum { EARLY_ALLOWANCE_MS = 100 };

struct dg_event *decision_add(struct decision *decision, const struct room_state *room,
                              const struct room_view *view, enum dg_event_type type) {
    assert(decision->event_count < (int32_t)DG_COUNT_OF(decision->events));
    struct dg_event *event = &decision->events[decision->event_count++];
    event->type = (int32_t)type;
    event->seq = room->match.seq + decision->event_count;
    event->at_ms = view->now_ms;
    return event;
}

void decision_end_match(struct decision *decision, const struct room_state *room,
                        const struct room_view *view, enum dg_end_reason reason) {
    struct dg_match match;
    dg_match_copy(&match, &room->match);
    if (decision->event_count) dg_match_apply(&match, &decision->events[0]);
    struct dg_ended *ended = &decision_add(decision, room, view, DG_EVENT_ENDED)->as.ended;
    DG_TEXT_COPY(ended->match, match.id);
    ended->reason = (int32_t)reason;
    ended->team_score = match.team_score;
    dg_team_copy(&ended->team, &match.team);
}

/* Ids rise in joining order, so this also works for a player who has left. */
int32_t turn_player_after(const struct dg_team *team, int32_t player) {
    int32_t first = 0;
    for (int32_t seat = 0; seat < team->count; seat++) {
        if (!team->players[seat].connected) continue;
        if (team->players[seat].id > player) return team->players[seat].id;
        if (!first) first = team->players[seat].id;
    }
    return first;
}

/* A keyed hash, so no seed tells anything of a later one, and a reopened turn keeps its own. */
static uint64_t turn_seed(const struct room_state *room, int32_t turn) {
    uint8_t number[4], hash[crypto_shorthash_BYTES];
    for (int i = 0; i < 4; i++) number[i] = (uint8_t)(turn >> 8 * i);
    crypto_shorthash(hash, number, sizeof number, room->seed_key);
    uint64_t seed = 0;
    for (size_t i = 0; i < sizeof hash; i++) seed = seed << 8 | hash[i];
    return seed;
}

struct dg_next turn_open(const struct room_state *room, const struct dg_room_rules *rules,
                         int32_t turn, int32_t player, int32_t opens_in_ms) {
    return (struct dg_next){.due = true,
                            .turn = turn,
                            .player = player,
                            .seed = turn_seed(room, turn),
                            .opens_in_ms = opens_in_ms,
                            .closes_in_ms = opens_in_ms + rules->turn_ms};
}

enum dg_error rules_may_start(const struct room_state *room, int32_t player) {
    if (player != room->match.host) return DG_NOT_HOST;
    return room->match.phase == DG_PHASE_PLAYING ? DG_WRONG_PHASE : DG_OK;
}

enum dg_error rules_start(const struct room_state *room, const struct room_view *view,
                          const struct dg_setup *setup, const char *match_id,
                          struct decision *decision, struct dg_problem *problem) {
    const struct dg_team *team = &room->match.team;
    int32_t first = turn_player_after(team, 0);
    if (!first) return DG_WRONG_PHASE;
    if (setup->rules.room.seats < team->count) {
        dg_problem_set(problem, "rules.seats: %d is fewer than the %d players in the room",
                       setup->rules.room.seats, team->count);
        return DG_BAD_MESSAGE;
    }
    struct dg_started *started = &decision_add(decision, room, view, DG_EVENT_STARTED)->as.started;
    DG_TEXT_COPY(started->match, match_id);
    started->host = room->match.host;
    started->locked = room->match.locked;
    started->setup = *setup;
    started->next = turn_open(room, &setup->rules.room, room->last_turn + 1, first, 0);
    dg_team_copy(&started->team, team);
    for (int32_t seat = 0; seat < team->count; seat++) {
        struct dg_player *player = &started->team.players[seat];
        player->ready = false;
        player->score = player->turns = player->successes = 0;
        player->longest_ft = 0;
    }
    return DG_OK;
}

static struct dg_result *begin_result(const struct room_state *room, const struct room_view *view,
                                      struct decision *decision) {
    struct dg_result *result = &decision_add(decision, room, view, DG_EVENT_RESULT)->as.result;
    memset(result, 0, sizeof *result);
    result->game = room->setup->game;
    result->sim_version = DG_SIM_VERSION;
    result->turn = room->last_turn;
    result->player = room->batter;
    result->audience = view->audience;
    return result;
}

/* Counts the play in `result`, then opens the next turn or ends the match. */
static void finish_result(const struct room_state *room, const struct room_view *view,
                          struct dg_result *result, struct decision *decision) {
    const struct dg_game *game = dg_game(room->setup->game);
    const struct dg_room_rules *rules = &room->setup->rules.room;
    const struct dg_match *match = &room->match;
    result->team_score = dg_score_add(match->team_score, result->play.score);
    result->count = match->count;
    bool moves_on = game->count(&result->count, result->play.outcome);

    if (result->count.outs >= rules->outs) {
        decision_end_match(decision, room, view, DG_END_OUTS);
    } else if (match->turns + 1 >= rules->turns_max) {
        decision_end_match(decision, room, view, DG_END_TURNS);
    } else {
        int32_t batter = moves_on ? turn_player_after(&match->team, room->batter) : room->batter;
        int32_t wait_ms = game->summarize(&result->play).landing_ms + rules->pause_ms;
        result->next = turn_open(room, rules, room->last_turn + 1, batter,
                                 wait_ms < rules->show_ms ? wait_ms : rules->show_ms);
    }
}

void turn_forfeit(const struct room_state *room, const struct room_view *view,
                  struct decision *decision) {
    struct dg_result *result = begin_result(room, view, decision);
    result->timed_out = true;
    result->play.outcome = dg_game(room->setup->game)->forfeit_outcome;
    finish_result(room, view, result, decision);
}

static enum dg_error check_turn(const struct dg_match *match, int64_t now_ms, int32_t player,
                                int32_t turn, struct dg_problem *problem) {
    if (!match->next.due) {
        dg_problem_set(problem, "No turn is due.");
        return DG_NOT_YOUR_TURN;
    }
    if (player != match->next.player || turn != match->next.turn) {
        dg_problem_set(problem, "Turn %d is due, for player %d.", match->next.turn,
                       match->next.player);
        return DG_NOT_YOUR_TURN;
    }
    int64_t wait_ms = match->at_ms + match->next.opens_in_ms - now_ms;
    if (wait_ms <= EARLY_ALLOWANCE_MS) return DG_OK;
    dg_problem_set(problem, "Turn %d opens in %lld ms.", turn, (long long)wait_ms);
    return DG_TOO_EARLY;
}

enum dg_error rules_play(const struct room_state *room, const struct room_view *view,
                         int32_t player, const struct dg_turn_input *input,
                         struct decision *decision, struct dg_problem *problem) {
    const struct dg_game *game = dg_game(room->setup->game);
    if (input->game != room->setup->game) {
        dg_problem_set(problem, "This room plays %s: send a %s.", game->name, game->input_name);
        return DG_WRONG_GAME;
    }
    struct dg_objection invalid;
    if (!game->check_input(room->setup, &input->input, &invalid)) {
        dg_problem_from_validation_error(problem, &invalid);
        return DG_BAD_MESSAGE;
    }
    const struct dg_match *match = &room->match;
    enum dg_error code = check_turn(match, view->now_ms, player, input->turn, problem);
    if (code != DG_OK) return code;

    struct dg_result *result = begin_result(room, view, decision);
    DG_TEXT_COPY(result->data, input->data);
    const struct dg_traits *traits =
        &match->team.players[dg_team_find(&match->team, player)].traits;
    struct dg_flight flight;
    game->play(room->setup, traits, &input->input, match->next.seed, &result->play, &flight);
    finish_result(room, view, result, decision);
    return DG_OK;
}

int64_t rules_deadline_ms(const struct room_state *room, const struct room_view *view) {
    const struct dg_match *match = &room->match;
    int32_t seat = dg_team_find(&match->team, match->next.player);
    if (!match->next.due || seat < 0 || view->seats[seat] != ATTENDANCE_PRESENT) return INT64_MAX;
    return match->at_ms + match->next.closes_in_ms;
}
