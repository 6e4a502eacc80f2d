/* Passing: a football thrown at targets with a swipe. docs/games.md explains each field. */
#ifndef DINGER_PASSING_H
#define DINGER_PASSING_H

#include "dinger/flight.h"

DG_BEGIN_DECLARATIONS

struct dg_field_spot {
    double x_m, height_m, downfield_yd;
};

/* A sphere that does not stop the ball. */
struct dg_field_target {
    char name[DG_PLACE_NAME_BYTES];
    struct dg_field_spot centre;
    double radius_m;
};

struct dg_passing_field {
    char name[DG_PLACE_NAME_BYTES];
    int32_t target_count;
    struct dg_field_spot passer; /* The ball is released above it. */
    struct dg_field_target targets[DG_TARGETS_MAX];
    double pocket_width_m, pocket_depth_m; /* Where the passer may stand, centred on `passer`. */
};

enum dg_passing_flight { DG_FLIGHT_MAGNUS, DG_FLIGHT_BASIC };

/* A bounce keeps `restitution` of the ball's vertical speed, and `friction` of its horizontal. */
struct dg_passing_physics {
    double drag_per_m, magnus, linear_damping, angular_damping;
    double restitution, friction;
    double ball_radius_m, release_height_m, throw_min_m_s, throw_max_m_s;
};

struct dg_passing_rules {
    int32_t flight; /* enum dg_passing_flight */
    struct dg_passing_physics physics;
    int32_t contact; /* enum dg_authority: who picks a throw's velocity and spin. */
    int32_t judge;   /* enum dg_authority: who decides the target and the score. */
    int32_t claim_score_max;
};

/* Screen y grows downward, so a swipe up the screen has a negative `dy_px`. An optional value is
 * used only if its `has_` flag is set. A throw that states its velocity needs no swipe. */
struct dg_swipe {
    double dx_px, dy_px, duration_ms;
    double passer_dx_m, passer_dz_m;         /* From the field's `passer`, right and downfield. */
    struct dg_vec3 velocity_m_s, spin_rad_s; /* Offline, or under `contact: client`. */
    int32_t score;                           /* A claim, which counts only under `judge: client`. */
    char target[DG_PLACE_NAME_BYTES]; /* A claim: any name, or empty for an incomplete pass. */
    bool has_velocity_m_s, has_spin_rad_s, has_score, has_target;
};

/* All 0 for a miss. The score is their sum, rounded. */
struct dg_pass_points {
    double accuracy, distance, power, spiral;
};

struct dg_pass {
    struct dg_swipe swipe;  /* Less its claims. From it anyone can fly the ball again. */
    double power;           /* 0 to 100. */
    double tilt;            /* Radians from straight up, + to the right. */
    struct dg_vec3 launch;  /* Metres a second. */
    struct dg_vec3 spin;    /* Radians a second. */
    struct dg_vec3 impulse; /* Newton seconds. */

    bool has_target;
    char target[DG_PLACE_NAME_BYTES]; /* The name of the target that was hit, if any. */
    int32_t bounces;
    struct dg_pass_points points;
    double distance_m;         /* From the passer to the landing. */
    double target_distance_ft; /* From the passer to the target that was hit, over the ground. */
    double landing_s, path_s;
};

DG_END_DECLARATIONS
#endif
