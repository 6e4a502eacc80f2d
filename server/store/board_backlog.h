/* Puts many matches on the boards at once, for a node that is catching up.
 *
 * One match changes some sixty pages, all over the boards' tables. So the matches are only listed
 * as they come. Then a slice of them is read into memory, and is stored first in the order of the
 * persons and then in that of the places, so that each short transaction writes a few neighbouring
 * pages. The best results come first, and so none is written only to be replaced.
 *
 * Between transactions the boards are sound, and merely lack some results. Matches may be added,
 * removed or hidden meanwhile. The list outlives a crash, and work that is repeated changes
 * nothing.
 */
#ifndef DG_SERVER_STORE_BOARD_BACKLOG_H
#define DG_SERVER_STORE_BOARD_BACKLOG_H

#include "server/store/record.h"

/* In place of board_rows_add_match. Do not call it while a slice exists. */
void board_backlog_add(struct database *database, int64_t first_event);
bool board_backlog_is_empty(struct database *database);

/* A slice takes at most 240 bytes for each entry. */
enum { BOARD_SLICE_ENTRIES = 1 << 19 };
/* Commits wait for a step. */
enum { BOARD_SLICE_STEP_MS = 4 };

struct board_slice;
/* It stops taking matches when it has `entries_max` entries, which is one for each player. */
struct board_slice *board_slice_create(size_t entries_max, int64_t step_ms);
void board_slice_destroy(struct board_slice *slice);
/* Call this before each step, outside any transaction, since it may have to sort. Returns false
 * when the slice's matches are on the boards and have left the backlog. */
bool board_slice_prepare(struct board_slice *slice);
/* Works for `step_ms`, but on one item at least. `context` is the slice, which is spoilt if the
 * transaction fails. */
void board_slice_step(const struct transaction *transaction, void *context);

/* Empties the backlog in this one transaction. */
void board_backlog_finish(const struct transaction *transaction);

#endif
