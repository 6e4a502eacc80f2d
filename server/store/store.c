/* Opens and closes the store, and gets commits written.
 *
 * A commit only copies pages into the kernel's cache, which takes less time than waking a thread
 * and being woken by it. So the loop writes a small, plain batch itself, and hands the writer
 * thread any that might wait: during a sync, a log reset or a deletion, after a slow write, when
 * another program holds the write lock, or when history's tables are involved. */
#include "server/store/store.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/checkpointer.h"
#include "server/store/match_records.h"
#include "server/store/outbox.h"
#include "server/store/sync_marker.h"
#include "server/store/tables.h"
#include "server/store/webhook_outbox.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <utlist.h>

enum {
    LOOP_COMMITS_MAX = 64,
    SLOW_WRITE_MS = 10,
    SLOW_DISK_FOR_MS = 2000,
    LOOK_AT_DISK_EVERY_MS = 200,
    COMMITS_FIRST_NAP_US = 100,
    COMMITS_FIRST_NAPS_MAX = 20,
};

struct store {
    /* These are fixed once it is open. */
    struct store_options options;
    int folder, marker_file;
    struct store_info info; /* But for its prefix, which start-up may yet set. */
    struct checkpointer *checkpointer;

    /* Only the event loop uses these. */
    bool low_on_space;
    struct store_commit *submitted;
    int64_t slow_until_ms; /* A write was slow, so until then the writer thread does them all. */
    int64_t next_look_ms;  /* When store_health may next look at the disk. */

    struct commit_log log;

    /* Its lock guards the rest, is taken after the commit log's, and is never held across I/O. */
    struct thread writer;
    struct store_commit *handed, *finished;
    atomic_bool has_handed, has_finished; /* The loop reads these without the lock. */
    atomic_uint history_changes;
};

static void note_history(struct store *store) {
    checkpointer_note_history(store->checkpointer);
    store->history_changes++;
}

static struct store_commit *take_list(struct store_commit **list) {
    struct store_commit *taken = *list;
    *list = NULL;
    return taken;
}

/* The caller holds the commit log's lock. Returns false, with nothing done, if
 * another program has locked the database and `may_wait` is false. */
static bool write_batch(struct store *store, struct store_commit *batch, bool may_wait) {
    bool stored = checkpointer_allow_write(store->checkpointer);
    if (stored) {
        struct dg_problem problem;
        database_set_wait(store->log.database, may_wait ? DATABASE_WAIT_MS : 0);
        enum commit_log_outcome outcome = commit_log_write(&store->log, batch, &problem);
        database_set_wait(store->log.database, DATABASE_WAIT_MS);
        if (outcome == COMMIT_LOG_LOCKED_OUT && !may_wait) return false;
        stored = outcome == COMMIT_LOG_STORED;
        if (!stored) checkpointer_report_failure(store->checkpointer, &problem);
    }
    for (struct store_commit *commit = batch; commit; commit = commit->next) {
        commit->stored = stored;
        if (commit_log_makes_history(commit)) note_history(store);
    }
    pthread_mutex_lock(&store->writer.lock);
    DL_CONCAT(store->finished, batch);
    store->has_finished = true;
    pthread_mutex_unlock(&store->writer.lock);
    return true;
}

/* Returns false when it is time to stop. */
static bool await_batch(struct store *store) {
    pthread_mutex_lock(&store->writer.lock);
    while (!store->handed && !store->writer.stops) {
        thread_wait(&store->writer, INT64_MAX);
    }
    bool has_batch = store->handed != NULL;
    pthread_mutex_unlock(&store->writer.lock);
    return has_batch;
}

static void *run_writer(void *context) {
    struct store *store = context;
    while (await_batch(store)) {
        /* The batch is taken after the wait for the lock, so that it includes all that came. */
        pthread_mutex_lock(&store->log.lock);
        pthread_mutex_lock(&store->writer.lock);
        struct store_commit *batch = take_list(&store->handed);
        store->has_handed = false;
        pthread_mutex_unlock(&store->writer.lock);
        write_batch(store, batch, true);
        pthread_mutex_unlock(&store->log.lock);
        store->options.wake(store->options.context);
    }
    return NULL;
}

