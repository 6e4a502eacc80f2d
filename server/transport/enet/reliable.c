#include "server/transport/enet/reliable.h"

#include "server/base/memory.h"
#include "server/base/timers.h"

#include <errno.h>
#include <string.h>

enum {
    /* ENet repeats after the round trip plus four times its variance. Without a floor, a server
     * that is 5 ms late repeats everything; without a ceiling, one freeze of a client slows its
     * repairs for minutes. */
    VARIANCE_MS_MIN = 50,
    REPEAT_MS_MAX = 2000,
    CLOSING_REPEAT_MS_MAX = 5 * VARIANCE_MS_MIN,
    /* What may wait behind a missing message. The client repeats whatever is turned away. */
    EARLY_MESSAGES_MAX = 32,
    EARLY_BYTES_MAX = 4096,
};

static ssize_t enet_sends(void *context, int descriptor, const struct msghdr *message, int flags) {
    (void)descriptor, (void)flags;
    struct reliable *reliable = context;
    if (!reliable->to) return 0;
    return (ssize_t)outbox_add_enet(reliable->outbox, reliable->to, message->msg_iov,
                                    message->msg_iovlen);
}

/* What ENet has and has room for, while one datagram's commands are chosen. */
struct window {
    uint16_t expected;
    size_t early_bytes;
};

static bool window_takes(struct window *window, const struct frame_command *command) {
    uint16_t ahead = ntohs(command->fields->header.reliableSequenceNumber) - window->expected;
    if (ahead == 0) window->expected++;
    if (ahead == 0 || ahead > INT16_MAX) return true; /* A repeat is acknowledged, not kept. */
    window->early_bytes += command->payload_bytes;
    return ahead <= EARLY_MESSAGES_MAX && window->early_bytes <= EARLY_BYTES_MAX;
}

static uint8_t *write_command(struct reliable *reliable, const struct frame_command *command,
                              struct window *window, uint8_t *out) {
    ENetPeerState state = reliable->host->peers->state;
    ENetProtocolCommandHeader header = command->fields->header;
    bool wanted = false;
    switch (command->type) {
    case ENET_PROTOCOL_COMMAND_CONNECT:
        wanted = true; /* Only our own gets this far. */
        break;
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
        /* An echoed cookie would be taken for a round-trip time. */
        wanted = (header.channelID == CONTROL_CHANNEL) != (state == ENET_PEER_STATE_CONNECTED);
        break;
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE:
        wanted = window_takes(window, command);
        reliable->outbox->stats->dropped_over_limit += !wanted;
        break;
    case ENET_PROTOCOL_COMMAND_PING:
    case ENET_PROTOCOL_COMMAND_BANDWIDTH_LIMIT:
    case ENET_PROTOCOL_COMMAND_THROTTLE_CONFIGURE:
        /* As pings, these are acknowledged and change nothing. */
        header.command &= ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE;
        header.command |= ENET_PROTOCOL_COMMAND_PING;
        return state == ENET_PEER_STATE_CONNECTED ? mempcpy(out, &header, sizeof header) : out;
    default:
        break;
    }
    size_t length = (size_t)command->fixed_bytes + command->payload_bytes;
    return wanted ? mempcpy(out, command->fields, length) : out;
}

/* Rewrites the frame as a datagram for slot 0 of the host. */
static size_t write_datagram(struct reliable *reliable, const struct frame *frame, uint8_t *out) {
    const ENetPeer *peer = reliable->host->peers;
    uint16_t tag = peer->state == ENET_PEER_STATE_DISCONNECTED
                       ? ENET_PROTOCOL_MAXIMUM_PEER_ID
                       : peer->incomingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
    ENetProtocolHeader header = {htons(tag | ENET_PROTOCOL_HEADER_FLAG_SENT_TIME),
                                 frame->sent_time};
    uint8_t *end = mempcpy(out, &header, sizeof header);
    struct window window = {0, peer->totalWaitingData};
    if (peer->channels) {
        window.expected = peer->channels->incomingReliableSequenceNumber + 1;
    }
    for (int32_t i = 0; i < frame->command_count; i++) {
        end = write_command(reliable, &frame->commands[i], &window, end);
    }
    return (size_t)(end - out);
}

/* A service call sends, reads until the socket is empty, and sends again. Showing the host its
 * peer only for the read, or only for the first send, splits that call in two. ENet sees the same
 * address, all zero, for every client. */
static ssize_t enet_reads(void *context, int descriptor, struct msghdr *message, int flags) {
    (void)descriptor, (void)flags;
    struct reliable *reliable = context;
    const struct frame *frame = reliable->input;
    reliable->input = NULL;
    reliable->host->peerCount = frame ? 1 : 0;
    if (!frame) {
        errno = EWOULDBLOCK;
        return -1;
    }
    memset(message->msg_name, 0, message->msg_namelen);
    return (ssize_t)write_datagram(reliable, frame, message->msg_iov->iov_base);
}

