/* The thread that waits for the disk: it syncs the write-ahead log, empties it into the database,
 * probes a disk that has failed, and runs retention. With nothing to do it sleeps for good. */
#include "server/base/log.h"
#include "server/base/timers.h"
#include "server/store/retention.h"
#include "server/store/state.h"
#include "server/store/synced.h"
#include "server/store/tables.h"

enum {
    SYNC_EVERY_MS = 900,
    /* Damage to one page of the log loses all after it, so nothing stays there for long. */
    RESET_WITHIN_MS = 10000,
    /* While a deletion is pending; a crash postpones deletions by no more than this. */
    SAVE_CLOCK_EVERY_MS = 60 * 60 * 1000,
    PROBE_EVERY_MS = 250,
    /* More than a usual batch, so that a nearly full disk does not pass and fail by turns. */
    PROBE_BYTES = 128 * 1024,
    TIDY_PAUSE_MS = 1,
    LOG_BYTES = 16 * 1024 * 1024,
    LOG_PAGES = LOG_BYTES / TABLES_PAGE_BYTES,
    /* How long commits may be held for readers to leave the log, once it is past twice its size. */
    READER_WAIT_MS = 200,
    READER_BRIEF_WAIT_MS = 2,
    CATCH_UP_PASSES = 3,
    CATCH_UP_PAGES = 256,
};

/* On the monotonic clock; INT64_MAX for never. */
struct agenda {
    int64_t sync_ms, reset_ms, probe_ms, tidy_ms, save_clock_ms;
    int pages_at_failed_reset;
};

static void call_keeper(struct store *store) {
    pthread_mutex_lock(&store->lock);
    pthread_cond_signal(&store->keeper_called);
    pthread_mutex_unlock(&store->lock);
}

/* Installing this also turns off SQLite's own checkpoints, which would stall a commit. */
static int on_commit(void *context, sqlite3 *handle, const char *name, int pages) {
    (void)handle, (void)name;
    struct store *store = context;
    int limit = store->log_pages_max;
    bool filled = atomic_exchange(&store->log_pages, pages) < limit && pages >= limit;
    if (!atomic_exchange(&store->unsynced, true) || filled) call_keeper(store);
    return SQLITE_OK;
}

/* Returns how many of the log's pages are now in the database. Readers may hold some back. */
static int checkpoint(struct database *database, int mode, int wait_ms) {
    int copied = 0;
    database_set_wait(database, wait_ms);
    int code = sqlite3_wal_checkpoint_v2(database_handle(database), "main", mode, NULL, &copied);
    if (code != SQLITE_BUSY) database_check(database, code);
    database_set_wait(database, DATABASE_WAIT_MS);
    return copied;
}

bool keeper_prepare(struct store *store, struct dg_problem *problem) {
    struct database *writer = store->journal.database;
    store->log_pages_max = LOG_PAGES;
    sqlite3_wal_hook(database_handle(writer), on_commit, store);
    /* NORMAL syncs only when the log restarts, without which a power cut could corrupt it. */
    char *script = sqlite3_mprintf("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = %d",
                                   LOG_BYTES + LOG_BYTES / 4);
    database_script(writer, script);
    sqlite3_free(script);
    /* What the last run left in the log, and a new database's tables. The write after it restarts
     * the log, and syncs, which must not fall to the loop. */
    checkpoint(writer, SQLITE_CHECKPOINT_RESTART, READER_WAIT_MS);
    database_run(writer, "UPDATE node SET probe = randomblob(8)", NULL);
    store->uncounted = true;
    if (!database_end(writer, problem)) return false;
    store->upkeep = tables_open_writer(store->options.folder, problem);
    return store->upkeep && presence_begin(&store->presence, store->options.folder, problem);
}

static void announce_health(struct store *store) {
    if (!store->has_threads) return;
    call_keeper(store);
    store->options.wake(store->options.context);
}

void keeper_report_failure(struct store *store, const struct dg_problem *problem) {
    if (atomic_exchange(&store->failing, true)) return;
    log_line(LOG_LEVEL_ERROR, "storage_failed", 0, 0,
             "cannot write to %s: %s; results are held back until it clears", store->options.folder,
             problem->text);
    announce_health(store);
}

static void end_or_report(struct store *store, struct database *database) {
    struct dg_problem problem;
    if (!database_end(database, &problem)) keeper_report_failure(store, &problem);
}

static void set_disk_busy(struct store *store, bool busy) {
    pthread_mutex_lock(&store->writing);
    store->disk_busy = busy;
    pthread_mutex_unlock(&store->writing);
}

/* Through SQLite's own descriptor, because closing another would drop its locks. */
static void sync_file(struct database *database, int which) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(database_handle(database), "main", which, (void *)&file);
    database_check(database, file && file->pMethods
                                 ? file->pMethods->xSync(file, SQLITE_SYNC_NORMAL)
                                 : SQLITE_MISUSE);
}

