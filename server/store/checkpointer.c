#include "server/store/checkpointer.h"

#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/base/timers.h"
#include "server/store/file_watch.h"
#include "server/store/retention.h"
#include "server/store/sync_marker.h"
#include "server/store/tables.h"

enum {
    SYNC_EVERY_MS = 900,
    /* Damage to one page of the log loses all after it, so nothing stays there for long. */
    RESET_WITHIN_MS = 10000,
    /* Applies while a deletion is pending, so a crash delays deletions by no more than this. */
    SAVE_CLOCK_EVERY_MS = 60 * 60 * 1000,
    PROBE_EVERY_MS = 250,
    /* More than a usual batch, so that a nearly full disk does not pass and fail by turns. */
    PROBE_BYTES = 128 * 1024,
    RETENTION_PAUSE_MS = 1,
    EMPTY_EVERY_MS = 250,
    LOG_BYTES = 16 * 1024 * 1024,
    LOG_PAGES = LOG_BYTES / FORMAT_PAGE_BYTES,
    /* How long commits may be held for readers to leave the log, once it is past twice its size. */
    READER_WAIT_MS = 200,
    READER_BRIEF_WAIT_MS = 2,
    CATCH_UP_PASSES = 3,
    CATCH_UP_PAGES = 256,
    FILE_CHECK_EVERY_MS = 100,
};

struct checkpointer {
    /* These are fixed once it has started. */
    const struct store_options *options;
    struct commit_log *commits;
    struct database *database; /* The thread's own connection. */
    int marker_file;
    struct file_watch watch;

    /* The commit log's lock guards these. */
    int64_t next_file_check_ms;
    bool disk_busy;

    struct thread thread; /* Its lock is taken after the commit log's. */

    /* Whoever gives the thread work through these must then wake it. */
    atomic_bool failing, unsynced, history_changed;
    atomic_bool uncounted; /* There have been commits since `node.syncs` was last raised. */
    atomic_int log_pages, log_pages_max;
    atomic_uint emptyings_asked, emptyings_done;
};

/* On the monotonic clock; INT64_MAX for never. */
struct schedule {
    int64_t sync_ms, reset_ms, probe_ms, retention_ms, save_clock_ms;
    int64_t empty_ms; /* The soonest that it may try to empty the log. */
    int pages_at_failed_reset;
};

static void wake_thread(struct checkpointer *self) {
    pthread_mutex_lock(&self->thread.lock);
    pthread_cond_signal(&self->thread.called);
    pthread_mutex_unlock(&self->thread.lock);
}

/* Installing this also turns off SQLite's own checkpoints, which would stall a commit. */
static int on_commit(void *context, sqlite3 *handle, const char *name, int pages) {
    (void)handle, (void)name;
    struct checkpointer *self = context;
    int limit = self->log_pages_max;
    bool filled = atomic_exchange(&self->log_pages, pages) < limit && pages >= limit;
    if (!atomic_exchange(&self->unsynced, true) || filled) wake_thread(self);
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

static void announce_health(struct checkpointer *self) {
    if (!self->thread.was_started) return;
    wake_thread(self);
    self->options->wake(self->options->context);
}

void checkpointer_report_failure(struct checkpointer *self, const struct dg_problem *problem) {
    if (atomic_exchange(&self->failing, true)) return;
    log_line(LOG_LEVEL_ERROR, "storage_failed", 0, 0,
             "cannot write to %s: %s; results are held back until it clears", self->options->folder,
             problem->text);
    announce_health(self);
}

bool checkpointer_has_failed(const struct checkpointer *self) {
    return self->failing;
}

void checkpointer_check_files(struct checkpointer *self) {
    struct dg_problem problem;
    if (self->thread.was_started && !file_watch_check(&self->watch, &problem))
        checkpointer_report_failure(self, &problem);
}

/* The full check looks up two paths, which is too slow to do before every commit. */
static void check_files_cheaply(struct checkpointer *self) {
    if (!self->thread.was_started) return;
    int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);
    if (now_ms < self->next_file_check_ms && file_watch_check_quickly(&self->watch)) return;
    self->next_file_check_ms = now_ms + FILE_CHECK_EVERY_MS;
    checkpointer_check_files(self);
}

bool checkpointer_allow_write(struct checkpointer *self) {
    check_files_cheaply(self);
    if (self->failing) return false;
    self->uncounted = true;
    return true;
}

bool checkpointer_is_busy(const struct checkpointer *self) {
    return self->disk_busy;
}

void checkpointer_note_history(struct checkpointer *self) {
    self->history_changed = true;
}

