/* The usual commit appends one row and updates nothing, not even its room's `last_event`. A
 * start-up finds each room's last event by scanning the newest rows of `events`, called the tail.
 * `last_event` is saved only when a quiet room's last event is about to drop out of the tail. */
#include "server/store/commit_log.h"

#include "server/base/accounts.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/appearances.h"
#include "server/store/match_stats.h"
#include "server/store/records.h"
#include "server/store/retention.h"
#include "server/store/webhook_outbox.h"

#include <inttypes.h>
#include <uthash.h>
#include <utlist.h>

struct room_head {
    int64_t room, event;
    struct result_run *results;    /* Its latest, if they are not counted yet. */
    struct room_head *prev, *next; /* `prev` is set while it is unsaved. */
    UT_hash_handle hh;
};

static struct room_head *find_head(const struct commit_log *log, int64_t room) {
    struct room_head *head;
    HASH_FIND(hh, log->heads, &room, sizeof room, head);
    return head;
}

static struct room_head *add_head(struct commit_log *log, int64_t room) {
    struct room_head *head = must_allocate(sizeof *head);
    head->room = room;
    HASH_ADD(hh, log->heads, room, sizeof room, head);
    return head;
}

static void mark_saved(struct commit_log *log, struct room_head *head) {
    if (!head->prev) return;
    DL_DELETE(log->unsaved, head);
    head->prev = NULL;
}

static void move_head(struct commit_log *log, struct room_head *head, int64_t event) {
    mark_saved(log, head);
    head->event = event;
    DL_APPEND(log->unsaved, head);
}

void commit_log_unload(struct commit_log *log) {
    struct room_head *all = log->heads, *head, *next;
    HASH_CLEAR(hh, log->heads);
    HASH_ITER(hh, all, head, next) {
        free(head->results);
        free(head);
    }
    log->unsaved = NULL;
}

static void advance_head(struct commit_log *log, int64_t room, int64_t event) {
    struct room_head *head = find_head(log, room);
    if (head && event > head->event) move_head(log, head, event);
}

static void scan_tail(struct commit_log *log) {
    struct database *database = log->database;
    int64_t after = log->last_event > FORMAT_TAIL_EVENTS ? log->last_event - FORMAT_TAIL_EVENTS : 0;
    while (log->heads && database_ok(database) && after < log->last_event) {
        store_rows *rows = event_rows_between(database, after, log->last_event, FORMAT_TAIL_EVENTS);
        for (struct event_row row, before; event_rows_next(database, rows, &row);) {
            if (row.id > after) after = row.id;
            advance_head(log, row.room, row.id);
            /* The damage may be to `room`, and the true room must not go on without the event. */
            if (row.is_damaged && event_row_find(database, row.previous, &before))
                advance_head(log, before.room, row.id);
        }
        if (!database_skip_malformed(database)) return;
        /* A search for the row after an id begins on that id's page, so it can fail for a row
         * that is itself readable. */
        struct event_row row;
        if (event_row_find(database, ++after, &row)) advance_head(log, row.room, row.id);
        if (database_skip_malformed(database)) log->unreadable_event = after;
    }
}

bool commit_log_load(struct commit_log *log, struct dg_problem *problem) {
    struct database *database = log->database;
    commit_log_unload(log);
    log->last_finish = database_number(database, "SELECT last_finish FROM node", NULL);
    log->last_event = database_number(database, "SELECT max(id) FROM events", NULL);

    sqlite3_stmt *row = database_query(database, "SELECT id, last_event FROM rooms", NULL);
    while (database_row(database, row)) {
        add_head(log, sqlite3_column_int64(row, 0))->event = sqlite3_column_int64(row, 1);
    }
    log->unreadable_event = 0;
    scan_tail(log);
    if (log->unreadable_event <=
        database_number(database, "SELECT unreadable_event FROM node", NULL))
        log->unreadable_event = 0;
    return database_end(database, problem);
}

bool commit_log_reload(struct commit_log *log, struct dg_problem *problem) {
    return commit_log_load(log, problem) &&
           (log->unreadable_event == 0 ||
            dg_problem_set(problem, "a page of recent events is damaged; restart the server"));
}

static void forget_results(struct room_head *head) {
    free(head->results);
    head->results = NULL;
}

static void count_match(struct commit_log *log, struct room_head *head) {
    match_stats_count(log->database, head->room, head->event, head->results);
    forget_results(head);
}

