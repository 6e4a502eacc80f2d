/* One process of a load run: brings its members in, serves them, disrupts them as the plan says,
 * and takes them out again. */
#include "client-stub/cli/load/load_worker.h"

#include "server/base/memory.h"

#include <poll.h>
#include <sodium.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    BATCH = 16, /* Sockets served between looks at the clock. */
    IN_TRANSIT_MAX = 64,
    AUDIENCE_NICENESS = 5,
    TICK_US = 20000,
    GATHER_US = 2000,
    /* This many bots' keep-alives alone would wake the process more often than that. */
    GATHERING_BOTS_MIN = 5000,
    LINGER_US = 200000, /* Lets an observer read the server's figures before everyone leaves. */
    LEAVE_STALL_US = 1000000,
};

/* Where each walk over the members has got to. */
struct progress {
    int64_t relays;
    int32_t joined, stormed, left;
    int64_t churns, storms;
    int64_t drained_us, left_us;
    bool is_drained, finished;
};

static void describe_member(const struct load_plan *plan, int32_t number,
                            struct load_member *member) {
    int32_t kind = 0, index = number;
    for (; index >= plan->rooms * plan->each[kind]; kind++) index -= plan->rooms * plan->each[kind];
    int32_t place = index % plan->each[kind];
    *member = (struct load_member){
        .number = number,
        .room = index / plan->each[kind],
        .socket = -1,
        .kind = (uint8_t)kind,
        .is_host = kind == LOAD_PLAYER && place == 0,
        .is_slow = kind == LOAD_SPECTATOR && place < plan->slow_spectators,
        .verifies = number % plan->verify_every == 0,
    };
    member->shares_port = !plan->own_sockets && kind != LOAD_VIEWER && !member->is_slow;
}

static void on_datagram(void *context, int32_t index, const struct timespec *arrived) {
    struct load_worker *worker = context;
    worker->members[index].arrived_us = load_stamp_us(arrived);
    load_bot_service(worker, &worker->members[index]);
}

/* Takes a member, or else a shared port. True if it left something unread. */
static bool service(struct load_worker *worker, void *ready) {
    if ((uintptr_t)ready - (uintptr_t)worker->members >=
        (size_t)worker->count * sizeof *worker->members)
        return load_ports_read(ready, on_datagram, worker);
    struct load_member *member = ready;
    (member->kind == LOAD_VIEWER ? load_viewer_service : load_bot_service)(worker, member);
    return false;
}

static void join(struct load_worker *worker, struct load_member *member) {
    if (member->kind == LOAD_VIEWER) {
        load_viewer_join(worker, member);
        return;
    }
    load_bot_join(worker, member);
    load_bot_service(worker, member);
}

/* Walks the members twice: for the hosts, then for those who need a host's code. Nobody follows
 * the first host until it is in, so a wrong address or option fails once and quickly. */
static void join_more(struct load_worker *worker, struct progress *progress, int64_t now_us) {
    const struct load_plan *plan = worker->plan;
    double elapsed_s = (double)(now_us - worker->shared->begun_us) / 1e6;
    for (; progress->joined < 2 * worker->count; progress->joined++) {
        struct load_member *member = &worker->members[progress->joined % worker->count];
        if (member->is_host != (progress->joined < worker->count)) continue;
        int room_state = worker->shared->rooms[member->is_host ? 0 : member->room].state;
        if (member->number && room_state == LOAD_ROOM_PENDING) return;
        if (worker->in_transit >= IN_TRANSIT_MAX) return;
        if ((worker->shared->settled + worker->in_transit) * plan->ramp_seconds >
            elapsed_s * plan->members)
            return;
        if (room_state == LOAD_ROOM_FAILED)
            load_member_failed(worker, member, NULL);
        else
            join(worker, member);
    }
}

/* A host stays, to keep its room. Nobody leaves while owed a result, which would hide its loss. */
static bool churn_member(struct load_worker *worker, struct load_member *member, int64_t now_us) {
    if (member->is_host || member->is_slow || member->state != MEMBER_IN) return false;
    /* With its link down it could not tell the server, which would keep its seat. */
    if (member->client && dg_client_state(member->client) != DG_STATE_JOINED) return false;
    if (load_due_us(worker->plan, worker->shared, member->room, member->next_swing) <= now_us)
        return false;
    worker->stats->churned++;
    if (member->kind == LOAD_VIEWER) {
        load_viewer_close(member);
        load_viewer_join(worker, member);
    } else {
        load_bot_leave(worker, member);
    }
    return true;
}

