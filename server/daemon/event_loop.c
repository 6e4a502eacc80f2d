/* Advances the server just before the loop sleeps, and chooses how long that sleep may be. */
#include "server/daemon/event_loop.h"

#include "server/base/clock.h"
#include "server/base/timers.h"

#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

int64_t event_loop_now_ms(const struct event_loop *events) {
    return events->unix_offset_ms + (int64_t)uv_now(events->timer.loop);
}

static void update_overload(struct event_loop *events, uint64_t from_ns, uint64_t to_ns) {
    const struct server_stats *stats = &server_runtime(events->server)->stats;
    overload_add(&events->overload, from_ns, to_ns, stats->handshake_ns - events->handshake_ns);
    events->handshake_ns = stats->handshake_ns;
    server_set_overloaded(events->server,
                          overload_is_active(&events->overload, to_ns, stats->connections));
}

/* How long ago the loop was due. The first millisecond is only the timer's rounding. */
static uint64_t lateness_ns(const struct event_loop *events, int64_t now_ms, uint64_t now_ns) {
    enum { MS_NS = 1000000 };
    if (events->is_paused)
        return now_ns - MS_NS > events->pause_end_ns ? now_ns - MS_NS - events->pause_end_ns : 0;
    return now_ms - 1 > events->due_ms ? (uint64_t)(now_ms - 1 - events->due_ms) * MS_NS : 0;
}

/* Waking late counts as part of the turn, so that a process which the system stalled shows it. */
static void note_waking(struct event_loop *events) {
    if (events->woke_ns) return;
    uv_update_time(events->timer.loop);
    int64_t now_ms = event_loop_now_ms(events);
    uint64_t now_ns = uv_hrtime();
    events->woke_ns = now_ns - lateness_ns(events, now_ms, now_ns);
    if (events->woke_ns < events->slept_ns) events->woke_ns = events->slept_ns;
    update_overload(events, events->woke_ns, now_ns);
    events->wall_offset_ms = clock_read_ms(CLOCK_REALTIME) - now_ms;
}

void event_loop_receive(void *context, struct datagram *datagrams, size_t count) {
    struct event_loop *events = context;
    event_loop_catch_up(events);
    net_receive(events->net, datagrams, count, event_loop_now_ms(events));
}

/* A pause always ends in a turn, so nothing needs to interrupt it. */
void event_loop_wake(void *context) {
    struct event_loop *events = context;
    if (!events->is_paused) uv_async_send(&events->wake);
}

void event_loop_catch_up(void *context) {
    struct event_loop *events = context;
    note_waking(events);
    server_set_time(events->server, event_loop_now_ms(events),
                    event_loop_now_ms(events) + events->wall_offset_ms);
}

static void on_timer(uv_timer_t *timer) {
    struct event_loop *events = timer->data;
    events->timer_due_ms = NEVER;
}

/* While an idle handle is active, libuv polls without sleeping. */
static void on_idle(uv_idle_t *idle) {
    (void)idle;
}

/* Waking costs more than handling most datagrams does, so a large server lets work gather. */
static bool is_large(const struct event_loop *events) {
    enum { CONNECTIONS_MIN = 1000 };
    return net_stats(events->net)->links +
               websockets_stats(sockets_websockets(events->sockets))->open >=
           CONNECTIONS_MIN;
}

/* When input comes fast, a short turn is followed by a pause, and the next turn takes it all in one
 * read, one transaction and one send. Returns the least time from this turn's start to the
 * next's. */
static uint64_t batching_interval_ns(struct event_loop *events, int64_t now_ms) {
    enum { RATE_WINDOW_MS = 100, INPUTS_A_MS = 2 };
    int64_t elapsed_ms = now_ms - events->rate_since_ms;
    if (elapsed_ms >= RATE_WINDOW_MS) {
        uint64_t inputs = net_stats(events->net)->datagrams_in +
                          websockets_stats(sockets_websockets(events->sockets))->reads;
        events->is_busy = inputs - events->rate_inputs >= (uint64_t)elapsed_ms * INPUTS_A_MS;
        events->rate_inputs = inputs;
        events->rate_since_ms = now_ms;
    }
    bool pauses = events->is_busy && is_large(events) && !events->pause_was_idle &&
                  !sockets_are_behind(events->sockets);
    return pauses ? 2000000 : 0;
}