bool commit_log_count_backlog(struct commit_log *log, struct dg_problem *problem) {
    struct database *database = log->database;
    database_begin_writing(database);
    for (int64_t match = 0;;) {
        sqlite3_stmt *row = database_query(
            database,
            "SELECT match, room FROM tallies CROSS JOIN matches ON first_event = match"
            " WHERE match > ? AND counted_event = 0 ORDER BY match",
            SQL_VALUES(SQL_INT(match)));
        if (!database_row(database, row)) return database_end(database, problem);
        match = sqlite3_column_int64(row, 0);
        struct room_head *head = find_head(log, sqlite3_column_int64(row, 1));
        if (head) count_match(log, head);
    }
}

void commit_log_lock(struct commit_log *log) {
    pthread_mutex_lock(&log->next_in_line);
    pthread_mutex_lock(&log->lock);
    pthread_mutex_unlock(&log->next_in_line);
}

int64_t commit_log_running_ms(const struct commit_log *log) {
    return log->running_offset_ms + clock_read_ms(CLOCK_MONOTONIC);
}

/* ---- Writing ---- */

static int64_t running_ms_at(const struct commit_log *log, int64_t unix_ms) {
    return log->is_simulated ? unix_ms : commit_log_running_ms(log);
}

static bool must_save_a_head(const struct commit_log *log, int64_t last_event) {
    return log->unsaved && log->unsaved->event <= last_event - FORMAT_TAIL_EVENTS;
}

static void save_quiet_heads(struct commit_log *log) {
    while (must_save_a_head(log, log->last_event)) {
        struct room_head *head = log->unsaved;
        database_run(log->database, "UPDATE rooms SET last_event = ? WHERE id = ?",
                     SQL_VALUES(SQL_INT(head->event), SQL_INT(head->room)));
        mark_saved(log, head);
    }
}

static bool finish_match(struct commit_log *log, struct room_head *head, int64_t unix_ms) {
    struct match_stats_end end = {log->last_finish + 1, unix_ms, running_ms_at(log, unix_ms)};
    if (log->is_clustered) end.finish += FORMAT_UNPLACED;
    bool was_running =
        match_stats_finish(log->database, head->room, head->event, head->results, end);
    forget_results(head);
    if (!was_running) return false;
    database_run(log->database, "UPDATE node SET last_finish = ?",
                 SQL_VALUES(SQL_INT(++log->last_finish)));
    return true;
}

static bool is_due_for_counting(const struct store_event *event) {
    return event->seq % COMMIT_LOG_EVENTS_BETWEEN_COUNTS == 0;
}

static void append(struct commit_log *log, struct room_head *head,
                   const struct store_commit *commit, const struct store_event *event) {
    struct database *database = log->database;
    struct event_row row = {log->last_event + 1, head->room, head->event, *event};
    database_run(database, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_INT(row.id), SQL_INT(row.room), SQL_INT(row.previous),
                            SQL_INT(event->seq), SQL_INT(event->at_ms), SQL_INT(event->epoch),
                            SQL_BLOB(event->bytes, event->length),
                            SQL_INT(event_row_checksum(&row))));
    if (!database_ok(database)) return;
    move_head(log, head, ++log->last_event);
    if (store_event_type(event) == DG_EVENT_RESULT && commit->credit.turns) {
        head->results = result_run_extend(head->results, row.previous, row.id, &commit->credit,
                                          commit->team_score);
    }
    if (store_event_type(event) == DG_EVENT_STARTED) {
        retention_discard_lobby(database, row.previous,
                                running_ms_at(log, commit->unix_ms) + RETENTION_BRIEF_MS);
        match_stats_start(database, commit, &row);
    } else if (store_event_type(event) == DG_EVENT_ENDED) {
        finish_match(log, head, commit->unix_ms);
    } else if (is_due_for_counting(event)) {
        count_match(log, head);
    }
}

static void remove_room(struct commit_log *log, struct room_head *head,
                        const struct store_commit *closing) {
    struct database *database = log->database;
    if (!closing->load)
        webhook_outbox_add_room(
            &(struct transaction){database, running_ms_at(log, closing->unix_ms)}, head->room,
            closing->room_data, closing->unix_ms);
    const struct sql_value *room = SQL_VALUES(SQL_INT(head->room));
    database_run(database, "DELETE FROM rooms WHERE id = ?", room);
    database_run(database, "DELETE FROM accounts WHERE room = ?", room);
    database_run(database, "UPDATE node SET last_closed_room = ?1 WHERE last_closed_room < ?1",
                 room);
    mark_saved(log, head);
    HASH_DEL(log->heads, head);
    free(head);
}

