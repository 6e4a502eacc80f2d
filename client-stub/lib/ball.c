#include "client-stub/lib/ball.h"

#include "client-stub/lib/platform.h"

/* How long a ball takes to move from its estimate onto the true flight. */
enum { EASE_MS_MIN = 150, EASE_MS_MAX = 500 };

void dg_ball_reset(struct dg_ball *ball, const struct dg_setup *setup) {
    struct dg_objection unused;
    *ball = (struct dg_ball){.flight = ball->flight, .estimate = ball->estimate, .setup = setup};
    ball->can_simulate = ball->flight && dg_game(setup->game)->check_setup(setup, &unused);
}

void dg_ball_predict(struct dg_ball *ball, const struct dg_traits *traits,
                     const union dg_input *input, const struct dg_next *turn, int64_t now_ms) {
    assert(ball->can_simulate);
    const struct dg_game *game = dg_game(ball->setup->game);
    bool luck_is_hidden = turn->sealed && game->has_luck;
    if (luck_is_hidden) {
        game->play_average(ball->setup, traits, input, &ball->play, ball->flight);
    } else {
        game->play(ball->setup, traits, input, turn->seed, &ball->play, ball->flight);
    }
    ball->is_estimate = luck_is_hidden && ball->play.flew;
    ball->traits = *traits;
    ball->input = *input;
    ball->ease_from_s = ball->ease_to_s = 0;
    ball->picture = ball->play.flew ? DG_PICTURE_PREDICTED : DG_PICTURE_NONE;
    ball->predicted_turn = turn->turn;
    ball->contact_ms = now_ms;
}

void dg_ball_withdraw_prediction(struct dg_ball *ball) {
    if (ball->predicted_turn == 0) return;
    ball->predicted_turn = 0;
    ball->picture = DG_PICTURE_NONE;
    ball->play = (struct dg_play){0};
}

static bool confirms_prediction(struct dg_ball *ball, const struct dg_result *result) {
    if (ball->predicted_turn == 0 || ball->predicted_turn != result->turn) return false;
    if (result->timed_out || ball->play.flew != result->play.flew) return false;
    if (ball->is_estimate) {
        *ball->estimate = *ball->flight;
        dg_game(result->game)
            ->play(ball->setup, &ball->traits, &ball->input, result->seed, &ball->play,
                   ball->flight);
    }
    return !result->play.flew || ball->play.path_hash == result->play.path_hash;
}

/* If there is time, the ball is on its true flight when it lands. */
static void begin_easing(struct dg_ball *ball, int64_t now_ms) {
    int64_t from_ms = now_ms - ball->contact_ms;
    int64_t left_ms = dg_game(ball->setup->game)->summarize(&ball->play).landing_ms - from_ms;
    int64_t ease_ms =
        left_ms > 0 ? dg_earlier(dg_later(left_ms, EASE_MS_MIN), EASE_MS_MAX) : EASE_MS_MAX;
    ball->ease_from_s = (double)from_ms / 1000;
    ball->ease_to_s = (double)(from_ms + ease_ms) / 1000;
}

static bool flies_the_same(struct dg_ball *ball, const struct dg_result *result) {
    dg_game(result->game)->resimulate(ball->setup, &result->play, &ball->play, ball->flight);
    return ball->play.flew && ball->play.path_hash == result->play.path_hash;
}

void dg_ball_show(struct dg_ball *ball, const struct dg_result *result, int64_t contact_ms,
                  int64_t now_ms, struct dg_client_event *event) {
    bool comparable = ball->can_simulate && result->sim_version == DG_SIM_VERSION &&
                      result->game == ball->setup->game;
    event->confirmed = comparable && confirms_prediction(ball, result);
    ball->predicted_turn = 0;
    event->estimated = event->confirmed && ball->is_estimate;
    ball->ease_from_s = ball->ease_to_s = 0;
    if (event->estimated) begin_easing(ball, now_ms);
    if (!event->confirmed) ball->contact_ms = contact_ms;

    if (result->play.flew && comparable && (event->confirmed || flies_the_same(ball, result))) {
        dg_game(result->game)->overwrite(&ball->play, &result->play);
        ball->play.path = result->play.path;
        ball->picture = DG_PICTURE_SIMULATED;
        return;
    }
    /* Our flight differs from the server's, or we have none, so the server's whole play is used. */
    ball->play = result->play;
    ball->picture = result->play.flew ? DG_PICTURE_COMPACT : DG_PICTURE_NONE;
    if (result->play.flew && ball->flight) {
        event->desynced = true;
        if (!dg_path_expand(&ball->play.path, ball->flight)) ball->picture = DG_PICTURE_NONE;
    }
}

bool dg_ball_position(const struct dg_ball *ball, double seconds, struct dg_vec3 *position) {
    if (ball->picture == DG_PICTURE_NONE) return false;
    if (!ball->flight) return dg_path_position(&ball->play.path, seconds, position);
    dg_flight_position(ball->flight, seconds, position);
    if (ball->ease_to_s == 0 || !(seconds < ball->ease_to_s)) return true;

    /* Smoothstep, so that the ball's speed does not jump either. */
    double share = (seconds - ball->ease_from_s) / (ball->ease_to_s - ball->ease_from_s);
    double weight = share > 0 ? share * share * (3 - 2 * share) : 0;
    struct dg_vec3 from, to = *position;
    dg_flight_position(ball->estimate, seconds, &from);
    *position =
        (struct dg_vec3){from.x + weight * (to.x - from.x), from.y + weight * (to.y - from.y),
                         from.z + weight * (to.z - from.z)};
    return true;
}

double dg_ball_end_s(const struct dg_ball *ball) {
    double path_s = dg_game(ball->setup->game)->summarize(&ball->play).path_ms / 1000.0;
    return path_s > ball->ease_to_s ? path_s : ball->ease_to_s;
}
