/* A simulated network: the real server, store, both transports and libdinger in one process, on a
 * virtual clock. Everything that happens follows from one seed. There is one world at a time. */
#ifndef DG_TESTS_SIMNET_WORLD_H
#define DG_TESTS_SIMNET_WORLD_H

#include "dinger/client.h"
#include "server/session/server.h"
#include "server/transport/enet/net.h"
#include "server/transport/websocket/websockets.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/fake_tcp.h"
#include "tests/support/scratch.h"

enum {
    WORLD_ACTORS_MAX = 160,
    WORLD_STATIONS_MAX = 4,
    WORLD_REQUEST_BYTES = 512,
    WORLD_FIRST_PORT = 7420, /* Of station 0, which is the real server if there is one. */
};

struct letter {
    struct letter *prev, *next;
    int64_t due_ms;
    bool is_upward; /* From a client. */
    struct actor *actor;
    struct address client;
    int32_t station;
    size_t length;
    uint8_t bytes[];
};

/* What the network does to each datagram. It makes a TCP segment late instead of losing it. */
struct weather {
    int32_t loss_percent, duplicate_percent;
    int32_t delay_ms, jitter_ms; /* Jitter is what reorders. */
    int32_t straggler_percent;   /* These come up to three seconds late. */
};

/* Whatever listens on a port. All zero is a machine that is down. */
struct station {
    void *context;
    void (*receive)(void *context, struct datagram *datagram);
    int64_t (*advance)(void *context); /* Returns when it is next due. */
    int64_t due_ms;
};

/* What an actor was handed: an event, or the match in a snapshot. */
struct sighting {
    bool is_snapshot;
    int64_t seq, at_ms;
    uint64_t digest;
};

/* A game that runs libdinger. */
struct actor {
    struct world *world;
    struct dg_client *client; /* NULL once it is killed. */
    int32_t index;
    bool json;

    /* A test may set these. */
    int64_t clock_skew_ms;
    int64_t frozen_until_ms;
    bool deaf, mute;      /* Nothing gets to it, or from it. */
    bool blocks_udp;      /* Its datagrams are lost both ways. */
    bool plays;           /* Takes its turns by itself, */
    int32_t think_ms_max; /* after up to this long. */
    /* Called for each event, after the records below are made. */
    void (*on_event)(struct actor *actor, const struct dg_client_event *event);

    int32_t counts[DG_CLIENT_FINAL + 1]; /* By type of event. */
    struct dg_client_event last[DG_CLIENT_FINAL + 1];
    int64_t last_ms[DG_CLIENT_FINAL + 1];
    int32_t forfeits_seen;
    struct sighting *sightings;
    size_t sighting_count;
    int32_t datagrams_sent, loose_received, websocket_results;

    struct address address;
    int descriptor; /* Of its UDP socket, or -1. */
    struct letter *inbox;
    int64_t due_ms, input_ms;
};

/* The store's events as they stood at some moment. */
struct history {
    int64_t count;
    struct dg_event **events;
};

struct world {
    uint64_t seed, random;
    int64_t now_ms;
    struct weather weather;
    /* A test's own rule, which may also alter the datagram. */
    bool (*loses)(struct world *world, struct letter *letter);
    void *context;             /* The test's own. */
    struct dg_problem failure; /* The first thing that went wrong, or empty. */
    uint64_t trace;            /* A digest of every datagram and its time. */

    struct letter *in_flight;
    struct hook_route route;
    struct stream *streams;
    int streams_made;
    struct tcp_route tcp_route;
    char last_upgrade[WORLD_REQUEST_BYTES]; /* The latest HTTP request to reach the server. */
    struct station stations[WORLD_STATIONS_MAX];
    struct actor *actors[WORLD_ACTORS_MAX], *running;
    int32_t actor_count;
    uint16_t last_port;
    /* Actors made from now on share one address, and take the lowest port that none is using. */
    bool behind_nat;
    int32_t ports_reused;

    /* The real server. */
    struct server_options options;
    int64_t server_skew_ms; /* Change it only while the server is down. */
    int64_t wall_skew_ms;   /* Its wall clock, less its own. This may change at any time. */
    char folder[SCRATCH_PATH_BYTES];
    struct catalog *catalog;
    struct store *store;
    struct server *server;
    struct net *net;
    struct websockets *websockets;
    struct history *lost_histories; /* What stood before each power cut or restore. */
    int32_t lost_history_count;
};

