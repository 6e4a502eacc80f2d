#include "server/store/outbox.h"

#include "server/store/database.h"

bool outbox_set_clustered(struct database *database, bool is_clustered) {
    if (database_number(database, "SELECT clustered FROM node", NULL) == is_clustered) return false;
    database_run(database, "UPDATE node SET clustered = ?", SQL_VALUES(SQL_INT(is_clustered)));
    database_script(database, "DELETE FROM outbox; DELETE FROM streams; DELETE FROM rewrites");
    return true;
}

void outbox_insert(struct database *database, enum record_stream stream, enum record_kind kind,
                   const char *id) {
    database_run(database, "REPLACE INTO outbox SELECT NULL, ?, ?, ? FROM node WHERE clustered",
                 SQL_VALUES(SQL_INT(stream), SQL_INT(kind), SQL_TEXT(id)));
}

void outbox_remove(struct database *database, enum record_kind kind, const char *id) {
    database_run(database, "DELETE FROM outbox WHERE kind = ? AND id = ?",
                 SQL_VALUES(SQL_INT(kind), SQL_TEXT(id)));
}

void outbox_remove_entry(struct database *database, const struct outbox_entry *entry) {
    database_run(database, "DELETE FROM outbox WHERE number = ? AND id = ?",
                 SQL_VALUES(SQL_INT(entry->number), SQL_TEXT(entry->id)));
}

static void read_entry(sqlite3_stmt *row, struct outbox_entry *entry) {
    entry->number = sqlite3_column_int64(row, 0);
    entry->kind = (enum record_kind)sqlite3_column_int(row, 1);
    DATABASE_COPY_TEXT(row, 2, entry->id);
}

int32_t outbox_read(struct database *database, enum record_stream stream,
                    struct outbox_entry *entries, int32_t capacity) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT number, kind, id FROM outbox WHERE stream = ? AND +kind >= 0 AND +kind < ?"
        " ORDER BY number LIMIT ?",
        SQL_VALUES(SQL_INT(stream), SQL_INT(RECORD_KIND_COUNT), SQL_INT(capacity)));
    int32_t count = 0;
    while (database_row(database, row)) read_entry(row, &entries[count++]);
    return count;
}

int32_t outbox_count(struct database *database, enum record_stream stream) {
    return (int32_t)database_number(
        database, "SELECT count(*) FROM (SELECT 1 FROM outbox WHERE stream = ? LIMIT ?)",
        SQL_VALUES(SQL_INT(stream), SQL_INT(OUTBOX_COUNT_MAX)));
}

void rewrites_insert(struct database *database, enum record_kind kind, const char *id) {
    database_run(database, "REPLACE INTO rewrites SELECT NULL, ?, ? FROM node WHERE clustered",
                 SQL_VALUES(SQL_INT(kind), SQL_TEXT(id)));
}

void rewrites_remove(struct database *database, const struct outbox_entry *entry) {
    database_run(database, "DELETE FROM rewrites WHERE number = ? AND id = ?",
                 SQL_VALUES(SQL_INT(entry->number), SQL_TEXT(entry->id)));
}

bool rewrites_next(struct database *database, struct outbox_entry *entry) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT number, kind, id FROM rewrites r WHERE number > ? AND +kind >= 0 AND +kind < ?"
        " AND NOT EXISTS (SELECT 1 FROM outbox WHERE kind = r.kind AND id = r.id) ORDER BY number",
        SQL_VALUES(SQL_INT(entry->number), SQL_INT(RECORD_KIND_COUNT)));
    if (!database_row(database, row)) return false;
    read_entry(row, entry);
    return true;
}

int32_t rewrites_count(struct database *database) {
    return (int32_t)database_number(database,
                                    "SELECT count(*) FROM (SELECT 1 FROM rewrites LIMIT ?)",
                                    SQL_VALUES(SQL_INT(OUTBOX_COUNT_MAX)));
}

/* A release that knows more kinds of record reads the stream again, for those that were skipped. */
struct stream_mark stream_mark_read(struct database *database, enum record_stream stream) {
    sqlite3_stmt *row = database_query(database,
                                       "SELECT generation, iif(kinds = ?, sequence, 0), stamp_ns,"
                                       " current_ms, gap, id_stamp FROM streams WHERE stream = ?",
                                       SQL_VALUES(SQL_INT(RECORD_KIND_COUNT), SQL_INT(stream)));
    if (!database_row(database, row)) return (struct stream_mark){0};
    return (struct stream_mark){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                                sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5)};
}

void stream_mark_write(struct database *database, enum record_stream stream,
                       const struct stream_mark *mark) {
    database_run(database, "REPLACE INTO streams VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_INT(stream), SQL_INT(mark->generation), SQL_INT(mark->sequence),
                            SQL_INT(mark->stamp_ns), SQL_INT(mark->current_ms),
                            SQL_INT(RECORD_KIND_COUNT), SQL_INT(mark->gap),
                            SQL_INT(mark->id_stamp)));
}
