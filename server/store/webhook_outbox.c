#include "server/store/webhook_outbox.h"

#include "server/base/memory.h"
#include "server/store/database.h"
#include "server/store/reader.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum { ROWS_A_STEP = 200 };

const char *const webhook_type_names[WEBHOOK_TYPE_COUNT] = {
    [WEBHOOK_MATCH_ENDED] = "match.ended",
    [WEBHOOK_MATCH_UNRANKED] = "match.unranked",
    [WEBHOOK_ROOM_CLOSED] = "room.closed",
};

static const struct dg_field room_fields[] = {
    {DG_TEXT(struct webhook, subject, "room"), .doc = "The room's id."},
    {DG_TEXT(struct webhook, room_data, "room_data"), .flags = DG_OPAQUE},
};
const struct dg_schema closed_room_schema = {DG_SCHEMA("closed room", room_fields)};

void webhook_outbox_enable(struct database *database, bool is_enabled) {
    database_run(database, "UPDATE node SET has_webhook = ?", SQL_VALUES(SQL_INT(is_enabled)));
}

#define INSERT                                                                                     \
    "INSERT INTO webhooks (type, unix_ms, running_ms, subject, room_data) SELECT ?, ?, ?, "

void webhook_outbox_add_match(const struct transaction *transaction, enum webhook_type type,
                              const char *match, int64_t unix_ms) {
    database_run(transaction->database,
                 INSERT "id, '' FROM node, matches WHERE has_webhook AND id = ? AND NOT load",
                 SQL_VALUES(SQL_INT(type), SQL_INT(unix_ms), SQL_INT(transaction->running_ms),
                            SQL_TEXT(match)));
}

void webhook_outbox_add_room(const struct transaction *transaction, int64_t room,
                             const char *room_data, int64_t unix_ms) {
    database_run(transaction->database, INSERT "prefix || '-' || ?, ? FROM node WHERE has_webhook",
                 SQL_VALUES(SQL_INT(WEBHOOK_ROOM_CLOSED), SQL_INT(unix_ms),
                            SQL_INT(transaction->running_ms), SQL_INT(room),
                            SQL_TEXT(room_data ? room_data : "")));
}

/* A room's id can be used again after a restore, so the time is part of its webhook's id. A
 * signature joins the id to the rest with full stops, so the id may have none. */
static void write_id(struct webhook *webhook) {
    int length = snprintf(webhook->id, sizeof webhook->id, "%s_%s",
                          webhook_type_names[webhook->type], webhook->subject);
    if (webhook->type == WEBHOOK_ROOM_CLOSED)
        snprintf(webhook->id + length, sizeof webhook->id - (size_t)length, "_%" PRId64,
                 webhook->unix_ms);
    for (char *at = webhook->id; (at = strchr(at, '.'));) *at = '_';
}

int32_t webhook_outbox_read(struct database *database, struct webhook *webhooks, int32_t capacity) {
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT number, type, unix_ms, due_ms, failures, subject, room_data FROM"
                       " webhooks WHERE type >= 0 AND type < ? ORDER BY due_ms, number LIMIT ?",
                       SQL_VALUES(SQL_INT(WEBHOOK_TYPE_COUNT), SQL_INT(capacity)));
    int32_t count = 0;
    while (database_row(database, row)) {
        struct webhook *webhook = &webhooks[count++];
        webhook->number = sqlite3_column_int64(row, 0);
        webhook->type = (enum webhook_type)sqlite3_column_int(row, 1);
        webhook->unix_ms = sqlite3_column_int64(row, 2);
        webhook->due_ms = sqlite3_column_int64(row, 3);
        webhook->failures = sqlite3_column_int(row, 4);
        DATABASE_COPY_TEXT(row, 5, webhook->subject);
        DATABASE_COPY_DATA(row, 6, webhook->room_data);
        write_id(webhook);
    }
    return count;
}

static bool begin_data(struct database *database, const struct webhook *webhook, FILE *out) {
    if (webhook->type == WEBHOOK_ROOM_CLOSED) {
        reader_begin_json(&closed_room_schema, webhook, 0, out);
        return true;
    }
    struct stored_match match;
    if (!reader_next_match(database, reader_matches_by_id(database, webhook->subject, false),
                           &match))
        return false;
    reader_begin_summary(database, &match, true, out);
    return database_ok(database);
}

char *webhook_outbox_body(struct database *database, const struct webhook *webhook) {
    char *body, second[32];
    size_t length;
    struct tm time = {0};
    gmtime_r(&(time_t){webhook->unix_ms / 1000}, &time);
    strftime(second, sizeof second, "%FT%T", &time);
    FILE *out = must_have(open_memstream(&body, &length));
    fprintf(out, "{\"type\":\"%s\",\"timestamp\":\"%s.%03dZ\",\"data\":",
            webhook_type_names[webhook->type], second, (int)(webhook->unix_ms % 1000));
    bool has_data = begin_data(database, webhook, out);
    fputs("}}", out);
    fclose(out);
    if (has_data) return body;
    free(body);
    return NULL;
}

void webhook_outbox_count(struct database *database, struct webhook_backlog *backlog) {
    backlog->count += database_number(database, "SELECT count(*) FROM webhooks WHERE number > ?",
                                      SQL_VALUES(SQL_INT(backlog->newest_number)));
    backlog->newest_number = database_number(database, "SELECT max(number) FROM webhooks", NULL);
    /* Rows that another program deleted would otherwise stay in the count for ever. */
    if (backlog->newest_number == 0) backlog->count = 0;
    backlog->oldest_ms =
        database_number(database, "SELECT running_ms FROM webhooks ORDER BY number LIMIT 1", NULL);
}

int32_t webhook_outbox_remove(struct database *database, const struct webhook *webhook) {
    database_run(database, "DELETE FROM webhooks WHERE number = ? AND subject = ?",
                 SQL_VALUES(SQL_INT(webhook->number), SQL_TEXT(webhook->subject)));
    return database_changed_rows(database);
}

void webhook_outbox_postpone(struct database *database, const struct webhook *webhook) {
    database_run(
        database,
        "UPDATE webhooks SET due_ms = ?, failures = failures + 1 WHERE number = ? AND subject = ?",
        SQL_VALUES(SQL_INT(webhook->due_ms), SQL_INT(webhook->number), SQL_TEXT(webhook->subject)));
}

int32_t webhook_outbox_make_due(const struct transaction *transaction) {
    database_run(transaction->database,
                 "UPDATE webhooks SET due_ms = ?1 WHERE number IN"
                 " (SELECT number FROM webhooks WHERE due_ms > ?1 LIMIT ?2)",
                 SQL_VALUES(SQL_INT(transaction->running_ms), SQL_INT(ROWS_A_STEP)));
    return database_changed_rows(transaction->database);
}

int32_t webhook_outbox_trim(const struct transaction *transaction, int64_t excess) {
    database_run(transaction->database,
                 "DELETE FROM webhooks WHERE number IN (SELECT number FROM webhooks ORDER BY number"
                 " LIMIT ?) AND (? OR running_ms <= ?)",
                 SQL_VALUES(SQL_INT(excess > 0 && excess < ROWS_A_STEP ? excess : ROWS_A_STEP),
                            SQL_INT(excess > 0),
                            SQL_INT(transaction->running_ms - WEBHOOK_KEPT_MS)));
    return database_changed_rows(transaction->database);
}
