/* The picture in `dinger play`: the park or field from above and from the side, in Braille dots. */
#include "client-stub/cli/play/stage.h"

#include "client-stub/cli/play/screen.h"
#include "client-stub/cli/terminal.h"

#include <math.h>
#include <string.h>

enum { COLUMNS_MAX = 200, ROWS_MAX = 60, DOTS_ACROSS = 2, DOTS_DOWN = 4, LINE_DOTS = 150 };
enum view { FROM_ABOVE = 1, FROM_SIDE = 2, BOTH_VIEWS = 3 };
#define RADIANS_PER_DEGREE (M_PI / 180)

struct picture {
    int columns, rows, split_dots; /* The side view is right of the split. */
    struct dg_vec3 origin;
    double dots_per_metre, side_dots_per_metre;
    enum style ink;
    struct cell {
        uint8_t dots, style;
        bool has_ball;
    } cells[ROWS_MAX][COLUMNS_MAX];
};

static void put_dot(struct picture *picture, double right, double up, bool is_ball) {
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    int height = picture->rows * DOTS_DOWN;
    if (!(right >= 0 && right < picture->columns * DOTS_ACROSS && up >= 0 && up < height)) return;
    int x = (int)right, y = height - 1 - (int)up;
    struct cell *cell = &picture->cells[y / DOTS_DOWN][x / DOTS_ACROSS];
    cell->dots |= bits[y % DOTS_DOWN][x % DOTS_ACROSS];
    cell->style = (uint8_t)picture->ink;
    cell->has_ball |= is_ball;
}

static void plot(struct picture *picture, enum view views, struct dg_vec3 point, bool is_ball) {
    double x = point.x - picture->origin.x, z = point.z - picture->origin.z;
    double right = picture->split_dots / 2.0 + x * picture->dots_per_metre;
    if (views & FROM_ABOVE && right < picture->split_dots)
        put_dot(picture, right, z * picture->dots_per_metre, is_ball);
    if (views & FROM_SIDE)
        put_dot(picture, picture->split_dots + 2 + hypot(x, z) * picture->side_dots_per_metre,
                point.y * picture->side_dots_per_metre, is_ball);
}

static void draw_line(struct picture *picture, enum view views, struct dg_vec3 a,
                      struct dg_vec3 b) {
    for (int i = 0; i <= LINE_DOTS; i++) {
        double t = (double)i / LINE_DOTS;
        plot(picture, views,
             (struct dg_vec3){a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t},
             false);
    }
}

static void draw_target(struct picture *picture, struct dg_vec3 centre, double radius_m) {
    picture->ink = STYLE_RED;
    for (int degrees = 0; degrees < 360; degrees += 10) {
        double across = radius_m * cos(degrees * RADIANS_PER_DEGREE);
        double along = radius_m * sin(degrees * RADIANS_PER_DEGREE);
        plot(picture, FROM_ABOVE, (struct dg_vec3){centre.x + across, 0, centre.z + along}, false);
        plot(picture, FROM_SIDE, (struct dg_vec3){centre.x, centre.y + across, centre.z + along},
             false);
    }
}

static void set_scale(struct picture *picture, double reach_m, double half_width_m) {
    int side_dots = picture->columns * DOTS_ACROSS - picture->split_dots - 2;
    picture->dots_per_metre =
        fmin(picture->rows * DOTS_DOWN / reach_m, picture->split_dots / 2.0 / half_width_m);
    picture->side_dots_per_metre = side_dots / reach_m;
    picture->ink = STYLE_GREEN;
    struct dg_vec3 near = {picture->origin.x, 0, picture->origin.z};
    draw_line(picture, FROM_SIDE, near, (struct dg_vec3){near.x, 0, near.z + reach_m});
}

static struct dg_vec3 park_point(double spray_deg, double distance_ft, double height_ft) {
    double distance_m = distance_ft * DG_METRES_PER_FOOT, angle = spray_deg * RADIANS_PER_DEGREE;
    return (struct dg_vec3){distance_m * sin(angle), height_ft * DG_METRES_PER_FOOT,
                            distance_m * cos(angle)};
}

