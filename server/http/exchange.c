#include "server/http/exchange.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/http/connection_counts.h"

#include <cjson/cJSON.h>
#include <fcntl.h>
#include <string.h>
#include <utlist.h>

/* A short answer is never refused, so no change is made and then reported as a failure. */
enum {
    SHORT_ANSWER_BYTES_MAX = 32 << 10,
    ADDRESS_UNREAD_BYTES_MAX = 8 << 20,
    ALL_UNREAD_BYTES_MAX = 64 << 20,
};
/* Many requests can share one answer, and sending them all at once would hold up the players. */
enum { RESUMED_PER_RUN_MAX = 16 };

struct listener {
    struct listener_options options;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    int handles_open;
    bool is_paused;
    int32_t connections;
    /* At its limit libmicrohttpd stops listening, and starts again only in the run after a close.
     */
    bool has_closed;
    struct connection_counts *counts;
    /* Bytes of long answers that are not yet sent. A shared answer counts once in the total, and
     * once for each address that awaits it. */
    size_t unread_bytes;
    struct connection_counts *unread_bytes_by_address;
    struct exchange *all;      /* Earliest deadline first. */
    struct exchange *answered; /* Those that have their answer and are still suspended. */
};

enum stage { STAGE_IDLE, STAGE_READING, STAGE_SERVING, STAGE_WAITING, STAGE_ANSWERED, STAGE_TAKEN };

struct exchange {
    struct listener *listener;
    struct MHD_Connection *connection;
    struct ip peer;
    uint64_t deadline_ms;
    struct exchange *prev, *next;
    struct exchange *prev_answered, *next_answered;

    enum stage stage;
    char *body;
    size_t body_length; /* What was sent, even beyond the limit. */
    size_t header_count;
    struct header {
        const char *name, *value;
    } headers[HTTP_HEADERS_MAX];
    unsigned status;
    struct MHD_Response *response;
};

/* libmicrohttpd's own timeout starts afresh at every byte, so it would never end a trickle. */
static void exchange_restart_deadline(struct exchange *exchange) {
    struct listener *listener = exchange->listener;
    exchange->deadline_ms =
        uv_now(listener->timer.loop) + 1000 * (uint64_t)listener->options.config->http_request_s;
    assert(exchange != listener->all || exchange->prev == exchange || exchange->next);
    if (exchange->prev) DL_DELETE(listener->all, exchange);
    DL_APPEND(listener->all, exchange);
}

static int exchange_socket(const struct exchange *exchange) {
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

static struct exchange *exchange_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void exchange_reset(struct exchange *exchange) {
    free(exchange->body);
    if (exchange->response) MHD_destroy_response(exchange->response);
    exchange->body = NULL;
    exchange->response = NULL;
    exchange->body_length = exchange->header_count = 0;
    exchange->stage = STAGE_IDLE;
}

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
        else if (!config_ranges_contain(&forwarding->exchange->listener->options.config->proxies,
                                        &hop))
            forwarding->client = hop;
    }
    return MHD_YES;
}

struct ip exchange_client(const struct exchange *exchange) {
    struct forwarding forwarding = {exchange, exchange->peer};
    if (config_ranges_contain(&exchange->listener->options.config->proxies, &exchange->peer))
        MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, follow_forwarding,
                                  &forwarding);
    return forwarding.client;
}

