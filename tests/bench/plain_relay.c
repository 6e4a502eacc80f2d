/* The plain-ENet baseline: the loop from ENet's manual, relaying each swing to its room as one
 * reliable message. It simulates, encrypts and stores nothing. Prints its port, then serves.
 *
 * Usage: plain_relay RESULT_BYTES default|quiet      ("quiet" sends no pings, like dingerd) */
#include "tests/bench/baseline.h"

#include <enet/enet.h>
#include <utlist.h>

enum { PEERS = ENET_PROTOCOL_MAXIMUM_PEER_ID, SERVICE_TIMEOUT_MS = 5, BUFFER_BYTES = 4 << 20 };

static struct seat {
    ENetPeer *peer;
    struct seat *next;
} seats[PEERS], *rooms[PEERS];

static void receive(ENetPeer *peer, const ENetPacket *packet, size_t result_bytes) {
    struct plain_message message;
    if (packet->dataLength != sizeof message) return;
    memcpy(&message, packet->data, sizeof message);
    if (message.room < 0 || message.room >= PEERS) return;
    struct seat *seat = &seats[peer->incomingPeerID];
    if (message.type == PLAIN_JOIN && !seat->peer) {
        seat->peer = peer;
        LL_PREPEND(rooms[message.room], seat);
        enet_peer_send(peer, 0,
                       enet_packet_create(&message, sizeof message, ENET_PACKET_FLAG_RELIABLE));
    } else if (message.type == PLAIN_SWING && rooms[message.room]) {
        static uint8_t bytes[PLAIN_MESSAGE_BYTES_MAX];
        memcpy(bytes, &message, sizeof message);
        ENetPacket *result = enet_packet_create(bytes, result_bytes, ENET_PACKET_FLAG_RELIABLE);
        LL_FOREACH(rooms[message.room], seat) enet_peer_send(seat->peer, 0, result);
    }
}

int main(int argc, char **argv) {
    require(argc == 3 && enet_initialize() == 0, "start-up");
    size_t result_bytes = (size_t)whole_number(argv[1]);
    require(result_bytes <= PLAIN_MESSAGE_BYTES_MAX, "the result's size");
    bool quiet = !strcmp(argv[2], "quiet");

    ENetAddress address = {.host = htonl(INADDR_LOOPBACK)};
    ENetHost *host = enet_host_create(&address, PEERS, 1, 0, 0);
    require(host != NULL, "enet_host_create");
    /* The buffers that dingerd asks for, so that the baseline is not charged for overflows. */
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, BUFFER_BYTES);
    enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, BUFFER_BYTES);
    printf("%d\n", host->address.port);
    fflush(stdout);

    ENetEvent event;
    while (enet_host_service(host, &event, SERVICE_TIMEOUT_MS) >= 0) {
        if (event.type == ENET_EVENT_TYPE_CONNECT && quiet)
            enet_peer_ping_interval(event.peer, UINT32_MAX);
        if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;
        receive(event.peer, event.packet, result_bytes);
        enet_packet_destroy(event.packet);
    }
    return EXIT_FAILURE;
}