void store_submit(struct store *store, struct store_commit *commit) {
    assert(commit->event_count >= 0 && commit->event_count <= STORE_EVENTS_MAX);
    assert(!store->submitted || commit != store->submitted->prev);
    DL_APPEND(store->submitted, commit);
}

static bool is_plain(const struct store_commit *commit) {
    for (int count = 0; commit; commit = commit->next) {
        if (++count > LOOP_COMMITS_MAX || commit_log_makes_history(commit)) return false;
    }
    return true;
}

static bool write_on_loop(struct store *store, struct store_commit *batch) {
    int64_t began_ms = clock_read_ms(CLOCK_MONOTONIC);
    if (store->has_handed || began_ms < store->slow_until_ms || !is_plain(batch)) return false;
    if (pthread_mutex_trylock(&store->log.lock) != 0) return false;
    bool written = !checkpointer_is_busy(store->checkpointer) && write_batch(store, batch, false);
    pthread_mutex_unlock(&store->log.lock);
    int64_t ended_ms = clock_read_ms(CLOCK_MONOTONIC);
    if (ended_ms - began_ms > SLOW_WRITE_MS) store->slow_until_ms = ended_ms + SLOW_DISK_FOR_MS;
    return written;
}

void store_flush(struct store *store) {
    struct store_commit *batch = take_list(&store->submitted);
    if (!store->writer.was_started) {
        if (checkpointer_has_failed(store->checkpointer)) checkpointer_probe(store->checkpointer);
        if (batch) write_batch(store, batch, true);
    } else if (batch && !write_on_loop(store, batch)) {
        pthread_mutex_lock(&store->writer.lock);
        DL_CONCAT(store->handed, batch);
        store->has_handed = true;
        pthread_mutex_unlock(&store->writer.lock);
        pthread_cond_signal(&store->writer.called);
    }
}

struct store_commit *store_collect(struct store *store) {
    if (!store->has_finished) return NULL;
    pthread_mutex_lock(&store->writer.lock);
    store->has_finished = false;
    struct store_commit *finished = take_list(&store->finished);
    pthread_mutex_unlock(&store->writer.lock);
    return finished;
}

static bool transact(struct store *store, struct store_work work, struct dg_problem *problem) {
    struct transaction transaction = {store->log.database, commit_log_running_ms(&store->log),
                                      store->options.retention_days};
    if (work.writes && !checkpointer_allow_write(store->checkpointer))
        return dg_problem_set(problem, "the server cannot write to its disk");
    if (work.writes) database_begin_writing(transaction.database);
    work.run(&transaction, work.context);
    /* Rooms can play on past a damaged page of a table that they do not use. */
    bool is_disks_fault = work.writes && !database_is_malformed(transaction.database);
    if (database_end(transaction.database, problem)) return true;
    if (is_disks_fault) checkpointer_report_failure(store->checkpointer, problem);
    return false;
}

bool store_transact(struct store *store, struct store_work work, struct dg_problem *problem) {
    /* A mutex is not fair, so a run of transactions could keep the writer thread out. */
    for (int naps = 0; store->has_handed && naps < COMMITS_FIRST_NAPS_MAX; naps++)
        usleep(COMMITS_FIRST_NAP_US);
    commit_log_lock(&store->log);
    bool done = transact(store, work, problem);
    if (done && work.writes) note_history(store);
    pthread_mutex_unlock(&store->log.lock);
    return done;
}

uint32_t store_history_changes(const struct store *store) {
    return store->history_changes;
}

int64_t store_running_ms(const struct store *store) {
    return commit_log_running_ms(&store->log);
}

const char *store_folder(const struct store *store) {
    return store->options.folder;
}

