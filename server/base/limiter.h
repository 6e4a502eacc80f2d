/* The rate limiter of each client address. A trusted address has a NULL limiter, which every
 * function here treats as unlimited. A function that refuses also logs it, once a minute at most.
 */
#ifndef DG_SERVER_LIMITER_H
#define DG_SERVER_LIMITER_H

#include "server/base/address.h"
#include "server/base/runtime.h"

struct limiters;
struct limiter;

enum limit {
    LIMIT_HANDSHAKES,
    LIMIT_MESSAGES,
    LIMIT_ROOMS,
    LIMIT_EVENTS,
    LIMIT_BYTES,
    LIMIT_GUESSES,
    LIMIT_DELIVERIES,
    LIMIT_RELAYS,
    LIMIT_COUNT
};
enum holding { HOLDING_CONNECTIONS, HOLDING_SEATS, HOLDING_COUNT };

/* Its arguments must outlive it. Destroy it once every limiter has been released. */
struct limiters *limiters_create(const struct runtime *runtime, const struct ip_range *trusted,
                                 size_t trusted_count);
void limiters_destroy(struct limiters *limiters);

/* Each of these two must be matched by a release. */
struct limiter *limiter_hold(struct limiters *limiters, const struct ip *ip);
struct limiter *limiter_share(struct limiter *limiter);
void limiter_release(struct limiter *limiter);

int64_t limiter_ready_ms(const struct limiter *limiter, enum limit limit, enum reserve reserve);
bool limiter_has(struct limiter *limiter, enum limit limit, int64_t tokens, enum reserve reserve);
/* For what has already happened. It leaves no debt, so nobody waits for a neighbour's. A negative
 * number gives tokens back. */
void limiter_charge(struct limiter *limiter, enum limit limit, int64_t tokens,
                    enum reserve reserve);
/* One connection's equal share of a limit, which must not be a trusted address's. */
struct rate limiter_connection_share(const struct limiter *limiter, enum limit limit);

void limiter_count(struct limiter *limiter, enum holding holding, int32_t change);
bool limiter_holds_at_most(struct limiter *limiter, enum holding holding, int64_t most);

/* Asking about the same wrong code again teaches nothing, so only the first time costs a guess. */
bool limiter_may_guess(struct limiter *limiter, const char *code, enum reserve reserve);
void limiter_charge_guess(struct limiter *limiter, const char *code);
void limiter_refund_guess(struct limiter *limiter, const char *code);

#endif
