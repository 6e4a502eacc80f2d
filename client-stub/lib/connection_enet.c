/* The transport over ENet, with one host and one peer for each connection. */
#include "client-stub/lib/connection.h"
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
    /* The server allows 25 s of silence, so a game can always stop polling for 15 s. */
    KEEP_ALIVE_MS = 9000,
    ACK_WAIT_MS = 4000,
    /* ENet resends after the round trip plus four times its variance, with no bounds of its own.
     * That would be 5 ms on loopback, and many seconds after one frozen frame. */
    VARIANCE_MS_MIN = 25,
    VARIANCE_MS_MAX = 150,
    ROUND_TRIP_MS_MAX = 1000,
};

struct dg_connection {
    enum { DIALLING, AWAITING_ACCEPT, CONNECTED, CLOSED } state;
    struct dg_connection_options options;
    bool holds_unreliable; /* One is in the host's buffer, waiting behind earlier messages. */
    ENetHost *host;
    ENetPeer *peer;
    ENetPacket *packet;      /* The message that the last poll returned, or NULL. */
    int64_t now_ms, sent_ms; /* Of the last call to ENet, and of the last datagram sent. */
    int64_t ack_due_ms;      /* 0 while nothing awaits acknowledgement. */
    uint32_t sent_count, acked_at;
};

static bool should_drop(struct dg_connection *connection) {
    struct dg_connection_options *options = &connection->options;
    options->drop_seed = options->drop_seed * 1664525U + 1013904223U;
    return options->drop_seed < options->drop_share * 4294967296.0;
}

/* A DISCONNECT is not authenticated, and may be meant for whoever had our NAT port before. */
static bool accepts_disconnect(const struct dg_connection *connection,
                               const ENetProtocolDisconnect *command) {
    /* ENet checks no session while it connects. The server refuses a dial for one reason only. */
    if (connection->state == DIALLING) return ENET_NET_TO_HOST_32(command->data) == DG_SERVER_FULL;
    /* ENet would discard the messages that it has not yet handed over. If they do not end the
     * connection themselves, our next message or keep-alive draws another DISCONNECT. */
    return enet_list_empty(&connection->host->dispatchQueue);
}

/* ENet's limit on waiting data counts neither a fragment's bitmap nor an empty unreliable command,
 * so a hostile server could fill the game's memory with either. A real one needs neither. */
static bool accepts_command(const struct dg_connection *connection, const ENetProtocol *command) {
    bool is_dialling = connection->state == DIALLING;
    switch (command->header.command & ENET_PROTOCOL_COMMAND_MASK) {
    case ENET_PROTOCOL_COMMAND_VERIFY_CONNECT:
        return command->verifyConnect.connectID == connection->peer->connectID;
    case ENET_PROTOCOL_COMMAND_DISCONNECT:
        return accepts_disconnect(connection, &command->disconnect);
    case ENET_PROTOCOL_COMMAND_SEND_FRAGMENT:
        return !is_dialling &&
               ENET_NET_TO_HOST_32(command->sendFragment.fragmentCount) <= FRAGMENTS_MAX;
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
    case ENET_PROTOCOL_COMMAND_PING:
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE:
    case ENET_PROTOCOL_COMMAND_BANDWIDTH_LIMIT:
        return !is_dialling;
    default:
        return false;
    }
}

static bool accepts_datagram(const struct dg_connection *connection, const uint8_t *bytes,
                             size_t length) {
    bool is_timed = length > 0 && (bytes[0] & (ENET_PROTOCOL_HEADER_FLAG_SENT_TIME >> 8));
    size_t at = is_timed ? sizeof(ENetProtocolHeader) : offsetof(ENetProtocolHeader, sentTime);
    while (at < length) {
        ENetProtocol command = {0};
        memcpy(&command, bytes + at, ENET_MIN(sizeof command, length - at));
        if (!accepts_command(connection, &command)) return false;
        enet_uint8 kind = command.header.command & ENET_PROTOCOL_COMMAND_MASK;
        if (kind == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT) {
            at += ENET_NET_TO_HOST_16(command.sendFragment.dataLength);
        } else if (kind == ENET_PROTOCOL_COMMAND_SEND_RELIABLE) {
            at += ENET_NET_TO_HOST_16(command.sendReliable.dataLength);
        }
        at += enet_protocol_command_size(kind);
    }
    return true;
}

/* Sees each datagram before ENet does. An unreliable one stays in the host's buffer, and an event
 * makes ENet stop reading. */
