#include "tests/bench/schedule.h"

#include "server/base/histogram.h"
#include "server/base/timers.h"

#include <sys/epoll.h>

enum {
    JOINING_MAX = 32,
    READY_MAX = 64,
    JOIN_US_MAX = 60000000,
    /* What follows from the joins, such as ENet's news of each, is not part of steady play. */
    SETTLE_US = 1500000,
    GRACE_US = 3000000,
    WARM_UP_SWING_EVERY_US = 200000,
    /* Past either of these, the load has not kept up. */
    SEND_LAG_P99_US_MAX = 20000,
    CORE_PERCENT_MAX = 90,
};

static struct {
    int32_t rooms, each, total, joined;
    int epoll;
    struct histogram latency, send_lag;
} run;

void schedule_watch(int32_t member, int socket) {
    struct epoll_event wanted = {.events = EPOLLIN, .data.u32 = (uint32_t)member};
    require(epoll_ctl(run.epoll, EPOLL_CTL_ADD, socket, &wanted) == 0, "epoll_ctl");
}

void schedule_receive(const struct plain_message *message) {
    if (message->type == PLAIN_JOIN)
        run.joined++;
    else
        histogram_add(&run.latency, (uint64_t)(now_us() - message->due_us));
}

static void turn(int64_t until_us) {
    /* Timers wait for input, so that no member resends what is already acknowledged. */
    static int count;
    int64_t wait_us = count == READY_MAX ? 0 : earliest(until_us, members_advance()) - now_us();
    if (wait_us < 0) wait_us = 0;
    struct timespec wait = {wait_us / 1000000, wait_us % 1000000 * 1000};
    struct epoll_event ready[READY_MAX];
    count = epoll_pwait2(run.epoll, ready, READY_MAX, &wait, NULL);
    for (int i = 0; i < count; i++) members_read((int32_t)ready[i].data.u32);
}

static void join_all(int64_t ramp_us) {
    int64_t start_us = now_us();
    for (int32_t begun = 0; run.joined < run.total; turn(now_us() + 1000)) {
        require(now_us() < start_us + ramp_us + JOIN_US_MAX, "joining");
        for (; begun < run.total && begun - run.joined < JOINING_MAX; begun++) {
            if (now_us() < start_us + ramp_us * begun / run.total) break;
            members_join(begun, begun / run.each);
        }
    }
}

static int64_t play(int64_t every_us, int64_t length_us) {
    int64_t start_us = now_us(), swings = 0;
    for (; swings * every_us / run.rooms < length_us; swings++) {
        int64_t due_us = start_us + swings * every_us / run.rooms;
        while (now_us() < due_us) turn(due_us);
        int32_t room = (int32_t)(swings % run.rooms);
        int32_t batter = (int32_t)(swings / run.rooms % earliest(run.each, 4));
        histogram_add(&run.send_lag, (uint64_t)(now_us() - due_us));
        members_send(room * run.each + batter, &(struct plain_message){PLAIN_SWING, room, due_us});
    }
    int64_t end_us = start_us + length_us;
    while (now_us() < end_us) turn(end_us);
    while ((int64_t)run.latency.count < swings * run.each && now_us() < end_us + GRACE_US)
        turn(end_us + GRACE_US);
    return swings;
}

static void warm_up(int64_t length_us) {
    for (int64_t end_us = now_us() + SETTLE_US; now_us() < end_us;) turn(end_us);
    if (length_us) play(WARM_UP_SWING_EVERY_US, length_us);
    run.latency = run.send_lag = (struct histogram){0};
}

int main(int argc, char **argv) {
    require(argc == 9, "reading the arguments");
    allow_all_descriptors();
    run.rooms = whole_number(argv[2]);
    run.each = whole_number(argv[3]);
    run.total = run.rooms * run.each;
    run.epoll = epoll_create1(0);
    members_init(run.total, (uint16_t)whole_number(argv[1]), argv[6]);

    join_all(whole_number(argv[7]) * 1000000LL);
    warm_up(whole_number(argv[8]) * 1000000LL);
    fprintf(stderr, "%d members joined\n", run.joined);
    int64_t length_us = whole_number(argv[5]) * 1000000LL;
    int64_t cpu_before_us = clock_us(CLOCK_PROCESS_CPUTIME_ID);
    int64_t swings = play(whole_number(argv[4]) * 1000LL, length_us);
    double core_percent =
        100.0 * (double)(clock_us(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_us) / (double)length_us;
    double lag_us = (double)histogram_quantile_us(&run.send_lag, 0.99);
    long long deliveries = (long long)run.latency.count;
    printf("{\"valid\":%s,\"members\":%d,\"deliveries\":%lld,\"lost\":%lld,\"core_percent\":%.1f,"
           "\"send_lag_ms\":{\"p99\":%.3f},\"latency_ms\":{\"p99\":%.3f}}\n",
           lag_us <= SEND_LAG_P99_US_MAX && core_percent <= CORE_PERCENT_MAX ? "true" : "false",
           run.joined, deliveries, swings * run.each - deliveries, core_percent, lag_us / 1000,
           (double)histogram_quantile_us(&run.latency, 0.99) / 1000);
    return EXIT_SUCCESS;
}
