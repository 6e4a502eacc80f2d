/* What results add to their players' stats. The writer sums each room's latest results as it stores
 * them, so that counting a match need not read them back from pages that have gone cold. */
#ifndef DG_SERVER_STORE_CREDITS_H
#define DG_SERVER_STORE_CREDITS_H

#include "dinger/match.h"

struct credit {
    int32_t player;
    int32_t score, turns, successes, perfects;
    int32_t longest_turn; /* The first that went `longest_ft`, or 0. */
    double longest_ft;
};

/* The figures that a roster gives. */
struct credit credit_of_player(const struct dg_player *player);
struct credit credit_of_result(const struct dg_result *result);
/* `later` must be of turns after those in `sum`. */
void credit_add(struct credit *sum, const struct credit *later);

/* Results of one room with no other event between them: those whose ids in `events` are above
 * `after_event`, up to `last_event`. */
struct result_run {
    int64_t after_event, last_event;
    int32_t team_score; /* After the last of them. */
    int32_t count;
    struct credit credits[]; /* One for each player. */
};

/* Returns the run that ends with this result, which the caller frees. It takes `run`, which may be
 * NULL, and begins a new one unless `previous_event` is that run's last. */
struct result_run *result_run_extend(struct result_run *run, int64_t previous_event, int64_t event,
                                     const struct credit *credit, int32_t team_score);

#endif
