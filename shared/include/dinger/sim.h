/* The whole simulation in one header, with checked entry points for programs that use it without
 * a server. Nothing here allocates, keeps state or reads a clock, so any thread may call it.
 *
 * A function that returns false has filled in `objection`. */
#ifndef DINGER_SIM_H
#define DINGER_SIM_H

#include "dinger/game.h"

DG_BEGIN_DECLARATIONS

/* The DG_SIM_VERSION that the library was built with. */
DG_API int32_t dg_sim_version(void);

/* A built-in place, such as "moon", with its game's default rules. False if there is none. */
DG_API bool dg_setup_builtin(struct dg_setup *setup, int32_t game, const char *place_name);

/* The same by position, from 0, for a caller that lists them. */
DG_API bool dg_setup_builtin_at(struct dg_setup *setup, int32_t game, int32_t index);

/* The game's default rules and an empty place, for the caller to fill in and then check. */
DG_API void dg_setup_blank(struct dg_setup *setup, int32_t game);
DG_API bool dg_setup_check(const struct dg_setup *setup, struct dg_objection *objection);

/* Plays one input as a server would with this seed. Unlike a server it also takes a hand-built
 * swing, and uses stated contact values as they are. `traits` may be NULL. */
DG_API bool dg_simulate(const struct dg_setup *setup, const struct dg_traits *traits,
                        const union dg_input *input, uint64_t seed, struct dg_play *play,
                        struct dg_flight *flight, struct dg_objection *objection);

/* The same with average luck: a swing's contact is the middle of its zone's ranges. It is the best
 * guess at a turn whose seed is sealed. A throw has no luck, so it is exact. */
DG_API bool dg_simulate_average(const struct dg_setup *setup, const struct dg_traits *traits,
                                const union dg_input *input, struct dg_play *play,
                                struct dg_flight *flight, struct dg_objection *objection);

/* The line that the input would fly along. A swing's contact is the middle of its zone's ranges. */
DG_API bool dg_simulate_preview(const struct dg_setup *setup, const struct dg_traits *traits,
                                const union dg_input *input, struct dg_preview *preview,
                                struct dg_objection *objection);

DG_END_DECLARATIONS
#endif