static void end_or_report(struct checkpointer *self, struct database *database) {
    struct dg_problem problem;
    if (!database_end(database, &problem)) checkpointer_report_failure(self, &problem);
}

static void set_disk_busy(struct checkpointer *self, bool busy) {
    commit_log_lock(self->commits);
    self->disk_busy = busy;
    pthread_mutex_unlock(&self->commits->lock);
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
static bool count_sync(struct checkpointer *self, struct sync_marker *marker) {
    struct database *writer = self->commits->database;
    /* Another program's lock must not put the sync off. */
    database_set_wait(writer, 0);
    database_run(writer, "UPDATE node SET syncs = syncs + 1, running_ms = ?",
                 SQL_VALUES(SQL_INT(commit_log_running_ms(self->commits))));
    database_set_wait(writer, DATABASE_WAIT_MS);
    *marker = (struct sync_marker){database_number(writer, "SELECT syncs FROM node", NULL),
                                   database_number(writer, "SELECT last_finish FROM node", NULL),
                                   clock_read_ms(CLOCK_REALTIME)};
    bool locked_out = database_is_locked_out(writer);
    struct dg_problem problem;
    if (database_end(writer, &problem)) return true;
    if (!locked_out) checkpointer_report_failure(self, &problem);
    return false;
}

static void sync_log(struct checkpointer *self, struct schedule *schedule) {
    struct sync_marker marker;
    commit_log_lock(self->commits);
    self->disk_busy = true;
    bool counted = self->uncounted && !self->failing && count_sync(self, &marker);
    if (counted) self->uncounted = false;
    self->unsynced = self->uncounted;
    pthread_mutex_unlock(&self->commits->lock);

    sync_file(self->database, SQLITE_FCNTL_JOURNAL_POINTER);
    struct dg_problem problem;
    if (!database_end(self->database, &problem) ||
        (counted && !sync_marker_update(self->marker_file, &marker, &problem))) {
        checkpointer_report_failure(self, &problem);
    }
    set_disk_busy(self, false);
    if (!counted) return;
    int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC);
    schedule->save_clock_ms = now_ms + SAVE_CLOCK_EVERY_MS;
    if (schedule->reset_ms == INT64_MAX)
        schedule->reset_ms = now_ms + RESET_WITHIN_MS - SYNC_EVERY_MS;
}

/* Returns false if the database was overwritten or its log is damaged. The database must then be
 * left alone, so this also stops SQLite from copying the log when the connection closes. */
static bool may_copy_log(struct checkpointer *self) {
    if (!self->thread.was_started) return true;
    bool allowed = file_watch_allows_checkpoint(&self->watch, true);
    checkpointer_check_files(self);
    if (allowed) return true;
    commit_log_lock(self->commits);
    sqlite3_db_config(database_handle(self->commits->database), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1,
                      NULL);
    pthread_mutex_unlock(&self->commits->lock);
    return false;
}

/* Does the bulk of a reset while commits go on. SQLite syncs the database only after a pass that
 * reached the log's end, so each pass syncs here, or the last would have to wait for them all. */
static int copy_log(struct checkpointer *self) {
    int copied = 0;
    for (int pass = 0; pass < CATCH_UP_PASSES && database_ok(self->database); pass++) {
        if (!file_watch_allows_checkpoint(&self->watch, false)) break;
        copied = checkpoint(self->database, SQLITE_CHECKPOINT_PASSIVE, 0);
        sync_file(self->database, SQLITE_FCNTL_FILE_POINTER);
        if (self->log_pages - copied < CATCH_UP_PAGES) break;
    }
    end_or_report(self, self->database);
    return copied;
}

uint32_t checkpointer_empty_log(struct checkpointer *self) {
    uint32_t request = ++self->emptyings_asked;
    wake_thread(self);
    return request;
}

bool checkpointer_has_emptied_log(const struct checkpointer *self, uint32_t request) {
    return self->emptyings_done == request;
}

static int64_t empty_due_ms(const struct checkpointer *self, const struct schedule *schedule) {
    return self->emptyings_asked == self->emptyings_done ? INT64_MAX : schedule->empty_ms;
}

