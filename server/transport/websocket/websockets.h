/* The second transport: WebSocket clients, with no socket or clock of its own. Bytes and the time
 * come in; connections and their messages come out. A socket is any number that the driver likes.
 */
#ifndef DG_SERVER_WEBSOCKETS_H
#define DG_SERVER_WEBSOCKETS_H

#include "server/transport/connection.h"

/* A close code is this plus the dg_error, unless RFC 6455 has a code for the cause. */
enum { WEBSOCKET_CLOSE_CODE_BASE = 4000 };
/* While all sockets together have left more than this untaken, each that has left any reports a
 * backlog of SIZE_MAX, so that its owner drops it. */
enum { WEBSOCKET_ALL_BACKLOGS_BYTES_MAX = 128 << 20 };

struct websockets;
struct websocket;

struct websockets_output {
    void *context;
    /* Returns how many bytes the socket took. After fewer than all, nothing more is written until
     * websocket_writable. */
    size_t (*write)(void *context, int socket, const uint8_t *bytes, size_t length);
    /* Nothing more will be written: the client is to see the stream end. */
    void (*finish)(void *context, int socket);
    /* The socket's websocket is gone, so the driver must forget it. */
    void (*close)(void *context, int socket);
    /* Whether the socket still holds bytes that it took. NULL if it never does. */
    bool (*has_unsent)(int socket);
};

struct websockets_options {
    int32_t silence_ms_max;
    int32_t backlog_bytes_max; /* Beyond it a client's pings end the connection. */
};

struct websocket_client {
    int socket;
    const char *key; /* Its Sec-WebSocket-Key, which has passed handshake_check. */
    struct address address;
    bool is_private; /* As connection_is_private. */
};

struct websockets_stats {
    uint64_t reads, bytes_in, bytes_out;
    uint64_t failures; /* Connections that were ended for breaking RFC 6455. */
    int32_t open;      /* With those that are still closing. */
};

/* The handler is called only from within the functions below, and the transport's `advance`. */
struct websockets *websockets_create(const struct websockets_options *options,
                                     struct connection_handler handler,
                                     struct websockets_output output);
/* Closes every socket, and calls no handler. */
void websockets_destroy(struct websockets *set);
/* Its `advance` writes once to each socket that has something to send. */
struct transport websockets_transport(struct websockets *set);
const struct websockets_stats *websockets_stats(const struct websockets *set);

/* Answers the handshake. If `open_max` are open already, the client is told DG_SERVER_FULL, its
 * socket is closed, and NULL is returned. */
struct websocket *websockets_open(struct websockets *set, const struct websocket_client *client,
                                  int32_t open_max, int64_t now_ms);
/* Replies wait for the transport's `advance`. */
void websocket_receive(struct websocket *websocket, const uint8_t *bytes, size_t length,
                       int64_t now_ms);
void websocket_writable(struct websocket *websocket);
/* The client's stream has ended or broken. Closes the socket. */
void websocket_ended(struct websocket *websocket);

#endif