static void check_space(struct store *store) {
    struct statvfs disk;
    if (store->options.reserve_bytes <= 0 || fstatvfs(store->folder, &disk) != 0) return;
    /* Some file systems have no size. */
    if (disk.f_blocks == 0) return;
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    bool low = free_bytes < (uint64_t)store->options.reserve_bytes;
    if (low != store->low_on_space) {
        log_line(low ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, low ? "storage_low" : "storage_roomy", 0,
                 0, "%s has %" PRIu64 " MiB free and the reserve is %" PRId64 " MiB; %s",
                 store->options.folder, free_bytes >> 20, store->options.reserve_bytes >> 20,
                 low ? "running matches may finish, and nothing new begins"
                     : "all is served again");
    }
    store->low_on_space = low;
}

/* On demand, because other programs change disks too, and an idle server must not poll. */
enum store_health store_health(struct store *store) {
    int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);
    if (!checkpointer_has_failed(store->checkpointer) && now_ms >= store->next_look_ms) {
        store->next_look_ms = now_ms + LOOK_AT_DISK_EVERY_MS;
        checkpointer_check_files(store->checkpointer);
        check_space(store);
    }
    if (checkpointer_has_failed(store->checkpointer)) return STORE_FAILING;
    return store->low_on_space ? STORE_LOW_ON_SPACE : STORE_HEALTHY;
}

uint32_t store_empty_log(struct store *store) {
    return checkpointer_empty_log(store->checkpointer);
}

bool store_has_emptied_log(const struct store *store, uint32_t request) {
    return checkpointer_has_emptied_log(store->checkpointer, request);
}

void store_delete_expired(struct store *store, int64_t now_ms) {
    checkpointer_delete_expired(store->checkpointer, now_ms);
}

/* ---- Start-up and shutdown ---- */

/* A power cut can undo finished matches that a backend has already seen. So each start skips more
 * `finish` numbers than could be lost, which keeps later matches ahead of the backend's cursor.
 * A billion starts still fit below 10^15. */
enum { FINISHES_SKIPPED_A_START = 1000000 };

static void report_damage(struct store *store, const struct sync_marker *marker) {
    struct database *database = store->log.database;
    int64_t earlier = database_number(database, "SELECT count(*) FROM damage", NULL);
    if (earlier > 0) {
        log_line(LOG_LEVEL_WARNING, "storage_damaged", 0, 0,
                 "earlier starts found damage in %s (cases: %" PRId64 "); `dinger verify` lists it",
                 store->options.folder, earlier);
    }
    struct dg_problem loss;
    if (sync_marker_is_reached(marker, database, &loss)) return;
    log_line(LOG_LEVEL_ERROR, "storage_behind", 0, 0, "%s: %s; what is left is served",
             store->options.folder, loss.text);
    database_run(database, "INSERT INTO damage (unix_ms, text) VALUES (?, ?)",
                 SQL_VALUES(SQL_INT(clock_read_ms(CLOCK_REALTIME)), SQL_TEXT(loss.text)));
}

/* At random, because a count would repeat itself after a restore. */
static int32_t draw_epoch(int32_t previous) {
    int32_t epoch = previous;
    while (epoch == previous) epoch = 1 + (int32_t)randombytes_uniform(INT32_MAX);
    return epoch;
}

static void begin_epoch(struct store *store, const struct sync_marker *marker) {
    struct database *database = store->log.database;
    store->info.previous_epoch = (int32_t)database_number(database, "SELECT epoch FROM node", NULL);
    store->info.epoch = draw_epoch(store->info.previous_epoch);
    /* A database that has no running clock yet starts it at the end of its newest match. */
    database_run(database,
                 "UPDATE node SET epoch = ?1, syncs = max(syncs, ?2),"
                 " last_finish = max(last_finish, ?3) + ?4, running_ms = ifnull(running_ms,"
                 " (SELECT min(?5, ifnull(max(ended_ms), ?5)) FROM matches))",
                 SQL_VALUES(SQL_INT(store->info.epoch), SQL_INT(marker->syncs),
                            SQL_INT(marker->last_finish), SQL_INT(FINISHES_SKIPPED_A_START),
                            SQL_INT(clock_read_ms(CLOCK_REALTIME))));
    sqlite3_stmt *row = database_query(
        database,
        "SELECT prefix, max(last_closed_room, (SELECT ifnull(max(id), 0) FROM rooms)), running_ms"
        " FROM node",
        NULL);
    if (!database_row(database, row)) return;
    DATABASE_COPY_TEXT(row, 0, store->info.prefix);
    store->info.first_free_room_id = sqlite3_column_int64(row, 1) + 1;
    store->log.running_offset_ms = sqlite3_column_int64(row, 2) - clock_read_ms(CLOCK_MONOTONIC);
}

