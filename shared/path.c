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
    return true;
}

bool dg_path_position(const struct dg_path *path, double seconds, struct dg_vec3 *position) {
    struct dg_outline outline;
    if (!dg_outline_unpack(path, &outline)) return false;
    const int32_t *from = outline.start;
    double step = dg_max(seconds * DG_STEPS_PER_SECOND, 0);
    for (int32_t p = 0; p < outline.piece_count; p++) {
        const struct dg_piece *piece = &outline.pieces[p];
        if (step < piece->steps) {
            struct dg_arc arc = dg_arc_of(from, piece);
            *position = dg_arc_at(&arc, step);
            return true;
        }
        step -= piece->steps;
        from = piece->end;
    }
    *position = dg_grid_to_metres(from);
    return true;
}
