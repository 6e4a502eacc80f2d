/* Allocation that cannot fail. Every allocation is bounded by a limit, and ENet itself aborts when
 * memory runs out; stored rooms come back after the restart. */
#ifndef DG_SERVER_MEMORY_H
#define DG_SERVER_MEMORY_H

#include <stdio.h>
#include <stdlib.h>

static inline void *must_have(void *memory) {
    if (memory) return memory;
    fputs("out of memory\n", stderr);
    abort();
}

/* Zeroed. */
static inline void *must_allocate(size_t bytes) {
    return must_have(calloc(1, bytes));
}

static inline void *must_resize(void *memory, size_t bytes) {
    return must_have(realloc(memory, bytes));
}

#endif
