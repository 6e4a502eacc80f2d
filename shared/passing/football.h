/* From a swipe to a football's flight, and the ranges of passing's numbers as `lowest, highest`. */
#ifndef DG_SHARED_PASSING_FOOTBALL_H
#define DG_SHARED_PASSING_FOOTBALL_H

#include "dinger/passing.h"

#define DG_RANGE_FIELD_X_M -200, 200
#define DG_RANGE_FIELD_HEIGHT_M 0, 100
#define DG_RANGE_DOWNFIELD_YD -200, 200
#define DG_RANGE_RADIUS_M 0.001, 100
#define DG_RANGE_SWIPE_PX -100000, 100000
#define DG_SWIPE_MS_MIN 0.01
#define DG_SWIPE_MS_MAX 600000
#define DG_RANGE_SWIPE_MS DG_SWIPE_MS_MIN, DG_SWIPE_MS_MAX
#define DG_RANGE_POCKET_M 0, 40
#define DG_RANGE_PASSER_MOVE_M -20, 20
#define DG_TARGET_DISTANCE_FT_MAX 2000

/* With these, no throw lands beyond the 1,000 m that a result can report. */
#define DG_RANGE_THROW_M_S 0, 50
#define DG_RANGE_SPIN_RAD_S 0, 100
#define DG_RANGE_MAGNUS 0, 0.005
#define DG_RANGE_RELEASE_HEIGHT_M 0.5, 5
/* A step's loss is then less than the speed or the spin itself. */
#define DG_RANGE_FOOTBALL_DRAG_PER_M 0, 0.1
#define DG_RANGE_DAMPING 0, 5

struct dg_flight_log;

/* A throw as it leaves the hand, before any rounding. */
struct dg_release {
    double power, tilt;
    struct dg_vec3 velocity, spin, impulse;
};

/* Rounds each value to its described places, and leaves out the claims. `rounded` must be zero. */
void dg_swipe_round(const struct dg_swipe *swipe, struct dg_swipe *rounded);

/* The swipe must already be rounded. What it states takes the place of what its move gives. */
struct dg_release dg_football_release(const struct dg_passing_physics *physics,
                                      const struct dg_swipe *swipe);

/* The power, as a share from 0 to 1, that gives the nearest speed to this one. */
double dg_football_effort(const struct dg_passing_physics *physics, double speed_m_s);

/* Fills in `flight`. */
struct dg_flight_log dg_football_fly(const struct dg_passing_rules *rules, struct dg_vec3 passer,
                                     const struct dg_release *release, struct dg_flight *flight);

#endif
