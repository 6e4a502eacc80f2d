/* A queue of times, earliest first. Entries live inside the things that they wake. */
#ifndef DG_SERVER_DEADLINES_H
#define DG_SERVER_DEADLINES_H

#include <stddef.h>
#include <stdint.h>

#define NEVER INT64_MAX
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/* All zero is valid for both: not queued, and empty. */
struct deadline {
    int64_t at_ms;
    size_t position; /* From 1. */
};

struct deadlines {
    struct deadline **heap;
    size_t count, capacity;
};

/* Queues or moves the entry; NEVER removes it. */
void deadlines_set(struct deadlines *queue, struct deadline *entry, int64_t at_ms);
/* Removes and returns an entry that is due, or NULL. */
struct deadline *deadlines_take_due(struct deadlines *queue, int64_t now_ms);
int64_t deadlines_next_ms(const struct deadlines *queue);
void deadlines_free(struct deadlines *queue);

static inline int64_t earliest(int64_t a_ms, int64_t b_ms) {
    return a_ms < b_ms ? a_ms : b_ms;
}

static inline int64_t latest(int64_t a_ms, int64_t b_ms) {
    return a_ms > b_ms ? a_ms : b_ms;
}

#endif
