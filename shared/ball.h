/* What every game's flight is made of: a ball that moves in fixed steps, bounces, rolls and stops,
 * and the record of where it went. A game adds its own air and obstacles between these calls:
 *
 *     dg_ball_launch
 *     while dg_ball_moving: set the velocity, dg_ball_move, obstacles, dg_ball_end_step
 *     dg_ball_finish
 *
 * The steps are inline, so that a game's loop keeps the ball in registers. */
#ifndef DG_SHARED_BALL_H
#define DG_SHARED_BALL_H

#include "shared/exact.h"

#define DG_STEP_S (1.0 / DG_STEPS_PER_SECOND)
#define DG_GRAVITY_M_S2 9.81
#define DG_ROLLING_FRICTION 0.6
#define DG_SLOWEST_BOUNCE_M_S 1.2
#define DG_SLOWEST_ROLL_M_S 0.25

/* How a ball behaves on the floor. */
struct dg_ball_kind {
    double radius_m;
    double bounce_keeps_vertical, bounce_keeps_horizontal;
    double slowest_bounce_m_s;   /* More than one step's fall, or it would bounce for ever. */
    double roll_loss_m_s;        /* In one step. */
    double slowest_roll_squared; /* Above 0. */
};

/* Figures that are gathered during a flight, to save a second pass over its points. */
struct dg_flight_log {
    uint64_t hash;
    int32_t landing_step; /* 0 until it lands. */
    int32_t bounces;
    double highest_m;
    double longest_step_squared;
};

struct dg_ball {
    struct dg_vec3 position, velocity;
    struct dg_vec3 step_start;
    int32_t step; /* The one being taken, from 1. */
    bool rolling, stopped;
    struct dg_flight_log log;
};

/* Keeps the marks in order of step. */
void dg_marks_add(struct dg_marks *marks, int32_t step, int32_t kind);

/* Spreads points evenly from the flight's start to its landing. */
void dg_flight_preview(const struct dg_flight *flight, struct dg_preview *preview);

/* A path's first pass through a sphere. */
struct dg_passage {
    int32_t step;     /* The first whose segment touches the sphere. */
    double entry;     /* How far along that segment, from 0 to 1. */
    double closest_m; /* To the centre, before the path leaves the sphere again. */
};

/* Returns true, and fills in `passage`, if the flight touches the sphere. It tests the segments
 * between the points, so a fast ball cannot jump over a small sphere. */
bool dg_flight_passes(const struct dg_flight *flight, const struct dg_flight_log *log,
                      struct dg_vec3 centre, double radius_m, struct dg_passage *passage);

static inline double dg_steps_to_seconds(int32_t steps) {
    return dg_thousandths(steps * DG_STEP_S);
}

/* Hashes the number's bits as one word, whatever the byte order. Adding 0 turns -0 into +0. */
static inline uint64_t dg_hash_number(uint64_t hash, double value) {
    union {
        double value;
        uint64_t bits;
    } number = {value + 0.0};
    hash = (hash ^ number.bits) * 0x9e3779b97f4a7c15U;
    return hash << 29 | hash >> 35;
}

static inline void dg_ball_record(struct dg_ball *ball, struct dg_flight *flight) {
    struct dg_flight_log *log = &ball->log;
    struct dg_vec3 at = ball->position;
    struct dg_vec3 moved = dg_sub(at, ball->step_start);
    flight->points[ball->step] = at;
    log->hash = dg_hash_number(dg_hash_number(dg_hash_number(log->hash, at.x), at.y), at.z);
    log->highest_m = dg_max(log->highest_m, at.y);
    log->longest_step_squared = dg_max(log->longest_step_squared, dg_dot(moved, moved));
}

static inline struct dg_ball dg_ball_launch(struct dg_vec3 position, struct dg_vec3 velocity,
                                            struct dg_flight *flight) {
    struct dg_ball ball = {.position = position, .velocity = velocity, .step_start = position};
    flight->marks = (struct dg_marks){0};
    dg_ball_record(&ball, flight);
    return ball;
}

static inline bool dg_ball_moving(const struct dg_ball *ball) {
    return !ball->stopped && ball->step < DG_STEPS_MAX;
}

static inline bool dg_ball_landed(const struct dg_ball *ball) {
    return ball->log.landing_step > 0;
}

/* The share of a rolling ball's velocity that friction leaves it after a step. The divisor is at
 * least the slowest roll, or the ball would have stopped. */
static inline double dg_ball_roll_keeps(const struct dg_ball *ball,
                                        const struct dg_ball_kind *kind) {
    return dg_max(1 - kind->roll_loss_m_s / dg_ground_length(ball->velocity), 0);
}

/* Moves with the new velocity (semi-implicit Euler). */
static inline void dg_ball_move(struct dg_ball *ball, struct dg_vec3 velocity) {
    ball->step++;
    ball->step_start = ball->position;
    ball->velocity = velocity;
    ball->position = dg_add_scaled(ball->position, DG_STEP_S, velocity);
}

static inline void dg_ball_hit_floor(struct dg_ball *ball, const struct dg_ball_kind *kind,
                                     struct dg_flight *flight) {
    bool bounces = ball->velocity.y <= -kind->slowest_bounce_m_s;
    if (!dg_ball_landed(ball)) {
        ball->log.landing_step = ball->step;
        dg_marks_add(&flight->marks, ball->step, DG_MARK_LANDING);
    } else if (bounces) {
        dg_marks_add(&flight->marks, ball->step, DG_MARK_BOUNCE);
    }
    if (bounces) {
        ball->log.bounces++;
        ball->velocity.x *= kind->bounce_keeps_horizontal;
        ball->velocity.y *= -kind->bounce_keeps_vertical;
        ball->velocity.z *= kind->bounce_keeps_horizontal;
    } else {
        ball->velocity.y = 0;
        ball->rolling = true;
    }
}

/* Bounces or rolls the ball if it has reached the floor, which is `floor_m` high at this point.
 * Then records the step. */
static inline void dg_ball_end_step(struct dg_ball *ball, const struct dg_ball_kind *kind,
                                    double floor_m, struct dg_flight *flight) {
    double resting_m = floor_m + kind->radius_m;
    if (ball->position.y > resting_m) {
        ball->rolling = false;
    } else if (!ball->rolling && ball->velocity.y <= 0) {
        ball->position.y = resting_m;
        dg_ball_hit_floor(ball, kind, flight);
    }
    ball->stopped =
        ball->rolling && dg_ground_length_squared(ball->velocity) < kind->slowest_roll_squared;
    dg_ball_record(ball, flight);
}

/* Ends the flight. If the ball has not landed in DG_STEPS_MAX steps, its last point is the landing.
 */
static inline struct dg_flight_log dg_ball_finish(struct dg_ball *ball, struct dg_flight *flight) {
    flight->steps = ball->step;
    if (!dg_ball_landed(ball)) {
        ball->log.landing_step = ball->step;
        dg_marks_add(&flight->marks, ball->step, DG_MARK_LANDING);
    }
    return ball->log;
}

#endif
