/* Reads a run of one room's events, oldest first, and holds only one of them at a time. */
#ifndef DG_SERVER_STORE_WALK_H
#define DG_SERVER_STORE_WALK_H

#include "server/store/chain.h"

enum { WALK_STRIDE_EVENTS = 1024 };

/* Each event names only the one before it. So a pass backwards notes where every stride ends, and
 * each stride's ids are found again when its turn comes. */
struct walk {
    struct database *database;
    int64_t first;
    int64_t *stride_ends; /* Newest first, as `ids` is. */
    size_t stride_count, id_count;
    int64_t ids[WALK_STRIDE_EVENTS];
};

/* Covers the events that lead up to `last`, back to the id `first` or to one that is missing.
 * Returns whether the oldest is `first` itself. */
bool walk_begin(struct walk *walk, struct database *database, int64_t first, int64_t last);
/* False after the last event, or at one that was deleted since the walk began. */
bool walk_next(struct walk *walk, struct chain_link *link);
void walk_end(struct walk *walk);

#endif
