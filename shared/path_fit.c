/* Fitting a compact path to a flight.
 *
 * Between contacts a flight is nearly a parabola, so each stretch is cut into the fewest equal
 * pieces that stay within the tolerance. A piece is rounded to the grid first and then compared at
 * every step, so the bound holds for what a reader will see. */
#include "shared/arc.h"

/* Half a millimetre short of the 5 cm promised, for readers that round or use floats. */
#define TOLERANCE_M 0.0495

struct fit {
    const struct dg_vec3 *points;
    double tolerance_squared;
    int32_t step;         /* How far the pieces so far reach, */
    const int32_t *cells; /* and where they end. */
};

static int32_t to_cells(double metres) {
    /* Shifted to be positive, so that truncating rounds to the nearest with no branch. */
    double cells = dg_clamp(metres * DG_GRID_PER_METRE, -DG_GRID_MAX, DG_GRID_MAX);
    return (int32_t)(cells + (DG_GRID_MAX + 0.5)) - DG_GRID_MAX;
}

static void to_grid(struct dg_vec3 metres, int32_t cells[3]) {
    cells[0] = to_cells(metres.x);
    cells[1] = to_cells(metres.y);
    cells[2] = to_cells(metres.z);
}

/* The piece that meets the flight at both ends and in the middle. */
static void shape_piece(const struct fit *fit, int32_t steps, struct dg_piece *piece) {
    const struct dg_vec3 *points = fit->points + fit->step;
    *piece = (struct dg_piece){.steps = steps};
    to_grid(points[steps], piece->end);
    if (steps == 1) return;
    int32_t middle = steps / 2;
    double t = (double)middle / steps;
    struct dg_vec3 on_chord =
        dg_lerp(dg_grid_to_metres(fit->cells), dg_grid_to_metres(piece->end), t);
    to_grid(dg_scale(1 / (2 * t * (1 - t)), dg_sub(points[middle], on_chord)), piece->bulge);
}

static inline bool strays(const struct fit *fit, const struct dg_arc *arc, int32_t i) {
    struct dg_vec3 error = dg_sub(dg_arc_at(arc, i), fit->points[fit->step + i]);
    return dg_dot(error, error) > fit->tolerance_squared;
}

static bool try_piece(const struct fit *fit, int32_t steps, struct dg_piece *piece) {
    shape_piece(fit, steps, piece);
    if (steps <= 2) return true; /* It meets every point. */
    struct dg_arc arc = dg_arc_of(fit->cells, piece);
    /* A piece that does not fit nearly always fails at a contact, or at the two points where a
     * cubic differs most from a quadratic, so those are tried first. */
    if (strays(fit, &arc, steps - 1) || strays(fit, &arc, steps / 5) ||
        strays(fit, &arc, steps - steps / 5)) {
        return false;
    }
    for (int32_t i = 1; i < steps - 1; i++) {
        if (strays(fit, &arc, i)) return false;
    }
    return true;
}

static void fit_next_piece(const struct fit *fit, int32_t steps_left, struct dg_piece *piece) {
    if (try_piece(fit, steps_left, piece)) return;
    /* The step in which the ball hits something is cut short, so it needs a piece to itself. */
    int32_t smooth_steps = steps_left - 1;
    int32_t parts = 1;
    while (!try_piece(fit, (smooth_steps + parts - 1) / parts, piece)) parts += 1 + parts / 4;
}

static bool fit_until(struct fit *fit, int32_t end_step, struct dg_outline *outline) {
    while (fit->step < end_step) {
        if (outline->piece_count == DG_PIECES_MAX) return false;
        struct dg_piece *piece = &outline->pieces[outline->piece_count++];
        fit_next_piece(fit, end_step - fit->step, piece);
        fit->step += piece->steps;
        fit->cells = piece->end;
    }
    return true;
}

static bool fit_within(const struct dg_flight *flight, double tolerance_m, struct dg_path *path) {
    struct dg_outline outline;
    outline.marks = flight->marks;
    outline.piece_count = 0;
    to_grid(flight->points[0], outline.start);
    struct fit fit = {flight->points, tolerance_m * tolerance_m, 0, outline.start};
    for (int32_t i = 0; i < flight->marks.count; i++) {
        const struct dg_mark *mark = &flight->marks.items[i];
        bool is_contact = mark->kind != DG_MARK_CLEARED && mark->kind != DG_MARK_TARGET;
        if (is_contact && !fit_until(&fit, mark->step, &outline)) return false;
    }
    return fit_until(&fit, flight->steps, &outline) && dg_outline_pack(&outline, path);
}

void dg_path_fit(const struct dg_flight *flight, struct dg_path *path) {
    uint64_t callers_mode = dg_float_mode_enter();
    /* A result must fit one datagram in any park, so a path that is too long is fitted less
     * closely. */
    double tolerance_m = TOLERANCE_M;
    while (!fit_within(flight, tolerance_m, path)) tolerance_m *= 2;
    dg_float_mode_leave(callers_mode);
}
