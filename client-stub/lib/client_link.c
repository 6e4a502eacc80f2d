/* One connection to one server: ENet, the handshake, and whole messages in either dialect. */
#include "client-stub/lib/client_link.h"

#include <enet/utility.h>
#include <sodium.h>
#include <string.h>

enum {
    DATAGRAM_BYTES_MAX = 1200,
    FRAGMENTS_MAX = 256,
    WAITING_BYTES_MAX = 4 << 20,
    /* The server waits 25 s, which leaves a game 15 s in which it need not poll. */
    KEEP_ALIVE_MS = 9000,
    ACK_WAIT_MS = 4000,
    /* ENet resends after the round trip plus four times its variance, with no bounds of its own.
     * Loopback would make that 5 ms, and one frozen frame many seconds. */
    VARIANCE_MS_MIN = 25,
    VARIANCE_MS_MAX = 150,
    ROUND_TRIP_MS_MAX = 1000,
};

static ENetPeer *peer_of(const struct dg_link *link) {
    return &link->host->peers[0];
}

static bool should_drop(struct dg_link *link) {
    if (link->drop_share == 0) return false;
    link->drop_state = link->drop_state * 1664525U + 1013904223U;
    return link->drop_state < link->drop_share * 4294967296.0;
}

/* A DISCONNECT is not authenticated, and may be meant for whoever had our NAT port before. */
static bool accepts_disconnect(const struct dg_link *link, const ENetProtocolDisconnect *command) {
    /* ENet checks no session while it connects. The server refuses a dial for one reason only. */
    if (link->phase == DG_LINK_DIALLING)
        return ENET_NET_TO_HOST_32(command->data) == DG_SERVER_FULL;
    /* ENet would discard the messages that it has not yet handed over. If they do not end the
     * link themselves, our next message or keep-alive draws another DISCONNECT. */
    return enet_list_empty(&link->host->dispatchQueue);
}

/* ENet's limit on waiting data counts neither a fragment's bitmap nor an empty unreliable command,
 * so a hostile server could fill the game's memory with either. A real one needs neither. */
