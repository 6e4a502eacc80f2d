/* What a room, and the address behind each of its requests, may store.
 *
 * A turn is never refused for this. Instead the host's address pays for a whole match when it
 * starts, and gets back what the match did not use. */
#ifndef DG_SERVER_HUB_QUOTA_H
#define DG_SERVER_HUB_QUOTA_H

#include "server/hub/guard.h"

/* All zero is a new room's. */
struct quota {
    struct bucket bytes;
    struct guard *payer;   /* Of the running match. */
    int64_t prepaid_bytes; /* What is left of its payment. */
    int64_t match_bytes;   /* What the room paid for that match's `started`. */
};

/* When a roster that can wait may be stored. */
int64_t quota_ready_ms(const struct server *server, const struct quota *quota,
                       const struct guard *guard, enum reserve reserve);
/* Each gives DG_OK, or DG_RATE_LIMITED with the cause. */
enum dg_error quota_check(const struct server *server, const struct quota *quota,
                          struct guard *guard, enum reserve reserve, struct dg_problem *problem);
enum dg_error quota_check_match(const struct server *server, const struct quota *quota,
                                struct guard *guard, const struct dg_room_rules *rules,
                                struct dg_problem *problem);

/* For an event that is on its way to the store. `guard` is the address that caused it, and `match`
 * is the room before it. */
void quota_charge(struct server *server, struct quota *quota, struct guard *guard,
                  const struct dg_match *match, const struct dg_event *event, size_t length);
/* Gives back what is left of a match's payment. */
void quota_settle(struct server *server, struct quota *quota);

#endif
