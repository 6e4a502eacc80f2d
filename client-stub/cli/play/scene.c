#include "client-stub/cli/play/scene.h"

#include "client-stub/cli/play/screen.h"
#include "client-stub/cli/sim/sketch.h"
#include "client-stub/cli/terminal.h"

#include <math.h>
#include <string.h>

enum { COLUMNS_MAX = 200, ROWS_MAX = 60, DOTS_ACROSS = 2, DOTS_DOWN = 4, DASH_POINTS = 5 };

struct picture {
    int columns, rows;
    struct cell {
        uint8_t dots, style;
        bool has_ball;
    } cells[ROWS_MAX][COLUMNS_MAX];

    /* The view being drawn. */
    int left_dots, right_dots;
    struct spot corner;
    double dots_per_metre;
    /* The line being drawn: a preview, or a flight of which only some steps have happened. */
    bool is_preview;
    int32_t landing_step, ball_step;
};

static struct cell *put_dot(struct picture *picture, enum style style, struct spot spot) {
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    double right =
        picture->left_dots + (spot.across - picture->corner.across) * picture->dots_per_metre;
    double up = (spot.up - picture->corner.up) * picture->dots_per_metre;
    int height = picture->rows * DOTS_DOWN;
    if (!(right >= picture->left_dots && right < picture->right_dots && up >= 0 && up < height))
        return NULL;
    int x = (int)right, y = height - 1 - (int)up;
    struct cell *cell = &picture->cells[y / DOTS_DOWN][x / DOTS_ACROSS];
    cell->dots |= bits[y % DOTS_DOWN][x % DOTS_ACROSS];
    cell->style = (uint8_t)style;
    return cell;
}

static void draw_segment(struct picture *picture, enum style style, struct spot a, struct spot b) {
    double length_dots = hypot(b.across - a.across, b.up - a.up) * picture->dots_per_metre;
    int steps = 1 + (int)fmin(length_dots, COLUMNS_MAX * DOTS_ACROSS);
    for (int i = 0; i <= steps; i++)
        put_dot(picture, style,
                (struct spot){a.across + (b.across - a.across) * i / steps,
                              a.up + (b.up - a.up) * i / steps});
}

static void draw_path(struct picture *picture, int32_t first_step, const struct spot *spots,
                      int count) {
    for (int i = 0; i < count && first_step + i <= picture->ball_step; i++) {
        if (picture->is_preview && i / DASH_POINTS % 2 == 0) continue;
        struct cell *cell =
            put_dot(picture, picture->is_preview ? STYLE_YELLOW : STYLE_PLAIN, spots[i]);
        if (cell && first_step + i == picture->ball_step) cell->has_ball = true;
    }
}

static void draw_line(void *canvas, enum layer layer, const struct spot *spots, int count) {
    static const enum style styles[LAYER_FLIGHT] = {[LAYER_STANDS] = STYLE_DIM,
                                                    [LAYER_LINE] = STYLE_GREEN,
                                                    [LAYER_WALL] = STYLE_GREEN,
                                                    [LAYER_SCOREBOARD] = STYLE_CYAN};
    struct picture *picture = canvas;
    if (layer >= LAYER_FLIGHT)
        draw_path(picture, layer == LAYER_FLIGHT ? 0 : picture->landing_step, spots, count);
    else if (layer != LAYER_GRASS)
        for (int i = 1; i < count; i++)
            draw_segment(picture, styles[layer], spots[i - 1], spots[i]);
}

/* Only targets: the other discs would show where the ball is going to land. */
static void draw_disc(void *canvas, enum layer layer, struct spot centre, double radius_m,
                      const char *label) {
    (void)label;
    for (int degrees = 0; layer == LAYER_TARGET && degrees < 360; degrees += 10)
        put_dot(canvas, STYLE_RED,
                (struct spot){centre.across + radius_m * cos(degrees * M_PI / 180),
                              centre.up + radius_m * sin(degrees * M_PI / 180)});
}

/* The place alone sets the scale, so that the picture holds still. */
static void draw_views(struct picture *picture, const struct sim_run *run, struct extent place) {
    const struct painter painter = {draw_line, draw_disc, picture};
    double reach_m = place.high.up - place.low.up, width_m = place.high.across - place.low.across;
    int split_dots = picture->columns * DOTS_ACROSS * 2 / 5;

    picture->left_dots = 0;
    picture->right_dots = split_dots;
    picture->dots_per_metre = fmin((picture->rows * DOTS_DOWN - 1) / reach_m, split_dots / width_m);
    double spare_m = split_dots / picture->dots_per_metre - width_m;
    picture->corner = (struct spot){place.low.across - spare_m / 2, place.low.up};
    sketch_draw(run, VIEW_TOP, &painter);

    picture->left_dots = split_dots + DOTS_ACROSS;
    picture->right_dots = picture->columns * DOTS_ACROSS;
    picture->dots_per_metre = (picture->right_dots - picture->left_dots) / (reach_m * 1.1);
    picture->corner = (struct spot){0, 0};
    draw_segment(picture, STYLE_GREEN, picture->corner, (struct spot){reach_m * 1.1, 0});
    sketch_draw(run, VIEW_SIDE, &painter);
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

static void show_flight(struct picture *picture, struct sim_run *run, const struct scene *scene) {
    run->flight = *scene->flight;
    picture->landing_step = dg_marks_find(&run->flight.marks, DG_MARK_LANDING);
    picture->ball_step = (int32_t)fmin(scene->flight_s * DG_STEPS_PER_SECOND, run->flight.steps);
    run->play.flew = picture->landing_step >= 0;
}

static void show_preview(struct picture *picture, struct sim_run *run,
                         const struct dg_preview *preview) {
    picture->is_preview = run->play.flew = true;
    picture->landing_step = run->flight.steps = preview->count - 1;
    picture->ball_step = preview->count;
    run->flight.marks = (struct dg_marks){1, {{picture->landing_step, DG_MARK_LANDING}}};
    memcpy(run->flight.points, preview->points, sizeof preview->points);
}

void scene_draw(const struct scene *scene, int columns, int rows) {
    static struct picture picture;
    static struct sim_run run;
    picture = (struct picture){columns < COLUMNS_MAX ? columns : COLUMNS_MAX,
                               rows < ROWS_MAX ? rows : ROWS_MAX};
    run = (struct sim_run){scene->setup};
    struct extent place = sketch_extent(&run, VIEW_TOP);
    if (scene->preview && scene->preview->count)
        show_preview(&picture, &run, scene->preview);
    else if (scene->flight)
        show_flight(&picture, &run, scene);
    draw_views(&picture, &run, place);
    for (int row = 0; row < picture.rows; row++) print_row(picture.cells[row], picture.columns);
}
