/* Reads one request on a connection, hands it to the port, and gives libmicrohttpd the answer. */
#include "server/http/connection.h"

#include "proto/text.h"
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

/* libmicrohttpd's own timeout starts afresh at every byte, so it would never end a trickle. */
void exchange_restart_deadline(struct exchange *exchange) {
    struct listener *listener = exchange->listener;
    exchange->deadline_ms =
        uv_now(listener->timer.loop) + 1000 * (uint64_t)listener->options.config->http_request_s;
    if (exchange->prev) DL_DELETE(listener->exchanges, exchange);
    DL_APPEND(listener->exchanges, exchange);
}

int exchange_socket(const struct exchange *exchange) {
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

static struct exchange *exchange_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void exchange_reset(struct exchange *exchange) {
    free(exchange->body);
    if (exchange->response) MHD_destroy_response(exchange->response);
    exchange->body = NULL;
    exchange->response = NULL;
    exchange->body_length = exchange->headers.count = 0;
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

struct crowds *exchange_crowds(const struct exchange *exchange) {
    return exchange->listener->crowds;
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value) {
    if (exchange->headers.count == HTTP_HEADERS_MAX) abort();
    exchange->headers.items[exchange->headers.count++] = (struct http_header){name, value};
}

const struct http_headers *exchange_answer_headers(const struct exchange *exchange) {
    return &exchange->headers;
}

static void respond(struct exchange *exchange, unsigned status, const char *type,
                    struct MHD_Response *response) {
    exchange->status = status;
    exchange->response = must_have(response);
    if (type) exchange_add_header(exchange, "Content-Type", type);
    /* A browser keeps several connections idle, and a few hundred browsers would fill the port. */
    if (exchange->listener->connections > exchange->listener->options.connections_max / 2)
        exchange_add_header(exchange, "Connection", "close");
    for (size_t i = 0; i < exchange->headers.count; i++)
        MHD_add_response_header(exchange->response, exchange->headers.items[i].name,
                                exchange->headers.items[i].value);
    if (exchange->stage == STAGE_WAITING) listener_resume(exchange);
    exchange->stage = STAGE_ANSWERED;
}

void exchange_answer(struct exchange *exchange, unsigned status, const char *type, const void *body,
                     size_t length) {
    respond(exchange, status, type,
            MHD_create_response_from_buffer(length, (void *)body, MHD_RESPMEM_MUST_COPY));
}

struct shared_body {
    struct listener *listener;
    struct census *readers; /* NULL once the last has read it. */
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
    int32_t before = census_count(body->readers, &reader->client);
    census_add(&body->readers, &reader->client, change);
    if (before == 0 || before + change == 0)
        census_add(&listener->unread_bytes_by_address, &reader->client,
                   change * body->charged_bytes);
    if (!body->readers) listener->unread_bytes -= (size_t)body->charged_bytes;
}

static void release_reader(void *context) {
    struct reader *reader = context;
    count_reader(reader, -1);
    if (!reader->body->readers) free(reader->body);
    free(reader);
}

/* Returns whether it refused. Sharing what is already held costs nothing. */
static bool refuse_unread(struct exchange *exchange, const struct reader *reader) {
    const struct shared_body *body = reader->body;
    const struct listener *listener = body->listener;
    if (!body->charged_bytes || census_count(body->readers, &reader->client)) return false;
    if (census_count(listener->unread_bytes_by_address, &reader->client) >=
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
    exchange->stage = STAGE_TAKEN;
    return fcntl(exchange_socket(exchange), F_DUPFD_CLOEXEC, 0);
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
    if (!host || !exchange->listener->options.is_loopback) return true;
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

/* Called for the headers, for each piece of the body, at its end, and after a resume. */
enum MHD_Result exchange_progress(void *context, struct MHD_Connection *connection,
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
