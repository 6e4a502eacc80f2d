/* The whole game server, with no socket, loop or clock of its own, so that `dingerd` and a
 * simulated network drive the same code. Randomness comes from libsodium.
 *
 * Set the time before any call into the server or its parts, and call server_advance after it. */
#ifndef DG_SERVER_SERVER_H
#define DG_SERVER_SERVER_H

#include "server/session/session.h"

struct server;

/* What it points to must outlive the server. */
struct server_options {
    struct server_limits limits;
    uint8_t secret_key[DG_KEY_BYTES];
    bool allow_json, has_play_page;
    const uint8_t *ticket_secret; /* If set, every seat needs a ticket. */
    size_t ticket_secret_length;
    const struct ip_range *trusted;
    size_t trusted_count;
    const char *web_url; /* With no closing slash. Its text may change while the server runs. */
    uint64_t (*clock_ns)(void); /* For latency figures only. */
};

struct server_options server_options_default(void);

/* Recovers every live room from the store, which like the catalog must outlive the server.
 * Picks a node prefix if the store has none. */
struct server *server_create(const struct server_options *options, const struct catalog *catalog,
                             struct store *store, int64_t now_ms, struct dg_problem *problem);
/* Tells nobody, like a crash. Close the store first, since commits may be in flight. */
void server_destroy(struct server *server);
/* A transport is made with the sessions' handler, and must outlive the server. */
void server_add_transport(struct server *server, struct transport transport);

/* `now_ms` is Unix time at start-up plus monotonic time since. `unix_ms` is the wall clock, which
 * can be corrected at any time; it judges tickets and dates matches. */
void server_set_time(struct server *server, int64_t now_ms, int64_t unix_ms);
/* Collects commits, runs timers, sends one slice of any large fan-out, and flushes. Returns when to
 * call it again at the latest: the time now means after reading the sockets, without sleeping.
 * Also call it when the store wakes the loop. */
int64_t server_advance(struct server *server);

/* While the loop cannot keep up, newcomers are refused so that those who are here are served. */
void server_set_overloaded(struct server *server, bool overloaded);
/* Refuses new rooms and matches, and tells every member how long the server will stay at most.
 * It has drained when `matches_running` reaches 0. */
void server_drain(struct server *server, int64_t within_ms);
/* Dismisses everyone with `shutting_down` and admits nobody; rooms stay stored. Keep advancing for
 * a moment, until the transports have said goodbye. */
void server_stop(struct server *server);

/* Its parts, which last as long as it does. */
const struct runtime *server_runtime(const struct server *server);
struct limiters *server_limiters(const struct server *server);
struct rooms *server_rooms(const struct server *server);
struct directory *server_directory(const struct server *server);
struct admission *server_admission(struct server *server);
struct sessions *server_sessions(const struct server *server);

#endif
