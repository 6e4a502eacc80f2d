/* Threads that leave signals to the loop. */
#ifndef DG_SERVER_THREADS_H
#define DG_SERVER_THREADS_H

#include "server/base/clock.h"

#include <pthread.h>
#include <stdbool.h>

/* Lives inside its owner, who sets it to THREAD_UNSTARTED. It needs no freeing. The lock may be
 * used before the thread starts and after it ends. */
struct thread {
    pthread_mutex_t lock; /* Guards `stops`, and whatever else its owner says. */
    pthread_cond_t called;
    bool stops, was_started;
    pthread_t id;
};
#define THREAD_UNSTARTED ((struct thread){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER})

/* The thread takes no signals; they are the loop's. */
void thread_start(struct thread *thread, const char *name, void *(*run)(void *), void *context);
/* For the thread itself, with the lock held: waits to be called, or for a time on the monotonic
 * clock, which may be INT64_MAX. */
void thread_wait(struct thread *thread, int64_t until_ms);
/* For the thread itself: waits this long, or until it is stopped. Returns false if it has been. */
bool thread_pause(struct thread *thread, int64_t pause_ms);
/* Sets `stops`, wakes the thread, and waits for it to end if it was started. */
void thread_stop(struct thread *thread);

#endif
