#include "client-stub/lib/ball.h"

#include "client-stub/lib/platform.h"

void dg_ball_reset(struct dg_ball *ball, const struct dg_setup *setup) {
    struct dg_objection unused;
    *ball = (struct dg_ball){.flight = ball->flight, .setup = setup};
    ball->can_simulate = ball->flight && dg_game(setup->game)->check_setup(setup, &unused);
}

void dg_ball_predict(struct dg_ball *ball, const struct dg_traits *traits,
                     const union dg_input *input, const struct dg_next *turn, int64_t now_ms) {
    assert(ball->can_simulate);
    dg_game(ball->setup->game)
        ->play(ball->setup, traits, input, turn->seed, &ball->play, ball->flight);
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

static bool confirms_prediction(const struct dg_ball *ball, const struct dg_result *result) {
    if (ball->predicted_turn == 0 || ball->predicted_turn != result->turn) return false;
    if (result->timed_out || ball->play.flew != result->play.flew) return false;
    return !result->play.flew || ball->play.path_hash == result->play.path_hash;
}

static bool flies_the_same(struct dg_ball *ball, const struct dg_result *result) {
    dg_game(result->game)->resimulate(ball->setup, &result->play, &ball->play, ball->flight);
    return ball->play.flew && ball->play.path_hash == result->play.path_hash;
}

void dg_ball_show(struct dg_ball *ball, const struct dg_result *result, int64_t contact_ms,
                  struct dg_client_event *event) {
    bool comparable = ball->can_simulate && result->sim_version == DG_SIM_VERSION &&
                      result->game == ball->setup->game;
    event->confirmed = comparable && confirms_prediction(ball, result);
    ball->predicted_turn = 0;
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
