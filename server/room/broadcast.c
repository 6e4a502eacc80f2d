#include "server/room/broadcast.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/room/relays.h"

#include <utlist.h>

enum {
    /* About half a millisecond of sending: the longest that an audience delays anyone's swing. */
    SLICE_SPECTATORS = 128,
    /* A smaller audience is served at once, with the players. */
    SMALL_AUDIENCE = 16,
    /* In a room this busy, the next event shows that one was lost, so none need be acknowledged. */
    BUSY_GAP_MS = 500,
    /* If no event follows, a mark does, early enough for the repair to come before the landing. */
    MARK_DELAY_MS = 500,
    UNRELIABLE_LANDING_MS_MIN = 1500,
    /* Reaching this many takes a tenth of a second. Their acknowledgements would hold up the rest,
     * so they are all sent the result first, and the mark afterwards. */
    VAST_AUDIENCE = 16384,
    /* An audience that cannot be sent them all gets only the newest emotes. */
    EMOTES_KEPT = 8,
    NOTICES_KEPT = 64,
    RETURN_MARGIN_MS = 10000,
};

/* An emote, notice or mark on its way out. */
struct transient {
    struct message *message;
    struct transient *prev, *next;
};

static struct runtime *runtime_of(const struct broadcast *broadcast) {
    return broadcast->broadcaster->options.runtime;
}

static int64_t room_time_ms(const struct broadcast *broadcast) {
    return runtime_of(broadcast)->now_ms + broadcast->info.clock_offset_ms;
}

int64_t broadcast_kept_ms(const struct broadcast *broadcast) {
    return (int64_t)runtime_of(broadcast)->limits.absent_ms + RETURN_MARGIN_MS;
}

/* ---- One subscriber. A function that returns false has dismissed it, and it may be gone. ---- */

static void count(struct subscriber *subscriber, int32_t change) {
    struct server_stats *stats = &runtime_of(subscriber->broadcast)->stats;
    if (subscriber->player) stats->players += change;
    if (!subscriber->is_spectator) return;
    stats->spectators += change;
    subscriber->broadcast->audience += change;
}

static struct subscriber **list_of(const struct subscriber *subscriber) {
    struct broadcast *broadcast = subscriber->broadcast;
    return subscriber->is_spectator ? &broadcast->spectators : &broadcast->players;
}

void broadcast_add(struct broadcast *broadcast, struct subscriber *subscriber) {
    assert(!subscriber->broadcast);
    subscriber->broadcast = broadcast;
    subscriber->last_transient = message_last_serial();
    subscriber->seq_sent = subscriber->seq_reliable = broadcast->seq;
    DL_APPEND(*list_of(subscriber), subscriber);
    count(subscriber, 1);
    relays_add_subscriber(subscriber);
}

void broadcast_remove(struct subscriber *subscriber) {
    struct broadcast *broadcast = subscriber->broadcast;
    if (!broadcast) return;
    DL_DELETE(*list_of(subscriber), subscriber);
    count(subscriber, -1);
    relays_remove_subscriber(subscriber);
    subscriber->broadcast = NULL;
    const struct runtime *runtime = runtime_of(broadcast);
    broadcast->ring.hold_until_ms =
        latest(broadcast->ring.hold_until_ms, runtime->now_ms + runtime->limits.seat_hold_ms);
}

static void dismiss(struct subscriber *subscriber, enum dg_error reason) {
    broadcast_remove(subscriber);
    subscriber->kind->dismiss(subscriber, reason);
}

static bool deliver(struct subscriber *subscriber, const struct message *message) {
    if (subscriber->kind->deliver(subscriber, message)) return true;
    dismiss(subscriber, DG_TOO_SLOW);
    return false;
}

static bool deliver_and_free(struct subscriber *subscriber, struct message *message) {
    bool delivered = deliver(subscriber, message);
    free(message);
    return delivered;
}

/* One who is put out cannot ask for a result that went unacknowledged and was lost. */
void broadcast_dismiss(struct subscriber *subscriber, enum dg_error reason) {
    const struct broadcast *broadcast = subscriber->broadcast;
    if (broadcast && broadcast->ring.count && (reason == DG_ROOM_CLOSED || reason == DG_KICKED)) {
        int64_t seq = latest(subscriber->seq_reliable + 1, event_ring_at(&broadcast->ring, 0)->seq);
        for (const struct message *event; (event = event_ring_find(&broadcast->ring, seq)); seq++) {
            if (!deliver(subscriber, event)) return;
        }
    }
    dismiss(subscriber, reason);
}