static int ENET_CALLBACK intercept(ENetHost *host, ENetEvent *event) {
    struct dg_connection *connection = host->peers[0].data;
    if (connection->state == CLOSED || should_drop(connection)) return 1;
    if (host->receivedDataLength < DG_UNRELIABLE_PREFIX_BYTES ||
        memcmp(host->receivedData, DG_UNRELIABLE_PREFIX, DG_UNRELIABLE_PREFIX_BYTES) != 0) {
        return !accepts_datagram(connection, host->receivedData, host->receivedDataLength);
    }
    event->type = ENET_EVENT_TYPE_RECEIVE;
    connection->holds_unreliable = true;
    return 1;
}

/* Call this before anything that lets ENet read its clock or send. */
static void prepare(struct dg_connection *connection, int64_t now_ms) {
    /* ENet's clock runs on during a call, and it ignores an ACK that seems to precede its send. */
    enet_uint32 time = (enet_uint32)now_ms;
    enet_time_set(connection->host->serviceTime - time == 1 ? connection->host->serviceTime : time);
    connection->host->recalculateBandwidthLimits = 0; /* Saves a message that nobody needs. */
    ENetPeer *peer = connection->peer;
    peer->roundTripTime = ENET_MIN(peer->roundTripTime, ROUND_TRIP_MS_MAX);
    peer->roundTripTimeVariance =
        ENET_MAX(VARIANCE_MS_MIN, ENET_MIN(peer->roundTripTimeVariance, VARIANCE_MS_MAX));
}

/* Call this afterwards, to note what ENet sent and what was acknowledged. */
static void note_progress(struct dg_connection *connection, int64_t now_ms) {
    ENetPeer *peer = connection->peer;
    connection->now_ms = now_ms;
    if (connection->sent_count != connection->host->totalSentPackets) connection->sent_ms = now_ms;
    connection->sent_count = connection->host->totalSentPackets;
    if (enet_list_empty(&peer->sentReliableCommands)) {
        connection->ack_due_ms = 0;
    } else if (connection->ack_due_ms == 0 || connection->acked_at != peer->lastReceiveTime) {
        connection->ack_due_ms = now_ms + ACK_WAIT_MS;
    }
    connection->acked_at = peer->lastReceiveTime;
}

static void flush(struct dg_connection *connection, int64_t now_ms) {
    ENetSocket descriptor = connection->host->socket;
    prepare(connection, now_ms);
    /* ENet counts a datagram as sent even when the socket refuses it. */
    if (should_drop(connection)) connection->host->socket = ENET_SOCKET_NULL;
    enet_host_flush(connection->host);
    connection->host->socket = descriptor;
    note_progress(connection, now_ms);
}

static void ping(struct dg_connection *connection, int64_t now_ms) {
    connection->sent_ms = now_ms;
    enet_peer_ping(connection->peer);
    flush(connection, now_ms);
}

void dg_connection_send(struct dg_connection *connection, const uint8_t *bytes, size_t length,
                        int64_t now_ms) {
    assert(connection->state == CONNECTED);
    ENetPacket *packet = enet_packet_create(bytes, length, ENET_PACKET_FLAG_RELIABLE);
    if (packet && enet_peer_send(connection->peer, 0, packet) < 0) enet_packet_destroy(packet);
    flush(connection, now_ms);
}

struct dg_connection *dg_connection_dial(const struct dg_connection_options *options,
                                         int64_t now_ms) {
    if (enet_initialize() != 0) return NULL;
    struct dg_connection *connection = calloc(1, sizeof *connection);
    ENetAddress source = {options->source_ipv4},
                server = {options->server.ipv4, options->server.port};
    ENetHost *host = connection ? enet_host_create(&source, 1, 1, 0, 0) : NULL;
    if (host) {
        host->mtu = host->peers[0].mtu = DATAGRAM_BYTES_MAX;
        host->duplicatePeers = 0; /* Refuses incoming connections. */
        host->maximumPacketSize = DG_REPLY_JSON_BYTES_MAX;
        host->maximumWaitingData = WAITING_BYTES_MAX;
        host->randomSeed = options->id_seed;
        host->intercept = intercept;
    }
    ENetPeer *peer = host ? enet_host_connect(host, &server, 1, 0) : NULL;
    if (!peer) {
        enet_host_destroy(host);
        enet_deinitialize();
        free(connection);
        return NULL;
    }
    /* ENet would time out before it read the socket, so pings and timeouts are done here. */
    enet_peer_ping_interval(peer, UINT32_MAX);
    enet_peer_timeout(peer, UINT32_MAX, UINT32_MAX, UINT32_MAX);
    peer->roundTripTime = 150; /* Until it is measured. ENet's guess makes a lost dial slow. */
    peer->data = connection;
    *connection = (struct dg_connection){.options = *options, .host = host, .peer = peer};
    flush(connection, now_ms);
    return connection;
}

