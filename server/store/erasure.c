#include "server/store/erasure.h"

#include "proto/messages.h"
#include "server/base/accounts.h"
#include "server/base/clock.h"
#include "server/base/frame.h"
#include "server/base/timers.h"
#include "server/store/account_ban_records.h"
#include "server/store/appearances.h"
#include "server/store/event_rows.h"
#include "server/store/retention.h"

/* Commits wait for a step. */
enum { STEP_MS = 2, EVENTS_AT_ONCE = 32 };

/* ---- The record ---- */

struct erasure {
    int64_t at_ms;
};

static const struct dg_field erasure_fields[] = {
    {DG_INT(struct erasure, at_ms, "at_ms", 1, DG_INT_MAX)},
};
static const struct dg_schema erasure_schema = {DG_SCHEMA("erasure", erasure_fields)};

/* A clock that is behind must not spare anything that this store has already. */
struct record erasure_record(struct database *database, const char *digest, int64_t unix_ms) {
    int64_t known_ms = database_number(
        database,
        "SELECT max(ms) FROM (SELECT max(since_ms) AS ms FROM appearances WHERE key = ?1"
        " UNION ALL SELECT since_ms FROM accounts WHERE key = ?1"
        " UNION ALL SELECT at_ms + 1 FROM erasures WHERE key = ?1"
        " UNION ALL SELECT version FROM account_bans WHERE id = ?2)",
        SQL_VALUES(SQL_INT(account_key_of_digest(digest)), SQL_TEXT(digest)));
    struct erasure erasure = {latest(unix_ms, known_ms)};
    return record_create(RECORD_ERASURE, digest, &erasure_schema, &erasure, sizeof erasure);
}

bool erasure_write(const struct transaction *transaction, const char *id, int64_t *resume,
                   struct dg_buffer *out) {
    *resume = 0;
    struct erasure erasure = {erased_at_ms(transaction->database, id)};
    if (erasure.at_ms) frame_write_head(&erasure_schema, &erasure, out);
    return erasure.at_ms != 0;
}

enum record_outcome erasure_apply(const struct transaction *transaction,
                                  const struct record *record) {
    struct erasure erasure = {0};
    if (!frame_read_head(&erasure_schema, &erasure,
                         &(struct dg_cursor){record->bytes, record->length}))
        return RECORD_MALFORMED;
    int64_t held_ms = erased_at_ms(transaction->database, record->id);
    if (erasure.at_ms <= held_ms) return erasure.at_ms == held_ms ? RECORD_KNOWN : RECORD_OUTDATED;
    database_run(transaction->database, "REPLACE INTO erasures VALUES (NULL, ?, ?, ?, ?, 0)",
                 SQL_VALUES(SQL_TEXT(record->id), SQL_INT(account_key_of_digest(record->id)),
                            SQL_INT(erasure.at_ms), SQL_INT(STAGE_SEATS)));
    return RECORD_NEW;
}

int32_t erasure_count_pending(struct database *database) {
    return (int32_t)database_number(database, "SELECT count(*) FROM erasures WHERE stage > 0",
                                    NULL);
}

/* ---- Events ---- */

static void erase_event(struct database *database, struct event_row row, int32_t player) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    if (!event_bytes_erase_players(row.event.bytes, row.event.length, &player, 1, &out)) return;
    row.event.bytes = bytes;
    row.event.length = out.length;
    database_run(database, "UPDATE events SET bytes = ?, checksum = ? WHERE id = ?",
                 SQL_VALUES(SQL_BLOB(bytes, out.length), SQL_INT(event_row_checksum(&row)),
                            SQL_INT(row.id)));
}

/* A deleted event's id may have been given to another room's. */
static bool find_event(struct database *database, int64_t id, int64_t room, struct event_row *row) {
    return event_row_find(database, id, row) && row->room == room;
}

/* Returns false if no run is queued. */
static bool continue_run(struct database *database) {
    sqlite3_stmt *run =
        database_query(database, "SELECT event, player, room FROM erasing_runs LIMIT 1", NULL);
    if (!database_row(database, run)) return false;
    int64_t id = sqlite3_column_int64(run, 0), room = sqlite3_column_int64(run, 2);
    int32_t player = sqlite3_column_int(run, 1);
    database_run(database, "DELETE FROM erasing_runs WHERE event = ? AND player = ?",
                 SQL_VALUES(SQL_INT(id), SQL_INT(player)));
    struct event_row row;
    for (int count = 0; find_event(database, id, room, &row); count++, id = row.previous) {
        if (count > 0 && store_event_type(&row.event) == DG_EVENT_ENDED) break;
        if (count == EVENTS_AT_ONCE) {
            appearances_queue_run(database, room, id, player);
            break;
        }
        /* A new checksum would hide the damage. */
        if (!row.is_damaged) erase_event(database, row, player);
    }
    return true;
}

