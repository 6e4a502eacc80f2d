/* Deletes expired matches, and the events between matches, a few rows at a time.
 *
 * Every time here is on the running clock, which goes on steadily while a server runs and stands
 * still between runs. The wall clock is not used, because setting it forward would look like time
 * passing, and would delete matches early. */
#ifndef DG_SERVER_STORE_RETENTION_H
#define DG_SERVER_STORE_RETENTION_H

#include "server/store/database.h"

/* How long a load test's match and a live room's old lobby events are kept. */
enum { RETENTION_BRIEF_MS = 10 * 60 * 1000 };

/* Marks for deletion the events from `last_event` back to the end of the match before. */
void retention_discard_lobby(struct database *database, int64_t last_event, int64_t due_ms);

/* Deletes a few of the marked events, if the first are due by `until_ms`. Returns when those are or
 * were due, or INT64_MAX if none is marked. */
int64_t retention_delete_pending(struct database *database, int64_t until_ms);

/* Deletes a few rows, in the caller's transaction. Returns when the next step is due, or INT64_MAX.
 * With `days` 0, real matches never expire. */
int64_t retention_step(struct database *database, int32_t days, int64_t now_ms);
/* After a step that met a damaged page: leaves the events that it was deleting where they are.
 * Returns false if it was not deleting events. */
bool retention_abandon_step(struct database *database, int64_t now_ms);

#endif