static void reset_log(struct checkpointer *self, struct schedule *schedule) {
    struct database *writer = self->commits->database;
    uint32_t emptying = self->emptyings_asked;
    bool empties = emptying != self->emptyings_done, is_empty = false;
    if (empties) schedule->empty_ms = clock_read_ms(CLOCK_MONOTONIC) + EMPTY_EVERY_MS;
    if (!may_copy_log(self)) return;
    set_disk_busy(self, true);
    /* A reader that has not moved since the last try is a long one, such as a backup. Waiting for
     * it would only hold commits up. */
    bool reader_stays = copy_log(self) < schedule->pages_at_failed_reset;

    commit_log_lock(self->commits);
    int pages = self->log_pages;
    if (!reader_stays && file_watch_allows_checkpoint(&self->watch, false)) {
        checkpoint(writer, empties ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART,
                   pages > 2 * LOG_PAGES ? READER_WAIT_MS : READER_BRIEF_WAIT_MS);
        struct stat log;
        is_empty = empties && fstat(self->watch.log_file, &log) == 0 && log.st_size == 0;
        /* Cached pages are not wiped, and would take erased bytes back into the log. */
        if (is_empty) sqlite3_db_release_memory(database_handle(writer));
    }
    /* The next write restarts the log and syncs, so it is made here and not by the event loop. */
    database_run(writer, "UPDATE node SET probe = randomblob(8)", NULL);
    end_or_report(self, writer);
    bool restarted = is_empty || self->log_pages < pages;
    self->log_pages_max = restarted || pages < LOG_PAGES ? LOG_PAGES : pages + LOG_PAGES / 4;
    self->disk_busy = false;
    pthread_mutex_unlock(&self->commits->lock);

    if (is_empty) {
        self->emptyings_done = emptying;
        self->options->wake(self->options->context);
    }
    schedule->pages_at_failed_reset = restarted ? 0 : pages;
    schedule->reset_ms = restarted ? INT64_MAX : clock_read_ms(CLOCK_MONOTONIC) + RESET_WITHIN_MS;
    if (!restarted && pages > 4 * LOG_PAGES) {
        log_line(LOG_LEVEL_WARNING, "storage_log_held", 0, 0,
                 "a long read of the database keeps its log from being emptied; it is %d MiB",
                 pages / (1024 * 1024 / FORMAT_PAGE_BYTES));
    }
}

/* Emptying the log gives its space back. It also rewrites whatever a failed sync left in doubt, and
 * if the database was moved or deleted, it puts all the data in that one file for rescue. */
void checkpointer_probe(struct checkpointer *self) {
    struct database *writer = self->commits->database;
    struct dg_problem problem;
    if (!may_copy_log(self)) return;
    commit_log_lock(self->commits);
    checkpoint(writer, SQLITE_CHECKPOINT_TRUNCATE, READER_WAIT_MS);
    if (self->thread.was_started && !file_watch_check(&self->watch, &problem))
        database_fail(writer, &problem);
    database_run(writer, "UPDATE node SET probe = randomblob(?)", SQL_VALUES(SQL_INT(PROBE_BYTES)));
    database_run(writer, "UPDATE node SET probe = NULL", NULL);
    if (database_ok(writer)) sync_file(writer, SQLITE_FCNTL_JOURNAL_POINTER);
    bool cleared = database_end(writer, &problem) && commit_log_reload(self->commits, &problem);
    if (cleared) {
        self->log_pages_max = LOG_PAGES;
        self->failing = false;
    }
    pthread_mutex_unlock(&self->commits->lock);
    if (!cleared) return;
    log_line(LOG_LEVEL_INFO, "storage_recovered", 0, 0, "writing to %s works again",
             self->options->folder);
    announce_health(self);
}

/* Returns when the next step is due, on the same clock as `running_ms`. */
static int64_t run_retention_step(struct checkpointer *self, int64_t running_ms) {
    struct database *writer = self->commits->database;
    commit_log_lock(self->commits);
    database_begin_writing(writer);
    int64_t due_ms = retention_step(writer, self->options->retention_days, running_ms);
    struct dg_problem problem;
    if (database_is_malformed(writer) && !database_end(writer, &problem)) {
        if (retention_abandon_step(writer, running_ms)) {
            log_line(LOG_LEVEL_WARNING, "storage_damaged", 0, 0,
                     "some expired events cannot be deleted: %s", problem.text);
        } else {
            database_fail(writer, &problem);
        }
    }
    end_or_report(self, writer);
    pthread_mutex_unlock(&self->commits->lock);
    return due_ms;
}

void checkpointer_delete_expired(struct checkpointer *self, int64_t now_ms) {
    assert(!self->thread.was_started);
    while (!self->failing && run_retention_step(self, now_ms) <= now_ms) continue;
}

static void run_retention(struct checkpointer *self, struct schedule *schedule) {
    int64_t due_ms = run_retention_step(self, commit_log_running_ms(self->commits));
    schedule->retention_ms = due_ms == INT64_MAX
                                 ? INT64_MAX
                                 : due_ms - self->commits->running_offset_ms + RETENTION_PAUSE_MS;
}

