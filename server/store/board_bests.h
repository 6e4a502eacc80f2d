/* Keeps each entrant's best result of each day in each park, and the rankings in step with those.
 * Every ranking is made of whole days and parks, so an entrant's row is the best of a few of them.
 */
#ifndef DG_SERVER_STORE_BOARD_BESTS_H
#define DG_SERVER_STORE_BOARD_BESTS_H

#include "server/store/rankings.h"

/* The best that is held for this result's entrant, kind, day and park. It may be no result. */
struct board_result board_bests_find(struct database *database, const struct board_result *result);
/* Puts one in place of what board_bests_find gave. Either of them may be no result. */
void board_bests_replace(struct rankings_edit *edit, const struct board_result *held,
                         const struct board_result *best);
void board_bests_remove_entrant(struct rankings_edit *edit, int64_t entrant, enum board_kind kind);

/* The entrant's bests within a span, best first, for board_bests_next. `scope` is for all parks,
 * and `wanted_scope` is that again or one park's. */
sqlite3_stmt *board_bests_list(struct database *database, int64_t entrant, enum board_kind kind,
                               int64_t scope, int64_t wanted_scope, struct board_span span);
bool board_bests_next(struct database *database, sqlite3_stmt *rows, struct board_result *best);

/* False if the first is no result, and otherwise true if the second is. */
bool board_result_beats(const struct board_result *first, const struct board_result *second);

#endif
