/* Writes each viewer's stream, bounds its backlog, and keeps it alive while the room is quiet. */
#include "server/http/stream.h"

#include "proto/text.h"
#include "server/base/memory.h"
#include "server/http/connection_counts.h"
#include "server/session/server.h"
#include "server/transport/websocket/websockets.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum {
    CHECK_EVERY_MS = 10000,
    CHECKS_PER_SLICE = 64,
    SLICE_GAP_MS = 10,
    KERNEL_BUFFER_BYTES = 32768,
    ADDRESS_BACKLOGS_BYTES_MAX = 16 << 20,
    ALL_BACKLOGS_BYTES_MAX = 128 << 20,
    UNACKNOWLEDGED_MS_MAX = 60000,
    FRAME_BYTES_MAX = DG_REPLY_JSON_BYTES_MAX + 64,
};

struct viewer {
    struct client client; /* First, so that a subscriber is its viewer. */
    struct streams *streams;
    int socket;
    bool written_lately, is_subscribed, always_200;
    char *backlog;
    size_t backlog_length;
    char *headers; /* Until the status is known. */
    struct ip ip;
    uint64_t check_at_ms;
    struct viewer *prev, *next;
    uv_poll_t poll;
};

struct streams {
    struct api *api;
    const struct config *config;
    int32_t viewers_max;
    size_t all_backlogs_bytes;
    struct connection_counts *counts, *backlog_bytes_by_address;
    struct viewer *viewers; /* Earliest check first. */
    uv_timer_t timer;

    /* The latest message as an event. */
    uint64_t frame_serial;
    int32_t frame_epoch;
    size_t frame_length;
    char frame[FRAME_BYTES_MAX];
};

static void free_owner(uv_handle_t *handle) {
    free(handle->data);
}

static void set_backlog_length(struct viewer *viewer, size_t length) {
    struct streams *streams = viewer->streams;
    connection_counts_add(&streams->backlog_bytes_by_address, &viewer->ip,
                          (int32_t)length - (int32_t)viewer->backlog_length);
    streams->all_backlogs_bytes = streams->all_backlogs_bytes - viewer->backlog_length + length;
    viewer->backlog_length = length;
}

static void close_viewer(struct viewer *viewer) {
    struct streams *streams = viewer->streams;
    client_leave(&viewer->client, DG_LEFT);
    limiter_release(viewer->client.subscriber.limiter);
    DL_DELETE(streams->viewers, viewer);
    connection_counts_add(&streams->counts, &viewer->ip, -1);
    streams->api->viewers--;
    set_backlog_length(viewer, 0);
    free(viewer->backlog);
    free(viewer->headers);
    uv_close((uv_handle_t *)&viewer->poll, free_owner);
    close(viewer->socket);
}

/* ---- Writing ---- */

/* A broken socket takes everything, and the poll reports it. */
static size_t send_some(const struct viewer *viewer, const char *bytes, size_t length, int flags) {
    ssize_t sent = send(viewer->socket, bytes, length, MSG_NOSIGNAL | flags);
    return sent >= 0 ? (size_t)sent : errno == EAGAIN ? 0 : length;
}

static void on_socket(uv_poll_t *poll, int status, int events) {
    struct viewer *viewer = poll->data;
    if (status < 0 || (events & UV_DISCONNECT)) {
        close_viewer(viewer);
        return;
    }
    size_t sent = send_some(viewer, viewer->backlog, viewer->backlog_length, 0);
    set_backlog_length(viewer, viewer->backlog_length - sent);
    memmove(viewer->backlog, viewer->backlog + sent, viewer->backlog_length);
    if (viewer->backlog_length) return;
    free(viewer->backlog);
    viewer->backlog = NULL;
    if (viewer->is_subscribed)
        uv_poll_start(poll, UV_DISCONNECT, on_socket);
    else
        close_viewer(viewer);
}

static void write_bytes(struct viewer *viewer, const char *bytes, size_t length, int flags) {
    viewer->written_lately = true;
    size_t sent = viewer->backlog ? 0 : send_some(viewer, bytes, length, flags);
    if (sent == length) return;
    if (!viewer->backlog) uv_poll_start(&viewer->poll, UV_DISCONNECT | UV_WRITABLE, on_socket);
    viewer->backlog = must_resize(viewer->backlog, viewer->backlog_length + length - sent);
    memcpy(viewer->backlog + viewer->backlog_length, bytes + sent, length - sent);
    set_backlog_length(viewer, viewer->backlog_length + length - sent);
}

/* The body has no length and no chunks: it ends when the connection does. */
static void write_head(struct viewer *viewer, unsigned status) {
    char *head;
    int length = asprintf(&head,
                          "HTTP/1.1 %u %s\r\nContent-Type: text/event-stream\r\n"
                          "Cache-Control: no-store\r\nX-Accel-Buffering: no\r\n"
                          "Connection: close\r\n%s\r\nretry: 1000\n",
                          status, MHD_get_reason_phrase_for(status), viewer->headers);
    write_bytes(viewer, must_have(length < 0 ? NULL : head), (size_t)length, MSG_MORE);
    free(head);
    free(viewer->headers);
    viewer->headers = NULL;
}

