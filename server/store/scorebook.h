/* Writes the rows that history and leaderboards are read from. They are derived from a match's
 * events, within the transaction that stores its first or its last. */
#ifndef DG_SERVER_STORE_SCOREBOOK_H
#define DG_SERVER_STORE_SCOREBOOK_H

#include "server/store/chain.h"

void scorebook_start(struct database *database, const struct store_commit *commit,
                     const struct chain_link *started);
/* Returns false if the room has no match running. One whose last event is not an `ended` counts as
 * closed. `finish` is its place among finished matches. */
bool scorebook_finish(struct database *database, int64_t room, int64_t last_event, int64_t finish);

#endif