static void write_commit(struct commit_log *log, const struct store_commit *commit) {
    struct database *database = log->database;
    struct room_head *head = find_head(log, commit->room_id);
    if (!head) head = add_head(log, commit->room_id);
    if (commit->account_player != 0) {
        /* A seat that is reclaimed keeps its time. */
        database_run(database, "INSERT OR IGNORE INTO accounts VALUES (?, ?, ?, ?, ?)",
                     SQL_VALUES(SQL_INT(head->room), SQL_INT(commit->account_player),
                                SQL_TEXT(commit->account), SQL_INT(account_key(commit->account)),
                                SQL_INT(commit->unix_ms)));
    }
    if (commit->erased_player) {
        /* Counted later, the earlier events would bring the name back. */
        count_match(log, head);
        appearances_erase_in_room(database, head->room, commit->erased_player);
        appearances_queue_run(database, head->room, head->event, commit->erased_player);
    }
    for (int32_t i = 0; i < commit->event_count; i++) {
        append(log, head, commit, &commit->events[i]);
    }
    if (commit->record)
        records_add(&(struct transaction){database, commit_log_running_ms(log)}, commit->record);
    if (commit->closes) {
        if (!finish_match(log, head, commit->unix_ms))
            retention_discard_lobby(database, head->event, 0);
        remove_room(log, head, commit);
    } else if (commit->snapshot) {
        int32_t checksum = snapshot_row_checksum(head->room, commit->snapshot_seq, commit->snapshot,
                                                 commit->snapshot_length);
        database_run(
            database, "REPLACE INTO rooms VALUES (?, ?, ?, ?, ?)",
            SQL_VALUES(SQL_INT(head->room), SQL_INT(head->event), SQL_INT(commit->snapshot_seq),
                       SQL_BLOB(commit->snapshot, commit->snapshot_length), SQL_INT(checksum)));
        mark_saved(log, head);
    }
}

bool commit_log_makes_history(const struct store_commit *commit) {
    for (int32_t i = 0; i < commit->event_count; i++) {
        int32_t type = store_event_type(&commit->events[i]);
        if (type == DG_EVENT_STARTED || type == DG_EVENT_ENDED) return true;
        if (is_due_for_counting(&commit->events[i])) return true;
    }
    return commit->closes || commit->record || commit->erased_player;
}

/* One statement is a transaction by itself, and a cheaper one. */
static bool is_one_row(const struct commit_log *log, const struct store_commit *commit) {
    return !commit->next && commit->event_count == 1 && !commit->snapshot &&
           commit->account_player == 0 && !commit_log_makes_history(commit) &&
           !must_save_a_head(log, log->last_event + 1);
}

static void write_commits(struct commit_log *log, const struct store_commit *commits) {
    struct database *database = log->database;
    if (!is_one_row(log, commits)) database_begin_writing(database);
    for (const struct store_commit *commit = commits; commit && database_ok(database);
         commit = commit->next) {
        write_commit(log, commit);
    }
    if (database_ok(database)) save_quiet_heads(log);
}

/* A count may read further back than recovery did, and a damaged page there must not keep the
 * room from going on. Returns false if the commits are not worth another try. */
static bool prepare_retry(struct commit_log *log, const struct store_commit *commit,
                          struct dg_problem *problem) {
    database_end(log->database, problem);
    if (!commit_log_reload(log, problem)) return false;
    for (; commit; commit = commit->next) {
        const struct room_head *head = find_head(log, commit->room_id);
        if (head) match_stats_skip_unreadable(log->database, head->room, head->event);
        if (!database_end(log->database, problem)) return false;
    }
    return true;
}

enum commit_log_outcome commit_log_write(struct commit_log *log, const struct store_commit *commits,
                                         struct dg_problem *problem) {
    struct database *database = log->database;
    write_commits(log, commits);
    if (database_is_malformed(database)) {
        if (!prepare_retry(log, commits, problem)) return COMMIT_LOG_FAILED;
        write_commits(log, commits);
    }
    bool locked_out = database_is_locked_out(database);
    if (database_end(database, problem)) return COMMIT_LOG_STORED;
    return locked_out ? COMMIT_LOG_LOCKED_OUT : COMMIT_LOG_FAILED;
}

/* ---- Recovery ---- */

