#include "server/store/request_keys.h"

#include "proto/text.h"
#include "server/base/frame.h"
#include "server/store/database.h"

static const struct dg_field key_fields[] = {
    {DG_TEXT(struct request_key, request, "request")},
    {DG_INT(struct request_key, status, "status", 0, 499)},
    {DG_TEXT(struct request_key, answer, "answer"), .flags = DG_OPAQUE},
    {DG_TEXT(struct request_key, node, "node")},
};
static const struct dg_schema key_schema = {DG_SCHEMA("request key", key_fields)};

struct record request_key_record(const char *id, const struct request_key *key) {
    return record_create(RECORD_REQUEST_KEY, id, &key_schema, key, sizeof *key);
}

bool request_key_find(const struct transaction *transaction, const char *id,
                      struct request_key *key) {
    sqlite3_stmt *row = database_query(
        transaction->database,
        "SELECT request, status, answer, node, placed FROM request_keys WHERE id = ? AND "
        "running_ms > ?",
        SQL_VALUES(SQL_TEXT(id), SQL_INT(transaction->running_ms - REQUEST_KEY_KEPT_MS)));
    if (!database_row(transaction->database, row)) return false;
    DATABASE_COPY_TEXT(row, 0, key->request);
    key->status = sqlite3_column_int(row, 1);
    DATABASE_COPY_DATA(row, 2, key->answer);
    DATABASE_COPY_TEXT(row, 3, key->node);
    key->is_placed = sqlite3_column_int(row, 4);
    return true;
}

bool request_key_write(const struct transaction *transaction, const char *id, int64_t *resume,
                       struct dg_buffer *out) {
    *resume = 0;
    struct request_key key;
    if (!request_key_find(transaction, id, &key)) return false;
    frame_write_head(&key_schema, &key, out);
    return true;
}

/* Each new key takes the place of up to two old ones, so the table shrinks as well as grows. */
static void forget_oldest(const struct transaction *transaction) {
    database_run(transaction->database,
                 "DELETE FROM request_keys WHERE number IN"
                 " (SELECT number FROM request_keys ORDER BY number LIMIT 2) AND (running_ms <= ?"
                 " OR number <= (SELECT max(number) FROM request_keys) - ?)",
                 SQL_VALUES(SQL_INT(transaction->running_ms - REQUEST_KEY_KEPT_MS),
                            SQL_INT(REQUEST_KEYS_MAX)));
}

enum record_outcome request_key_apply(const struct transaction *transaction,
                                      const struct record *record) {
    struct request_key key = {0}, held;
    if (!frame_read_head(&key_schema, &key, &(struct dg_cursor){record->bytes, record->length}))
        return RECORD_MALFORMED;
    if (request_key_find(transaction, record->id, &held)) {
        if (held.status) return key.status ? RECORD_KNOWN : RECORD_OUTDATED;
        if (!key.status && (held.is_placed || !record->position)) return RECORD_KNOWN;
    }
    database_run(transaction->database,
                 "REPLACE INTO request_keys VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_TEXT(record->id), SQL_INT(transaction->running_ms),
                            SQL_TEXT(key.request), SQL_INT(key.status), SQL_TEXT(key.answer),
                            SQL_TEXT(key.node), SQL_INT(record->position != 0)));
    forget_oldest(transaction);
    return RECORD_NEW;
}
