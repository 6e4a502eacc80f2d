/* Members for plain_relay: stock ENet clients, one socket each, on the schedule of `dinger load`
 * and with its output.
 *
 * Usage: plain_members PORT ROOMS MEMBERS_EACH SWING_EVERY_MS SECONDS default|quiet RAMP_SECONDS
 * ("quiet" pings every 9 s, like libdinger) */
#include "server/base/histogram.h"
#include "server/base/timers.h"
#include "tests/bench/baseline.h"

#include <enet/enet.h>
#include <sys/epoll.h>

enum {
    JOINING_MAX = 32,
    JOIN_US_MAX = 60000000,
    /* ENet tells every peer of each join within a second. That is not part of steady play. */
    SETTLE_US = 1500000,
    GRACE_US = 3000000,
};

struct member {
    ENetHost *host;
    ENetPeer *peer;
    struct timer wake; /* In microseconds. */
    int32_t room;
};

static struct {
    ENetAddress server;
    int32_t rooms, each, total, joined;
    bool quiet;
    int epoll;
    struct member *members;
    struct timers wakes;
    struct histogram latency;
} run;

static int64_t now_us(void) {
    return clock_us(CLOCK_MONOTONIC);
}

static void say(struct member *member, int32_t type, int64_t due_us) {
    struct plain_message message = {type, member->room, due_us};
    enet_peer_send(member->peer, 0,
                   enet_packet_create(&message, sizeof message, ENET_PACKET_FLAG_RELIABLE));
}

static void handle(struct member *member, const ENetEvent *event) {
    require(event->type != ENET_EVENT_TYPE_DISCONNECT, "a connection");
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        if (run.quiet) enet_peer_ping_interval(member->peer, PLAIN_KEEP_ALIVE_MS);
        say(member, PLAIN_JOIN, 0);
        return;
    }
    struct plain_message message;
    memcpy(&message, event->packet->data, sizeof message);
    enet_packet_destroy(event->packet);
    if (message.type == PLAIN_JOIN)
        run.joined++;
    else
        histogram_add(&run.latency, (uint64_t)(now_us() - message.due_us));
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
    timers_set(&run.wakes, &member->wake, wake_ms * 1000 + (member - run.members) * 381 % 1000);
}

static void turn(int64_t until_us) {
    int64_t wait_us = earliest(until_us, timers_next_ms(&run.wakes)) - now_us();
    if (wait_us < 0) wait_us = 0;
    struct timespec wait = {wait_us / 1000000, wait_us % 1000000 * 1000};
    struct epoll_event ready[64];
    int count = epoll_pwait2(run.epoll, ready, 64, &wait, NULL);
    for (int i = 0; i < count; i++) service(ready[i].data.ptr);
    /* Timers wait for input, so that no member resends what is already acknowledged. */
    if (count == 64) return;
    for (struct timer *due; (due = timers_take_due(&run.wakes, now_us()));)
        service(CONTAINER_OF(due, struct member, wake));
}

static void join_all(int64_t ramp_us) {
    int64_t start_us = now_us();
    for (int32_t begun = 0; run.joined < run.total; turn(now_us() + 1000)) {
        require(now_us() < start_us + ramp_us + JOIN_US_MAX, "joining");
        for (; begun < run.total && begun - run.joined < JOINING_MAX; begun++) {
            if (now_us() < start_us + ramp_us * begun / run.total) break;
            struct member *member = &run.members[begun];
            member->room = begun / run.each;
            member->host = enet_host_create(NULL, 1, 1, 0, 0);
            require(member->host != NULL, "enet_host_create");
            member->peer = enet_host_connect(member->host, &run.server, 1, 0);
            struct epoll_event wanted = {.events = EPOLLIN, .data.ptr = member};
            epoll_ctl(run.epoll, EPOLL_CTL_ADD, member->host->socket, &wanted);
            service(member);
        }
    }
    for (int64_t end_us = now_us() + SETTLE_US; now_us() < end_us;) turn(end_us);
}

static int64_t play(int64_t every_us, int64_t length_us) {
    int64_t start_us = now_us(), swings = 0;
    for (; swings * every_us / run.rooms < length_us; swings++) {
        int64_t due_us = start_us + swings * every_us / run.rooms;
        while (now_us() < due_us) turn(due_us);
        int64_t batter = swings / run.rooms % earliest(run.each, 4);
        struct member *member = &run.members[swings % run.rooms * run.each + batter];
        say(member, PLAIN_SWING, due_us);
        service(member);
    }
    int64_t end_us = start_us + length_us;
    while (now_us() < end_us) turn(end_us);
    while ((int64_t)run.latency.count < swings * run.each && now_us() < end_us + GRACE_US)
        turn(end_us + GRACE_US);
    return swings;
}

int main(int argc, char **argv) {
    require(argc == 8 && enet_initialize() == 0, "start-up");
    allow_all_descriptors();
    run.server = (ENetAddress){htonl(INADDR_LOOPBACK), (enet_uint16)whole_number(argv[1])};
    run.rooms = whole_number(argv[2]);
    run.each = whole_number(argv[3]);
    run.total = run.rooms * run.each;
    run.quiet = !strcmp(argv[6], "quiet");
    run.epoll = epoll_create1(0);
    run.members = calloc((size_t)run.total, sizeof *run.members);
    require(run.members != NULL, "calloc");

    join_all(whole_number(argv[7]) * 1000000LL);
    fprintf(stderr, "%d members joined\n", run.joined);
    int64_t swings = play(whole_number(argv[4]) * 1000LL, whole_number(argv[5]) * 1000000LL);
    long long deliveries = (long long)run.latency.count;
    printf("{\"valid\":true,\"members\":%d,\"deliveries\":%lld,\"lost\":%lld,"
           "\"latency_ms\":{\"p99\":%.3f}}\n",
           run.joined, deliveries, swings * run.each - deliveries,
           (double)histogram_quantile_us(&run.latency, 0.99) / 1000);
    return EXIT_SUCCESS;
}
