/* The transport over ENet, with one host and one peer for each connection. */
#include "client-stub/lib/connection.h"
#include "client-stub/lib/lender.h"
#include "proto/channel.h"
#include "proto/messages.h"

#include <enet/enet.h>
#include <enet/utility.h>
#include <stdlib.h>
#include <string.h>

enum {
    DATAGRAM_BYTES_MAX = 1200,
    FRAGMENTS_MAX = 256,
    WAITING_BYTES_MAX = 4 << 20,
    /* ENet resends after the round trip plus four times its variance, with no bounds of its own.
     * That would be 5 ms on loopback, and many seconds after one frozen frame. */
    VARIANCE_MS_MIN = 25,
    VARIANCE_MS_MAX = 150,
};

struct udp {
    struct dg_connection base;
    enum { DIALLING, AWAITING_ACCEPT, CONNECTED, CLOSED } state;
    struct dg_connection_options options;
    bool holds_unreliable; /* One is in the host's buffer, waiting behind earlier messages. */
    struct dg_loan *loan;  /* Of the host, or NULL if it is our own. */
    ENetHost *host;
    ENetPeer *peer;
    ENetPacket *packet;      /* The message that the last poll returned, or NULL. */
    int64_t now_ms, sent_ms; /* Of the last call to ENet, and of the last datagram sent. */
    uint32_t sent_count, acked_at;
};

enum { SLOTS = 3072 }; /* That a server allows one host. */

/* Each call from outside begins with this. */
static struct udp *enter(const struct dg_connection *connection) {
    struct udp *udp = (struct udp *)connection;
    if (udp->loan) udp->options.lender->use(udp->loan);
    return udp;
}

static bool should_drop(struct udp *udp) {
    struct dg_connection_options *options = &udp->options;
    options->seeds.drop = options->seeds.drop * 1664525U + 1013904223U;
    return options->seeds.drop < options->drop_share * 4294967296.0;
}

/* A DISCONNECT is not authenticated, and may be meant for whoever had our NAT port before. */
static bool accepts_disconnect(const struct udp *udp, const ENetProtocolDisconnect *command) {
    /* ENet checks no session while it connects. The server refuses a dial for one reason only. */
    if (udp->state == DIALLING) return ENET_NET_TO_HOST_32(command->data) == DG_SERVER_FULL;
    /* ENet would discard the messages that it has not yet handed over. If they do not end the
     * connection themselves, our next message or keep-alive draws another DISCONNECT. */
    return enet_list_empty(&udp->host->dispatchQueue);
}

/* ENet's limit on waiting data counts neither a fragment's bitmap nor an empty unreliable command,
 * so a hostile server could fill the game's memory with either. A real one needs neither: it
 * sends unreliable commands only in JSON, and one that would have to wait is dropped. */
static bool accepts_command(const struct udp *udp, const ENetProtocol *command) {
    bool is_dialling = udp->state == DIALLING;
    switch (command->header.command & ENET_PROTOCOL_COMMAND_MASK) {
    case ENET_PROTOCOL_COMMAND_VERIFY_CONNECT:
        return command->verifyConnect.connectID == udp->peer->connectID;
    case ENET_PROTOCOL_COMMAND_DISCONNECT:
        return accepts_disconnect(udp, &command->disconnect);
    case ENET_PROTOCOL_COMMAND_SEND_FRAGMENT:
        return !is_dialling &&
               ENET_NET_TO_HOST_32(command->sendFragment.fragmentCount) <= FRAGMENTS_MAX;
    case ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE:
        return udp->state == CONNECTED && udp->options.is_text && udp->peer->channelCount > 0 &&
               command->header.channelID == 0 && command->sendUnreliable.dataLength != 0 &&
               ENET_NET_TO_HOST_16(command->header.reliableSequenceNumber) ==
                   udp->peer->channels[0].incomingReliableSequenceNumber;
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
    case ENET_PROTOCOL_COMMAND_PING:
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE:
    case ENET_PROTOCOL_COMMAND_BANDWIDTH_LIMIT:
        return !is_dialling;
    default:
        return false;
    }
}

