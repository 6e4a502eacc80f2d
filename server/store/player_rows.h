/* Reads the `players` table, which has a row for each person in a finished match. */
#ifndef DG_SERVER_STORE_PLAYER_ROWS_H
#define DG_SERVER_STORE_PLAYER_ROWS_H

#include "proto/schema.h"
#include "proto/ticket.h"
#include "server/store/event_rows.h"

struct stored_player {
    int32_t id;
    char name[DG_NAME_BYTES], data[DG_DATA_BYTES], account[DG_TICKET_CLAIM_BYTES];
    int32_t score, turns, successes;
    double longest_ft;
    bool left;
    int32_t namesake;
    bool has_perfects, erased; /* Format 1 did not count perfect swings. */
    int32_t perfects;
};

extern const struct dg_schema stored_player_schema;

/* For a query that ends with `players.*`, from the column `first` on. */
void player_row_read(store_rows *row, int first, struct stored_player *player);

#endif
