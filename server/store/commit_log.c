/* The usual commit appends one row and updates nothing, not even its room's `last_event`. A
 * start-up finds that in the tail of `events` instead. Only when a room has been quiet for so long
 * that its last event is about to leave the tail is it saved in `rooms`. */
#include "server/store/commit_log.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/match_stats.h"
#include "server/store/retention.h"

#include <inttypes.h>
#include <uthash.h>
#include <utlist.h>

struct journal_head {
    int64_t room, event;
    struct journal_head *prev, *next; /* `prev` is set while it is unsaved. */
    UT_hash_handle hh;
};

static struct journal_head *find_head(const struct journal *journal, int64_t room) {
    struct journal_head *head;
    HASH_FIND(hh, journal->heads, &room, sizeof room, head);
    return head;
}

static struct journal_head *add_head(struct journal *journal, int64_t room) {
    struct journal_head *head = must_allocate(sizeof *head);
    head->room = room;
    HASH_ADD(hh, journal->heads, room, sizeof room, head);
    return head;
}

static void mark_saved(struct journal *journal, struct journal_head *head) {
    if (!head->prev) return;
    DL_DELETE(journal->unsaved, head);
    head->prev = NULL;
}

static void move_head(struct journal *journal, struct journal_head *head, int64_t event) {
    mark_saved(journal, head);
    head->event = event;
    DL_APPEND(journal->unsaved, head);
}

void journal_unload(struct journal *journal) {
    struct journal_head *head = journal->heads;
    HASH_CLEAR(hh, journal->heads);
    while (head) {
        struct journal_head *next = head->hh.next;
        free(head);
        head = next;
    }
    journal->unsaved = NULL;
}

bool journal_load(struct journal *journal, struct dg_problem *problem) {
    struct database *database = journal->database;
    journal_unload(journal);
    database_begin(database);
    journal->last_finish = database_number(database, "SELECT last_finish FROM node", NULL);
    journal->last_event = database_number(database, "SELECT max(id) FROM events", NULL);

    sqlite3_stmt *row = database_query(database, "SELECT id, last_event FROM rooms", NULL);
    while (database_row(database, row)) {
        add_head(journal, sqlite3_column_int64(row, 0))->event = sqlite3_column_int64(row, 1);
    }
    row = database_query(database, "SELECT id, room FROM events WHERE id > ? ORDER BY id",
                         SQL_VALUES(SQL_INT(journal->last_event - JOURNAL_TAIL_EVENTS)));
    while (journal->heads && database_row(database, row)) {
        int64_t event = sqlite3_column_int64(row, 0);
        struct journal_head *head = find_head(journal, sqlite3_column_int64(row, 1));
        if (head && event > head->event) move_head(journal, head, event);
    }
    return database_end(database, problem);
}

bool journal_count_backlog(struct journal *journal, struct dg_problem *problem) {
    struct database *database = journal->database;
    database_begin_writing(database);
    for (int64_t match = 0;;) {
        sqlite3_stmt *row = database_query(
            database,
            "SELECT match, room FROM tallies CROSS JOIN matches ON first_event = match"
            " WHERE match > ? AND counted_event = 0 ORDER BY match",
            SQL_VALUES(SQL_INT(match)));
        if (!database_row(database, row)) return database_end(database, problem);
        match = sqlite3_column_int64(row, 0);
        const struct journal_head *head = find_head(journal, sqlite3_column_int64(row, 1));
        if (head) scorebook_count(database, head->room, head->event);
    }
}

int64_t journal_running_ms(const struct journal *journal) {
    return journal->running_offset_ms + clock_read_ms(CLOCK_MONOTONIC);
}

/* ---- Writing ---- */

static int64_t running_ms_at(const struct journal *journal, int64_t unix_ms) {
    return journal->is_simulated ? unix_ms : journal_running_ms(journal);
}

static bool must_save_a_head(const struct journal *journal, int64_t last_event) {
    return journal->unsaved && journal->unsaved->event <= last_event - JOURNAL_TAIL_EVENTS;
}