static bool accepts_datagram(const struct udp *udp, const uint8_t *bytes, size_t length) {
    bool is_timed = length > 0 && (bytes[0] & (ENET_PROTOCOL_HEADER_FLAG_SENT_TIME >> 8));
    size_t at = is_timed ? sizeof(ENetProtocolHeader) : offsetof(ENetProtocolHeader, sentTime);
    while (at < length) {
        ENetProtocol command = {0};
        memcpy(&command, bytes + at, ENET_MIN(sizeof command, length - at));
        if (!accepts_command(udp, &command)) return false;
        enet_uint8 kind = command.header.command & ENET_PROTOCOL_COMMAND_MASK;
        if (kind == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT) {
            at += ENET_NET_TO_HOST_16(command.sendFragment.dataLength);
        } else if (kind == ENET_PROTOCOL_COMMAND_SEND_RELIABLE) {
            at += ENET_NET_TO_HOST_16(command.sendReliable.dataLength);
        } else if (kind == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE) {
            at += ENET_NET_TO_HOST_16(command.sendUnreliable.dataLength);
        }
        at += enet_protocol_command_size(kind);
    }
    return true;
}

/* ENet tells connections at one address apart by two bits, too few where a NAT reuses its ports. So
 * each connection claims a random slot, and this changes that back to the host's only one. */
static bool claim_datagram(ENetHost *host) {
    uint8_t *header = host->receivedData;
    if (host->receivedDataLength < sizeof(uint16_t)) return false;
    if (((header[0] << 8 | header[1]) & ENET_PROTOCOL_MAXIMUM_PEER_ID) !=
        host->peers[0].incomingPeerID)
        return false;
    header[0] &= (uint8_t)~(ENET_PROTOCOL_MAXIMUM_PEER_ID >> 8);
    header[1] = 0;
    return true;
}

/* Sees each datagram before ENet does. An unreliable one stays in the host's buffer, and an event
 * makes ENet stop reading. */
static int ENET_CALLBACK intercept(ENetHost *host, ENetEvent *event) {
    struct udp *udp = host->peers[0].data;
    if (udp->state == CLOSED || should_drop(udp)) return 1;
    if (host->receivedDataLength < DG_UNRELIABLE_PREFIX_BYTES ||
        memcmp(host->receivedData, DG_UNRELIABLE_PREFIX, DG_UNRELIABLE_PREFIX_BYTES) != 0) {
        return !claim_datagram(host) ||
               !accepts_datagram(udp, host->receivedData, host->receivedDataLength);
    }
    event->type = ENET_EVENT_TYPE_RECEIVE;
    udp->holds_unreliable = true;
    return 1;
}

/* Call this before anything that lets ENet read its clock or send. */
static void prepare(struct udp *udp, int64_t now_ms) {
    /* ENet's clock runs on during a call, and it ignores an ACK that seems to precede its send. */
    enet_uint32 time = (enet_uint32)now_ms;
    enet_time_set(udp->host->serviceTime - time == 1 ? udp->host->serviceTime : time);
    udp->host->recalculateBandwidthLimits = 0; /* Saves a message that nobody needs. */
    ENetPeer *peer = udp->peer;
    peer->roundTripTime = ENET_MIN(peer->roundTripTime, DG_ROUND_TRIP_MS_MAX);
    peer->roundTripTimeVariance =
        ENET_MAX(VARIANCE_MS_MIN, ENET_MIN(peer->roundTripTimeVariance, VARIANCE_MS_MAX));
}

/* Call this afterwards, to note what ENet sent and what was acknowledged. */
static void note_progress(struct udp *udp, int64_t now_ms) {
    ENetPeer *peer = udp->peer;
    udp->now_ms = now_ms;
    if (udp->sent_count != udp->host->totalSentPackets) udp->sent_ms = now_ms;
    udp->sent_count = udp->host->totalSentPackets;
    if (enet_list_empty(&peer->sentReliableCommands)) {
        udp->base.ack_due_ms = 0;
    } else if (udp->base.ack_due_ms == 0 || udp->acked_at != peer->lastReceiveTime) {
        udp->base.ack_due_ms = now_ms + DG_ACK_WAIT_MS;
    }
    udp->acked_at = peer->lastReceiveTime;
}

