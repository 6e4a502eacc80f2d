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
    struct thread thread; /* Its lock guards the lists. */
    struct task *waiting, *finished;
    atomic_bool has_finished; /* The loop reads it without the lock. */
};

/* The caller holds the lock. */
static void run_waiting(struct tasks *tasks) {
    for (struct task *task; (task = tasks->waiting);) {
        DL_DELETE(tasks->waiting, task);
        pthread_mutex_unlock(&tasks->thread.lock);
        task->succeeded = store_transact(tasks->store, task->work, &task->problem);
        pthread_mutex_lock(&tasks->thread.lock);
        DL_APPEND(tasks->finished, task);
        tasks->has_finished = true;
        tasks->wake(tasks->context);
    }
}

static void *run(void *context) {
    struct tasks *tasks = context;
    pthread_mutex_lock(&tasks->thread.lock);
    for (run_waiting(tasks); !tasks->thread.stops; run_waiting(tasks))
        thread_wait(&tasks->thread, INT64_MAX);
    pthread_mutex_unlock(&tasks->thread.lock);
    return NULL;
}

struct tasks *tasks_open(struct store *store, void (*wake)(void *context), void *context) {
    struct tasks *tasks = must_allocate(sizeof *tasks);
    *tasks = (struct tasks){store, wake, context, THREAD_UNSTARTED};
    thread_start(&tasks->thread, "store-tasks", run, tasks);
    return tasks;
}

void tasks_close(struct tasks *tasks) {
    if (!tasks) return;
    thread_stop(&tasks->thread);
    while (tasks->has_finished) {
        tasks_collect(tasks);
        pthread_mutex_lock(&tasks->thread.lock);
        run_waiting(tasks);
        pthread_mutex_unlock(&tasks->thread.lock);
    }
    free(tasks);
}

void tasks_start(struct tasks *tasks, struct store_work work, task_done *done) {
    struct task *task = must_allocate(sizeof *task);
    *task = (struct task){work, done};
    pthread_mutex_lock(&tasks->thread.lock);
    DL_APPEND(tasks->waiting, task);
    pthread_mutex_unlock(&tasks->thread.lock);
    pthread_cond_signal(&tasks->thread.called);
}

void tasks_collect(struct tasks *tasks) {
    if (!tasks->has_finished) return;
    pthread_mutex_lock(&tasks->thread.lock);
    struct task *task = tasks->finished;
    tasks->finished = NULL;
    tasks->has_finished = false;
    pthread_mutex_unlock(&tasks->thread.lock);
    for (struct task *next; task; task = next) {
        next = task->next;
        task->done(task->work.context, task->succeeded ? NULL : &task->problem);
        free(task);
    }
}
