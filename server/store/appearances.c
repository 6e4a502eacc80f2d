#include "server/store/appearances.h"

#include "server/base/accounts.h"
#include "server/base/memory.h"
#include "server/store/board_rows.h"
#include "server/store/database.h"
#include "server/store/outbox.h"

void appearances_note(struct database *database, int64_t match, int32_t player) {
    database_run(database,
                 "INSERT OR IGNORE INTO appearances SELECT ?1, player, key, since_ms FROM accounts"
                 " WHERE room = (SELECT room FROM matches WHERE first_event = ?1) AND player = ?2",
                 SQL_VALUES(SQL_INT(match), SQL_INT(player)));
}

/* ---- Erasing ---- */

int64_t erased_at_ms(struct database *database, const char *digest) {
    return database_number(database, "SELECT at_ms FROM erasures WHERE key = ?",
                           SQL_VALUES(SQL_INT(account_key_of_digest(digest))));
}

void appearances_queue_run(struct database *database, int64_t room, int64_t last_event,
                           int32_t player) {
    database_run(database, "REPLACE INTO erasing_runs VALUES (?, ?, ?)",
                 SQL_VALUES(SQL_INT(last_event), SQL_INT(player), SQL_INT(room)));
}

static void queue_rewrites(struct database *database, int64_t match) {
    sqlite3_stmt *row =
        database_query(database, "SELECT id FROM matches WHERE first_event = ? AND NOT load",
                       SQL_VALUES(SQL_INT(match)));
    if (!database_row(database, row)) return;
    rewrites_insert(database, RECORD_MATCH, (const char *)sqlite3_column_text(row, 0));
    rewrites_insert(database, RECORD_EVENTS, (const char *)sqlite3_column_text(row, 0));
}

#define FORGET_KEY "UPDATE appearances SET key = NULL, since_ms = 0 WHERE player = ?2 AND "
#define FORGET_NAME "name = '" ERASED_NAME "', data = '', namesake = 0"

void appearances_erase(const struct transaction *transaction, int64_t match, int32_t player) {
    struct database *database = transaction->database;
    const struct sql_value *seat = SQL_VALUES(SQL_INT(match), SQL_INT(player));
    database_run(database, FORGET_KEY "match = ?1", seat);
    board_rows_remove_match(transaction, match);
    database_run(database,
                 "UPDATE players SET account = NULL, erased = 1, " FORGET_NAME
                 " WHERE match = ? AND player = ?",
                 seat);
    board_rows_add_match(transaction, match);
    sqlite3_stmt *own = database_query(
        database, "SELECT room, last_event FROM matches WHERE first_event = ? AND node ISNULL",
        seat);
    if (database_row(database, own)) {
        appearances_queue_run(database, sqlite3_column_int64(own, 0), sqlite3_column_int64(own, 1),
                              player);
    }
    queue_rewrites(database, match);
}

#define IN_RUNNING_MATCH                                                                           \
    "match IN (SELECT first_event FROM matches WHERE room = ?1 AND finish ISNULL)"

void appearances_erase_in_room(struct database *database, int64_t room, int32_t player) {
    const struct sql_value *seat = SQL_VALUES(SQL_INT(room), SQL_INT(player));
    database_run(database, "DELETE FROM accounts WHERE room = ? AND player = ?", seat);
    database_run(database, FORGET_KEY IN_RUNNING_MATCH, seat);
    database_run(database,
                 "UPDATE tally_lines SET " FORGET_NAME " WHERE player = ?2 AND " IN_RUNNING_MATCH,
                 seat);
}

int32_t *appearances_erased(struct database *database, const char *match, size_t *count) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT player FROM appearances LEFT JOIN erasures USING (key) WHERE match ="
        " (SELECT first_event FROM matches WHERE id = ?) AND (key ISNULL OR since_ms <= at_ms)",
        SQL_VALUES(SQL_TEXT(match)));
    int32_t *players = NULL;
    for (*count = 0; database_row(database, row); ++*count) {
        players = must_resize(players, (*count + 1) * sizeof *players);
        players[*count] = sqlite3_column_int(row, 0);
    }
    return players;
}

/* ---- In a summary: three numbers for each, and a 0. An erased one's key is 0. ---- */

struct appearance {
    int32_t player;
    int64_t key, since_ms;
};

void appearances_write(struct database *database, int64_t match, struct dg_buffer *out) {
    sqlite3_stmt *row = database_query(
        database, "SELECT player, key, since_ms FROM appearances WHERE match = ? ORDER BY player",
        SQL_VALUES(SQL_INT(match)));
    while (database_row(database, row)) {
        for (int column = 0; column < 3; column++)
            dg_put_varint(out, (uint64_t)sqlite3_column_int64(row, column));
    }
    dg_put_varint(out, 0);
}

static bool take_appearance(struct dg_cursor *in, struct appearance *appearance) {
    appearance->player = (int32_t)(dg_take_varint(in) & INT32_MAX);
    if (!appearance->player) return false;
    appearance->key = (int64_t)(dg_take_varint(in) & INT64_MAX);
    appearance->since_ms = (int64_t)(dg_take_varint(in) & INT64_MAX);
    return !in->overran;
}

bool appearances_skip(struct dg_cursor *in) {
    for (struct appearance each; take_appearance(in, &each);) continue;
    return !in->overran;
}

void appearances_apply(const struct transaction *transaction, int64_t match, struct dg_cursor in) {
    struct database *database = transaction->database;
    for (struct appearance each; take_appearance(&in, &each);) {
        const struct sql_value *values =
            SQL_VALUES(SQL_INT(match), SQL_INT(each.player), SQL_INT(each.key),
                       SQL_INT(each.since_ms), SQL_INT(STAGE_SEATS));
        database_run(database, "INSERT OR IGNORE INTO appearances VALUES (?, ?, nullif(?, 0), ?)",
                     values);
        if (!database_number(database, "SELECT 1 FROM erasures WHERE key = ?3 AND at_ms >= ?4",
                             values))
            continue;
        appearances_erase(transaction, match, each.player);
        /* The name may have reached the write-ahead log, so the erasure is not done after all. */
        database_run(database, "UPDATE erasures SET stage = ?5 WHERE key = ?3", values);
    }
}