static void save_quiet_heads(struct journal *journal) {
    while (must_save_a_head(journal, journal->last_event)) {
        struct journal_head *head = journal->unsaved;
        database_run(journal->database, "UPDATE rooms SET last_event = ? WHERE id = ?",
                     SQL_VALUES(SQL_INT(head->event), SQL_INT(head->room)));
        mark_saved(journal, head);
    }
}

static bool finish_match(struct journal *journal, const struct journal_head *head,
                         int64_t unix_ms) {
    struct scorebook_end end = {journal->last_finish + 1, unix_ms, running_ms_at(journal, unix_ms)};
    if (!scorebook_finish(journal->database, head->room, head->event, end)) return false;
    database_run(journal->database, "UPDATE node SET last_finish = ?",
                 SQL_VALUES(SQL_INT(++journal->last_finish)));
    return true;
}

static bool is_due_for_counting(const struct store_event *event) {
    return event->seq % JOURNAL_EVENTS_BETWEEN_COUNTS == 0;
}

static void append(struct journal *journal, struct journal_head *head,
                   const struct store_commit *commit, const struct store_event *event) {
    struct database *database = journal->database;
    struct chain_link link = {journal->last_event + 1, head->room, head->event, *event};
    database_run(database, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_INT(link.id), SQL_INT(link.room), SQL_INT(link.previous),
                            SQL_INT(event->seq), SQL_INT(event->at_ms), SQL_INT(event->epoch),
                            SQL_BLOB(event->bytes, event->length)));
    if (!database_ok(database)) return;
    move_head(journal, head, ++journal->last_event);
    if (chain_type(event) == DG_EVENT_STARTED) {
        retention_discard_lobby(database, link.previous,
                                running_ms_at(journal, commit->unix_ms) + RETENTION_BRIEF_MS);
        scorebook_start(database, commit, &link);
    } else if (chain_type(event) == DG_EVENT_ENDED) {
        finish_match(journal, head, commit->unix_ms);
    } else if (is_due_for_counting(event)) {
        scorebook_count(database, head->room, head->event);
    }
}

static void remove_room(struct journal *journal, struct journal_head *head) {
    struct database *database = journal->database;
    const struct sql_value *room = SQL_VALUES(SQL_INT(head->room));
    database_run(database, "DELETE FROM rooms WHERE id = ?", room);
    database_run(database, "DELETE FROM accounts WHERE room = ?", room);
    database_run(database, "UPDATE node SET last_closed_room = ?1 WHERE last_closed_room < ?1",
                 room);
    mark_saved(journal, head);
    HASH_DEL(journal->heads, head);
    free(head);
}

static void write_commit(struct journal *journal, const struct store_commit *commit) {
    struct database *database = journal->database;
    struct journal_head *head = find_head(journal, commit->room_id);
    if (!head) head = add_head(journal, commit->room_id);
    if (commit->account_player != 0) {
        database_run(database, "REPLACE INTO accounts VALUES (?, ?, ?)",
                     SQL_VALUES(SQL_INT(head->room), SQL_INT(commit->account_player),
                                SQL_TEXT(commit->account)));
    }
    for (int32_t i = 0; i < commit->event_count; i++) {
        append(journal, head, commit, &commit->events[i]);
    }
    if (commit->closes) {
        if (!finish_match(journal, head, commit->unix_ms))
            retention_discard_lobby(database, head->event, 0);
        remove_room(journal, head);
    } else if (commit->record) {
        database_run(database, "REPLACE INTO rooms VALUES (?, ?, ?, ?)",
                     SQL_VALUES(SQL_INT(head->room), SQL_INT(head->event),
                                SQL_INT(commit->record_seq),
                                SQL_BLOB(commit->record, commit->record_length)));
        mark_saved(journal, head);
    }
}

bool journal_makes_history(const struct store_commit *commit) {
    for (int32_t i = 0; i < commit->event_count; i++) {
        int32_t type = chain_type(&commit->events[i]);
        if (type == DG_EVENT_STARTED || type == DG_EVENT_ENDED) return true;
        if (is_due_for_counting(&commit->events[i])) return true;
    }
    return commit->closes;
}