static void frame_message(struct streams *streams, const struct message *message, int32_t epoch) {
    if (streams->frame_length && streams->frame_serial == message->serial &&
        streams->frame_epoch == epoch)
        return;
    size_t length;
    const char *json = message_json(message, &length);
    char id[48] = "";
    if (message->seq >= 0)
        snprintf(id, sizeof id, "id: %" PRId32 "-%" PRId64 "\n", epoch, message->seq);
    streams->frame_length = (size_t)snprintf(streams->frame, sizeof streams->frame,
                                             "%sdata: %.*s\n\n", id, (int)length, json);
    streams->frame_serial = message->serial;
    streams->frame_epoch = epoch;
}

static bool is_too_far_behind(const struct viewer *viewer) {
    const struct streams *streams = viewer->streams;
    return viewer->backlog_length > (size_t)streams->config->limits.backlog_bytes_max ||
           streams->all_backlogs_bytes > ALL_BACKLOGS_BYTES_MAX ||
           (connection_counts_get(streams->backlog_bytes_by_address, &viewer->ip) >
                ADDRESS_BACKLOGS_BYTES_MAX &&
            viewer->client.subscriber.limiter);
}

static bool deliver(struct subscriber *subscriber, const struct message *message) {
    struct viewer *viewer = (struct viewer *)subscriber;
    struct streams *streams = viewer->streams;
    /* A mark reveals a lost datagram, and a stream loses nothing. */
    if (message->bytes[0] == DG_REPLY_MARK) return true;
    if (viewer->backlog && is_too_far_behind(viewer)) return false;
    if (viewer->headers) write_head(viewer, 200);
    frame_message(streams, message, room_info(room_of(subscriber))->epoch);
    write_bytes(viewer, streams->frame, streams->frame_length, 0);
    return true;
}

static bool deliver_relay(struct subscriber *subscriber, const struct message *message) {
    const struct viewer *viewer = (struct viewer *)subscriber;
    return !viewer->backlog && !socket_has_unsent(viewer->socket) && deliver(subscriber, message);
}

static void dismiss(struct subscriber *subscriber, enum dg_error reason) {
    struct viewer *viewer = (struct viewer *)subscriber;
    viewer->is_subscribed = false;
    client_leave(&viewer->client, reason);
    if (viewer->headers) write_head(viewer, viewer->always_200 ? 200 : api_status_of(reason));

    struct dg_refusal refusal = {.code = (int32_t)reason};
    DG_TEXT_COPY(refusal.message, dg_error_text((int32_t)reason));
    char frame[2 * DG_PROBLEM_BYTES];
    struct dg_buffer out = DG_BUFFER_ON(frame);
    dg_put_text(&out, "data: ");
    dg_reply_write_body(DG_REPLY_ERROR, &refusal, DG_DIALECT_JSON, &out);
    dg_put_text(&out, "\n\n");
    write_bytes(viewer, frame, out.length, 0);
    if (!viewer->backlog) close_viewer(viewer);
}

static void refuse(struct subscriber *subscriber, const struct room_answer *answer) {
    server_admission(((struct viewer *)subscriber)->streams->api->server)
        ->runtime->stats.refusals[answer->code]++;
    dismiss(subscriber, answer->code);
}

static const struct subscriber_kind viewer_kind = {
    .deliver = deliver, .answer = refuse, .dismiss = dismiss, .deliver_relay = deliver_relay};

/* ---- Heartbeats ---- */

static void on_timer(uv_timer_t *timer);

static void schedule(struct streams *streams) {
    if (!streams->viewers) return;
    uint64_t soonest_ms = uv_now(streams->timer.loop) + SLICE_GAP_MS;
    uint64_t due_ms = streams->viewers->check_at_ms;
    uv_timer_start(&streams->timer, on_timer,
                   SLICE_GAP_MS + (due_ms > soonest_ms ? due_ms - soonest_ms : 0), 0);
}

static void queue_check(struct streams *streams, struct viewer *viewer) {
    viewer->check_at_ms = uv_now(streams->timer.loop) + CHECK_EVERY_MS;
    DL_APPEND(streams->viewers, viewer);
}

/* Proxies end a silent stream, and only a write shows that a viewer has vanished. */
static void check(struct streams *streams, struct viewer *viewer) {
    if (!viewer->is_subscribed && !viewer->written_lately) {
        close_viewer(viewer);
        return;
    }
    if (!viewer->written_lately && !viewer->backlog && !viewer->headers)
        write_bytes(viewer, ":\n\n", 3, 0);
    viewer->written_lately = false;
    DL_DELETE(streams->viewers, viewer);
    queue_check(streams, viewer);
}

static void on_timer(uv_timer_t *timer) {
    struct streams *streams = timer->data;
    for (int i = 0; i < CHECKS_PER_SLICE; i++) {
        if (!streams->viewers || streams->viewers->check_at_ms > uv_now(timer->loop)) break;
        check(streams, streams->viewers);
    }
    schedule(streams);
}

/* ---- Coming and going ---- */

