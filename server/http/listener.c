/* Runs libmicrohttpd from the loop, and keeps the account of its connections. */
#include "server/http/listener.h"

#include "proto/text.h"
#include "server/http/census.h"
#include "server/log.h"
#include "server/memory.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

struct listener {
    struct listener_options options;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    int handles_open;
    bool is_loopback, resting;
    struct census *census;
    struct exchange *exchanges; /* One for each connection, earliest deadline first. */
};

enum stage { STAGE_IDLE, STAGE_READING, STAGE_SERVING, STAGE_WAITING, STAGE_ANSWERED, STAGE_TAKEN };

struct exchange {
    struct listener *listener;
    struct MHD_Connection *connection;
    struct ip peer;
    uint64_t deadline_ms;
    struct exchange *prev, *next;

    enum stage stage;
    char *body;
    size_t body_length; /* What was sent, even beyond the limit. */
    struct http_headers headers;
    unsigned status;
    struct MHD_Response *response;
};

/* ---- The socket ---- */

static int listen_on(const void *address, socklen_t length) {
    int family = ((const struct sockaddr *)address)->sa_family, on = 1, off = 0;
    int descriptor = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (family == AF_INET6) setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (bind(descriptor, address, length) == 0 && listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    int failure = errno;
    close(descriptor);
    errno = failure;
    return -1;
}

int listener_bind(struct address *address) {
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = six.sin6_port};
    memcpy(&six.sin6_addr, address->ip.bytes, sizeof six.sin6_addr);
    memcpy(&four.sin_addr, address->ip.bytes + 12, sizeof four.sin_addr);
    bool is_four = IN6_IS_ADDR_V4MAPPED(&six.sin6_addr);
    if (is_four && four.sin_addr.s_addr == INADDR_ANY) six.sin6_addr = in6addr_any;
    bool is_wildcard = IN6_IS_ADDR_UNSPECIFIED(&six.sin6_addr);

    int descriptor =
        is_four && !is_wildcard ? listen_on(&four, sizeof four) : listen_on(&six, sizeof six);
    if (descriptor < 0 && errno == EAFNOSUPPORT && is_wildcard)
        descriptor = listen_on(&four, sizeof four);
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    if (descriptor >= 0 && getsockname(descriptor, (struct sockaddr *)&bound, &length) == 0)
        address->port = address_from_socket((struct sockaddr *)&bound).port;
    return descriptor;
}

/* ---- Connections ---- */

static bool is_in(const struct config_ranges *ranges, const struct ip *ip) {
    return ip_ranges_contain(ranges->items, (size_t)ranges->count, ip);
}

static enum MHD_Result admit(void *context, const struct sockaddr *from, socklen_t length) {
    (void)length;
    struct listener *listener = context;
    const struct config *config = listener->options.config;
    struct ip peer = address_from_socket(from).ip;
    if (is_in(&config->trusted, &peer) || is_in(&config->proxies, &peer) ||
        census_count(listener->census, &peer) < config->http_address_connections_max)
        return MHD_YES;
    char text[ADDRESS_TEXT_BYTES];
    ip_format(&peer, text);
    log_line(LOG_LEVEL_WARNING, "http_connection_refused", 0, 0,
             "%s is over http_address_connections_max", text);
    return MHD_NO;
}

/* libmicrohttpd's own timeout starts afresh at every byte, so it would never end a trickle. */
static void restart_deadline(struct exchange *exchange) {
    struct listener *listener = exchange->listener;
    exchange->deadline_ms =
        uv_now(listener->timer.loop) + 1000 * (uint64_t)listener->options.config->http_request_s;
    if (exchange->prev) DL_DELETE(listener->exchanges, exchange);
    DL_APPEND(listener->exchanges, exchange);
}

static int socket_of(const struct exchange *exchange) {
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

static struct exchange *exchange_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void reset(struct exchange *exchange) {
    free(exchange->body);
    if (exchange->response) MHD_destroy_response(exchange->response);
    exchange->body = NULL;
    exchange->response = NULL;
    exchange->body_length = exchange->headers.count = 0;
    exchange->stage = STAGE_IDLE;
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
        census_add(&listener->census, &exchange->peer, 1);
        restart_deadline(exchange);
        return;
    }
    census_add(&listener->census, &exchange->peer, -1);
    DL_DELETE(listener->exchanges, exchange);
    reset(exchange);
    free(exchange);
}

/* ---- Requests ---- */

