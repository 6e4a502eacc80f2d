/* One HTTP port, which a listener runs within a limited share of the libuv loop's time. Each of its
 * connections is an exchange, which reads one bounded request at a time and holds its answer. */
#ifndef DG_SERVER_EXCHANGE_H
#define DG_SERVER_EXCHANGE_H

#include "server/config/config.h"
#include "server/http/response.h"

#include <microhttpd.h>
#include <uv.h>

enum { HTTP_HEADER_BYTES_MAX = 16384, HTTP_BODY_BYTES_MAX = 16384, HTTP_HEADERS_MAX = 16 };

struct listener;
struct exchange; /* A handler may use it until it has answered or taken the socket. */

struct listener_options {
    const struct config *config;
    int socket; /* From address_bind. The listener takes it over. */
    bool is_loopback;
    int32_t connections_max;
    /* Must answer, now or later, or take the socket. The request has `is_admin` unset. */
    void (*serve)(void *context, struct exchange *exchange, struct api_request *request);
    /* Optional. Called after each batch of requests. Returns the loop's time at which to call it
     * again, or UINT64_MAX. */
    uint64_t (*advance)(void *context);
    void *context;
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

/* ---- For handlers ---- */

/* NULL if the request has no such header. */
const char *exchange_header(const struct exchange *exchange, const char *name);
/* The client's address: the peer's, or the one that a --proxy forwards. */
struct ip exchange_client(const struct exchange *exchange);
/* The port of the connection's other end, which may be a proxy. */
uint16_t exchange_peer_port(const struct exchange *exchange);
/* Whether no stranger can have read the request: a --proxy says that it came over HTTPS, or it was
 * made on this machine and shows no sign of a proxy. */
bool exchange_is_private(const struct exchange *exchange);
const struct config *exchange_config(const struct exchange *exchange);

/* Adds to the answer's headers. The strings must last until it is given. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);
/* Those added so far, as lines of HTTP. The caller frees them. */
char *exchange_format_headers(const struct exchange *exchange);
/* Copies the body. */
void exchange_answer(struct exchange *exchange, unsigned status, const char *type, const void *body,
                     size_t length);
/* Gives one or more exchanges of one port the same JSON, of which they share a copy. A long answer
 * is replaced by a refusal while too many earlier ones are unread. */
void exchange_answer_all(struct exchange *const *exchanges, size_t count, unsigned status,
                         const char *json, size_t length);
/* A reply that answers the exchange. */
struct api_reply exchange_reply(struct exchange *exchange);
/* Ends the exchange with nothing sent. Returns its socket for the caller to close, or -1. */
int exchange_take_socket(struct exchange *exchange);

#endif
