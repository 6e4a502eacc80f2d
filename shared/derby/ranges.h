/* The range of each number in a park, the rules and a swing, as `lowest, highest`. They are far
 * wider than any real park needs. They are narrow enough that the simulation stays stable, and that
 * no ball flies further than a compact path can describe. */
#ifndef DG_SHARED_DERBY_RANGES_H
#define DG_SHARED_DERBY_RANGES_H

#define DG_RANGE_FAIR_DEG -45, 45
#define DG_RANGE_BEARING_DEG -180, 180
#define DG_RANGE_DISTANCE_FT 10, 5000
#define DG_RANGE_HEIGHT_FT 0, 1000
#define DG_RANGE_SIZE_FT 0.1, 1000
#define DG_RANGE_GAP_FT 0, 1000
#define DG_RANGE_STAND_STEPS 1, 200
#define DG_RANGE_POINTS 0, 100000

#define DG_RANGE_WIND_MPH 0, 100
#define DG_RANGE_WIND_TOWARD_DEG -360, 360
/* Any stronger, and one step's fall would be fast enough to bounce for ever. */
#define DG_RANGE_GRAVITY_SCALE 0.01, 5
#define DG_RANGE_AIR_DENSITY 0, 5

#define DG_RANGE_POINTS_PER_FOOT 0, 20
#define DG_RANGE_CARRY_FT 0, 32000
#define DG_RANGE_BATTER_CURVE 1, 2
#define DG_RANGE_SCATTER_DEG 0, 48
#define DG_RANGE_ZONE_GRAVITY 0.1, 5

/* Times the largest batter's curve, these two stay within DG_RANGE_CURVE. */
#define DG_RANGE_CURVE_M_S2 0, 12
#define DG_RANGE_CURVE_FACTOR 0, 2
/* In the thickest air and the strongest wind, a step's drag is still less than the airspeed. */
#define DG_RANGE_DRAG_PER_M 0, 0.05
#define DG_RANGE_CURVE_TOWARD_PLATE 0, 1
#define DG_RANGE_BOUNCE_MIN_M_S 0.1, 10
#define DG_RANGE_ROLLING_FRICTION 0, 5
#define DG_RANGE_STOP_M_S 0.01, 5

#define DG_RANGE_SHARE -1, 1
#define DG_RANGE_EXIT_MPH 0, 250
#define DG_RANGE_LAUNCH_DEG -90, 90
#define DG_RANGE_SWING_SPRAY_DEG -80, 80
#define DG_RANGE_CURVE -50, 50
#define DG_RANGE_GRAVITY 0, 10
/* A zoned swing's curve and gravity are clamped, so there is no need to refuse large ones. */
#define DG_RANGE_TO_BE_CLAMPED -1000000, 1000000

#endif
