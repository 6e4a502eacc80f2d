/* A card is what a board shows for a row, besides the value and the time that its place holds. Each
 * row carries its own, so that a page of rows is read from a few neighbouring pages of the file. */
#ifndef DG_SERVER_STORE_BOARD_CARDS_H
#define DG_SERVER_STORE_BOARD_CARDS_H

#include "server/store/boards.h"
#include "server/store/database.h"

enum { BOARD_CARD_BYTES_MAX = sizeof(struct board_team) + 64 };

/* From the match's rows in `matches`, `players` and `longest`. */
void board_card_write(struct database *database, const struct board_result *result,
                      struct dg_buffer *card);

/* Both take a row of ranking_page, and fill in a struct that is all zero, but for its rank.
 * Without `with_accounts` they also leave out a private match's id. */
void board_card_read_team(sqlite3_stmt *row, bool with_accounts, struct board_team *team);
void board_card_read_longest(sqlite3_stmt *row, bool with_accounts, struct board_longest *longest);

#endif
