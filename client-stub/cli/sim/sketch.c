#include "client-stub/cli/sim/sketch.h"

#include <assert.h>
#include <math.h>

#define FOOT_M DG_METRES_PER_FOOT
#define YARD_M DG_METRES_PER_YARD

/* The wall's own points, and one for each degree between them, where it curves. */
enum { ARC_SPOTS_MAX = DG_WALL_POINTS_MAX + 91, STEPS_DRAWN_MAX = 200 };

static void draw_segment(const struct painter *painter, enum layer layer, struct spot a,
                         struct spot b) {
    painter->line(painter->canvas, layer, (struct spot[]){a, b}, 2);
}

static struct spot polar(double spray_deg, double distance_m) {
    double radians = spray_deg * M_PI / 180;
    return (struct spot){distance_m * sin(radians), distance_m * cos(radians)};
}

static struct spot project(const struct sim_run *run, enum view view, struct dg_vec3 point) {
    if (view == VIEW_TOP) return (struct spot){point.x, point.z};
    struct dg_vec3 start = run->flight.points[0];
    return (struct spot){hypot(point.x - start.x, point.z - start.z), point.y};
}

/* Follows the wall at a distance behind it. Returns how many spots it wrote. */
static int trace_wall(const struct dg_park *park, double behind_ft, struct spot *spots) {
    assert(park->wall_count >= 2);
    int count = 0;
    for (int32_t i = 0; i < park->wall_count; i++) {
        const struct dg_wall_point *corner = &park->wall[i];
        spots[count++] = polar(corner->spray_deg, (corner->distance_ft + behind_ft) * FOOT_M);
        double next_deg = i + 1 < park->wall_count ? corner[1].spray_deg : corner->spray_deg;
        for (int spray_deg = (int)floor(corner->spray_deg) + 1; spray_deg < next_deg; spray_deg++) {
            struct dg_wall_point point;
            dg_park_wall_at(park, spray_deg, &point);
            spots[count++] = polar(spray_deg, (point.distance_ft + behind_ft) * FOOT_M);
        }
    }
    return count;
}

static void draw_stands_from_top(const struct dg_park *park, const struct painter *painter) {
    const struct dg_stands *stands = &park->stands;
    struct spot outline[2 * ARC_SPOTS_MAX], back[ARC_SPOTS_MAX];
    int count = trace_wall(park, stands->gap_ft, outline);
    int back_count = trace_wall(park, stands->gap_ft + stands->steps * stands->step_depth_ft, back);
    while (back_count > 0) outline[count++] = back[--back_count];
    painter->line(painter->canvas, LAYER_STANDS, outline, count);
}

static void draw_park_from_top(const struct dg_park *park, const struct painter *painter) {
    const struct spot plate = {0, 0};
    struct spot wall[ARC_SPOTS_MAX + 1];
    int count = trace_wall(park, 0, wall);
    wall[count] = plate;
    painter->line(painter->canvas, LAYER_GRASS, wall, count + 1);
    if (park->has_stands) draw_stands_from_top(park, painter);
    draw_segment(painter, LAYER_LINE, plate, wall[0]);
    draw_segment(painter, LAYER_LINE, plate, wall[count - 1]);
    painter->line(painter->canvas, LAYER_WALL, wall, count);
    if (park->has_scoreboard) {
        const struct dg_scoreboard *board = &park->scoreboard;
        struct spot middle = polar(board->spray_deg, board->distance_ft * FOOT_M);
        struct spot half = polar(board->spray_deg + 90, board->width_ft * FOOT_M / 2);
        draw_segment(painter, LAYER_SCOREBOARD,
                     (struct spot){middle.across - half.across, middle.up - half.up},
                     (struct spot){middle.across + half.across, middle.up + half.up});
    }
    for (int32_t i = 0; i < park->target_count; i++) {
        const struct dg_park_target *target = &park->targets[i];
        painter->disc(painter->canvas, LAYER_TARGET,
                      polar(target->spray_deg, target->distance_ft * FOOT_M),
                      target->radius_ft * FOOT_M, target->name);
    }
}

static void draw_stands_from_side(const struct dg_stands *stands, double wall_ft,
                                  const struct painter *painter) {
    struct spot outline[2 * STEPS_DRAWN_MAX + 2];
    int count = 0;
    for (int32_t step = 0; step <= stands->steps && step <= STEPS_DRAWN_MAX; step++) {
        double edge_m = (wall_ft + stands->gap_ft + step * stands->step_depth_ft) * FOOT_M;
        int32_t next = step == stands->steps ? 0 : step + 1;
        outline[count++] = (struct spot){edge_m, step * stands->step_rise_ft * FOOT_M};
        outline[count++] = (struct spot){edge_m, next * stands->step_rise_ft * FOOT_M};
    }
    painter->line(painter->canvas, LAYER_STANDS, outline, count);
}

/* The spray at which the ball first met one of these, or else where it landed. */
static double spray_at(const struct sim_run *run, int32_t mark, int32_t or_mark) {
    int32_t step = dg_marks_find(&run->flight.marks, mark);
    if (step < 0) step = dg_marks_find(&run->flight.marks, or_mark);
    if (step < 0) return run->play.detail.hit.landing_spray_deg;
    return atan2(run->flight.points[step].x, run->flight.points[step].z) * 180 / M_PI;
}

/* Whether the ball's track over the ground comes near enough for a thing to belong in a side view.
 */
static bool passes_near(const struct sim_run *run, struct spot place, double within_m) {
    for (int32_t i = 0; i <= run->flight.steps; i++) {
        struct dg_vec3 point = run->flight.points[i];
        if (hypot(point.x - place.across, point.z - place.up) <= within_m) return true;
    }
    return false;
}