const char *exchange_header(const struct exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

struct forwarding {
    const struct exchange *exchange;
    struct ip client;
};

/* Each proxy appends the address that it heard from, and a client can forge whatever comes before
 * that. So the client is the last one that is not a proxy. */
static enum MHD_Result follow_forwarding(void *context, enum MHD_ValueKind kind, const char *name,
                                         const char *list) {
    (void)kind;
    struct forwarding *forwarding = context;
    if (!list || !dg_text_equal_caseless(name, "X-Forwarded-For")) return MHD_YES;
    while (*(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");
        char text[ADDRESS_TEXT_BYTES];
        snprintf(text, sizeof text, "%.*s", (int)length, list);
        list += length;
        struct ip hop;
        if (!ip_parse(text, &hop))
            forwarding->client = forwarding->exchange->peer;
        else if (!is_in(&forwarding->exchange->listener->options.config->proxies, &hop))
            forwarding->client = hop;
    }
    return MHD_YES;
}

struct ip exchange_client(const struct exchange *exchange) {
    struct forwarding forwarding = {exchange, exchange->peer};
    if (is_in(&exchange->listener->options.config->proxies, &exchange->peer))
        MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, follow_forwarding,
                                  &forwarding);
    return forwarding.client;
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value) {
    if (exchange->headers.count == HTTP_HEADERS_MAX) abort();
    exchange->headers.items[exchange->headers.count++] = (struct http_header){name, value};
}

const struct http_headers *exchange_answer_headers(const struct exchange *exchange) {
    return &exchange->headers;
}

void exchange_answer(struct exchange *exchange, unsigned status, const char *type, const void *body,
                     size_t length) {
    exchange->status = status;
    exchange->response =
        must_have(MHD_create_response_from_buffer(length, (void *)body, MHD_RESPMEM_MUST_COPY));
    if (type) exchange_add_header(exchange, "Content-Type", type);
    for (size_t i = 0; i < exchange->headers.count; i++)
        MHD_add_response_header(exchange->response, exchange->headers.items[i].name,
                                exchange->headers.items[i].value);
    if (exchange->stage == STAGE_WAITING) MHD_resume_connection(exchange->connection);
    exchange->stage = STAGE_ANSWERED;
}

static void answer_with_json(void *context, unsigned status, const char *json, size_t length) {
    exchange_add_header(context, "Cache-Control", "no-store");
    exchange_answer(context, status, "application/json", json, length);
}

struct api_reply exchange_reply(struct exchange *exchange) {
    return (struct api_reply){answer_with_json, exchange};
}

/* Under MHD_USE_TURBO, libmicrohttpd closes its own descriptor without shutdown(), so the
 * connection lives on in the copy. */
int exchange_take_socket(struct exchange *exchange) {
    exchange->stage = STAGE_TAKEN;
    return fcntl(socket_of(exchange), F_DUPFD_CLOEXEC, 0);
}

static enum MHD_Result add_parameter(void *query, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    (void)kind;
    cJSON_AddStringToObject(query, name, value ? value : "");
    return MHD_YES;
}

/* A hostile site can point its own name at 127.0.0.1 and so read a loopback port from a visitor's
 * browser, but the request then carries that name. */
static bool host_is_ours(const struct exchange *exchange) {
    const char *host = exchange_header(exchange, "Host");
    if (!host || !exchange->listener->is_loopback) return true;
    bool bracketed = host[0] == '[';
    char name[DG_URL_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host + bracketed, bracketed ? "]" : ":"),
             host + bracketed);
    struct ip ip;
    if (ip_parse(name, &ip) || dg_text_equal_caseless(name, "localhost")) return true;
    const char *ours = strstr(exchange->listener->options.config->public_url, "://");
    return ours && strcspn(ours + 3, ":") == strlen(name) &&
           strncasecmp(ours + 3, name, strlen(name)) == 0;
}

static void serve(struct exchange *exchange, const char *method, const char *path) {
    exchange->stage = STAGE_SERVING;
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    if (exchange->body_length > HTTP_BODY_BYTES_MAX) {
        api_fail(exchange_reply(exchange), 413, "too_large", "The body is over 16,384 bytes.");
    } else if (!host_is_ours(exchange)) {
        api_fail(exchange_reply(exchange), 403, "bad_host",
                 "This Host is not the server's; behind a proxy, set --public-url.");
    } else {
        cJSON *query = must_have(cJSON_CreateObject());
        MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                                  query);
        struct api_request request = {false, method,         path,
                                      query, exchange->body, exchange->body_length};
        const struct listener_options *options = &exchange->listener->options;
        options->serve(options->context, exchange, &request);
        cJSON_Delete(query);
    }
}

