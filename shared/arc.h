/* The curve of one piece of a compact path. The fit and the reader share it, so the error that the
 * fit measures is the error that a reader sees. */
#ifndef DG_SHARED_ARC_H
#define DG_SHARED_ARC_H

#include "shared/exact.h"
#include "shared/outline.h"

/* start + i (linear + i quadratic) is the position in metres i steps into the piece. */
struct dg_arc {
    struct dg_vec3 start, linear, quadratic;
};

static inline struct dg_vec3 dg_grid_to_metres(const int32_t cells[3]) {
    return dg_scale(1.0 / DG_GRID_PER_METRE, (struct dg_vec3){cells[0], cells[1], cells[2]});
}

/* With t = i / steps, the Bezier is start + t chord + 2 t (1 - t) bulge. */
static inline struct dg_arc dg_arc_of(const int32_t start[3], const struct dg_piece *piece) {
    double per_step = 1.0 / piece->steps;
    struct dg_vec3 from = dg_grid_to_metres(start);
    struct dg_vec3 chord = dg_sub(dg_grid_to_metres(piece->end), from);
    struct dg_vec3 bulge = dg_grid_to_metres(piece->bulge);
    return (struct dg_arc){from, dg_scale(per_step, dg_add_scaled(chord, 2, bulge)),
                           dg_scale(-2 * per_step * per_step, bulge)};
}

static inline struct dg_vec3 dg_arc_at(const struct dg_arc *arc, double step) {
    return dg_add_scaled(arc->start, step, dg_add_scaled(arc->linear, step, arc->quadratic));
}

#endif