static struct address peer_of(struct MHD_Connection *connection) {
    return address_from_socket(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
}

uint16_t exchange_peer_port(const struct exchange *exchange) {
    return peer_of(exchange->connection).port;
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value) {
    assert(exchange->header_count < HTTP_HEADERS_MAX);
    exchange->headers[exchange->header_count++] = (struct header){name, value};
}

char *exchange_format_headers(const struct exchange *exchange) {
    char *text;
    size_t length;
    FILE *out = must_have(open_memstream(&text, &length));
    for (size_t i = 0; i < exchange->header_count; i++)
        fprintf(out, "%s: %s\r\n", exchange->headers[i].name, exchange->headers[i].value);
    fclose(out);
    return must_have(text);
}

static void on_timer(uv_timer_t *timer);

static void respond(struct exchange *exchange, unsigned status, const char *type,
                    struct MHD_Response *response) {
    assert(exchange->stage == STAGE_SERVING || exchange->stage == STAGE_WAITING);
    exchange->status = status;
    exchange->response = must_have(response);
    if (type) exchange_add_header(exchange, "Content-Type", type);
    /* A browser keeps several connections idle, and a few hundred browsers would fill the port. */
    if (exchange->listener->connections > exchange->listener->options.connections_max / 2)
        exchange_add_header(exchange, "Connection", "close");
    for (size_t i = 0; i < exchange->header_count; i++)
        MHD_add_response_header(exchange->response, exchange->headers[i].name,
                                exchange->headers[i].value);
    if (exchange->stage == STAGE_WAITING) {
        DL_APPEND2(exchange->listener->answered, exchange, prev_answered, next_answered);
        /* Without a thread of its own, libmicrohttpd has no way to wake the loop. */
        if (!exchange->listener->is_paused)
            uv_timer_start(&exchange->listener->timer, on_timer, 0, 0);
    }
    exchange->stage = STAGE_ANSWERED;
}

void exchange_answer(struct exchange *exchange, unsigned status, const char *type, const void *body,
                     size_t length) {
    respond(exchange, status, type,
            MHD_create_response_from_buffer(length, (void *)body, MHD_RESPMEM_MUST_COPY));
}

struct shared_body {
    struct listener *listener;
    struct connection_counts *readers; /* NULL once the last has read it. */
    int32_t charged_bytes;
    char bytes[];
};

struct reader {
    struct shared_body *body;
    struct ip client;
};

static void count_reader(const struct reader *reader, int32_t change) {
    struct shared_body *body = reader->body;
    struct listener *listener = body->listener;
    if (!body->readers) listener->unread_bytes += (size_t)body->charged_bytes;
    int32_t before = connection_counts_get(body->readers, &reader->client);
    connection_counts_add(&body->readers, &reader->client, change);
    if (before == 0 || before + change == 0)
        connection_counts_add(&listener->unread_bytes_by_address, &reader->client,
                              change * body->charged_bytes);
    if (!body->readers) listener->unread_bytes -= (size_t)body->charged_bytes;
}

static void release_reader(void *context) {
    struct reader *reader = context;
    count_reader(reader, -1);
    if (!reader->body->readers) free(reader->body);
    free(reader);
}

/* Refuses the exchange, and returns true, if its answer would hold too much memory. An answer that
 * is already held for the same address costs nothing more. */
static bool refuse_unread(struct exchange *exchange, const struct reader *reader) {
    const struct shared_body *body = reader->body;
    const struct listener *listener = body->listener;
    if (!body->charged_bytes || connection_counts_get(body->readers, &reader->client)) return false;
    if (connection_counts_get(listener->unread_bytes_by_address, &reader->client) >=
            ADDRESS_UNREAD_BYTES_MAX &&
        !config_ranges_contain(&listener->options.config->trusted, &reader->client)) {
        api_fail(exchange_reply(exchange), 429, dg_error_name(DG_RATE_LIMITED),
                 "This address has too many answers that it has not read.");
        return true;
    }
    if (body->readers || listener->unread_bytes < ALL_UNREAD_BYTES_MAX) return false;
    api_fail(exchange_reply(exchange), 503, "busy", "Too many answers are being sent; try again.");
    return true;
}

void exchange_answer_all(struct exchange *const *exchanges, size_t count, unsigned status,
                         const char *json, size_t length) {
    struct shared_body *body = must_resize(NULL, sizeof *body + length);
    *body = (struct shared_body){exchanges[0]->listener, NULL,
                                 length > SHORT_ANSWER_BYTES_MAX ? (int32_t)length : 0};
    memcpy(body->bytes, json, length);
    for (size_t i = 0; i < count; i++) {
        struct reader wanting = {body, exchange_client(exchanges[i])};
        if (refuse_unread(exchanges[i], &wanting)) continue;
        struct reader *reader = must_allocate(sizeof *reader);
        *reader = wanting;
        count_reader(reader, 1);
        exchange_add_header(exchanges[i], "Cache-Control", "no-store");
        respond(exchanges[i], status, "application/json",
                MHD_create_response_from_buffer_with_free_callback_cls(length, body->bytes,
                                                                       release_reader, reader));
    }
    if (!body->readers) free(body);
}

static void answer_with_json(void *context, unsigned status, const char *json, size_t length) {
    struct exchange *exchange = context;
    exchange_answer_all(&exchange, 1, status, json, length);
}

struct api_reply exchange_reply(struct exchange *exchange) {
    return (struct api_reply){answer_with_json, exchange};
}

/* Under MHD_USE_TURBO, libmicrohttpd closes its own descriptor without shutdown(), so the
 * connection lives on in the copy. */
int exchange_take_socket(struct exchange *exchange) {
    assert(exchange->stage == STAGE_SERVING);
    exchange->stage = STAGE_TAKEN;
    return fcntl(exchange_socket(exchange), F_DUPFD_CLOEXEC, 0);
}

static enum MHD_Result add_parameter(void *query, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    (void)kind;
    cJSON_AddStringToObject(query, name, value ? value : "");
    return MHD_YES;
}

/* The Host header without its port or brackets. False if there is none. */
static bool read_host(const struct exchange *exchange, char name[DG_URL_BYTES]) {
    const char *host = exchange_header(exchange, "Host");
    if (!host) return false;
    bool bracketed = host[0] == '[';
    snprintf(name, DG_URL_BYTES, "%.*s", (int)strcspn(host + bracketed, bracketed ? "]" : ":"),
             host + bracketed);
    return true;
}

struct proxy_signs {
    bool any, says_https, says_other;
};

/* A client can send X-Forwarded-Proto too, so every one must agree. */
static enum MHD_Result note_proxy_sign(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value) {
    (void)kind;
    struct proxy_signs *signs = context;
    signs->any |= strcasestr(name, "Forwarded") || dg_text_equal_caseless(name, "X-Real-IP") ||
                  dg_text_equal_caseless(name, "Via");
    if (!value || !dg_text_equal_caseless(name, "X-Forwarded-Proto")) return MHD_YES;
    bool is_https = dg_text_equal_caseless(value, "https") || dg_text_equal_caseless(value, "wss");
    *(is_https ? &signs->says_https : &signs->says_other) = true;
    return MHD_YES;
}

bool exchange_is_private(const struct exchange *exchange) {
    struct proxy_signs signs = {0};
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, note_proxy_sign, &signs);
    if (config_ranges_contain(&exchange_config(exchange)->proxies, &exchange->peer))
        return signs.says_https && !signs.says_other;
    char name[DG_URL_BYTES];
    struct ip ip;
    if (signs.any || !ip_is_loopback(&exchange->peer) || !read_host(exchange, name)) return false;
    return ip_parse(name, &ip) ? ip_is_loopback(&ip) : dg_text_equal_caseless(name, "localhost");
}

