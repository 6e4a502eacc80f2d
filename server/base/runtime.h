/* What every part of a running server reads: its limits, the time, and whether it is winding down.
 * The server owns it. The parts below change only `stats`. */
#ifndef DG_SERVER_RUNTIME_H
#define DG_SERVER_RUNTIME_H

#include "dinger/game.h"
#include "server/base/bucket.h"
#include "server/base/codes.h"
#include "server/base/histogram.h"

struct server_limits {
    int32_t members_max, rooms_max;
    int32_t backlog_bytes_max; /* Unacknowledged, for each member. */
    int32_t absent_ms;         /* Silence after which a player's turns are skipped. */
    int32_t seat_hold_ms;      /* How long after that the seat is kept. */
    int32_t empty_room_ms;     /* How long a room made by a backend waits for a first player. */
    struct rate messages, emotes, relays; /* For each connection. */
    /* Copies of relays for one room's spectators, and for all the server's. */
    struct rate room_relays, audience_relays;
    struct rate room_bytes; /* What a room may store beyond its turns. */
    int32_t address_connections_max;
    struct rate address_handshakes, address_messages, address_rooms, address_events, address_bytes,
        address_guesses, address_deliveries, address_relays;
    struct dg_room_rules rules_max; /* The most that a host may choose. */
};

struct server_stats {
    int32_t rooms, matches_running, seats, players, spectators, connections;
    uint64_t swings, events, deliveries, handshakes, resumes, matches_ended;
    uint64_t relays, relay_deliveries, relays_limited;
    uint64_t handshake_ns; /* Spent on key agreement. */
    uint64_t refusals[DG_ERROR_COUNT];
    struct histogram swing_to_send, commit;
};

struct runtime {
    int64_t now_ms;         /* Unix time at start-up, plus monotonic time since. */
    int64_t wall_offset_ms; /* The wall clock, less `now_ms`. */
    /* When a message that is read now may have arrived. That is `now_ms`, except after a stall,
     * until the socket has been read at `caught_up_ms`. */
    int64_t arrival_ms, caught_up_ms;
    int64_t drain_ends_ms;
    uint64_t (*clock_ns)(void); /* For latency figures only. */
    bool overloaded, draining, stopping;
    uint8_t digest_key[DIGEST_KEY_BYTES]; /* Random, so that no client can flood a hash table. */
    struct server_limits limits;
    struct server_stats stats;
};

static inline int64_t runtime_unix_ms(const struct runtime *runtime) {
    return runtime->now_ms + runtime->wall_offset_ms;
}

static inline int32_t runtime_members(const struct runtime *runtime) {
    return runtime->stats.seats + runtime->stats.spectators;
}

#endif