/* False if the system refused to send, as it does when it has no route. */
static bool flush(struct udp *udp, int64_t now_ms) {
    uint32_t count_before = udp->host->totalSentPackets;
    bool drops = should_drop(udp);
    ENetSocket descriptor = udp->host->socket;
    prepare(udp, now_ms);
    /* ENet counts a datagram as sent even when the socket refuses it. */
    if (drops) udp->host->socket = ENET_SOCKET_NULL;
    enet_host_flush(udp->host);
    udp->host->socket = descriptor;
    note_progress(udp, now_ms);
    return drops || udp->host->totalSentPackets != count_before;
}

static void ping(struct udp *udp, int64_t now_ms) {
    udp->sent_ms = now_ms;
    enet_peer_ping(udp->peer);
    flush(udp, now_ms);
}

static void send_message(struct dg_connection *connection, const uint8_t *bytes, size_t length,
                         int64_t now_ms) {
    struct udp *udp = enter(connection);
    assert(udp->state == CONNECTED);
    ENetPacket *packet = enet_packet_create(bytes, length, ENET_PACKET_FLAG_RELIABLE);
    if (packet && enet_peer_send(udp->peer, 0, packet) < 0) enet_packet_destroy(packet);
    flush(udp, now_ms);
}

/* It does not put off the keep-alive, which alone would show that the server has gone. */
static void send_unreliably(struct dg_connection *connection, const uint8_t *bytes, size_t length,
                            int64_t now_ms) {
    struct udp *udp = enter(connection);
    assert(udp->state == CONNECTED);
    int64_t sent_ms = udp->sent_ms;
    /* ENet would drop some whenever the round trip grew, which it seldom gets to measure again. */
    udp->peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
    ENetPacket *packet = enet_packet_create(bytes, length, ENET_PACKET_FLAG_UNSEQUENCED);
    if (packet && enet_peer_send(udp->peer, 0, packet) < 0) enet_packet_destroy(packet);
    flush(udp, now_ms);
    udp->sent_ms = sent_ms;
}

static void disconnect(struct dg_connection *connection, bool politely) {
    struct udp *udp = enter(connection);
    if (politely && udp->state != DIALLING) enet_peer_disconnect_now(udp->peer, DG_LEFT);
    enet_peer_reset(udp->peer);
    udp->state = CLOSED;
    udp->holds_unreliable = false;
    udp->base.ack_due_ms = 0;
}

static void destroy(struct dg_connection *connection) {
    struct udp *udp = enter(connection);
    enet_packet_destroy(udp->packet);
    if (udp->loan)
        udp->options.lender->close(udp->loan);
    else
        enet_host_destroy(udp->host);
    enet_deinitialize();
    free(udp);
}

static enum dg_connection_event on_empty_socket(struct udp *udp, int64_t now_ms) {
    if (udp->state == CLOSED) return DG_CONNECTION_NONE;
    if (udp->base.ack_due_ms != 0)
        return now_ms < udp->base.ack_due_ms ? DG_CONNECTION_NONE : DG_CONNECTION_UNREACHABLE;
    if (udp->state == AWAITING_ACCEPT) {
        udp->state = CONNECTED;
        return DG_CONNECTION_CONNECTED;
    }
    if (now_ms >= udp->sent_ms + DG_KEEP_ALIVE_MS) ping(udp, now_ms);
    return DG_CONNECTION_NONE;
}

static enum dg_connection_event poll_host(struct dg_connection *connection, int64_t now_ms,
                                          struct dg_received *received) {
    struct udp *udp = enter(connection);
    ENetHost *host = udp->host;
    ENetEvent event;
    enet_packet_destroy(udp->packet);
    udp->packet = NULL;
    prepare(udp, now_ms);
    /* A socket's error may pass. If it lasts, the missing acknowledgement ends the connection. */
    int status = udp->holds_unreliable ? 0 : enet_host_service(host, &event, 0);
    note_progress(udp, now_ms);
    if (udp->holds_unreliable) status = enet_host_check_events(host, &event);
    if (status <= 0 && !udp->holds_unreliable) return on_empty_socket(udp, now_ms);
    if (status <= 0) {
        udp->holds_unreliable = false;
        received->bytes = host->receivedData + DG_UNRELIABLE_PREFIX_BYTES;
        received->length = host->receivedDataLength - DG_UNRELIABLE_PREFIX_BYTES;
        return DG_CONNECTION_UNRELIABLE;
    }
    if (event.type == ENET_EVENT_TYPE_CONNECT) {
        udp->state = udp->options.awaits_accept ? AWAITING_ACCEPT : CONNECTED;
        if (udp->state == CONNECTED) return DG_CONNECTION_CONNECTED;
        ping(udp, now_ms); /* The server acknowledges this only once its end is open. */
        return poll_host(connection, now_ms, received);
    }
    received->reason = event.data;
    if (event.type == ENET_EVENT_TYPE_DISCONNECT) return DG_CONNECTION_DISCONNECTED;
    udp->packet = event.packet;
    *received = (struct dg_received){event.packet->data, event.packet->dataLength};
    return DG_CONNECTION_MESSAGE;
}