const struct config *exchange_config(const struct exchange *exchange) {
    return exchange->listener->options.config;
}

/* A hostile site can point its own name at 127.0.0.1 and so read a loopback port from a visitor's
 * browser, but the request then carries that name. */
static bool host_is_ours(const struct exchange *exchange) {
    char name[DG_URL_BYTES];
    if (!exchange->listener->options.is_loopback || !read_host(exchange, name)) return true;
    struct ip ip;
    if (ip_parse(name, &ip) || dg_text_equal_caseless(name, "localhost")) return true;
    const char *ours = strstr(exchange->listener->options.config->public_url, "://");
    return ours && strcspn(ours + 3, ":/") == strlen(name) &&
           strncasecmp(ours + 3, name, strlen(name)) == 0;
}

static void serve(struct exchange *exchange, const char *method, const char *path) {
    exchange->stage = STAGE_SERVING;
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    if (MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size > HTTP_HEADER_BYTES_MAX) {
        api_fail(exchange_reply(exchange), 431, "too_large", "The headers are over 16,384 bytes.");
    } else if (exchange->body_length > HTTP_BODY_BYTES_MAX) {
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

/* A NUL would cut a path or a parameter short, and so name something else. A byte that is in no
 * UTF-8 text takes its place. */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text) {
    (void)context, (void)connection;
    size_t length = MHD_http_unescape(text);
    for (size_t i = 0; i < length; i++)
        if (!text[i]) text[i] = '\xff';
    return length;
}

/* Called for the headers, for each piece of the body, at its end, and after a resume. */
static enum MHD_Result exchange_progress(void *context, struct MHD_Connection *connection,
                                         const char *path, const char *method, const char *version,
                                         const char *piece, size_t *piece_length, void **slot) {
    (void)context, (void)version;
    struct exchange *exchange = exchange_of(connection);
    if (!*slot) {
        *slot = exchange;
        exchange_reset(exchange);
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
    exchange_restart_deadline(exchange);
    if (exchange->stage == STAGE_TAKEN) return MHD_NO;
    if (exchange->stage == STAGE_ANSWERED) {
        enum MHD_Result queued =
            MHD_queue_response(connection, exchange->status, exchange->response);
        exchange_reset(exchange);
        return queued;
    }
    exchange->stage = STAGE_WAITING;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

/* ---- The listener ---- */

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
        connection_counts_get(listener->counts, &peer) < config->http_address_connections_max)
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
        *slot = exchange = must_allocate(sizeof *exchange);
        *exchange = (struct exchange){listener, connection, peer_of(connection).ip};
        listener->connections++;
        connection_counts_add(&listener->counts, &exchange->peer, 1);
        exchange_restart_deadline(exchange);
        return;
    }
    listener->connections--;
    listener->has_closed = true;
    connection_counts_add(&listener->counts, &exchange->peer, -1);
    DL_DELETE(listener->all, exchange);
    exchange_reset(exchange);
    free(exchange);
}

