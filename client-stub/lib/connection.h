/* The transport: one connection that carries whole messages, and knows nothing of their contents.
 * connection_enet.c implements it over UDP, and connection_websocket.c over TCP. Nothing blocks. */
#ifndef DG_CLIENT_CONNECTION_H
#define DG_CLIENT_CONNECTION_H

#include "client-stub/lib/platform.h"

#include <stddef.h>

enum {
    /* The server allows 25 s of silence, so a game can always stop polling for 15 s. */
    DG_KEEP_ALIVE_MS = 9000,
    DG_ACK_WAIT_MS = 4000,
    DG_FALLBACK_MS = 2000,
    DG_ROUND_TRIP_MS_MAX = 1000,
};

struct dg_endpoint {
    struct dg_ip ip; /* ENet takes only IPv4. */
    uint16_t port;
    const char *host, *path; /* Of a WebSocket, or else NULL. Only the dial reads them. */
    bool has_fallback;       /* Another will be tried, so this one has DG_FALLBACK_MS to answer. */
};

struct dg_connection_seeds {
    uint32_t id, drop;
    uint8_t masks[16];
};

struct dg_connection_options {
    struct dg_ip source;
    struct dg_endpoint server;
    bool is_text;       /* The messages are UTF-8. */
    bool awaits_accept; /* Reports CONNECTED only once the server's end is open too. */
    double drop_share;  /* For tests: the share of datagrams to lose. */
    struct dg_connection_seeds seeds;
    const struct dg_lender *lender; /* Usually NULL. See lender.h. */
    void *borrower;
};

enum dg_connection_event {
    DG_CONNECTION_NONE, /* The socket is empty. */
    DG_CONNECTION_CONNECTED,
    DG_CONNECTION_MESSAGE,
    DG_CONNECTION_UNRELIABLE, /* A message that may have been repeated, reordered or forged. */
    DG_CONNECTION_DISCONNECTED,
    DG_CONNECTION_UNREACHABLE, /* No server answered, or it has stopped answering. */
};

struct dg_received {
    uint8_t *bytes; /* Of a message. The caller may overwrite them until the next poll. */
    size_t length;
    uint32_t reason; /* Of a disconnect. It is not authenticated. */
};

struct dg_connection_status {
    int64_t descriptor;
    int64_t deadline_ms; /* When a poll is due, even if the socket stays quiet. */
    int32_t round_trip_ms;
    bool awaits_ack; /* A timeout is running, which dg_connection_extend_timeout can delay. */
    bool is_behind;  /* What is sent now would wait behind earlier messages. */
};

/* The first member of the transport's own struct. */
struct dg_connection {
    const struct dg_connection_kind *kind;
    int64_t ack_due_ms; /* 0 while nothing awaits an answer. */
};

struct dg_connection_kind {
    /* Reliable and in order. The bytes are copied. */
    void (*send)(struct dg_connection *connection, const uint8_t *bytes, size_t length,
                 int64_t now_ms);
    /* After DISCONNECTED or UNREACHABLE, the caller must close the connection. */
    enum dg_connection_event (*poll)(struct dg_connection *connection, int64_t now_ms,
                                     struct dg_received *received);
    /* Ends it, and says that the client left if `politely` is set. The descriptor stays open, and
     * is quiet after each poll. */
    void (*close)(struct dg_connection *connection, bool politely);
    void (*destroy)(struct dg_connection *connection);
    struct dg_connection_status (*status)(const struct dg_connection *connection);
    /* Never acknowledged or repeated. NULL if the transport loses nothing. */
    void (*send_unreliably)(struct dg_connection *connection, const uint8_t *bytes, size_t length,
                            int64_t now_ms);
};

/* Each uses a new socket. NULL if none can be opened. */
struct dg_connection *dg_enet_dial(const struct dg_connection_options *options, int64_t now_ms);
struct dg_connection *dg_websocket_dial(const struct dg_connection_options *options,
                                        int64_t now_ms);

/* These three allow NULL, which has the descriptor -1. */
static inline void dg_connection_destroy(struct dg_connection *connection) {
    if (connection) connection->kind->destroy(connection);
}

static inline struct dg_connection_status
dg_connection_status(const struct dg_connection *connection) {
    if (!connection) return (struct dg_connection_status){-1, DG_NEVER};
    return connection->kind->status(connection);
}

static inline void dg_connection_extend_timeout(struct dg_connection *connection, int64_t by_ms) {
    if (connection && connection->ack_due_ms != 0) connection->ack_due_ms += by_ms;
}

#endif
