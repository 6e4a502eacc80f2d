/* Rates, and what each address has used of its limits. */
#ifndef DG_SERVER_HUB_GUARD_H
#define DG_SERVER_HUB_GUARD_H

#include "server/hub/codes.h"
#include "server/server.h"

#include <uthash.h>

/* A token bucket, kept as the time at which it will be full again. Zero is full. */
struct bucket {
    int64_t full_at_us;
};

bool bucket_has(const struct bucket *bucket, struct rate rate, int64_t now_ms);
bool bucket_take(struct bucket *bucket, struct rate rate, int64_t now_ms);
/* Takes them even if they are not there, and leaves a debt. */
void bucket_charge(struct bucket *bucket, struct rate rate, int32_t tokens, int64_t now_ms);
void bucket_give_back(struct bucket *bucket, struct rate rate);

enum allowance { ALLOW_HANDSHAKE, ALLOW_ROOM, ALLOW_EVENT, ALLOW_GUESS, ALLOWANCE_COUNT };

struct guard {
    struct digest subscriber;
    int32_t holders;
    struct bucket buckets[ALLOWANCE_COUNT];
    struct guard *prev, *next; /* Among those with no holder. */
    UT_hash_handle hh;
};

struct guards {
    struct guard *table, *idle;
    int32_t idle_count;
};

/* NULL for a trusted address, which every function here then treats as unlimited. */
struct guard *guard_hold(struct server *server, const struct ip *ip);
void guard_release(struct server *server, struct guard *guard);
bool guard_has(const struct server *server, const struct guard *guard, enum allowance allowance);
/* Whether less than half of the burst has been used. */
bool guard_has_half(const struct server *server, const struct guard *guard,
                    enum allowance allowance);
bool guard_take(const struct server *server, struct guard *guard, enum allowance allowance);
/* For what has already happened: the address may fall into debt. */
void guard_charge(const struct server *server, struct guard *guard, enum allowance allowance);
/* Once none is held. */
void guards_free(struct guards *guards);

#endif
