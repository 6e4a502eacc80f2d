/* Outgoing datagrams, gathered into batches and given the header that their client expects. */
#ifndef DG_SERVER_OUTBOX_H
#define DG_SERVER_OUTBOX_H

#include "server/transport/enet/filter.h"

#include <sys/uio.h>

enum { OUTBOX_DATAGRAMS = 64 };

/* Names a connection: one client host may hold several, in different slots. */
struct route {
    struct address address;
    uint16_t slot;
};

/* All that is needed to write to a client. */
struct endpoint {
    struct route route;
    struct ip local;
    uint16_t tag;       /* What its datagrams carry. Both directions use that session. */
    uint16_t time_flag; /* ENet's or ENet-CSharp's. */
};

struct outbox {
    struct net_output output;
    struct net_stats *stats;
    size_t count, used_bytes;
    struct datagram datagrams[OUTBOX_DATAGRAMS];
    uint8_t bytes[OUTBOX_DATAGRAMS * NET_DATAGRAM_BYTES_MAX];
};

/* Adds a datagram of `length` bytes, for the caller to fill in. */
uint8_t *outbox_add(struct outbox *outbox, const struct endpoint *to, size_t length);
/* Adds a datagram as ENet writes them, whose first piece is the header, and readdresses it. */
size_t outbox_add_enet(struct outbox *outbox, const struct endpoint *to, const struct iovec *pieces,
                       size_t piece_count);
/* Adds a datagram of one command. `sent_time` is used if it asks to be acknowledged. */
void outbox_add_command(struct outbox *outbox, const struct endpoint *to, ENetProtocol *command,
                        uint16_t sent_time);
/* A DISCONNECT that asks for no answer. A client takes it in any state. */
void outbox_add_disconnect(struct outbox *outbox, const struct endpoint *to, enum dg_error reason);
void outbox_flush(struct outbox *outbox);

#endif
