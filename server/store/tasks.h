/* Lets the loop have work done on the store's tables without waiting for it. */
#ifndef DG_SERVER_STORE_TASKS_H
#define DG_SERVER_STORE_TASKS_H

#include "server/store/store.h"

struct tasks;

/* `failure` is NULL if the work was committed. */
typedef void task_done(void *context, const struct dg_problem *failure);

/* `wake` is called on another thread when there is something to collect. */
struct tasks *tasks_open(struct store *store, void (*wake)(void *context), void *context);
/* Finishes every task first. Call it before the store is closed. */
void tasks_close(struct tasks *tasks);

/* Tasks run in order. `done` is called once, later, with the work's context. */
void tasks_start(struct tasks *tasks, struct store_work work, task_done *done);
/* Calls `done` for each finished task. Cheap when there are none. */
void tasks_collect(struct tasks *tasks);

#endif
