/* Threads that leave signals to the loop. */
#ifndef DG_SERVER_THREADS_H
#define DG_SERVER_THREADS_H

#include "server/base/clock.h"

#include <pthread.h>

/* The thread takes no signals; they are the loop's. */
void threads_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context);

#endif
