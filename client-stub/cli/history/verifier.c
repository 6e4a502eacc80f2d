#include "client-stub/cli/history/verifier.h"

#include "proto/commitment.h"
#include "proto/json.h"
#include "proto/messages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What dg_path_fit promises. */
#define PATH_ERROR_M_MAX 0.05

enum { PLAY_JSON_BYTES_MAX = 4096 };

static bool agree(const char *what, int64_t recorded, int64_t expected,
                  struct dg_problem *problem) {
    return recorded == expected ||
           dg_problem_set(problem, "%s is %" PRId64 " and should be %" PRId64, what, recorded,
                          expected);
}

/* A path with very many rebounds is fitted less closely, to keep within its bytes. */
static bool is_our_fit(const struct dg_path *path, const struct dg_flight *flight) {
    struct dg_path ours;
    dg_path_fit(flight, &ours);
    return ours.length == path->length && !memcmp(ours.bytes, path->bytes, (size_t)ours.length);
}

/* By distance and not by bytes, since a better fit needs no new simulation version. */
static bool path_follows(const struct dg_path *path, const struct dg_flight *flight) {
    struct dg_flight drawn;
    if (!dg_path_expand(path, &drawn) || drawn.steps != flight->steps) return false;
    for (int32_t step = 0; step <= flight->steps; step++) {
        struct dg_vec3 a = drawn.points[step], b = flight->points[step];
        double x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
        if (sqrt(x * x + y * y + z * z) > PATH_ERROR_M_MAX) return is_our_fit(path, flight);
    }
    return true;
}

static void describe(const struct dg_play *play, int32_t game, char text[PLAY_JSON_BYTES_MAX]) {
    struct dg_play pathless = *play;
    pathless.path.length = 0;
    struct dg_buffer out = {(uint8_t *)text, PLAY_JSON_BYTES_MAX - 1, 0, false};
    dg_json_write(&dg_play_schema, &pathless, game, &out);
    text[out.length] = '\0';
}

/* Compares their JSON, which holds for any game and names the first field that differs. */
static bool plays_agree(const struct dg_play *recorded, const struct dg_play *again, int32_t game,
                        struct dg_problem *problem) {
    char ours[PLAY_JSON_BYTES_MAX], theirs[PLAY_JSON_BYTES_MAX];
    describe(recorded, game, theirs);
    describe(again, game, ours);
    size_t field = 1;
    for (size_t i = 0; ours[i] == theirs[i]; i++) {
        if (ours[i] == '\0') return true;
        if (ours[i] == ',') field = i + 1;
    }
    return dg_problem_set(problem, "it has %.*s, and the simulation gives %.*s",
                          (int)strcspn(theirs + field, ",}"), theirs + field,
                          (int)strcspn(ours + field, ",}"), ours + field);
}

static bool check_launch(const struct verifier *verifier, const struct dg_result *result,
                         struct dg_problem *problem) {
    const struct dg_game *game = dg_game(result->game);
    const struct dg_match *match = &verifier->match;
    int32_t seat = dg_team_find(&match->team, result->player);
    if (seat < 0) return dg_problem_set(problem, "its player has no seat");
    /* A server that revealed no seeds played with the announced one, and stated no deflection. */
    uint64_t seed = result->has_seed ? result->seed : match->next.seed;
    struct dg_objection invalid;
    return game->check_launch(&verifier->setup, &match->team.players[seat].traits, &result->play,
                              seed, result->has_seed, &invalid) ||
           dg_problem_from_validation_error(problem, &invalid);
}

static bool check_play(struct verifier *verifier, const struct dg_result *result,
                       struct dg_problem *problem) {
    const struct dg_game *game = dg_game(result->game);
    const struct dg_play *recorded = &result->play;
    if (!recorded->flew) {
        return (recorded->outcome == game->forfeit_outcome && recorded->score == 0) ||
               dg_problem_set(problem, "nothing flew, yet it is a %s for %d points",
                              dg_outcome_names[recorded->outcome], recorded->score);
    }
    if (!check_launch(verifier, result, problem)) return false;
    struct dg_play again;
    game->resimulate(&verifier->setup, recorded, &again, &verifier->flight);
    if (!game->server_judges(&verifier->setup.rules)) {
        uint64_t path_hash = again.path_hash;
        game->overwrite(&again, recorded);
        again.path_hash = path_hash;
    }
    if (!plays_agree(recorded, &again, result->game, problem)) return false;
    verifier->has_flight = path_follows(&recorded->path, &verifier->flight);
    return verifier->has_flight || dg_problem_set(problem, "its path is not the simulation's");
}

static struct batter *find_batter(struct verifier *verifier, int32_t player) {
    for (struct batter *each = verifier->batters; each < verifier->batters + VERIFIER_BATTERS_MAX;
         each++) {
        if (each->figures.id == player) return each;
    }
    return NULL;
}

static void note_turn(struct verifier *verifier, const struct dg_result *result, int32_t strikes) {
    int32_t seat = dg_team_find(&verifier->match.team, result->player);
    if (seat < 0) return;
    struct batter *batter = find_batter(verifier, result->player);
    if (!batter) batter = &verifier->batters[verifier->batters_seen++ % VERIFIER_BATTERS_MAX];
    /* A server that revealed no seeds also let no strikes wait. */
    *batter = (struct batter){verifier->match.team.players[seat], result->has_seed ? strikes : 0};
    dg_player_credit(&batter->figures, result);
}

