/* One process of a load run, and its members. */
#ifndef DG_CLI_LOAD_WORKER_H
#define DG_CLI_LOAD_WORKER_H

#include "client-stub/cli/load/load.h"
#include "client-stub/cli/load/load_ports.h"
#include "server/base/timers.h"

enum member_state { MEMBER_WAITING, MEMBER_JOINING, MEMBER_IN, MEMBER_LEAVING, MEMBER_GONE };

struct load_member {
    struct dg_client *client; /* A web viewer has none. */
    struct timer wake, act;   /* In microseconds, so that rooms do not swing in bunches. */
    int64_t seq;
    int64_t turn_known_us; /* Only a delay after this time counts as the tool's own lag. */
    int64_t arrived_us; /* Of its last datagram on a shared port, or of what its WebSocket held. */
    int32_t number, room;
    int32_t first_swing, next_swing; /* The results that it is owed. */
    int socket;
    uint8_t kind, state;
    bool is_host, is_slow, shares_port, verifies, has_settled, is_starting;
    /* Of a web viewer. */
    bool has_asked;
    char *partial_line;
    size_t partial_length;
};

struct load_worker {
    const struct load_plan *plan;
    struct load_shared *shared;
    struct load_stats *stats;
    struct load_member *members;
    int32_t count;
    int32_t sharing;    /* Bots on shared ports. */
    int32_t in_transit; /* Joining or leaving. */
    int epoll;
    struct timers wakes, acts;
    enum load_phase phase;
};

/* Runs members `first` to `end` until the run is over. Calls `tick`, if any, every few ms. */
void load_worker_run(const struct load_plan *plan, struct load_shared *shared, int32_t process,
                     int32_t first, int32_t end,
                     void (*tick)(const struct load_plan *plan, struct load_shared *shared));

/* Accounting, which is the same for every kind of member. */
void load_member_set_state(struct load_worker *worker, struct load_member *member,
                           enum member_state state);
void load_member_joined(struct load_worker *worker, struct load_member *member, int64_t seq);
void load_member_failed(struct load_worker *worker, struct load_member *member,
                        const struct dg_client_error *error);
void load_member_saw_event(struct load_worker *worker, struct load_member *member, int64_t seq);
void load_member_got_result(struct load_worker *worker, struct load_member *member,
                            const char *data, int64_t arrived_us);
void load_member_note_error(struct load_worker *worker, const struct dg_client_error *error);
int32_t load_member_results_owed(const struct load_worker *worker,
                                 const struct load_member *member);
/* NULL if the system should choose. */
const char *load_member_source(const struct load_plan *plan, const struct load_member *member,
                               char text[INET_ADDRSTRLEN]);
/* As recv on a member's TCP socket, with the time at which the last of the bytes reached it. */
ssize_t load_member_receive(const struct load_member *member, void *bytes, size_t length, int flags,
                            int64_t *arrived_us);
/* The steady clock's time at one of the kernel's wall-clock time stamps. */
int64_t load_stamp_us(const struct timespec *stamp);

/* Players and spectators, on libdinger. */
void load_bot_join(struct load_worker *worker, struct load_member *bot);
void load_bot_service(struct load_worker *worker, struct load_member *bot);
/* Swings or starts a match if that is due, or sets `act` for when it will be. */
void load_bot_act(struct load_worker *worker, struct load_member *bot);
void load_bot_relay(struct load_worker *worker, struct load_member *bot);
void load_bot_leave(struct load_worker *worker, struct load_member *bot);

/* Web viewers, on server-sent events. */
void load_viewer_join(struct load_worker *worker, struct load_member *viewer);
void load_viewer_service(struct load_worker *worker, struct load_member *viewer);
void load_viewer_close(struct load_member *viewer);

#endif
