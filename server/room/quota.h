/* What a room, and the address behind each of its requests, may store. A trusted address, whose
 * limiter is NULL, is exempt from both.
 *
 * A turn is never refused for this. Instead the host's address pays for a whole match when it
 * starts, and gets back what the match did not use. */
#ifndef DG_SERVER_QUOTA_H
#define DG_SERVER_QUOTA_H

#include "server/base/limiter.h"
#include "server/room/message.h"

/* A new room's is all zero but for `runtime`. */
struct quota {
    const struct runtime *runtime;
    struct bucket bytes;
    struct limiter *payer; /* Of the running match. */
    int32_t prepaid_bytes; /* What is left of its payment. */
    int32_t match_bytes;   /* What the room paid for that match's `started`. */
};

/* When a roster that can wait may be stored. */
int64_t quota_ready_ms(const struct quota *quota, const struct limiter *cause,
                       enum reserve reserve);
/* From when the room itself has stored little enough to admit a player. */
int64_t quota_admits_ms(const struct quota *quota);
/* Each gives DG_OK, or DG_RATE_LIMITED with the reason. */
enum dg_error quota_check(const struct quota *quota, struct limiter *cause, enum reserve reserve,
                          struct dg_problem *problem);
enum dg_error quota_check_match(const struct quota *quota, struct limiter *cause,
                                const struct dg_room_rules *rules, struct dg_problem *problem);

/* For an event that is on its way to the store. `rules` and `turns` are its match's, with it. */
void quota_charge(struct quota *quota, struct limiter *cause, const struct message *event,
                  const struct dg_room_rules *rules, int32_t turns);
/* Pays for one message to each of a room's members. False if the address cannot. */
bool quota_charge_deliveries(const struct quota *quota, struct limiter *cause, int32_t members);
/* The least that a turn must wait: 0, or a person's pace once the address has caused too many
 * deliveries. So a program's room is slowed, and people's rooms never are. */
int32_t quota_wait_ms_min(struct limiter *cause);
/* Gives back what is left of a match's payment. */
void quota_settle(struct quota *quota);

#endif
