/* A flight as an SVG: the side view above the top view, each to one scale in both directions. */
#include "client-stub/cli/sim/sketch.h"
#include "client-stub/cli/sim/svg.h"

#include <math.h>

enum {
    WIDTH_PX = 900,
    AXIS_PX = 44,    /* Left of a panel, for its numbers. */
    PADDING_PX = 22, /* Inside a panel. */
    CAPTION_PX = 52, /* Between panels. */
    PANEL_LEFT_PX = SVG_MARGIN_PX + AXIS_PX,
    PANEL_WIDTH_PX = WIDTH_PX - PANEL_LEFT_PX - SVG_MARGIN_PX,
};

static const char *const styles[] = {
    [LAYER_GRASS] = "fill='#bfe0b0' fill-opacity='0.7'",
    [LAYER_STANDS] = "fill='#cfd3da' stroke='#8d94a0'",
    [LAYER_LINE] = "fill='none' stroke='#7c9a70' stroke-width='1.5'",
    [LAYER_WALL] = "fill='none' stroke='#1e5b3a' stroke-width='4'",
    [LAYER_SCOREBOARD] = "fill='none' stroke='#2a3a78' stroke-width='5'",
    [LAYER_TARGET] = "fill='#f6c445' fill-opacity='0.55' stroke='#b8860b' stroke-width='1.5'",
    [LAYER_FLIGHT] = "fill='none' stroke='#d1342b' stroke-width='2.2'",
    [LAYER_BOUNCES] = "fill='none' stroke='#e8853d' stroke-width='1.6'",
    [LAYER_LANDING] = "fill='#d1342b' stroke='#ffffff'",
    [LAYER_CONTACT] = "fill='#ffffff' stroke='#d1342b' stroke-width='2'",
};

struct panel {
    FILE *out;
    enum view view;
    double top_px, height_px;
    double px_per_m;
    struct spot corner; /* What the panel's bottom left shows. */
};

static struct panel lay_out(const struct sim_run *run, enum view view, double top_px,
                            double tallest_px) {
    struct extent extent = sketch_extent(run, view);
    double across_m = extent.high.across - extent.low.across, up_m = extent.high.up - extent.low.up;
    struct panel panel = {.view = view, .top_px = top_px};
    panel.px_per_m = fmin((PANEL_WIDTH_PX - 2 * PADDING_PX) / across_m, tallest_px / up_m);
    panel.height_px = up_m * panel.px_per_m + 2 * PADDING_PX;
    double spare_px =
        view == VIEW_TOP ? (PANEL_WIDTH_PX - across_m * panel.px_per_m) / 2 : PADDING_PX;
    panel.corner = (struct spot){extent.low.across - spare_px / panel.px_per_m,
                                 extent.low.up - PADDING_PX / panel.px_per_m};
    return panel;
}

static double x_of(const struct panel *panel, double across_m) {
    return PANEL_LEFT_PX + (across_m - panel->corner.across) * panel->px_per_m;
}

static double y_of(const struct panel *panel, double up_m) {
    return panel->top_px + panel->height_px - (up_m - panel->corner.up) * panel->px_per_m;
}

static void draw_line(void *canvas, enum layer layer, const struct spot *spots, int count) {
    const struct panel *panel = canvas;
    fprintf(panel->out, "<%s %s stroke-linejoin='round' points='",
            layer <= LAYER_STANDS ? "polygon" : "polyline", styles[layer]);
    for (int i = 0; i < count; i++) {
        fprintf(panel->out, "%.1f,%.1f ", x_of(panel, spots[i].across), y_of(panel, spots[i].up));
    }
    fputs("'/>\n", panel->out);
}

static void draw_disc(void *canvas, enum layer layer, struct spot centre, double radius_m,
                      const char *label) {
    const struct panel *panel = canvas;
    double x_px = x_of(panel, centre.across), y_px = y_of(panel, centre.up);
    double radius_px = fmax(radius_m * panel->px_per_m, 4);
    fprintf(panel->out, "<circle cx='%.1f' cy='%.1f' r='%.1f' %s/>\n", x_px, y_px, radius_px,
            styles[layer]);
    if (label) svg_text(panel->out, x_px, y_px - radius_px - 5, SVG_MIDDLE, "%s", label);
}

