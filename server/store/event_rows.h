/* Reads the `events` table. It holds the events of all rooms in the order of their commits, and
 * each row has the id of the previous event of its own room. */
#ifndef DG_SERVER_STORE_EVENT_ROWS_H
#define DG_SERVER_STORE_EVENT_ROWS_H

#include "dinger/match.h"
#include "proto/problem.h"

#include <stddef.h>

struct database;
/* The results of a query. The database owns them, and they last until its transaction ends or the
 * same query is made again. */
typedef struct sqlite3_stmt store_rows;

struct store_event {
    int64_t seq, at_ms;
    int32_t epoch;
    const uint8_t *bytes; /* The binary dialect; the first byte is its type. */
    size_t length;
};

/* Its event's bytes belong to the database, and last until the next row is read. */
struct event_row {
    int64_t id, room, previous;
    struct store_event event;
    bool is_damaged; /* It does not match its checksum, so no other member can be trusted. */
};

/* The checksums that are stored. They guard against accidents only. An event's covers all of its
 * row but the id. A snapshot's covers all of its row of `rooms` but `last_event`. */
int32_t event_row_checksum(const struct event_row *row);
int32_t snapshot_row_checksum(int64_t room, int64_t seq, const uint8_t *bytes, size_t length);
#define SELECT_SNAPSHOTS "SELECT id, record_seq, record, checksum FROM rooms ORDER BY id"
/* For the current row of that query. */
bool snapshot_row_is_damaged(store_rows *rows);

/* Up to `limit` events of any room, whose ids are above `after` and at most `last`, in order. */
store_rows *event_rows_between(struct database *database, int64_t after, int64_t last,
                               int32_t limit);
/* Both return false if there is no such row, or the database has failed. */
bool event_rows_next(struct database *database, store_rows *rows, struct event_row *row);
bool event_row_find(struct database *database, int64_t id, struct event_row *row);
/* Its enum dg_event_type. */
int32_t store_event_type(const struct store_event *event);
/* Returns false, and names the event, if the row is damaged. */
bool event_row_check(const struct event_row *row, struct dg_problem *problem);
/* If the row is damaged or its bytes are not an event, it fails the database and returns false. */
bool event_row_decode(struct database *database, const struct event_row *row,
                      struct dg_event *event);

/* Owns copies of rows and their bytes until it is cleared. All zero is an empty list. */
struct event_list {
    struct event_row *rows;
    size_t count, capacity;
};

void event_list_add(struct event_list *list, const struct event_row *row);
void event_list_clear(struct event_list *list);

enum { CURSOR_BATCH_EVENTS = 1024 };

/* Reads a run of one room's events, oldest first, and holds only one of them at a time. Rows only
 * point backwards, so a first pass notes where each batch of ids ends, and a batch's ids are looked
 * up again when the cursor reaches it. */
struct event_cursor {
    struct database *database;
    int64_t first;
    int64_t *batch_ends; /* Newest first, as `ids` is. */
    size_t batch_count, id_count;
    int64_t ids[CURSOR_BATCH_EVENTS];
};

/* Covers the events that lead up to `last`, back to the id `first` or to one that is missing.
 * Returns whether the oldest is `first` itself. Either way, the caller must close the cursor. */
bool event_cursor_open(struct event_cursor *cursor, struct database *database, int64_t first,
                       int64_t last);
/* False after the last event, or at one that was deleted since the cursor was opened. */
bool event_cursor_next(struct event_cursor *cursor, struct event_row *row);
void event_cursor_close(struct event_cursor *cursor);

#endif
