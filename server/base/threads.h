/* Threads that leave signals to the loop. */
#ifndef DG_SERVER_THREADS_H
#define DG_SERVER_THREADS_H

#include "server/base/clock.h"

#include <pthread.h>
#include <stdbool.h>

/* The thread takes no signals; they are the loop's. */
void threads_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context);
/* For the thread itself: waits this long, or until it is stopped. Returns false if it has been. */
bool threads_pause(pthread_mutex_t *lock, pthread_cond_t *called, const bool *stops,
                   int64_t pause_ms);
/* Sets `stops` under the lock, wakes the thread, and waits for it to end. */
void threads_stop(pthread_t thread, pthread_mutex_t *lock, pthread_cond_t *called, bool *stops);

#endif
