/* Requests and replies over a connection: the handshake, the encryption and the dialect. */
#ifndef DG_CLIENT_LINK_H
#define DG_CLIENT_LINK_H

#include "client-stub/lib/connection.h"
#include "proto/channel.h"
#include "proto/messages.h"

/* Zero it, then set the dialect, and the options' source and drop share. */
struct dg_link {
    enum dg_dialect dialect;
    struct dg_connection_options options;
    enum { DG_LINK_DOWN, DG_LINK_CONNECTING, DG_LINK_OPEN } phase;
    bool asked_to_leave;
    /* NULL before the first dial. It is kept while the link is down, and the previous one until
     * the next poll, because the game may still be watching their descriptors. */
    struct dg_connection *connection, *previous;
    struct dg_greeting greeting;
    struct dg_channel channel;
};

struct dg_link_random {
    uint8_t ephemeral[DG_KEY_BYTES];
    struct dg_connection_seeds seeds;
};

enum dg_link_status {
    DG_LINK_EMPTY,     /* There is nothing more to read. */
    DG_LINK_SKIPPED,   /* Something came that the caller need not see. */
    DG_LINK_OPENED,    /* Sets `server_key` in the binary dialect. Check it before sending. */
    DG_LINK_REPLY,     /* Sets `reply`. */
    DG_LINK_LOST,      /* Sets `error`. The link is down. */
    DG_LINK_MALFORMED, /* Sets `problem`: the server sent a message that cannot be read. */
};

struct dg_link_event {
    enum dg_link_status status; /* Set by the caller, from what dg_link_poll returns. */
    uint8_t server_key[DG_KEY_BYTES];
    int32_t error;
    struct dg_problem problem;
    struct dg_reply reply;
};

/* The link must be down. False, with nothing changed, if no socket can be opened. */
bool dg_link_dial(struct dg_link *link, struct dg_endpoint server,
                  const struct dg_link_random *random, int64_t now_ms);
/* Wipes the keys. Only a polite close tells the server, which then counts the player absent. */
void dg_link_close(struct dg_link *link, bool politely);
void dg_link_destroy(struct dg_link *link);
/* The link must be open, and the request must fit DG_REQUEST_BYTES_MAX. A relay is sent
 * unreliably, or dropped if it could only wait. */
void dg_link_send(struct dg_link *link, const struct dg_request *request, int64_t now_ms);
enum dg_link_status dg_link_poll(struct dg_link *link, int64_t now_ms, struct dg_link_event *event);

#endif
