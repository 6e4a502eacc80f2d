/* A baseball's flight: the air, then the scoreboard, the wall, the stands and the floor. */
#include "shared/derby/derby.h"
#include "shared/derby/solids.h"

#define CONTACT_HEIGHT_M 1.0
/* A softer touch, such as of a ball that the wind holds against the wall, is not worth a mark. */
#define SOFTEST_MARKED_M_S 0.25

/* Each term is already multiplied by the length of a step, so it gives a change of velocity. */
struct air {
    struct dg_vec3 wind;
    double drag, fall_m_s;
    /* Until the landing: */
    struct dg_vec3 carry_push; /* Gravity and curve. */
    double carry_drag;
    struct dg_vec3 forward; /* The launch's horizontal direction. */
    /* Backspin's push is lift |u| / (|u| + half_lift_m_s) across the air's flow u. */
    double lift, half_lift_m_s; /* Both 0 in an arcade flight. */
};

static double gravity_m_s2(const struct dg_park *park) {
    return DG_GRAVITY_M_S2 * dg_thousandths(park->gravity_scale);
}

static struct dg_ball_kind baseball_for(const struct dg_derby_physics *physics, double g) {
    double stop_m_s = dg_millionths(physics->stop_m_s);
    return (struct dg_ball_kind){
        .radius_m = dg_millionths(physics->ball_radius_m),
        .bounce_keeps_vertical = dg_millionths(physics->ground_restitution),
        .bounce_keeps_horizontal = dg_millionths(physics->bounce_friction),
        .slowest_bounce_m_s = dg_max(dg_millionths(physics->bounce_min_m_s), 1.25 * DG_STEP_S * g),
        .roll_loss_m_s = dg_millionths(physics->rolling_friction) * g * DG_STEP_S,
        .slowest_roll_squared = stop_m_s * stop_m_s,
    };
}

static struct air air_for(const struct dg_park *park, const struct dg_derby_physics *physics,
                          double g, const struct dg_hit *hit) {
    double density = dg_thousandths(park->air_density);
    double wind_m_s = dg_thousandths(park->wind_mph) * DG_METRES_PER_SECOND_PER_MPH;
    struct air air = {
        .wind = dg_scale(wind_m_s, dg_heading(dg_thousandths(park->wind_toward_deg))),
        .drag = dg_millionths(physics->drag_per_m) * density * DG_STEP_S,
        .fall_m_s = g * DG_STEP_S,
        .forward = dg_heading(hit->spray_deg),
    };
    struct dg_vec3 rightward = {air.forward.z, 0, -air.forward.x};
    struct dg_vec3 push = {0, -g * hit->gravity, 0};
    push = dg_add_scaled(push, hit->curve, rightward);
    double braking = dg_millionths(physics->curve_toward_plate) * dg_abs(hit->curve);
    push = dg_add_scaled(push, -braking, air.forward);
    air.carry_push = dg_scale(DG_STEP_S, push);
    air.carry_drag = air.drag;
    if (park->flight == DG_FLIGHT_REALISTIC) {
        /* Backspin grows with the launch angle; below 12 degrees it is topspin. */
        double spin = dg_clamp((hit->launch_deg - 12) / 33, -1, 1);
        air.carry_drag = (0.00504 + 0.0033 * dg_abs(spin)) * density * DG_STEP_S;
        air.lift = 0.00843 / 0.0249 * spin * density * DG_STEP_S;
        air.half_lift_m_s = dg_abs(spin) / 0.0249;
    }
    return air;
}

/* The airspeed needs a square root, which is the slowest part of a step. So the next three
 * functions multiply by it last, and the processor does the rest of the arithmetic while it waits.
 */

static inline struct dg_vec3 after_landing(const struct air *air, const struct dg_ball_kind *kind,
                                           const struct dg_ball *ball, struct dg_vec3 u) {
    struct dg_vec3 velocity = ball->velocity;
    if (!ball->rolling) velocity.y -= air->fall_m_s;
    velocity = dg_add_scaled(velocity, dg_length(u), dg_scale(-air->drag, u));
    if (!ball->rolling) return velocity;
    return dg_scale(dg_ball_roll_keeps(ball, kind), velocity);
}

