/* What the store's three threads share: the loop and the writer in store.c, the keeper in
 * keeper.c. `writing` is taken before `lock`, and `lock` is never held across I/O. */
#ifndef DG_SERVER_STORE_STATE_H
#define DG_SERVER_STORE_STATE_H

#include "server/base/threads.h"
#include "server/store/commit_log.h"
#include "server/store/presence.h"

#include <stdatomic.h>

struct commit_list {
    struct store_commit *first, *last;
};

struct store {
    /* Fixed once it is open. */
    struct store_options options;
    int folder, synced_file;
    int32_t epoch, previous_epoch;
    int64_t first_free_room_id;
    pthread_t writer, keeper;
    bool has_threads;

    /* The loop's own. */
    bool low_on_space;
    char prefix[3];
    struct commit_list submitted;
    int64_t slow_until_ms; /* A write was slow, so until then all are left to the writer. */
    int64_t next_look_ms;  /* At the disk, for store_health. */

    struct presence presence; /* Only with threads. */

    /* Guards the writing connection. */
    pthread_mutex_t writing;
    struct journal journal;
    int64_t next_presence_check_ms;
    bool disk_busy; /* The keeper is syncing, so a write might have to wait. */

    /* The keeper's own connection. */
    struct database *upkeep;

    pthread_mutex_t lock;
    pthread_cond_t writer_called, keeper_called;
    struct commit_list handed, finished;
    bool writer_stops, keeper_stops;

    /* Whoever gives the keeper work through these then calls it. */
    atomic_bool failing;
    atomic_bool unsynced;
    atomic_bool uncounted; /* Commits that `node.syncs` does not yet stand for. */
    atomic_bool history_changed;
    atomic_int log_pages, log_pages_max;

    atomic_bool has_handed, has_finished; /* So that the loop need not lock to look. */
};

/* Sets up the writing connection for the keeper, and opens the keeper's own. */
bool keeper_prepare(struct store *store, struct dg_problem *problem);
void *keeper_run(void *context);
/* Holds all commits back until a probe succeeds. */
void keeper_report_failure(struct store *store, const struct dg_problem *problem);
void keeper_probe(struct store *store);

#endif