static void take_body(struct exchange *exchange, const char *bytes, size_t length) {
    size_t before = exchange->body_length;
    exchange->body_length += length;
    if (exchange->body_length > HTTP_BODY_BYTES_MAX) return;
    exchange->body = must_resize(exchange->body, exchange->body_length);
    memcpy(exchange->body + before, bytes, length);
}

/* Called for the headers, for each piece of the body, at its end, and after a resume. */
static enum MHD_Result progress(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *piece,
                                size_t *piece_length, void **slot) {
    (void)context, (void)version;
    struct exchange *exchange = exchange_of(connection);
    if (!*slot) {
        *slot = exchange;
        reset(exchange);
        exchange->stage = STAGE_READING;
        const char *promised = exchange_header(exchange, "Content-Length");
        if (!promised || strtoull(promised, NULL, 10) <= HTTP_BODY_BYTES_MAX) return MHD_YES;
        exchange->body_length = HTTP_BODY_BYTES_MAX + 1;
    } else if (*piece_length) {
        take_body(exchange, piece, *piece_length);
        *piece_length = 0;
        return MHD_YES;
    }
    if (exchange->stage == STAGE_READING) serve(exchange, method, path);
    restart_deadline(exchange);
    if (exchange->stage == STAGE_TAKEN) return MHD_NO;
    if (exchange->stage == STAGE_ANSWERED) {
        enum MHD_Result queued =
            MHD_queue_response(connection, exchange->status, exchange->response);
        reset(exchange);
        return queued;
    }
    exchange->stage = STAGE_WAITING;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

/* ---- The loop ---- */

static void run(struct listener *listener);

static void on_timer(uv_timer_t *timer) {
    run(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    run(poll->data);
}

/* After a long batch the port rests for as long again, so a flood gets half the loop at most. */
static void schedule(struct listener *listener, uint64_t busy_ms) {
    bool was_resting = listener->resting;
    listener->resting = busy_ms > 0;
    if (listener->resting) uv_poll_stop(&listener->poll);
    if (was_resting && !listener->resting) uv_poll_start(&listener->poll, UV_READABLE, on_readable);

    /* libuv starves its sockets for a timer that keeps asking for 0 ms. */
    uint64_t now_ms = uv_now(listener->timer.loop);
    MHD_UNSIGNED_LONG_LONG unused;
    if (listener->resting)
        uv_timer_start(&listener->timer, on_timer, 2 * busy_ms, 0);
    else if (MHD_get_timeout(listener->daemon, &unused) == MHD_YES)
        uv_timer_start(&listener->timer, on_timer, 1, 0);
    else if (listener->exchanges)
        uv_timer_start(&listener->timer, on_timer, listener->exchanges->deadline_ms - now_ms, 0);
    else
        uv_timer_stop(&listener->timer);
}

static void run(struct listener *listener) {
    listener->options.waking(listener->options.waking_context);
    uint64_t started_ns = uv_hrtime();
    MHD_run(listener->daemon);
    while (listener->exchanges &&
           listener->exchanges->deadline_ms <= uv_now(listener->timer.loop)) {
        shutdown(socket_of(listener->exchanges), SHUT_RDWR);
        restart_deadline(listener->exchanges);
    }
    schedule(listener, (uv_hrtime() - started_ns) / 1000000);
}

static bool is_on_loopback(int descriptor) {
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    if (getsockname(descriptor, (struct sockaddr *)&bound, &length) != 0) return true;
    struct address address = address_from_socket((struct sockaddr *)&bound);
    return ip_is_loopback(&address.ip);
}

struct listener *listener_open(uv_loop_t *loop, const struct listener_options *options) {
    struct listener *listener = must_allocate(sizeof *listener);
    listener->options = *options;
    listener->is_loopback = is_on_loopback(options->socket);
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_TURBO | MHD_ALLOW_SUSPEND_RESUME, 0, admit, listener, progress,
        NULL, MHD_OPTION_LISTEN_SOCKET, options->socket, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)options->connections_max, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)HTTP_HEADER_BYTES_MAX, MHD_OPTION_NOTIFY_CONNECTION, connection_changed, listener,
        MHD_OPTION_END);
    if (!listener->daemon) {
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

static void on_closed(uv_handle_t *handle) {
    struct listener *listener = handle->data;
    if (--listener->handles_open == 0) free(listener);
}

void listener_close(struct listener *listener) {
    if (!listener) return;
    uv_close((uv_handle_t *)&listener->poll, on_closed);
    uv_close((uv_handle_t *)&listener->timer, on_closed);
    struct exchange *exchange;
    DL_FOREACH(listener->exchanges, exchange) {
        if (exchange->stage == STAGE_WAITING) MHD_resume_connection(exchange->connection);
    }
    MHD_stop_daemon(listener->daemon);
}
