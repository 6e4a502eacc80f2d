/* Reads a room's events, each of which names the one before it. */
#ifndef DG_SERVER_STORE_CHAIN_H
#define DG_SERVER_STORE_CHAIN_H

#include "server/store/database.h"
#include "server/store/store.h"

struct chain_link {
    int64_t id, room, previous;
    struct store_event event;
};

/* What chain_link_of reads. */
#define CHAIN_SELECT "SELECT id, room, previous, seq, at_ms, epoch, bytes FROM events "

/* These links' bytes last until the statement's next step, or the next chain_find. */
struct chain_link chain_link_of(sqlite3_stmt *row);
bool chain_find(struct database *database, int64_t id, struct chain_link *link);
/* Its enum dg_event_type. */
int32_t chain_type(const struct store_event *event);
/* Bytes that are no event fail the database. */
bool chain_decode(struct database *database, const struct chain_link *link, struct dg_event *event);

/* Copies of links. All zero is empty. */
struct chain {
    struct chain_link *links;
    size_t count, capacity;
};

void chain_add(struct chain *chain, const struct chain_link *link);
void chain_clear(struct chain *chain);

#endif
