/* The transport: stock ENet clients behind one port, with no socket or clock of its own.
 * Datagrams and the time come in; connections and their messages come out. A link is its record of
 * one connection. */
#ifndef DG_SERVER_NET_H
#define DG_SERVER_NET_H

#include "proto/problem.h"
#include "server/transport/connection.h"

enum { NET_DATAGRAM_BYTES_MAX = 1200 };

struct net;

struct datagram {
    struct address remote;
    struct ip local; /* The address that the client dialled. */
    uint8_t *bytes;
    size_t length;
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
    int32_t links;                /* With those that are still closing. */
    int32_t acknowledgements_due; /* Of messages sent in the last few milliseconds. */
};

/* NULL if libenet is another version than this program was built for, or bypasses the socket hook.
 * The handler is called only from within net_receive and net_advance. */
struct net *net_create(const struct net_options *options, struct connection_handler handler,
                       struct net_output output, int64_t now_ms, struct dg_problem *problem);
/* Calls no handler. */
void net_destroy(struct net *net);
struct transport net_transport(struct net *net);

/* Replies may wait for net_advance. */
void net_receive(struct net *net, struct datagram *datagrams, size_t count, int64_t now_ms);
/* Runs due timers and sends all that is queued. Returns when it next has work, or INT64_MAX. */
int64_t net_advance(struct net *net, int64_t now_ms);
/* True while a fan-out should pause: many recent sends await acknowledgement, or the output is
 * backed up. Meanwhile net_advance asks to be called again soon. */
bool net_congested(const struct net *net);
const struct net_stats *net_stats(const struct net *net);

#endif
