#include "server/base/threads.h"

#include "server/base/memory.h"

#include <signal.h>

void threads_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    must_have(pthread_create(thread, NULL, run, context) == 0 ? thread : NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(*thread, name);
}

bool threads_pause(pthread_mutex_t *lock, pthread_cond_t *called, const bool *stops,
                   int64_t pause_ms) {
    int64_t due_ms = clock_read_ms(CLOCK_MONOTONIC) + pause_ms + 1;
    struct timespec due = {due_ms / 1000, due_ms % 1000 * 1000000};
    pthread_mutex_lock(lock);
    if (!*stops && pause_ms > 0) pthread_cond_clockwait(called, lock, CLOCK_MONOTONIC, &due);
    bool goes_on = !*stops;
    pthread_mutex_unlock(lock);
    return goes_on;
}

void threads_stop(pthread_t thread, pthread_mutex_t *lock, pthread_cond_t *called, bool *stops) {
    pthread_mutex_lock(lock);
    *stops = true;
    pthread_cond_signal(called);
    pthread_mutex_unlock(lock);
    pthread_join(thread, NULL);
}
