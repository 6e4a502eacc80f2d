/* A park's home-run map: for each spray and launch angle, the exit speed that clears the wall. */
#include "client-stub/cli/sim/sim_run.h"
#include "client-stub/cli/sim/svg.h"
#include "client-stub/cli/terminal.h"

#include <math.h>
#include <stdlib.h>

enum { MAP_SPRAYS = 31, MAP_LAUNCHES = 26, STRIDE_TENTHS_MPH = 50, FASTEST_TENTHS_MPH = 2000 };

struct home_run_map {
    const struct dg_setup *setup;
    int32_t exit_tenths_mph[MAP_LAUNCHES][MAP_SPRAYS]; /* 0 if no speed tried clears it. */
};

static int spray_deg(int column) {
    return -45 + 3 * column;
}

static int launch_deg(int row) {
    return 10 + 2 * row;
}

static bool clears(struct sim_run *run, int32_t tenths_mph) {
    struct sim_request *request = &run->request;
    request->input.swing.exit_mph = tenths_mph / 10.0;
    dg_game(DG_GAME_DERBY)
        ->play(run->setup, &request->traits, &request->input, 0, &run->play, &run->flight);
    return run->play.detail.hit.home_run;
}

/* Harder is not always better, since a ball may hook foul or meet a scoreboard in front of the
 * wall. So it strides up to the first speed that clears, and only then halves. */
static int32_t softest_home_run(struct sim_run *run) {
    int32_t enough = STRIDE_TENTHS_MPH;
    for (; !clears(run, enough); enough += STRIDE_TENTHS_MPH) {
        if (enough == FASTEST_TENTHS_MPH) return 0;
    }
    for (int32_t too_soft = enough - STRIDE_TENTHS_MPH; enough - too_soft > 1;) {
        int32_t middle = (too_soft + enough) / 2;
        *(clears(run, middle) ? &enough : &too_soft) = middle;
    }
    return enough;
}

static bool survey(struct home_run_map *map, const struct dg_setup *setup,
                   const struct sim_request *request, struct dg_problem *problem) {
    struct sim_run run = {.setup = setup, .request = *request};
    struct dg_swing *swing = &run.request.input.swing;
    swing->has_exit_mph = swing->has_launch_deg = swing->has_spray_deg = true;
    if (!sim_run_play(&run, problem)) return false; /* Checks the rest of the swing, once. */
    map->setup = setup;
    for (int row = 0; row < MAP_LAUNCHES; row++) {
        for (int column = 0; column < MAP_SPRAYS; column++) {
            swing->launch_deg = launch_deg(row);
            swing->spray_deg = spray_deg(column);
            map->exit_tenths_mph[row][column] = softest_home_run(&run);
        }
    }
    return true;
}

static void print_json(const struct home_run_map *map) {
    for (int row = 0; row < MAP_LAUNCHES; row++) {
        for (int column = 0; column < MAP_SPRAYS; column++) {
            int32_t tenths = map->exit_tenths_mph[row][column];
            printf("{\"spray_deg\":%d,\"launch_deg\":%d,\"exit_mph\":", spray_deg(column),
                   launch_deg(row));
            if (tenths) {
                printf("%g}\n", tenths / 10.0);
            } else {
                puts("null}");
            }
        }
    }
}

enum {
    CELL_WIDTH_PX = 28,
    CELL_HEIGHT_PX = 20,
    LEFT_PX = SVG_MARGIN_PX + 44,
    TOP_PX = SVG_HEADING_PX + 16
};
enum {
    RIGHT_PX = LEFT_PX + MAP_SPRAYS * CELL_WIDTH_PX,
    BOTTOM_PX = TOP_PX + MAP_LAUNCHES * CELL_HEIGHT_PX
};

/* From the easiest cell to the hardest contact that the rules draw. */
static const char *const shades[] = {"#0b4f6c", "#176f87", "#3f97a0",
                                     "#79bcb0", "#b2dcc3", "#e2f3d8"};
enum { SHADES = sizeof shades / sizeof shades[0], DARK_SHADES = 3 };
#define OUT_OF_REACH "#f1f2f4"

struct shading {
    double easiest_mph, hardest_mph;
};

static struct shading shading_of(const struct home_run_map *map) {
    struct shading shading = {FASTEST_TENTHS_MPH / 10.0, 0};
    for (int zone = 0; zone < DG_ZONE_MISS; zone++) {
        shading.hardest_mph =
            fmax(shading.hardest_mph, map->setup->rules.game.derby.zones[zone].exit_mph_max);
    }
    for (int cell = 0; cell < MAP_LAUNCHES * MAP_SPRAYS; cell++) {
        int32_t tenths = map->exit_tenths_mph[cell / MAP_SPRAYS][cell % MAP_SPRAYS];
        if (tenths) shading.easiest_mph = fmin(shading.easiest_mph, tenths / 10.0);
    }
    shading.easiest_mph = fmin(floor(shading.easiest_mph), shading.hardest_mph - SHADES);
    return shading;
}

