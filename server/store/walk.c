#include "server/store/walk.h"

#include "server/base/memory.h"

/* Fills `ids` from `last` backwards. Returns the id before them, or 0 if the run has none. */
static int64_t read_stride(struct walk *walk, int64_t last) {
    int64_t id = last;
    for (walk->id_count = 0; id >= walk->first && walk->id_count < WALK_STRIDE_EVENTS;) {
        /* Damage must not send a walk round in circles. */
        sqlite3_stmt *row = database_query(
            walk->database, "SELECT iif(previous < id, previous, 0) FROM events WHERE id = ?",
            SQL_VALUES(SQL_INT(id)));
        if (!database_row(walk->database, row)) return 0;
        walk->ids[walk->id_count++] = id;
        id = sqlite3_column_int64(row, 0);
    }
    return id >= walk->first ? id : 0;
}

bool walk_begin(struct walk *walk, struct database *database, int64_t first, int64_t last) {
    *walk = (struct walk){.database = database, .first = first};
    for (int64_t before; (before = read_stride(walk, last)) != 0; last = before) {
        walk->stride_ends =
            must_resize(walk->stride_ends, (walk->stride_count + 1) * sizeof *walk->stride_ends);
        walk->stride_ends[walk->stride_count++] = last;
    }
    return walk->id_count > 0 && walk->ids[walk->id_count - 1] == first;
}

bool walk_next(struct walk *walk, struct chain_link *link) {
    if (walk->id_count == 0 && walk->stride_count > 0) {
        read_stride(walk, walk->stride_ends[--walk->stride_count]);
        if (walk->id_count < WALK_STRIDE_EVENTS) return false;
    }
    if (walk->id_count == 0) return false;
    return chain_find(walk->database, walk->ids[--walk->id_count], link);
}

void walk_end(struct walk *walk) {
    free(walk->stride_ends);
}