static void churn(struct load_worker *worker, struct progress *progress, int64_t now_us) {
    const struct load_plan *plan = worker->plan;
    double wanted = (double)(now_us - worker->shared->start_us) / 1e6 * plan->churn_per_second *
                    worker->count / plan->members;
    for (int tries = 0; tries < BATCH && (double)progress->churns + 1 <= wanted; tries++) {
        struct load_member *member = &worker->members[randombytes_uniform((uint32_t)worker->count)];
        progress->churns += churn_member(worker, member, now_us);
    }
}

static void storm(struct load_worker *worker, struct progress *progress, int64_t now_us) {
    const struct load_plan *plan = worker->plan;
    double elapsed_s = (double)(now_us - worker->shared->start_us) / 1e6;
    if (plan->storm_every_seconds > 0 &&
        elapsed_s >= (double)(progress->storms + 1) * plan->storm_every_seconds) {
        progress->storms++;
        progress->stormed = 0;
    }
    for (int i = 0; i < BATCH && progress->stormed < worker->count; i++) {
        struct load_member *member = &worker->members[progress->stormed++];
        if (!member->client || member->state != MEMBER_IN || member->is_slow) continue;
        if (randombytes_uniform(1000000) >= plan->storm_share * 1e6) continue;
        dg_client_drop_link(member->client);
        load_bot_service(worker, member);
    }
}

/* The rooms take turns, so that their relays come evenly. Returns when the next is due. */
static int64_t send_relays(struct load_worker *worker, struct progress *progress, int64_t now_us) {
    const struct load_plan *plan = worker->plan;
    int32_t each = plan->each[LOAD_PLAYER];
    int64_t rooms = earliest(worker->count / each, plan->rooms - worker->members[0].room);
    if (plan->relays_per_second == 0 || worker->members[0].kind != LOAD_PLAYER) return NEVER;
    for (int sent = 0;; sent++, progress->relays++) {
        int64_t due_us =
            worker->shared->start_us +
            (int64_t)((double)progress->relays * 1e6 / plan->relays_per_second / (double)rooms);
        if (due_us > now_us || sent == BATCH) return due_us;
        load_bot_relay(
            worker,
            &worker->members[progress->relays % rooms * each + progress->relays / rooms % each]);
    }
}

static int64_t results_owed(const struct load_worker *worker) {
    int64_t owed = 0;
    for (int32_t i = 0; i < worker->count; i++)
        owed += load_member_results_owed(worker, &worker->members[i]);
    return owed;
}

static void finish_when_delivered(struct load_worker *worker, struct progress *progress,
                                  int64_t now_us) {
    int64_t over_us = now_us - worker->shared->end_us;
    if (progress->finished || over_us < LINGER_US) return;
    if (over_us < worker->plan->grace_ms * 1000LL && results_owed(worker)) return;
    progress->finished = true;
    worker->shared->finished++;
}

static void follow_phase(struct load_worker *worker, struct progress *progress) {
    enum load_phase phase = worker->shared->phase;
    if (phase == worker->phase) return;
    if (worker->phase == LOAD_PLAYING) worker->stats->lost += results_owed(worker);
    worker->phase = phase;
    /* A swing must leave on time, while a result's arrival is stamped by the kernel. */
    if (phase == LOAD_PLAYING && worker->members[0].kind != LOAD_PLAYER)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + AUDIENCE_NICENESS);
    progress->left_us = progress->drained_us = connection_now_us();
    for (int32_t i = 0; i < worker->count && worker->members[i].kind == LOAD_PLAYER; i++)
        load_bot_act(worker, &worker->members[i]);
}

/* Returns false once all have left, or the server has stopped answering them. */
static bool leave_more(struct load_worker *worker, struct progress *progress, int64_t now_us) {
    while (progress->left < worker->count && worker->in_transit < 4 * IN_TRANSIT_MAX) {
        struct load_member *member = &worker->members[worker->count - ++progress->left];
        progress->left_us = now_us;
        if (member->client && member->state == MEMBER_IN) load_bot_leave(worker, member);
        if (member->kind != LOAD_VIEWER) continue;
        load_viewer_close(member);
        load_member_set_state(worker, member, MEMBER_GONE);
    }
    return worker->in_transit && now_us < progress->left_us + LEAVE_STALL_US;
}

static void act_on_time(struct load_worker *worker) {
    for (struct timer *due; (due = timers_take_due(&worker->acts, connection_now_us()));)
        load_bot_act(worker, CONTAINER_OF(due, struct load_member, act));
}