static void resume_answered(struct listener *listener, int32_t most) {
    for (struct exchange *exchange; most > 0 && (exchange = listener->answered); most--) {
        DL_DELETE2(listener->answered, exchange, prev_answered, next_answered);
        MHD_resume_connection(exchange->connection);
    }
}

bool listener_is_busy(const struct listener *listener) {
    return listener->answered || listener->has_closed;
}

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
    else if (listener_is_busy(listener) || MHD_get_timeout(listener->daemon, &unused) == MHD_YES)
        uv_timer_start(&listener->timer, on_timer, 1, 0);
    else if (due_ms != UINT64_MAX)
        uv_timer_start(&listener->timer, on_timer, due_ms - uv_now(listener->timer.loop), 0);
    else
        uv_timer_stop(&listener->timer);
}

static void run(struct listener *listener) {
    const struct listener_options *options = &listener->options;
    options->waking(options->waking_context);
    uint64_t started_ns = uv_hrtime();
    listener->has_closed = false;
    resume_answered(listener, RESUMED_PER_RUN_MAX);
    MHD_run(listener->daemon);
    uint64_t due_ms = options->advance ? options->advance(options->context) : UINT64_MAX;
    while (listener->all && listener->all->deadline_ms <= uv_now(listener->timer.loop)) {
        shutdown(exchange_socket(listener->all), SHUT_RDWR);
        exchange_restart_deadline(listener->all);
    }
    if (listener->all && listener->all->deadline_ms < due_ms) due_ms = listener->all->deadline_ms;
    schedule(listener, (uv_hrtime() - started_ns) / 1000000, due_ms);
}

struct listener *listener_open(uv_loop_t *loop, const struct listener_options *options) {
    struct listener *listener = must_allocate(sizeof *listener);
    listener->options = *options;
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_TURBO | MHD_ALLOW_SUSPEND_RESUME, 0, admit, listener,
        exchange_progress, NULL, MHD_OPTION_LISTEN_SOCKET, options->socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)options->connections_max,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL, MHD_OPTION_NOTIFY_CONNECTION,
        connection_changed, listener, MHD_OPTION_END);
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
    /* libmicrohttpd may not be stopped while a connection is suspended. */
    resume_answered(listener, INT32_MAX);
    struct exchange *exchange;
    DL_FOREACH(listener->all, exchange) {
        if (exchange->stage == STAGE_WAITING) MHD_resume_connection(exchange->connection);
    }
    MHD_stop_daemon(listener->daemon);
}
