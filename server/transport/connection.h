/* What the server needs of any transport: connections that carry whole messages, reliably and in
 * order. */
#ifndef DG_SERVER_CONNECTION_H
#define DG_SERVER_CONNECTION_H

#include "dinger/base.h"
#include "server/base/address.h"

/* No message that is received, or sent unreliably, is longer. */
enum { CONNECTION_MESSAGE_BYTES_MAX = 1198 };

struct connection;

struct connection_kind {
    /* Copies the bytes. */
    void (*send)(struct connection *connection, const uint8_t *bytes, size_t length);
    /* Never acknowledged or repeated, and never ahead of what was sent before. NULL if the
     * transport loses nothing anyway. */
    void (*send_unreliably)(struct connection *connection, const uint8_t *bytes, size_t length);
    /* Bytes given to `send` that the client is not yet known to have. */
    size_t (*backlog_bytes)(const struct connection *connection);
    /* Delivers what is queued, within a deadline, and then disconnects. No handler is called for
     * the connection again, and the caller must forget it. */
    void (*close)(struct connection *connection, enum dg_error reason);
    /* The client's, which it has proved. It lasts as long as the connection. */
    const struct address *(*address)(const struct connection *connection);
    /* As `send`, for UTF-8. NULL if the transport does not tell text from bytes. */
    void (*send_text)(struct connection *connection, const uint8_t *bytes, size_t length);
    /* NULL if the address is enough to tell. */
    bool (*is_private)(const struct connection *connection);
    /* Asked before each message that may be left out. False if the client is not reading as fast as
     * it is sent to, so that the message would wait somewhere, and others behind it. */
    bool (*takes_droppable)(struct connection *connection);
    /* As `send_unreliably`, in a form that any client of the transport reads. It returns false,
     * having sent nothing, for a message that must go reliably. NULL if nothing is lost anyway. */
    bool (*send_text_unreliably)(struct connection *connection, const uint8_t *bytes,
                                 size_t length);
};

/* The first member of the transport's own struct. */
struct connection {
    const struct connection_kind *kind;
};

static inline void connection_send(struct connection *connection, const uint8_t *bytes,
                                   size_t length) {
    connection->kind->send(connection, bytes, length);
}

static inline void connection_send_text(struct connection *connection, const char *text,
                                        size_t length) {
    const struct connection_kind *kind = connection->kind;
    (kind->send_text ? kind->send_text : kind->send)(connection, (const uint8_t *)text, length);
}

static inline void connection_send_unreliably(struct connection *connection, const uint8_t *bytes,
                                              size_t length) {
    connection->kind->send_unreliably(connection, bytes, length);
}

static inline size_t connection_backlog_bytes(const struct connection *connection) {
    return connection->kind->backlog_bytes(connection);
}

static inline void connection_close(struct connection *connection, enum dg_error reason) {
    connection->kind->close(connection, reason);
}

static inline const struct address *connection_address(const struct connection *connection) {
    return connection->kind->address(connection);
}

/* Whether no stranger can read what it carries, so that cleartext is safe. */
static inline bool connection_is_private(const struct connection *connection) {
    return connection->kind->is_private ? connection->kind->is_private(connection)
                                        : ip_is_loopback(&connection_address(connection)->ip);
}

/* A handler may send on, or close, any connection. `owner` is what `opened` returned. */
struct connection_handler {
    void *context;
    void *(*opened)(void *context, struct connection *connection);
    void (*received)(void *owner, const uint8_t *bytes, size_t length);
    /* The client sent a message that is too long. Nothing more can be read, so the owner must close
     * it. */
    void (*oversized)(void *owner);
    /* The client disconnected (DG_LEFT), or went silent or was replaced (DG_TIMED_OUT). The
     * connection is gone. */
    void (*closed)(void *owner, enum dg_error reason);
    /* For a message that may have been repeated or reordered. If NULL, `received` gets those too.
     */
    void (*received_unreliably)(void *owner, const uint8_t *bytes, size_t length);
};

struct transport {
    void *context;
    /* Runs due timers and sends all that is queued. Returns when it next has work, or INT64_MAX. */
    int64_t (*advance)(void *context, int64_t now_ms);
    /* True while a fan-out should pause. Meanwhile `advance` asks to be called again soon. */
    bool (*is_congested)(const void *context);
};

#endif
