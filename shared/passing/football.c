/* A football's release and its flight over a flat, calm field. */
#include "shared/passing/football.h"
#include "shared/ball.h"

#define MASS_KG 0.41

void dg_swipe_round(const struct dg_swipe *swipe, struct dg_swipe *rounded) {
    rounded->dx_px = dg_hundredths(swipe->dx_px);
    rounded->dy_px = dg_hundredths(swipe->dy_px);
    rounded->duration_ms = dg_hundredths(swipe->duration_ms);
    rounded->passer_dx_m = dg_thousandths(swipe->passer_dx_m);
    rounded->passer_dz_m = dg_thousandths(swipe->passer_dz_m);
    rounded->has_velocity_m_s = swipe->has_velocity_m_s;
    rounded->has_spin_rad_s = swipe->has_spin_rad_s;
    if (swipe->has_velocity_m_s) rounded->velocity_m_s = dg_vec3_thousandths(swipe->velocity_m_s);
    if (swipe->has_spin_rad_s) rounded->spin_rad_s = dg_vec3_thousandths(swipe->spin_rad_s);
}

double dg_football_effort(const struct dg_passing_physics *physics, double speed_m_s) {
    double slowest_m_s = dg_millionths(physics->throw_min_m_s);
    double span_m_s = dg_max(dg_millionths(physics->throw_max_m_s) - slowest_m_s, 1e-6);
    return sqrt(dg_clamp((speed_m_s - slowest_m_s) / span_m_s, 0, 1));
}

struct dg_release dg_football_release(const struct dg_passing_physics *physics,
                                      const struct dg_swipe *swipe) {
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
    double slowest_m_s = dg_millionths(physics->throw_min_m_s);
    double span_m_s = dg_millionths(physics->throw_max_m_s) - slowest_m_s;
    release.velocity =
        dg_scale((slowest_m_s + span_m_s * effort * effort) / dg_length(direction), direction);
    release.spin = (struct dg_vec3){0.1 * release.tilt * spiral, 0, spiral};
    if (swipe->has_velocity_m_s) {
        release.velocity = swipe->velocity_m_s;
        release.power = 100 * dg_football_effort(physics, dg_length(release.velocity));
    }
    if (swipe->has_spin_rad_s) release.spin = swipe->spin_rad_s;
    release.impulse = dg_scale(MASS_KG, release.velocity);
    return release;
}

/* Each term is for one step. */
struct air {
    double drag, magnus;
    double keeps_horizontal, keeps_vertical, keeps_spin;
};

static struct air air_for(const struct dg_passing_physics *physics) {
    double damping = dg_millionths(physics->linear_damping) * DG_STEP_S;
    return (struct air){
        .drag = dg_millionths(physics->drag_per_m) * DG_STEP_S,
        .magnus = dg_millionths(physics->magnus) * DG_STEP_S,
        .keeps_horizontal = 1 - damping,
        .keeps_vertical = 1 - damping / 2,
        .keeps_spin = 1 - dg_millionths(physics->angular_damping) * DG_STEP_S,
    };
}

static struct dg_ball_kind football_for(const struct dg_passing_physics *physics) {
    return (struct dg_ball_kind){
        .radius_m = dg_millionths(physics->ball_radius_m),
        .bounce_keeps_vertical = dg_millionths(physics->restitution),
        .bounce_keeps_horizontal = dg_millionths(physics->friction),
        .slowest_bounce_m_s = DG_SLOWEST_BOUNCE_M_S,
        .roll_loss_m_s = DG_ROLLING_FRICTION * DG_GRAVITY_M_S2 * DG_STEP_S,
        .slowest_roll_squared = DG_SLOWEST_ROLL_M_S * DG_SLOWEST_ROLL_M_S,
    };
}

/* Drag only scales the velocity, so spin can be applied before it with the same result. That order
 * is faster, because the spin does not have to wait for drag's square root. */
static inline struct dg_vec3 through_magnus_air(const struct air *air, struct dg_vec3 velocity,
                                                struct dg_vec3 spin) {
    struct dg_vec3 turned = dg_add_scaled(velocity, air->magnus, dg_cross(spin, velocity));
    return dg_add_scaled(turned, dg_length(velocity), dg_scale(-air->drag, turned));
}

static inline struct dg_vec3 through_basic_air(const struct air *air, struct dg_vec3 velocity) {
    return (struct dg_vec3){velocity.x * air->keeps_horizontal, velocity.y * air->keeps_vertical,
                            velocity.z * air->keeps_horizontal};
}

struct dg_flight_log dg_football_fly(const struct dg_passing_rules *rules, struct dg_vec3 passer,
                                     const struct dg_release *release, struct dg_flight *flight) {
    const struct air air = air_for(&rules->physics);
    const struct dg_ball_kind football = football_for(&rules->physics);
    const int32_t model = rules->flight;
    struct dg_vec3 hand = {passer.x, passer.y + dg_millionths(rules->physics.release_height_m),
                           passer.z};
    struct dg_vec3 spin = release->spin;
    struct dg_ball ball = dg_ball_launch(hand, release->velocity, flight);
    while (dg_ball_moving(&ball)) {
        struct dg_vec3 velocity = ball.velocity;
        if (!ball.rolling) velocity.y -= DG_GRAVITY_M_S2 * DG_STEP_S;
        velocity = model == DG_FLIGHT_MAGNUS ? through_magnus_air(&air, velocity, spin)
                                             : through_basic_air(&air, velocity);
        spin = dg_scale(air.keeps_spin, spin);
        if (ball.rolling) {
            velocity = dg_scale(dg_ball_roll_keeps(&ball, &football), velocity);
            velocity.y = 0; /* Spin does not lift a rolling ball. */
        }
        dg_ball_move(&ball, velocity);
        dg_ball_end_step(&ball, &football, 0, flight);
    }
    return dg_ball_finish(&ball, flight);
}
