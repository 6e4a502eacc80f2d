/* Sine, cosine and arctangent from Taylor series on a reduced range. Each is exactly odd or even,
 * so mirrored inputs give mirrored flights. */
#include "shared/exact.h"

/* Within 45 degrees the first terms left out are below 1e-12. */
static struct dg_sine_cosine near_zero(double degrees) {
    double x = degrees * DG_RADIANS_PER_DEGREE;
    double xx = x * x;
    double sine = 1, cosine = 1;
    for (int n = 12; n > 0; n -= 2) {
        sine = 1 - sine * (xx / (n * (n + 1)));
        cosine = 1 - cosine * (xx / (n * (n - 1)));
    }
    return (struct dg_sine_cosine){x * sine, cosine};
}

/* Reducing in degrees is exact, which reducing by multiples of pi would not be. */
struct dg_sine_cosine dg_sine_cosine(double degrees) {
    int64_t quarters = dg_nearest(degrees / 90);
    struct dg_sine_cosine rest = near_zero(degrees - 90 * (double)quarters);
    switch ((uint64_t)quarters % 4) {
    case 0:
        return rest;
    case 1:
        return (struct dg_sine_cosine){rest.cosine, -rest.sine};
    case 2:
        return (struct dg_sine_cosine){-rest.sine, -rest.cosine};
    default:
        return (struct dg_sine_cosine){-rest.cosine, rest.sine};
    }
}

struct dg_vec3 dg_heading(double spray_deg) {
    struct dg_sine_cosine angle = dg_sine_cosine(spray_deg);
    return (struct dg_vec3){angle.sine, 0, angle.cosine};
}

/* For a tangent within 22.5 degrees, where the first term left out is below 5e-10. The terms are
 * summed in pairs, which a processor can work on side by side. */
static double small_arctangent_deg(double t) {
    double t2 = t * t, t4 = t2 * t2, t8 = t4 * t4;
    double low = (1 - t2 * (1.0 / 3)) + t4 * (1.0 / 5 - t2 * (1.0 / 7));
    double middle = (1.0 / 9 - t2 * (1.0 / 11)) + t4 * (1.0 / 13 - t2 * (1.0 / 15));
    double high = 1.0 / 17 - t2 * (1.0 / 19);
    return t * DG_DEGREES_PER_RADIAN * (low + t8 * (middle + t8 * high));
}

static double first_quadrant_deg(double across, double along) {
    const double tangent_of_22_5 = 0.41421356237309503;
    if (across == 0) return 0;
    if (across <= tangent_of_22_5 * along) return small_arctangent_deg(across / along);
    if (along <= tangent_of_22_5 * across) return 90 - small_arctangent_deg(along / across);
    return 45 + small_arctangent_deg((across - along) / (across + along));
}

double dg_bearing_deg(double x, double z) {
    double angle = first_quadrant_deg(dg_abs(x), dg_abs(z));
    if (z < 0) angle = 180 - angle;
    return x < 0 ? -angle : angle;
}
