/* A result for a person at a terminal: a few lines, and the flight from the side and the top. */
#include "client-stub/cli/sim/sketch.h"
#include "client-stub/cli/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ROWS = 13, SIDE_COLUMNS = 42, TOP_COLUMNS = 33, LINE_BYTES = 256 };

static const char *hit_headline(const struct dg_play *play) {
    if (play->outcome == DG_HOME_RUN) return "HOME RUN";
    if (play->outcome == DG_FOUL) return "Foul";
    return play->detail.hit.hit_wall ? "Out, off the wall" : "Out";
}

static void describe_hit(const struct dg_play *play, char *text, size_t capacity) {
    const struct dg_hit *hit = &play->detail.hit;
    snprintf(text, capacity, "%s: %.1f ft%s%s%s, %d points", hit_headline(play), hit->distance_ft,
             hit->smashed_scoreboard ? ", smashed the scoreboard" : "",
             hit->has_target ? ", through the target " : "", hit->target, (int)play->score);
}

void sim_describe_verdict(const struct sim_run *run, char *text, size_t capacity) {
    const struct dg_play *play = &run->play;
    const struct dg_pass *pass = &play->detail.pass;
    if (!play->flew) {
        snprintf(text, capacity, "Strike: a swing and a miss");
    } else if (run->setup->game == DG_GAME_DERBY) {
        describe_hit(play, text, capacity);
    } else if (pass->has_target) {
        snprintf(text, capacity, "COMPLETE: through the target %s, %d points", pass->target,
                 (int)play->score);
    } else {
        snprintf(text, capacity, "Out: incomplete, 0 points");
    }
}

void sim_describe_launch(const struct sim_run *run, char *text, size_t capacity) {
    const struct dg_hit *hit = &run->play.detail.hit;
    const struct dg_pass *pass = &run->play.detail.pass;
    if (run->setup->game == DG_GAME_DERBY) {
        snprintf(text, capacity, "%g mph, launch %g°, spray %g°, curve %g, gravity %g%s",
                 hit->exit_mph, hit->launch_deg, hit->spray_deg, hit->curve, hit->gravity,
                 hit->adjusted ? " (clamped)" : "");
    } else {
        snprintf(text, capacity, "%.1f m/s, power %.0f, tilt %.0f°, spiral %.1f rad/s",
                 hypot(hypot(pass->launch.x, pass->launch.y), pass->launch.z), pass->power,
                 pass->tilt * 180 / M_PI, pass->spin.z);
    }
}

static void print_hit_figures(const struct sim_run *run) {
    const struct dg_hit *hit = &run->play.detail.hit;
    if (sim_run_used_seed(run)) printf("  seed     %016" PRIx64 "\n", run->request.seed);
    printf("  landing  after %.2f s at spray %.1f°; it rose to %.1f ft\n", hit->landing_s,
           hit->landing_spray_deg, hit->max_height_ft);
    printf("  end      after %.2f s, %.1f ft out; bounces: %d\n", hit->path_s,
           hit->total_distance_ft, (int)hit->bounces);
}

static void print_pass_figures(const struct dg_pass *pass) {
    printf("  landing  after %.2f s, %.2f m out\n", pass->landing_s, pass->distance_m);
    if (!pass->has_target) return;
    printf("  points   accuracy %.1f, distance %.1f, power %.0f, spiral %.1f\n",
           pass->points.accuracy, pass->points.distance, pass->points.power, pass->points.spiral);
}

struct grid {
    int columns;
    struct extent extent;
    char cells[ROWS][SIDE_COLUMNS];
};

/* A space draws nothing. */
static const char glyphs[] = {
    [LAYER_GRASS] = ' ',      [LAYER_STANDS] = ':',  [LAYER_LINE] = '.',   [LAYER_WALL] = '#',
    [LAYER_SCOREBOARD] = '=', [LAYER_TARGET] = 'O',  [LAYER_FLIGHT] = '*', [LAYER_BOUNCES] = '\'',
    [LAYER_LANDING] = 'X',    [LAYER_CONTACT] = '!',
};