static inline struct dg_vec3 with_backspin(const struct air *air, struct dg_vec3 velocity,
                                           struct dg_vec3 u, struct dg_vec3 drag) {
    struct dg_vec3 across = {-u.y * air->forward.x, u.x * air->forward.x + u.z * air->forward.z,
                             -u.y * air->forward.z};
    double h = air->half_lift_m_s, ss = dg_dot(u, u), s = sqrt(ss);
    if (dg_abs(ss - h * h) < 1) {
        return dg_add_scaled(dg_add_scaled(velocity, s, drag), air->lift * s / (s + h), across);
    }
    /* Away from s = h, s / (s + h) = (ss - h s) / (ss - h h), whose division needs no root. */
    double per_gap = 1 / (ss - h * h);
    velocity = dg_add_scaled(velocity, per_gap, dg_scale(air->lift * ss, across));
    return dg_add_scaled(velocity, s,
                         dg_add_scaled(drag, per_gap, dg_scale(-air->lift * h, across)));
}

static inline struct dg_vec3 next_velocity(const struct air *air, const struct dg_ball_kind *kind,
                                           const struct dg_ball *ball) {
    struct dg_vec3 u = dg_sub(ball->velocity, air->wind);
    if (dg_ball_landed(ball)) return after_landing(air, kind, ball, u);
    struct dg_vec3 velocity = dg_add(ball->velocity, air->carry_push);
    struct dg_vec3 drag = dg_scale(-air->carry_drag, u);
    if (air->lift != 0) return with_backspin(air, velocity, u, drag);
    return dg_add_scaled(velocity, dg_length(u), drag);
}

/* One step's move, before anything stops it. */
struct move {
    struct dg_vec3 from, to;
    int32_t step;
    bool landed;
};

struct rebound {
    /* Horizontal, of unit length, toward the side that the ball came from. */
    struct dg_vec3 normal;
    double keeps_normal, keeps_rest;
    int32_t mark;
};

/* The park, and what the ball has done in it so far. */
struct course {
    struct dg_solids solids;
    const struct dg_derby_physics *physics;
    double ball_radius_m;
    struct dg_hit *hit;
    struct dg_marks *marks;
    double smash_carry_m;
    int32_t last_rebound_step;
    /* The ball's row, level and sides, as last worked out, and where that was. */
    struct dg_footing footing;
    struct dg_vec3 surveyed;
    double clearance_squared, floor_m; /* From the footing, to spare each step the work. */
};

/* Where a move crosses a surface. `from_m` and `to_m` are how far behind the surface its two ends
 * are, so one of them is negative. */
static struct dg_vec3 crossing(const struct move *move, double from_m, double to_m) {
    return dg_lerp(move->from, move->to, from_m / (from_m - to_m));
}

static struct rebound off_masonry(const struct course *course, struct dg_vec3 normal,
                                  int32_t mark) {
    return (struct rebound){normal, dg_millionths(course->physics->wall_restitution),
                            dg_millionths(course->physics->wall_friction), mark};
}

static bool meet_scoreboard(struct course *course, const struct move *move,
                            struct rebound *rebound) {
    double from_m = dg_solids_behind_board(&course->solids, move->from);
    double to_m = dg_solids_behind_board(&course->solids, move->to);
    bool from_front = from_m < 0;
    if (from_front == (to_m < 0)) return false;
    /* A landing move ends underground, and must not slip beneath a board that stands on it. */
    struct move grounded = *move;
    grounded.to.y = dg_max(move->to.y, course->ball_radius_m);
    struct dg_vec3 point = crossing(&grounded, from_m, to_m);
    if (!dg_solids_in_board_frame(&course->solids, point)) return false;

    if (from_front && !course->hit->smashed_scoreboard) {
        course->hit->smashed_scoreboard = true;
        course->hit->scoreboard_hole = dg_vec3_thousandths(point);
        if (!move->landed) course->smash_carry_m = dg_ground_length(point);
    }
    struct dg_vec3 normal = dg_scale(from_front ? -1 : 1, course->solids.board_outward);
    *rebound = (struct rebound){normal, dg_millionths(course->physics->board_restitution),
                                dg_millionths(course->physics->board_friction), DG_MARK_SCOREBOARD};
    return true;
}