/* The log is written in order, so a database that has this count has every commit before it.
 * Returns false if it could not be written. */
static bool count_sync(struct store *store, struct synced *synced) {
    struct database *writer = store->journal.database;
    /* Another program's lock must not put the sync off. */
    database_set_wait(writer, 0);
    database_run(writer, "UPDATE node SET syncs = syncs + 1, running_ms = ?",
                 SQL_VALUES(SQL_INT(journal_running_ms(&store->journal))));
    database_set_wait(writer, DATABASE_WAIT_MS);
    *synced = (struct synced){database_number(writer, "SELECT syncs FROM node", NULL),
                              database_number(writer, "SELECT last_finish FROM node", NULL),
                              clock_read_ms(CLOCK_REALTIME)};
    bool locked_out = database_is_locked_out(writer);
    struct dg_problem problem;
    if (database_end(writer, &problem)) return true;
    if (!locked_out) keeper_report_failure(store, &problem);
    return false;
}

static void sync_log(struct store *store, struct agenda *agenda) {
    struct synced synced;
    pthread_mutex_lock(&store->writing);
    store->disk_busy = true;
    bool counted = store->uncounted && !store->failing && count_sync(store, &synced);
    if (counted) store->uncounted = false;
    store->unsynced = store->uncounted;
    pthread_mutex_unlock(&store->writing);

    sync_file(store->upkeep, SQLITE_FCNTL_JOURNAL_POINTER);
    struct dg_problem problem;
    if (!database_end(store->upkeep, &problem) ||
        (counted && !synced_update(store->synced_file, &synced, &problem))) {
        keeper_report_failure(store, &problem);
    }
    set_disk_busy(store, false);
    if (!counted) return;
    int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC);
    agenda->save_clock_ms = now_ms + SAVE_CLOCK_EVERY_MS;
    if (agenda->reset_ms == INT64_MAX) agenda->reset_ms = now_ms + RESET_WITHIN_MS - SYNC_EVERY_MS;
}

/* SQLite would copy the log into the database on closing it, too. */
static bool may_copy_log(struct store *store) {
    if (!store->has_threads) return true;
    struct dg_problem problem;
    if (!presence_check(&store->presence, &problem)) keeper_report_failure(store, &problem);
    if (!store->presence.overwritten) return true;
    pthread_mutex_lock(&store->writing);
    sqlite3_db_config(database_handle(store->journal.database), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1,
                      NULL);
    pthread_mutex_unlock(&store->writing);
    return false;
}

/* Does the bulk of a reset while commits go on. SQLite syncs the database only after a pass that
 * reached the log's end, which would leave all that waiting to the last pass. */
static int copy_log(struct store *store) {
    int copied = 0;
    for (int pass = 0; pass < CATCH_UP_PASSES && database_ok(store->upkeep); pass++) {
        copied = checkpoint(store->upkeep, SQLITE_CHECKPOINT_PASSIVE, 0);
        sync_file(store->upkeep, SQLITE_FCNTL_FILE_POINTER);
        if (store->log_pages - copied < CATCH_UP_PAGES) break;
    }
    end_or_report(store, store->upkeep);
    return copied;
}

static void reset_log(struct store *store, struct agenda *agenda) {
    struct database *writer = store->journal.database;
    if (!may_copy_log(store)) return;
    set_disk_busy(store, true);
    /* A reader that has not moved since the last try is a backup or the like: no use waiting. */
    bool reader_stays = copy_log(store) < agenda->pages_at_failed_reset;

    pthread_mutex_lock(&store->writing);
    int pages = store->log_pages;
    if (!reader_stays) {
        checkpoint(writer, SQLITE_CHECKPOINT_RESTART,
                   pages > 2 * LOG_PAGES ? READER_WAIT_MS : READER_BRIEF_WAIT_MS);
    }
    /* The next write restarts the log, and syncs. That must not be one of the loop's. */
    database_run(writer, "UPDATE node SET probe = randomblob(8)", NULL);
    end_or_report(store, writer);
    bool restarted = store->log_pages < pages;
    store->log_pages_max = restarted || pages < LOG_PAGES ? LOG_PAGES : pages + LOG_PAGES / 4;
    store->disk_busy = false;
    pthread_mutex_unlock(&store->writing);

    agenda->pages_at_failed_reset = restarted ? 0 : pages;
    agenda->reset_ms = restarted ? INT64_MAX : clock_read_ms(CLOCK_MONOTONIC) + RESET_WITHIN_MS;
    if (!restarted && pages > 4 * LOG_PAGES) {
        log_line(LOG_LEVEL_WARNING, "storage_log_held", 0, 0,
                 "a long read of the database keeps its log from being emptied; it is %d MiB",
                 pages / (1024 * 1024 / TABLES_PAGE_BYTES));
    }
}

/* Emptying the log gives its space back. It also rewrites whatever a failed sync left in doubt, and
 * leaves a database that was moved or deleted whole in its one file. */
