#include "server/room/relays.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <utlist.h>

enum {
    /* Copies for listeners in one turn of the loop: about a fifth of a millisecond. */
    SLICE_COPIES = 64,
    /* So few listeners are served with the players, and so miss nothing. */
    FEW_LISTENERS = 16,
    /* Until someone who is behind, or a limit that is used up, is tried again. */
    RETRY_MS = 25,
    /* A core that is full belongs to results, so players are served only this often. */
    OVERLOADED_RETRY_MS = 1000,
    KEPT_MS = 30000,
};

struct kept_relay {
    struct message *message;
    int32_t player, to;
    int64_t expires_ms;
    struct kept_relay *prev, *next;
};

struct relays {
    struct broadcast *broadcast;
    struct kept_relay *kept;      /* Oldest first. */
    struct subscriber *listeners; /* Next to be served first. */
    int32_t listener_count, unserved;
    bool player_is_behind, listener_is_behind;
    struct bucket copies;
    struct timer timer;
    void (*tell)(void *context);
    void *context;
};

static struct runtime *runtime_of(const struct relays *relays) {
    return relays->broadcast->broadcaster->options.runtime;
}

static struct relays *relays_of(struct broadcast *broadcast) {
    if (!broadcast->relays) {
        broadcast->relays = must_allocate(sizeof *broadcast->relays);
        broadcast->relays->broadcast = broadcast;
    }
    return broadcast->relays;
}

static void forget(struct relays *relays, struct kept_relay *kept) {
    assert(kept != relays->kept || kept->prev == kept || kept->next); /* For the analyser. */
    DL_DELETE(relays->kept, kept);
    free(kept->message);
    free(kept);
}

static void forget_expired(struct relays *relays, int64_t now_ms) {
    while (relays->kept && relays->kept->expires_ms <= now_ms) forget(relays, relays->kept);
}

/* ---- Who listens ---- */

static bool is_listener(const struct subscriber *subscriber) {
    return subscriber->is_spectator && subscriber->wants_relays;
}

void relays_add_subscriber(struct subscriber *subscriber) {
    subscriber->last_relay = message_last_serial();
    if (!is_listener(subscriber)) return;
    struct relays *relays = relays_of(subscriber->broadcast);
    DL_APPEND2(relays->listeners, subscriber, prev_listener, next_listener);
    if (!relays->listener_count++ && relays->tell) relays->tell(relays->context);
}

void relays_remove_subscriber(struct subscriber *subscriber) {
    if (!is_listener(subscriber)) return;
    struct relays *relays = subscriber->broadcast->relays;
    DL_DELETE2(relays->listeners, subscriber, prev_listener, next_listener);
    relays->unserved = (int32_t)earliest(relays->unserved, --relays->listener_count);
}

void relays_notice_listeners(struct broadcast *broadcast, void (*tell)(void *context),
                             void *context) {
    relays_of(broadcast)->tell = tell;
    broadcast->relays->context = context;
}

bool relays_have_listeners(const struct broadcast *broadcast) {
    return broadcast->relays && broadcast->relays->listeners;
}

void relays_free(struct broadcast *broadcast) {
    struct relays *relays = broadcast->relays;
    if (!relays) return;
    assert(!relays->listeners);
    forget_expired(relays, NEVER);
    timers_set(&broadcast->broadcaster->relay_timers, &relays->timer, NEVER);
    free(relays);
}

/* ---- Sending ---- */

static bool is_for(const struct kept_relay *kept, const struct subscriber *subscriber) {
    if (!subscriber->player) return subscriber->wants_relays && !kept->to;
    return subscriber->player != kept->player && (!kept->to || kept->to == subscriber->player);
}

/* Returns whether it has them all. Adds what it sent to `copies`. */
static bool send_what_is_owed(const struct relays *relays, struct subscriber *subscriber,
                              int32_t *copies) {
    if (subscriber->seq_sent < relays->broadcast->seq) return false;
    for (const struct kept_relay *kept = relays->kept; kept; kept = kept->next) {
        if (kept->message->serial <= subscriber->last_relay || !is_for(kept, subscriber)) continue;
        if (!subscriber->kind->deliver_relay(subscriber, kept->message)) return false;
        subscriber->last_relay = kept->message->serial;
        runtime_of(relays)->stats.relay_deliveries +=
            subscriber->player || subscriber->is_spectator;
        ++*copies;
    }
    return true;
}

static int32_t serve_players(struct relays *relays) {
    int32_t copies = 0;
    relays->player_is_behind = false;
    for (struct subscriber *each = relays->broadcast->players; each; each = each->next)
        relays->player_is_behind |= !send_what_is_owed(relays, each, &copies);
    return copies;
}