/* Reads `input`, or if there is none, sends. */
static ENetEvent service(struct reliable *reliable, ENetPeer *peer, const struct frame *input,
                         const struct endpoint *to, int64_t now_ms) {
    ENetHost *host = reliable->host;
    host->peers = peer;
    host->peerCount = input ? 0 : 1;
    host->recalculateBandwidthLimits = 0; /* Otherwise each join sends a message. */
    reliable->input = input;
    reliable->to = to;
    ENetEvent event;
    hook_set_route(&reliable->route);
    enet_time_set((enet_uint32)now_ms);
    enet_host_service(host, &event, 0);
    hook_set_route(NULL);
    reliable->input = NULL;
    return event;
}

static ENetEvent service_command(struct reliable *reliable, ENetPeer *peer,
                                 const ENetProtocol *command, int64_t now_ms) {
    struct frame frame = {.command_count = 1};
    uint8_t type = command->header.command;
    frame.commands[0] =
        (struct frame_command){command, (uint16_t)enet_protocol_command_size(type), 0, type};
    return service(reliable, peer, &frame, NULL, now_ms);
}

/* What enet_host_create does for each of its own peers. */
static void adopt_peer(ENetHost *host, ENetPeer *peer) {
    peer->host = host;
    enet_list_clear(&peer->acknowledgements);
    enet_list_clear(&peer->sentReliableCommands);
#if ENET_VERSION < ENET_VERSION_CREATE(1, 3, 18)
    enet_list_clear(&peer->sentUnreliableCommands);
#else
    enet_list_clear(&peer->outgoingSendReliableCommands);
#endif
    enet_list_clear(&peer->outgoingCommands);
    enet_list_clear(&peer->dispatchedCommands);
    enet_peer_reset(peer);
}

/* cookies.c has done the real handshake. This feeds ENet a made-up one, so that its peer is
 * connected too. */
void reliable_open(struct reliable *reliable, struct stream *stream, uint32_t mtu, int64_t now_ms) {
    ENetPeer *peer = &stream->peer;
    adopt_peer(reliable->host, peer);
    ENetProtocol connect = {.connect = {.header = {ENET_PROTOCOL_COMMAND_CONNECT, CONTROL_CHANNEL},
                                        .mtu = htonl(mtu),
                                        .windowSize = htonl(ENET_PROTOCOL_MAXIMUM_WINDOW_SIZE),
                                        .channelCount = htonl(1)}};
    ENetProtocol echo = {.acknowledge = {{ENET_PROTOCOL_COMMAND_ACKNOWLEDGE, CONTROL_CHANNEL},
                                         htons(1),
                                         htons((uint16_t)now_ms)}};
    service_command(reliable, peer, &connect, now_ms);
    service(reliable, peer, NULL, NULL, now_ms);
    service_command(reliable, peer, &echo, now_ms);

    /* That round trip was not real, so the next one starts the estimate. */
    peer->lastReceiveTime = 0;
    peer->roundTripTime = ENET_PEER_DEFAULT_ROUND_TRIP_TIME - 4 * VARIANCE_MS_MIN;
    enet_peer_ping_interval(peer, UINT32_MAX);
    enet_peer_timeout(peer, 0, UINT32_MAX, UINT32_MAX);
}

void reliable_discard(struct stream *stream) {
    enet_peer_reset(&stream->peer);
}

static bool hook_works(struct reliable *reliable) {
    enum { SOME_TIME_MS = 7420 };
    struct stream trial = {0};
    reliable_open(reliable, &trial, NET_DATAGRAM_BYTES_MAX, SOME_TIME_MS);
    bool connected = trial.peer.state == ENET_PEER_STATE_CONNECTED;
    reliable_discard(&trial);

    ENetBuffer nothing = {0};
    hook_set_route(&reliable->route);
    bool sent = enet_socket_send(HOOK_SOCKET, NULL, &nothing, 1) == 0;
    hook_set_route(NULL);
    reliable->host->peers = reliable->hosts_own_peers;
    return connected && sent;
}

bool reliable_check_version(struct dg_problem *problem) {
    ENetVersion loaded = enet_linked_version();
    return loaded == ENET_VERSION ||
           dg_problem_set(problem,
                          "this dingerd was built for libenet %d.%d.%d, but libenet %u.%u.%u is "
                          "installed; build and install Dinger again",
                          ENET_VERSION_MAJOR, ENET_VERSION_MINOR, ENET_VERSION_PATCH,
                          ENET_VERSION_GET_MAJOR(loaded), ENET_VERSION_GET_MINOR(loaded),
                          ENET_VERSION_GET_PATCH(loaded));
}

