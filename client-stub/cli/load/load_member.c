/* Accounting for a load run: who is in, which results each should get, and how late they came. */
#include "client-stub/cli/load/load_worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Prime, so that the rooms' hosts spread over all of them whatever a room's size. */
enum { LOOPBACK_SOURCES = 251, MEMBERS_PER_SOURCE = 1000 };
_Static_assert((int)LOOPBACK_SOURCES >= (int)LOAD_GROUP_BOTS, "bots on a port differ in address");

static bool in_transit(enum member_state state) {
    return state == MEMBER_JOINING || state == MEMBER_LEAVING;
}

void load_member_set_state(struct load_worker *worker, struct load_member *member,
                           enum member_state state) {
    worker->in_transit += in_transit(state) - in_transit(member->state);
    member->state = (uint8_t)state;
}

static void settle(struct load_worker *worker, struct load_member *member) {
    if (member->has_settled) return;
    member->has_settled = true;
    worker->shared->settled++;
    if (member->kind != LOAD_PLAYER) return;
    struct load_room *room = &worker->shared->rooms[member->room];
    if (++room->players_settled < worker->plan->each[LOAD_PLAYER]) return;
    struct load_member *host = member - member->number % worker->plan->each[LOAD_PLAYER];
    timers_set(&worker->acts, &host->act, connection_now_us());
}

void load_member_joined(struct load_worker *worker, struct load_member *member, int64_t seq) {
    member->seq = seq;
    if (member->state != MEMBER_JOINING) return; /* Results missed in a gap still count as lost. */
    load_member_set_state(worker, member, MEMBER_IN);
    if (!member->has_settled) worker->stats->members++;
    member->first_swing = member->next_swing =
        member->has_settled
            ? load_due_before(worker->plan, worker->shared, member->room, connection_now_us())
            : 0;
    settle(worker, member);
}

int32_t load_member_results_owed(const struct load_worker *worker,
                                 const struct load_member *member) {
    if (member->state != MEMBER_IN || member->is_slow) return 0;
    int32_t due =
        load_due_before(worker->plan, worker->shared, member->room, worker->shared->end_us);
    return due > member->next_swing ? due - member->next_swing : 0;
}

void load_member_note_error(struct load_worker *worker, const struct dg_client_error *error) {
    if (error->code > 0 && error->code < DG_ERROR_COUNT) worker->stats->errors[error->code]++;
    if (!atomic_exchange(&worker->shared->has_error, true)) worker->shared->first_error = *error;
}

/* `error` is NULL for a member whose room was never made. */
void load_member_failed(struct load_worker *worker, struct load_member *member,
                        const struct dg_client_error *error) {
    bool was_in = member->state == MEMBER_IN;
    if (worker->phase == LOAD_PLAYING)
        worker->stats->lost += load_member_results_owed(worker, member);
    /* At the end a room closes as its players leave, perhaps from another process. */
    bool counts = worker->shared->phase != LOAD_LEAVING;
    if (counts && was_in && member->is_slow) {
        worker->stats->slow_dropped++;
    } else if (counts) {
        if (error) load_member_note_error(worker, error);
        *(was_in ? &worker->stats->dropped : &worker->stats->refused) += 1;
    }
    if (member->is_host && !member->has_settled)
        worker->shared->rooms[member->room].state = LOAD_ROOM_FAILED;
    load_member_set_state(worker, member, MEMBER_GONE);
    settle(worker, member);
}

void load_member_saw_event(struct load_worker *worker, struct load_member *member, int64_t seq) {
    if (seq != member->seq + 1) worker->stats->out_of_order++;
    member->seq = seq;
}

void load_member_got_result(struct load_worker *worker, struct load_member *member,
                            const char *data, int64_t arrived_us) {
    char *end;
    long swing = strtol(data, &end, 10);
    if (end == data || swing < member->first_swing || member->state != MEMBER_IN) return;
    if (member->is_slow || worker->phase == LOAD_LEAVING) return;
    if (swing < member->next_swing) {
        worker->stats->out_of_order++;
        return;
    }
    worker->stats->deliveries++;
    worker->stats->lost += swing - member->next_swing;
    member->next_swing = (int32_t)swing + 1;
    int64_t late_us = arrived_us - load_due_us(worker->plan, worker->shared, member->room, swing);
    histogram_add(&worker->stats->latency[member->kind], late_us > 0 ? (uint64_t)late_us : 0);
}

const char *load_member_source(const struct load_plan *plan, const struct load_member *member,
                               char text[INET_ADDRSTRLEN]) {
    if (plan->sources.count) return plan->sources.items[member->number % plan->sources.count];
    const struct connection *connection =
        member->kind == LOAD_SPECTATOR ? &plan->spectator_connection : &plan->connection;
    bool on_loopback = member->kind == LOAD_VIEWER ? plan->web_ip.family == DG_FAMILY_IPV4 &&
                                                         dg_ip_is_loopback(&plan->web_ip)
                                                   : load_has_many_sources(connection);
    if (!on_loopback) return NULL;
    snprintf(text, INET_ADDRSTRLEN, "127.0.%hhu.%hhu",
             (uint8_t)(member->number / (LOOPBACK_SOURCES * MEMBERS_PER_SOURCE)),
             (uint8_t)(2 + member->number % LOOPBACK_SOURCES));
    return text;
}

int64_t load_stamp_us(const struct timespec *stamp) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age_us = (now.tv_sec - stamp->tv_sec) * 1000000 + (now.tv_nsec - stamp->tv_nsec) / 1000;
    return connection_now_us() - (age_us > 0 ? age_us : 0);
}

ssize_t load_member_receive(const struct load_member *member, void *bytes, size_t length, int flags,
                            int64_t *arrived_us) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, length},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t received = recvmsg(member->socket, &message, flags);
    const struct cmsghdr *header = received > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    *arrived_us = header ? load_stamp_us((const void *)CMSG_DATA(header)) : connection_now_us();
    return received;
}
