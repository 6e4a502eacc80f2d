#include "tests/support/net_rig.h"

#include "server/base/memory.h"

#include <errno.h>
#include <string.h>
#include <utlist.h>

enum { FIRST_DESCRIPTOR = 100000, FIRST_PORT = 40000, CSHARP_BIT_SWAP = 0xc0 };

static struct rig_client *client_at(const struct rig *rig, const struct address *address) {
    for (int32_t i = 0; i < rig->client_count; i++) {
        if (memcmp(&rig->clients[i]->address, address, sizeof *address) == 0) {
            return rig->clients[i];
        }
    }
    return NULL;
}

static void log_message(struct rig_log *log, const uint8_t *bytes, size_t length) {
    log->count++;
    if (!length || length >= sizeof log->bytes - log->length) return;
    memcpy(log->bytes + log->length, bytes, length);
    log->length += length;
}

static bool is_lost(struct rig *rig, int32_t *still_to_lose) {
    if (*still_to_lose > 0) return (*still_to_lose)--;
    rig->random = rig->random * 1664525 + 1013904223;
    return (rig->random >> 16) % 100 < rig->loss_percent;
}

static void enqueue(struct rig *rig, struct rig_datagram **queue,
                    const struct rig_datagram *packet) {
    struct rig_datagram *copy = must_allocate(sizeof *copy);
    *copy = *packet;
    DL_APPEND(*queue, copy);
    if (packet->length > rig->longest_datagram) rig->longest_datagram = packet->length;
}

static bool dequeue(struct rig_datagram **queue, struct rig_datagram *packet) {
    struct rig_datagram *first = *queue;
    if (!first) return false;
    *packet = *first;
    DL_DELETE(*queue, first);
    free(first);
    return true;
}

static void swap_time_flag(uint8_t *header) {
    if (header[0] & CSHARP_BIT_SWAP) header[0] ^= CSHARP_BIT_SWAP;
}

static ssize_t client_sends(void *context, int descriptor, const struct msghdr *message,
                            int flags) {
    (void)flags;
    struct rig *rig = context;
    struct rig_client *client = rig->clients[descriptor - FIRST_DESCRIPTOR];
    struct rig_datagram *packet = &client->last_sent;
    packet->length = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++) {
        const struct iovec *piece = &message->msg_iov[i];
        if (piece->iov_len) memcpy(packet->bytes + packet->length, piece->iov_base, piece->iov_len);
        packet->length += piece->iov_len;
    }
    if (client->csharp) swap_time_flag(packet->bytes);
    if (!is_lost(rig, &client->lose_up)) {
        enqueue(rig, &rig->uplink[descriptor - FIRST_DESCRIPTOR], packet);
    }
    return (ssize_t)packet->length;
}

static ssize_t client_reads(void *context, int descriptor, struct msghdr *message, int flags) {
    (void)flags;
    struct rig_client *client = ((struct rig *)context)->clients[descriptor - FIRST_DESCRIPTOR];
    struct rig_datagram packet;
    errno = EWOULDBLOCK;
    if (!dequeue(&client->inbox, &packet)) return -1;
    if (client->csharp) swap_time_flag(packet.bytes);
    *(struct sockaddr_in *)message->msg_name = (struct sockaddr_in){AF_INET, htons(1), {1}};
    memcpy(message->msg_iov->iov_base, packet.bytes, packet.length);
    return (ssize_t)packet.length;
}

static void server_sends(void *context, const struct datagram *datagrams, size_t count) {
    struct rig *rig = context;
    for (const struct datagram *datagram = datagrams; datagram < datagrams + count; datagram++) {
        struct rig_client *client = client_at(rig, &datagram->remote);
        if (!client) continue;
        client->datagrams_down++;
        client->last_received.length = datagram->length;
        memcpy(client->last_received.bytes, datagram->bytes, datagram->length);
        if (!is_lost(rig, &client->lose_down)) enqueue(rig, &client->inbox, &client->last_received);
    }
}

/* Only one exists at a time, since the hook has one route. */
static struct rig *current_rig;

static void *on_opened(void *context, struct connection *link) {
    struct rig_client *client = must_have(client_at(context, connection_address(link)));
    client->link = link;
    client->opened_count++;
    return client;
}

static void on_received(void *owner, const uint8_t *bytes, size_t length) {
    struct rig_client *client = owner;
    log_message(&client->said, bytes, length);
    if (current_rig->echoes) connection_send(client->link, bytes, length);
}

static void on_oversized(void *owner) {
    struct rig_client *client = owner;
    client->oversized_count++;
}

static void on_closed(void *owner, enum dg_error reason) {
    struct rig_client *client = owner;
    client->link = NULL;
    client->closed_reason = reason;
}

