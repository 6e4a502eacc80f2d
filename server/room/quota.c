#include "server/room/quota.h"

#include "server/base/timers.h"

enum {
    /* What the store adds to an event, and to a match with its players. */
    ROW_BYTES = 32,
    HISTORY_BYTES = 256,
    /* Above nearly any result, with its row. */
    TURN_BYTES = 512,
    /* Each turn pays this much toward its match's `started` and `ended`, so that matches of an
     * ordinary length cost a room nothing, however fast they follow one another. */
    MATCH_BYTES_A_TURN = 96,
    /* People do not play faster than this. */
    HUMAN_TURN_MS = 500,
};

static int64_t room_ready_ms(const struct quota *quota, const struct limiter *cause,
                             enum reserve reserve) {
    return cause ? bucket_ready_ms(&quota->bytes, quota->runtime->limits.room_bytes, 1, reserve)
                 : 0;
}

int64_t quota_ready_ms(const struct quota *quota, const struct limiter *cause,
                       enum reserve reserve) {
    return latest(room_ready_ms(quota, cause, reserve),
                  latest(limiter_ready_ms(cause, LIMIT_EVENTS, reserve),
                         limiter_ready_ms(cause, LIMIT_BYTES, reserve)));
}

int64_t quota_admits_ms(const struct quota *quota) {
    return bucket_ready_ms(&quota->bytes, quota->runtime->limits.room_bytes, 1, RESERVE_EIGHTH);
}

/* An audience beyond what one address can hold is the public's doing, and is not charged. */
bool quota_charge_deliveries(const struct quota *quota, struct limiter *cause, int32_t members) {
    int64_t copies = earliest(members, quota->runtime->limits.address_connections_max);
    bool can_pay = limiter_has(cause, LIMIT_DELIVERIES, copies, RESERVE_NONE);
    if (can_pay) limiter_charge(cause, LIMIT_DELIVERIES, copies, RESERVE_NONE);
    return can_pay;
}

int32_t quota_wait_ms_min(struct limiter *cause) {
    return limiter_has(cause, LIMIT_DELIVERIES, 1, RESERVE_HALF) ? 0 : HUMAN_TURN_MS;
}

static enum dg_error check(const struct quota *quota, struct limiter *cause, enum reserve of_room,
                           int64_t bytes, enum reserve of_address, struct dg_problem *problem) {
    int64_t wait_ms = room_ready_ms(quota, cause, of_room) - quota->runtime->now_ms;
    if (wait_ms > 0) {
        dg_problem_set(problem, "This room has changed too often; try again in %d s.",
                       (int)(wait_ms / 1000 + 1));
    } else if (limiter_has(cause, LIMIT_EVENTS, 1, of_address) &&
               limiter_has(cause, LIMIT_BYTES, bytes, of_address)) {
        return DG_OK;
    } else {
        dg_problem_set(problem, "Too much is stored or reserved for this address; try again soon.");
    }
    return DG_RATE_LIMITED;
}

enum dg_error quota_check(const struct quota *quota, struct limiter *cause, enum reserve reserve,
                          struct dg_problem *problem) {
    return check(quota, cause, reserve, 1, reserve, problem);
}

/* Capped, so that an operator's very long matches can still start. */
static int32_t match_price_bytes(const struct quota *quota, const struct dg_room_rules *rules) {
    return (int32_t)earliest((int64_t)rules->turns_max * TURN_BYTES,
                             quota->runtime->limits.address_bytes.burst / 8);
}

/* A program's matches may use only half of an address's limits, which leaves the rest for people
 * behind the same address. */
enum dg_error quota_check_match(const struct quota *quota, struct limiter *cause,
                                const struct dg_room_rules *rules, struct dg_problem *problem) {
    bool is_fast =
        earliest(rules->turn_ms, earliest(rules->pause_ms, rules->show_ms)) < HUMAN_TURN_MS;
    return check(quota, cause, RESERVE_NONE, match_price_bytes(quota, rules),
                 is_fast ? RESERVE_HALF : RESERVE_EIGHTH, problem);
}

void quota_settle(struct quota *quota) {
    limiter_charge(quota->payer, LIMIT_BYTES, -quota->prepaid_bytes, RESERVE_NONE);
    limiter_release(quota->payer);
    *quota = (struct quota){quota->runtime, quota->bytes};
}

void quota_charge(struct quota *quota, struct limiter *cause, const struct message *event,
                  const struct dg_room_rules *rules, int32_t turns) {
    int32_t bytes = event->length + ROW_BYTES, room_bytes = bytes;
    if (event->bytes[0] == DG_EVENT_RESULT) {
        quota->prepaid_bytes -= bytes;
        limiter_charge(cause, LIMIT_EVENTS, 1, RESERVE_HALF);
        return;
    }
    if (event->bytes[0] == DG_EVENT_STARTED) {
        quota_settle(quota);
        quota->payer = limiter_share(cause);
        quota->match_bytes = bytes;
        quota->prepaid_bytes = match_price_bytes(quota, rules);
        bytes += quota->prepaid_bytes;
    } else if (event->bytes[0] == DG_EVENT_ENDED) {
        /* History keeps the players a second time. */
        bytes = 2 * bytes + HISTORY_BYTES;
        room_bytes = bytes - (int32_t)earliest(quota->match_bytes + bytes,
                                               (int64_t)turns * MATCH_BYTES_A_TURN);
        quota_settle(quota);
    }
    if (!cause) return;
    bucket_charge(&quota->bytes, quota->runtime->limits.room_bytes, room_bytes,
                  quota->runtime->now_ms);
    limiter_charge(cause, LIMIT_EVENTS, 1, RESERVE_NONE);
    limiter_charge(cause, LIMIT_BYTES, bytes, RESERVE_NONE);
}
