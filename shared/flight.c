/* Questions about a finished flight: where, when, and through what. */
#include "shared/ball.h"

const char *dg_mark_name(int32_t kind) {
    static const char *const names[DG_MARK_KIND_COUNT] = {
        "landing", "bounce", "wall", "stands", "scoreboard", "cleared", "target"};
    return kind >= 0 && kind < DG_MARK_KIND_COUNT ? names[kind] : NULL;
}

int32_t dg_marks_find(const struct dg_marks *marks, int32_t kind) {
    for (int32_t i = 0; i < marks->count; i++) {
        if (marks->items[i].kind == kind) return marks->items[i].step;
    }
    return -1;
}

void dg_marks_add(struct dg_marks *marks, int32_t step, int32_t kind) {
    /* The last slots are kept for kinds not yet seen, so that many bounces cannot crowd out the
     * landing. */
    if (marks->count >= DG_MARKS_MAX - DG_MARK_KIND_COUNT && dg_marks_find(marks, kind) >= 0)
        return;
    int32_t slot = marks->count++;
    for (; slot > 0 && marks->items[slot - 1].step > step; slot--) {
        marks->items[slot] = marks->items[slot - 1];
    }
    marks->items[slot] = (struct dg_mark){step, kind};
}

static struct dg_vec3 point_at(const struct dg_flight *flight, double step) {
    if (step >= flight->steps) return flight->points[flight->steps];
    int32_t before = (int32_t)step;
    return dg_lerp(flight->points[before], flight->points[before + 1], step - before);
}

void dg_flight_position(const struct dg_flight *flight, double seconds, struct dg_vec3 *position) {
    uint64_t callers_mode = dg_float_mode_enter();
    *position = point_at(flight, dg_max(seconds * DG_STEPS_PER_SECOND, 0));
    dg_float_mode_leave(callers_mode);
}

void dg_flight_preview(const struct dg_flight *flight, struct dg_preview *preview) {
    int32_t landing = dg_marks_find(&flight->marks, DG_MARK_LANDING);
    int32_t gaps = landing < DG_PREVIEW_POINTS_MAX ? landing : DG_PREVIEW_POINTS_MAX - 1;
    preview->count = gaps + 1;
    for (int32_t i = 0; i <= gaps; i++) {
        preview->points[i] = point_at(flight, (double)(landing * i) / gaps);
    }
}

/* The least squared distance from the origin to the segment between two points. */
static double closest_squared(struct dg_vec3 from, struct dg_vec3 to) {
    struct dg_vec3 along = dg_sub(to, from);
    double length_squared = dg_dot(along, along);
    double share = length_squared > 0 ? dg_clamp(-dg_dot(from, along) / length_squared, 0, 1) : 0;
    struct dg_vec3 closest = dg_add_scaled(from, share, along);
    return dg_dot(closest, closest);
}

/* The smaller root s of |from + s (to - from)| = radius, for a segment that touches the sphere. */
static double entry_share(struct dg_vec3 from, struct dg_vec3 to, double radius_squared) {
    double outside = dg_dot(from, from) - radius_squared;
    if (outside <= 0) return 0;
    struct dg_vec3 along = dg_sub(to, from);
    double a = dg_dot(along, along), half_b = dg_dot(from, along);
    return (-half_b - sqrt(dg_max(half_b * half_b - a * outside, 0))) / a;
}

static struct dg_passage follow_through(const struct dg_flight *flight, int32_t step,
                                        struct dg_vec3 centre, double radius_squared) {
    struct dg_vec3 from = dg_sub(flight->points[step - 1], centre);
    struct dg_vec3 to = dg_sub(flight->points[step], centre);
    struct dg_passage passage = {.step = step, .entry = entry_share(from, to, radius_squared)};
    double least = closest_squared(from, to);
    while (step < flight->steps && dg_dot(to, to) <= radius_squared) {
        from = to;
        to = dg_sub(flight->points[++step], centre);
        least = dg_min(least, closest_squared(from, to));
    }
    passage.closest_m = sqrt(least);
    return passage;
}

bool dg_flight_passes(const struct dg_flight *flight, const struct dg_flight_log *log,
                      struct dg_vec3 centre, double radius_m, struct dg_passage *passage) {
    /* No step is longer than the flight's longest, so a ball that is n such lengths from the sphere
     * cannot touch it in the next n steps, and they are skipped. The extra millimetre covers any
     * rounding error. */
    double steps_per_metre = 1 / (sqrt(log->longest_step_squared) + 0.001);
    double radius_squared = radius_m * radius_m;
    for (int32_t step = 0; step < flight->steps;) {
        struct dg_vec3 from = dg_sub(flight->points[step], centre);
        double clear_steps = (dg_length(from) - radius_m) * steps_per_metre;
        if (clear_steps >= 1) {
            step += (int32_t)dg_min(clear_steps, DG_STEPS_MAX);
        } else if (closest_squared(from, dg_sub(flight->points[++step], centre)) <=
                   radius_squared) {
            *passage = follow_through(flight, step, centre, radius_squared);
            return true;
        }
    }
    return false;
}
