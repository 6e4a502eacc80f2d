/* The load tool: what a run is to do, and what its processes share. docs/load-testing.md is the
 * guide.
 *
 * Swing k of a room is due at a time fixed in advance, and carries k as its `data`. So any member
 * in any process knows how late a result is, and which ones it never got. */
#ifndef DG_CLI_LOAD_H
#define DG_CLI_LOAD_H

#include "client-stub/cli/connection.h"
#include "client-stub/lib/address.h"
#include "server/base/histogram.h"

#include <netinet/in.h>
#include <stdatomic.h>

enum { LOAD_PROCESSES_MAX = 1024 };

/* Members are numbered in this order, and by room within each kind. */
enum load_kind { LOAD_PLAYER, LOAD_SPECTATOR, LOAD_VIEWER, LOAD_KINDS };

struct load_plan {
    int32_t rooms, each[LOAD_KINDS], members;
    int32_t swing_every_ms, grace_ms, verify_every;
    int32_t processes, team_processes; /* The first ones hold the players. */
    double seconds, ramp_seconds;
    double relays_per_second; /* In each room. */
    double churn_per_second, storm_every_seconds, storm_share;
    int32_t slow_spectators, slow_ms;

    struct connection connection, spectator_connection;
    struct dg_client_options player_client, spectator_client;
    struct dg_room_options room;
    struct option_texts sources;
    bool own_sockets; /* No bots share a port. */
    const char *web;
    struct dg_ip web_ip;
    uint16_t web_port;
    struct bot_tickets tickets;
    union dg_input *inputs; /* If there are none, each bot makes up its own. */
    size_t input_count;

    bool json;
    double p99_ms_max, latency_ms_max, lag_ms_max;
    int32_t lost_max;
};

#define LOAD_COUNTS(X)                                                                             \
    X(members)      /* Got in. */                                                                  \
    X(refused)      /* Did not, at first or after churn. */                                        \
    X(dropped)      /* Were put out. */                                                            \
    X(swings)       /* Were sent. */                                                               \
    X(deliveries)   /* One result reaching one member. */                                          \
    X(lost)         /* Were due and never came. */                                                 \
    X(out_of_order) /* Events. */                                                                  \
    X(verified)     /* Results flown again. */                                                     \
    X(desyncs)                                                                                     \
    X(matches)                                                                                     \
    X(reconnects)                                                                                  \
    X(churned)                                                                                     \
    X(slow_dropped)                                                                                \
    X(relays) /* Were sent. */                                                                     \
    X(relay_deliveries)

#define LOAD_COUNT_FIELD(name) int64_t name;
/* Written by one process. Others read it for progress, and for the report once it has ended. */
struct load_stats {
    LOAD_COUNTS(LOAD_COUNT_FIELD)
    int64_t errors[DG_ERROR_COUNT];
    int64_t sampled_results, sampled_bytes;
    int64_t read_lag_us_max; /* No datagram waited longer to be read. */
    struct histogram send_lag, latency[LOAD_KINDS];
};

enum load_room_state { LOAD_ROOM_PENDING, LOAD_ROOM_OPEN, LOAD_ROOM_FAILED };

struct load_room {
    atomic_int state;
    char code[DG_CODE_BYTES], watch_code[DG_CODE_BYTES];
    /* Only for the process that holds the room's players. */
    int32_t players_settled, next_swing, pending_turn;
};

enum load_phase { LOAD_JOINING, LOAD_PLAYING, LOAD_LEAVING };

/* In memory that all the processes share. */
struct load_shared {
    atomic_int phase;
    atomic_int settled;         /* Members whose first attempt to join is over. */
    atomic_int finished;        /* Processes that wait for no more results. */
    _Atomic int64_t end_us;     /* Brought forward by Ctrl-C. */
    int64_t begun_us, start_us; /* Of joining, and of play. */
    int64_t joining_us;
    atomic_bool has_error, crashed;
    struct dg_client_error first_error;
    struct load_room *rooms;
    struct load_stats *stats; /* By process. */
};

/* IPv6 has only one loopback address. */
static inline bool load_has_many_sources(const struct connection *connection) {
    return connection->is_loopback && *connection->server != '[';
}

static inline int64_t load_due_us(const struct load_plan *plan, const struct load_shared *shared,
                                  int32_t room, int64_t swing) {
    int64_t every_us = plan->swing_every_ms * 1000LL;
    if (!every_us) return INT64_MAX;
    return shared->start_us + every_us * room / plan->rooms + every_us * swing;
}

/* How many of a room's swings are due before a time. */
static inline int32_t load_due_before(const struct load_plan *plan,
                                      const struct load_shared *shared, int32_t room,
                                      int64_t time_us) {
    int64_t every_us = plan->swing_every_ms * 1000LL;
    if (!every_us) return 0;
    int64_t span_us = time_us - load_due_us(plan, shared, room, 0);
    return span_us <= 0 ? 0 : (int32_t)((span_us - 1) / every_us + 1);
}

/* Reads the command line and the files that it names. Exits if any is wrong. */
void load_plan_read(struct load_plan *plan, int argc, char **argv);

void load_report_progress(const struct load_plan *plan, const struct load_shared *shared);
/* Prints the outcome, and returns the exit status. */
int load_report(const struct load_plan *plan, const struct load_shared *shared);

#endif
