#include "client-stub/lib/link.h"

#include <sodium.h>
#include <string.h>

enum { UNRELIABLE_BYTES_MAX = 4096 };

bool dg_link_dial(struct dg_link *link, struct dg_endpoint server,
                  const struct dg_link_random *random, int64_t now_ms) {
    assert(link->phase == DG_LINK_DOWN && !link->previous);
    /* The server gives a seat to the connection that it opened last, so each must be open there
     * before it asks for one. In the binary dialect, the handshake already ensures that. */
    link->options.awaits_accept = link->dialect == DG_DIALECT_JSON;
    link->options.is_text = link->dialect == DG_DIALECT_JSON;
    link->options.server = server;
    link->options.seeds = random->seeds;
    struct dg_connection *connection =
        (server.path ? dg_websocket_dial : dg_enet_dial)(&link->options, now_ms);
    if (!connection) return false;
    link->previous = link->connection;
    link->connection = connection;
    link->phase = DG_LINK_CONNECTING;
    link->asked_to_leave = false;
    memcpy(link->greeting.ephemeral.secret, random->ephemeral, DG_KEY_BYTES);
    return true;
}

void dg_link_close(struct dg_link *link, bool politely) {
    if (link->phase != DG_LINK_DOWN) link->connection->kind->close(link->connection, politely);
    link->phase = DG_LINK_DOWN;
    sodium_memzero(&link->greeting, sizeof link->greeting);
    sodium_memzero(&link->channel, sizeof link->channel);
}

void dg_link_destroy(struct dg_link *link) {
    dg_link_close(link, true);
    dg_connection_destroy(link->previous);
    dg_connection_destroy(link->connection);
}

static void send_unreliably(struct dg_link *link, const uint8_t *bytes, size_t length,
                            int64_t now_ms) {
    uint8_t sealed[DG_REQUEST_BYTES_MAX + DG_RELAY_OVERHEAD_BYTES];
    if (link->dialect == DG_DIALECT_BINARY) {
        length = dg_channel_seal_relay(&link->channel, bytes, length, sealed);
        bytes = sealed;
    }
    if (length > 0)
        link->connection->kind->send_unreliably(link->connection, bytes, length, now_ms);
}

void dg_link_send(struct dg_link *link, const struct dg_request *request, int64_t now_ms) {
    assert(link->phase == DG_LINK_OPEN);
    uint8_t bytes[DG_REQUEST_BYTES_MAX + DG_SEAL_OVERHEAD_BYTES];
    struct dg_buffer out = {bytes, DG_REQUEST_BYTES_MAX, 0, false};
    dg_request_write(request, link->dialect, &out);
    if (request->type == DG_REQUEST_RELAY && link->connection->kind->send_unreliably) {
        send_unreliably(link, bytes, out.length, now_ms);
        return;
    }
    if (request->type == DG_REQUEST_RELAY && dg_connection_status(link->connection).is_behind)
        return;
    if (link->dialect == DG_DIALECT_BINARY) {
        out.length = dg_channel_seal(&link->channel, bytes, out.length, bytes);
    }
    link->asked_to_leave |= request->type == DG_REQUEST_LEAVE;
    link->connection->kind->send(link->connection, bytes, out.length, now_ms);
}

static enum dg_link_status lose(struct dg_link *link, int32_t error, struct dg_link_event *event) {
    dg_link_close(link, false);
    event->error = error;
    return DG_LINK_LOST;
}

/* A disconnect's reason is not authenticated, so one that could end the session counts only where
 * the server has no other way to give it. Any other becomes DG_RESET, which is retried. */
static int32_t believed_reason(const struct dg_link *link, uint32_t reason) {
    bool is_retried = reason == DG_TIMED_OUT || reason == DG_SHUTTING_DOWN;
    bool is_refusal = reason == DG_SERVER_FULL || reason == DG_RATE_LIMITED ||
                      reason == DG_BANNED || reason == DG_BAD_VERSION;
    /* On an open link the server sends an `error` first, unless we asked to leave. */
    bool is_expected =
        link->phase == DG_LINK_OPEN ? reason == DG_LEFT && link->asked_to_leave : is_refusal;
    return is_retried || is_expected ? (int32_t)reason : DG_RESET;
}

