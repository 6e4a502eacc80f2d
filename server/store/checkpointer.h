/* The thread that waits for the disk. It syncs the write-ahead log, copies it into the database,
 * runs retention, and after a failure probes the disk until it works again. It sleeps when idle. */
#ifndef DG_SERVER_STORE_CHECKPOINTER_H
#define DG_SERVER_STORE_CHECKPOINTER_H

#include "server/store/commit_log.h"

struct checkpointer;

/* Borrows both arguments until it is destroyed. It has no thread until it is started. */
struct checkpointer *checkpointer_create(const struct store_options *options,
                                         struct commit_log *commits);
/* Configures the commit log's connection and starts the thread. It borrows `marker_file`. */
bool checkpointer_start(struct checkpointer *self, int marker_file, struct dg_problem *problem);
/* Syncs a last time, and ends the thread if there is one. */
void checkpointer_stop(struct checkpointer *self);
/* Call it after the commit log's connection is closed. */
void checkpointer_destroy(struct checkpointer *self);

/* ---- For any thread ---- */

/* Makes the store fail every commit until a probe succeeds. */
void checkpointer_report_failure(struct checkpointer *self, const struct dg_problem *problem);
bool checkpointer_has_failed(const struct checkpointer *self);
/* Reports a failure if the database's files were moved, deleted or overwritten. */
void checkpointer_check_files(struct checkpointer *self);
/* As store_empty_log and store_has_emptied_log. */
uint32_t checkpointer_empty_log(struct checkpointer *self);
bool checkpointer_has_emptied_log(const struct checkpointer *self, uint32_t request);

/* ---- For the holder of the commit log's lock ---- */

/* Whether it is waiting for the disk, in which case a write might have to wait too. */
bool checkpointer_is_busy(const struct checkpointer *self);
/* Returns whether commits may be written. If so, the next sync will count them. */
bool checkpointer_allow_write(struct checkpointer *self);
/* A match or a room has started or ended, so retention may have new work. */
void checkpointer_note_history(struct checkpointer *self);

/* ---- The thread does these by itself, so only a store without threads calls them ---- */

/* Clears the failure if the disk works again. */
void checkpointer_probe(struct checkpointer *self);
void checkpointer_delete_expired(struct checkpointer *self, int64_t now_ms);

#endif
