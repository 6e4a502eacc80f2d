/* Keeps the boards and the accounts' totals. They follow from the finished matches in `matches`,
 * `players` and `longest`, and from which accounts are hidden, whatever order those came in. So
 * remove a match before changing or deleting its rows there, and add it again after a change.
 * A match is named by its `first_event`. Running matches and load tests' are passed over. */
#ifndef DG_SERVER_STORE_BOARD_ROWS_H
#define DG_SERVER_STORE_BOARD_ROWS_H

#include "server/store/rankings.h"
#include "server/store/record.h"

/* An erased player gets no row, and their team keeps one if anyone else is in it. */
void board_rows_add_match(const struct transaction *transaction, int64_t first_event);
/* Wherever it was someone's best, their next best takes its place. */
void board_rows_remove_match(const struct transaction *transaction, int64_t first_event);

/* The place of the person's best row of this kind, which for teams is that of their best team.
 * `scope` is for all parks, and `span` is the ranking's period. */
bool board_rows_find_place(struct database *database, int64_t person, enum board_kind kind,
                           int64_t scope, struct ranking ranking, struct board_span span,
                           struct board_place *place);

/* A hidden account has no row on any board, and nor has a team that holds it. Its totals stay.
 * Repeating a call changes nothing. Rows leave and come back a few matches at a time. */
void board_rows_set_hidden(const struct transaction *transaction, const char *account,
                           bool is_hidden);
/* Whether any rows have yet to leave or come back. If so, call the second in one transaction after
 * another. */
bool board_rows_are_moving(struct database *database);
void board_rows_move_some(const struct transaction *transaction);

/* ---- The parts of adding a match, for board_backlog.h. Each may be repeated. ---- */

/* One player in one match. */
struct board_entry {
    struct board_result own_team; /* Its entrant is the person. */
    int64_t game_scope;           /* That of the game's main board. */
    int64_t team, distance;       /* In hundredths of a foot, or -1 if they had no success. */
    int32_t player;
    int32_t turns, successes, score, ranked_turns, perfects; /* For the account's totals. */
    bool has_account, is_on_boards;
};

/* Those of the players who are not erased. The caller frees the list. */
struct board_entry *board_rows_read_entries(struct database *database, int64_t first_event,
                                            size_t *count);
/* With BOARD_TEAMS, the same for all of a match's entries. It may be no result. */
struct board_result board_entry_result(const struct board_entry *entry, enum board_kind kind);
/* Store all of a match's entries before offering its results of the two kinds that have lists. */
void board_rows_store_entry(struct rankings_edit *edit, const struct board_entry *entry);
/* Keeps it if it is its entrant's best of the day, and the entrant is not hidden. */
void board_rows_offer(struct rankings_edit *edit, const struct board_result *result);

/* ---- The tables ---- */

/* Makes the tables, with every match that the database has. */
void board_rows_create(struct database *database);
/* The same for a reader of format 1, in temporary tables. */
void board_rows_create_temporary(struct database *database);

#endif
