/* The picture of the latest play: predicted, simulated again, or drawn from the compact path. */
#include "client-stub/lib/client_parts.h"

void dg_ball_reset(struct dg_client *client) {
    struct dg_ball *ball = &client->ball;
    struct dg_objection unused;
    *ball = (struct dg_ball){.flight = ball->flight};
    ball->setup_is_sound =
        ball->flight && dg_game(client->setup.game)->check_setup(&client->setup, &unused);
}

void dg_ball_predict(struct dg_client *client, const struct dg_turn_input *input) {
    struct dg_ball *ball = &client->ball;
    const struct dg_team *team = &client->match.team;
    int32_t place = dg_team_find(team, client->seat.player);
    /* After a resume by token, only the roster knows what the player stated on joining. */
    const struct dg_traits *traits =
        place >= 0 ? &team->players[place].traits : &client->applicant.traits;
    dg_game(client->setup.game)
        ->play(&client->setup, traits, &input->input, client->match.next.seed, &ball->play,
               ball->flight);
    ball->picture = ball->play.flew ? DG_PICTURE_PREDICTED : DG_PICTURE_NONE;
    ball->predicted_turn = input->turn;
    ball->contact_ms = client->now_ms;
}

void dg_ball_withdraw_prediction(struct dg_client *client) {
    struct dg_ball *ball = &client->ball;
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

static bool flies_the_same(struct dg_client *client, const struct dg_result *result) {
    struct dg_ball *ball = &client->ball;
    dg_game(result->game)->resimulate(&client->setup, &result->play, &ball->play, ball->flight);
    return ball->play.flew && ball->play.path_hash == result->play.path_hash;
}

void dg_ball_show(struct dg_client *client, const struct dg_result *result, int64_t contact_ms,
                  struct dg_client_event *event) {
    struct dg_ball *ball = &client->ball;
    bool comparable = ball->setup_is_sound && result->sim_version == DG_SIM_VERSION &&
                      result->game == client->setup.game;
    event->confirmed = comparable && confirms_prediction(ball, result);
    ball->predicted_turn = 0;
    if (!event->confirmed) ball->contact_ms = contact_ms;

    if (result->play.flew && comparable && (event->confirmed || flies_the_same(client, result))) {
        dg_game(result->game)->overwrite(&ball->play, &result->play);
        ball->play.path = result->play.path;
        ball->picture = DG_PICTURE_SIMULATED;
        return;
    }
    /* No part of a flight that went otherwise is worth keeping, so all of it is overwritten. */
    ball->play = result->play;
    ball->picture = result->play.flew ? DG_PICTURE_COMPACT : DG_PICTURE_NONE;
    if (result->play.flew && ball->flight) {
        event->desynced = true;
        client->stats.desyncs++;
        if (!dg_path_expand(&ball->play.path, ball->flight)) ball->picture = DG_PICTURE_NONE;
    }
}

int32_t dg_client_picture(const struct dg_client *client) {
    return (int32_t)client->ball.picture;
}

const struct dg_play *dg_client_play(const struct dg_client *client) {
    return &client->ball.play;
}

const struct dg_flight *dg_client_flight(const struct dg_client *client) {
    return client->ball.picture == DG_PICTURE_NONE ? NULL : client->ball.flight;
}

double dg_client_ball_seconds(const struct dg_client *client) {
    return (double)(dg_client_now_ms(client) - client->ball.contact_ms) / 1000;
}

bool dg_client_ball_at(const struct dg_client *client, double seconds, struct dg_vec3 *position) {
    const struct dg_ball *ball = &client->ball;
    if (ball->picture == DG_PICTURE_NONE) return false;
    if (!ball->flight) return dg_path_position(&ball->play.path, seconds, position);
    dg_flight_position(ball->flight, seconds, position);
    return true;
}

bool dg_client_ball(const struct dg_client *client, struct dg_vec3 *position) {
    double seconds = dg_client_ball_seconds(client);
    return dg_client_ball_at(client, seconds, position) &&
           seconds * 1000 <= dg_game(client->setup.game)->summarize(&client->ball.play).path_ms;
}
