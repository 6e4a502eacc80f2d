/* What a listener and its exchanges share. */
#ifndef DG_SERVER_HTTP_CONNECTION_H
#define DG_SERVER_HTTP_CONNECTION_H

#include "server/http/listener.h"

#include <microhttpd.h>

struct listener {
    struct listener_options options;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    int handles_open;
    int32_t connections;
    bool resting;
    /* A full libmicrohttpd stops listening, and starts again only in the run after a close. */
    bool has_closed;
    struct census *census;
    struct crowds *crowds;
    /* Of long answers that are not yet sent. One that is shared counts once in all, and once for
     * each address. */
    size_t unread_bytes;
    struct census *unread_bytes_by_address;
    struct exchange *exchanges; /* One for each connection, earliest deadline first. */
    struct exchange *answered;  /* Those that have their answer and are still suspended. */
};

enum stage { STAGE_IDLE, STAGE_READING, STAGE_SERVING, STAGE_WAITING, STAGE_ANSWERED, STAGE_TAKEN };

struct exchange {
    struct listener *listener;
    struct MHD_Connection *connection;
    struct ip peer;
    uint64_t deadline_ms;
    struct exchange *prev, *next;
    struct exchange *prev_answered, *next_answered;

    enum stage stage;
    char *body;
    size_t body_length; /* What was sent, even beyond the limit. */
    struct http_headers headers;
    unsigned status;
    struct MHD_Response *response;
};

/* Wakes, in its turn, a connection that was waiting for its answer. */
void listener_resume(struct exchange *exchange);

int exchange_socket(const struct exchange *exchange);
/* Frees the last request and its answer. */
void exchange_reset(struct exchange *exchange);
void exchange_restart_deadline(struct exchange *exchange);
/* libmicrohttpd's request handler. */
enum MHD_Result exchange_progress(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_length, void **slot);

#endif
