/* Reading a compact path: its points and marks. */
#include "shared/arc.h"

bool dg_path_valid(const struct dg_path *path) {
    struct dg_outline outline;
    return dg_outline_unpack(path, &outline);
}

bool dg_path_marks(const struct dg_path *path, struct dg_marks *marks) {
    struct dg_outline outline;
    if (!dg_outline_unpack(path, &outline)) return false;
    *marks = outline.marks;
    return true;
}

bool dg_path_expand(const struct dg_path *path, struct dg_flight *flight) {
    struct dg_outline outline;
    if (!dg_outline_unpack(path, &outline)) return false;
    uint64_t callers_mode = dg_float_mode_enter();
    const int32_t *from = outline.start;
    int32_t steps = 0;
    for (int32_t p = 0; p < outline.piece_count; p++) {
        const struct dg_piece *piece = &outline.pieces[p];
        struct dg_arc arc = dg_arc_of(from, piece);
        for (int32_t i = 0; i < piece->steps; i++) flight->points[steps++] = dg_arc_at(&arc, i);
        from = piece->end;
    }
    flight->points[steps] = dg_grid_to_metres(from);
    flight->steps = steps;
    flight->marks = outline.marks;
    dg_float_mode_leave(callers_mode);
    return true;
}

static struct dg_vec3 position_at(const struct dg_outline *outline, double step) {
    const int32_t *from = outline->start;
    for (int32_t p = 0; p < outline->piece_count; p++) {
        const struct dg_piece *piece = &outline->pieces[p];
        if (step < piece->steps) {
            struct dg_arc arc = dg_arc_of(from, piece);
            return dg_arc_at(&arc, step);
        }
        step -= piece->steps;
        from = piece->end;
    }
    return dg_grid_to_metres(from);
}

bool dg_path_position(const struct dg_path *path, double seconds, struct dg_vec3 *position) {
    struct dg_outline outline;
    if (!dg_outline_unpack(path, &outline)) return false;
    uint64_t callers_mode = dg_float_mode_enter();
    *position = position_at(&outline, dg_max(seconds * DG_STEPS_PER_SECOND, 0));
    dg_float_mode_leave(callers_mode);
    return true;
}
