/* A park's solid things in metres, and what a moving ball meets among them. */
#ifndef DG_SHARED_DERBY_SOLIDS_H
#define DG_SHARED_DERBY_SOLIDS_H

#include "dinger/derby.h"
#include "shared/exact.h"

static inline double dg_park_metres(double feet) {
    return dg_thousandths(feet) * DG_METRES_PER_FOOT;
}

/* The slack keeps a ball hit exactly along a foul line fair, however its steps round. */
static inline bool dg_is_fair(struct dg_vec3 point) {
    return dg_abs(point.x) <= point.z + 1e-7;
}

/* The next two give horizontal unit vectors. `point` must not be directly over the plate, where
 * nothing solid is. */

static inline struct dg_vec3 dg_along_line_to_plate(struct dg_vec3 point, bool toward_plate) {
    struct dg_vec3 outward = {point.x, 0, point.z};
    return dg_scale((toward_plate ? -1 : 1) / dg_ground_length(point), outward);
}

static inline struct dg_vec3 dg_across_line_to_plate(struct dg_vec3 point, struct dg_vec3 toward) {
    struct dg_vec3 rightward = {point.z, 0, -point.x};
    return dg_scale((dg_dot(rightward, toward) < 0 ? -1 : 1) / dg_ground_length(point), rightward);
}

/* The wall between two of its points, which are at different sprays. */
struct dg_wall_panel {
    const struct dg_wall_point *from; /* The other is the next. */
    double from_deg, to_deg;
    double distance_m, distance_m_per_deg; /* For a straight one, the slope is its steepest. */
    double height_m, height_m_per_deg;
    bool straight;
};

struct dg_solids {
    const struct dg_park *park;
    struct dg_wall_panel panel;   /* The last one looked up, which is usually needed again. */
    double nearest_m, furthest_m; /* The wall and the stands lie between these distances. */
    bool has_straights, has_wall_steps;
    double lookup_bias_deg; /* Added to a spray to find its panel. */

    int32_t stand_steps; /* 0 for no stands. */
    double stand_gap_m, stand_depth_m, stand_steps_per_m, stand_rise_m;

    struct dg_vec3 board_outward;
    double board_distance_m, board_half_width_m, board_bottom_m, board_top_m;
};

/* `park` must have passed its checks, and must outlive `solids`. */
void dg_solids_prepare(struct dg_solids *solids, const struct dg_park *park);

/* Where a point stands among the wall and the stands. */
struct dg_footing {
    double behind_wall_m; /* Negative in front. In foul ground, as if the wall continued. */
    int32_t row;          /* Of the stands, even in foul ground: 0 in front, steps + 1 behind. */
    int32_t level;        /* The step under the point, from 1; 0 for grass. */
    /* Every point this near, over the ground, has the same row and level, and is on the same side
     * of the wall and of the scoreboard's plane. */
    double clearance_m;
};

struct dg_footing dg_solids_footing(struct dg_solids *solids, struct dg_vec3 point);

/* How far a point is behind the scoreboard's plane. */
static inline double dg_solids_behind_board(const struct dg_solids *solids, struct dg_vec3 point) {
    return point.x * solids->board_outward.x + point.z * solids->board_outward.z -
           solids->board_distance_m;
}

/* Whether a point on the scoreboard's plane is within its rectangle. */
bool dg_solids_in_board_frame(const struct dg_solids *solids, struct dg_vec3 point);

/* Where a move meets the wall. */
struct dg_wall_crossing {
    struct dg_vec3 point;
    double top_m;
    struct dg_vec3 normal; /* Horizontal, of unit length, toward the side of the move's start. */
};

/* The move's ends must be on different sides of the wall, and `to_m` is how far behind it `to` is.
 * Returns false if the move crosses in foul ground, where there is no wall. */
bool dg_solids_cross_wall(struct dg_solids *solids, struct dg_vec3 from, struct dg_vec3 to,
                          double to_m, struct dg_wall_crossing *crossing);

/* Whether a move passes a spray at which the wall, and so the stands, step to another distance. */
bool dg_solids_passes_step(const struct dg_solids *solids, struct dg_vec3 from, struct dg_vec3 to);

#endif