static bool meet_wall(struct course *course, const struct move *move, struct dg_footing to,
                      struct rebound *rebound) {
    bool outward = course->footing.behind_wall_m < 0;
    if (outward == (to.behind_wall_m < 0)) return false;
    struct dg_wall_crossing wall;
    if (!dg_solids_cross_wall(&course->solids, move->from, move->to, to.behind_wall_m, &wall)) {
        return false;
    }

    struct dg_hit *hit = course->hit;
    bool undecided = !move->landed && !hit->home_run;
    if (wall.point.y > wall.top_m) {
        if (outward && undecided) {
            hit->home_run = true;
            dg_marks_add(course->marks, move->step, DG_MARK_CLEARED);
        }
        return false;
    }
    if (undecided) hit->hit_wall = true;
    *rebound = off_masonry(course, wall.normal, DG_MARK_WALL);
    return true;
}

static bool meet_stands(const struct course *course, const struct move *move, struct dg_footing to,
                        struct rebound *rebound) {
    const struct dg_solids *solids = &course->solids;
    struct dg_footing from = course->footing;
    bool in_fair_ground = dg_is_fair(move->from) && dg_is_fair(move->to);
    bool sideways = solids->has_wall_steps && in_fair_ground &&
                    dg_solids_passes_step(solids, move->from, move->to);
    /* Steps may be shallower than a move is long, and the ball must not jump the last one. */
    bool crosses_back = (from.row > solids->stand_steps) != (to.row > solids->stand_steps);
    int32_t level = crosses_back && in_fair_ground && !sideways ? solids->stand_steps : to.level;
    if (level <= from.level || move->to.y >= level * solids->stand_rise_m + course->ball_radius_m) {
        return false;
    }
    const double root_half = 0.7071067811865476;
    struct dg_vec3 normal = {move->from.x < 0 ? -root_half : root_half, 0, -root_half};
    if (sideways) {
        normal = dg_across_line_to_plate(move->to, move->from);
    } else if (dg_is_fair(move->from)) {
        normal = dg_along_line_to_plate(move->to, to.row > from.row);
    }
    *rebound = off_masonry(course, normal, DG_MARK_STANDS);
    return true;
}

static bool same_ground(struct dg_footing a, struct dg_footing b) {
    return a.row == b.row && a.level == b.level && (a.behind_wall_m < 0) == (b.behind_wall_m < 0);
}

static void stand_at(struct course *course, struct dg_vec3 point, struct dg_footing footing) {
    course->footing = footing;
    course->surveyed = point;
    course->clearance_squared = footing.clearance_m * footing.clearance_m;
    course->floor_m = footing.level * course->solids.stand_rise_m;
}

/* Returns true if the ball rebounds. Either way `course->footing` is then the ball's. */
static bool meet_solids(struct course *course, const struct move *move, struct rebound *rebound) {
    if (meet_scoreboard(course, move, rebound)) return true;
    struct dg_footing to = dg_solids_footing(&course->solids, move->to);
    if (!same_ground(course->footing, to) &&
        (meet_wall(course, move, to, rebound) || meet_stands(course, move, to, rebound))) {
        return true;
    }
    stand_at(course, move->to, to);
    return false;
}