bool reliable_init(struct reliable *reliable, struct outbox *outbox) {
    *reliable = (struct reliable){.route = {reliable, enet_sends, enet_reads}, .outbox = outbox};
    ENetHost *host = reliable->host = enet_host_create(NULL, 1, 1, 0, 0);
    if (!host) return false;
    enet_socket_destroy(host->socket);
    host->socket = HOOK_SOCKET;
    reliable->hosts_own_peers = host->peers;
    return hook_works(reliable);
}

void reliable_free(struct reliable *reliable) {
    if (!reliable->host) return;
    reliable->host->peers = reliable->hosts_own_peers;
    reliable->host->peerCount = 1;
    reliable->host->socket = ENET_SOCKET_NULL;
    enet_host_destroy(reliable->host);
}

ENetEvent reliable_receive(struct reliable *reliable, struct stream *stream,
                           const struct frame *frame, int64_t now_ms) {
    return service(reliable, &stream->peer, frame, NULL, now_ms);
}

ENetEvent reliable_next_event(struct reliable *reliable) {
    ENetEvent event;
    enet_host_check_events(reliable->host, &event);
    return event;
}

bool reliable_is_idle(struct stream *stream) {
    return !stream->backlog_bytes && enet_list_empty(&stream->peer.acknowledgements);
}

static void packet_freed(ENetPacket *packet) {
    struct stream *stream = packet->userData;
    stream->backlog_bytes -= packet->dataLength;
}

void reliable_queue(struct stream *stream, const uint8_t *bytes, size_t length) {
    /* One allocation, where enet_packet_create makes two. */
    ENetPacket *packet = must_resize(NULL, sizeof *packet + length);
    *packet = (ENetPacket){.flags = ENET_PACKET_FLAG_RELIABLE | ENET_PACKET_FLAG_NO_ALLOCATE,
                           .data = memcpy(packet + 1, bytes, length),
                           .dataLength = length,
                           .freeCallback = packet_freed,
                           .userData = stream};
    stream->backlog_bytes += length;
    if (enet_peer_send(&stream->peer, 0, packet) < 0) enet_packet_destroy(packet);
}

/* It has a datagram to itself, so that a client which refuses it loses no reliable message too. */
bool reliable_send_droppable(struct reliable *reliable, struct stream *stream,
                             const struct endpoint *to, const uint8_t *bytes, size_t length) {
    ENetChannel *channel = stream->peer.channels;
    ENetProtocolHeader header = {0};
    ENetProtocolSendUnreliable command = {
        {ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE, 0, htons(channel->outgoingReliableSequenceNumber)},
        .dataLength = htons((uint16_t)length)};
    if (sizeof header + sizeof command + length > stream->peer.mtu ||
        channel->outgoingUnreliableSequenceNumber == UINT16_MAX) {
        return false;
    }
    command.unreliableSequenceNumber = htons(++channel->outgoingUnreliableSequenceNumber);
    struct iovec pieces[] = {
        {&header, sizeof header.peerID}, {&command, sizeof command}, {(void *)bytes, length}};
    outbox_add_enet(reliable->outbox, to, pieces, 3);
    return true;
}

void reliable_queue_disconnect(struct stream *stream, enum dg_error reason) {
    enet_peer_disconnect(&stream->peer, reason);
}

static void clamp(enet_uint32 *value, enet_uint32 min, enet_uint32 max) {
    *value = *value < min ? min : *value > max ? max : *value;
}

/* Negative if it is overdue. The difference holds across the wrap of ENet's 32-bit clock. */
static int64_t until_repeat_ms(const ENetPeer *peer, int64_t now_ms) {
    return (int32_t)(peer->nextTimeout - (enet_uint32)now_ms);
}

/* ENet doubles a command's timeout as it repeats it. */
static void limit_backoff(ENetPeer *peer, enet_uint32 repeat_ms_max) {
    ENetList *sent = &peer->sentReliableCommands;
    for (ENetListIterator i = enet_list_begin(sent); i != enet_list_end(sent); i = i->next) {
        clamp(&((ENetOutgoingCommand *)i)->roundTripTimeout, 0, repeat_ms_max / 2);
    }
}

int64_t reliable_transmit(struct reliable *reliable, struct stream *stream,
                          const struct endpoint *to, bool is_closing, int64_t now_ms) {
    ENetPeer *peer = &stream->peer;
    enet_uint32 repeat_ms_max = is_closing ? CLOSING_REPEAT_MS_MAX : REPEAT_MS_MAX;
    clamp(&peer->roundTripTimeVariance, VARIANCE_MS_MIN, repeat_ms_max / 5);
    clamp(&peer->roundTripTime, 0, repeat_ms_max - 4 * peer->roundTripTimeVariance);
    if (until_repeat_ms(peer, now_ms) <= 0) limit_backoff(peer, repeat_ms_max);
    service(reliable, peer, NULL, to, now_ms);
    if (enet_list_empty(&peer->sentReliableCommands)) return NEVER;
    int64_t wait_ms = until_repeat_ms(peer, now_ms);
    return now_ms + (wait_ms > 0 ? wait_ms : 1);
}
