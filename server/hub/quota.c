#include "server/hub/quota.h"

#include "server/hub/hub.h"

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

static int64_t room_ready_ms(const struct server *server, const struct quota *quota,
                             enum reserve reserve) {
    return bucket_ready_ms(&quota->bytes, server->options.limits.room_bytes, 1, reserve);
}

int64_t quota_ready_ms(const struct server *server, const struct quota *quota,
                       const struct guard *guard, enum reserve reserve) {
    if (!guard) return server->now_ms;
    return latest(room_ready_ms(server, quota, reserve),
                  latest(guard_ready_ms(server, guard, ALLOW_EVENT, 1, reserve),
                         guard_ready_ms(server, guard, ALLOW_BYTE, 1, reserve)));
}

static enum dg_error check_room(const struct server *server, const struct quota *quota,
                                enum reserve reserve, struct dg_problem *problem) {
    int64_t wait_ms = room_ready_ms(server, quota, reserve) - server->now_ms;
    if (wait_ms <= 0) return DG_OK;
    dg_problem_set(problem, "This room has changed too often; try again in %d s.",
                   (int)(wait_ms / 1000 + 1));
    return DG_RATE_LIMITED;
}

static enum dg_error check_address(const struct server *server, struct guard *guard, int64_t bytes,
                                   enum reserve reserve, struct dg_problem *problem) {
    if (guard_has(server, guard, ALLOW_EVENT, 1, reserve) &&
        guard_has(server, guard, ALLOW_BYTE, bytes, reserve)) {
        return DG_OK;
    }
    dg_problem_set(problem, "Too much has been stored for this address; try again soon.");
    return DG_RATE_LIMITED;
}

enum dg_error quota_check(const struct server *server, const struct quota *quota,
                          struct guard *guard, enum reserve reserve, struct dg_problem *problem) {
    enum dg_error code = guard ? check_room(server, quota, reserve, problem) : DG_OK;
    return code == DG_OK ? check_address(server, guard, 1, reserve, problem) : code;
}

/* Capped, so that an operator's very long matches can still start. */
static int64_t match_price_bytes(const struct server *server, const struct dg_room_rules *rules) {
    return earliest((int64_t)rules->turns_max * TURN_BYTES,
                    server->options.limits.address_bytes.burst / 8);
}

/* A program's matches may use only half of an address's limits, which leaves the rest for people
 * behind the same address. */
enum dg_error quota_check_match(const struct server *server, const struct quota *quota,
                                struct guard *guard, const struct dg_room_rules *rules,
                                struct dg_problem *problem) {
    enum dg_error code = guard ? check_room(server, quota, RESERVE_NONE, problem) : DG_OK;
    if (code != DG_OK) return code;
    bool is_fast =
        earliest(rules->turn_ms, earliest(rules->pause_ms, rules->show_ms)) < HUMAN_TURN_MS;
    return check_address(server, guard, match_price_bytes(server, rules),
                         is_fast ? RESERVE_HALF : RESERVE_EIGHTH, problem);
}

void quota_settle(struct server *server, struct quota *quota) {
    guard_charge(server, quota->payer, ALLOW_BYTE, -quota->prepaid_bytes, RESERVE_NONE);
    guard_release(server, quota->payer);
    *quota = (struct quota){.bytes = quota->bytes};
}

void quota_charge(struct server *server, struct quota *quota, struct guard *guard,
                  const struct dg_match *match, const struct dg_event *event, size_t length) {
    int64_t bytes = (int64_t)length + ROW_BYTES, room_bytes = bytes;
    if (event->type == DG_EVENT_RESULT) {
        quota->prepaid_bytes -= bytes;
        guard_charge(server, guard, ALLOW_EVENT, 1, RESERVE_HALF);
        return;
    }
    if (event->type == DG_EVENT_STARTED) {
        quota_settle(server, quota);
        quota->payer = guard_share(guard);
        quota->match_bytes = bytes;
        quota->prepaid_bytes = match_price_bytes(server, &event->as.started.setup.rules.room);
        bytes += quota->prepaid_bytes;
    } else if (event->type == DG_EVENT_ENDED) {
        /* History keeps the players a second time. */
        bytes = 2 * bytes + HISTORY_BYTES;
        room_bytes = bytes - earliest(quota->match_bytes + bytes,
                                      ((int64_t)match->turns + 1) * MATCH_BYTES_A_TURN);
        quota_settle(server, quota);
    }
    if (!guard) return;
    bucket_charge(&quota->bytes, server->options.limits.room_bytes, room_bytes, server->now_ms);
    guard_charge(server, guard, ALLOW_EVENT, 1, RESERVE_NONE);
    guard_charge(server, guard, ALLOW_BYTE, bytes, RESERVE_NONE);
}
