/* Follows a match's events, and checks each against the simulation and the events before it. */
#ifndef DG_CLI_HISTORY_VERIFIER_H
#define DG_CLI_HISTORY_VERIFIER_H

#include "dinger/match.h"
#include "proto/problem.h"

/* Zero it before each match. */
struct verifier {
    struct dg_match match;
    struct dg_setup setup;
    bool has_setup;
    /* Of the last event: whether it was flown again and agreed, and that flight. */
    bool has_flight;
    struct dg_flight flight;
};

/* Returns false if the event is wrong, and says how. Either way it is folded in. A turn of another
 * simulation version is checked for its order and sums alone. */
bool verifier_check(struct verifier *verifier, const struct dg_event *event,
                    struct dg_problem *problem);

#endif
