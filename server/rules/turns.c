/* A match from its start to its end: whose turn it is, when, and what a play does to the count. */
#include "server/rules/turns.h"
#include "proto/commitment.h"
#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/timers.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

/* A swing may arrive this long before its turn opens, since clocks and delays are not exact. */
enum { EARLY_ALLOWANCE_MS = 100 };

void decision_clear(struct decision *decision) {
    decision->event_count = decision->admitted = decision->kicked = decision->erased = 0;
    decision->closes = false;
}

void decision_apply(const struct decision *decision, struct room_state *room) {
    if (decision->admitted) state_admit(room, decision->admitted, &decision->identity);
    if (decision->kicked) state_kick(room, decision->kicked);
    if (decision->erased) state_erase(room, decision->erased);
}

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
    struct room_state after = *room;
    if (decision->event_count) state_apply(&after, &decision->events[0]);
    struct dg_ended *ended = &decision_add(decision, room, view, DG_EVENT_ENDED)->as.ended;
    DG_TEXT_COPY(ended->match, after.match.id);
    ended->reason = (int32_t)reason;
    ended->team_score = after.match.team_score;
    ended->team = after.match.team;
    ended->overflow.count = 0;
    for (int32_t i = 0; i < after.leaver_count && ended->overflow.count < DG_SEATS_MAX; i++) {
        struct dg_team *rows = ended->team.count < DG_SEATS_MAX ? &ended->team : &ended->overflow;
        struct dg_player *row = &rows->players[rows->count++];
        *row = after.leavers[i];
        row->left = true;
        row->connected = row->ready = row->idle = false;
    }
    decision->closes |= room->terms->matches_max && room->matches >= room->terms->matches_max;
}

/* Ids rise along the batting order, so this also works from a player who has left. */
static int32_t first_from(const struct room_state *room, const struct dg_team *team,
                          int64_t from_id, bool skips_idle) {
    int32_t first = 0;
    for (int32_t seat = 0; seat < team->count; seat++) {
        int32_t id = team->players[seat].id;
        if (!team->players[seat].connected || (skips_idle && state_is_idle(room, id))) continue;
        if (id >= from_id) return id;
        if (!first) first = id;
    }
    return first;
}

int32_t turn_batter(const struct room_state *room, const struct dg_team *team, int32_t player,
                    bool may_stay) {
    int64_t from_id = (int64_t)player + !may_stay;
    int32_t batter = first_from(room, team, from_id, true);
    return batter ? batter : first_from(room, team, from_id, false);
}

/* A keyed hash, so no seed tells anything of another. It depends on the player's own turns and not
 * on the turn's number, so their luck waits for them. */
static uint64_t seed_for(const struct room_state *room, int32_t player) {
    const struct participant *batter = state_participant(room, player);
    assert(batter);
    uint64_t key[crypto_shorthash_KEYBYTES / sizeof(uint64_t)] = {htole64(room->terms->seed)}, hash;
    if (!room->terms->has_seed) memcpy(key, room->seed_key, sizeof key);
    uint32_t text[] = {htole32(room->matches), htole32(batter - room->participants),
                       htole32(batter->draws)};
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)text, sizeof text, (const uint8_t *)key);
    return be64toh(hash);
}

struct dg_next turn_open(const struct room_state *room, int32_t turn, int32_t player,
                         int32_t opens_in_ms) {
    uint64_t seed = seed_for(room, player);
    return (struct dg_next){.due = true,
                            .turn = turn,
                            .player = player,
                            .seed = room->is_sealed ? dg_seed_commitment(seed) : seed,
                            .opens_in_ms = opens_in_ms,
                            .closes_in_ms = opens_in_ms + room->setup->rules.room.turn_ms,
                            .sealed = room->is_sealed};
}

enum dg_error rules_may_start(const struct room_state *room, int32_t player,
                              struct dg_problem *problem) {
    if (player && player != room->match.host) return DG_NOT_HOST;
    if (room->match.phase == DG_PHASE_PLAYING) return DG_WRONG_PHASE;
    /* Whoever came first must not use up the matches of those who are still on their way. */
    const struct room_terms *terms = room->terms;
    if (!player || terms->host || !terms->matches_max ||
        room->match.team.count >= terms->account_count)
        return DG_OK;
    return dg_refuse(problem, DG_TERMS_FIXED,
                     "Only the organiser can start before all %d accounts are here.",
                     terms->account_count);
}