static int64_t next_due_ms(struct checkpointer *self, struct schedule *schedule, int64_t now_ms) {
    if (self->failing) return schedule->probe_ms;
    if (self->log_pages >= self->log_pages_max) return now_ms;
    int64_t due_ms = earliest(schedule->reset_ms, schedule->retention_ms);
    if (schedule->retention_ms != INT64_MAX && now_ms < schedule->save_clock_ms) {
        due_ms = earliest(due_ms, schedule->save_clock_ms);
    } else if (schedule->retention_ms != INT64_MAX) {
        self->unsynced = self->uncounted = true;
    }
    if (self->unsynced && schedule->sync_ms == INT64_MAX)
        schedule->sync_ms = now_ms + SYNC_EVERY_MS;
    return earliest(earliest(due_ms, schedule->sync_ms), empty_due_ms(self, schedule));
}

/* Returns false when it is time to stop. */
static bool await_work(struct checkpointer *self, struct schedule *schedule) {
    pthread_mutex_lock(&self->thread.lock);
    while (!self->thread.stops) {
        int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC);
        int64_t due_ms = next_due_ms(self, schedule, now_ms);
        if (due_ms <= now_ms) break;
        thread_wait(&self->thread, due_ms);
    }
    bool stops = self->thread.stops;
    pthread_mutex_unlock(&self->thread.lock);
    return !stops;
}

static void *run(void *context) {
    struct checkpointer *self = context;
    struct schedule schedule = {.sync_ms = INT64_MAX, .reset_ms = INT64_MAX};
    while (await_work(self, &schedule)) {
        int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC);
        if (self->failing) {
            checkpointer_probe(self);
            schedule.probe_ms = clock_read_ms(CLOCK_MONOTONIC) + PROBE_EVERY_MS;
            schedule.pages_at_failed_reset = 0;
        } else if (schedule.sync_ms <= now_ms) {
            sync_log(self, &schedule);
            /* What was written during a slow sync has been waiting since it began. */
            schedule.sync_ms = self->unsynced ? now_ms + SYNC_EVERY_MS : INT64_MAX;
            if (atomic_exchange(&self->history_changed, false)) schedule.retention_ms = now_ms;
        } else if (schedule.retention_ms <= now_ms) {
            run_retention(self, &schedule);
        }
        bool reset_is_due = self->log_pages >= self->log_pages_max ||
                            earliest(schedule.reset_ms, empty_due_ms(self, &schedule)) <= now_ms;
        if (!self->failing && reset_is_due) reset_log(self, &schedule);
    }
    /* Even an idle store syncs when it stops, in order to save the running clock. */
    self->uncounted = true;
    if (may_copy_log(self)) sync_log(self, &schedule);
    return NULL;
}

struct checkpointer *checkpointer_create(const struct store_options *options,
                                         struct commit_log *commits) {
    struct checkpointer *self = must_allocate(sizeof *self);
    self->options = options;
    self->commits = commits;
    self->watch.database_file = self->watch.log_file = self->watch.index_file = -1;
    self->thread = THREAD_UNSTARTED;
    return self;
}

bool checkpointer_start(struct checkpointer *self, int marker_file, struct dg_problem *problem) {
    struct database *writer = self->commits->database;
    self->log_pages_max = LOG_PAGES;
    sqlite3_wal_hook(database_handle(writer), on_commit, self);
    /* NORMAL syncs only when the log restarts, without which a power cut could corrupt it. */
    database_script(writer, "PRAGMA synchronous = NORMAL");
    database_set_pragma(writer, "journal_size_limit", LOG_BYTES + LOG_BYTES / 4);
    if (!file_watch_begin(&self->watch, self->options->folder, problem)) return false;
    /* Another program that kept the database open has kept SQLite from checking the log. */
    if (!file_watch_allows_checkpoint(&self->watch, true))
        return file_watch_check(&self->watch, problem);
    /* Copies what the last run left in the log, or a new database's tables. The first write after
     * that restarts the log and syncs, so it is made here and not by the event loop. */
    checkpoint(writer, SQLITE_CHECKPOINT_RESTART, READER_WAIT_MS);
    database_run(writer, "UPDATE node SET probe = randomblob(8)", NULL);
    self->uncounted = true;
    if (!database_end(writer, problem)) return false;
    self->database = tables_open_writer(self->options->folder, problem);
    if (!self->database) return false;
    self->marker_file = marker_file;
    thread_start(&self->thread, "store-sync", run, self);
    return true;
}

void checkpointer_stop(struct checkpointer *self) {
    thread_stop(&self->thread);
    database_close(self->database);
}

void checkpointer_destroy(struct checkpointer *self) {
    file_watch_end(&self->watch);
    free(self);
}