/* ---- world.c ---- */

/* The network starts with a steady delay and no loss. */
struct world *world_create(uint64_t seed);
void world_destroy(struct world *world);
int32_t world_draw(struct world *world, int32_t bound);
bool world_chance(struct world *world, int32_t percent);
uint64_t world_digest(const uint8_t *bytes, size_t length);
/* Records the first failure, with the seed and the time. Returns false. */
bool world_fail(struct world *world, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Runs the next instant in which anything is due, if it is no later than `until_ms`. Otherwise
 * moves the clock there and returns false. */
bool world_step(struct world *world, int64_t until_ms);
void world_run(struct world *world, int64_t duration_ms);
/* Where a station sends its datagrams. */
void world_send_down(struct world *world, int32_t station, const struct datagram *datagrams,
                     size_t count);

/* Runs until the condition holds or the time is up. */
#define WORLD_AWAIT(world, within_ms, condition)                                                   \
    for (int64_t until_ms = (world)->now_ms + (within_ms);                                         \
         !(condition) && world_step(world, until_ms);)                                             \
    continue

/* ---- streams.c: TCP, to the real server's port alone ---- */

void streams_start(struct world *world);
struct websockets_output streams_output(struct world *world);
int64_t streams_due_ms(const struct world *world);
void streams_run(struct world *world);
/* The far ends of this actor's connections forget them, or of all if it is NULL. Neither end is
 * told until it next sends. */
void streams_sever(struct world *world, const struct actor *actor);
void streams_destroy(struct world *world);

/* ---- actor.c ---- */

/* Seeded, named, and on UDP alone. */
struct dg_client_options actor_options(struct world *world);
/* `options` may be NULL. */
struct actor *actor_create(struct world *world, const struct dg_client_options *options);
/* For a request: sets the client's clock, and has it polled soon after. */
struct dg_client *actor_client(struct actor *actor);
const struct dg_match *actor_match(const struct actor *actor);
const struct dg_seat *actor_seat(const struct actor *actor);
bool actor_is_joined(const struct actor *actor);
/* Gives a bot's input, and returns what libdinger said. */
int32_t actor_play(struct actor *actor);
/* NULL if nobody listens there. */
struct actor *actor_at(const struct world *world, const struct address *address);
/* As a NAT does: the client cannot tell. */
void actor_change_address(struct actor *actor);
/* The program ends without a word. */
void actor_kill(struct actor *actor);
void actor_destroy(struct actor *actor);
void actor_empty_inbox(struct actor *actor);
void actor_poll(struct actor *actor);

/* ---- machine.c: the real server's ---- */

void machine_start(struct world *world);
void machine_crash(struct world *world);
/* As on a second signal: tells the clients, and then exits. */
void machine_stop(struct world *world);
/* Runs for `tail_ms`, and then crashes and loses all that was stored in that time. */
void machine_lose_tail(struct world *world, int32_t tail_ms);
/* The same, with the audit told that those events may be gone. */
void machine_cut_power(struct world *world, int32_t tail_ms);
void machine_back_up(struct world *world);
/* Crashes, and puts the last backup in place. */
void machine_restore(struct world *world);
int64_t machine_unix_ms(const struct world *world);
/* Every write fails for this long. */
void machine_fill_disk(struct world *world, int32_t duration_ms);
/* Sets the server's clock, for input that follows at once. Returns the time on it. */
int64_t machine_wake(struct world *world);
/* For an operator's call: brings the server's clock up to date, and has it advanced afterwards. */
struct server *machine_server(struct world *world);
struct room *machine_room(struct world *world, const char *code);
void machine_destroy(struct world *world);

/* ---- audit.c ---- */

uint64_t audit_event_digest(const struct dg_event *event, bool json);
uint64_t audit_match_digest(const struct dg_match *match);
/* Of the world's only room. */
struct history audit_read_store(struct world *world);
void audit_free_history(struct history *history);
/* Checks that the store counts each turn once, that all each actor saw is in the store, in order
 * and with no gap, and that those still in the room have seen it to its end. */
bool audit(struct world *world);

#endif
