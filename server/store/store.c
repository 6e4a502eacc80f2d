/* Opens and closes the store, and gets commits written.
 *
 * A commit only copies pages into the kernel's cache, which takes less time than waking a thread
 * and being woken by it. So the loop writes a small, plain batch itself, and hands the writer
 * thread any that might wait: during a sync, a log reset or a deletion, after a slow write, when
 * another program holds the write lock, or when history's tables are involved. */
#include "server/store/store.h"

#include "proto/text.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/store/startup.h"

#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    LOOP_COMMITS_MAX = 64,
    SLOW_WRITE_MS = 10,
    SLOW_DISK_FOR_MS = 2000,
    LOOK_AT_DISK_EVERY_MS = 200,
    PRESENCE_CHECK_EVERY_MS = 100,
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

static void check_presence(struct store *store) {
    struct dg_problem problem;
    if (store->has_threads && !presence_check(&store->presence, &problem))
        keeper_report_failure(store, &problem);
}

/* Looking two paths up would add a good part to each of a busy server's commits. */
static void check_presence_cheaply(struct store *store) {
    if (!store->has_threads) return;
    int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);
    if (now_ms < store->next_presence_check_ms && presence_glance(&store->presence)) return;
    store->next_presence_check_ms = now_ms + PRESENCE_CHECK_EVERY_MS;
    check_presence(store);
}

/* The caller holds `writing`. Returns false, with nothing done, if it would have to wait for
 * another program's lock and may not. */
static bool write_batch(struct store *store, struct commit_list batch, bool may_wait) {
    check_presence_cheaply(store);
    bool stored = !store->failing;
    if (stored) {
        struct dg_problem problem;
        store->uncounted = true;
        database_set_wait(store->journal.database, may_wait ? DATABASE_WAIT_MS : 0);
        enum journal_outcome outcome = journal_write(&store->journal, batch.first, &problem);
        database_set_wait(store->journal.database, DATABASE_WAIT_MS);
        if (outcome == JOURNAL_LOCKED_OUT && !may_wait) return false;
        stored = outcome == JOURNAL_STORED;
        if (!stored) keeper_report_failure(store, &problem);
    }
    for (struct store_commit *commit = batch.first; commit; commit = commit->next) {
        commit->stored = stored;
        if (journal_makes_history(commit)) store->history_changed = true;
    }
    pthread_mutex_lock(&store->lock);
    join_lists(&store->finished, batch);
    store->has_finished = true;
    pthread_mutex_unlock(&store->lock);
    return true;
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
        write_batch(store, batch, true);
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
    int64_t began_ms = clock_read_ms(CLOCK_MONOTONIC);
    if (store->has_handed || began_ms < store->slow_until_ms || !is_plain(batch.first))
        return false;
    if (pthread_mutex_trylock(&store->writing) != 0) return false;
    bool written = !store->disk_busy && write_batch(store, batch, false);
    pthread_mutex_unlock(&store->writing);
    int64_t ended_ms = clock_read_ms(CLOCK_MONOTONIC);
    if (ended_ms - began_ms > SLOW_WRITE_MS) store->slow_until_ms = ended_ms + SLOW_DISK_FOR_MS;
    return written;
}

void store_flush(struct store *store) {
    struct commit_list batch = take_list(&store->submitted);
    if (!store->has_threads) {
        if (store->failing) keeper_probe(store);
        if (batch.first) write_batch(store, batch, true);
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

static void check_space(struct store *store) {
    struct statvfs disk;
    if (store->options.reserve_bytes <= 0 || fstatvfs(store->folder, &disk) != 0) return;
    /* Some file systems have no size. */
    if (disk.f_blocks == 0) return;
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    bool low = free_bytes < (uint64_t)store->options.reserve_bytes;
    if (low != store->low_on_space) {
        log_line(low ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, low ? "storage_low" : "storage_roomy", 0,
                 0,
                 "%s has %" PRIu64 " MiB free and the reserve is %" PRId64 " MiB; new rooms are %s",
                 store->options.folder, free_bytes >> 20, store->options.reserve_bytes >> 20,
                 low ? "refused" : "welcome again");
    }
    store->low_on_space = low;
}

/* On demand, because other programs change disks too, and an idle server must not poll. */
enum store_health store_health(struct store *store) {
    int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);
    if (!store->failing && now_ms >= store->next_look_ms) {
        store->next_look_ms = now_ms + LOOK_AT_DISK_EVERY_MS;
        check_presence(store);
        check_space(store);
    }
    if (store->failing) return STORE_FAILING;
    return store->low_on_space ? STORE_LOW_ON_SPACE : STORE_HEALTHY;
}

/* ---- Start-up and shutdown ---- */

static bool start(struct store *store, struct dg_problem *problem) {
    if (!startup_open(store, problem)) return false;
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
    store->folder = store->synced_file = store->presence.database_file = -1;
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
    presence_end(&store->presence);
    if (store->synced_file >= 0) close(store->synced_file);
    if (store->folder >= 0) close(store->folder);
    pthread_cond_destroy(&store->keeper_called);
    pthread_cond_destroy(&store->writer_called);
    pthread_mutex_destroy(&store->lock);
    pthread_mutex_destroy(&store->writing);
    free((void *)store->options.folder);
    free(store);
}

int32_t store_epoch(const struct store *store) {
    return store->epoch;
}

int32_t store_previous_epoch(const struct store *store) {
    return store->previous_epoch;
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