/* A datagram that is read now came after the sockets were last found empty, which bounds its wait
 * even if the whole process was stopped. */
static void note_read_lag(struct load_worker *worker, const struct progress *progress,
                          int64_t now_us) {
    int64_t lag_us = now_us - progress->drained_us;
    if (worker->phase == LOAD_PLAYING && now_us > worker->shared->start_us &&
        lag_us > worker->stats->read_lag_us_max)
        worker->stats->read_lag_us_max = lag_us;
}

/* Waking costs more than what a datagram asks, and arrivals are stamped by the kernel. So during
 * play a crowd sleeps through datagrams and its clients' timers, though never through a swing. */
static void wait_for_work(const struct load_worker *worker, const struct progress *progress,
                          int64_t until_us) {
    bool gathers = worker->phase == LOAD_PLAYING && worker->sharing >= GATHERING_BOTS_MIN;
    int64_t wake_us = timers_next_ms(&worker->wakes);
    if (gathers) wake_us = progress->is_drained ? progress->drained_us + GATHER_US : 0;
    until_us = earliest(until_us, earliest(timers_next_ms(&worker->acts), wake_us));
    int64_t wait_us = until_us - connection_now_us();
    /* epoll_wait counts whole milliseconds, and epoll_pwait2 needs Linux 5.11. */
    if (wait_us > 0)
        ppoll(&(struct pollfd){worker->epoll, POLLIN}, gathers ? 0 : 1,
              &(struct timespec){.tv_nsec = wait_us * 1000}, NULL);
}

static void serve(struct load_worker *worker, struct progress *progress) {
    struct epoll_event ready[BATCH];
    int count = epoll_wait(worker->epoll, ready, BATCH, 0);
    int64_t now_us = connection_now_us();
    note_read_lag(worker, progress, now_us);
    bool is_drained = count < BATCH;
    for (int i = 0; i < count; i++) {
        act_on_time(worker);
        if (service(worker, ready[i].data.ptr)) is_drained = false;
    }
    if (is_drained) progress->drained_us = now_us;
    struct timer *due;
    for (int i = 0; i < BATCH && (due = timers_take_due(&worker->wakes, now_us)); i++)
        load_bot_service(worker, CONTAINER_OF(due, struct load_member, wake));
    progress->is_drained = is_drained && timers_next_ms(&worker->wakes) > now_us;
    act_on_time(worker);
}

static void release(struct load_worker *worker) {
    for (int32_t i = 0; i < worker->count; i++) {
        if (worker->members[i].kind == LOAD_VIEWER) load_viewer_close(&worker->members[i]);
        dg_client_close(worker->members[i].client);
    }
    load_ports_close();
    timers_free(&worker->wakes);
    timers_free(&worker->acts);
    free(worker->members);
    close(worker->epoll);
}

void load_worker_run(const struct load_plan *plan, struct load_shared *shared, int32_t process,
                     int32_t first, int32_t end,
                     void (*tick)(const struct load_plan *plan, struct load_shared *shared)) {
    struct load_worker worker = {plan, shared, &shared->stats[process], .count = end - first,
                                 .epoll = epoll_create1(EPOLL_CLOEXEC)};
    worker.members = must_allocate((size_t)worker.count * sizeof *worker.members);
    for (int32_t i = 0; i < worker.count; i++) {
        describe_member(plan, first + i, &worker.members[i]);
        worker.sharing += worker.members[i].shares_port;
    }
    load_ports_open(worker.count, worker.epoll);

    struct progress progress = {.stormed = worker.count};
    for (int64_t tick_us = 0;;) {
        int64_t now_us = connection_now_us();
        if (now_us >= tick_us) {
            tick_us = now_us + TICK_US;
            if (worker.phase == LOAD_PLAYING) finish_when_delivered(&worker, &progress, now_us);
            if (tick) tick(plan, shared);
        }
        follow_phase(&worker, &progress);
        if (worker.phase == LOAD_JOINING) join_more(&worker, &progress, now_us);
        bool in_play = worker.phase == LOAD_PLAYING && now_us < shared->end_us;
        if (in_play) churn(&worker, &progress, now_us);
        if (in_play) storm(&worker, &progress, now_us);
        if (worker.phase == LOAD_LEAVING && !leave_more(&worker, &progress, now_us)) break;
        int64_t until_us = in_play && progress.stormed < worker.count ? now_us : tick_us;
        if (in_play) until_us = earliest(until_us, send_relays(&worker, &progress, now_us));
        wait_for_work(&worker, &progress, until_us);
        serve(&worker, &progress);
    }
    release(&worker);
}
