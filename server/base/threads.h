/* Threads that leave signals to the loop. */
#ifndef DG_SERVER_THREADS_H
#define DG_SERVER_THREADS_H

#include "server/base/clock.h"

#include <pthread.h>
#include <stdbool.h>

/* The thread takes no signals; they are the loop's. */
void threads_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context);
/* Sets `stops` under the lock, wakes the thread, and waits for it to end. */
void threads_stop(pthread_t thread, pthread_mutex_t *lock, pthread_cond_t *called, bool *stops);

#endif
