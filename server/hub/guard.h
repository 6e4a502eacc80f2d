/* Token buckets, and what each address has used of its limits. */
#ifndef DG_SERVER_HUB_GUARD_H
#define DG_SERVER_HUB_GUARD_H

#include "server/hub/codes.h"
#include "server/server.h"

#include <uthash.h>

/* A token bucket, kept as the time at which it will be full again. Zero is full. */
struct bucket {
    int64_t full_at_us;
};

/* How much of a bucket must stay in it, in eighths. What matters less leaves more, so that it
 * cannot starve what matters more. */
enum reserve { RESERVE_NONE = 0, RESERVE_EIGHTH = 1, RESERVE_QUARTER = 2, RESERVE_HALF = 4 };

/* From when it has `tokens` above the reserve. That is never later than when it is full. */
int64_t bucket_ready_ms(const struct bucket *bucket, struct rate rate, int64_t tokens,
                        enum reserve reserve);
bool bucket_take(struct bucket *bucket, struct rate rate, int64_t now_ms);
/* Takes them even if they are not there, and leaves a debt. A negative number gives them back. */
void bucket_charge(struct bucket *bucket, struct rate rate, int64_t tokens, int64_t now_ms);

enum allowance {
    ALLOW_HANDSHAKE,
    ALLOW_MESSAGE,
    ALLOW_ROOM,
    ALLOW_EVENT,
    ALLOW_BYTE,
    ALLOW_GUESS,
    ALLOWANCE_COUNT
};

enum { GUARD_GUESSES_KEPT = 8 };

struct guard {
    struct digest subscriber;
    struct ip ip;
    int32_t holders, connections, seats;
    int64_t quiet_until_ms; /* Its last refusal was logged, and until then no other is. */
    struct bucket buckets[ALLOWANCE_COUNT];
    uint32_t guesses[GUARD_GUESSES_KEPT]; /* Digests of the latest codes that it paid for. */
    uint8_t next_guess;
    struct guard *prev, *next; /* Among those with no holder. */
    UT_hash_handle hh;
};

struct guards {
    struct guard *table, *idle;
    int32_t idle_count;
};

/* NULL for a trusted address, which every function here then treats as unlimited. */
struct guard *guard_hold(struct server *server, const struct ip *ip);
struct guard *guard_share(struct guard *guard);
void guard_release(struct server *server, struct guard *guard);

int64_t guard_ready_ms(const struct server *server, const struct guard *guard,
                       enum allowance allowance, int64_t tokens, enum reserve reserve);
/* These two log a refusal. */
bool guard_has(const struct server *server, struct guard *guard, enum allowance allowance,
               int64_t tokens, enum reserve reserve);
bool guard_take(const struct server *server, struct guard *guard, enum allowance allowance);
/* For what has already happened. It never empties the bucket beyond the reserve, so nobody waits
 * for a neighbour's debt. A negative number gives tokens back. */
void guard_charge(const struct server *server, struct guard *guard, enum allowance allowance,
                  int64_t tokens, enum reserve reserve);
/* Logs, at most once a minute for each address, that it has met the limit of this setting. */
void guard_log_refusal(const struct server *server, struct guard *guard, const char *setting);

/* Asking about the same wrong code again teaches nothing, so only the first time costs a guess. */
bool guard_may_guess(const struct server *server, struct guard *guard, const char *code,
                     enum reserve reserve);
void guard_charge_guess(const struct server *server, struct guard *guard, const char *code);
void guard_refund_guess(const struct server *server, struct guard *guard, const char *code);

/* Once none is held. */
void guards_free(struct guards *guards);

#endif