/* ---- The stages ---- */

struct pending {
    char digest[ACCOUNT_DIGEST_BYTES];
    int64_t key, at_ms, litter_ms;
    enum erasure_stage stage;
};

static bool find_pending(struct database *database, struct pending *erasure) {
    sqlite3_stmt *row = database_query(database,
                                       "SELECT id, key, at_ms, litter_ms, stage FROM erasures"
                                       " WHERE stage > 0 ORDER BY stage, number LIMIT 1",
                                       NULL);
    if (!database_row(database, row)) return false;
    *erasure = (struct pending){.key = sqlite3_column_int64(row, 1),
                                sqlite3_column_int64(row, 2),
                                sqlite3_column_int64(row, 3),
                                (enum erasure_stage)sqlite3_column_int(row, 4)};
    DATABASE_COPY_TEXT(row, 0, erasure->digest);
    return true;
}

/* Every lobby that has ended is due for deletion by `litter_ms`. */
static void move_on(const struct transaction *transaction, const struct pending *erasure) {
    database_run(
        transaction->database, "UPDATE erasures SET stage = stage + 1, litter_ms = ? WHERE key = ?",
        SQL_VALUES(SQL_INT(transaction->running_ms + RETENTION_BRIEF_MS), SQL_INT(erasure->key)));
}

/* Returns false if no finished match is left. The newest goes first: a tie on a board goes to the
 * oldest, and removing a best match means a search for the next. */
static bool erase_from_a_match(const struct transaction *transaction,
                               const struct pending *erasure) {
    sqlite3_stmt *row = database_query(
        transaction->database,
        "SELECT match, player FROM appearances CROSS JOIN matches ON first_event = match"
        " WHERE key = ? AND since_ms <= ? AND finish NOTNULL ORDER BY since_ms DESC, match DESC "
        "LIMIT 1",
        SQL_VALUES(SQL_INT(erasure->key), SQL_INT(erasure->at_ms)));
    if (!database_row(transaction->database, row)) return false;
    appearances_erase(transaction, sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1));
    return true;
}

static void list_seats(struct database *database, const struct pending *erasure,
                       struct erasure_need *need) {
    sqlite3_stmt *row = database_query(
        database, "SELECT room, player FROM accounts WHERE key = ? AND since_ms <= ? LIMIT ?",
        SQL_VALUES(SQL_INT(erasure->key), SQL_INT(erasure->at_ms), SQL_INT(ERASURE_SEATS_MAX)));
    while (database_row(database, row)) {
        need->kind = ERASURE_NEEDS_ROOMS;
        need->seats[need->seat_count++] =
            (struct erased_seat){sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)};
    }
}

static void work_on(const struct transaction *transaction, const struct pending *erasure,
                    struct erasure_need *need) {
    struct database *database = transaction->database;
    if (erasure->stage == STAGE_SEATS) {
        if (erase_from_a_match(transaction, erasure)) return;
        list_seats(database, erasure, need);
        if (need->seat_count) return;
        account_ban_erase(transaction, erasure->digest, erasure->at_ms);
        move_on(transaction, erasure);
    } else if (erasure->stage == STAGE_LOBBIES) {
        /* Nothing says who was in a lobby that has ended, so all of those are deleted early. */
        if (retention_delete_pending(database, erasure->litter_ms) > erasure->litter_ms)
            move_on(transaction, erasure);
    } else {
        need->kind = ERASURE_NEEDS_EMPTY_LOG;
    }
}

void erasure_step(const struct transaction *transaction, struct erasure_need *need) {
    int64_t end_ms = clock_read_ms(CLOCK_MONOTONIC) + STEP_MS;
    *need = (struct erasure_need){ERASURE_NEEDS_STEP};
    do {
        struct pending erasure;
        if (continue_run(transaction->database)) continue;
        if (find_pending(transaction->database, &erasure))
            work_on(transaction, &erasure, need);
        else
            need->kind = ERASURE_NEEDS_NOTHING;
    } while (need->kind == ERASURE_NEEDS_STEP && clock_read_ms(CLOCK_MONOTONIC) < end_ms);
}

int32_t erasure_finish(struct database *database) {
    database_run(database, "UPDATE erasures SET stage = ? WHERE stage > 0 AND stage = ?",
                 SQL_VALUES(SQL_INT(STAGE_DONE), SQL_INT(STAGE_LOG)));
    return database_changed_rows(database);
}