/* A fan-out that has paused for its acknowledgements needs them at once. */
static void watch_input(struct event_loop *events) {
    bool receipts_may_wait = is_large(events) && !net_congested(events->net);
    udp_set_watch(events->udp, events->is_paused   ? UDP_WATCH_NOTHING
                               : receipts_may_wait ? UDP_WATCH_MESSAGES
                                                   : UDP_WATCH_ALL);
    sockets_set_watching(events->sockets, !events->is_paused);
}

/* During a pause no client's socket is watched and no turn is taken. HTTP and signals go on. */
static void start_pause(struct event_loop *events, uint64_t pause_ns) {
    events->is_paused = true;
    events->pause_end_ns = events->slept_ns + pause_ns;
    timerfd_settime(events->pause_timer, 0,
                    &(struct itimerspec){.it_value.tv_nsec = (long)pause_ns}, NULL);
}

static void on_pause_over(uv_poll_t *poll, int status, int ready) {
    (void)status, (void)ready;
    struct event_loop *events = poll->data;
    uint64_t expirations;
    if (read(events->pause_timer, &expirations, sizeof expirations) < 0) return;
    if (lateness_ns(events, event_loop_now_ms(events), uv_hrtime())) note_waking(events);
    events->is_paused = false;
    events->slept_ns = events->pause_end_ns;
    udp_read(events->udp);
    sockets_read(events->sockets);
    events->pause_was_idle = !events->woke_ns;
}

/* Counts the time since the loop woke as lag and as load, and returns it. */
static uint64_t note_sleeping(struct event_loop *events) {
    uint64_t now_ns = uv_hrtime(), awake_ns = now_ns - events->woke_ns;
    histogram_add(&events->lag, awake_ns / 1000);
    update_overload(events, events->woke_ns, now_ns);
    events->woke_ns = 0;
    events->slept_ns = now_ns;
    return awake_ns;
}

static void on_prepare(uv_prepare_t *prepare) {
    struct event_loop *events = prepare->data;
    if (events->is_paused) {
        if (events->woke_ns) note_sleeping(events);
        return;
    }
    event_loop_catch_up(events);
    int64_t now_ms = event_loop_now_ms(events);
    int64_t due_ms = events->before_turn(events->context, now_ms);
    due_ms = earliest(due_ms, server_advance(events->server));
    if (due_ms <= now_ms)
        uv_idle_start(&events->idle, on_idle);
    else
        uv_idle_stop(&events->idle);

    if (due_ms <= now_ms || due_ms == NEVER) {
        uv_timer_stop(&events->timer);
        events->timer_due_ms = NEVER;
    } else if (due_ms != events->timer_due_ms) {
        uv_timer_start(&events->timer, on_timer, (uint64_t)(due_ms - now_ms), 0);
        events->timer_due_ms = due_ms;
    }
    events->after_turn(events->context, due_ms > now_ms);
    events->due_ms = due_ms;
    uint64_t turn_ns = note_sleeping(events);
    uint64_t interval_ns = due_ms > now_ms ? batching_interval_ns(events, now_ms) : 0;
    if (turn_ns < interval_ns) start_pause(events, interval_ns - turn_ns);
    events->pause_was_idle = false;
    watch_input(events);
}

void event_loop_init(struct event_loop *events, uv_loop_t *loop) {
    uv_update_time(loop);
    events->unix_offset_ms = clock_read_ms(CLOCK_REALTIME) - (int64_t)uv_now(loop);
    events->timer_due_ms = events->due_ms = NEVER;
    uv_prepare_init(loop, &events->prepare);
    uv_timer_init(loop, &events->timer);
    uv_idle_init(loop, &events->idle);
    /* Waking the loop is enough, since every turn collects from the store. */
    uv_async_init(loop, &events->wake, NULL);
    events->pause_timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (events->pause_timer < 0 || uv_poll_init(loop, &events->pause_poll, events->pause_timer))
        abort();
    events->prepare.data = events->timer.data = events->pause_poll.data = events;
}

void event_loop_free(struct event_loop *events) {
    close(events->pause_timer);
}

void event_loop_start(struct event_loop *events) {
    uv_prepare_start(&events->prepare, on_prepare);
    uv_poll_start(&events->pause_poll, UV_READABLE, on_pause_over);
}
