/* A numbered series of swings and throws over every built-in place, the same on every platform. */
#ifndef TESTS_DETERMINISM_CASES_H
#define TESTS_DETERMINISM_CASES_H

#include "dinger/sim.h"

struct sim_case {
    struct dg_setup setup;
    struct dg_traits traits;
    union dg_input input;
    uint64_t seed;
};

void sim_case_make(uint64_t number, struct sim_case *made);

/* Makes a case a studio's own: random physics, and a wall with straight parts and steps or a throw
 * that states its release. */
void sim_case_customize(uint64_t number, struct dg_setup *setup, union dg_input *input);

#endif
