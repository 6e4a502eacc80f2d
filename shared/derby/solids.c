/* The geometry of a park's wall, stands and scoreboard. */
#include "shared/derby/solids.h"

#define MARGIN_M 0.001 /* Larger than any rounding error. */
/* A ball hit exactly along a step would be on either side of it, as its positions round. This is
 * more than the error of a bearing, so it keeps the ball on the right. */
#define STEP_BIAS_DEG 1e-7

static struct dg_vec3 foot_of(const struct dg_wall_point *point) {
    return dg_scale(dg_park_metres(point->distance_ft),
                    dg_heading(dg_thousandths(point->spray_deg)));
}

/* Horizontal, of unit length, and away from the plate's side. */
static struct dg_vec3 straight_normal(const struct dg_wall_panel *panel) {
    struct dg_vec3 run = dg_sub(foot_of(panel->from + 1), foot_of(panel->from));
    return dg_scale(1 / dg_ground_length(run), (struct dg_vec3){-run.z, 0, run.x});
}

/* A line that passes d from the plate recedes, at r from it, by r sqrt(r r - d d) / d a radian. */
static double steepest_m_per_deg(const struct dg_wall_panel *panel) {
    double d = dg_dot(straight_normal(panel), foot_of(panel->from));
    double r = dg_max(panel->distance_m, dg_park_metres(panel->from[1].distance_ft));
    return r * sqrt(dg_max(r * r - d * d, 0)) / d * DG_RADIANS_PER_DEGREE;
}

/* At a step it finds the panel that begins there. */
static struct dg_wall_panel find_panel(const struct dg_park *park, double spray_deg) {
    int32_t low = 0, high = park->wall_count - 1;
    while (high - low > 1) {
        int32_t middle = (low + high) / 2;
        if (spray_deg < dg_thousandths(park->wall[middle].spray_deg)) {
            high = middle;
        } else {
            low = middle;
        }
    }
    const struct dg_wall_point *from = &park->wall[low], *to = &park->wall[high];
    struct dg_wall_panel panel = {
        .from = from,
        .straight = to->straight,
        .from_deg = dg_thousandths(from->spray_deg),
        .to_deg = dg_thousandths(to->spray_deg),
        .distance_m = dg_park_metres(from->distance_ft),
        .height_m = dg_park_metres(from->height_ft),
    };
    double width_deg = panel.to_deg - panel.from_deg;
    panel.distance_m_per_deg = (dg_park_metres(to->distance_ft) - panel.distance_m) / width_deg;
    panel.height_m_per_deg = (dg_park_metres(to->height_ft) - panel.height_m) / width_deg;
    if (panel.straight) panel.distance_m_per_deg = steepest_m_per_deg(&panel);
    return panel;
}

/* The wall at one spray. */
struct section {
    double distance_m, height_m;
};

/* The line from the plate cuts the triangle of the plate and the panel in two. The parts' areas
 * add up to the whole, and are in the same proportion as the panel's two parts. */
static struct section straight_section(const struct dg_wall_panel *panel, double spray_deg) {
    double to_m = dg_park_metres(panel->from[1].distance_ft);
    double width_deg = panel->to_deg - panel->from_deg;
    double left = panel->distance_m * dg_sine_cosine(spray_deg - panel->from_deg).sine;
    double both = left + to_m * dg_sine_cosine(panel->to_deg - spray_deg).sine;
    return (struct section){panel->distance_m * to_m * dg_sine_cosine(width_deg).sine / both,
                            panel->height_m + left / both * width_deg * panel->height_m_per_deg};
}

static inline struct section section_of(const struct dg_wall_panel *panel, double spray_deg) {
    if (panel->straight) return straight_section(panel, spray_deg);
    double along_deg = spray_deg - panel->from_deg;
    return (struct section){panel->distance_m + along_deg * panel->distance_m_per_deg,
                            panel->height_m + along_deg * panel->height_m_per_deg};
}

void dg_park_wall_at(const struct dg_park *park, double spray_deg, struct dg_wall_point *point) {
    spray_deg = dg_clamp(spray_deg, -45, 45);
    struct dg_wall_panel panel = find_panel(park, spray_deg);
    struct section wall = section_of(&panel, spray_deg);
    *point = (struct dg_wall_point){spray_deg, wall.distance_m / DG_METRES_PER_FOOT,
                                    wall.height_m / DG_METRES_PER_FOOT, panel.straight};
}

/* The wall at this bearing. It also makes `solids->panel` the one there. */
static inline struct section face_wall(struct dg_solids *solids, double bearing_deg) {
    double spray_deg = dg_clamp(bearing_deg, -45, 45);
    double lookup_deg = spray_deg + solids->lookup_bias_deg;
    if (lookup_deg < solids->panel.from_deg || lookup_deg > solids->panel.to_deg) {
        solids->panel = find_panel(solids->park, lookup_deg);
    }
    return section_of(&solids->panel, spray_deg);
}

