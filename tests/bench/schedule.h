/* The load for a baseline, on the schedule of `dinger load` and with its output. schedule.c has
 * main(), and each program gives it the members.
 *
 * Usage: PROGRAM PORT ROOMS MEMBERS_EACH SWING_EVERY_MS SECONDS MODE RAMP_SECONDS WARM_UP_SECONDS
 */
#ifndef DG_BENCH_SCHEDULE_H
#define DG_BENCH_SCHEDULE_H

#include "tests/bench/baseline.h"

static inline int64_t now_us(void) {
    return clock_us(CLOCK_MONOTONIC);
}

/* Has members_read called whenever the member's socket is readable. */
void schedule_watch(int32_t member, int socket);
/* Takes each PLAIN_JOIN or PLAIN_SWING that reaches a member. */
void schedule_receive(const struct plain_message *message);

void members_init(int32_t count, uint16_t port, const char *mode);
void members_join(int32_t member, int32_t room);
void members_send(int32_t member, const struct plain_message *message);
void members_read(int32_t member);
/* Runs the timers that are due, and returns when the next one is. */
int64_t members_advance(void);

#endif
