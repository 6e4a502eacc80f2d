/* One seeded run: a room plays through every kind of fault, and then all that anyone saw is
 * compared with the store. */
#ifndef DG_TESTS_SIMNET_STORM_H
#define DG_TESTS_SIMNET_STORM_H

#include "proto/problem.h"

/* Counted so that a test can show that its runs met each of these. */
#define STORM_FIGURES(X)                                                                           \
    X(results)                                                                                     \
    X(json_results)                                                                                \
    X(websocket_results)                                                                           \
    X(fallback_results)                                                                            \
    X(passes)                                                                                      \
    X(unreliable_datagrams)                                                                        \
    X(reconnects)                                                                                  \
    X(syncs)                                                                                       \
    X(duplicates)                                                                                  \
    X(snapshots)                                                                                   \
    X(storage_refusals)                                                                            \
    X(restarts)                                                                                    \
    X(power_cuts)                                                                                  \
    X(restores)                                                                                    \
    X(clock_corrections)                                                                           \
    X(ports_reused)                                                                                \
    X(closes_seen)

struct storm_totals {
#define STORM_MEMBER(name) int64_t name;
    STORM_FIGURES(STORM_MEMBER)
    uint64_t trace; /* Of the last run. */
};

/* A fault to plant, to show that the audit can fail. */
enum storm_fault {
    STORM_HONEST,
    STORM_SENDS_BEFORE_STORING, /* A mere crash loses events that clients have seen. */
    STORM_HANDS_ON_TWICE,       /* After a resume, the game gets its last event again. */
};

/* Adds to `totals`. On false, the problem begins with the seed. */
bool storm_run(uint64_t seed, enum storm_fault fault, struct storm_totals *totals,
               struct dg_problem *problem);

#endif
