#include "server/hub/hub.h"

#include "server/log.h"

#include <assert.h>

enum {
    /* Past this many, the address that has been idle longest is forgotten early. */
    IDLE_GUARDS_MAX = 65536,
    LOG_EVERY_MS = 60000,
};

static int64_t cost_us(struct rate rate, int64_t tokens) {
    return tokens * 1000000 / rate.per_second;
}

/* How many tokens may be missing from a bucket that keeps the reserve. */
static int64_t spendable(struct rate rate, enum reserve reserve) {
    return rate.burst - (int64_t)rate.burst * reserve / 8;
}

int64_t bucket_ready_ms(const struct bucket *bucket, struct rate rate, int64_t tokens,
                        enum reserve reserve) {
    int64_t spare = spendable(rate, reserve) - tokens;
    return (bucket->full_at_us - cost_us(rate, spare > 0 ? spare : 0) + 999) / 1000;
}

void bucket_charge(struct bucket *bucket, struct rate rate, int64_t tokens, int64_t now_ms) {
    if (bucket->full_at_us < now_ms * 1000) bucket->full_at_us = now_ms * 1000;
    bucket->full_at_us += cost_us(rate, tokens);
}

bool bucket_take(struct bucket *bucket, struct rate rate, int64_t now_ms) {
    if (now_ms < bucket_ready_ms(bucket, rate, 1, RESERVE_NONE)) return false;
    bucket_charge(bucket, rate, 1, now_ms);
    return true;
}

static const char *const setting_names[ALLOWANCE_COUNT] = {"address_handshakes", "address_messages",
                                                           "address_rooms",      "address_events",
                                                           "address_bytes",      "address_guesses"};

static struct rate rate_of(const struct server *server, enum allowance allowance) {
    const struct server_limits *limits = &server->options.limits;
    const struct rate rates[ALLOWANCE_COUNT] = {
        limits->address_handshakes, limits->address_messages, limits->address_rooms,
        limits->address_events,     limits->address_bytes,    limits->address_guesses};
    return rates[allowance];
}

void guard_log_refusal(const struct server *server, struct guard *guard, const char *setting) {
    if (server->now_ms < guard->quiet_until_ms) return;
    guard->quiet_until_ms = server->now_ms + LOG_EVERY_MS;
    char address[ADDRESS_TEXT_BYTES];
    ip_format(&guard->ip, address);
    log_line(LOG_LEVEL_WARNING, "address_limited", 0, 0,
             "%s has met its limit of %s; raise that, or trust the address", address, setting);
}

int64_t guard_ready_ms(const struct server *server, const struct guard *guard,
                       enum allowance allowance, int64_t tokens, enum reserve reserve) {
    if (!guard) return server->now_ms;
    return bucket_ready_ms(&guard->buckets[allowance], rate_of(server, allowance), tokens, reserve);
}

bool guard_has(const struct server *server, struct guard *guard, enum allowance allowance,
               int64_t tokens, enum reserve reserve) {
    if (server->now_ms >= guard_ready_ms(server, guard, allowance, tokens, reserve)) return true;
    guard_log_refusal(server, guard, setting_names[allowance]);
    return false;
}

bool guard_take(const struct server *server, struct guard *guard, enum allowance allowance) {
    if (!guard_has(server, guard, allowance, 1, RESERVE_NONE)) return false;
    guard_charge(server, guard, allowance, 1, RESERVE_NONE);
    return true;
}

void guard_charge(const struct server *server, struct guard *guard, enum allowance allowance,
                  int64_t tokens, enum reserve reserve) {
    if (!guard) return;
    struct bucket *bucket = &guard->buckets[allowance];
    struct rate rate = rate_of(server, allowance);
    int64_t latest_us = server->now_ms * 1000 + cost_us(rate, spendable(rate, reserve));
    if (latest_us < bucket->full_at_us) latest_us = bucket->full_at_us;
    bucket_charge(bucket, rate, tokens, server->now_ms);
    if (bucket->full_at_us > latest_us) bucket->full_at_us = latest_us;
}

/* Never 0, which marks an unused place. */
static uint32_t digest_of_guess(const struct server *server, const char *code) {
    uint32_t word;
    memcpy(&word, digest_keyed(server->digest_key, code, strlen(code)).bytes, sizeof word);
    return word | 1;
}

static uint32_t *find_guess(const struct server *server, struct guard *guard, const char *code) {
    uint32_t digest = digest_of_guess(server, code);
    for (int i = 0; guard && i < GUARD_GUESSES_KEPT; i++) {
        if (guard->guesses[i] == digest) return &guard->guesses[i];
    }
    return NULL;
}

bool guard_may_guess(const struct server *server, struct guard *guard, const char *code,
                     enum reserve reserve) {
    return find_guess(server, guard, code) || guard_has(server, guard, ALLOW_GUESS, 1, reserve);
}

void guard_charge_guess(const struct server *server, struct guard *guard, const char *code) {
    if (!guard || find_guess(server, guard, code)) return;
    guard->guesses[guard->next_guess++ % GUARD_GUESSES_KEPT] = digest_of_guess(server, code);
    guard_charge(server, guard, ALLOW_GUESS, 1, RESERVE_NONE);
}

void guard_refund_guess(const struct server *server, struct guard *guard, const char *code) {
    uint32_t *guess = find_guess(server, guard, code);
    if (!guess) return;
    *guess = 0;
    guard_charge(server, guard, ALLOW_GUESS, -1, RESERVE_NONE);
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
        guard->ip = subscriber;
        HASH_ADD(hh, guards->table, subscriber, sizeof digest, guard);
    } else if (!guard->holders) {
        DL_DELETE(guards->idle, guard);
        guards->idle_count--;
    }
    guard->holders++;
    return guard;
}

struct guard *guard_share(struct guard *guard) {
    if (guard) guard->holders++;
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
