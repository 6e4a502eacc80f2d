#include "server/store/retention.h"

#include "server/store/chain.h"

/* Commits wait for a step, and each of these rows is likely to be on a page of its own. */
enum { EVENTS_A_STEP = 24, DAY_MS = 24 * 60 * 60 * 1000 };

static void add_litter(struct database *database, int64_t event, int64_t due_ms) {
    database_run(database, "INSERT OR IGNORE INTO litter VALUES (?, ?)",
                 SQL_VALUES(SQL_INT(due_ms), SQL_INT(event)));
}

/* Walking back, a run of events stops short of the match before. */
static bool continues_run(struct database *database, int64_t id, struct chain_link *link) {
    return chain_find(database, id, link) && chain_type(&link->event) != DG_EVENT_ENDED;
}

void retention_discard_lobby(struct database *database, int64_t last_event, int64_t due_ms) {
    struct chain_link link;
    if (continues_run(database, last_event, &link)) add_litter(database, last_event, due_ms);
}

/* A live room needs the events after its record, and its last one. */
static bool is_needed(struct database *database, const struct chain_link *link) {
    return database_number(database, "SELECT record_seq <= ? FROM rooms WHERE id = ?",
                           SQL_VALUES(SQL_INT(link->event.seq), SQL_INT(link->room)));
}

static void sweep(struct database *database, int64_t event, int64_t due_ms, int64_t now_ms) {
    database_run(database, "DELETE FROM litter WHERE due_ms = ? AND event = ?",
                 SQL_VALUES(SQL_INT(due_ms), SQL_INT(event)));
    struct chain_link link;
    if (!chain_find(database, event, &link)) return;
    if (is_needed(database, &link)) {
        add_litter(database, event, now_ms + RETENTION_BRIEF_MS);
        return;
    }
    for (int i = 0; i < EVENTS_A_STEP; i++) {
        bool is_first = chain_type(&link.event) == DG_EVENT_STARTED;
        database_run(database, "DELETE FROM events WHERE id = ?", SQL_VALUES(SQL_INT(link.id)));
        if (is_first || !continues_run(database, link.previous, &link)) return;
    }
    add_litter(database, link.id, due_ms);
}

/* The match leaves history at once, so no reader finds it half deleted. */
static void expire(struct database *database, int64_t match, int64_t now_ms) {
    const struct sql_value *key = SQL_VALUES(SQL_INT(match));
    add_litter(
        database,
        database_number(database, "SELECT last_event FROM matches WHERE first_event = ?", key),
        now_ms);
    database_run(database, "DELETE FROM matches WHERE first_event = ?", key);
    database_run(database, "DELETE FROM players WHERE match = ?", key);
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

int64_t retention_step(struct database *database, int32_t days, int64_t now_ms) {
    struct task litter =
        first_task(database, "SELECT due_ms, event FROM litter ORDER BY due_ms LIMIT 1", NULL);
    if (litter.due_ms <= now_ms) {
        sweep(database, litter.id, litter.due_ms, now_ms);
        return now_ms;
    }
    struct task match = first_to_expire(database, true, RETENTION_BRIEF_MS);
    if (days > 0) {
        struct task real = first_to_expire(database, false, (int64_t)days * DAY_MS);
        if (real.due_ms < match.due_ms) match = real;
    }
    if (match.due_ms <= now_ms) {
        expire(database, match.id, now_ms);
        return now_ms;
    }
    return match.due_ms < litter.due_ms ? match.due_ms : litter.due_ms;
}