static int64_t deadline_ms(const struct udp *udp) {
    int64_t now_ms = udp->now_ms;
    if (udp->state == CLOSED) return DG_NEVER;
    if (udp->holds_unreliable || !enet_list_empty(&udp->host->dispatchQueue) ||
        !enet_list_empty(&udp->peer->acknowledgements)) {
        return now_ms;
    }
    if (udp->base.ack_due_ms == 0) return udp->sent_ms + DG_KEEP_ALIVE_MS;
    int32_t resend_in_ms = (int32_t)(udp->peer->nextTimeout - (enet_uint32)now_ms);
    return dg_earlier(udp->base.ack_due_ms, now_ms + ENET_MAX(resend_in_ms, 1));
}

static struct dg_connection_status read_status(const struct dg_connection *connection) {
    const struct udp *udp = enter(connection);
    int32_t round_trip_ms = (int32_t)ENET_MIN(udp->peer->roundTripTime, DG_ROUND_TRIP_MS_MAX);
    return (struct dg_connection_status){(int64_t)udp->host->socket, deadline_ms(udp),
                                         round_trip_ms, udp->base.ack_due_ms != 0};
}

struct dg_connection *dg_enet_dial(const struct dg_connection_options *options, int64_t now_ms) {
    static const struct dg_connection_kind kind = {send_message, poll_host,   disconnect,
                                                   destroy,      read_status, send_unreliably};
    assert(options->server.ip.family == DG_FAMILY_IPV4);
    if (enet_initialize() != 0) return NULL;
    struct udp *udp = calloc(1, sizeof *udp);
    ENetAddress source = {0}, server = {.port = options->server.port};
    memcpy(&source.host, options->source.bytes, sizeof source.host);
    memcpy(&server.host, options->server.ip.bytes, sizeof server.host);
    ENetHost *host = udp ? enet_host_create(&source, 1, 1, 0, 0) : NULL;
    if (host) {
        host->mtu = host->peers[0].mtu = DATAGRAM_BYTES_MAX;
        host->duplicatePeers = 0; /* Refuses incoming connections. */
        host->maximumPacketSize = DG_REPLY_JSON_BYTES_MAX;
        host->maximumWaitingData = WAITING_BYTES_MAX;
        host->randomSeed = options->seeds.id;
        host->peers[0].incomingPeerID = (enet_uint16)(1 + options->seeds.id % (SLOTS - 1));
        host->intercept = intercept;
    }
    struct dg_loan *loan =
        host && options->lender ? options->lender->open(options->borrower, host, source) : NULL;
    if (!host || (options->lender && !loan)) {
        enet_host_destroy(host);
        enet_deinitialize();
        free(udp);
        return NULL;
    }
    if (loan) host = options->lender->use(loan);
    *udp = (struct udp){{&kind}, .options = *options, .loan = loan, .host = host};
    ENetPeer *peer = udp->peer = enet_host_connect(host, &server, 1, 0);
    if (!peer) {
        destroy(&udp->base);
        return NULL;
    }
    /* ENet would time out before it read the socket, so pings and timeouts are done here. */
    enet_peer_ping_interval(peer, UINT32_MAX);
    enet_peer_timeout(peer, UINT32_MAX, UINT32_MAX, UINT32_MAX);
    peer->roundTripTime = 150; /* Until it is measured. ENet's guess makes a lost dial slow. */
    peer->data = udp;
    bool has_route = flush(udp, now_ms);
    if (options->server.has_fallback)
        udp->base.ack_due_ms = now_ms + (has_route ? DG_FALLBACK_MS : 1);
    return &udp->base;
}
