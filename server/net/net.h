/* The transport: stock ENet clients behind one port, with no socket or clock of its own.
 * Datagrams and the time come in; links and their messages come out. */
#ifndef DG_SERVER_NET_H
#define DG_SERVER_NET_H

#include "dinger/base.h"
#include "server/net/address.h"

enum { NET_DATAGRAM_BYTES_MAX = 1200 };

struct net;
struct link; /* One client's connection, whose address has been proved. */

struct datagram {
    struct address remote;
    struct ip local; /* The address that the client dialled. */
    uint8_t *bytes;
    size_t length;
};

/* Called only from within net_receive and net_advance. A handler may send on, or close, any link.
 * `owner` is what `opened` returned. */
struct net_handler {
    void *context;
    void *(*opened)(void *context, struct link *link);
    void (*received)(void *owner, const uint8_t *bytes, size_t length);
    /* The client sent a message in fragments. Its stream is stuck, so the owner must close it. */
    void (*oversized)(void *owner);
    /* The client disconnected (DG_LEFT) or went silent or connected anew from the same
     * port (DG_TIMED_OUT). The link is gone. */
    void (*closed)(void *owner, enum dg_error reason);
};

struct net_output {
    void *context;
    void (*send)(void *context, const struct datagram *datagrams, size_t count);
    /* Optional: true while datagrams given to `send` are still waiting to leave. */
    bool (*backed_up)(void *context);
};

struct net_options {
    int32_t links_max; /* One more is told DG_SERVER_FULL, and no handler is called. */
    int32_t silence_ms_max;
    uint8_t secret[32]; /* Random; keys the address proof and the routing table. */
};

struct net_stats {
    uint64_t datagrams_in, datagrams_out, bytes_in, bytes_out;
    uint64_t dropped_malformed, dropped_unknown_sender, dropped_over_limit;
    int32_t links;                /* With those that link_close is still closing. */
    int32_t acknowledgements_due; /* Of messages sent in the last few milliseconds. */
};

/* NULL if the socket hook does not work in this executable. */
struct net *net_create(const struct net_options *options, struct net_handler handler,
                       struct net_output output, int64_t now_ms);
/* Calls no handler. */
void net_destroy(struct net *net);

/* Replies may wait for net_advance. */
void net_receive(struct net *net, struct datagram *datagrams, size_t count, int64_t now_ms);
/* Runs due timers and sends all that is queued. Returns when it next has work, or INT64_MAX. */
int64_t net_advance(struct net *net, int64_t now_ms);
/* True while a fan-out should pause: many recent sends await acknowledgement, or the output is
 * backed up. Meanwhile net_advance asks to be called again soon. */
bool net_congested(const struct net *net);
const struct net_stats *net_stats(const struct net *net);

const struct address *link_address(const struct link *link);
/* Reliable and in order; copies the bytes. A long message goes in fragments. */
void link_send(struct link *link, const uint8_t *bytes, size_t length);
/* One datagram outside ENet, never acknowledged or repeated: DG_LOOSE_PREFIX, then the bytes,
 * which must fit NET_DATAGRAM_BYTES_MAX together. */
void link_send_loose(struct link *link, const uint8_t *bytes, size_t length);
/* Bytes given to link_send and not yet acknowledged. */
size_t link_backlog_bytes(const struct link *link);
/* Delivers what is queued, and then disconnects with `reason` as ENet's data; or gives up in
 * silence. No handler is called for the link again, and the caller must forget it. */
void link_close(struct link *link, enum dg_error reason);

#endif
