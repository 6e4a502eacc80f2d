/* Drives the server from the libuv loop. It has no tick: it wakes for a datagram, for the store,
 * or at the time that the server asked for. */
#ifndef DG_SERVER_PUMP_H
#define DG_SERVER_PUMP_H

#include "server/daemon/overload.h"
#include "server/session/server.h"
#include "server/transport/enet/net.h"

#include <uv.h>

struct pump {
    struct server *server; /* Set these five before pump_start. */
    struct net *net;
    /* Called before the server advances. Returns when it next has work. */
    int64_t (*turning)(void *context, int64_t now_ms);
    /* Called at the end of each turn. `is_settled` means that no fan-out is under way. */
    void (*turned)(void *context, bool is_settled);
    void *context;
    struct histogram lag;

    uv_prepare_t prepare;
    uv_timer_t timer;
    uv_idle_t idle;
    uv_async_t wake;
    int64_t unix_offset_ms, wall_offset_ms, timer_due_ms, due_ms;
    uint64_t woke_ns, slept_ns, handshake_ns;
    int32_t acknowledgements_due; /* After the last turn. */
    bool is_busy; /* Datagrams came fast in the last window, which began with these two. */
    int64_t rate_since_ms;
    uint64_t rate_datagrams;
    struct strain strain;
};

/* Its handles close with the loop's. */
void pump_init(struct pump *pump, uv_loop_t *loop);
void pump_start(struct pump *pump);
int64_t pump_now_ms(const struct pump *pump);

/* Each takes the pump as its context. */
void pump_receive(void *context, struct datagram *datagrams, size_t count);
/* From any thread. */
void pump_wake(void *context);
/* The server knows only the time of its last call, which may be long ago. Call this before
 * asking anything of it from another source of events. */
void pump_catch_up(void *context);

#endif
