/* The geometry of a park's wall, stands and scoreboard. */
#include "shared/derby/solids.h"

#define MARGIN_M 0.001 /* Larger than any rounding error. */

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
        .from_deg = dg_thousandths(from->spray_deg),
        .to_deg = dg_thousandths(to->spray_deg),
        .distance_m = dg_park_metres(from->distance_ft),
        .height_m = dg_park_metres(from->height_ft),
    };
    double width_deg = panel.to_deg - panel.from_deg;
    panel.distance_m_per_deg = (dg_park_metres(to->distance_ft) - panel.distance_m) / width_deg;
    panel.height_m_per_deg = (dg_park_metres(to->height_ft) - panel.height_m) / width_deg;
    return panel;
}

static double panel_distance_m(const struct dg_wall_panel *panel, double spray_deg) {
    return panel->distance_m + (spray_deg - panel->from_deg) * panel->distance_m_per_deg;
}

static double panel_height_m(const struct dg_wall_panel *panel, double spray_deg) {
    return panel->height_m + (spray_deg - panel->from_deg) * panel->height_m_per_deg;
}

void dg_park_wall_at(const struct dg_park *park, double spray_deg, struct dg_wall_point *point) {
    point->spray_deg = dg_clamp(spray_deg, -45, 45);
    struct dg_wall_panel panel = find_panel(park, point->spray_deg);
    point->distance_ft = panel_distance_m(&panel, point->spray_deg) / DG_METRES_PER_FOOT;
    point->height_ft = panel_height_m(&panel, point->spray_deg) / DG_METRES_PER_FOOT;
}

/* Makes `solids->panel` the one at this bearing, and returns the spray to read it at. */
static double face_wall(struct dg_solids *solids, double bearing_deg) {
    double spray_deg = dg_clamp(bearing_deg, -45, 45);
    if (spray_deg < solids->panel.from_deg || spray_deg > solids->panel.to_deg) {
        solids->panel = find_panel(solids->park, spray_deg);
    }
    return spray_deg;
}

double dg_solids_wall_top_m(struct dg_solids *solids, struct dg_vec3 point) {
    double spray_deg = face_wall(solids, dg_bearing_deg(point.x, point.z));
    return panel_height_m(&solids->panel, spray_deg);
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
    double spray_deg = face_wall(solids, bearing_deg);
    double from_plate_m = dg_ground_length(point);
    struct dg_footing footing = {from_plate_m - panel_distance_m(&solids->panel, spray_deg)};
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
    }
    solids->nearest_m = dg_park_metres(nearest_ft);
    solids->furthest_m = dg_park_metres(furthest_ft) + stands_m;
}