/* An id that is not EPOCH-SEQ is no position, so the viewer gets a snapshot. */
static struct dg_position position_of(const struct exchange *exchange, const cJSON *query) {
    const char *id = exchange_header(exchange, "Last-Event-ID");
    if (!id) id = cJSON_GetStringValue(cJSON_GetObjectItem(query, "last_event_id"));
    if (!id) return (struct dg_position){.known = false};
    char *dash, *end;
    long epoch = strtol(id, &dash, 10);
    if (dash == id || *dash != '-' || epoch < 0 || epoch > INT32_MAX)
        return (struct dg_position){.known = false};
    int64_t seq = strtoll(dash + 1, &end, 10);
    bool known = end != dash + 1 && !*end && seq >= 0 && seq <= (int64_t)DG_INT_MAX;
    return (struct dg_position){known, (int32_t)epoch, known ? seq : 0};
}

static void tune_socket(int socket) {
    int on = 1, buffer_bytes = KERNEL_BUFFER_BYTES, patience_ms = UNACKNOWLEDGED_MS_MAX;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &patience_ms, sizeof patience_ms);
}

static enum dg_error check_limits(const struct streams *streams, const struct viewer *viewer) {
    const struct ip *client = &viewer->ip;
    if (sessions_is_banned(server_sessions(streams->api->server), client)) return DG_BANNED;
    const struct api *api = streams->api;
    if (api->viewers >= streams->viewers_max ||
        api->viewers + api->websockets->open >= api->kept_sockets_max)
        return DG_SERVER_FULL;
    bool has_too_many = connection_counts_get(streams->counts, client) >=
                        streams->config->limits.address_connections_max;
    return has_too_many && viewer->client.subscriber.limiter ? DG_RATE_LIMITED : DG_OK;
}

static struct viewer *adopt(struct streams *streams, struct exchange *exchange) {
    int socket = exchange_take_socket(exchange);
    if (socket < 0) return NULL;
    struct viewer *viewer = must_allocate(sizeof *viewer);
    if (uv_poll_init(streams->timer.loop, &viewer->poll, socket) != 0) {
        close(socket);
        free(viewer);
        return NULL;
    }
    tune_socket(socket);
    viewer->poll.data = viewer;
    uv_poll_start(&viewer->poll, UV_DISCONNECT, on_socket);
    viewer->streams = streams;
    viewer->socket = socket;
    viewer->ip = exchange_client(exchange);
    struct limiter *limiter = limiter_hold(server_limiters(streams->api->server), &viewer->ip);
    viewer->client = (struct client){{&viewer_kind, .only_watches = true, .limiter = limiter}};
    viewer->headers = exchange_format_headers(exchange);
    return viewer;
}

static bool is_switched_on(const cJSON *query, const char *name) {
    const char *value = cJSON_GetStringValue(cJSON_GetObjectItem(query, name));
    return value && strcmp(value, "0") != 0 && strcmp(value, "false") != 0;
}

void streams_open(struct streams *streams, struct exchange *exchange,
                  const struct api_request *request, const char *code) {
    struct viewer *viewer = adopt(streams, exchange);
    if (!viewer) return;
    viewer->always_200 = is_switched_on(request->query, "always_200");
    enum dg_error refusal = check_limits(streams, viewer);
    connection_counts_add(&streams->counts, &viewer->ip, 1);
    streams->api->viewers++;
    queue_check(streams, viewer);
    /* Starting it afresh would let a steady flow of arrivals put off every heartbeat. */
    if (!uv_is_active((uv_handle_t *)&streams->timer)) schedule(streams);
    if (refusal != DG_OK) {
        dismiss(&viewer->client.subscriber, refusal);
        return;
    }
    struct dg_request join = {DG_REQUEST_JOIN,
                              .as.join.position = position_of(exchange, request->query),
                              .as.join.relays = is_switched_on(request->query, "relays")};
    DG_TEXT_COPY(join.as.join.code, code);
    viewer->is_subscribed = true;
    admission_enter(server_admission(streams->api->server), &viewer->client, &join);
}

void streams_drop_banned(struct streams *streams, const struct ip_range *ranges, size_t count) {
    struct viewer *viewer, *next;
    DL_FOREACH_SAFE(streams->viewers, viewer, next) {
        if (!viewer->is_subscribed || !ip_ranges_contain(ranges, count, &viewer->ip)) continue;
        dismiss(&viewer->client.subscriber, DG_BANNED);
    }
}

struct streams *streams_create(uv_loop_t *loop, struct api *api, const struct config *config,
                               int32_t viewers_max) {
    struct streams *streams = must_allocate(sizeof *streams);
    streams->api = api;
    streams->config = config;
    streams->viewers_max = viewers_max;
    uv_timer_init(loop, &streams->timer);
    streams->timer.data = streams;
    return streams;
}

void streams_destroy(struct streams *streams) {
    if (!streams) return;
    struct viewer *viewer, *next;
    DL_FOREACH_SAFE(streams->viewers, viewer, next) close_viewer(viewer);
    uv_close((uv_handle_t *)&streams->timer, free_owner);
}
