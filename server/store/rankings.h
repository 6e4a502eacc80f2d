/* A ranking's rows lie together in the order of their places, each with the bytes that are shown
 * for it. It finds a row's rank or a rank's row without counting all that is above it.
 *
 * About one row in 32, picked by a hash of its place, has a mark of level 1, and one in 32 of those
 * has a mark of level 2 as well. A mark holds the number of rows after the mark before it on its
 * level, up to and with its own. So the marks follow from the rows alone, whatever order those came
 * in, and a great many equal scores cost no more than any others. */
#ifndef DG_SERVER_STORE_RANKINGS_H
#define DG_SERVER_STORE_RANKINGS_H

#include "server/store/board_keys.h"
#include "server/store/database.h"

#define SQL_PLACE(place) SQL_BLOB((place)->bytes, sizeof(place)->bytes)

/* From a column that ends with one. */
struct board_place ranking_read_place(sqlite3_stmt *row, int column);

/* ---- Changing ---- */

enum { RANKING_CHANGES_MAX = 1024 };

/* One blob compares faster than three columns. */
struct ranking_key {
    uint8_t ranking[12];
    struct board_place place;
};

/* Changes to any rankings. The marks follow at rankings_end, so that neighbours share an update. */
struct rankings_edit {
    struct database *database;
    size_t count;
    struct ranking_change {
        struct ranking_key key;
        int8_t rows; /* 1 or -1. */
    } changes[RANKING_CHANGES_MAX];
};

void rankings_begin(struct rankings_edit *edit, struct database *database);
/* Repeating either of these changes nothing. */
void ranking_insert(struct rankings_edit *edit, struct ranking ranking,
                    const struct board_place *place, const struct dg_buffer *card);
void ranking_remove(struct rankings_edit *edit, struct ranking ranking,
                    const struct board_place *place);
/* Call it before the transaction ends, and before another edit begins. */
void rankings_end(struct rankings_edit *edit);

/* ---- Reading ---- */

bool ranking_has(struct database *database, struct ranking ranking,
                 const struct board_place *place);
/* The number of rows up to and with this place, which is a row's rank; with NULL, of all rows. */
int64_t ranking_count(struct database *database, struct ranking ranking,
                      const struct board_place *place);
/* Up to `limit` rows that follow the rank `after`. Each is a place and a card. */
sqlite3_stmt *ranking_page(struct database *database, struct ranking ranking, int64_t after,
                           int32_t limit);

#endif