static struct section wall_facing(struct dg_solids *solids, struct dg_vec3 point) {
    return face_wall(solids, dg_bearing_deg(point.x, point.z));
}

static double behind_wall_m(struct dg_solids *solids, struct dg_vec3 point) {
    return dg_ground_length(point) - wall_facing(solids, point).distance_m;
}

/* The distance behind the wall jumps at a step, so the crossing is found by halving the move. */
static bool cross_by_halving(struct dg_solids *solids, struct dg_vec3 from, struct dg_vec3 to,
                             bool outward, struct dg_wall_crossing *crossing) {
    struct dg_vec3 before = from, after = to;
    for (int i = 0; i < 32; i++) {
        struct dg_vec3 middle = dg_lerp(before, after, 0.5);
        *((behind_wall_m(solids, middle) < 0) == outward ? &before : &after) = middle;
    }
    if (!dg_is_fair(before)) return false;
    struct section far = wall_facing(solids, after), near = wall_facing(solids, before);
    *crossing =
        (struct dg_wall_crossing){before, near.height_m, dg_along_line_to_plate(before, outward)};
    double step_m = far.distance_m - near.distance_m;
    if (dg_abs(step_m) > MARGIN_M) {
        /* The step's side, which runs from one of its points to the other. */
        double share = (dg_ground_length(before) - near.distance_m) / step_m;
        crossing->top_m += share * (far.height_m - near.height_m);
        crossing->normal = dg_across_line_to_plate(before, from);
    } else if (solids->panel.straight) {
        crossing->normal = dg_scale(outward ? -1 : 1, straight_normal(&solids->panel));
    }
    return true;
}

bool dg_solids_cross_wall(struct dg_solids *solids, struct dg_vec3 from, struct dg_vec3 to,
                          double to_m, struct dg_wall_crossing *crossing) {
    bool outward = to_m >= 0;
    if (solids->has_straights || solids->has_wall_steps) {
        return cross_by_halving(solids, from, to, outward, crossing);
    }
    double from_m = behind_wall_m(solids, from);
    struct dg_vec3 point = dg_lerp(from, to, from_m / (from_m - to_m));
    if (!dg_is_fair(point)) return false;
    *crossing = (struct dg_wall_crossing){point, wall_facing(solids, point).height_m,
                                          dg_along_line_to_plate(point, outward)};
    return true;
}

/* Whether a point, which is not the first, is at the same spray as the one before. */
static bool ends_step(const struct dg_wall_point *point) {
    /* The first test spares nearly every point the rounding. */
    return point->spray_deg - point[-1].spray_deg < 0.002 &&
           dg_thousandths(point->spray_deg) == dg_thousandths(point[-1].spray_deg);
}

bool dg_solids_passes_step(const struct dg_solids *solids, struct dg_vec3 from, struct dg_vec3 to) {
    double from_deg = dg_bearing_deg(from.x, from.z) + solids->lookup_bias_deg;
    double to_deg = dg_bearing_deg(to.x, to.z) + solids->lookup_bias_deg;
    for (int32_t i = 1; i < solids->park->wall_count; i++) {
        const struct dg_wall_point *point = &solids->park->wall[i];
        double step_deg = dg_thousandths(point->spray_deg);
        if (ends_step(point) && (from_deg < step_deg) != (to_deg < step_deg) &&
            dg_thousandths(point->distance_ft) != dg_thousandths(point[-1].distance_ft)) {
            return true;
        }
    }
    return false;
}

/* How far a point can move toward or away from the plate before it meets the wall or another row.
 */
static double radial_room_m(const struct dg_solids *solids, const struct dg_footing *footing) {
    double room_m = dg_abs(footing->behind_wall_m);
    if (solids->stand_steps == 0) return room_m;
    double to_back_m =
        solids->stand_gap_m + footing->row * solids->stand_depth_m - footing->behind_wall_m;
    if (footing->row > 0) room_m = dg_min(room_m, solids->stand_depth_m - to_back_m);
    return footing->row > solids->stand_steps ? room_m : dg_min(room_m, to_back_m);
}

/* How far a point's bearing can turn before it leaves its panel. In foul ground, the limit is the
 * foul line, or the line straight behind the plate. */
static double angular_room_deg(const struct dg_wall_panel *panel, double bearing_deg) {
    double off_centre_deg = dg_abs(bearing_deg);
    if (off_centre_deg > 45) return dg_min(off_centre_deg - 45, 180 - off_centre_deg);
    return dg_min(bearing_deg - panel->from_deg, panel->to_deg - bearing_deg);
}

