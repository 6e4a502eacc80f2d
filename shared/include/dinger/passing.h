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
    struct dg_field_spot passer; /* The ball is released 1.8 m above it. */
    struct dg_field_target targets[DG_TARGETS_MAX];
};

enum dg_passing_flight { DG_FLIGHT_MAGNUS, DG_FLIGHT_BASIC };

struct dg_passing_rules {
    int32_t flight; /* enum dg_passing_flight */
};

/* Screen y grows downward, so a swipe up the screen has a negative `dy_px`. */
struct dg_swipe {
    double dx_px, dy_px, duration_ms;
};

/* All 0 for a miss. The score is their sum, rounded. */
struct dg_pass_points {
    double accuracy, distance, power, spiral;
};

struct dg_pass {
    struct dg_swipe swipe;  /* From which anyone can fly the ball again. */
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
