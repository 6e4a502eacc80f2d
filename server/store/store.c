/* Opens and closes the store, and gets commits written.
 *
 * A commit only copies pages into the kernel's cache, which takes less time than waking a thread
 * and being woken by it. So the loop writes a small, plain batch itself, and hands the writer
 * thread any that might wait: during a sync, a log reset or a deletion, after a slow write, or when
 * history's tables are involved. */
#include "server/store/store.h"

#include "proto/text.h"
#include "server/log.h"
#include "server/memory.h"
#include "server/store/state.h"
#include "server/store/tables.h"

#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    LOOP_COMMITS_MAX = 64,
    SLOW_WRITE_MS = 10,
    SLOW_DISK_FOR_MS = 2000,
    SPACE_CHECK_EVERY_MS = 200,
};

struct free_space {
    int64_t next_check_ms;
    bool low;
};

static void join_lists(struct commit_list *list, struct commit_list more) {
    *(list->last ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

static struct commit_list take_list(struct commit_list *list) {
    struct commit_list taken = *list;
    *list = (struct commit_list){0};
    return taken;
}

/* The caller holds `writing`. */
static void write_batch(struct store *store, struct commit_list batch) {
    struct dg_problem problem;
    bool stored = !store->failing;
    if (stored && !journal_write(&store->journal, batch.first, &problem)) {
        keeper_report_failure(store, &problem);
        stored = false;
    }
    for (struct store_commit *commit = batch.first; commit; commit = commit->next) {
        commit->stored = stored;
        if (journal_makes_history(commit)) store->history_changed = true;
    }
    pthread_mutex_lock(&store->lock);
    join_lists(&store->finished, batch);
    store->has_finished = true;
    pthread_mutex_unlock(&store->lock);
}

/* Returns false when it is time to stop. */
static bool await_batch(struct store *store) {
    pthread_mutex_lock(&store->lock);
    while (!store->handed.first && !store->writer_stops) {
        pthread_cond_wait(&store->writer_called, &store->lock);
    }
    bool has_batch = store->handed.first != NULL;
    pthread_mutex_unlock(&store->lock);
    return has_batch;
}

static void *run_writer(void *context) {
    struct store *store = context;
    while (await_batch(store)) {
        /* Taken only now, so that all that came during a wait shares one transaction. */
        pthread_mutex_lock(&store->writing);
        pthread_mutex_lock(&store->lock);
        struct commit_list batch = take_list(&store->handed);
        store->has_handed = false;
        pthread_mutex_unlock(&store->lock);
        write_batch(store, batch);
        pthread_mutex_unlock(&store->writing);
        store->options.wake(store->options.context);
    }
    return NULL;
}

void store_submit(struct store *store, struct store_commit *commit) {
    commit->next = NULL;
    join_lists(&store->submitted, (struct commit_list){commit, commit});
}

static bool is_plain(const struct store_commit *commit) {
    for (int count = 0; commit; commit = commit->next) {
        if (++count > LOOP_COMMITS_MAX || journal_makes_history(commit)) return false;
    }
    return true;
}

static bool write_on_loop(struct store *store, struct commit_list batch) {
    int64_t began_ms = threads_clock_ms(CLOCK_MONOTONIC);
    if (store->has_handed || began_ms < store->slow_until_ms || !is_plain(batch.first))
        return false;
    if (pthread_mutex_trylock(&store->writing) != 0) return false;
    bool is_free = !store->disk_busy;
    if (is_free) write_batch(store, batch);
    pthread_mutex_unlock(&store->writing);
    int64_t ended_ms = threads_clock_ms(CLOCK_MONOTONIC);
    if (ended_ms - began_ms > SLOW_WRITE_MS) store->slow_until_ms = ended_ms + SLOW_DISK_FOR_MS;
    return is_free;
}

void store_flush(struct store *store) {
    struct commit_list batch = take_list(&store->submitted);
    if (!store->has_threads) {
        if (store->failing) keeper_probe(store);
        if (batch.first) write_batch(store, batch);
    } else if (batch.first && !write_on_loop(store, batch)) {
        pthread_mutex_lock(&store->lock);
        join_lists(&store->handed, batch);
        store->has_handed = true;
        pthread_mutex_unlock(&store->lock);
        pthread_cond_signal(&store->writer_called);
    }
}

struct store_commit *store_collect(struct store *store) {
    if (!store->has_finished) return NULL;
    pthread_mutex_lock(&store->lock);
    store->has_finished = false;
    struct commit_list finished = take_list(&store->finished);
    pthread_mutex_unlock(&store->lock);
    return finished.first;
}

/* On demand, because other programs fill disks too, and an idle server must not poll. */
static bool is_low_on_space(const struct store *store) {
    struct free_space *space = store->space;
    int64_t now_ms = threads_clock_ms(CLOCK_MONOTONIC_COARSE);
    if (store->options.reserve_bytes <= 0 || now_ms < space->next_check_ms) return space->low;
    space->next_check_ms = now_ms + SPACE_CHECK_EVERY_MS;
    struct statvfs disk;
    /* Some file systems have no size. */
    if (fstatvfs(store->folder, &disk) != 0 || disk.f_blocks == 0) return space->low;
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    bool low = free_bytes < (uint64_t)store->options.reserve_bytes;
    if (low != space->low) {
        log_line(low ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, low ? "storage_low" : "storage_roomy", 0,
                 0,
                 "%s has %" PRIu64 " MiB free and the reserve is %" PRId64 " MiB; new rooms are %s",
                 store->options.folder, free_bytes >> 20, store->options.reserve_bytes >> 20,
                 low ? "refused" : "welcome again");
    }
    return space->low = low;
}

enum store_health store_health(const struct store *store) {
    if (store->failing) return STORE_FAILING;
    return is_low_on_space(store) ? STORE_LOW_ON_SPACE : STORE_HEALTHY;
}

/* ---- Start-up and shutdown ---- */

static bool begin_epoch(struct store *store, struct dg_problem *problem) {
    struct database *database = store->journal.database;
    /* Debian's SQLite zeroes freed pages by default, which doubles the writes of a deletion. */
    database_script(database, "PRAGMA secure_delete = FAST");
    database_script(database,
                    store->options.wake ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF");
    database_run(database, "UPDATE node SET epoch = epoch + 1", NULL);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT epoch, prefix, max(last_closed_room, (SELECT ifnull(max(id), 0) FROM rooms))"
        " FROM node",
        NULL);
    if (database_row(database, row)) {
        store->epoch = sqlite3_column_int(row, 0);
        DATABASE_COPY_TEXT(row, 1, store->prefix);
        store->first_free_room_id = sqlite3_column_int64(row, 2) + 1;
    }
    return (database_end(database, problem) && journal_load(&store->journal, problem)) ||
           dg_problem_in_source(problem, store->options.folder);
}

static bool start(struct store *store, struct dg_problem *problem) {
    store->folder = tables_lock_folder(store->options.folder, problem);
    if (store->folder < 0) return false;
    store->journal.database = tables_open_writer(store->options.folder, problem);
    if (!store->journal.database || !begin_epoch(store, problem)) return false;
    if (!store->options.wake) return true;
    if (!keeper_prepare(store, problem)) return false;
    store->has_threads = true;
    threads_start(&store->writer, "store-writer", run_writer, store);
    threads_start(&store->keeper, "store-keeper", keeper_run, store);
    return true;
}

struct store *store_open(const struct store_options *options, struct dg_problem *problem) {
    struct store *store = must_allocate(sizeof *store);
    store->options = *options;
    store->options.folder = must_have(strdup(options->folder));
    store->space = must_allocate(sizeof *store->space);
    pthread_mutex_init(&store->writing, NULL);
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->writer_called, NULL);
    pthread_cond_init(&store->keeper_called, NULL);
    if (start(store, problem)) return store;
    store_close(store);
    return NULL;
}

static void stop_thread(struct store *store, pthread_t thread, bool *stops,
                        pthread_cond_t *called) {
    pthread_mutex_lock(&store->lock);
    *stops = true;
    pthread_cond_signal(called);
    pthread_mutex_unlock(&store->lock);
    pthread_join(thread, NULL);
}

void store_close(struct store *store) {
    if (!store) return;
    store_flush(store);
    if (store->has_threads) {
        stop_thread(store, store->writer, &store->writer_stops, &store->writer_called);
        stop_thread(store, store->keeper, &store->keeper_stops, &store->keeper_called);
    }
    journal_unload(&store->journal);
    database_close(store->upkeep);
    database_close(store->journal.database);
    if (store->folder >= 0) close(store->folder);
    pthread_cond_destroy(&store->keeper_called);
    pthread_cond_destroy(&store->writer_called);
    pthread_mutex_destroy(&store->lock);
    pthread_mutex_destroy(&store->writing);
    free(store->space);
    free((void *)store->options.folder);
    free(store);
}

int32_t store_epoch(const struct store *store) {
    return store->epoch;
}

int32_t store_previous_epoch(const struct store *store) {
    return store->epoch - 1;
}

int64_t store_first_free_room_id(const struct store *store) {
    return store->first_free_room_id;
}

const char *store_node_prefix(const struct store *store) {
    return store->prefix;
}

bool store_set_node_prefix(struct store *store, const char *prefix, struct dg_problem *problem) {
    pthread_mutex_lock(&store->writing);
    database_run(store->journal.database, "UPDATE node SET prefix = ?",
                 SQL_VALUES(SQL_TEXT(prefix)));
    bool stored = database_end(store->journal.database, problem);
    pthread_mutex_unlock(&store->writing);
    if (stored) DG_TEXT_COPY(store->prefix, prefix);
    return stored;
}

bool store_recover(struct store *store, const struct store_recovery *recovery,
                   struct dg_problem *problem) {
    pthread_mutex_lock(&store->writing);
    bool recovered = journal_recover(&store->journal, recovery, problem);
    pthread_mutex_unlock(&store->writing);
    return recovered || dg_problem_in_source(problem, store->options.folder);
}
