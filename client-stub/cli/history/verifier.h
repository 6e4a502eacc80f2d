/* Follows a match's events, and checks each against the simulation and the events before it. */
#ifndef DG_CLI_HISTORY_VERIFIER_H
#define DG_CLI_HISTORY_VERIFIER_H

#include "dinger/match.h"
#include "proto/problem.h"

enum { VERIFIER_BATTERS_MAX = 4 * DG_SEATS_MAX };

/* Zero it before each match. */
struct verifier {
    struct dg_match match;
    struct dg_setup setup;
    bool has_setup;
    bool may_omit_leavers; /* A server that revealed no seeds also left them out of `ended`. */
    /* The latest people to take a turn, since one who leaves may return, and is in `ended`. */
    int32_t batters_seen;
    struct batter {
        struct dg_player figures;
        int32_t strikes; /* These wait for their next turn. */
    } batters[VERIFIER_BATTERS_MAX];
    /* Of the last event: whether it was flown again and agreed, and that flight. */
    bool has_flight;
    struct dg_flight flight;
};

/* Returns false if the event is wrong, and says how. Either way it is folded in. A turn of another
 * simulation version is checked for its order and sums alone. */
bool verifier_check(struct verifier *verifier, const struct dg_event *event,
                    struct dg_problem *problem);

#endif
