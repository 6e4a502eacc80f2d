#include "server/store/account_ban_records.h"

#include "proto/text.h"
#include "server/base/frame.h"
#include "server/base/timers.h"
#include "server/store/appearances.h"
#include "server/store/board_rows.h"
#include "server/store/database.h"
#include "server/store/outbox.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SELECT_BANS                                                                                \
    "SELECT id, account, reason, since_s, until_s, version, lifted, holds, number"                 \
    " FROM account_bans WHERE "

static const struct dg_field ban_fields[] = {
    {DG_TEXT(struct account_ban, account, "account")},
    {DG_TEXT(struct account_ban, reason, "reason")},
    {DG_INT(struct account_ban, since_s, "since_s", 0, DG_INT_MAX)},
    {DG_INT(struct account_ban, until_s, "until_s", 0, DG_INT_MAX)},
    {DG_INT(struct account_ban, version, "version", 0, DG_INT_MAX)},
    {DG_BOOL(struct account_ban, lifted, "lifted")},
};
static const struct dg_schema record_schema = {DG_SCHEMA("account ban", ban_fields)};

/* ---- Reading ---- */

static int32_t read_bans(struct database *database, sqlite3_stmt *row, struct account_ban *bans) {
    int32_t count = 0;
    while (database_row(database, row)) {
        struct account_ban *ban = &bans[count++];
        *ban = (struct account_ban){.since_s = sqlite3_column_int64(row, 3),
                                    .until_s = sqlite3_column_int64(row, 4),
                                    .version = sqlite3_column_int64(row, 5),
                                    .lifted = sqlite3_column_int(row, 6),
                                    .holds = sqlite3_column_int(row, 7),
                                    .number = sqlite3_column_int64(row, 8)};
        DATABASE_COPY_TEXT(row, 0, ban->digest);
        DATABASE_COPY_TEXT(row, 1, ban->account);
        DATABASE_COPY_TEXT(row, 2, ban->reason);
    }
    return count;
}

bool account_ban_find(struct database *database, const char *digest, struct account_ban *ban) {
    return read_bans(
        database,
        database_query(database, SELECT_BANS "id = ? LIMIT 1", SQL_VALUES(SQL_TEXT(digest))), ban);
}

int32_t account_bans_changed(struct database *database, int64_t number, struct account_ban *bans,
                             int32_t capacity) {
    sqlite3_stmt *rows = database_query(database, SELECT_BANS "number > ? ORDER BY number LIMIT ?",
                                        SQL_VALUES(SQL_INT(number), SQL_INT(capacity)));
    return read_bans(database, rows, bans);
}

/* A cursor is a version of 16 digits and a digest, so it means the same on every node. */
int32_t account_bans_list(struct database *database, char cursor[ACCOUNT_BAN_CURSOR_BYTES],
                          struct account_ban *bans, int32_t capacity) {
    sqlite3_stmt *rows = database_query(
        database,
        SELECT_BANS "holds AND (version, id) > (CAST(substr(?1, 1, 16) AS INTEGER), substr(?1, 17))"
                    " ORDER BY version, id LIMIT ?2",
        SQL_VALUES(SQL_TEXT(cursor), SQL_INT(capacity)));
    int32_t count = read_bans(database, rows, bans);
    if (!count) return 0;
    char text[2 * ACCOUNT_BAN_CURSOR_BYTES];
    snprintf(text, sizeof text, "%016" PRId64 "%s", bans[count - 1].version,
             bans[count - 1].digest);
    dg_text_copy(cursor, ACCOUNT_BAN_CURSOR_BYTES, text);
    return count;
}

int64_t account_bans_next_end_s(struct database *database) {
    return database_number(database,
                           "SELECT min(until_s) FROM account_bans WHERE holds AND until_s", NULL);
}

/* ---- Changing ---- */

