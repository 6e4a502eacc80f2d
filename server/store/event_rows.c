#include "server/store/event_rows.h"

#include "proto/messages.h"
#include "server/base/memory.h"
#include "server/store/database.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

/* The columns are not named, because format 1 lacks the last one, the checksum. */
#define SELECT_EVENTS "SELECT * FROM events "

enum { CHECKED_NUMBERS = 5 };

static int32_t checksum(const int64_t numbers[CHECKED_NUMBERS], const uint8_t *bytes,
                        size_t length) {
    static const uint8_t key[crypto_shorthash_KEYBYTES];
    uint64_t words[CHECKED_NUMBERS + 1], hash;
    for (int i = 0; i < CHECKED_NUMBERS; i++) words[i] = htole64((uint64_t)numbers[i]);
    /* SQLite gives NULL for an empty blob. */
    crypto_shorthash((uint8_t *)&words[CHECKED_NUMBERS], length ? bytes : key, length, key);
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)words, sizeof words, key);
    return (int32_t)(le64toh(hash) & INT32_MAX);
}

int32_t event_row_checksum(const struct event_row *row) {
    const struct store_event *event = &row->event;
    int64_t numbers[] = {row->room, row->previous, event->seq, event->at_ms, event->epoch};
    return checksum(numbers, event->bytes, event->length);
}

int32_t snapshot_row_checksum(int64_t room, int64_t seq, const uint8_t *bytes, size_t length) {
    return checksum((int64_t[CHECKED_NUMBERS]){room, seq}, bytes, length);
}

bool snapshot_row_is_damaged(store_rows *rows) {
    const uint8_t *bytes = sqlite3_column_blob(rows, 2);
    return database_has_column(rows, 3) &&
           sqlite3_column_int64(rows, 3) !=
               snapshot_row_checksum(sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                                     bytes, (size_t)sqlite3_column_bytes(rows, 2));
}

store_rows *event_rows_between(struct database *database, int64_t after, int64_t last,
                               int32_t limit) {
    return database_query(database, SELECT_EVENTS "WHERE id > ? AND id <= ? ORDER BY id LIMIT ?",
                          SQL_VALUES(SQL_INT(after), SQL_INT(last), SQL_INT(limit)));
}

bool event_rows_next(struct database *database, store_rows *rows, struct event_row *row) {
    if (!database_row(database, rows)) return false;
    *row = (struct event_row){
        .id = sqlite3_column_int64(rows, 0),
        .room = sqlite3_column_int64(rows, 1),
        .previous = sqlite3_column_int64(rows, 2),
        .event.seq = sqlite3_column_int64(rows, 3),
        .event.at_ms = sqlite3_column_int64(rows, 4),
        .event.epoch = sqlite3_column_int(rows, 5),
        .event.bytes = sqlite3_column_blob(rows, 6),
    };
    row->event.length = (size_t)sqlite3_column_bytes(rows, 6);
    row->is_damaged =
        database_has_column(rows, 7) && sqlite3_column_int64(rows, 7) != event_row_checksum(row);
    /* A damaged row that points forwards would make a reader loop for ever. */
    if (row->previous >= row->id) row->previous = 0;
    return true;
}

bool event_row_find(struct database *database, int64_t id, struct event_row *row) {
    store_rows *rows =
        database_query(database, SELECT_EVENTS "WHERE id = ?", SQL_VALUES(SQL_INT(id)));
    return event_rows_next(database, rows, row);
}

int32_t store_event_type(const struct store_event *event) {
    return event->length > 0 ? event->bytes[0] : 0;
}

bool event_row_check(const struct event_row *row, struct dg_problem *problem) {
    return !row->is_damaged ||
           dg_problem_set(problem,
                          "event %" PRId64 " of room %" PRId64 " is damaged: its checksum is wrong",
                          row->event.seq, row->room);
}

bool event_row_decode(struct database *database, const struct event_row *row,
                      struct dg_event *event) {
    struct dg_problem cause, problem;
    if (!event_row_check(row, &problem)) return database_fail(database, &problem);
    if (dg_event_read(event, DG_DIALECT_BINARY, row->event.bytes, row->event.length, &cause)) {
        return true;
    }
    dg_problem_set(&problem, "event %" PRId64 " of room %" PRId64 " is damaged: %s", row->event.seq,
                   row->room, cause.text);
    return database_fail(database, &problem);
}

void event_list_add(struct event_list *list, const struct event_row *row) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->rows = must_resize(list->rows, list->capacity * sizeof *list->rows);
    }
    uint8_t *bytes = must_resize(NULL, row->event.length + 1);
    if (row->event.length > 0) memcpy(bytes, row->event.bytes, row->event.length);
    list->rows[list->count] = *row;
    list->rows[list->count++].event.bytes = bytes;
}

void event_list_clear(struct event_list *list) {
    for (size_t i = 0; i < list->count; i++) free((void *)list->rows[i].event.bytes);
    free(list->rows);
    *list = (struct event_list){0};
}

/* ---- Reading in order ---- */

/* Fills `ids` from `last` backwards. Returns the id before them, or 0 if the run has none. */
static int64_t read_batch(struct event_cursor *cursor, int64_t last) {
    int64_t id = last;
    for (cursor->id_count = 0; id >= cursor->first && cursor->id_count < CURSOR_BATCH_EVENTS;) {
        /* As in event_rows_next, a row that points forwards ends the run. */
        store_rows *rows = database_query(
            cursor->database, "SELECT iif(previous < id, previous, 0) FROM events WHERE id = ?",
            SQL_VALUES(SQL_INT(id)));
        if (!database_row(cursor->database, rows)) return 0;
        cursor->ids[cursor->id_count++] = id;
        id = sqlite3_column_int64(rows, 0);
    }
    return id >= cursor->first ? id : 0;
}

bool event_cursor_open(struct event_cursor *cursor, struct database *database, int64_t first,
                       int64_t last) {
    *cursor = (struct event_cursor){.database = database, .first = first};
    for (int64_t before; (before = read_batch(cursor, last)) != 0; last = before) {
        cursor->batch_ends =
            must_resize(cursor->batch_ends, (cursor->batch_count + 1) * sizeof *cursor->batch_ends);
        cursor->batch_ends[cursor->batch_count++] = last;
    }
    return cursor->id_count > 0 && cursor->ids[cursor->id_count - 1] == first;
}

bool event_cursor_next(struct event_cursor *cursor, struct event_row *row) {
    if (cursor->id_count == 0 && cursor->batch_count > 0) {
        read_batch(cursor, cursor->batch_ends[--cursor->batch_count]);
        if (cursor->id_count < CURSOR_BATCH_EVENTS) return false;
    }
    if (cursor->id_count == 0) return false;
    return event_row_find(cursor->database, cursor->ids[--cursor->id_count], row);
}

void event_cursor_close(struct event_cursor *cursor) {
    free(cursor->batch_ends);
}
