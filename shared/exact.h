/* Arithmetic that gives the same bits on every platform: + - * /, sqrt and comparisons, in a fixed
 * order. It stays out of the public headers, where a caller's compiler flags would apply. */
#ifndef DG_SHARED_EXACT_H
#define DG_SHARED_EXACT_H

#include "dinger/flight.h"

#include <float.h>
#include <math.h>

#ifdef __FAST_MATH__
#error "-ffast-math reorders arithmetic, which changes every flight"
#endif
/* Methods 1 and 16 widen only types narrower than double, which are not used here. */
#if FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 1 && FLT_EVAL_METHOD != 16
#error "wide intermediates change every flight; on 32-bit x86 add -msse2 -mfpmath=sse"
#endif

#define DG_RADIANS_PER_DEGREE 0.017453292519943295
#define DG_DEGREES_PER_RADIAN 57.29577951308232

static inline double dg_min(double a, double b) {
    return a < b ? a : b;
}

static inline double dg_max(double a, double b) {
    return a > b ? a : b;
}

static inline double dg_abs(double value) {
    return dg_max(value, -value);
}

/* A NaN becomes `low`. */
static inline double dg_clamp(double value, double low, double high) {
    return dg_min(dg_max(value, low), high);
}

/* Halves go away from zero. The clamp keeps the conversion defined. */
static inline int64_t dg_nearest(double value) {
    double bounded = dg_clamp(value, -1e15, 1e15);
    return (int64_t)(bounded + (bounded < 0 ? -0.5 : 0.5));
}

/* These divide a whole number by a power of ten, as the codecs do, so a rounded value survives the
 * wire bit for bit. Multiplying by 0.01 would not. None returns negative zero. */
static inline double dg_hundredths(double value) {
    return (double)dg_nearest(value * 100) / 100;
}

static inline double dg_thousandths(double value) {
    return (double)dg_nearest(value * 1000) / 1000;
}

static inline double dg_millionths(double value) {
    return (double)dg_nearest(value * 1000000) / 1000000;
}

static inline struct dg_vec3 dg_vec3_thousandths(struct dg_vec3 a) {
    return (struct dg_vec3){dg_thousandths(a.x), dg_thousandths(a.y), dg_thousandths(a.z)};
}

static inline struct dg_vec3 dg_add(struct dg_vec3 a, struct dg_vec3 b) {
    return (struct dg_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct dg_vec3 dg_sub(struct dg_vec3 a, struct dg_vec3 b) {
    return (struct dg_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct dg_vec3 dg_scale(double s, struct dg_vec3 a) {
    return (struct dg_vec3){s * a.x, s * a.y, s * a.z};
}

/* a + s b, rounded twice: never fused. */
static inline struct dg_vec3 dg_add_scaled(struct dg_vec3 a, double s, struct dg_vec3 b) {
    return dg_add(a, dg_scale(s, b));
}

static inline struct dg_vec3 dg_lerp(struct dg_vec3 a, struct dg_vec3 b, double share) {
    return dg_add_scaled(a, share, dg_sub(b, a));
}

static inline double dg_dot(struct dg_vec3 a, struct dg_vec3 b) {
    return a.x * b.x + a.z * b.z + a.y * b.y;
}

static inline struct dg_vec3 dg_cross(struct dg_vec3 a, struct dg_vec3 b) {
    return (struct dg_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double dg_length(struct dg_vec3 a) {
    return sqrt(dg_dot(a, a));
}

static inline double dg_ground_length_squared(struct dg_vec3 a) {
    return a.x * a.x + a.z * a.z;
}

static inline double dg_ground_length(struct dg_vec3 a) {
    return sqrt(dg_ground_length_squared(a));
}

/* The C library's trigonometry differs between vendors. Ours is good to 1e-9 radians. */

struct dg_sine_cosine {
    double sine, cosine;
};

struct dg_sine_cosine dg_sine_cosine(double degrees);

/* The horizontal unit vector at this spray. */
struct dg_vec3 dg_heading(double spray_deg);

/* The angle from +Z toward +X, in degrees from -180 to 180; 0 at the origin. */
double dg_bearing_deg(double x, double z);

/* Puts this thread in the standard floating-point mode, and returns the mode to restore. Every
 * public entry point whose bits matter does its arithmetic between these two calls. */
uint64_t dg_float_mode_enter(void);
void dg_float_mode_leave(uint64_t callers_mode);

#endif
