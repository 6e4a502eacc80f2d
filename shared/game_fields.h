/* What describes one game, and the fields that games have in common. */
#ifndef DG_SHARED_GAME_FIELDS_H
#define DG_SHARED_GAME_FIELDS_H

#include "dinger/game.h"
#include "shared/fields.h"

struct dg_game_schemas {
    struct dg_schema place, rules, input, detail;
};

/* Three numbers to the nearest thousandth. */
extern const struct dg_schema dg_vec3_schema;

extern const char *const dg_authority_names[];

/* Numbers whose JSON key is the member's name. The last arguments are the lowest and highest
 * values, or a DG_RANGE_ macro that gives both. */
#define DG_MILLIONTHS(type, member, ...) DG_DECIMAL_WITHIN(type, member, 6, __VA_ARGS__)
#define DG_THOUSANDTHS(type, member, ...) DG_DECIMAL_WITHIN(type, member, 3, __VA_ARGS__)
#define DG_HUNDREDTHS(type, member, ...) DG_DECIMAL_WITHIN(type, member, 2, __VA_ARGS__)
#define DG_WHOLE(type, member, ...) DG_INT_WITHIN(type, member, __VA_ARGS__)
#define DG_DECIMAL_WITHIN(type, member, places, low, high)                                         \
    DG_DECIMAL(type, member, #member, places, low, high), DG_OUT_OF_RANGE(member)
#define DG_INT_WITHIN(type, member, low, high)                                                     \
    DG_INT(type, member, #member, low, high), DG_OUT_OF_RANGE(member)
#define DG_OUT_OF_RANGE(member) .out_of_range = "has its " #member " out of range"

/* Each bounce takes bytes of the compact path, so bouncing must die away. */
#define DG_RANGE_RESTITUTION 0, 0.9
#define DG_RANGE_KEPT 0, 1
/* A ball must start above the ground. */
#define DG_RANGE_BALL_RADIUS_M 0.001, 0.5
#define DG_RANGE_SCORE 0, 500000
/* Claims are usually ignored, and an input should not be refused over a value that is ignored. */
#define DG_RANGE_ANY_CLAIM -INT32_MAX, INT32_MAX
#define DG_RANGE_FLIGHT_S 0, (double)DG_STEPS_MAX / DG_STEPS_PER_SECOND

#define DG_PLACE_NAME(type) DG_TEXT(type, name, "name"), .min = 1
#define DG_TARGET_HIT(type)                                                                        \
    DG_TEXT(type, target, "target"), DG_IF(type, has_target), .flags = DG_NULLABLE
#define DG_BOUNCES(type) DG_WHOLE(type, bounces, 0, DG_STEPS_MAX), .doc = "Bounces off the floor."
#define DG_LANDING_S(type)                                                                         \
    DG_THOUSANDTHS(type, landing_s, DG_RANGE_FLIGHT_S), .doc = "Seconds until it landed."
#define DG_PATH_S(type)                                                                            \
    DG_THOUSANDTHS(type, path_s, DG_RANGE_FLIGHT_S), .doc = "Seconds until it came to rest."

#endif
