/* Runs one HTTP port on the libuv loop, and limits its share of the loop's time. */
#ifndef DG_SERVER_LISTENER_H
#define DG_SERVER_LISTENER_H

#include "server/http/exchange.h"

struct listener;

struct listener_options {
    struct exchanges_options exchanges;
    int socket; /* From address_bind. The listener takes it over. */
    /* Optional. Called after each batch of requests, with the context of `exchanges`. Returns the
     * loop's time at which to call it again, or UINT64_MAX. */
    uint64_t (*advance)(void *context);
    /* Called before each batch. */
    void (*waking)(void *context);
    void *waking_context;
};

/* NULL if libmicrohttpd does not start. */
struct listener *listener_open(uv_loop_t *loop, const struct listener_options *options);
/* Whether it has answers that it has not begun to send. */
bool listener_is_busy(const struct listener *listener);
/* No exchange may be answered after this. The memory is freed when the loop next runs. */
void listener_close(struct listener *listener);

#endif
