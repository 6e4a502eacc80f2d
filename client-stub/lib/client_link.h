/* One connection to one server: ENet, the handshake, and whole messages in either dialect. */
#ifndef DG_CLIENT_LINK_H
#define DG_CLIENT_LINK_H

#include "proto/channel.h"
#include "proto/messages.h"

#include <enet/enet.h>

#define DG_NEVER INT64_MAX

enum dg_link_phase { DG_LINK_DOWN, DG_LINK_DIALLING, DG_LINK_GREETING, DG_LINK_OPEN };

/* Zero it, then set the first three. It must not move once it has dialled. */
struct dg_link {
    enum dg_dialect dialect;
    ENetAddress source;
    double drop_share;

    enum dg_link_phase phase;
    bool asked_to_leave;
    bool holds_loose;  /* One waits in the host's buffer, behind the messages read before it. */
    ENetHost *host;    /* Outlives its connection, so that a caller's descriptor stays valid. */
    ENetHost *retired; /* The one before, until the next poll. */
    int64_t sent_ms;
    int64_t ack_due_ms; /* 0 while nothing awaits acknowledgement. */
    uint32_t sent_count, acked_at;
    uint32_t drop_state;
    struct dg_greeting greeting;
    struct dg_channel channel;
};

struct dg_link_random {
    uint8_t ephemeral[DG_KEY_BYTES];
    uint32_t connect_id;
    uint32_t drop_state;
};

enum dg_link_news_type {
    DG_NEWS_NONE,    /* The socket is empty. */
    DG_NEWS_SKIPPED, /* Something came that the caller need not see. */
    DG_NEWS_OPENED,  /* `server_key`, in the binary dialect. */
    DG_NEWS_REPLY,   /* `reply` */
    DG_NEWS_LOST,    /* `error`. The link is down. */
    DG_NEWS_GARBLED, /* `problem`: a genuine message that cannot be read. */
};

struct dg_link_news {
    uint8_t server_key[DG_KEY_BYTES];
    int32_t error;
    struct dg_problem problem;
    struct dg_reply reply;
};

static inline int64_t dg_earlier(int64_t a_ms, int64_t b_ms) {
    return a_ms < b_ms ? a_ms : b_ms;
}

static inline int64_t dg_later(int64_t a_ms, int64_t b_ms) {
    return a_ms > b_ms ? a_ms : b_ms;
}

/* Uses a new socket, so that nothing meant for an earlier connection reaches this one. False, with
 * nothing changed, if there is none to be had. */
bool dg_link_dial(struct dg_link *link, const ENetAddress *server,
                  const struct dg_link_random *random, int64_t now_ms);
/* Without a word, so that the server does not count the player absent. */
void dg_link_abandon(struct dg_link *link);
void dg_link_hang_up(struct dg_link *link);
void dg_link_destroy(struct dg_link *link);

/* The link must be open. */
void dg_link_send(struct dg_link *link, const struct dg_request *request, int64_t now_ms);
enum dg_link_news_type dg_link_poll(struct dg_link *link, int64_t now_ms,
                                    struct dg_link_news *news);
int64_t dg_link_deadline_ms(const struct dg_link *link, int64_t now_ms);
int32_t dg_link_round_trip_ms(const struct dg_link *link);

#endif
