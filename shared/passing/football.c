/* A football's release and its flight over a flat, calm field. */
#include "shared/passing/football.h"
#include "shared/ball.h"

static const struct dg_ball_kind football = {DG_FOOTBALL_RADIUS_M, 0.35, 0.7};

#define MASS_KG 0.41
#define RELEASE_HEIGHT_M 1.8

struct dg_release dg_football_release(const struct dg_swipe *swipe) {
    /* A recorded swipe is not checked again, so these minimums prevent a division by zero. */
    double length_px =
        dg_max(sqrt(swipe->dx_px * swipe->dx_px + swipe->dy_px * swipe->dy_px), 0.001);
    double pace = length_px / dg_max(swipe->duration_ms, 0.001);
    struct dg_release release = {
        .power = dg_min(40 * pace, 100),
        .tilt = dg_bearing_deg(swipe->dx_px, -swipe->dy_px) * DG_RADIANS_PER_DEGREE,
    };
    double sine = swipe->dx_px / length_px, cosine = -swipe->dy_px / length_px;
    double half_angle_cosine = sqrt(dg_max(1 + cosine, 0) / 2);
    struct dg_vec3 direction = {0.3 * sine, 0.3 + 0.5 * dg_max(cosine, 0), half_angle_cosine};
    double effort = release.power / 100;
    double spiral = 15 + 5 * dg_min(pace, 10);
    release.velocity = dg_scale((10 + 20 * effort * effort) / dg_length(direction), direction);
    release.spin = (struct dg_vec3){0.1 * release.tilt * spiral, 0, spiral};
    release.impulse = dg_scale(MASS_KG, release.velocity);
    return release;
}

/* Drag only scales the velocity, so spin can be applied before it with the same result. That order
 * is faster, because the spin does not have to wait for drag's square root. */
static inline struct dg_vec3 through_magnus_air(struct dg_vec3 velocity, struct dg_vec3 spin) {
    struct dg_vec3 turned = dg_add_scaled(velocity, 0.0001 * DG_STEP_S, dg_cross(spin, velocity));
    return dg_add_scaled(turned, dg_length(velocity), dg_scale(-0.002 * DG_STEP_S, turned));
}

static inline struct dg_vec3 through_basic_air(struct dg_vec3 velocity) {
    const double keeps_horizontal = 1 - 0.12 * DG_STEP_S, keeps_vertical = 1 - 0.06 * DG_STEP_S;
    return (struct dg_vec3){velocity.x * keeps_horizontal, velocity.y * keeps_vertical,
                            velocity.z * keeps_horizontal};
}

void dg_football_fly(struct dg_vec3 passer, const struct dg_release *release, int32_t model,
                     struct dg_flight *flight, struct dg_flight_log *log) {
    struct dg_vec3 hand = {passer.x, passer.y + RELEASE_HEIGHT_M, passer.z};
    struct dg_vec3 spin = release->spin;
    struct dg_ball ball = dg_ball_launch(hand, release->velocity, flight);
    while (dg_ball_moving(&ball)) {
        struct dg_vec3 velocity = ball.velocity;
        if (!ball.rolling) velocity.y -= DG_GRAVITY_M_S2 * DG_STEP_S;
        velocity = model == DG_FLIGHT_MAGNUS ? through_magnus_air(velocity, spin)
                                             : through_basic_air(velocity);
        spin = dg_scale(1 - 0.18 * DG_STEP_S, spin);
        if (ball.rolling) {
            velocity = dg_scale(dg_ball_roll_keeps(&ball, DG_GRAVITY_M_S2), velocity);
            velocity.y = 0; /* Spin does not lift a rolling ball. */
        }
        dg_ball_move(&ball, velocity);
        dg_ball_end_step(&ball, &football, 0, flight);
    }
    *log = dg_ball_finish(&ball, flight);
}