static void draw_scoreboard_from_side(const struct sim_run *run, const struct painter *painter) {
    const struct dg_scoreboard *board = &run->setup->place.park.scoreboard;
    double spray_deg = spray_at(run, DG_MARK_SCOREBOARD, DG_MARK_LANDING);
    struct spot bearing = polar(spray_deg - board->spray_deg, 1);
    if (fabs(bearing.across) * board->distance_ft >= bearing.up * board->width_ft / 2) return;
    double distance_m = board->distance_ft * FOOT_M / bearing.up;
    draw_segment(painter, LAYER_SCOREBOARD, (struct spot){distance_m, board->bottom_ft * FOOT_M},
                 (struct spot){distance_m, board->top_ft * FOOT_M});
}

/* A ball may curve, so each thing is cut where the ball met it. */
static void draw_park_from_side(const struct sim_run *run, const struct painter *painter) {
    const struct dg_park *park = &run->setup->place.park;
    const double fair_deg = 45.001;
    struct dg_wall_point wall;
    double spray_deg = spray_at(run, DG_MARK_LANDING, DG_MARK_LANDING);
    if (park->has_stands && fabs(spray_deg) < fair_deg) {
        dg_park_wall_at(park, spray_deg, &wall);
        draw_stands_from_side(&park->stands, wall.distance_ft, painter);
    }
    spray_deg = spray_at(run, DG_MARK_CLEARED, DG_MARK_WALL);
    if (fabs(spray_deg) < fair_deg) {
        dg_park_wall_at(park, spray_deg, &wall);
        draw_segment(painter, LAYER_WALL, (struct spot){wall.distance_ft * FOOT_M, 0},
                     (struct spot){wall.distance_ft * FOOT_M, wall.height_ft * FOOT_M});
    }
    if (park->has_scoreboard) draw_scoreboard_from_side(run, painter);
    for (int32_t i = 0; i < park->target_count; i++) {
        const struct dg_park_target *target = &park->targets[i];
        struct spot centre = {target->distance_ft * FOOT_M, target->height_ft * FOOT_M};
        double radius_m = target->radius_ft * FOOT_M;
        if (!passes_near(run, polar(target->spray_deg, centre.across), radius_m + 1)) continue;
        painter->disc(painter->canvas, LAYER_TARGET, centre, radius_m, target->name);
    }
}

static void draw_field(const struct sim_run *run, enum view view, const struct painter *painter) {
    const struct dg_passing_field *field = &run->setup->place.field;
    for (int32_t i = 0; i < field->target_count; i++) {
        const struct dg_field_target *target = &field->targets[i];
        struct dg_vec3 centre = {target->centre.x_m, target->centre.height_m,
                                 target->centre.downfield_yd * YARD_M};
        struct spot place = {centre.x, centre.z};
        if (view == VIEW_SIDE && !passes_near(run, place, target->radius_m + 0.5)) continue;
        painter->disc(painter->canvas, LAYER_TARGET, project(run, view, centre), target->radius_m,
                      target->name);
    }
}

static void draw_flight(const struct sim_run *run, enum view view, const struct painter *painter) {
    const struct dg_flight *flight = &run->flight;
    struct spot spots[DG_STEPS_MAX + 1] = {0};
    for (int32_t i = 0; i <= flight->steps; i++) spots[i] = project(run, view, flight->points[i]);
    int32_t landing = dg_marks_find(&flight->marks, DG_MARK_LANDING);
    painter->line(painter->canvas, LAYER_BOUNCES, spots + landing, flight->steps - landing + 1);
    painter->line(painter->canvas, LAYER_FLIGHT, spots, landing + 1);
    for (int32_t i = 0; i < flight->marks.count; i++) {
        const struct dg_mark *mark = &flight->marks.items[i];
        if (mark->kind != DG_MARK_WALL && mark->kind != DG_MARK_SCOREBOARD) continue;
        painter->disc(painter->canvas, LAYER_CONTACT, spots[mark->step], 0, NULL);
    }
    painter->disc(painter->canvas, LAYER_LANDING, spots[landing], 0, NULL);
}

void sketch_draw(const struct sim_run *run, enum view view, const struct painter *painter) {
    if (run->setup->game == DG_GAME_PASSING) {
        draw_field(run, view, painter);
    } else if (view == VIEW_TOP) {
        draw_park_from_top(&run->setup->place.park, painter);
    } else if (run->play.flew) {
        draw_park_from_side(run, painter);
    }
    if (run->play.flew) draw_flight(run, view, painter);
}

static void include_disc(void *canvas, enum layer layer, struct spot centre, double radius_m,
                         const char *label) {
    (void)layer, (void)label;
    struct extent *extent = canvas;
    extent->low.across = fmin(extent->low.across, centre.across - radius_m);
    extent->low.up = fmin(extent->low.up, centre.up - radius_m);
    extent->high.across = fmax(extent->high.across, centre.across + radius_m);
    extent->high.up = fmax(extent->high.up, centre.up + radius_m);
}

static void include_line(void *canvas, enum layer layer, const struct spot *spots, int count) {
    for (int i = 0; i < count; i++) include_disc(canvas, layer, spots[i], 0, NULL);
}

struct extent sketch_extent(const struct sim_run *run, enum view view) {
    struct extent extent = {{0, 0}, {1, 1}}; /* Never empty, so that a scale can divide by it. */
    sketch_draw(run, view, &(struct painter){include_line, include_disc, &extent});
    if (view == VIEW_SIDE) extent.low = (struct spot){0, 0};
    return extent;
}

struct length_unit sketch_unit(const struct sim_run *run) {
    return run->setup->game == DG_GAME_DERBY ? (struct length_unit){"ft", FOOT_M}
                                             : (struct length_unit){"yd", YARD_M};
}
