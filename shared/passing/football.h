/* From a swipe to a football's flight, and the ranges of passing's numbers as `lowest, highest`. */
#ifndef DG_SHARED_PASSING_FOOTBALL_H
#define DG_SHARED_PASSING_FOOTBALL_H

#include "dinger/passing.h"

#define DG_RANGE_FIELD_X_M -200, 200
#define DG_RANGE_FIELD_HEIGHT_M 0, 100
#define DG_RANGE_DOWNFIELD_YD -200, 200
#define DG_RANGE_RADIUS_M 0.001, 100
#define DG_RANGE_SWIPE_PX -100000, 100000
#define DG_RANGE_SWIPE_MS 0.01, 600000

#define DG_FOOTBALL_RADIUS_M 0.143

struct dg_flight_log;

/* A throw as it leaves the hand, before any rounding. */
struct dg_release {
    double power, tilt;
    struct dg_vec3 velocity, spin, impulse;
};

/* The swipe must already be rounded to hundredths. */
struct dg_release dg_football_release(const struct dg_swipe *swipe);

/* Fills in `flight` and `log`. `model` is an enum dg_passing_flight. */
void dg_football_fly(struct dg_vec3 passer, const struct dg_release *release, int32_t model,
                     struct dg_flight *flight, struct dg_flight_log *log);

#endif
