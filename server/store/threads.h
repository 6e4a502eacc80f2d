/* What the store's threads have in common. */
#ifndef DG_SERVER_STORE_THREADS_H
#define DG_SERVER_STORE_THREADS_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>

/* The thread takes no signals; they are the loop's. */
void threads_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context);
int64_t threads_clock_ms(clockid_t clock);

#endif