static bool accepts_command(const struct dg_link *link, const ENetProtocol *command) {
    bool is_dialling = link->phase == DG_LINK_DIALLING;
    switch (command->header.command & ENET_PROTOCOL_COMMAND_MASK) {
    case ENET_PROTOCOL_COMMAND_VERIFY_CONNECT:
        return command->verifyConnect.connectID == peer_of(link)->connectID;
    case ENET_PROTOCOL_COMMAND_DISCONNECT:
        return accepts_disconnect(link, &command->disconnect);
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

static bool accepts_datagram(const struct dg_link *link, const uint8_t *bytes, size_t length) {
    bool is_timed = length > 0 && (bytes[0] & (ENET_PROTOCOL_HEADER_FLAG_SENT_TIME >> 8));
    size_t at = is_timed ? sizeof(ENetProtocolHeader) : offsetof(ENetProtocolHeader, sentTime);
    while (at < length) {
        ENetProtocol command = {0};
        memcpy(&command, bytes + at, ENET_MIN(sizeof command, length - at));
        if (!accepts_command(link, &command)) return false;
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

/* Sees each datagram before ENet does. A loose one stays in the host's buffer, and an event
 * makes ENet stop reading. */
static int ENET_CALLBACK intercept(ENetHost *host, ENetEvent *event) {
    struct dg_link *link = host->peers[0].data;
    if (link->phase == DG_LINK_DOWN || should_drop(link)) return 1;
    if (host->receivedDataLength < DG_LOOSE_PREFIX_BYTES ||
        memcmp(host->receivedData, DG_LOOSE_PREFIX, DG_LOOSE_PREFIX_BYTES) != 0) {
        return !accepts_datagram(link, host->receivedData, host->receivedDataLength);
    }
    event->type = ENET_EVENT_TYPE_RECEIVE;
    link->holds_loose = true;
    return 1;
}

/* Comes before every call that lets ENet read its clock or send. */
static void prepare(struct dg_link *link, int64_t now_ms) {
    /* ENet's clock runs on during a call, and it ignores an ACK that seems to precede its send. */
    enet_uint32 time = (enet_uint32)now_ms;
    enet_time_set(link->host->serviceTime - time == 1 ? link->host->serviceTime : time);
    link->host->recalculateBandwidthLimits = 0;
    ENetPeer *peer = peer_of(link);
    peer->roundTripTime = ENET_MIN(peer->roundTripTime, ROUND_TRIP_MS_MAX);
    peer->roundTripTimeVariance =
        ENET_MAX(VARIANCE_MS_MIN, ENET_MIN(peer->roundTripTimeVariance, VARIANCE_MS_MAX));
}

/* Comes after each such call. */
static void take_stock(struct dg_link *link, int64_t now_ms) {
    ENetPeer *peer = peer_of(link);
    if (link->sent_count != link->host->totalSentPackets) link->sent_ms = now_ms;
    link->sent_count = link->host->totalSentPackets;
    if (enet_list_empty(&peer->sentReliableCommands)) {
        link->ack_due_ms = 0;
    } else if (link->ack_due_ms == 0 || link->acked_at != peer->lastReceiveTime) {
        link->ack_due_ms = now_ms + ACK_WAIT_MS;
    }
    link->acked_at = peer->lastReceiveTime;
}

static void flush(struct dg_link *link, int64_t now_ms) {
    ENetSocket descriptor = link->host->socket;
    prepare(link, now_ms);
    /* ENet counts a datagram as sent even when the socket refuses it. */
    if (should_drop(link)) link->host->socket = ENET_SOCKET_NULL;
    enet_host_flush(link->host);
    link->host->socket = descriptor;
    take_stock(link, now_ms);
}

static void ping(struct dg_link *link, int64_t now_ms) {
    link->sent_ms = now_ms;
    enet_peer_ping(peer_of(link));
    flush(link, now_ms);
}

static void send_bytes(struct dg_link *link, const uint8_t *bytes, size_t length, int64_t now_ms) {
    ENetPacket *packet = enet_packet_create(bytes, length, ENET_PACKET_FLAG_RELIABLE);
    if (packet && enet_peer_send(peer_of(link), 0, packet) < 0) enet_packet_destroy(packet);
    flush(link, now_ms);
}

bool dg_link_dial(struct dg_link *link, const ENetAddress *server,
                  const struct dg_link_random *random, int64_t now_ms) {
    ENetHost *host = enet_host_create(&link->source, 1, 1, 0, 0);
    if (!host) return false;
    host->mtu = DATAGRAM_BYTES_MAX;
    host->duplicatePeers = 0; /* Refuses incoming connections. */
    host->maximumPacketSize = DG_REPLY_JSON_BYTES_MAX;
    host->maximumWaitingData = WAITING_BYTES_MAX;
    host->randomSeed = random->connect_id;
    host->intercept = intercept;
    host->peers[0].mtu = DATAGRAM_BYTES_MAX;
    host->peers[0].data = link;
    ENetPeer *peer = enet_host_connect(host, server, 1, 0);
    if (!peer) {
        enet_host_destroy(host);
        return false;
    }
    /* ENet would judge a silence before reading the socket, so these two jobs are done here. */
    enet_peer_ping_interval(peer, UINT32_MAX);
    enet_peer_timeout(peer, UINT32_MAX, UINT32_MAX, UINT32_MAX);
    peer->roundTripTime = 150; /* Until it is measured. ENet's guess makes a lost dial slow. */

    link->retired = link->host;
    link->host = host;
    link->phase = DG_LINK_DIALLING;
    link->asked_to_leave = false;
    link->sent_count = 0;
    link->ack_due_ms = 0;
    link->drop_state = random->drop_state;
    memcpy(link->greeting.ephemeral.secret, random->ephemeral, DG_KEY_BYTES);
    flush(link, now_ms);
    return true;
}

void dg_link_abandon(struct dg_link *link) {
    if (link->host) enet_peer_reset(peer_of(link));
    link->phase = DG_LINK_DOWN;
    link->holds_loose = false;
    link->ack_due_ms = 0;
    sodium_memzero(&link->greeting, sizeof link->greeting);
    sodium_memzero(&link->channel, sizeof link->channel);
}

void dg_link_hang_up(struct dg_link *link) {
    if (link->phase > DG_LINK_DIALLING) enet_peer_disconnect_now(peer_of(link), DG_LEFT);
    dg_link_abandon(link);
}

void dg_link_destroy(struct dg_link *link) {
    dg_link_hang_up(link);
    enet_host_destroy(link->retired);
    enet_host_destroy(link->host);
}

void dg_link_send(struct dg_link *link, const struct dg_request *request, int64_t now_ms) {
    uint8_t bytes[DG_REQUEST_BYTES_MAX + DG_SEAL_OVERHEAD_BYTES];
    struct dg_buffer out = {bytes, DG_REQUEST_BYTES_MAX, 0, false};
    dg_request_write(request, link->dialect, &out);
    if (link->dialect == DG_DIALECT_BINARY) {
        out.length = dg_channel_seal(&link->channel, bytes, out.length, bytes);
    }
    link->asked_to_leave |= request->type == DG_REQUEST_LEAVE;
    send_bytes(link, bytes, out.length, now_ms);
}

static enum dg_link_news_type lose(struct dg_link *link, int32_t error, struct dg_link_news *news) {
    dg_link_abandon(link);
    news->error = error;
    return DG_NEWS_LOST;
}

/* A disconnect's reason is not authenticated, so one that could end the session counts only where
 * the server has no other way to give it. Any other becomes DG_RESET, which is retried. */
static int32_t believed_reason(const struct dg_link *link, uint32_t reason) {
    switch (reason) {
    case DG_TIMED_OUT:
    case DG_SHUTTING_DOWN:
        return (int32_t)reason;
    case DG_SERVER_FULL:
    case DG_RATE_LIMITED:
    case DG_BANNED:
    case DG_BAD_VERSION:
        /* Once the link is open, the server sends an `error` first. */
        return link->phase == DG_LINK_OPEN ? DG_RESET : (int32_t)reason;
    case DG_LEFT:
        return link->asked_to_leave ? DG_LEFT : DG_RESET;
    default:
        return DG_RESET;
    }
}

static enum dg_link_news_type on_connect(struct dg_link *link, int64_t now_ms) {
    link->phase = DG_LINK_GREETING;
    if (link->dialect == DG_DIALECT_JSON) {
        /* The server gives a seat to the connection that it opened last. Waiting until it has
         * opened this one means that a late datagram of this one cannot oust a later one. */
        ping(link, now_ms);
        return DG_NEWS_SKIPPED;
    }
    uint8_t random[DG_KEY_BYTES], hello[DG_HELLO_BYTES];
    memcpy(random, link->greeting.ephemeral.secret, sizeof random);
    dg_channel_greet(&link->greeting, DG_PROTOCOL, random, hello);
    sodium_memzero(random, sizeof random);
    send_bytes(link, hello, sizeof hello, now_ms);
    return DG_NEWS_SKIPPED;
}

static enum dg_link_news_type read_reply(const struct dg_link *link, const uint8_t *bytes,
                                         size_t length, struct dg_link_news *news) {
    bool read = dg_reply_read(&news->reply, link->dialect, bytes, length, &news->problem);
    return read ? DG_NEWS_REPLY : DG_NEWS_GARBLED;
}

static enum dg_link_news_type on_loose(struct dg_link *link, struct dg_link_news *news) {
    uint8_t plain[ENET_PROTOCOL_MAXIMUM_MTU];
    link->holds_loose = false;
    size_t length = link->host->receivedDataLength - DG_LOOSE_PREFIX_BYTES;
    const uint8_t *sealed = link->host->receivedData + DG_LOOSE_PREFIX_BYTES;
    if (link->phase != DG_LINK_OPEN || link->dialect != DG_DIALECT_BINARY ||
        !dg_channel_open_loose(&link->channel, sealed, length, plain)) {
        return DG_NEWS_SKIPPED;
    }
    return read_reply(link, plain, length - DG_LOOSE_OVERHEAD_BYTES, news);
}

static enum dg_link_news_type on_packet(struct dg_link *link, const ENetPacket *packet,
                                        struct dg_link_news *news) {
    uint8_t *bytes = packet->data;
    size_t length = packet->dataLength;
    if (length == 0) return DG_NEWS_SKIPPED;
    if (link->dialect == DG_DIALECT_JSON) return read_reply(link, bytes, length, news);
    if (link->phase == DG_LINK_GREETING) {
        /* A refused hello is explained by the disconnect that follows. */
        if (length != DG_HELLO_REPLY_BYTES) return DG_NEWS_SKIPPED;
        if (!dg_channel_finish(&link->channel, &link->greeting, bytes, length, news->server_key)) {
            return lose(link, DG_BAD_KEY, news);
        }
        link->phase = DG_LINK_OPEN;
        return DG_NEWS_OPENED;
    }
    if (!dg_channel_open(&link->channel, bytes, length, bytes)) return lose(link, DG_BAD_KEY, news);
    return read_reply(link, bytes, length - DG_SEAL_OVERHEAD_BYTES, news);
}

static enum dg_link_news_type on_quiet(struct dg_link *link, int64_t now_ms,
                                       struct dg_link_news *news) {
    if (link->ack_due_ms != 0) {
        return now_ms < link->ack_due_ms ? DG_NEWS_NONE : lose(link, DG_UNREACHABLE, news);
    }
    if (link->phase == DG_LINK_GREETING && link->dialect == DG_DIALECT_JSON) {
        link->phase = DG_LINK_OPEN;
        return DG_NEWS_OPENED;
    }
    if (link->phase != DG_LINK_DOWN && now_ms >= link->sent_ms + KEEP_ALIVE_MS) {
        ping(link, now_ms);
    }
    return DG_NEWS_NONE;
}

enum dg_link_news_type dg_link_poll(struct dg_link *link, int64_t now_ms,
                                    struct dg_link_news *news) {
    enet_host_destroy(link->retired);
    link->retired = NULL;
    if (!link->host) return DG_NEWS_NONE;

    ENetEvent event;
    prepare(link, now_ms);
    /* A socket's error may pass. If it lasts, the missing acknowledgement ends the link. */
    int status = link->holds_loose ? 0 : enet_host_service(link->host, &event, 0);
    take_stock(link, now_ms);
    if (link->holds_loose) {
        status = enet_host_check_events(link->host, &event);
        if (status <= 0) return on_loose(link, news);
    }
    if (status <= 0) return on_quiet(link, now_ms, news);
    if (event.type == ENET_EVENT_TYPE_CONNECT) return on_connect(link, now_ms);
    if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
        return lose(link, believed_reason(link, event.data), news);
    }
    enum dg_link_news_type type = on_packet(link, event.packet, news);
    enet_packet_destroy(event.packet);
    return type;
}

int64_t dg_link_deadline_ms(const struct dg_link *link, int64_t now_ms) {
    if (link->phase == DG_LINK_DOWN) return DG_NEVER;
    ENetPeer *peer = peer_of(link);
    if (link->holds_loose || !enet_list_empty(&link->host->dispatchQueue) ||
        !enet_list_empty(&peer->acknowledgements)) {
        return now_ms;
    }
    if (link->ack_due_ms == 0) return link->sent_ms + KEEP_ALIVE_MS;
    int32_t resend_in_ms = (int32_t)(peer->nextTimeout - (enet_uint32)now_ms);
    return dg_earlier(link->ack_due_ms, now_ms + ENET_MAX(resend_in_ms, 1));
}

int32_t dg_link_round_trip_ms(const struct dg_link *link) {
    return (int32_t)ENET_MIN(peer_of(link)->roundTripTime, ROUND_TRIP_MS_MAX);
}
