/* The transport: one connection that carries whole messages, and knows nothing of their contents.
 * connection_enet.c implements it over UDP. Only dg_connection_wait blocks. */
#ifndef DG_CLIENT_CONNECTION_H
#define DG_CLIENT_CONNECTION_H

#include "client-stub/lib/platform.h"

#include <stddef.h>

struct dg_connection;

struct dg_endpoint {
    uint32_t ipv4; /* In network byte order. */
    uint16_t port;
};

struct dg_connection_options {
    uint32_t source_ipv4;
    struct dg_endpoint server;
    bool awaits_accept; /* Reports CONNECTED only once the server's end is open too. */
    double drop_share;  /* For tests: the share of datagrams to lose. */
    uint32_t id_seed, drop_seed;
};

enum dg_connection_event {
    DG_CONNECTION_NONE, /* The socket is empty. */
    DG_CONNECTION_CONNECTED,
    DG_CONNECTION_MESSAGE,
    DG_CONNECTION_UNRELIABLE, /* A message that may have been repeated, reordered or forged. */
    DG_CONNECTION_DISCONNECTED,
    DG_CONNECTION_TIMED_OUT,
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
};

/* Uses a new socket. NULL if none can be opened. */
struct dg_connection *dg_connection_dial(const struct dg_connection_options *options,
                                         int64_t now_ms);
/* Ends it, and tells the server if `politely` is set. The socket stays open, and polls empty it. */
void dg_connection_close(struct dg_connection *connection, bool politely);
/* Reliable and in order. The bytes are copied. */
void dg_connection_send(struct dg_connection *connection, const uint8_t *bytes, size_t length,
                        int64_t now_ms);
/* After DISCONNECTED or TIMED_OUT, the caller must close the connection. */
enum dg_connection_event dg_connection_poll(struct dg_connection *connection, int64_t now_ms,
                                            struct dg_received *received);

/* These four allow NULL, which has the descriptor -1. */
void dg_connection_destroy(struct dg_connection *connection);
struct dg_connection_status dg_connection_status(const struct dg_connection *connection);
void dg_connection_extend_timeout(struct dg_connection *connection, int64_t by_ms);
/* Sleeps until the socket is readable, or for `limit_ms`. */
void dg_connection_wait(const struct dg_connection *connection, int32_t limit_ms);

#endif
