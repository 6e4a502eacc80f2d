/* The system's clocks. The game server itself reads none, and is told the time. */
#ifndef DG_SERVER_CLOCK_H
#define DG_SERVER_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t clock_read_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#endif
