/* Writes the rows that history and leaderboards are read from. They are derived from a match's
 * events, which are counted into running figures as it goes, so that its end has few left. */
#ifndef DG_SERVER_STORE_SCOREBOOK_H
#define DG_SERVER_STORE_SCOREBOOK_H

#include "server/store/chain.h"

void scorebook_start(struct database *database, const struct store_commit *commit,
                     const struct chain_link *started);
/* Counts the room's running match, if it has one, up to `last_event`. */
void scorebook_count(struct database *database, int64_t room, int64_t last_event);

struct scorebook_end {
    int64_t finish; /* Its place among finished matches. */
    int64_t unix_ms, running_ms;
};

/* Returns false if the room has no match running. One whose last event is not an `ended` counts as
 * closed. */
bool scorebook_finish(struct database *database, int64_t room, int64_t last_event,
                      struct scorebook_end end);

#endif
