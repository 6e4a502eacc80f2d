#include "server/base/threads.h"

#include "server/base/memory.h"

#include <signal.h>

void thread_start(struct thread *thread, const char *name, void *(*run)(void *), void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    thread->was_started = true;
    must_have(pthread_create(&thread->id, NULL, run, context) == 0 ? thread : NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(thread->id, name);
}

void thread_wait(struct thread *thread, int64_t until_ms) {
    struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000000};
    if (until_ms == INT64_MAX)
        pthread_cond_wait(&thread->called, &thread->lock);
    else
        pthread_cond_clockwait(&thread->called, &thread->lock, CLOCK_MONOTONIC, &until);
}

bool thread_pause(struct thread *thread, int64_t pause_ms) {
    int64_t due_ms = clock_read_ms(CLOCK_MONOTONIC) + pause_ms + 1;
    pthread_mutex_lock(&thread->lock);
    if (!thread->stops && pause_ms > 0) thread_wait(thread, due_ms);
    bool goes_on = !thread->stops;
    pthread_mutex_unlock(&thread->lock);
    return goes_on;
}

void thread_stop(struct thread *thread) {
    pthread_mutex_lock(&thread->lock);
    thread->stops = true;
    pthread_cond_signal(&thread->called);
    pthread_mutex_unlock(&thread->lock);
    if (thread->was_started) pthread_join(thread->id, NULL);
}
