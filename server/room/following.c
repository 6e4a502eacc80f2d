/* Following a room without a seat: as a spectator, as another node, or as its mirror there. */
#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/timers.h"
#include "server/room/assembly.h"
#include "server/room/relays.h"

#include <stdlib.h>

void room_watch(struct room *room, struct subscriber *subscriber,
                const struct dg_position *position) {
    subscriber->is_spectator = true;
    broadcast_admit(room_broadcast(room), subscriber, position);
}

void room_tell(struct room *room, struct message *message) {
    broadcast_tell(room_broadcast(room), message);
}

void room_relay(struct room *room, const struct dg_relay *relay) {
    relays_pass(room_broadcast(room), relay);
}

int32_t room_relay_copies(struct room *room) {
    int32_t copies = 0;
    for (const struct subscriber *each = room_broadcast(room)->players; each; each = each->next)
        copies++;
    return copies;
}

int64_t room_measure_missed(const struct subscriber *subscriber, int64_t seq) {
    const struct broadcast *broadcast = subscriber->broadcast;
    if (seq > broadcast->seq || broadcast->seq - seq > broadcast->ring.count) return -1;
    int64_t bytes = 0;
    while (seq < broadcast->seq) bytes += event_ring_find(&broadcast->ring, ++seq)->length;
    return bytes;
}

/* ---- The room's own node ---- */

void room_add_feed(struct room *room, struct subscriber *subscriber) {
    broadcast_add(room_broadcast(room), subscriber);
}

bool room_can_continue(struct room *room, const struct dg_position *position) {
    return broadcast_can_continue(room_broadcast(room), position);
}

const struct message *room_kept_event(struct room *room, uint32_t index) {
    return event_ring_at(&room_broadcast(room)->ring, index);
}

void room_hold_events(struct room *room, int64_t until_ms) {
    struct event_ring *ring = &room_broadcast(room)->ring;
    ring->hold_until_ms = latest(ring->hold_until_ms, until_ms);
}

/* ---- A mirror ---- */

struct room *mirror_create(struct rooms *rooms, const char *watch_code) {
    struct room_info info = {.is_mirror = true, .is_stored = true};
    DG_TEXT_COPY(info.watch_code, watch_code);
    struct room *mirror = room_allocate(rooms, &info, NULL);
    room_add(mirror, 0);
    return mirror;
}

void mirror_notice_listeners(struct room *mirror, void (*tell)(void *context), void *context) {
    relays_notice_listeners(room_broadcast(mirror), tell, context);
}

bool mirror_has_listeners(struct room *mirror) {
    return relays_have_listeners(room_broadcast(mirror));
}

void mirror_destroy(struct room *mirror, enum dg_error reason) {
    assert(room_info(mirror)->is_mirror);
    room_destroy(mirror, reason);
}

void mirror_follow(struct room *mirror, int32_t epoch, int64_t now_ms, bool continues) {
    struct broadcast *broadcast = room_broadcast(mirror);
    struct room_info *info = &broadcast->info;
    info->clock_offset_ms = now_ms - broadcast->broadcaster->options.runtime->now_ms;
    if (epoch == info->epoch) return;
    info->previous_epoch = continues ? info->epoch : epoch;
    info->epoch = epoch;
    if (continues) broadcast_tell_epoch(broadcast);
}

bool mirror_restart(struct room *mirror, const struct dg_room_plan *plan,
                    const struct dg_setup *setup, const struct dg_match *match,
                    struct message **events, size_t event_count) {
    struct broadcast *broadcast = room_broadcast(mirror);
    broadcast->info.plan = *plan;
    room_set_state(mirror, &(struct room_state){setup, .match = *match});
    event_ring_clear(&broadcast->ring);
    room_hold_events(mirror, broadcast->broadcaster->options.runtime->now_ms +
                                 broadcast->info.clock_offset_ms + 1);
    for (size_t i = 0; i < event_count; i++) broadcast_remember(broadcast, events[i]);
    bool are_latest = !event_count || broadcast->seq == match->seq;
    if (!are_latest) event_ring_clear(&broadcast->ring);
    broadcast->seq = match->seq;
    broadcast_restart(broadcast);
    return are_latest;
}

bool mirror_feed(struct room *mirror, const struct dg_event *event, struct message *message) {
    struct room_state state;
    room_get_state(mirror, &state);
    if (!state_apply(&state, event)) {
        free(message);
        return event->seq <= state.match.seq;
    }
    if (event->type == DG_EVENT_STARTED) state.setup = &event->as.started.setup;
    if (event->type == DG_EVENT_ROSTER && event->as.roster.has_room_data)
        DG_TEXT_COPY(room_broadcast(mirror)->info.plan.data, event->as.roster.room_data);
    room_set_state(mirror, &state);
    broadcast_publish(room_broadcast(mirror), message);
    room_wake(mirror);
    return true;
}
