/* Keeps the boards and the accounts' totals. They follow from the finished matches in `matches`,
 * `players` and `longest`, and from which accounts are hidden, whatever order those came in. So
 * remove a match before changing or deleting its rows there, and add it again after a change.
 * A match is named by its `first_event`. Running matches and load tests' are passed over. */
#ifndef DG_SERVER_STORE_BOARD_ROWS_H
#define DG_SERVER_STORE_BOARD_ROWS_H

#include "server/store/record.h"

/* An erased player gets no row, and their team keeps one if anyone else is in it. */
void board_rows_add_match(const struct transaction *transaction, int64_t first_event);
/* Wherever it was someone's best, their next best takes its place. */
void board_rows_remove_match(const struct transaction *transaction, int64_t first_event);

/* A hidden account has no row on any board, and nor has a team that holds it. Its totals stay.
 * Repeating a call changes nothing. */
void board_rows_set_hidden(const struct transaction *transaction, const char *account,
                           bool is_hidden);

/* Makes the tables, with every match that the database has. */
void board_rows_create(struct database *database);
/* The same for a reader of format 1, in temporary tables. */
void board_rows_create_temporary(struct database *database);

#endif
