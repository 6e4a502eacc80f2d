/* A queue of times, earliest first. Entries live inside the things that they wake. */
#ifndef DG_SERVER_TIMERS_H
#define DG_SERVER_TIMERS_H

#include <stddef.h>
#include <stdint.h>

#define NEVER INT64_MAX
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/* All zero is valid for both: not queued, and empty. */
struct timer {
    int64_t at_ms;
    size_t position; /* From 1. */
};

struct timers {
    /* Each time is repeated here, so that sifting waits for no entry's memory. */
    struct timer_slot {
        int64_t at_ms;
        struct timer *entry;
    } *heap;
    size_t count, capacity;
};

/* Queues or moves the entry; NEVER removes it. */
void timers_set(struct timers *queue, struct timer *entry, int64_t at_ms);
/* Removes and returns an entry that is due, or NULL. */
struct timer *timers_take_due(struct timers *queue, int64_t now_ms);
int64_t timers_next_ms(const struct timers *queue);
void timers_free(struct timers *queue);

static inline int64_t earliest(int64_t a_ms, int64_t b_ms) {
    return a_ms < b_ms ? a_ms : b_ms;
}

static inline int64_t latest(int64_t a_ms, int64_t b_ms) {
    return a_ms > b_ms ? a_ms : b_ms;
}

#endif