/* The least of 1, 2, 5, 10, 20 and so on that leaves room between numbers. */
static double grid_spacing(double px_per_unit) {
    double least = 48 / px_per_unit, decade = pow(10, floor(log10(least)));
    if (2 * decade >= least) return 2 * decade;
    return 5 * decade >= least ? 5 * decade : 10 * decade;
}

static void draw_grid(const struct panel *panel, struct length_unit unit) {
    const char *colour = "#dfe4ea";
    double spacing = grid_spacing(panel->px_per_m * unit.metres), spacing_m = spacing * unit.metres;
    for (int i = (int)ceil(panel->corner.across / spacing_m);; i++) {
        double x_px = x_of(panel, i * spacing_m);
        if (x_px > PANEL_LEFT_PX + PANEL_WIDTH_PX) break;
        svg_box(panel->out, x_px - 0.5, panel->top_px, 1, panel->height_px, colour);
        svg_text(panel->out, x_px, panel->top_px + panel->height_px + 15, SVG_NOTE SVG_MIDDLE, "%g",
                 i * spacing);
    }
    for (int i = (int)ceil(panel->corner.up / spacing_m);; i++) {
        double y_px = y_of(panel, i * spacing_m);
        if (y_px < panel->top_px) break;
        svg_box(panel->out, PANEL_LEFT_PX, y_px - 0.5, PANEL_WIDTH_PX, 1, colour);
        svg_text(panel->out, PANEL_LEFT_PX - 6, y_px + 4, SVG_NOTE SVG_END, "%g", i * spacing);
    }
}

static void draw_panel(const struct sim_run *run, struct panel panel, FILE *out) {
    struct length_unit unit = sketch_unit(run);
    panel.out = out;
    svg_text(out, PANEL_LEFT_PX, panel.top_px - 8, "font-weight='bold'", "%s, in %s",
             panel.view == VIEW_SIDE ? "Side view: height against distance" : "Top view",
             unit.name);
    svg_box(out, PANEL_LEFT_PX, panel.top_px, PANEL_WIDTH_PX, panel.height_px, "#f5f8fb");
    draw_grid(&panel, unit);
    if (panel.view == VIEW_SIDE)
        svg_box(out, PANEL_LEFT_PX, y_of(&panel, 0), PANEL_WIDTH_PX, PADDING_PX, "#cfe7c6");
    sketch_draw(run, panel.view, &(struct painter){draw_line, draw_disc, &panel});
}

static void draw_key(const struct sim_run *run, double y_px, FILE *out) {
    static const char stroke[] = "h20", box[] = "m8-6h12v12h-12z", dot[] = "m15-5a5 5 0 1 0 0.01 0";
    static const struct {
        enum layer layer;
        const char *name, *shape;
    } entries[] = {{LAYER_FLIGHT, "flight", stroke},   {LAYER_LANDING, "landing", dot},
                   {LAYER_BOUNCES, "bounces", stroke}, {LAYER_TARGET, "target", dot},
                   {LAYER_CONTACT, "rebound", dot},    {LAYER_WALL, "wall", stroke},
                   {LAYER_STANDS, "stands", box},      {LAYER_SCOREBOARD, "scoreboard", stroke}};
    int count = run->setup->game == DG_GAME_DERBY ? 8 : 4;
    for (int i = 0; i < count; i++) {
        double x_px = PANEL_LEFT_PX + 100 * i;
        fprintf(out, "<path d='M%.1f %.1f%s' %s/>\n", x_px, y_px - 4, entries[i].shape,
                styles[entries[i].layer]);
        svg_text(out, x_px + 26, y_px, SVG_NOTE, "%s", entries[i].name);
    }
}

void sim_write_picture(const struct sim_run *run, FILE *out) {
    struct panel side = lay_out(run, VIEW_SIDE, SVG_HEADING_PX + 16, 300);
    struct panel top = lay_out(run, VIEW_TOP, side.top_px + side.height_px + CAPTION_PX, 480);
    double key_px = top.top_px + top.height_px + 44;
    char verdict[160], launch[160] = "no contact", subtitle[256];
    sim_describe_verdict(run, verdict, sizeof verdict);
    if (run->play.flew) sim_describe_launch(run, launch, sizeof launch);
    snprintf(subtitle, sizeof subtitle, "%s: %s", run->setup->place.name, launch);
    svg_begin(out, WIDTH_PX, key_px + SVG_MARGIN_PX, verdict, subtitle);
    draw_panel(run, side, out);
    draw_panel(run, top, out);
    draw_key(run, key_px, out);
    svg_end(out);
}