/* One statement is a transaction by itself, and a cheaper one. */
static bool is_one_row(const struct journal *journal, const struct store_commit *commit) {
    return !commit->next && commit->event_count == 1 && !commit->record &&
           commit->account_player == 0 && !journal_makes_history(commit) &&
           !must_save_a_head(journal, journal->last_event + 1);
}

enum journal_outcome journal_write(struct journal *journal, const struct store_commit *commits,
                                   struct dg_problem *problem) {
    struct database *database = journal->database;
    if (!is_one_row(journal, commits)) database_begin_writing(database);
    for (const struct store_commit *commit = commits; commit && database_ok(database);
         commit = commit->next) {
        write_commit(journal, commit);
    }
    if (database_ok(database)) save_quiet_heads(journal);
    bool locked_out = database_is_locked_out(database);
    if (database_end(database, problem)) return JOURNAL_STORED;
    return locked_out ? JOURNAL_LOCKED_OUT : JOURNAL_FAILED;
}

/* ---- Recovery ---- */

/* Newest first. Returns false if one that the record does not include is missing. */
static bool load_latest(struct database *database, const struct store_recovery *recovery,
                        int64_t last_event, int64_t record_seq, struct chain *chain) {
    struct chain_link link;
    for (int64_t id = last_event; chain_find(database, id, &link); id = link.previous) {
        if (chain->count > 0 && link.event.seq <= record_seq &&
            chain->links[0].event.at_ms - link.event.at_ms > recovery->events_ms) {
            break;
        }
        chain_add(chain, &link);
        if (link.event.seq <= record_seq + 1 && chain->count >= (size_t)recovery->events_max) break;
    }
    if (chain->count == 0) return last_event == 0;
    return chain->links[chain->count - 1].event.seq <= record_seq + 1;
}

static bool recover_room(struct journal *journal, const struct store_recovery *recovery,
                         const struct journal_head *head, sqlite3_stmt *row,
                         struct dg_problem *problem) {
    int64_t record_seq = sqlite3_column_int64(row, 1);
    const uint8_t *record = sqlite3_column_blob(row, 2);
    size_t length = (size_t)sqlite3_column_bytes(row, 2);
    struct chain chain = {0};
    bool ok = load_latest(journal->database, recovery, head->event, record_seq, &chain) ||
              dg_problem_set(problem, "some of its events are missing");
    ok = ok && recovery->room(recovery->context, head->room, record, length, problem);
    for (size_t i = chain.count; ok && i-- > 0;) {
        ok = recovery->event(recovery->context, &chain.links[i].event, problem);
    }
    chain_clear(&chain);
    return recovery->end ? recovery->end(recovery->context, ok, problem) : ok;
}

/* Its events stay where they are, lobby and all. */
static void set_aside(struct journal *journal, struct journal_head *head,
                      const struct dg_problem *cause) {
    struct dg_problem damage;
    dg_problem_set(&damage, "room %" PRId64 " was set aside: %s", head->room, cause->text);
    log_line(LOG_LEVEL_ERROR, "room_set_aside", head->room, 0,
             "%s; its data is kept, and the other rooms are served", damage.text);
    int64_t unix_ms = clock_read_ms(CLOCK_REALTIME);
    database_run(journal->database,
                 "INSERT INTO damage SELECT ?, ?, id, ?, record_seq, record FROM rooms"
                 " WHERE id = ?",
                 SQL_VALUES(SQL_INT(unix_ms), SQL_TEXT(damage.text), SQL_INT(head->event),
                            SQL_INT(head->room)));
    finish_match(journal, head, unix_ms);
    remove_room(journal, head);
}

bool journal_recover(struct journal *journal, const struct store_recovery *recovery,
                     struct dg_problem *problem) {
    struct database *database = journal->database;
    database_begin_writing(database);
    sqlite3_stmt *row =
        database_query(database, "SELECT id, record_seq, record FROM rooms ORDER BY id", NULL);
    while (database_row(database, row)) {
        struct journal_head *head = find_head(journal, sqlite3_column_int64(row, 0));
        struct dg_problem cause;
        /* A read that failed says nothing against the room. */
        if (head && !recover_room(journal, recovery, head, row, &cause) && database_ok(database))
            set_aside(journal, head, &cause);
    }
    return database_end(database, problem);
}
