#include "server/store/threads.h"

#include "server/memory.h"

#include <signal.h>

void threads_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    must_have(pthread_create(thread, NULL, run, context) == 0 ? thread : NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(*thread, name);
}

int64_t threads_clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}
