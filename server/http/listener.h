/* One HTTP port: libmicrohttpd on the libuv loop, with every connection and request bounded. */
#ifndef DG_SERVER_LISTENER_H
#define DG_SERVER_LISTENER_H

#include "server/config/config.h"
#include "server/http/api.h"

#include <uv.h>

enum { HTTP_HEADER_BYTES_MAX = 16384, HTTP_BODY_BYTES_MAX = 16384, HTTP_HEADERS_MAX = 16 };

struct crowds;
struct listener;
struct exchange; /* One request and its answer. */

struct http_headers {
    size_t count;
    struct http_header {
        const char *name, *value;
    } items[HTTP_HEADERS_MAX];
};

struct listener_options {
    const struct config *config;
    int socket; /* From tcp_listen. The listener takes it over. */
    bool is_loopback;
    int32_t connections_max;
    /* Must answer, now or later, or take the socket. The request has `is_admin` unset. */
    void (*serve)(void *context, struct exchange *exchange, struct api_request *request);
    void *context;
    /* Called before each batch of requests. */
    void (*waking)(void *context);
    void *waking_context;
};

/* NULL if libmicrohttpd does not start. */
struct listener *listener_open(uv_loop_t *loop, const struct listener_options *options);
/* Any answer that is still owed must never be given. The memory is freed when the loop next runs.
 */
void listener_close(struct listener *listener);

/* NULL if the request has no such header. */
const char *exchange_header(const struct exchange *exchange, const char *name);
/* Who is asking: the peer, or whoever a --proxy says that it speaks for. */
struct ip exchange_client(const struct exchange *exchange);
/* The questions that wait on its port. */
struct crowds *exchange_crowds(const struct exchange *exchange);

/* Adds to the answer's headers. The strings must last until it is given. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);
const struct http_headers *exchange_answer_headers(const struct exchange *exchange);
/* Copies the body. */
void exchange_answer(struct exchange *exchange, unsigned status, const char *type, const void *body,
                     size_t length);
/* Gives each the same JSON, of which they share one copy; or a refusal, if it is long and too much
 * is unread. They are of one port. */
void exchange_answer_all(struct exchange *const *exchanges, size_t count, unsigned status,
                         const char *json, size_t length);
/* Answers with whatever JSON is sent to it. */
struct api_reply exchange_reply(struct exchange *exchange);
/* Ends the exchange with nothing sent, and gives the caller its socket; or returns -1. */
int exchange_take_socket(struct exchange *exchange);

#endif
