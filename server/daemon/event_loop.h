/* Drives the server from the libuv loop. It has no tick: it wakes for a datagram, for the store,
 * or at the time that the server asked for. */
#ifndef DG_SERVER_EVENT_LOOP_H
#define DG_SERVER_EVENT_LOOP_H

#include "server/daemon/overload.h"
#include "server/session/server.h"
#include "server/transport/enet/udp.h"
#include "server/transport/websocket/sockets.h"

#include <stdatomic.h>
#include <uv.h>

struct event_loop {
    struct server *server; /* Set these seven before event_loop_start. */
    struct net *net;
    struct udp *udp;
    struct sockets *sockets;
    /* Called before the server advances. Returns when it next has work. */
    int64_t (*before_turn)(void *context, int64_t now_ms);
    /* Called at the end of each turn. `is_settled` means that no fan-out is under way. */
    void (*after_turn)(void *context, bool is_settled);
    void *context;
    struct histogram lag;

    uv_prepare_t prepare;
    uv_timer_t timer;
    uv_idle_t idle;
    uv_async_t wake;
    uv_poll_t pause_poll;
    int pause_timer; /* A timerfd, since libuv's timers count whole milliseconds. */
    atomic_bool is_paused;
    bool pause_was_idle; /* Nothing came during the pause that has just ended. */
    int64_t unix_offset_ms, wall_offset_ms, timer_due_ms, due_ms;
    uint64_t woke_ns, slept_ns, pause_end_ns, handshake_ns;
    bool is_busy; /* Input came fast in the last window, which began with these two. */
    int64_t rate_since_ms;
    uint64_t rate_inputs;
    struct overload overload;
};

/* The caller closes its handles with the rest of the loop's, and then calls event_loop_free. */
void event_loop_init(struct event_loop *events, uv_loop_t *loop);
void event_loop_free(struct event_loop *events);
void event_loop_start(struct event_loop *events);
/* Unix time at start-up, plus the monotonic time since. */
int64_t event_loop_now_ms(const struct event_loop *events);

/* Each takes the event loop as its context. */
void event_loop_receive(void *context, struct datagram *datagrams, size_t count);
/* Makes sure that another turn follows. Any thread may call it. */
void event_loop_wake(void *context);
/* The server knows only the time of its last call, which may be long ago. Call this before
 * asking anything of it from another source of events. */
void event_loop_catch_up(void *context);

#endif
