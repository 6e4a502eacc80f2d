/* Turns commits into rows, and rows back into live rooms. A caller that shares the log with
 * other threads must hold its `lock`. */
#ifndef DG_SERVER_STORE_COMMIT_LOG_H
#define DG_SERVER_STORE_COMMIT_LOG_H

#include "server/store/format.h"
#include "server/store/store.h"

#include <pthread.h>

/* A running match's stats are updated this often, so that ending it has few events to count. */
enum { COMMIT_LOG_EVENTS_BETWEEN_COUNTS = 128 };

struct commit_log {
    pthread_mutex_t lock;
    pthread_mutex_t next_in_line; /* Held while waiting for `lock`. */
    struct database *database; /* The only connection that writes. The store opens and closes it. */
    int64_t last_event, last_finish;
    int64_t unreadable_event;  /* The newest in the tail on a damaged page, until recovery; or 0. */
    int64_t running_offset_ms; /* The running clock of retention.h, less the monotonic one. */
    bool is_simulated;         /* Each commit's `unix_ms` stands in for the running clock. */
    bool is_clustered;
    struct room_head *heads;   /* Each live room's last event. */
    struct room_head *unsaved; /* Those not yet saved in `rooms`, oldest first. */
};

/* Takes `lock` after whoever is waiting for it already. A mutex alone is not fair: a thread that
 * runs one transaction after another would keep the rest out. Commits take `lock` directly. */
void commit_log_lock(struct commit_log *log);

/* Both read where each room stands. The first is for the start, and leaves damage to recovery. The
 * second is needed after any failed write, and fails if damage hides where a room stands. */
bool commit_log_load(struct commit_log *log, struct dg_problem *problem);
bool commit_log_reload(struct commit_log *log, struct dg_problem *problem);
void commit_log_unload(struct commit_log *log);
/* Computes the stats of matches that began in format 1, which kept none while a match ran. */
bool commit_log_count_backlog(struct commit_log *log, struct dg_problem *problem);
int64_t commit_log_running_ms(const struct commit_log *log);

/* Whether the commit starts, counts or ends a match or a room, which touches history's tables. */
bool commit_log_makes_history(const struct store_commit *commit);

enum commit_log_outcome {
    COMMIT_LOG_STORED,
    COMMIT_LOG_LOCKED_OUT, /* Another program holds the write lock. Nothing has changed. */
    COMMIT_LOG_FAILED,
};
/* Writes a list of commits as one transaction. */
enum commit_log_outcome commit_log_write(struct commit_log *log, const struct store_commit *commits,
                                         struct dg_problem *problem);
/* Does the work of store_recover. */
bool commit_log_recover(struct commit_log *log, const struct store_recovery *recovery,
                        struct dg_problem *problem);

#endif
