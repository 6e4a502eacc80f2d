/* Members for plain_relay: stock ENet clients, one socket each. The mode is "default", or "quiet"
 * to ping every 9 s like libdinger. */
#include "server/base/timers.h"
#include "tests/bench/schedule.h"

#include <enet/enet.h>

static struct member {
    ENetHost *host;
    ENetPeer *peer;
    struct timer wake; /* In microseconds. */
    int32_t room;
} *members;

static ENetAddress server;
static bool is_quiet;
static struct timers wakes;

static void queue(struct member *member, const struct plain_message *message) {
    enet_peer_send(member->peer, 0,
                   enet_packet_create(message, sizeof *message, ENET_PACKET_FLAG_RELIABLE));
}

static void handle(struct member *member, const ENetEvent *event) {
    require(event->type != ENET_EVENT_TYPE_DISCONNECT, "a connection");
    struct plain_message message = {PLAIN_JOIN, member->room};
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        if (is_quiet) enet_peer_ping_interval(member->peer, PLAIN_KEEP_ALIVE_MS);
        queue(member, &message);
        return;
    }
    memcpy(&message, event->packet->data, sizeof message);
    enet_packet_destroy(event->packet);
    schedule_receive(&message);
}

/* ENet has no call for its next deadline, so this reads it from the peer. */
static void service(struct member *member) {
    ENetEvent event;
    while (enet_host_service(member->host, &event, 0) > 0) handle(member, &event);
    ENetPeer *peer = member->peer;
    enet_uint32 next_ms = enet_list_empty(&peer->sentReliableCommands)
                              ? peer->lastReceiveTime + peer->pingInterval
                              : peer->nextTimeout;
    int32_t wait_ms = (int32_t)(next_ms - member->host->serviceTime);
    /* Real members' clocks do not tick together, so each has its own part of the millisecond. */
    int64_t wake_ms = now_us() / 1000 + (wait_ms > 1 ? wait_ms : 1);
    timers_set(&wakes, &member->wake, wake_ms * 1000 + (member - members) * 381 % 1000);
}

void members_init(int32_t count, uint16_t port, const char *mode) {
    server = (ENetAddress){htonl(INADDR_LOOPBACK), port};
    is_quiet = !strcmp(mode, "quiet");
    members = calloc((size_t)count, sizeof *members);
    require(members && enet_initialize() == 0, "start-up");
}

void members_join(int32_t member, int32_t room) {
    ENetHost *host = enet_host_create(NULL, 1, 1, 0, 0);
    require(host != NULL, "enet_host_create");
    members[member] = (struct member){host, enet_host_connect(host, &server, 1, 0), .room = room};
    schedule_watch(member, host->socket);
    service(&members[member]);
}

void members_send(int32_t member, const struct plain_message *message) {
    queue(&members[member], message);
    service(&members[member]);
}

void members_read(int32_t member) {
    service(&members[member]);
}

int64_t members_advance(void) {
    int64_t until_us = now_us();
    for (struct timer *due; (due = timers_take_due(&wakes, until_us));)
        service(CONTAINER_OF(due, struct member, wake));
    return timers_next_ms(&wakes);
}
