/* The ball of the latest play: predicted, simulated again, or drawn from the compact path. */
#ifndef DG_CLIENT_BALL_H
#define DG_CLIENT_BALL_H

#include "dinger/client.h"

struct dg_ball {
    enum dg_picture picture;
    int32_t predicted_turn;     /* 0 once the server has answered. */
    bool can_simulate;          /* There is a `flight`, and this build accepts the setup. */
    int64_t contact_ms;         /* On our clock. */
    struct dg_flight *flight;   /* The caller's, or NULL if nothing is to be simulated. */
    struct dg_flight *estimate; /* The caller's too: the flight that the ball eases away from. */
    const struct dg_setup *setup;
    struct dg_play play;

    /* Of a prediction from average luck. The input is played again once the seed is revealed. */
    bool is_estimate;
    struct dg_traits traits;
    union dg_input input;
    double ease_from_s, ease_to_s; /* After contact. Both are 0 if the ball does not ease. */
};

/* Call this whenever the setup changes. The ball keeps the pointer. */
void dg_ball_reset(struct dg_ball *ball, const struct dg_setup *setup);
/* Plays the input for the turn that is due, with average luck if it is sealed. Needs
 * `can_simulate`. */
void dg_ball_predict(struct dg_ball *ball, const struct dg_traits *traits,
                     const union dg_input *input, const struct dg_next *turn, int64_t now_ms);
void dg_ball_withdraw_prediction(struct dg_ball *ball);
/* Shows the server's result, and sets the event's `confirmed`, `estimated` and `desynced`. */
void dg_ball_show(struct dg_ball *ball, const struct dg_result *result, int64_t contact_ms,
                  int64_t now_ms, struct dg_client_event *event);
/* Where to draw it `seconds` after contact. False if there is no picture. */
bool dg_ball_position(const struct dg_ball *ball, double seconds, struct dg_vec3 *position);
/* When it stops moving, after contact. Needs a picture. */
double dg_ball_end_s(const struct dg_ball *ball);

#endif
