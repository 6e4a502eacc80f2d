#include "server/http/listener.h"

#include "server/base/memory.h"

/* Many requests can share one answer, and sending them all at once would hold up the players. */
enum { RESUMED_PER_RUN_MAX = 16 };

struct listener {
    struct listener_options options;
    struct exchanges *exchanges;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    int handles_open;
    bool is_paused;
};

static void run(struct listener *listener);

static void on_timer(uv_timer_t *timer) {
    run(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    run(poll->data);
}

/* After a long batch the port pauses for as long again, so a flood gets half the loop at most. */
static void schedule(struct listener *listener, uint64_t busy_ms, uint64_t due_ms) {
    bool was_paused = listener->is_paused;
    listener->is_paused = busy_ms > 0;
    if (listener->is_paused) uv_poll_stop(&listener->poll);
    if (was_paused && !listener->is_paused)
        uv_poll_start(&listener->poll, UV_READABLE, on_readable);

    /* The shortest wait is 1 ms, since libuv never polls its sockets while a timer keeps asking for
     * 0 ms. */
    MHD_UNSIGNED_LONG_LONG unused;
    if (listener->is_paused)
        uv_timer_start(&listener->timer, on_timer, 2 * busy_ms, 0);
    else if (exchanges_need_run(listener->exchanges) ||
             MHD_get_timeout(listener->daemon, &unused) == MHD_YES)
        uv_timer_start(&listener->timer, on_timer, 1, 0);
    else if (due_ms != UINT64_MAX)
        uv_timer_start(&listener->timer, on_timer, due_ms - uv_now(listener->timer.loop), 0);
    else
        uv_timer_stop(&listener->timer);
}

static void run(struct listener *listener) {
    listener->options.waking(listener->options.waking_context);
    uint64_t started_ns = uv_hrtime();
    exchanges_resume(listener->exchanges, RESUMED_PER_RUN_MAX);
    MHD_run(listener->daemon);
    const struct listener_options *options = &listener->options;
    uint64_t due_ms = options->advance ? options->advance(options->exchanges.context) : UINT64_MAX;
    uint64_t deadline_ms = exchanges_expire(listener->exchanges);
    if (deadline_ms < due_ms) due_ms = deadline_ms;
    schedule(listener, (uv_hrtime() - started_ns) / 1000000, due_ms);
}

/* Without a thread of its own, libmicrohttpd has no way to wake the loop. */
static void on_answered(void *context) {
    struct listener *listener = context;
    if (!listener->is_paused) uv_timer_start(&listener->timer, on_timer, 0, 0);
}

struct listener *listener_open(uv_loop_t *loop, const struct listener_options *options) {
    struct listener *listener = must_allocate(sizeof *listener);
    listener->options = *options;
    listener->exchanges = exchanges_open(loop, options->socket, &options->exchanges, on_answered,
                                         listener, &listener->daemon);
    if (!listener->exchanges) {
        free(listener);
        return NULL;
    }
    uv_poll_init(loop, &listener->poll,
                 MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &listener->timer);
    listener->poll.data = listener->timer.data = listener;
    listener->handles_open = 2;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
    return listener;
}

bool listener_is_busy(const struct listener *listener) {
    return exchanges_need_run(listener->exchanges);
}

static void on_closed(uv_handle_t *handle) {
    struct listener *listener = handle->data;
    if (--listener->handles_open == 0) free(listener);
}

void listener_close(struct listener *listener) {
    if (!listener) return;
    uv_close((uv_handle_t *)&listener->poll, on_closed);
    uv_close((uv_handle_t *)&listener->timer, on_closed);
    exchanges_close(listener->exchanges);
}
