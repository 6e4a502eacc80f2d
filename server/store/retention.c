#include "server/store/retention.h"

#include "server/base/assertion.h"
#include "server/store/board_rows.h"
#include "server/store/event_rows.h"

/* Commits wait for a step, and each of these rows is likely to be on a page of its own. */
enum { EVENTS_A_STEP = 24, DAY_MS = 24 * 60 * 60 * 1000 };

static void schedule_delete(struct database *database, int64_t event, int64_t due_ms) {
    database_run(database, "INSERT OR IGNORE INTO litter VALUES (?, ?)",
                 SQL_VALUES(SQL_INT(due_ms), SQL_INT(event)));
}

/* Read backwards, a run of events stops at the `ended` event of the previous match. */
static bool continues_run(struct database *database, int64_t id, struct event_row *row) {
    return event_row_find(database, id, row) && !row->is_damaged &&
           store_event_type(&row->event) != DG_EVENT_ENDED;
}

void retention_discard_lobby(struct database *database, int64_t last_event, int64_t due_ms) {
    struct event_row row;
    if (continues_run(database, last_event, &row)) schedule_delete(database, last_event, due_ms);
}

/* A live room needs the events after its snapshot, and its last one. */
static bool is_needed(struct database *database, const struct event_row *row) {
    return database_number(database, "SELECT record_seq <= ? FROM rooms WHERE id = ?",
                           SQL_VALUES(SQL_INT(row->event.seq), SQL_INT(row->room)));
}

static void delete_events(struct database *database, int64_t event, int64_t due_ms,
                          int64_t now_ms) {
    database_run(database, "DELETE FROM litter WHERE due_ms = ? AND event = ?",
                 SQL_VALUES(SQL_INT(due_ms), SQL_INT(event)));
    struct event_row row;
    if (!event_row_find(database, event, &row) || row.is_damaged) return;
    if (is_needed(database, &row)) {
        schedule_delete(database, event, now_ms + RETENTION_BRIEF_MS);
        return;
    }
    for (int i = 0; i < EVENTS_A_STEP; i++) {
        bool is_first = store_event_type(&row.event) == DG_EVENT_STARTED;
        database_run(database, "DELETE FROM events WHERE id = ?", SQL_VALUES(SQL_INT(row.id)));
        if (is_first || !continues_run(database, row.previous, &row)) return;
    }
    schedule_delete(database, row.id, due_ms);
}

/* The match leaves history at once, so no reader finds it half deleted. */
static void expire(struct database *database, int64_t match, int64_t now_ms) {
    const struct sql_value *key = SQL_VALUES(SQL_INT(match));
    int64_t last_event =
        database_number(database, "SELECT last_event FROM matches WHERE first_event = ?", key);
    if (last_event) schedule_delete(database, last_event, now_ms);
    board_rows_remove_match(&(struct transaction){database, now_ms}, match);
    database_run(database, "DELETE FROM matches WHERE first_event = ?", key);
    database_run(database, "DELETE FROM players WHERE match = ?", key);
    database_run(database, "DELETE FROM appearances WHERE match = ?", key);
    database_run(database, "DELETE FROM longest WHERE match = ?", key);
}

struct task {
    int64_t due_ms, id;
};

static struct task first_task(struct database *database, const char *sql,
                              const struct sql_value *values) {
    sqlite3_stmt *row = database_query(database, sql, values);
    if (!database_row(database, row)) return (struct task){.due_ms = INT64_MAX};
    return (struct task){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
}

static struct task first_to_expire(struct database *database, bool load, int64_t kept_ms) {
    return first_task(database,
                      "SELECT ended_ms - wall_lead_ms + ?, first_event FROM matches WHERE load = ?"
                      " AND ended_ms IS NOT NULL ORDER BY ended_ms - wall_lead_ms LIMIT 1",
                      SQL_VALUES(SQL_INT(kept_ms), SQL_INT(load)));
}

int64_t retention_delete_pending(struct database *database, int64_t until_ms) {
    struct task pending =
        first_task(database, "SELECT due_ms, event FROM litter ORDER BY due_ms LIMIT 1", NULL);
    if (pending.due_ms <= until_ms) delete_events(database, pending.id, pending.due_ms, until_ms);
    return pending.due_ms;
}

int64_t retention_step(struct database *database, int32_t days, int64_t now_ms) {
    assert(!database_ok(database) || !sqlite3_get_autocommit(database_handle(database)));
    int64_t pending_ms = retention_delete_pending(database, now_ms);
    if (pending_ms <= now_ms) return now_ms;
    struct task match = first_to_expire(database, true, RETENTION_BRIEF_MS);
    if (days > 0) {
        struct task real = first_to_expire(database, false, (int64_t)days * DAY_MS);
        if (real.due_ms < match.due_ms) match = real;
    }
    if (match.due_ms <= now_ms) {
        expire(database, match.id, now_ms);
        return now_ms;
    }
    return match.due_ms < pending_ms ? match.due_ms : pending_ms;
}

bool retention_abandon_step(struct database *database, int64_t now_ms) {
    database_run(database,
                 "DELETE FROM litter WHERE (due_ms, event) ="
                 " (SELECT due_ms, event FROM litter WHERE due_ms <= ? ORDER BY due_ms LIMIT 1)",
                 SQL_VALUES(SQL_INT(now_ms)));
    return database_changed_rows(database) > 0;
}
