#include "server/base/timers.h"

#include "server/base/memory.h"

static void place(struct timers *queue, struct timer_slot slot, size_t position) {
    queue->heap[position] = slot;
    slot.entry->position = position;
}

/* Puts `slot` where it belongs, starting from the hole at `position`. */
static void settle(struct timers *queue, struct timer_slot slot, size_t position) {
    const struct timer_slot *heap = queue->heap;
    for (; position > 1 && heap[position / 2].at_ms > slot.at_ms; position /= 2) {
        place(queue, heap[position / 2], position);
    }
    for (size_t child = position * 2; child <= queue->count; child = position * 2) {
        if (child < queue->count && heap[child + 1].at_ms < heap[child].at_ms) child++;
        if (heap[child].at_ms >= slot.at_ms) break;
        place(queue, heap[child], position);
        position = child;
    }
    place(queue, slot, position);
}

void timers_set(struct timers *queue, struct timer *entry, int64_t at_ms) {
    entry->at_ms = at_ms;
    if (at_ms == NEVER) {
        if (!entry->position) return;
        struct timer_slot last = queue->heap[queue->count--];
        if (last.entry != entry) settle(queue, last, entry->position);
        entry->position = 0;
        return;
    }
    if (!entry->position && queue->count + 1 >= queue->capacity) {
        queue->capacity = queue->capacity ? queue->capacity * 2 : 64;
        queue->heap = must_resize(queue->heap, queue->capacity * sizeof *queue->heap);
    }
    settle(queue, (struct timer_slot){at_ms, entry},
           entry->position ? entry->position : ++queue->count);
}

struct timer *timers_take_due(struct timers *queue, int64_t now_ms) {
    if (timers_next_ms(queue) > now_ms) return NULL;
    struct timer *entry = queue->heap[1].entry;
    timers_set(queue, entry, NEVER);
    return entry;
}

int64_t timers_next_ms(const struct timers *queue) {
    return queue->count ? queue->heap[1].at_ms : NEVER;
}

void timers_free(struct timers *queue) {
    free(queue->heap);
    *queue = (struct timers){0};
}