static void take_snapshot(const struct broadcast *broadcast, struct dg_snapshot *snapshot) {
    int64_t now_ms = room_time_ms(broadcast);
    struct room_state state;
    state_unpack(broadcast->state, &state);
    snapshot->setup = *state.setup;
    dg_match_copy(&snapshot->match, &state.match);
    dg_match_set_time(&snapshot->match, now_ms);
    const struct message *hit = event_ring_find(&broadcast->ring, broadcast->hit_seq);
    if (!hit || now_ms >= hit->at_ms + hit->path_ms) return;
    struct dg_problem problem;
    snapshot->has_hit =
        dg_event_read(&snapshot->hit, DG_DIALECT_BINARY, hit->bytes, hit->length, &problem);
    snapshot->hit_elapsed_ms = (int32_t)latest(now_ms - hit->at_ms, 0);
}

static bool send_joined(struct subscriber *subscriber) {
    const struct broadcast *broadcast = subscriber->broadcast;
    const struct broadcaster *broadcaster = broadcast->broadcaster;
    const struct rooms_options *options = &broadcaster->options;
    const struct room_info *info = &broadcast->info;
    struct dg_joined joined = {.role = subscriber->player ? DG_ROLE_PLAYER : DG_ROLE_SPECTATOR,
                               .player = subscriber->player,
                               .epoch = info->epoch,
                               .is_public = info->plan.is_public,
                               .audience = broadcast->audience};
    if (subscriber->player) {
        DG_TEXT_COPY(joined.code, info->code);
        DG_TEXT_COPY(joined.token, subscriber->token);
        if (options->has_play_page)
            snprintf(joined.play_url, sizeof joined.play_url, "%s/play/%s", options->web_url,
                     info->code);
        dg_text_make_printable(joined.play_url);
    } else if (broadcaster->list_nodes) {
        joined.node_count = broadcaster->list_nodes(broadcaster->nodes_context, joined.nodes);
    }
    DG_TEXT_COPY(joined.watch_code, info->watch_code);
    snprintf(joined.watch_url, sizeof joined.watch_url, "%s/watch/%s", options->web_url,
             info->watch_code);
    dg_text_make_printable(joined.watch_url);
    DG_TEXT_COPY(joined.room_data, info->plan.data);
    take_snapshot(broadcast, &joined.snapshot);
    struct message *message = message_create(DG_REPLY_JOINED, &joined);
    message->seq = subscriber->seq_sent = subscriber->seq_reliable = joined.snapshot.match.seq;
    subscriber->unconfirmed = false;
    return deliver_and_free(subscriber, message);
}

static bool send_events(struct subscriber *subscriber, bool may_be_unreliable) {
    struct broadcast *broadcast = subscriber->broadcast;
    const struct subscriber_kind *kind = subscriber->kind;
    while (subscriber->seq_sent < broadcast->seq) {
        const struct message *event = event_ring_find(&broadcast->ring, ++subscriber->seq_sent);
        /* Players are served at once, so only a spectator in a vast audience can be outrun. */
        if (!event) return send_joined(subscriber);
        runtime_of(broadcast)->stats.deliveries += subscriber->player || subscriber->is_spectator;
        subscriber->unconfirmed = may_be_unreliable && event->may_be_unreliable &&
                                  kind->deliver_unreliably &&
                                  kind->deliver_unreliably(subscriber, event);
        if (subscriber->unconfirmed) continue;
        subscriber->seq_reliable += subscriber->seq_reliable == event->seq - 1;
        if (!deliver(subscriber, event)) return false;
    }
    return true;
}

static void send_what_is_owed(struct subscriber *subscriber) {
    const struct broadcast *broadcast = subscriber->broadcast;
    if (!send_events(subscriber, !subscriber->player || broadcast->audience < VAST_AUDIENCE))
        return;
    for (const struct transient *each = broadcast->transients; each; each = each->next) {
        const struct message *message = each->message;
        if (message->serial <= subscriber->last_transient) continue;
        subscriber->last_transient = message->serial;
        if (message->bytes[0] == DG_REPLY_MARK && !subscriber->unconfirmed) continue;
        if (!deliver(subscriber, message)) return;
    }
    if (broadcast->info.is_closed) broadcast_dismiss(subscriber, DG_ROOM_CLOSED);
}

bool broadcast_can_continue(const struct broadcast *broadcast, const struct dg_position *position) {
    const struct room_info *info = &broadcast->info;
    if (!position->known) return false;
    /* A spectator who comes to a mirror from another node may be a moment ahead of it. */
    if (position->epoch == info->epoch && position->seq >= broadcast->seq) {
        return position->seq == broadcast->seq || info->is_mirror;
    }
    return event_ring_continues(&broadcast->ring, position, info->epoch, info->previous_epoch);
}

