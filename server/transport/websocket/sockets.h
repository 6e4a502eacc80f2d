/* Drives the WebSocket transport from real sockets, on the libuv loop. */
#ifndef DG_SERVER_SOCKETS_H
#define DG_SERVER_SOCKETS_H

#include "server/transport/websocket/websockets.h"

#include <uv.h>

struct sockets;

struct sockets_clock {
    void *context;
    /* Called before the transport hears of anything. Returns the time. */
    int64_t (*wake)(void *context);
};

/* NULL, with errno set, if there is no descriptor for it. */
struct sockets *sockets_create(uv_loop_t *loop, const struct websockets_options *options,
                               struct connection_handler handler, struct sockets_clock clock);
/* Closes every socket, and calls no handler. The memory is freed when the loop next runs. */
void sockets_destroy(struct sockets *sockets);
struct websockets *sockets_websockets(const struct sockets *sockets);
/* While it is not watching, no socket wakes the loop. It starts out watching. */
void sockets_set_watching(struct sockets *sockets, bool is_watching);
/* Serves a bounded number of the sockets that are ready. */
void sockets_read(struct sockets *sockets);
/* The last read may have left some. */
bool sockets_are_behind(const struct sockets *sockets);
/* Takes over the client's socket, which must not block, and does as websockets_open. */
void sockets_adopt(struct sockets *sockets, const struct websocket_client *client,
                   int32_t open_max);

#endif