static bool may_serve_listeners(const struct relays *relays) {
    const struct runtime *runtime = runtime_of(relays);
    return !runtime->overloaded &&
           bucket_has(&relays->copies, runtime->limits.room_relays, runtime->now_ms) &&
           bucket_has(&relays->broadcast->broadcaster->audience_relays,
                      runtime->limits.audience_relays, runtime->now_ms);
}

/* A listener's own address pays, which holds on any node. It pays only from the upper half of its
 * limit, and the rest is left for its players. A look at one who takes nothing costs the room a
 * copy too, so that the work is bounded either way. Returns the cost. */
static int32_t serve_listener(struct relays *relays, struct subscriber *listener) {
    const struct runtime *runtime = runtime_of(relays);
    int32_t copies = 0;
    relays->listener_is_behind |= !limiter_has(listener->limiter, LIMIT_RELAYS, 1, RESERVE_HALF) ||
                                  !send_what_is_owed(relays, listener, &copies);
    limiter_charge(listener->limiter, LIMIT_RELAYS, copies, RESERVE_NONE);
    int32_t cost = (int32_t)latest(copies, 1);
    bucket_charge(&relays->copies, runtime->limits.room_relays, cost, runtime->now_ms);
    if (copies) {
        bucket_charge(&relays->broadcast->broadcaster->audience_relays,
                      runtime->limits.audience_relays, copies, runtime->now_ms);
    }
    return cost;
}

/* Each one served goes to the end of the list, so all get their turn however slowly it comes. */
static int32_t serve_listeners(struct relays *relays, int32_t most) {
    int32_t spent = 0;
    while (spent < most && relays->unserved && may_serve_listeners(relays)) {
        struct subscriber *listener = relays->listeners;
        DL_DELETE2(relays->listeners, listener, prev_listener, next_listener);
        DL_APPEND2(relays->listeners, listener, prev_listener, next_listener);
        relays->unserved--;
        spent += serve_listener(relays, listener);
    }
    return spent;
}

static void begin_round(struct relays *relays) {
    relays->unserved = relays->listener_count;
    relays->listener_is_behind = false;
}

static void schedule(struct relays *relays) {
    int64_t now_ms = runtime_of(relays)->now_ms, due_ms = NEVER;
    int32_t retry_ms = runtime_of(relays)->overloaded ? OVERLOADED_RETRY_MS : RETRY_MS;
    bool is_owed = relays->unserved || relays->player_is_behind || relays->listener_is_behind;
    forget_expired(relays, is_owed ? now_ms : NEVER);
    if (relays->kept) {
        due_ms = relays->unserved && may_serve_listeners(relays) ? now_ms : now_ms + retry_ms;
        /* A steady flow of relays must not keep putting it off. */
        if (relays->timer.position) due_ms = earliest(due_ms, relays->timer.at_ms);
    } else {
        relays->unserved = 0;
        relays->player_is_behind = relays->listener_is_behind = false;
    }
    timers_set(&relays->broadcast->broadcaster->relay_timers, &relays->timer, due_ms);
}

static bool is_present(const struct broadcast *broadcast, int32_t player) {
    const struct subscriber *each = broadcast->players;
    while (each && each->player != player) each = each->next;
    return each != NULL;
}

void relays_pass(struct broadcast *broadcast, const struct dg_relay *relay) {
    /* One is kept for each `to`, so made-up ids would make the list as long as a sender liked. */
    if (relay->to && !is_present(broadcast, relay->to)) return;
    struct relays *relays = relays_of(broadcast);
    struct kept_relay *kept = relays->kept;
    while (kept && (kept->player != relay->player || kept->to != relay->to)) kept = kept->next;
    if (kept) forget(relays, kept);
    kept = must_allocate(sizeof *kept);
    *kept = (struct kept_relay){message_create(DG_REPLY_RELAY, relay), relay->player, relay->to,
                                runtime_of(relays)->now_ms + KEPT_MS};
    DL_APPEND(relays->kept, kept);
    relays->player_is_behind = true;
    if (!runtime_of(relays)->overloaded) serve_players(relays);
    if (!relay->to) begin_round(relays);
    if (relays->listener_count <= FEW_LISTENERS) serve_listeners(relays, SLICE_COPIES);
    schedule(relays);
}

void relays_serve(struct broadcaster *broadcaster) {
    int64_t now_ms = broadcaster->options.runtime->now_ms;
    struct timer *due;
    for (int32_t left = SLICE_COPIES;
         left > 0 && (due = timers_take_due(&broadcaster->relay_timers, now_ms)); left--) {
        struct relays *relays = CONTAINER_OF(due, struct relays, timer);
        if (relays->player_is_behind) left -= serve_players(relays);
        if (!relays->unserved && relays->listener_is_behind) begin_round(relays);
        left -= serve_listeners(relays, left);
        schedule(relays);
    }
}