/* A catch-up is queued all at once, so it must leave room in the backlog for what follows. */
static bool can_catch_up(const struct subscriber *subscriber, const struct dg_position *position) {
    const struct broadcast *broadcast = subscriber->broadcast;
    if (!broadcast_can_continue(broadcast, position)) return false;
    size_t bytes = 0, bytes_max = (size_t)runtime_of(broadcast)->limits.backlog_bytes_max / 4 * 3;
    const struct message *event;
    for (int64_t seq = position->seq + 1; (event = event_ring_find(&broadcast->ring, seq)); seq++) {
        size_t length = event->length;
        if (!subscriber->reads_binary) message_json(event, &length);
        bytes += length;
        if (bytes > bytes_max) return false;
    }
    return true;
}

static bool send_events_after(struct subscriber *subscriber, int64_t seq) {
    subscriber->seq_sent = subscriber->seq_reliable = seq;
    return send_events(subscriber, false);
}

static struct message *create_resumed(const struct broadcast *broadcast) {
    return message_create(
        DG_REPLY_RESUMED,
        &(struct dg_resumed){broadcast->info.epoch, broadcast->seq, room_time_ms(broadcast)});
}

static struct message *create_drain_notice(const struct runtime *runtime) {
    char text[DG_PROBLEM_BYTES];
    snprintf(text, sizeof text,
             "The server stops within %d s. No new match starts until it is back.",
             (int)((latest(runtime->drain_ends_ms - runtime->now_ms, 0) + 999) / 1000));
    return message_create(DG_REPLY_NOTICE, text);
}

void broadcast_admit(struct broadcast *broadcast, struct subscriber *subscriber,
                     const struct dg_position *position) {
    struct runtime *runtime = runtime_of(broadcast);
    broadcast_add(broadcast, subscriber);
    bool resumes = can_catch_up(subscriber, position);
    runtime->stats.resumes += resumes;
    bool stays = resumes ? deliver_and_free(subscriber, create_resumed(broadcast)) &&
                               send_events_after(subscriber, position->seq)
                         : send_joined(subscriber);
    if (stays && broadcast->info.is_closed) {
        broadcast_dismiss(subscriber, DG_ROOM_CLOSED);
    } else if (stays && runtime->draining && !broadcast->info.is_mirror) {
        deliver_and_free(subscriber, create_drain_notice(runtime));
    }
}

void room_repeat(struct subscriber *subscriber, int64_t seq) {
    const struct broadcast *broadcast = subscriber->broadcast;
    struct dg_position position = {true, broadcast->info.epoch, seq};
    if (can_catch_up(subscriber, &position) ? send_events_after(subscriber, seq)
                                            : send_joined(subscriber)) {
        deliver_and_free(subscriber, message_create(DG_REPLY_MARK, &broadcast->seq));
    }
}

/* ---- Everyone ---- */

static void free_transient(struct broadcast *broadcast, struct transient *transient) {
    DL_DELETE(broadcast->transients, transient);
    free(transient->message);
    free(transient);
}

/* Each one served goes to the end of the list, so spectators may come and go between slices. */
static int32_t serve_spectators(struct broadcast *broadcast, int32_t most) {
    int32_t served = 0;
    for (; served < most && broadcast->unserved > 0 && broadcast->spectators; served++) {
        struct subscriber *spectator = broadcast->spectators;
        DL_DELETE(broadcast->spectators, spectator);
        DL_APPEND(broadcast->spectators, spectator);
        broadcast->unserved--;
        send_what_is_owed(spectator);
    }
    if (broadcast->prev) DL_DELETE(broadcast->broadcaster->waiting, broadcast);
    broadcast->prev = NULL;
    if (broadcast->unserved > 0 && broadcast->spectators) {
        DL_APPEND(broadcast->broadcaster->waiting, broadcast);
    } else {
        while (broadcast->transients) free_transient(broadcast, broadcast->transients);
    }
    return served;
}

static void serve_all_spectators(struct broadcast *broadcast) {
    broadcast->unserved = broadcast->audience;
    serve_spectators(broadcast, broadcast->audience);
}

static void fan_out(struct broadcast *broadcast) {
    struct subscriber *player, *after;
    DL_FOREACH_SAFE(broadcast->players, player, after) send_what_is_owed(player);
    broadcast->unserved = broadcast->audience;
    serve_spectators(broadcast, broadcast->audience <= SMALL_AUDIENCE ? SMALL_AUDIENCE : 0);
}