static void draw_cell(FILE *out, struct shading shading, int row, int column, double mph) {
    double x_px = LEFT_PX + column * CELL_WIDTH_PX, y_px = BOTTOM_PX - (row + 1) * CELL_HEIGHT_PX;
    const char *colour = OUT_OF_REACH, *text = "font-size='11' fill='#767e8a'" SVG_MIDDLE;
    if (mph > 0 && mph <= shading.hardest_mph) {
        double share = (mph - shading.easiest_mph) / (shading.hardest_mph - shading.easiest_mph);
        int shade = (int)fmin(share * SHADES, SHADES - 1);
        colour = shades[shade];
        text = shade < DARK_SHADES ? "font-size='11' fill='#ffffff'" SVG_MIDDLE
                                   : "font-size='11'" SVG_MIDDLE;
    }
    svg_box(out, x_px, y_px, CELL_WIDTH_PX - 1, CELL_HEIGHT_PX - 1, colour);
    /* Rounded up, so that the speed shown does clear the wall. */
    if (mph > 0) svg_text(out, x_px + 13.5, y_px + 13.5, text, "%.0f", ceil(mph));
}

static void draw_axes(const struct dg_park *park, FILE *out) {
    svg_text(out, SVG_MARGIN_PX, TOP_PX - 8, "font-weight='bold'", "launch");
    for (int row = 0; row < MAP_LAUNCHES; row++) {
        svg_text(out, LEFT_PX - 8, BOTTOM_PX - row * CELL_HEIGHT_PX - 6, SVG_NOTE SVG_END, "%d°",
                 launch_deg(row));
    }
    svg_text(out, LEFT_PX - 8, BOTTOM_PX + 16, "font-weight='bold'" SVG_END, "spray");
    svg_text(out, LEFT_PX - 8, BOTTOM_PX + 34, "font-weight='bold'" SVG_END, "wall, ft");
    svg_text(out, LEFT_PX - 8, BOTTOM_PX + 52, "font-weight='bold'" SVG_END, "height");
    for (int column = 0; column < MAP_SPRAYS; column++) {
        const char *style = SVG_NOTE " font-size='11'" SVG_MIDDLE;
        double x_px = LEFT_PX + (column + 0.5) * CELL_WIDTH_PX;
        struct dg_wall_point wall;
        dg_park_wall_at(park, spray_deg(column), &wall);
        svg_text(out, x_px, BOTTOM_PX + 16, style, "%d°", spray_deg(column));
        svg_text(out, x_px, BOTTOM_PX + 34, style, "%.0f", wall.distance_ft);
        svg_text(out, x_px, BOTTOM_PX + 52, style, "%.0f", wall.height_ft);
    }
}

static void draw_scale(FILE *out, struct shading shading) {
    const double y_px = BOTTOM_PX + 74, left_px = LEFT_PX + 56,
                 beyond_px = left_px + 40 * SHADES + 90;
    svg_text(out, left_px - 6, y_px + 11, SVG_NOTE SVG_END, "%g mph", shading.easiest_mph);
    for (int shade = 0; shade < SHADES; shade++)
        svg_box(out, left_px + 40 * shade, y_px, 40, 14, shades[shade]);
    svg_text(out, left_px + 40 * SHADES + 6, y_px + 11, SVG_NOTE, "%g mph", shading.hardest_mph);
    svg_box(out, beyond_px, y_px, 40, 14, OUT_OF_REACH);
    svg_text(out, beyond_px + 46, y_px + 11, SVG_NOTE,
             "harder than any zone hits; blank if %d mph is not enough", FASTEST_TENTHS_MPH / 10);
}

static void write_svg(const struct home_run_map *map, FILE *out) {
    struct shading shading = shading_of(map);
    char title[96];
    snprintf(title, sizeof title, "Home-run map of %s", map->setup->place.name);
    svg_begin(out, RIGHT_PX + SVG_MARGIN_PX, BOTTOM_PX + 88 + SVG_MARGIN_PX, title,
              "The least exit speed, in mph, that clears the wall. Left field is on the left.");
    for (int row = 0; row < MAP_LAUNCHES; row++) {
        for (int column = 0; column < MAP_SPRAYS; column++) {
            draw_cell(out, shading, row, column, map->exit_tenths_mph[row][column] / 10.0);
        }
    }
    draw_axes(&map->setup->place.park, out);
    draw_scale(out, shading);
    svg_end(out);
}

int sim_map(const char *path, const struct dg_setup *setup, const struct sim_request *request,
            bool with_json) {
    struct home_run_map map;
    struct dg_problem problem;
    if (!survey(&map, setup, request, &problem))
        return terminal_fail(EXIT_USAGE, "%s", problem.text);
    FILE *out = terminal_open_output(path);
    write_svg(&map, out);
    terminal_close_output(out, path);
    if (with_json) print_json(&map);
    return EXIT_SUCCESS;
}
