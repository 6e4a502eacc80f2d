#include "server/hub/hub.h"

#include <assert.h>

/* Past this many, the address that has been idle longest is forgotten early. */
enum { IDLE_GUARDS_MAX = 65536 };

static int64_t token_us(struct rate rate) {
    return 1000000 / rate.per_second;
}

bool bucket_has(const struct bucket *bucket, struct rate rate, int64_t now_ms) {
    return bucket->full_at_us - now_ms * 1000 <= (rate.burst - 1) * token_us(rate);
}

void bucket_charge(struct bucket *bucket, struct rate rate, int32_t tokens, int64_t now_ms) {
    if (bucket->full_at_us < now_ms * 1000) bucket->full_at_us = now_ms * 1000;
    bucket->full_at_us += tokens * token_us(rate);
}

bool bucket_take(struct bucket *bucket, struct rate rate, int64_t now_ms) {
    if (!bucket_has(bucket, rate, now_ms)) return false;
    bucket_charge(bucket, rate, 1, now_ms);
    return true;
}

void bucket_give_back(struct bucket *bucket, struct rate rate) {
    bucket->full_at_us -= token_us(rate);
}

static struct rate rate_of(const struct server *server, enum allowance allowance) {
    const struct server_limits *limits = &server->options.limits;
    const struct rate rates[] = {limits->address_handshakes, limits->address_rooms,
                                 limits->address_events, limits->address_guesses};
    return rates[allowance];
}

bool guard_has(const struct server *server, const struct guard *guard, enum allowance allowance) {
    return !guard ||
           bucket_has(&guard->buckets[allowance], rate_of(server, allowance), server->now_ms);
}

bool guard_has_half(const struct server *server, const struct guard *guard,
                    enum allowance allowance) {
    struct rate half = rate_of(server, allowance);
    half.burst = (half.burst + 1) / 2;
    return !guard || bucket_has(&guard->buckets[allowance], half, server->now_ms);
}

bool guard_take(const struct server *server, struct guard *guard, enum allowance allowance) {
    return !guard ||
           bucket_take(&guard->buckets[allowance], rate_of(server, allowance), server->now_ms);
}

void guard_charge(const struct server *server, struct guard *guard, enum allowance allowance) {
    if (!guard) return;
    bucket_charge(&guard->buckets[allowance], rate_of(server, allowance), 1, server->now_ms);
}

static bool owes_nothing(const struct guard *guard, int64_t now_ms) {
    for (int i = 0; i < ALLOWANCE_COUNT; i++) {
        if (guard->buckets[i].full_at_us > now_ms * 1000) return false;
    }
    return true;
}

static void forget_oldest(struct guards *guards) {
    assert(guards->table);
    struct guard *guard = guards->idle;
    DL_DELETE(guards->idle, guard);
    HASH_DEL(guards->table, guard);
    guards->idle_count--;
    free(guard);
}

struct guard *guard_hold(struct server *server, const struct ip *ip) {
    if (control_is_trusted(server, ip)) return NULL;
    struct guards *guards = &server->guards;
    struct ip subscriber = ip_subscriber(ip);
    struct digest digest = digest_keyed(server->digest_key, &subscriber, sizeof subscriber);
    struct guard *guard;
    HASH_FIND(hh, guards->table, &digest, sizeof digest, guard);
    if (!guard) {
        guard = must_allocate(sizeof *guard);
        guard->subscriber = digest;
        HASH_ADD(hh, guards->table, subscriber, sizeof digest, guard);
    } else if (!guard->holders) {
        DL_DELETE(guards->idle, guard);
        guards->idle_count--;
    }
    guard->holders++;
    return guard;
}

void guard_release(struct server *server, struct guard *guard) {
    if (!guard || --guard->holders) return;
    struct guards *guards = &server->guards;
    DL_APPEND(guards->idle, guard);
    guards->idle_count++;
    while (guards->idle &&
           (guards->idle_count > IDLE_GUARDS_MAX || owes_nothing(guards->idle, server->now_ms))) {
        forget_oldest(guards);
    }
}

void guards_free(struct guards *guards) {
    while (guards->idle) forget_oldest(guards);
}