static inline void bounce_off(struct dg_ball *ball, struct course *course,
                              const struct rebound *rebound) {
    double normal_m_s = dg_dot(ball->velocity, rebound->normal);
    struct dg_vec3 rest = dg_add_scaled(ball->velocity, -normal_m_s, rebound->normal);
    struct dg_vec3 velocity =
        dg_add_scaled(dg_scale(rebound->keeps_rest, rest),
                      rebound->keeps_normal * dg_abs(normal_m_s), rebound->normal);
    struct dg_vec3 position = ball->step_start;
    if (course->last_rebound_step == ball->step - 1) {
        /* Wind or curve is holding the ball against the surface. If it were put back on every step
         * it would hang there for ever, so it keeps its vertical movement and slides. */
        position.y = ball->position.y;
        velocity.y = ball->velocity.y;
    } else if (dg_abs(normal_m_s) >= SOFTEST_MARKED_M_S ||
               dg_marks_find(course->marks, rebound->mark) < 0) {
        dg_marks_add(course->marks, ball->step, rebound->mark);
    }
    course->last_rebound_step = ball->step;
    ball->position = position;
    ball->velocity = velocity;
}

/* Returns the height of the floor where the ball ends up. Working out the footing costs an
 * arctangent, so it is skipped while the ball is within `clearance_m` of where it was last done. */
static inline double meet_park(struct dg_ball *ball, struct course *course) {
    double strayed_squared = dg_ground_length_squared(dg_sub(ball->position, course->surveyed));
    if (strayed_squared >= course->clearance_squared) {
        struct move move = {ball->step_start, ball->position, ball->step, dg_ball_landed(ball)};
        struct rebound rebound;
        if (meet_solids(course, &move, &rebound)) bounce_off(ball, course, &rebound);
    }
    return course->floor_m;
}

static struct dg_vec3 launch_velocity(const struct dg_hit *hit, struct dg_vec3 forward) {
    struct dg_sine_cosine launch = dg_sine_cosine(hit->launch_deg);
    struct dg_vec3 direction = {launch.cosine * forward.x, launch.sine, launch.cosine * forward.z};
    return dg_scale(hit->exit_mph * DG_METRES_PER_SECOND_PER_MPH, direction);
}

static double reported_feet(double metres) {
    return dg_hundredths(metres / DG_METRES_PER_FOOT);
}

static void measure(const struct dg_flight *flight, const struct dg_flight_log *log,
                    double smash_carry_m, struct dg_hit *hit) {
    struct dg_vec3 landing = flight->points[log->landing_step];
    hit->fair = hit->home_run || dg_is_fair(landing);
    hit->bounces = log->bounces;
    hit->distance_ft = reported_feet(dg_max(dg_ground_length(landing), smash_carry_m));
    hit->total_distance_ft = reported_feet(dg_ground_length(flight->points[flight->steps]));
    hit->max_height_ft = reported_feet(log->highest_m);
    hit->landing_spray_deg = dg_hundredths(dg_bearing_deg(landing.x, landing.z));
    hit->landing_s = dg_steps_to_seconds(log->landing_step);
    hit->path_s = dg_steps_to_seconds(flight->steps);
}

struct dg_flight_log dg_baseball_fly(const struct dg_setup *setup, struct dg_hit *hit,
                                     struct dg_flight *flight) {
    const struct dg_park *park = &setup->place.park;
    const struct dg_derby_physics *physics = &setup->rules.game.derby.physics;
    const double g = gravity_m_s2(park);
    const struct dg_ball_kind baseball = baseball_for(physics, g);
    const struct air air = air_for(park, physics, g, hit);
    struct course course = {.physics = physics,
                            .ball_radius_m = baseball.radius_m,
                            .hit = hit,
                            .marks = &flight->marks,
                            .last_rebound_step = -1};
    dg_solids_prepare(&course.solids, park);
    const struct dg_vec3 plate = {0};
    stand_at(&course, plate, dg_solids_footing(&course.solids, plate));

    struct dg_ball ball = dg_ball_launch((struct dg_vec3){0, CONTACT_HEIGHT_M, 0},
                                         launch_velocity(hit, air.forward), flight);
    while (dg_ball_moving(&ball)) {
        dg_ball_move(&ball, next_velocity(&air, &baseball, &ball));
        double floor_m = meet_park(&ball, &course);
        dg_ball_end_step(&ball, &baseball, floor_m, flight);
    }
    struct dg_flight_log log = dg_ball_finish(&ball, flight);
    measure(flight, &log, course.smash_carry_m, hit);
    return log;
}
