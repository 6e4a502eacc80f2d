/* The whole game server, with no socket, loop or clock of its own, so that `dingerd` and a
 * simulated network drive the same code. Randomness comes from libsodium.
 *
 * `now_ms` is Unix time at start-up plus monotonic time since. After any other call here, or in
 * member.h or control.h, call server_advance before sleeping. */
#ifndef DG_SERVER_SERVER_H
#define DG_SERVER_SERVER_H

#include "proto/messages.h"
#include "server/catalog.h"
#include "server/histogram.h"
#include "server/net/net.h"
#include "server/store/store.h"

struct server;

/* A token bucket. */
struct rate {
    int32_t per_second, burst;
};

struct server_limits {
    int32_t members_max, rooms_max;
    int32_t backlog_bytes_max;    /* Unacknowledged, for each member. */
    int32_t absent_ms;            /* Silence after which a player's turns are skipped. */
    int32_t seat_hold_ms;         /* How long after that the seat is kept. */
    int32_t empty_room_ms;        /* How long a room made by a backend waits for a first player. */
    struct rate messages, emotes; /* For each connection. */
    int32_t address_connections_max;
    struct rate room_bytes; /* What a room may store beyond its turns. */
    struct rate address_handshakes, address_messages, address_rooms, address_events, address_bytes,
        address_guesses;
    struct dg_room_rules rules_max; /* The most that a host may choose. */
};

/* What it points to must outlive the server. */
struct server_options {
    struct server_limits limits;
    uint8_t secret_key[32];
    bool allow_json;
    const uint8_t *ticket_secret; /* If set, every seat needs a ticket. */
    size_t ticket_secret_length;
    const struct ip_range *trusted;
    size_t trusted_count;
    const char *web_url; /* With no closing slash; `watch_url` is this, /watch/ and a code. */
    uint64_t (*clock_ns)(void); /* For latency figures only; may be NULL. */
};

struct server_stats {
    int32_t rooms, matches_running, players, spectators, connections;
    uint64_t swings, events, deliveries, handshakes, resumes, matches_ended;
    uint64_t handshake_ns; /* Spent on key agreement. */
    uint64_t refusals[DG_ERROR_COUNT];
    struct histogram swing_to_send, commit;
};

struct server_options server_options_default(void);

/* Recovers every live room from the store, which like the catalog must outlive the server.
 * Picks a node prefix if the store has none. */
struct server *server_create(const struct server_options *options, const struct catalog *catalog,
                             struct store *store, struct net_output output, int64_t now_ms,
                             struct dg_problem *problem);
/* Tells nobody, like a crash. Call store_close first, since commits may be in flight. */
void server_destroy(struct server *server);

void server_receive(struct server *server, struct datagram *datagrams, size_t count,
                    int64_t now_ms);
/* Collects commits, runs timers, sends one slice of any large fan-out, and flushes. Returns when to
 * call it again at the latest: `now_ms` or earlier means after reading the socket, without
 * sleeping. Also call it after server_receive, and when the store wakes the loop. */
int64_t server_advance(struct server *server, int64_t now_ms);

/* For a caller of member.h or control.h that was woken by something other than the server. */
void server_set_time(struct server *server, int64_t now_ms);
/* The wall clock can be corrected at any time, so give it again before each call that may judge a
 * ticket or date a match. Until the first call, it is taken to agree with `now_ms`. */
void server_set_wall_clock(struct server *server, int64_t now_ms, int64_t unix_ms);
/* While the loop cannot keep up, newcomers are refused so that those who are here are served. */
void server_set_overloaded(struct server *server, bool overloaded);
bool server_is_overloaded(const struct server *server);

/* New matches use it. The old one may then be destroyed. */
void server_set_catalog(struct server *server, const struct catalog *catalog);

/* Refuses new rooms and matches, and tells every member how long the server will stay at most.
 * Drained is when `matches_running` reaches 0. */
void server_drain(struct server *server, int64_t within_ms);
bool server_is_draining(const struct server *server);
/* Dismisses everyone with `shutting_down` and admits nobody; rooms stay stored. Keep advancing for
 * a moment, until net_stats shows no links. */
void server_stop(struct server *server);

const struct server_stats *server_stats(const struct server *server);
const struct net_stats *server_net_stats(const struct server *server);

#endif
