#include "server/store/chain.h"

#include "proto/messages.h"
#include "server/base/memory.h"

#include <inttypes.h>
#include <string.h>

struct chain_link chain_link_of(sqlite3_stmt *row) {
    struct chain_link link = {
        .id = sqlite3_column_int64(row, 0),
        .room = sqlite3_column_int64(row, 1),
        .previous = sqlite3_column_int64(row, 2),
        .event.seq = sqlite3_column_int64(row, 3),
        .event.at_ms = sqlite3_column_int64(row, 4),
        .event.epoch = sqlite3_column_int(row, 5),
        .event.bytes = sqlite3_column_blob(row, 6),
    };
    link.event.length = (size_t)sqlite3_column_bytes(row, 6);
    /* Damage must not send a walk round in circles. */
    if (link.previous >= link.id) link.previous = 0;
    return link;
}

bool chain_find(struct database *database, int64_t id, struct chain_link *link) {
    sqlite3_stmt *row =
        database_query(database, CHAIN_SELECT "WHERE id = ?", SQL_VALUES(SQL_INT(id)));
    if (!database_row(database, row)) return false;
    *link = chain_link_of(row);
    return true;
}

int32_t chain_type(const struct store_event *event) {
    return event->length > 0 ? event->bytes[0] : 0;
}

bool chain_decode(struct database *database, const struct chain_link *link,
                  struct dg_event *event) {
    struct dg_problem cause, problem;
    if (dg_event_read(event, DG_DIALECT_BINARY, link->event.bytes, link->event.length, &cause)) {
        return true;
    }
    dg_problem_set(&problem, "event %" PRId64 " of room %" PRId64 " is damaged: %s",
                   link->event.seq, link->room, cause.text);
    return database_fail(database, &problem);
}

void chain_add(struct chain *chain, const struct chain_link *link) {
    if (chain->count == chain->capacity) {
        chain->capacity = 2 * chain->capacity + 16;
        chain->links = must_resize(chain->links, chain->capacity * sizeof *chain->links);
    }
    uint8_t *bytes = must_resize(NULL, link->event.length + 1);
    if (link->event.length > 0) memcpy(bytes, link->event.bytes, link->event.length);
    chain->links[chain->count] = *link;
    chain->links[chain->count++].event.bytes = bytes;
}

void chain_clear(struct chain *chain) {
    for (size_t i = 0; i < chain->count; i++) free((void *)chain->links[i].event.bytes);
    free(chain->links);
    *chain = (struct chain){0};
}
