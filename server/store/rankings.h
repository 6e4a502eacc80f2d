/* A ranking has one row for each entrant, in the order of their places, and finds a row's rank or a
 * rank's row without counting all that is above it.
 *
 * About one row in 256, picked by a hash of its place, is also a mark. A mark holds the number of
 * rows after the mark before it, up to and with its own. So the marks follow from the rows alone,
 * whatever order those came in, and a great many equal scores cost no more than any others. */
#ifndef DG_SERVER_STORE_RANKINGS_H
#define DG_SERVER_STORE_RANKINGS_H

#include "server/store/board_keys.h"
#include "server/store/database.h"

#define SQL_PLACE(place) SQL_BLOB((place)->bytes, sizeof(place)->bytes)

struct ranking_row {
    struct board_place place;
    int64_t match;  /* Its `first_event`. */
    int32_t player; /* 0 for a team. */
};

/* From three columns in that order, beginning with the first. */
void ranking_row_read(sqlite3_stmt *row, struct ranking_row *to);

bool ranking_find(struct database *database, struct ranking ranking, int64_t entrant,
                  struct ranking_row *row);
/* Keeps the better of this row and the one that the entrant has. True if that is this one. */
bool ranking_offer(struct database *database, struct ranking ranking, int64_t entrant,
                   const struct ranking_row *row);
/* `place` is that of the entrant's row. */
void ranking_remove(struct database *database, struct ranking ranking, int64_t entrant,
                    const struct board_place *place);
void rankings_remove_entrant(struct database *database, int64_t entrant);

/* The number of rows up to and with this place, which is a row's rank; with NULL, of all rows. */
int64_t ranking_count(struct database *database, struct ranking ranking,
                      const struct board_place *place);
/* Up to `limit` rows that follow the rank `after`, for ranking_row_read. */
sqlite3_stmt *ranking_page(struct database *database, struct ranking ranking, int64_t after,
                           int32_t limit);

#endif
