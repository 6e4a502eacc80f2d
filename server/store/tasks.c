#include "server/store/tasks.h"

#include "server/base/memory.h"
#include "server/base/threads.h"

#include <stdatomic.h>
#include <utlist.h>

struct task {
    struct store_work work;
    task_done *done;
    bool succeeded;
    struct dg_problem problem;
    struct task *prev, *next;
};

struct tasks {
    struct store *store;
    void (*wake)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t called;
    bool stops;
    struct task *waiting, *finished;
    atomic_bool has_finished; /* The loop reads it without the lock. */
};

/* The caller holds the lock. */
static void run_waiting(struct tasks *tasks) {
    for (struct task *task; (task = tasks->waiting);) {
        DL_DELETE(tasks->waiting, task);
        pthread_mutex_unlock(&tasks->lock);
        task->succeeded = store_transact(tasks->store, task->work, &task->problem);
        pthread_mutex_lock(&tasks->lock);
        DL_APPEND(tasks->finished, task);
        tasks->has_finished = true;
        tasks->wake(tasks->context);
    }
}

static void *run(void *context) {
    struct tasks *tasks = context;
    pthread_mutex_lock(&tasks->lock);
    for (run_waiting(tasks); !tasks->stops; run_waiting(tasks))
        pthread_cond_wait(&tasks->called, &tasks->lock);
    pthread_mutex_unlock(&tasks->lock);
    return NULL;
}

struct tasks *tasks_open(struct store *store, void (*wake)(void *context), void *context) {
    struct tasks *tasks = must_allocate(sizeof *tasks);
    *tasks = (struct tasks){store, wake, context};
    pthread_mutex_init(&tasks->lock, NULL);
    pthread_cond_init(&tasks->called, NULL);
    threads_start(&tasks->thread, "store-tasks", run, tasks);
    return tasks;
}

void tasks_close(struct tasks *tasks) {
    if (!tasks) return;
    threads_stop(tasks->thread, &tasks->lock, &tasks->called, &tasks->stops);
    while (tasks->has_finished) {
        tasks_collect(tasks);
        pthread_mutex_lock(&tasks->lock);
        run_waiting(tasks);
        pthread_mutex_unlock(&tasks->lock);
    }
    pthread_cond_destroy(&tasks->called);
    pthread_mutex_destroy(&tasks->lock);
    free(tasks);
}

void tasks_start(struct tasks *tasks, struct store_work work, task_done *done) {
    struct task *task = must_allocate(sizeof *task);
    *task = (struct task){work, done};
    pthread_mutex_lock(&tasks->lock);
    DL_APPEND(tasks->waiting, task);
    pthread_mutex_unlock(&tasks->lock);
    pthread_cond_signal(&tasks->called);
}

void tasks_collect(struct tasks *tasks) {
    if (!tasks->has_finished) return;
    pthread_mutex_lock(&tasks->lock);
    struct task *task = tasks->finished;
    tasks->finished = NULL;
    tasks->has_finished = false;
    pthread_mutex_unlock(&tasks->lock);
    for (struct task *next; task; task = next) {
        next = task->next;
        task->done(task->work.context, task->succeeded ? NULL : &task->problem);
        free(task);
    }
}