/* In cells, from the bottom left. */
static struct spot to_cells(const struct grid *grid, struct spot spot) {
    struct spot low = grid->extent.low, high = grid->extent.high;
    return (struct spot){(spot.across - low.across) / (high.across - low.across) *
                             (grid->columns - 1),
                         (spot.up - low.up) / (high.up - low.up) * (ROWS - 1)};
}

static void plot(struct grid *grid, enum layer layer, struct spot cell) {
    if (glyphs[layer] != ' ') grid->cells[lround(cell.up)][lround(cell.across)] = glyphs[layer];
}

static void plot_line(void *canvas, enum layer layer, const struct spot *spots, int count) {
    for (int i = 1; i < count; i++) {
        struct spot from = to_cells(canvas, spots[i - 1]), to = to_cells(canvas, spots[i]);
        struct spot move = {to.across - from.across, to.up - from.up};
        int parts = (int)ceil(fmax(1, fmax(fabs(move.across), fabs(move.up))));
        for (int part = 0; part <= parts; part++) {
            double share = (double)part / parts;
            plot(canvas, layer,
                 (struct spot){from.across + share * move.across, from.up + share * move.up});
        }
    }
}

static void plot_disc(void *canvas, enum layer layer, struct spot centre, double radius_m,
                      const char *label) {
    (void)radius_m, (void)label;
    plot(canvas, layer, to_cells(canvas, centre));
}

static void draw_view(const struct sim_run *run, enum view view, int columns, struct grid *grid) {
    grid->columns = columns;
    grid->extent = sketch_extent(run, view);
    memset(grid->cells, ' ', sizeof grid->cells);
    if (view == VIEW_SIDE) memset(grid->cells[0], '_', (size_t)columns);
    sketch_draw(run, view, &(struct painter){plot_line, plot_disc, grid});
}

static void print_views(const struct sim_run *run) {
    struct grid side, top;
    draw_view(run, VIEW_SIDE, SIDE_COLUMNS, &side);
    draw_view(run, VIEW_TOP, TOP_COLUMNS, &top);
    struct length_unit unit = sketch_unit(run);
    char title[LINE_BYTES];
    snprintf(title, sizeof title, "side view, %.0f by %.0f %s",
             side.extent.high.across / unit.metres, side.extent.high.up / unit.metres, unit.name);
    printf("\n%s%-*s   top view%s\n", terminal_style(STYLE_DIM), SIDE_COLUMNS, title,
           terminal_style(STYLE_PLAIN));
    for (int row = ROWS - 1; row >= 0; row--) {
        char line[LINE_BYTES];
        int length = snprintf(line, sizeof line, "%.*s   %.*s", SIDE_COLUMNS, side.cells[row],
                              TOP_COLUMNS, top.cells[row]);
        while (length > 0 && line[length - 1] == ' ') length--;
        printf("%.*s\n", length, line);
    }
    printf("%s* flight  X landing  ' bounces  O target%s%s\n", terminal_style(STYLE_DIM),
           run->setup->game == DG_GAME_DERBY ? "  # wall  : stands  = scoreboard" : "",
           terminal_style(STYLE_PLAIN));
}

void sim_print_report(const struct sim_run *run) {
    char text[LINE_BYTES];
    bool success = dg_game(run->setup->game)->summarize(&run->play).success;
    sim_describe_verdict(run, text, sizeof text);
    printf("%s%s%s\n", terminal_style(success ? STYLE_GREEN : STYLE_BOLD), text,
           terminal_style(STYLE_PLAIN));
    if (!run->play.flew) return;
    sim_describe_launch(run, text, sizeof text);
    printf("  park     %s\n  launch   %s\n", run->setup->place.name, text);
    if (run->setup->game == DG_GAME_DERBY) {
        print_hit_figures(run);
    } else {
        print_pass_figures(&run->play.detail.pass);
    }
    print_views(run);
}
