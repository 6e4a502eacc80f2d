/* Runs libmicrohttpd from the loop, and keeps the account of its connections. */
#include "server/http/connection.h"

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/http/connection_counts.h"
#include "server/http/single_flight.h"

#include <utlist.h>

/* A crowd gets its answer at one instant, and sending it all at once would hold up the players. */
enum { RESUMED_PER_RUN_MAX = 16 };

/* libmicrohttpd reads into half of this. The other half holds a copy of the cookies, and 64 bytes
 * for each header, cookie and parameter. */
enum { CONNECTION_MEMORY_BYTES = 4 * HTTP_HEADER_BYTES_MAX };

static enum MHD_Result admit(void *context, const struct sockaddr *from, socklen_t length) {
    (void)length;
    struct listener *listener = context;
    const struct config *config = listener->options.config;
    struct ip peer = address_from_socket(from).ip;
    if (config_ranges_contain(&config->trusted, &peer) ||
        config_ranges_contain(&config->proxies, &peer) ||
        census_count(listener->census, &peer) < config->http_address_connections_max)
        return MHD_YES;
    char text[ADDRESS_TEXT_BYTES];
    ip_format(&peer, text);
    log_line(LOG_LEVEL_WARNING, "http_connection_refused", 0, 0,
             "%s is over http_address_connections_max", text);
    return MHD_NO;
}

static void connection_changed(void *context, struct MHD_Connection *connection, void **slot,
                               enum MHD_ConnectionNotificationCode change) {
    struct listener *listener = context;
    struct exchange *exchange = *slot;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        const struct sockaddr *from =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
        *slot = exchange = must_allocate(sizeof *exchange);
        *exchange = (struct exchange){listener, connection, address_from_socket(from).ip};
        listener->connections++;
        census_add(&listener->census, &exchange->peer, 1);
        exchange_restart_deadline(exchange);
        return;
    }
    listener->connections--;
    listener->has_closed = true;
    census_add(&listener->census, &exchange->peer, -1);
    DL_DELETE(listener->exchanges, exchange);
    exchange_reset(exchange);
    free(exchange);
}

static void run(struct listener *listener);

static void on_timer(uv_timer_t *timer) {
    run(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    run(poll->data);
}

/* After a long batch the port rests for as long again, so a flood gets half the loop at most. */
static void schedule(struct listener *listener, uint64_t busy_ms, uint64_t due_ms) {
    bool was_resting = listener->resting;
    listener->resting = busy_ms > 0;
    if (listener->resting) uv_poll_stop(&listener->poll);
    if (was_resting && !listener->resting) uv_poll_start(&listener->poll, UV_READABLE, on_readable);

    /* libuv starves its sockets for a timer that keeps asking for 0 ms. */
    uint64_t now_ms = uv_now(listener->timer.loop);
    if (listener->exchanges && listener->exchanges->deadline_ms < due_ms)
        due_ms = listener->exchanges->deadline_ms;
    MHD_UNSIGNED_LONG_LONG unused;
    if (listener->resting)
        uv_timer_start(&listener->timer, on_timer, 2 * busy_ms, 0);
    else if (listener->answered || listener->has_closed ||
             MHD_get_timeout(listener->daemon, &unused) == MHD_YES)
        uv_timer_start(&listener->timer, on_timer, 1, 0);
    else if (listener->exchanges)
        uv_timer_start(&listener->timer, on_timer, due_ms - now_ms, 0);
    else
        uv_timer_stop(&listener->timer);
}

static void resume_answered(struct listener *listener, int32_t most) {
    for (struct exchange *exchange; most > 0 && (exchange = listener->answered); most--) {
        DL_DELETE2(listener->answered, exchange, prev_answered, next_answered);
        MHD_resume_connection(exchange->connection);
    }
}

static void run(struct listener *listener) {
    listener->options.waking(listener->options.waking_context);
    uint64_t started_ns = uv_hrtime();
    listener->has_closed = false;
    resume_answered(listener, RESUMED_PER_RUN_MAX);
    MHD_run(listener->daemon);
    uint64_t due_ms = crowds_advance(listener->crowds);
    while (listener->exchanges &&
           listener->exchanges->deadline_ms <= uv_now(listener->timer.loop)) {
        shutdown(exchange_socket(listener->exchanges), SHUT_RDWR);
        exchange_restart_deadline(listener->exchanges);
    }
    schedule(listener, (uv_hrtime() - started_ns) / 1000000, due_ms);
}

/* Without a thread of its own, libmicrohttpd has no way to wake the loop. */
void listener_resume(struct exchange *exchange) {
    struct listener *listener = exchange->listener;
    DL_APPEND2(listener->answered, exchange, prev_answered, next_answered);
    if (!listener->resting) uv_timer_start(&listener->timer, on_timer, 0, 0);
}

struct listener *listener_open(uv_loop_t *loop, const struct listener_options *options) {
    struct listener *listener = must_allocate(sizeof *listener);
    listener->options = *options;
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_TURBO | MHD_ALLOW_SUSPEND_RESUME, 0, admit, listener,
        exchange_progress, NULL, MHD_OPTION_LISTEN_SOCKET, options->socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)options->connections_max,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, connection_changed, listener, MHD_OPTION_END);
    if (!listener->daemon) {
        free(listener);
        return NULL;
    }
    listener->crowds = crowds_create(loop, options->config);
    uv_poll_init(loop, &listener->poll,
                 MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &listener->timer);
    listener->poll.data = listener->timer.data = listener;
    listener->handles_open = 2;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
    return listener;
}

static void on_closed(uv_handle_t *handle) {
    struct listener *listener = handle->data;
    if (--listener->handles_open == 0) free(listener);
}

void listener_close(struct listener *listener) {
    if (!listener) return;
    uv_close((uv_handle_t *)&listener->poll, on_closed);
    uv_close((uv_handle_t *)&listener->timer, on_closed);
    crowds_destroy(listener->crowds);
    resume_answered(listener, INT32_MAX);
    struct exchange *exchange;
    DL_FOREACH(listener->exchanges, exchange) {
        if (exchange->stage == STAGE_WAITING) MHD_resume_connection(exchange->connection);
    }
    MHD_stop_daemon(listener->daemon);
}