/* A newcomer has no strikes, unless they take over those of someone of their name who left. */
static int32_t waiting_strikes(struct verifier *verifier, int32_t player, int32_t recorded) {
    const struct batter *batter = find_batter(verifier, player);
    int32_t seat = dg_team_find(&verifier->match.team, player);
    if (batter || seat < 0) return batter ? batter->strikes : 0;
    for (batter = verifier->batters; batter < verifier->batters + VERIFIER_BATTERS_MAX; batter++) {
        if (batter->strikes == recorded &&
            !strcmp(batter->figures.name, verifier->match.team.players[seat].name))
            return recorded;
    }
    return 0;
}

static bool check_result(struct verifier *verifier, const struct dg_result *result,
                         struct dg_problem *problem) {
    const struct dg_match *match = &verifier->match;
    if (match->phase != DG_PHASE_PLAYING || !match->next.due ||
        result->game != verifier->setup.game) {
        return dg_problem_set(problem, "no such turn was due");
    }
    if (!agree("turn", result->turn, match->next.turn, problem) ||
        !agree("player", result->player, match->next.player, problem)) {
        return false;
    }
    struct dg_count count = match->count;
    dg_game(result->game)->count(&count, result->play.outcome);
    note_turn(verifier, result, count.strikes);
    verifier->may_omit_leavers |= !result->has_seed;
    if (!dg_seed_is_kept(&match->next, result)) {
        return dg_problem_set(problem, "its seed is not the one that was %s",
                              match->next.sealed ? "committed to" : "announced");
    }
    if (result->next.due && result->next.player != result->player) {
        count.strikes = waiting_strikes(verifier, result->next.player, result->count.strikes);
    }
    if (result->sim_version == DG_SIM_VERSION) {
        if ((verifier->has_setup && !check_play(verifier, result, problem)) ||
            !agree("outs", result->count.outs, count.outs, problem) ||
            !agree("strikes", result->count.strikes, count.strikes, problem)) {
            return false;
        }
    }
    return agree("team_score", result->team_score,
                 dg_score_add(match->team_score, result->play.score), problem);
}

static bool check_team(struct verifier *verifier, const struct dg_team *folded,
                       const struct dg_team *team, struct dg_problem *problem) {
    for (int32_t i = 0; i < team->count; i++) {
        const struct dg_player *player = &team->players[i];
        int32_t seat = dg_team_find(folded, player->id);
        const struct batter *before = find_batter(verifier, player->id);
        const struct dg_player *known = seat >= 0 ? &folded->players[seat]
                                        : before  ? &before->figures
                                                  : &(struct dg_player){0};
        if (player->score != known->score || player->turns != known->turns ||
            player->successes != known->successes || player->longest_ft != known->longest_ft) {
            return dg_problem_set(problem, "the figures of %s are not the sum of their turns",
                                  player->name);
        }
    }
    return true;
}

static bool check_rows(const struct verifier *verifier, const struct dg_ended *ended,
                       struct dg_problem *problem) {
    int32_t score = 0, turns = 0;
    for (int32_t i = 0; i < ended->team.count + ended->overflow.count; i++) {
        bool is_overflow = i >= ended->team.count;
        const struct dg_team *rows = is_overflow ? &ended->overflow : &ended->team;
        int32_t row = is_overflow ? i - ended->team.count : i;
        const struct dg_player *player = &rows->players[row];
        if (dg_team_find(rows, player->id) != row ||
            (is_overflow && dg_team_find(&ended->team, player->id) >= 0)) {
            return dg_problem_set(problem, "%s has two rows", player->name);
        }
        score = dg_score_add(score, player->score);
        turns = dg_score_add(turns, player->turns);
    }
    if (verifier->may_omit_leavers) return true;
    return agree("the sum of the rows' scores", score, ended->team_score, problem) &&
           agree("the sum of the rows' turns", turns, verifier->match.turns, problem);
}

static bool check_started(struct verifier *verifier, const struct dg_started *started,
                          struct dg_problem *problem) {
    struct dg_objection invalid;
    verifier->setup = started->setup;
    verifier->has_setup = dg_game(started->setup.game)->check_setup(&started->setup, &invalid);
    return verifier->has_setup ? check_team(verifier, &(struct dg_team){0}, &started->team, problem)
                               : dg_problem_from_validation_error(problem, &invalid);
}

static bool check_event(struct verifier *verifier, const struct dg_event *event,
                        struct dg_problem *problem) {
    const struct dg_match *match = &verifier->match;
    if (event->type == DG_EVENT_STARTED)
        return check_started(verifier, &event->as.started, problem);
    if (!agree("seq", event->seq, match->seq + 1, problem)) return false;
    if (event->type == DG_EVENT_RESULT) return check_result(verifier, &event->as.result, problem);
    if (event->type == DG_EVENT_ROSTER) {
        return check_team(verifier, &match->team, &event->as.roster.team, problem);
    }
    if (event->type != DG_EVENT_ENDED) return true;
    const struct dg_ended *ended = &event->as.ended;
    if (strcmp(ended->match, match->id) != 0)
        return dg_problem_set(problem, "it ends another match");
    return agree("team_score", ended->team_score, match->team_score, problem) &&
           check_team(verifier, &match->team, &ended->team, problem) &&
           check_team(verifier, &match->team, &ended->overflow, problem) &&
           check_rows(verifier, ended, problem);
}

bool verifier_check(struct verifier *verifier, const struct dg_event *event,
                    struct dg_problem *problem) {
    verifier->has_flight = false;
    struct dg_problem cause;
    bool right = check_event(verifier, event, &cause);
    verifier->match.seq = event->seq - 1;
    dg_match_apply(&verifier->match, event);
    if (right) return true;
    bool is_turn = event->type == DG_EVENT_RESULT;
    return dg_problem_set(problem, "match %s, %s %" PRId64 ": %s", verifier->match.id,
                          is_turn ? "turn" : "event", is_turn ? event->as.result.turn : event->seq,
                          cause.text);
}