void keeper_probe(struct store *store) {
    struct database *writer = store->journal.database;
    struct dg_problem problem;
    if (!may_copy_log(store)) return;
    pthread_mutex_lock(&store->writing);
    checkpoint(writer, SQLITE_CHECKPOINT_TRUNCATE, READER_WAIT_MS);
    if (store->has_threads && !presence_check(&store->presence, &problem))
        database_fail(writer, &problem);
    database_run(writer, "UPDATE node SET probe = randomblob(?)", SQL_VALUES(SQL_INT(PROBE_BYTES)));
    database_run(writer, "UPDATE node SET probe = NULL", NULL);
    if (database_ok(writer)) sync_file(writer, SQLITE_FCNTL_JOURNAL_POINTER);
    bool cleared = database_end(writer, &problem) && journal_load(&store->journal, &problem);
    if (cleared) {
        store->log_pages_max = LOG_PAGES;
        store->failing = false;
    }
    pthread_mutex_unlock(&store->writing);
    if (!cleared) return;
    log_line(LOG_LEVEL_INFO, "storage_recovered", 0, 0, "writing to %s works again",
             store->options.folder);
    announce_health(store);
}

/* Returns when the next step is due, on the same clock as `running_ms`. */
static int64_t tidy_a_little(struct store *store, int64_t running_ms) {
    struct database *writer = store->journal.database;
    pthread_mutex_lock(&store->writing);
    database_begin_writing(writer);
    int64_t due_ms = retention_step(writer, store->options.retention_days, running_ms);
    end_or_report(store, writer);
    pthread_mutex_unlock(&store->writing);
    return due_ms;
}

void store_tidy(struct store *store, int64_t now_ms) {
    while (!store->failing && tidy_a_little(store, now_ms) <= now_ms) continue;
}

static void tidy(struct store *store, struct agenda *agenda) {
    int64_t due_ms = tidy_a_little(store, journal_running_ms(&store->journal));
    agenda->tidy_ms =
        due_ms == INT64_MAX ? INT64_MAX : due_ms - store->journal.running_offset_ms + TIDY_PAUSE_MS;
}

static int64_t next_due_ms(struct store *store, struct agenda *agenda, int64_t now_ms) {
    if (store->failing) return agenda->probe_ms;
    if (store->log_pages >= store->log_pages_max) return now_ms;
    int64_t due_ms = earliest(agenda->reset_ms, agenda->tidy_ms);
    if (agenda->tidy_ms != INT64_MAX && now_ms < agenda->save_clock_ms) {
        due_ms = earliest(due_ms, agenda->save_clock_ms);
    } else if (agenda->tidy_ms != INT64_MAX) {
        store->unsynced = store->uncounted = true;
    }
    if (store->unsynced && agenda->sync_ms == INT64_MAX) agenda->sync_ms = now_ms + SYNC_EVERY_MS;
    return earliest(due_ms, agenda->sync_ms);
}

/* Returns false when it is time to stop. */
static bool await_work(struct store *store, struct agenda *agenda) {
    pthread_mutex_lock(&store->lock);
    while (!store->keeper_stops) {
        int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC);
        int64_t due_ms = next_due_ms(store, agenda, now_ms);
        if (due_ms <= now_ms) break;
        if (due_ms == INT64_MAX) {
            pthread_cond_wait(&store->keeper_called, &store->lock);
        } else {
            struct timespec due = {due_ms / 1000, due_ms % 1000 * 1000000};
            pthread_cond_clockwait(&store->keeper_called, &store->lock, CLOCK_MONOTONIC, &due);
        }
    }
    bool stops = store->keeper_stops;
    pthread_mutex_unlock(&store->lock);
    return !stops;
}

void *keeper_run(void *context) {
    struct store *store = context;
    struct agenda agenda = {.sync_ms = INT64_MAX, .reset_ms = INT64_MAX};
    while (await_work(store, &agenda)) {
        int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC);
        if (store->failing) {
            keeper_probe(store);
            agenda.probe_ms = clock_read_ms(CLOCK_MONOTONIC) + PROBE_EVERY_MS;
            agenda.pages_at_failed_reset = 0;
        } else if (agenda.sync_ms <= now_ms) {
            sync_log(store, &agenda);
            /* What was written during a slow sync has been waiting since it began. */
            agenda.sync_ms = store->unsynced ? now_ms + SYNC_EVERY_MS : INT64_MAX;
            if (atomic_exchange(&store->history_changed, false)) agenda.tidy_ms = now_ms;
        } else if (agenda.tidy_ms <= now_ms) {
            tidy(store, &agenda);
        }
        bool reset_is_due = store->log_pages >= store->log_pages_max || agenda.reset_ms <= now_ms;
        if (!store->failing && reset_is_due) reset_log(store, &agenda);
    }
    /* Even when idle, for the running clock's sake. */
    store->uncounted = true;
    if (may_copy_log(store)) sync_log(store, &agenda);
    return NULL;
}
