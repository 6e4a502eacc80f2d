/* The home-run derby: parks, rules, swings and hits. docs/games.md explains each field.
 *
 * Spray is the angle from centre field: -45 degrees is the left-field line, +45 the right. */
#ifndef DINGER_DERBY_H
#define DINGER_DERBY_H

#include "dinger/flight.h"

DG_BEGIN_DECLARATIONS

enum { DG_WALL_POINTS_MAX = 128, DG_BAT_FRAMES_MAX = 10 };

enum dg_derby_flight { DG_FLIGHT_ARCADE, DG_FLIGHT_REALISTIC };

/* Two points at one spray make a step. */
struct dg_wall_point {
    double spray_deg, distance_ft, height_ft;
    bool straight; /* The fence runs in a straight line from the point before. */
};

/* Solid steps that follow the wall, starting `gap_ft` behind it. */
struct dg_stands {
    double gap_ft, step_depth_ft, step_rise_ft;
    int32_t steps;
};

/* An upright rectangle that faces the plate. */
struct dg_scoreboard {
    double spray_deg, distance_ft, width_ft, bottom_ft, top_ft;
};

/* A sphere that adds points to a home run that passes through it. It does not stop the ball. */
struct dg_park_target {
    char name[DG_PLACE_NAME_BYTES];
    int32_t points;
    double spray_deg, distance_ft, height_ft, radius_ft;
};

struct dg_park {
    char name[DG_PLACE_NAME_BYTES];
    bool has_stands, has_scoreboard;
    int32_t flight; /* enum dg_derby_flight */
    int32_t wall_count, target_count;
    double wind_mph, wind_toward_deg, gravity_scale, air_density;
    struct dg_stands stands;
    struct dg_scoreboard scoreboard;
    struct dg_wall_point wall[DG_WALL_POINTS_MAX]; /* From -45 to +45 degrees. */
    struct dg_park_target targets[DG_TARGETS_MAX];
};

enum dg_zone {
    DG_ZONE_PERFECT,
    DG_ZONE_NICE,
    DG_ZONE_SOUR,
    DG_ZONE_MISS,
    /* The swing states its own exit speed and launch. A match takes it only if the rules `contact`
     * and `judge` are both the client's. */
    DG_ZONE_NONE,
};

/* A swing in this zone gets a random exit speed, launch angle and scatter within these ranges. */
struct dg_zone_ranges {
    double exit_mph_min, exit_mph_max, launch_deg_min, launch_deg_max, scatter_deg;
    double curve_factor; /* Scales the curve. */
    double gravity;      /* Scales gravity until the landing. */
};

/* A restitution is the share of its speed into a surface that a ball keeps. The friction that
 * follows each is the share that it keeps of the rest. */
struct dg_derby_physics {
    double drag_per_m, curve_m_s2, curve_toward_plate, ball_radius_m;
    double ground_restitution, bounce_friction;
    double bounce_min_m_s, rolling_friction, stop_m_s;
    double wall_restitution, wall_friction;
    double board_restitution, board_friction;
};

struct dg_derby_rules {
    struct dg_zone_ranges zones[DG_ZONE_MISS]; /* By enum dg_zone. */
    int32_t points_per_foot, scoreboard_points;
    int32_t contact; /* enum dg_authority: who picks exit speed, launch and spray. */
    int32_t judge;   /* enum dg_authority: who decides home run, fair, distance and score. */
    int32_t claim_score_max; /* Bounds on what a judging client may claim. */
    double claim_distance_ft_max;
    double batter_curve_max;
    struct dg_derby_physics physics;
};

enum dg_bats { DG_BATS_RIGHT, DG_BATS_LEFT };

/* What a player states on joining. All zero is an ordinary right-handed batter. */
struct dg_traits {
    int32_t bats;        /* enum dg_bats */
    double batter_curve; /* 1 to 2; 0 counts as 1. */
};

/* All zero is a perfect swing to centre. An optional value is used only if its `has_` flag is set,
 * and is otherwise worked out. The values from `distance_ft` on are claims, which
 * count only under the rule `judge: client`. */
struct dg_swing {
    int32_t zone; /* enum dg_zone */
    int32_t bat_count;
    double aim; /* -1 (left) to +1. */
    double curve, gravity;
    double bat[DG_BAT_FRAMES_MAX]; /* The bat's move in each frame, oldest first: -1 to +1. */
    double exit_mph, launch_deg, spray_deg; /* Offline, or under `contact: client`. */
    double distance_ft;
    int32_t score;
    bool home_run, fair;
    bool has_curve, has_gravity;
    bool has_exit_mph, has_launch_deg, has_spray_deg;
    bool has_distance_ft, has_score, has_home_run, has_fair;
    bool hit_wall, smashed_scoreboard;
    char target[DG_PLACE_NAME_BYTES]; /* Any name, or empty for no target. */
    bool has_hit_wall, has_smashed_scoreboard, has_target, has_scoreboard_hole;
    struct dg_vec3 scoreboard_hole;
};

/* The values from `zone` to `spray_deg` are the launch, from which anyone can fly the ball again.
 */
struct dg_hit {
    int32_t zone; /* enum dg_zone */
    double aim, curve, gravity, exit_mph, launch_deg, spray_deg;
    bool adjusted; /* The swing's own curve or gravity was clamped. */

    bool home_run, fair, hit_wall, smashed_scoreboard, has_target;
    char target[DG_PLACE_NAME_BYTES]; /* The name of the target that was hit, if any. */
    int32_t bounces;
    double distance_ft, total_distance_ft, max_height_ft;
    double landing_spray_deg, landing_s, path_s;
    struct dg_vec3 scoreboard_hole; /* Set if it smashed the scoreboard. */
};

/* Bat spin is stated for a paddle on a screen. Headings are degrees clockwise from screen right,
 * so 270 is straight up. Speeds are shares of the bat's top speed, from -1 (left) to +1. */

/* The bat's recent frames, oldest first, in the form that a swing carries. Start it zeroed. */
struct dg_bat_tracker {
    int32_t count;
    double frames[DG_BAT_FRAMES_MAX];
};

/* Records one frame. If the bat has changed direction, the frames before that are dropped. */
DG_API void dg_bat_track(struct dg_bat_tracker *tracker, double move);

/* The mean of the frames since the bat last changed direction; 0 if there are none. */
DG_API double dg_bat_speed(const double *frames, int32_t count);

/* The heading, from 190 to 350, of a ball that arrived on `heading_in_deg`. */
DG_API double dg_bat_deflect(double heading_in_deg, double bat_speed);

/* The wall of a checked park at a spray, which is clamped to the foul lines. At a step it is the
 * later of the two points. */
DG_API void dg_park_wall_at(const struct dg_park *park, double spray_deg,
                            struct dg_wall_point *point);

DG_END_DECLARATIONS
#endif
