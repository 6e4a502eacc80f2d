/* Advances the server just before the loop sleeps, and chooses how long that sleep may be. */
#include "server/daemon/event_loop.h"

#include "server/base/threads.h"
#include "server/base/timers.h"

#include <time.h>

int64_t pump_now_ms(const struct pump *pump) {
    return pump->unix_offset_ms + (int64_t)uv_now(pump->timer.loop);
}

static void judge_strain(struct pump *pump, uint64_t from_ns, uint64_t to_ns) {
    const struct server_stats *stats = &server_runtime(pump->server)->stats;
    strain_add(&pump->strain, from_ns, to_ns, stats->handshake_ns - pump->handshake_ns);
    pump->handshake_ns = stats->handshake_ns;
    server_set_overloaded(pump->server,
                          strain_is_too_high(&pump->strain, to_ns, stats->connections));
}

/* Waking late counts as part of the turn, so that a process which was paused shows it. The first
 * millisecond is only the timer's rounding. */
static void note_waking(struct pump *pump) {
    if (pump->woke_ns) return;
    uv_update_time(pump->timer.loop);
    int64_t now_ms = pump_now_ms(pump);
    uint64_t now_ns = pump->woke_ns = uv_hrtime();
    if (now_ms - 1 > pump->due_ms) {
        pump->woke_ns -= (uint64_t)(now_ms - 1 - pump->due_ms) * 1000000;
        if (pump->woke_ns < pump->slept_ns) pump->woke_ns = pump->slept_ns;
    }
    judge_strain(pump, pump->woke_ns, now_ns);
    pump->wall_offset_ms = clock_read_ms(CLOCK_REALTIME) - now_ms;
}

void pump_receive(void *context, struct datagram *datagrams, size_t count) {
    struct pump *pump = context;
    pump_catch_up(pump);
    net_receive(pump->net, datagrams, count, pump_now_ms(pump));
}

void pump_wake(void *context) {
    struct pump *pump = context;
    uv_async_send(&pump->wake);
}

void pump_catch_up(void *context) {
    struct pump *pump = context;
    note_waking(pump);
    server_set_time(pump->server, pump_now_ms(pump), pump_now_ms(pump) + pump->wall_offset_ms);
}

static void on_timer(uv_timer_t *timer) {
    struct pump *pump = timer->data;
    pump->timer_due_ms = NEVER;
}

/* While an idle handle is active, libuv polls without sleeping. */
static void on_idle(uv_idle_t *idle) {
    (void)idle;
}

/* Waking for a datagram costs more than most datagrams do. So when more are about to come, a turn
 * that ends early sleeps for a moment, and the next takes them all in one read,
 * one transaction and one send. A small server always answers at once. */
static void let_work_gather(struct pump *pump, int64_t now_ms, uint64_t turn_ns) {
    enum { RATE_WINDOW_MS = 100, DATAGRAMS_A_MS = 2, CONNECTIONS_MIN = 1000 };
    const struct net_stats *net = net_stats(pump->net);
    int64_t elapsed_ms = now_ms - pump->rate_since_ms;
    if (elapsed_ms >= RATE_WINDOW_MS) {
        pump->is_busy =
            net->datagrams_in - pump->rate_datagrams >= (uint64_t)elapsed_ms * DATAGRAMS_A_MS;
        pump->rate_datagrams = net->datagrams_in;
        pump->rate_since_ms = now_ms;
    }
    /* When a room's first acknowledgement is back this soon, the others are close behind it. */
    int32_t due = net->acknowledgements_due;
    bool more_are_coming = due > 1 && due < pump->acknowledgements_due;
    pump->acknowledgements_due = due;
    uint64_t pace_ns = pump->is_busy ? 2000000 : more_are_coming ? 1000000 : 0;
    if (net->links < CONNECTIONS_MIN || turn_ns >= pace_ns) return;
    nanosleep(&(struct timespec){.tv_nsec = (long)(pace_ns - turn_ns)}, NULL);
    uv_update_time(pump->timer.loop);
    pump->slept_ns += pace_ns - turn_ns;
}

static void on_prepare(uv_prepare_t *prepare) {
    struct pump *pump = prepare->data;
    pump_catch_up(pump);
    int64_t now_ms = pump_now_ms(pump);
    int64_t due_ms = pump->turning(pump->context, now_ms);
    due_ms = earliest(due_ms, server_advance(pump->server));
    if (due_ms <= now_ms)
        uv_idle_start(&pump->idle, on_idle);
    else
        uv_idle_stop(&pump->idle);

    if (due_ms <= now_ms || due_ms == NEVER) {
        uv_timer_stop(&pump->timer);
        pump->timer_due_ms = NEVER;
    } else if (due_ms != pump->timer_due_ms) {
        uv_timer_start(&pump->timer, on_timer, (uint64_t)(due_ms - now_ms), 0);
        pump->timer_due_ms = due_ms;
    }
    pump->turned(pump->context, due_ms > now_ms);
    uint64_t now_ns = uv_hrtime(), turn_ns = now_ns - pump->woke_ns;
    histogram_add(&pump->lag, turn_ns / 1000);
    judge_strain(pump, pump->woke_ns, now_ns);
    pump->woke_ns = 0;
    pump->slept_ns = now_ns;
    pump->due_ms = due_ms;
    if (due_ms > now_ms) let_work_gather(pump, now_ms, turn_ns);
}

void pump_init(struct pump *pump, uv_loop_t *loop) {
    struct timespec unix_time;
    clock_gettime(CLOCK_REALTIME, &unix_time);
    uv_update_time(loop);
    pump->unix_offset_ms =
        (int64_t)unix_time.tv_sec * 1000 + unix_time.tv_nsec / 1000000 - (int64_t)uv_now(loop);
    pump->timer_due_ms = pump->due_ms = NEVER;
    uv_prepare_init(loop, &pump->prepare);
    uv_timer_init(loop, &pump->timer);
    uv_idle_init(loop, &pump->idle);
    /* Waking the loop is enough, since every turn collects from the store. */
    uv_async_init(loop, &pump->wake, NULL);
    pump->prepare.data = pump->timer.data = pump;
}

void pump_start(struct pump *pump) {
    uv_prepare_start(&pump->prepare, on_prepare);
}
