#include "server/room/event_ring.h"

#include "server/base/accounts.h"
#include "server/base/memory.h"

/* However old, these are kept: a quiet room's last few events cost little. */
enum { EVENTS_ALWAYS_KEPT = 4 };

static struct message **place_of(const struct event_ring *ring, uint32_t index) {
    return &ring->events[(ring->first + index) & (ring->capacity - 1)];
}

struct message *event_ring_at(const struct event_ring *ring, int64_t index) {
    return index >= 0 && index < ring->count ? *place_of(ring, (uint32_t)index) : NULL;
}

struct message *event_ring_find(const struct event_ring *ring, int64_t seq) {
    return ring->count ? event_ring_at(ring, seq - (*place_of(ring, 0))->seq) : NULL;
}

const struct message *event_ring_find_result(const struct event_ring *ring, int32_t player,
                                             int32_t turn) {
    for (uint32_t i = ring->count; i > 0; i--) {
        const struct message *event = *place_of(ring, i - 1);
        if (event->turn && event->turn <= turn) {
            return event->turn == turn && event->player == player ? event : NULL;
        }
    }
    return NULL;
}

struct message *event_ring_take_oldest(struct event_ring *ring) {
    if (!ring->count) return NULL;
    struct message *event = *place_of(ring, 0);
    ring->epoch_before = event->epoch;
    ring->bytes -= event->length;
    ring->first++;
    ring->count--;
    return event;
}

static void grow(struct event_ring *ring) {
    uint32_t capacity = ring->capacity ? ring->capacity * 2 : 16;
    struct message **events = must_allocate(capacity * sizeof(struct message *));
    for (uint32_t i = 0; i < ring->count; i++) events[i] = *place_of(ring, i);
    free(ring->events);
    ring->events = events;
    ring->capacity = capacity;
    ring->first = 0;
}

void event_ring_append(struct event_ring *ring, struct message *event, int64_t oldest_ms) {
    if (!event_ring_find(ring, event->seq - 1)) {
        event_ring_clear(ring);
        ring->epoch_before = event->epoch;
    }
    bool is_held = event->at_ms < ring->hold_until_ms;
    while (ring->count >= EVENTS_ALWAYS_KEPT &&
           (ring->count == EVENT_RING_EVENTS_MAX ||
            ring->bytes + event->length > EVENT_RING_BYTES_MAX ||
            (!is_held && (*place_of(ring, 0))->at_ms < oldest_ms))) {
        free(event_ring_take_oldest(ring));
    }
    if (ring->count == ring->capacity) grow(ring);
    *place_of(ring, ring->count++) = event;
    ring->bytes += event->length;
}

/* A power cut or a restore takes events away, and a later epoch then reuses their numbers. So the
 * client's past is ours only if its epoch made its last event here, or went on from that event. */
bool event_ring_continues(const struct event_ring *ring, const struct dg_position *position,
                          int32_t epoch, int32_t previous_epoch) {
    const struct message *seen = event_ring_find(ring, position->seq);
    const struct message *following = event_ring_find(ring, position->seq + 1);
    if (!seen && !following) return false;
    int32_t made_in = seen ? seen->epoch : ring->epoch_before;
    if (position->epoch == epoch || position->epoch == made_in) return true;
    if (position->epoch == previous_epoch) return made_in != epoch;
    while (following && following->epoch != position->epoch) {
        following = event_ring_find(ring, following->seq + 1);
    }
    return following != NULL;
}

void event_ring_clear(struct event_ring *ring) {
    while (ring->count) free(event_ring_take_oldest(ring));
    free(ring->events);
    *ring = (struct event_ring){.hold_until_ms = ring->hold_until_ms};
}

void event_ring_erase_player(struct event_ring *ring, int32_t player) {
    for (uint32_t i = 0; i < ring->count; i++) {
        struct message *before = *place_of(ring, i);
        uint8_t bytes[DG_REPLY_BYTES_MAX];
        struct dg_buffer out = DG_BUFFER_ON(bytes);
        if (!event_bytes_erase_players(before->bytes, before->length, &player, 1, &out)) continue;
        struct dg_event event;
        struct dg_problem problem;
        struct message *after =
            must_have(message_read_event(bytes, out.length, before->epoch, &event, &problem));
        ring->bytes = ring->bytes - before->length + after->length;
        *place_of(ring, i) = after;
        free(before);
    }
}