/* `before` is all zero if the account had no row. An erased account has no rows to hide. */
static void replace(const struct transaction *transaction, const struct account_ban *before,
                    const struct account_ban *ban) {
    if (ban->holds && *ban->account)
        board_rows_set_hidden(transaction, ban->account, true);
    else if (before->holds && *before->account)
        board_rows_set_hidden(transaction, before->account, false);
    database_run(transaction->database,
                 "REPLACE INTO account_bans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_TEXT(ban->digest), SQL_TEXT(ban->account), SQL_TEXT(ban->reason),
                            SQL_INT(ban->since_s), SQL_INT(ban->until_s), SQL_INT(ban->version),
                            SQL_INT(ban->lifted), SQL_INT(ban->holds)));
}

bool account_bans_expire(const struct transaction *transaction, int64_t unix_s,
                         struct account_ban *ended) {
    sqlite3_stmt *row =
        database_query(transaction->database,
                       SELECT_BANS "holds AND until_s AND until_s <= ? ORDER BY until_s LIMIT 1",
                       SQL_VALUES(SQL_INT(unix_s)));
    struct account_ban before;
    if (!read_bans(transaction->database, row, &before)) return false;
    *ended = before;
    ended->holds = false;
    replace(transaction, &before, ended);
    return true;
}

/* Even if the row stays as it is, the stream may have earlier bans of the account. */
void account_ban_erase(const struct transaction *transaction, const char *digest, int64_t at_ms) {
    struct account_ban before;
    if (!account_ban_find(transaction->database, digest, &before)) return;
    rewrites_insert(transaction->database, RECORD_ACCOUNT_BAN, digest);
    if (before.version > at_ms) return;
    struct account_ban ban = before;
    ban.account[0] = ban.reason[0] = '\0';
    replace(transaction, &before, &ban);
}

/* ---- The record ---- */

struct record account_ban_record(struct database *database, struct account_ban ban,
                                 int64_t unix_ms) {
    struct account_ban held = {0};
    account_ban_find(database, ban.digest, &held);
    ban.version = latest(unix_ms, latest(held.version, erased_at_ms(database, ban.digest)) + 1);
    return record_create(RECORD_ACCOUNT_BAN, ban.digest, &record_schema, &ban, sizeof ban);
}

bool account_ban_write(const struct transaction *transaction, const char *id, int64_t *resume,
                       struct dg_buffer *out) {
    *resume = 0;
    struct account_ban ban;
    if (!account_ban_find(transaction->database, id, &ban)) return false;
    frame_write_head(&record_schema, &ban, out);
    return true;
}

/* Two nodes may draw one version, and must still agree on which record holds. An erasure does not
 * make another ban of it. */
static int64_t compare(const struct account_ban *a, const struct account_ban *b) {
    const int64_t differences[] = {a->version - b->version, b->lifted - a->lifted,
                                   a->until_s - b->until_s, a->since_s - b->since_s,
                                   *a->account && *b->account ? strcmp(a->reason, b->reason) : 0};
    for (size_t i = 0; i < DG_COUNT_OF(differences); i++)
        if (differences[i]) return differences[i];
    return 0;
}

enum record_outcome account_ban_apply(const struct transaction *transaction,
                                      const struct record *record) {
    struct database *database = transaction->database;
    struct account_ban ban = {0}, held = {0};
    if (!frame_read_head(&record_schema, &ban, &(struct dg_cursor){record->bytes, record->length}))
        return RECORD_MALFORMED;
    DG_TEXT_COPY(ban.digest, record->id);
    if (*ban.account && account_key(ban.account) != account_key_of_digest(ban.digest))
        return RECORD_MALFORMED;
    if (*ban.account && ban.version <= erased_at_ms(database, ban.digest)) {
        ban.account[0] = ban.reason[0] = '\0';
        rewrites_insert(database, RECORD_ACCOUNT_BAN, ban.digest);
    }
    int64_t order = account_ban_find(database, ban.digest, &held) ? compare(&ban, &held) : 1;
    if (order <= 0) return order == 0 ? RECORD_KNOWN : RECORD_OUTDATED;
    ban.holds = !ban.lifted;
    replace(transaction, &held, &ban);
    return RECORD_NEW;
}