static bool open_folder(struct store *store, struct dg_problem *problem) {
    const char *folder = store->options.folder;
    if (sodium_init() < 0) return dg_problem_set(problem, "libsodium could not start");
    store->folder = paths_lock_folder(folder, problem);
    if (store->folder < 0) return false;
    store->log.is_simulated = !store->options.wake;
    struct sync_marker marker = {0};
    if (store->options.wake) {
        if (!sync_marker_read(folder, &marker, problem)) return false;
        /* This comes first: once a restored backup is opened, it looks like a loss of data. */
        store->marker_file = sync_marker_begin(folder, &marker, problem);
        if (store->marker_file < 0) return false;
    }
    struct database *database = store->log.database = tables_open_writer(folder, problem);
    if (!database) return false;
    database_script(database,
                    store->options.wake ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF");
    database_begin_writing(database);
    report_damage(store, &marker);
    store->log.is_clustered = store->options.is_clustered;
    if (outbox_set_clustered(database, store->log.is_clustered))
        match_records_renumber(database, store->log.is_clustered);
    webhook_outbox_enable(database, store->options.has_webhook);
    begin_epoch(store, &marker);
    if (!database_end(database, problem) || !commit_log_load(&store->log, problem) ||
        !commit_log_count_backlog(&store->log, problem)) {
        return dg_problem_in_source(problem, folder);
    }
    return true;
}

static bool start(struct store *store, struct dg_problem *problem) {
    if (!open_folder(store, problem)) return false;
    if (!store->options.wake) return true;
    if (!checkpointer_start(store->checkpointer, store->marker_file, problem)) return false;
    thread_start(&store->writer, "store-writer", run_writer, store);
    return true;
}

struct store *store_open(const struct store_options *options, struct dg_problem *problem) {
    struct store *store = must_allocate(sizeof *store);
    store->options = *options;
    store->options.folder = must_have(strdup(options->folder));
    store->folder = store->marker_file = -1;
    store->checkpointer = checkpointer_create(&store->options, &store->log);
    pthread_mutex_init(&store->log.lock, NULL);
    pthread_mutex_init(&store->log.next_in_line, NULL);
    store->writer = THREAD_UNSTARTED;
    if (start(store, problem)) return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store) {
    if (!store) return;
    store_flush(store);
    thread_stop(&store->writer);
    checkpointer_stop(store->checkpointer);
    commit_log_unload(&store->log);
    database_close(store->log.database);
    checkpointer_destroy(store->checkpointer);
    if (store->marker_file >= 0) close(store->marker_file);
    if (store->folder >= 0) close(store->folder);
    pthread_mutex_destroy(&store->log.lock);
    pthread_mutex_destroy(&store->log.next_in_line);
    free((void *)store->options.folder);
    free(store);
}

const struct store_info *store_info(const struct store *store) {
    return &store->info;
}

bool store_set_node_prefix(struct store *store, const char *prefix, struct dg_problem *problem) {
    pthread_mutex_lock(&store->log.lock);
    database_run(store->log.database, "UPDATE node SET prefix = ?", SQL_VALUES(SQL_TEXT(prefix)));
    bool stored = database_end(store->log.database, problem);
    pthread_mutex_unlock(&store->log.lock);
    if (stored) DG_TEXT_COPY(store->info.prefix, prefix);
    return stored;
}

bool store_recover(struct store *store, const struct store_recovery *recovery,
                   struct dg_problem *problem) {
    assert(!store->submitted && !store->has_handed);
    pthread_mutex_lock(&store->log.lock);
    bool recovered = commit_log_recover(&store->log, recovery, problem);
    pthread_mutex_unlock(&store->log.lock);
    return recovered || dg_problem_in_source(problem, store->options.folder);
}
