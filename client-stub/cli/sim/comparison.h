/* Two derby setups over the same seeded swings, side by side. */
#ifndef DG_CLI_SIM_COMPARISON_H
#define DG_CLI_SIM_COMPARISON_H

#include "client-stub/cli/sim/sim_run.h"

struct compared {
    const struct dg_setup *setup;
    const char *park, *rules; /* As typed. `rules` is NULL for the defaults. */
};

struct comparison {
    struct compared sides[2];
    int32_t swings; /* In each zone. */
    bool draws_aim;
};

/* Prints each zone's figures, or only those of the zone that `base` has. Every swing starts from
 * `base`, and seeds count up from its seed. Returns the exit status. */
int comparison_run(const struct comparison *comparison, const struct sim_request *base, bool json);

#endif
