/* What the derby's files share. */
#ifndef DG_SHARED_DERBY_DERBY_H
#define DG_SHARED_DERBY_DERBY_H

#include "shared/ball.h"
#include "shared/sport.h"

#define DG_BASEBALL_RADIUS_M 0.037

/* parks.c */
void dg_park_blank(union dg_place *place);
bool dg_park_builtin(int32_t index, union dg_place *place);

/* derby_checks.c */
bool dg_derby_check_setup(const struct dg_setup *setup, struct dg_objection *objection);
bool dg_derby_check_traits(const struct dg_setup *setup, const struct dg_traits *traits,
                           struct dg_objection *objection);
bool dg_derby_check_offline_input(const union dg_input *input, struct dg_objection *objection);
bool dg_derby_check_input(const struct dg_setup *setup, const union dg_input *input,
                          struct dg_objection *objection);

/* swing.c */

/* Where in each of a zone's ranges the contact falls, from 0 to 1. */
struct dg_luck {
    double exit, launch, scatter;
};

struct dg_luck dg_luck_draw(uint64_t seed);

/* Fills in the launch values of `hit`, for any swing but a miss. */
void dg_swing_launch(const struct dg_derby_rules *rules, const struct dg_traits *traits,
                     const struct dg_swing *swing, struct dg_luck luck, struct dg_hit *hit);

/* baseball.c */

/* Flies the launch values in `hit`, whose other fields are zero, and fills those in, except for the
 * target. */
struct dg_flight_log dg_baseball_fly(const struct dg_park *park, struct dg_hit *hit,
                                     struct dg_flight *flight);

#endif
