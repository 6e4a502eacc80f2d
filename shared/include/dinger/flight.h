/* A ball's whole flight, step by step, as every game produces it.
 *
 * Positions are in metres. Home plate or the passer is the origin, +Y is up, +Z points to centre
 * field and +X to the right. */
#ifndef DINGER_FLIGHT_H
#define DINGER_FLIGHT_H

#include "dinger/base.h"

DG_BEGIN_DECLARATIONS

enum {
    DG_STEPS_PER_SECOND = 60,
    DG_STEPS_MAX = 14 * DG_STEPS_PER_SECOND,
    DG_MARKS_MAX = 24,
    DG_PREVIEW_POINTS_MAX = 100,
    DG_TARGETS_MAX = 16,
    DG_PLACE_NAME_BYTES = 33, /* Of a park, a field or a target, with the closing NUL. */
};

#define DG_METRES_PER_FOOT 0.3048
#define DG_METRES_PER_YARD 0.9144
#define DG_METRES_PER_SECOND_PER_MPH 0.44704

struct dg_vec3 {
    double x, y, z;
};

/* Whose word counts under a rule such as `contact` or `judge`. */
enum dg_authority { DG_BY_SERVER, DG_BY_CLIENT };

/* The numbers travel in compact paths, so new ones go last. */
enum dg_mark_kind {
    DG_MARK_LANDING, /* Every flight has exactly one. */
    DG_MARK_BOUNCE,  /* On the floor, after the landing. */
    DG_MARK_WALL,
    DG_MARK_STANDS, /* Against the front, back or side of a step. */
    DG_MARK_SCOREBOARD,
    DG_MARK_CLEARED, /* Over the wall, for a home run. */
    DG_MARK_TARGET,
    DG_MARK_KIND_COUNT
};

/* A moment worth a sound or a puff of dust. */
struct dg_mark {
    int32_t step; /* An index into the flight's points. */
    int32_t kind; /* enum dg_mark_kind */
};

/* In order of step. If a ball makes more marks than fit, the earliest are kept, and so is the
 * first of each kind. */
struct dg_marks {
    int32_t count;
    struct dg_mark items[DG_MARKS_MAX];
};

/* About 20 kB. */
struct dg_flight {
    int32_t steps; /* points[0] is the start and points[steps] the end. */
    struct dg_marks marks;
    struct dg_vec3 points[DG_STEPS_MAX + 1];
};

/* A line to aim with: points evenly spaced in time, from the start to the landing. */
struct dg_preview {
    int32_t count; /* 0 if nothing would fly. */
    struct dg_vec3 points[DG_PREVIEW_POINTS_MAX];
};

/* Where the ball is `seconds` after contact, interpolated and clamped to the flight's ends. */
DG_API void dg_flight_position(const struct dg_flight *flight, double seconds,
                               struct dg_vec3 *position);

/* The step of the first mark of this kind, or -1. */
DG_API int32_t dg_marks_find(const struct dg_marks *marks, int32_t kind);

/* As JSON spells it, such as "landing"; NULL past the last. */
DG_API const char *dg_mark_name(int32_t kind);

/* Whether simulations on this thread give the same bits as everywhere else. An engine may change
 * the thread's rounding or flush subnormals. On x86-64 and arm64 each simulation sets the standard
 * mode and then restores the caller's, so this is true; on other processors it tests the mode. */
DG_API bool dg_float_mode_ok(void);

DG_END_DECLARATIONS
#endif