void dg_connection_close(struct dg_connection *connection, bool politely) {
    if (politely && connection->state != DIALLING)
        enet_peer_disconnect_now(connection->peer, DG_LEFT);
    enet_peer_reset(connection->peer);
    connection->state = CLOSED;
    connection->holds_unreliable = false;
    connection->ack_due_ms = 0;
}

void dg_connection_destroy(struct dg_connection *connection) {
    if (!connection) return;
    enet_packet_destroy(connection->packet);
    enet_host_destroy(connection->host);
    enet_deinitialize();
    free(connection);
}

static enum dg_connection_event on_empty_socket(struct dg_connection *connection, int64_t now_ms) {
    if (connection->state == CLOSED) return DG_CONNECTION_NONE;
    if (connection->ack_due_ms != 0)
        return now_ms < connection->ack_due_ms ? DG_CONNECTION_NONE : DG_CONNECTION_TIMED_OUT;
    if (connection->state == AWAITING_ACCEPT) {
        connection->state = CONNECTED;
        return DG_CONNECTION_CONNECTED;
    }
    if (now_ms >= connection->sent_ms + KEEP_ALIVE_MS) ping(connection, now_ms);
    return DG_CONNECTION_NONE;
}

enum dg_connection_event dg_connection_poll(struct dg_connection *connection, int64_t now_ms,
                                            struct dg_received *received) {
    ENetHost *host = connection->host;
    ENetEvent event;
    enet_packet_destroy(connection->packet);
    connection->packet = NULL;
    prepare(connection, now_ms);
    /* A socket's error may pass. If it lasts, the missing acknowledgement ends the connection. */
    int status = connection->holds_unreliable ? 0 : enet_host_service(host, &event, 0);
    note_progress(connection, now_ms);
    if (connection->holds_unreliable) status = enet_host_check_events(host, &event);
    if (status <= 0 && !connection->holds_unreliable) return on_empty_socket(connection, now_ms);
    if (status <= 0) {
        connection->holds_unreliable = false;
        received->bytes = host->receivedData + DG_UNRELIABLE_PREFIX_BYTES;
        received->length = host->receivedDataLength - DG_UNRELIABLE_PREFIX_BYTES;
        return DG_CONNECTION_UNRELIABLE;
    }
    if (event.type == ENET_EVENT_TYPE_CONNECT) {
        connection->state = connection->options.awaits_accept ? AWAITING_ACCEPT : CONNECTED;
        if (connection->state == CONNECTED) return DG_CONNECTION_CONNECTED;
        ping(connection, now_ms); /* The server acknowledges this only once its end is open. */
        return dg_connection_poll(connection, now_ms, received);
    }
    received->reason = event.data;
    if (event.type == ENET_EVENT_TYPE_DISCONNECT) return DG_CONNECTION_DISCONNECTED;
    connection->packet = event.packet;
    *received = (struct dg_received){event.packet->data, event.packet->dataLength};
    return DG_CONNECTION_MESSAGE;
}

static int64_t deadline_ms(const struct dg_connection *connection) {
    int64_t now_ms = connection->now_ms;
    if (connection->state == CLOSED) return DG_NEVER;
    if (connection->holds_unreliable || !enet_list_empty(&connection->host->dispatchQueue) ||
        !enet_list_empty(&connection->peer->acknowledgements)) {
        return now_ms;
    }
    if (connection->ack_due_ms == 0) return connection->sent_ms + KEEP_ALIVE_MS;
    int32_t resend_in_ms = (int32_t)(connection->peer->nextTimeout - (enet_uint32)now_ms);
    return dg_earlier(connection->ack_due_ms, now_ms + ENET_MAX(resend_in_ms, 1));
}

struct dg_connection_status dg_connection_status(const struct dg_connection *connection) {
    if (!connection) return (struct dg_connection_status){-1, DG_NEVER};
    int32_t round_trip_ms = (int32_t)ENET_MIN(connection->peer->roundTripTime, ROUND_TRIP_MS_MAX);
    return (struct dg_connection_status){(int64_t)connection->host->socket, deadline_ms(connection),
                                         round_trip_ms, connection->ack_due_ms != 0};
}

void dg_connection_extend_timeout(struct dg_connection *connection, int64_t by_ms) {
    if (connection && connection->ack_due_ms != 0) connection->ack_due_ms += by_ms;
}

void dg_connection_wait(const struct dg_connection *connection, int32_t limit_ms) {
    enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE | ENET_SOCKET_WAIT_INTERRUPT;
    if (connection) enet_socket_wait(connection->host->socket, &condition, (enet_uint32)limit_ms);
}