/* The side view shows the wall where the ball is heading. */
static void draw_park(struct picture *picture, const struct dg_setup *setup, double heading_deg) {
    const struct dg_park *park = &setup->place.park;
    double deepest_ft = 0;
    for (int32_t i = 0; i < park->wall_count; i++)
        deepest_ft = fmax(deepest_ft, park->wall[i].distance_ft);
    double reach_m = deepest_ft * 1.2 * DG_METRES_PER_FOOT;
    set_scale(picture, reach_m, reach_m * 0.6);

    struct dg_wall_point wall;
    for (int quarter_degrees = -180; quarter_degrees <= 180; quarter_degrees++) {
        dg_park_wall_at(park, quarter_degrees / 4.0, &wall);
        struct dg_vec3 foot = park_point(wall.spray_deg, wall.distance_ft, 0);
        plot(picture, FROM_ABOVE, foot, false);
        if (fabs(wall.spray_deg) == 45) draw_line(picture, FROM_ABOVE, picture->origin, foot);
    }
    dg_park_wall_at(park, heading_deg, &wall);
    draw_line(picture, FROM_SIDE, park_point(0, wall.distance_ft, 0),
              park_point(0, wall.distance_ft, wall.height_ft));

    for (const struct dg_park_target *target = park->targets;
         target < park->targets + park->target_count; target++)
        draw_target(picture, park_point(target->spray_deg, target->distance_ft, target->height_ft),
                    target->radius_ft * DG_METRES_PER_FOOT);
    if (!park->has_scoreboard) return;
    const struct dg_scoreboard *board = &park->scoreboard;
    double half_deg = atan2(board->width_ft / 2, board->distance_ft) / RADIANS_PER_DEGREE;
    picture->ink = STYLE_CYAN;
    draw_line(picture, FROM_ABOVE, park_point(board->spray_deg - half_deg, board->distance_ft, 0),
              park_point(board->spray_deg + half_deg, board->distance_ft, 0));
    if (fabs(heading_deg - board->spray_deg) < half_deg)
        draw_line(picture, FROM_SIDE, park_point(0, board->distance_ft, board->bottom_ft),
                  park_point(0, board->distance_ft, board->top_ft));
}

static struct dg_vec3 field_point(const struct dg_field_spot *spot) {
    return (struct dg_vec3){spot->x_m, spot->height_m, spot->downfield_yd * DG_METRES_PER_YARD};
}

static void draw_field(struct picture *picture, const struct dg_setup *setup, double heading_deg) {
    (void)heading_deg;
    const struct dg_passing_field *field = &setup->place.field;
    const double reach_m = 65, half_width_m = 24;
    struct dg_vec3 origin = picture->origin = field_point(&field->passer);
    set_scale(picture, reach_m, half_width_m);
    for (int side = -1; side <= 1; side += 2) {
        double x = origin.x + side * (half_width_m - 1);
        draw_line(picture, FROM_ABOVE, (struct dg_vec3){x, 0, origin.z},
                  (struct dg_vec3){x, 0, origin.z + reach_m});
    }
    for (int32_t i = 0; i < field->target_count; i++)
        draw_target(picture, field_point(&field->targets[i].centre), field->targets[i].radius_m);
}

static void draw_flight(struct picture *picture, const struct dg_flight *flight, double seconds) {
    picture->ink = STYLE_PLAIN;
    for (int32_t step = 0; step <= flight->steps && step < seconds * DG_STEPS_PER_SECOND; step++)
        plot(picture, BOTH_VIEWS, flight->points[step], false);
    struct dg_vec3 ball;
    dg_flight_position(flight, seconds, &ball);
    picture->ink = STYLE_BOLD;
    plot(picture, BOTH_VIEWS, ball, true);
}

static void print_row(const struct cell *cells, int columns) {
    enum style style = STYLE_PLAIN;
    for (const struct cell *cell = cells; cell < cells + columns; cell++) {
        if (cell->dots && cell->style != style) fputs(terminal_style(style = cell->style), stdout);
        if (cell->has_ball)
            fputs("●", stdout);
        else if (cell->dots) /* U+2800 and its dots, in UTF-8. */
            printf("\xe2%c%c", 0xa0 | cell->dots >> 6, 0x80 | (cell->dots & 0x3f));
        else
            putchar(' ');
    }
    screen_end_line();
}

static double heading_deg(const struct stage *stage) {
    struct dg_vec3 end = {0, 0, 1};
    if (stage->flight) end = stage->flight->points[stage->flight->steps];
    if (stage->preview && stage->preview->count)
        end = stage->preview->points[stage->preview->count - 1];
    return atan2(end.x, end.z) / RADIANS_PER_DEGREE;
}

void stage_draw(const struct stage *stage, int columns, int rows) {
    static void (*const draw_place[DG_GAME_COUNT])(struct picture *, const struct dg_setup *,
                                                   double) = {draw_park, draw_field};
    static struct picture picture;
    memset(&picture, 0, sizeof picture);
    picture.columns = columns < COLUMNS_MAX ? columns : COLUMNS_MAX;
    picture.rows = rows < ROWS_MAX ? rows : ROWS_MAX;
    picture.split_dots = picture.columns * DOTS_ACROSS * 2 / 5;

    draw_place[stage->setup->game](&picture, stage->setup, heading_deg(stage));
    if (stage->flight) draw_flight(&picture, stage->flight, stage->flight_s);
    picture.ink = STYLE_YELLOW;
    for (int32_t i = 0; stage->preview && i < stage->preview->count; i++)
        if (i / 5 % 2) plot(&picture, BOTH_VIEWS, stage->preview->points[i], false);
    for (int row = 0; row < picture.rows; row++) print_row(picture.cells[row], picture.columns);
}