void broadcaster_serve(struct broadcaster *broadcaster) {
    for (int32_t left = SLICE_SPECTATORS; left > 0 && broadcaster->waiting;) {
        left -= serve_spectators(broadcaster->waiting, left);
    }
}

void broadcast_remember(struct broadcast *broadcast, struct message *event) {
    if (event->bytes[0] == DG_EVENT_STARTED) broadcast->hit_seq = 0;
    if (event->path_ms) broadcast->hit_seq = event->seq;
    broadcast->seq = event->seq;
    event_ring_append(&broadcast->ring, event, event->at_ms - broadcast_kept_ms(broadcast));
}

/* When a mark must follow the event, or NEVER if the event is to be sent reliably. */
static int64_t mark_due_ms(const struct broadcast *broadcast, const struct message *event) {
    if (!event->opens_turn) return NEVER;
    const struct message *before = event_ring_find(&broadcast->ring, event->seq - 1);
    bool is_busy = before && event->at_ms - before->at_ms < BUSY_GAP_MS;
    bool is_vast = broadcast->audience >= VAST_AUDIENCE;
    if (!is_busy && !is_vast) return NEVER;
    int64_t now_ms = runtime_of(broadcast)->now_ms;
    if (!event->path_ms || event->landing_ms >= UNRELIABLE_LANDING_MS_MIN)
        return now_ms + MARK_DELAY_MS;
    return is_vast ? now_ms : NEVER;
}

void broadcast_publish(struct broadcast *broadcast, struct message *event) {
    assert(event->seq == broadcast->seq + 1);
    broadcast->mark_due_ms = mark_due_ms(broadcast, event);
    event->may_be_unreliable = broadcast->mark_due_ms != NEVER;
    broadcast_remember(broadcast, event);
    fan_out(broadcast);
}

/* Only an emote displaces an emote, and a mark a mark. A notice is never dropped. */
static void make_way_for(struct broadcast *broadcast, uint8_t type) {
    struct transient *oldest = NULL;
    int32_t alike = 0;
    for (struct transient *each = broadcast->transients; each; each = each->next) {
        if (each->message->bytes[0] == type && !alike++) oldest = each;
    }
    if (type == DG_REPLY_MARK ? alike > 0 : type == DG_REPLY_EMOTE && alike == EMOTES_KEPT) {
        free_transient(broadcast, oldest);
    } else if (alike == NOTICES_KEPT) {
        serve_all_spectators(broadcast);
    }
}

void broadcast_tell(struct broadcast *broadcast, struct message *transient) {
    make_way_for(broadcast, transient->bytes[0]);
    struct transient *added = must_allocate(sizeof *added);
    added->message = transient;
    DL_APPEND(broadcast->transients, added);
    fan_out(broadcast);
}

void broadcast_tell_epoch(struct broadcast *broadcast) {
    broadcast_tell(broadcast, create_resumed(broadcast));
}

void broadcast_tell_drain(struct broadcast *broadcast) {
    broadcast_tell(broadcast, create_drain_notice(runtime_of(broadcast)));
}

void broadcast_confirm(struct broadcast *broadcast) {
    int64_t now_ms = runtime_of(broadcast)->now_ms;
    if (now_ms < broadcast->mark_due_ms) return;
    /* Everyone gets the result before anyone gets its mark. */
    broadcast->mark_due_ms = broadcast->prev ? now_ms + 1 : NEVER;
    if (!broadcast->prev) broadcast_tell(broadcast, message_create(DG_REPLY_MARK, &broadcast->seq));
}

void broadcast_restart(struct broadcast *broadcast) {
    struct subscriber *spectator, *after;
    DL_FOREACH_SAFE(broadcast->spectators, spectator, after) send_joined(spectator);
}

void broadcast_close(struct broadcast *broadcast) {
    assert(broadcast->info.is_closed);
    fan_out(broadcast);
}

void broadcast_dismiss_spectators(struct broadcast *broadcast, enum dg_error reason) {
    serve_all_spectators(broadcast);
    while (broadcast->spectators) broadcast_dismiss(broadcast->spectators, reason);
}

void broadcast_free(struct broadcast *broadcast, enum dg_error reason) {
    broadcast_dismiss_spectators(broadcast, reason);
    while (broadcast->players) broadcast_dismiss(broadcast->players, reason);
    assert(!broadcast->prev && !broadcast->transients);
    relays_free(broadcast);
    event_ring_clear(&broadcast->ring);
    free(broadcast->state);
}
