/* The connections of one HTTP port. Each is an exchange, which reads one bounded request at a time
 * and holds its answer. */
#ifndef DG_SERVER_EXCHANGE_H
#define DG_SERVER_EXCHANGE_H

#include "server/config/config.h"
#include "server/http/response.h"

#include <microhttpd.h>
#include <uv.h>

enum { HTTP_HEADER_BYTES_MAX = 16384, HTTP_BODY_BYTES_MAX = 16384, HTTP_HEADERS_MAX = 16 };

struct exchanges;
struct exchange; /* A handler may use it until it has answered or taken the socket. */

struct http_headers {
    size_t count;
    struct http_header {
        const char *name, *value;
    } items[HTTP_HEADERS_MAX];
};

struct exchanges_options {
    const struct config *config;
    bool is_loopback;
    int32_t connections_max;
    /* Must answer, now or later, or take the socket. The request has `is_admin` unset. */
    void (*serve)(void *context, struct exchange *exchange, struct api_request *request);
    void *context;
};

/* ---- For the listener ---- */

/* Starts libmicrohttpd on a listening socket, and gives its daemon for the caller to run; or
 * returns NULL. `answered` is called when an answer comes late, since exchanges_resume must then
 * follow. */
struct exchanges *exchanges_open(uv_loop_t *loop, int socket,
                                 const struct exchanges_options *options,
                                 void (*answered)(void *context), void *context,
                                 struct MHD_Daemon **daemon);
/* Closes every connection, and stops the daemon. */
void exchanges_close(struct exchanges *set);
/* Before each run of the daemon: lets up to `most` late answers be sent. */
void exchanges_resume(struct exchanges *set, int32_t most);
/* After each run: shuts overdue connections. Returns the next deadline, or UINT64_MAX if there is
 * no connection. */
uint64_t exchanges_expire(struct exchanges *set);
/* Whether the daemon must run again soon, though no socket may become ready. */
bool exchanges_need_run(const struct exchanges *set);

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
const struct http_headers *exchange_answer_headers(const struct exchange *exchange);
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
