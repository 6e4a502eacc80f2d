#include "server/deadlines.h"

#include "server/memory.h"

static void place(struct deadlines *queue, struct deadline *entry, size_t position) {
    queue->heap[position] = entry;
    entry->position = position;
}

/* Puts `entry` where it belongs, starting from the hole at `position`. */
static void settle(struct deadlines *queue, struct deadline *entry, size_t position) {
    struct deadline **heap = queue->heap;
    for (; position > 1 && heap[position / 2]->at_ms > entry->at_ms; position /= 2) {
        place(queue, heap[position / 2], position);
    }
    for (size_t child = position * 2; child <= queue->count; child = position * 2) {
        if (child < queue->count && heap[child + 1]->at_ms < heap[child]->at_ms) child++;
        if (heap[child]->at_ms >= entry->at_ms) break;
        place(queue, heap[child], position);
        position = child;
    }
    place(queue, entry, position);
}

void deadlines_set(struct deadlines *queue, struct deadline *entry, int64_t at_ms) {
    entry->at_ms = at_ms;
    if (at_ms == NEVER) {
        if (!entry->position) return;
        struct deadline *last = queue->heap[queue->count--];
        if (last != entry) settle(queue, last, entry->position);
        entry->position = 0;
        return;
    }
    if (!entry->position && queue->count + 1 >= queue->capacity) {
        queue->capacity = queue->capacity ? queue->capacity * 2 : 64;
        queue->heap = must_resize(queue->heap, queue->capacity * sizeof(struct deadline *));
    }
    settle(queue, entry, entry->position ? entry->position : ++queue->count);
}

struct deadline *deadlines_take_due(struct deadlines *queue, int64_t now_ms) {
    if (deadlines_next_ms(queue) > now_ms) return NULL;
    struct deadline *entry = queue->heap[1];
    deadlines_set(queue, entry, NEVER);
    return entry;
}

int64_t deadlines_next_ms(const struct deadlines *queue) {
    return queue->count ? queue->heap[1]->at_ms : NEVER;
}

void deadlines_free(struct deadlines *queue) {
    free(queue->heap);
    *queue = (struct deadlines){0};
}