enum dg_error rules_start(const struct room_state *room, const struct room_view *view,
                          const struct match_plan *plan, struct decision *decision,
                          struct dg_problem *problem) {
    struct room_state begun = *room;
    struct dg_team *team = &begun.match.team;
    team->count = 0;
    for (int32_t seat = 0; seat < room->match.team.count; seat++) {
        struct dg_player player = room->match.team.players[seat];
        player.ready = false;
        player.idle = player.idle && player.id != plan->starter;
        player.score = player.turns = player.successes = 0;
        player.longest_ft = 0;
        if (!plan->is_left_out[seat]) team->players[team->count++] = player;
    }
    begun.setup = &plan->setup;
    state_begin_match(&begun, plan->is_sealed);
    int32_t first = turn_batter(&begun, team, 0, false);
    if (!first) return dg_refuse(problem, DG_WRONG_PHASE, "No player is in the room to bat.");
    if (plan->setup.rules.room.seats < team->count)
        return dg_refuse(problem, DG_BAD_MESSAGE,
                         "rules.seats: %d is fewer than the %d players in the room",
                         plan->setup.rules.room.seats, team->count);
    struct dg_started *started = &decision_add(decision, room, view, DG_EVENT_STARTED)->as.started;
    *started =
        (struct dg_started){.host = dg_team_find(team, room->match.host) < 0 ? 0 : room->match.host,
                            .locked = room->match.locked,
                            .team = *team,
                            .setup = plan->setup,
                            .next = turn_open(&begun, room->last_turn + 1, first, 0),
                            .unranked = (int32_t)plan->unranked};
    DG_TEXT_COPY(started->match, plan->id);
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
    result->has_seed = true;
    result->seed = room->is_sealed ? seed_for(room, room->batter) : room->match.next.seed;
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
        struct room_state after;
        state_copy(&after, room);
        state_apply(&after, &decision->events[0]);
        int32_t batter = turn_batter(&after, &match->team, room->batter, !moves_on);
        int32_t wait_ms = game->summarize(&result->play).landing_ms + rules->pause_ms;
        wait_ms = (int32_t)latest(earliest(wait_ms, rules->show_ms), view->wait_ms_min);
        result->next = turn_open(&after, room->last_turn + 1, batter, wait_ms);
        result->count.strikes = state_participant(&after, batter)->strikes;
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
    if (!match->next.due) return dg_refuse(problem, DG_NOT_YOUR_TURN, "No turn is due.");
    if (player != match->next.player || turn != match->next.turn)
        return dg_refuse(problem, DG_NOT_YOUR_TURN, "Turn %d is due, for player %d.",
                         match->next.turn, match->next.player);
    int64_t wait_ms = match->at_ms + match->next.opens_in_ms - now_ms;
    if (wait_ms <= EARLY_ALLOWANCE_MS) return DG_OK;
    return dg_refuse(problem, DG_TOO_EARLY, "Turn %d opens in %lld ms.", turn, (long long)wait_ms);
}

enum dg_error rules_play(const struct room_state *room, const struct room_view *view,
                         int32_t player, const struct dg_turn_input *input,
                         struct decision *decision, struct dg_problem *problem) {
    const struct dg_game *game = dg_game(room->setup->game);
    if (input->game != room->setup->game)
        return dg_refuse(problem, DG_WRONG_GAME, "This room plays %s: send a %s.", game->name,
                         game->input_name);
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
    game->play(room->setup, traits, &input->input, result->seed, &result->play, &flight);
    finish_result(room, view, result, decision);
    return DG_OK;
}

int64_t rules_deadline_ms(const struct room_state *room, const struct room_view *view) {
    const struct dg_match *match = &room->match;
    int32_t seat = dg_team_find(&match->team, match->next.player);
    if (!match->next.due || seat < 0 || view->seats[seat] != ATTENDANCE_PRESENT) return INT64_MAX;
    return match->at_ms + match->next.closes_in_ms;
}