static enum dg_link_status on_connected(struct dg_link *link, int64_t now_ms) {
    if (link->dialect == DG_DIALECT_JSON) {
        link->phase = DG_LINK_OPEN;
        return DG_LINK_OPENED;
    }
    uint8_t random[DG_KEY_BYTES], hello[DG_HELLO_BYTES];
    memcpy(random, link->greeting.ephemeral.secret, sizeof random);
    dg_channel_greet(&link->greeting, DG_PROTOCOL, random, hello);
    sodium_memzero(random, sizeof random);
    link->connection->kind->send(link->connection, hello, sizeof hello, now_ms);
    return DG_LINK_SKIPPED;
}

static enum dg_link_status read_reply(const struct dg_link *link, const uint8_t *bytes,
                                      size_t length, struct dg_link_event *event) {
    bool read = dg_reply_read(&event->reply, link->dialect, bytes, length, &event->problem);
    return read ? DG_LINK_REPLY : DG_LINK_MALFORMED;
}

static enum dg_link_status on_unreliable(struct dg_link *link, const uint8_t *sealed, size_t length,
                                         struct dg_link_event *event) {
    uint8_t plain[UNRELIABLE_BYTES_MAX];
    if (link->phase != DG_LINK_OPEN || link->dialect != DG_DIALECT_BINARY || length > sizeof plain)
        return DG_LINK_SKIPPED;
    if (dg_channel_open_relay(&link->channel, sealed, length, plain))
        return read_reply(link, plain, length - DG_RELAY_OVERHEAD_BYTES, event);
    if (!dg_channel_open_unreliable(&link->channel, sealed, length, plain)) return DG_LINK_SKIPPED;
    return read_reply(link, plain, length - DG_UNRELIABLE_OVERHEAD_BYTES, event);
}

static enum dg_link_status on_message(struct dg_link *link, uint8_t *bytes, size_t length,
                                      struct dg_link_event *event) {
    bool is_json = link->dialect == DG_DIALECT_JSON;
    if (length == 0) return DG_LINK_SKIPPED;
    if (link->phase == DG_LINK_CONNECTING) {
        /* Only the hello's reply is expected. If the hello is refused, a disconnect says why. */
        if (is_json || length != DG_HELLO_REPLY_BYTES) return DG_LINK_SKIPPED;
        if (!dg_channel_finish(&link->channel, &link->greeting, bytes, length, event->server_key)) {
            return lose(link, DG_BAD_KEY, event);
        }
        link->phase = DG_LINK_OPEN;
        return DG_LINK_OPENED;
    }
    if (is_json) return read_reply(link, bytes, length, event);
    if (!dg_channel_open(&link->channel, bytes, length, bytes))
        return lose(link, DG_BAD_KEY, event);
    return read_reply(link, bytes, length - DG_SEAL_OVERHEAD_BYTES, event);
}

enum dg_link_status dg_link_poll(struct dg_link *link, int64_t now_ms,
                                 struct dg_link_event *event) {
    dg_connection_destroy(link->previous);
    link->previous = NULL;
    if (!link->connection) return DG_LINK_EMPTY;
    struct dg_received got;
    switch (link->connection->kind->poll(link->connection, now_ms, &got)) {
    case DG_CONNECTION_CONNECTED:
        return on_connected(link, now_ms);
    case DG_CONNECTION_MESSAGE:
        return on_message(link, got.bytes, got.length, event);
    case DG_CONNECTION_UNRELIABLE:
        return on_unreliable(link, got.bytes, got.length, event);
    case DG_CONNECTION_DISCONNECTED:
        return lose(link, believed_reason(link, got.reason), event);
    case DG_CONNECTION_UNREACHABLE:
        return lose(link, DG_UNREACHABLE, event);
    default:
        return DG_LINK_EMPTY;
    }
}
