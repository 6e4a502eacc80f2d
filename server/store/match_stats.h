/* Writes the rows that history and leaderboards are read from. They are derived from a match's
 * events. Those are counted as the match goes on, so that ending it has few left to count. */
#ifndef DG_SERVER_STORE_MATCH_STATS_H
#define DG_SERVER_STORE_MATCH_STATS_H

#include "server/store/database.h"
#include "server/store/store.h"

/* Adds the match that the `started` event begins. All three work in the caller's transaction. */
void match_stats_start(struct database *database, const struct store_commit *commit,
                       const struct event_row *started);
/* Counts the room's running match, if it has one, up to `last_event`. `results` may be NULL; if
 * not, they must all have come since the last count. */
void match_stats_count(struct database *database, int64_t room, int64_t last_event,
                       const struct result_run *results);

struct match_stats_end {
    int64_t finish; /* Its place among finished matches. */
    int64_t unix_ms, running_ms;
};

/* Returns false if the room has no match running. One whose last event is not an `ended` counts as
 * closed. */
bool match_stats_finish(struct database *database, int64_t room, int64_t last_event,
                        const struct result_run *results, struct match_stats_end end);

/* Leaves each account one row, its last, in the finished matches whose first events are from
 * `first` to `last`. In format 1, an account that came back to a match was a new player. */
void match_stats_merge_accounts(struct database *database, int64_t first, int64_t last);

/* Makes the next count of the room's match begin after any event that is on a damaged page. Call it
 * outside a transaction, because one that has met such a page cannot write. */
void match_stats_skip_unreadable(struct database *database, int64_t room, int64_t last_event);

#endif
