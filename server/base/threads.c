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

void threads_stop(pthread_t thread, pthread_mutex_t *lock, pthread_cond_t *called, bool *stops) {
    pthread_mutex_lock(lock);
    *stops = true;
    pthread_cond_signal(called);
    pthread_mutex_unlock(lock);
    pthread_join(thread, NULL);
}