/* How far a point can move in any direction with no change of footing. At r metres from the plate,
 * a move of c < r / 2 metres turns the bearing by at most 60 c / r degrees. So it brings a slanted
 * wall nearer by at most c, plus that angle times the wall's slope. */
static double clearance_m(const struct dg_solids *solids, const struct dg_footing *footing,
                          double from_plate_m, double bearing_deg) {
    double metres_per_deg = from_plate_m * (1.0 / 60);
    double sideways_m = metres_per_deg * dg_min(angular_room_deg(&solids->panel, bearing_deg), 30);
    double slope = dg_abs(solids->panel.distance_m_per_deg);
    double lengthways_m =
        radial_room_m(solids, footing) * metres_per_deg / (metres_per_deg + slope + MARGIN_M);
    double outside_ring_m =
        dg_max(solids->nearest_m - from_plate_m, from_plate_m - solids->furthest_m);
    return dg_max(dg_min(sideways_m, lengthways_m), outside_ring_m);
}

struct dg_footing dg_solids_footing(struct dg_solids *solids, struct dg_vec3 point) {
    double bearing_deg = dg_bearing_deg(point.x, point.z);
    double wall_m = face_wall(solids, bearing_deg).distance_m;
    double from_plate_m = dg_ground_length(point);
    struct dg_footing footing = {from_plate_m - wall_m};
    double rows_in = (footing.behind_wall_m - solids->stand_gap_m) * solids->stand_steps_per_m;
    if (solids->stand_steps > 0 && rows_in >= 0) {
        footing.row = (int32_t)dg_min(rows_in, solids->stand_steps) + 1;
        if (footing.row <= solids->stand_steps && dg_is_fair(point)) footing.level = footing.row;
    }
    double nearest_change_m = dg_min(clearance_m(solids, &footing, from_plate_m, bearing_deg),
                                     dg_abs(dg_solids_behind_board(solids, point)));
    footing.clearance_m = dg_max(nearest_change_m - MARGIN_M, 0);
    return footing;
}

bool dg_solids_in_board_frame(const struct dg_solids *solids, struct dg_vec3 point) {
    double across_m = point.x * solids->board_outward.z - point.z * solids->board_outward.x;
    return dg_abs(across_m) <= solids->board_half_width_m && point.y >= solids->board_bottom_m &&
           point.y <= solids->board_top_m;
}

/* Returns how far behind the wall they reach. */
static double prepare_stands(struct dg_solids *solids, const struct dg_stands *stands) {
    solids->stand_depth_m = dg_park_metres(stands->step_depth_ft);
    solids->stand_steps = stands->steps;
    solids->stand_gap_m = dg_park_metres(stands->gap_ft);
    solids->stand_steps_per_m = 1 / solids->stand_depth_m;
    solids->stand_rise_m = dg_park_metres(stands->step_rise_ft);
    return solids->stand_gap_m + stands->steps * solids->stand_depth_m;
}

static void prepare_board(struct dg_solids *solids, const struct dg_scoreboard *board) {
    solids->board_outward = dg_heading(dg_thousandths(board->spray_deg));
    solids->board_distance_m = dg_park_metres(board->distance_ft);
    solids->board_half_width_m = dg_park_metres(board->width_ft) / 2;
    solids->board_bottom_m = dg_park_metres(board->bottom_ft);
    solids->board_top_m = dg_park_metres(board->top_ft);
}

void dg_solids_prepare(struct dg_solids *solids, const struct dg_park *park) {
    /* The empty panel matches no spray. With no scoreboard, its plane is out of all reach. */
    *solids = (struct dg_solids){.park = park, .panel = {.from_deg = 1}, .board_distance_m = 1e9};
    if (park->has_scoreboard) prepare_board(solids, &park->scoreboard);
    double stands_m = park->has_stands ? prepare_stands(solids, &park->stands) : 0;

    double nearest_ft = park->wall[0].distance_ft, furthest_ft = nearest_ft;
    for (int32_t i = 1; i < park->wall_count; i++) {
        nearest_ft = dg_min(nearest_ft, park->wall[i].distance_ft);
        furthest_ft = dg_max(furthest_ft, park->wall[i].distance_ft);
        if (park->wall[i].straight) solids->has_straights = true;
        if (ends_step(&park->wall[i])) solids->has_wall_steps = true;
    }
    if (solids->has_wall_steps) solids->lookup_bias_deg = STEP_BIAS_DEG;
    /* A straight panel spans at most 90 degrees, so it keeps cos 45 of its nearer end's distance.
     */
    solids->nearest_m = dg_park_metres(nearest_ft) * (solids->has_straights ? 0.7 : 1);
    solids->furthest_m = dg_park_metres(furthest_ft) + stands_m;
}
