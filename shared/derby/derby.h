/* What the derby's files share. */
#ifndef DG_SHARED_DERBY_DERBY_H
#define DG_SHARED_DERBY_DERBY_H

#include "shared/ball.h"
#include "shared/game_fields.h"

extern const struct dg_game dg_derby;                 /* derby_game.c */
extern const struct dg_game_schemas dg_derby_schemas; /* derby_fields.c */

/* parks.c and derby_checks.c give these members of struct dg_game, which states their contracts. */
void dg_park_blank(union dg_place *place);
bool dg_park_builtin(int32_t index, union dg_place *place);
bool dg_derby_check_setup(const struct dg_setup *setup, struct dg_objection *error);
bool dg_derby_check_traits(const struct dg_setup *setup, const struct dg_traits *traits,
                           struct dg_objection *error);
bool dg_derby_check_offline_input(const union dg_input *input, struct dg_objection *error);
bool dg_derby_check_input(const struct dg_setup *setup, const union dg_input *input,
                          struct dg_objection *error);

/* swing.c */

/* Where the contact falls within each of its zone's ranges: 0 is the lowest value, 1 the highest.
 */
struct dg_luck {
    double exit, launch, scatter;
};

struct dg_luck dg_luck_draw(uint64_t seed);

/* Fills in the launch values of `hit`, for any swing but a miss. Returns the bat's deflection, in
 * degrees. */
double dg_swing_launch(const struct dg_derby_rules *rules, const struct dg_traits *traits,
                       const struct dg_swing *swing, struct dg_luck luck, struct dg_hit *hit);

/* The game's `check_launch`. */
bool dg_swing_check_launch(const struct dg_setup *setup, const struct dg_traits *traits,
                           const struct dg_play *recorded, uint64_t seed, bool states_deflection,
                           struct dg_objection *error);

/* baseball.c */

/* Flies the launch values in `hit`. Its other fields must be zero, and all of them but the target
 * are filled in. */
struct dg_flight_log dg_baseball_fly(const struct dg_setup *setup, struct dg_hit *hit,
                                     struct dg_flight *flight);

#endif
