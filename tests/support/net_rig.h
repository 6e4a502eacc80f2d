/* The transport and stock ENet clients in one process, on a virtual clock with no delay. */
#ifndef DG_TESTS_NET_RIG_H
#define DG_TESTS_NET_RIG_H

#include "server/transport/enet/net.h"
#include "tests/support/fake_kernel.h"

#include <enet/enet.h>

enum { RIG_SILENCE_MS = 30000, RIG_CLIENTS_MAX = 64, RIG_NO_REASON = -1 };

/* Messages received, run together. */
struct rig_log {
    int32_t count;
    size_t length;
    uint8_t bytes[1 << 16];
};

struct rig_datagram {
    struct rig_datagram *prev, *next;
    size_t length;
    uint8_t bytes[ENET_PROTOCOL_MAXIMUM_MTU];
};

struct rig_client {
    struct address address;
    ENetHost *host;
    ENetPeer *peer;
    /* Set by the test. A frozen client reads nothing, but its datagrams wait for it. */
    bool frozen, csharp;
    int32_t lose_up, lose_down; /* How many of the next datagrams vanish. */

    /* What the client saw. */
    bool connected;
    int32_t reason; /* Of a DISCONNECT, or RIG_NO_REASON. */
    struct rig_log heard;
    struct rig_datagram *inbox, last_sent, last_received;
    int32_t datagrams_down;

    /* What the server's handler saw. */
    struct connection *link;
    int32_t opened_count, oversized_count, closed_reason;
    struct rig_log said;
};

struct rig {
    struct net *net;
    struct net_options options;
    int64_t now_ms, net_due_ms;
    uint32_t loss_percent, random;
    bool echoes; /* The handler sends each message back. */
    size_t longest_datagram;
    struct hook_route route;
    struct rig_datagram *uplink[RIG_CLIENTS_MAX];
    int32_t client_count;
    struct rig_client *clients[RIG_CLIENTS_MAX];
};

struct rig *rig_create(int32_t links_max, int64_t now_ms);
void rig_destroy(struct rig *rig);
/* A new transport with another secret. */
void rig_restart_server(struct rig *rig);

/* Adds a client that has not connected yet. */
struct rig_client *rig_add(struct rig *rig, const char *ip);
/* Replaces the client's host, as a restarted program would, and queues a CONNECT. */
void rig_dial(struct rig *rig, struct rig_client *client);
/* rig_add and rig_dial, and runs until the handshake would be done. */
struct rig_client *rig_connect(struct rig *rig, const char *ip);
void rig_say(struct rig_client *client, const char *text);
/* The transport is advanced only when it has input or has asked to be. */
void rig_run(struct rig *rig, int64_t duration_ms);
/* Hands the transport a datagram, and advances it. */
void rig_inject(struct rig *rig, const struct address *from, const void *bytes, size_t length);

#endif
