/* A room's latest events, kept encoded for subscribers who are catching up. */
#ifndef DG_SERVER_EVENT_RING_H
#define DG_SERVER_EVENT_RING_H

#include "server/room/message.h"

enum { EVENT_RING_EVENTS_MAX = 256, EVENT_RING_BYTES_MAX = 64 * 1024 };

/* All zero is empty. */
struct event_ring {
    struct message **events;
    uint32_t capacity, first, count, bytes;
    int32_t epoch_before;  /* Of the event before the first. */
    int64_t hold_until_ms; /* Until then, no event is dropped for its age: someone may return. */
};

/* Takes the event, and drops those from before `oldest_ms`. After a gap it drops them all. */
void event_ring_append(struct event_ring *ring, struct message *event, int64_t oldest_ms);
/* Both give NULL if there is none. `index` counts from 0, the oldest. */
struct message *event_ring_at(const struct event_ring *ring, int64_t index);
struct message *event_ring_find(const struct event_ring *ring, int64_t seq);
/* The caller frees it. NULL if there is none. */
struct message *event_ring_take_oldest(struct event_ring *ring);
/* The result that settled a player's input, or NULL. */
const struct message *event_ring_find_result(const struct event_ring *ring, int32_t player,
                                             int32_t turn);
/* Whether what a client saw up to `position` is this room's true past, and all after it is kept. */
bool event_ring_continues(const struct event_ring *ring, const struct dg_position *position,
                          int32_t epoch, int32_t previous_epoch);
/* Takes the player's name and data out of every event. */
void event_ring_erase_player(struct event_ring *ring, int32_t player);
/* Frees the events, and keeps the hold. */
void event_ring_clear(struct event_ring *ring);

#endif