void rig_restart_server(struct rig *rig) {
    if (rig->net) net_destroy(rig->net);
    rig->options.secret[0]++;
    rig->options.secret[sizeof rig->options.secret - 1]++;
    struct connection_handler handler = {rig, on_opened, on_received, on_oversized, on_closed};
    struct net_output output = {rig, server_sends};
    rig->net =
        must_have(net_create(&rig->options, handler, output, rig->now_ms, &(struct dg_problem){0}));
}

struct rig *rig_create(int32_t links_max, int64_t now_ms) {
    struct rig *rig = current_rig = must_allocate(sizeof *rig);
    rig->options = (struct net_options){links_max, RIG_SILENCE_MS};
    rig->now_ms = now_ms;
    rig->route = (struct hook_route){rig, client_sends, client_reads};
    fake_kernel_route(&rig->route);
    rig_restart_server(rig);
    return rig;
}

static void end_program(struct rig_client *client) {
    if (client->host) client->host->socket = ENET_SOCKET_NULL;
    enet_host_destroy(client->host);
    for (struct rig_datagram packet; dequeue(&client->inbox, &packet);) continue;
}

void rig_destroy(struct rig *rig) {
    for (int32_t i = 0; i < rig->client_count; i++) {
        end_program(rig->clients[i]);
        for (struct rig_datagram packet; dequeue(&rig->uplink[i], &packet);) continue;
        free(rig->clients[i]);
    }
    net_destroy(rig->net);
    fake_kernel_route(NULL);
    free(rig);
}

struct rig_client *rig_add(struct rig *rig, const char *ip) {
    struct rig_client *client = must_allocate(sizeof *client);
    ip_parse(ip, &client->address.ip);
    client->address.port = (uint16_t)(FIRST_PORT + rig->client_count);
    client->reason = client->closed_reason = RIG_NO_REASON;
    return rig->clients[rig->client_count++] = client;
}

void rig_dial(struct rig *rig, struct rig_client *client) {
    end_program(client);
    client->host = must_have(enet_host_create(NULL, 2, 1, 0, 0));
    enet_socket_destroy(client->host->socket);
    client->host->socket = FIRST_DESCRIPTOR + client->address.port - FIRST_PORT;
    client->host->randomSeed = (enet_uint32)rig->now_ms;
    client->peer = enet_host_connect(client->host, &(ENetAddress){1, 1}, 1, 0);
    client->connected = false;
    client->reason = RIG_NO_REASON;
}

struct rig_client *rig_connect(struct rig *rig, const char *ip) {
    struct rig_client *client = rig_add(rig, ip);
    rig_dial(rig, client);
    rig_run(rig, 5);
    return client;
}

void rig_say(struct rig_client *client, const char *text) {
    ENetPacket *packet = enet_packet_create(text, strlen(text), ENET_PACKET_FLAG_RELIABLE);
    if (enet_peer_send(client->peer, 0, packet) < 0) enet_packet_destroy(packet);
}

static void service_client(struct rig_client *client) {
    for (ENetEvent event; enet_host_service(client->host, &event, 0) > 0;) {
        if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            log_message(&client->heard, event.packet->data, event.packet->dataLength);
            enet_packet_destroy(event.packet);
        } else {
            client->connected = event.type == ENET_EVENT_TYPE_CONNECT;
            if (!client->connected) client->reason = (int32_t)event.data;
        }
    }
}

void rig_inject(struct rig *rig, const struct address *from, const void *bytes, size_t length) {
    /* On the heap and no longer than it is, so that a sanitizer sees any read past its end. */
    struct datagram datagram = {*from, from->ip, must_allocate(length ? length : 1), length};
    memcpy(datagram.bytes, bytes, length);
    net_receive(rig->net, &datagram, 1, rig->now_ms);
    free(datagram.bytes);
    rig->net_due_ms = net_advance(rig->net, rig->now_ms);
}

void rig_run(struct rig *rig, int64_t duration_ms) {
    rig->net_due_ms = rig->now_ms;
    for (int64_t end_ms = rig->now_ms + duration_ms; rig->now_ms < end_ms; rig->now_ms++) {
        if (rig->net_due_ms <= rig->now_ms) rig->net_due_ms = net_advance(rig->net, rig->now_ms);
        enet_time_set((enet_uint32)rig->now_ms);
        for (int32_t i = 0; i < rig->client_count; i++) {
            struct rig_client *client = rig->clients[i];
            if (client->host && !client->frozen) service_client(client);
            for (struct rig_datagram packet; dequeue(&rig->uplink[i], &packet);) {
                rig_inject(rig, &client->address, packet.bytes, packet.length);
            }
        }
    }
}