/* Newest first. Fails if one is damaged, or one that the snapshot does not include is missing. */
static bool load_latest(struct database *database, const struct store_recovery *recovery,
                        const struct room_head *head, int64_t snapshot_seq, struct event_list *list,
                        struct dg_problem *problem) {
    struct event_row row;
    for (int64_t id = head->event; id != 0 && event_row_find(database, id, &row);
         id = row.previous) {
        if (!event_row_check(&row, problem)) return false;
        if (row.room != head->room) break;
        if (list->count > 0 && row.event.seq <= snapshot_seq &&
            list->rows[0].event.at_ms - row.event.at_ms > recovery->events_ms) {
            break;
        }
        event_list_add(list, &row);
        if (row.event.seq <= snapshot_seq + 1 && list->count >= (size_t)recovery->events_max) break;
    }
    if (database_skip_malformed(database))
        return dg_problem_set(problem, "some of its events are on a damaged page");
    bool whole = list->count == 0 ? head->event == 0
                                  : list->rows[list->count - 1].event.seq <= snapshot_seq + 1;
    return whole || dg_problem_set(problem, "some of its events are missing");
}

static bool check_room(const struct commit_log *log, const struct room_head *head,
                       sqlite3_stmt *row, struct dg_problem *problem) {
    if (snapshot_row_is_damaged(row))
        return dg_problem_set(problem, "its snapshot is damaged: its checksum is wrong");
    /* Nothing says whose events were on the page, and a room must not go on from an earlier one. */
    return head->event >= log->unreadable_event ||
           dg_problem_set(problem, "its last events may be on a damaged page");
}

static bool recover_room(struct commit_log *log, const struct store_recovery *recovery,
                         const struct room_head *head, sqlite3_stmt *row,
                         struct dg_problem *problem) {
    int64_t snapshot_seq = sqlite3_column_int64(row, 1);
    const uint8_t *snapshot = sqlite3_column_blob(row, 2);
    size_t length = (size_t)sqlite3_column_bytes(row, 2);
    struct event_list list = {0};
    bool ok = check_room(log, head, row, problem) &&
              load_latest(log->database, recovery, head, snapshot_seq, &list, problem);
    ok = ok && recovery->room(recovery->context, head->room, snapshot, length, problem);
    for (size_t i = list.count; ok && i-- > 0;) {
        ok = recovery->event(recovery->context, &list.rows[i].event, problem);
    }
    event_list_clear(&list);
    return recovery->end ? recovery->end(recovery->context, ok, problem) : ok;
}

/* Takes a damaged room out of service. None of its events is deleted, not even its lobby's. */
static void set_aside(struct commit_log *log, struct room_head *head,
                      const struct dg_problem *cause) {
    struct dg_problem damage;
    dg_problem_set(&damage, "room %" PRId64 " was set aside: %s", head->room, cause->text);
    log_line(LOG_LEVEL_ERROR, "room_set_aside", head->room, 0,
             "%s; its data is kept, and the other rooms are served", damage.text);
    int64_t unix_ms = clock_read_ms(CLOCK_REALTIME);
    database_run(log->database,
                 "INSERT INTO damage SELECT ?, ?, id, ?, record_seq, record FROM rooms"
                 " WHERE id = ?",
                 SQL_VALUES(SQL_INT(unix_ms), SQL_TEXT(damage.text), SQL_INT(head->event),
                            SQL_INT(head->room)));
    finish_match(log, head, unix_ms);
    remove_room(log, head, &(struct store_commit){.unix_ms = unix_ms});
}

struct damaged_room {
    struct room_head *head;
    struct dg_problem cause;
    struct damaged_room *prev, *next;
};

/* All the reading comes first, because a transaction that has met a damaged page cannot write. */
bool commit_log_recover(struct commit_log *log, const struct store_recovery *recovery,
                        struct dg_problem *problem) {
    struct database *database = log->database;
    struct damaged_room *damaged = NULL, *each, *next;
    sqlite3_stmt *row = database_query(database, SELECT_SNAPSHOTS, NULL);
    while (database_row(database, row)) {
        struct damaged_room room = {.head = find_head(log, sqlite3_column_int64(row, 0))};
        if (!room.head || recover_room(log, recovery, room.head, row, &room.cause)) continue;
        each = must_allocate(sizeof *each);
        *each = room;
        DL_APPEND(damaged, each);
    }
    /* If the read itself failed, the rooms may be sound, so none is set aside. */
    bool ok = database_end(database, problem);
    for (each = damaged; ok && each; each = each->next) {
        match_stats_skip_unreadable(database, each->head->room, each->head->event);
        ok = database_end(database, problem);
    }
    if (ok) database_begin_writing(database);
    DL_FOREACH_SAFE(damaged, each, next) {
        if (ok) set_aside(log, each->head, &each->cause);
        free(each);
    }
    if (!ok) return false;
    database_run(database, "UPDATE node SET unreadable_event = ?1 WHERE unreadable_event < ?1",
                 SQL_VALUES(SQL_INT(log->unreadable_event)));
    log->unreadable_event = 0;
    return database_end(database, problem);
}
