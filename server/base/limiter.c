#include "server/base/limiter.h"

#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"

#include <uthash.h>
#include <utlist.h>

enum {
    /* Past this many, the address that has been idle longest is forgotten early. */
    IDLE_MAX = 65536,
    LOG_EVERY_MS = 60000,
    GUESSES_KEPT = 8,
};

struct limiter {
    struct limiters *limiters;
    int32_t holders, holdings[HOLDING_COUNT];
    struct bucket buckets[LIMIT_COUNT];
    struct ip ip;
    struct digest digest;
    int64_t quiet_until_ms;
    uint32_t guesses[GUESSES_KEPT]; /* Digests of the latest codes that it paid for. */
    uint8_t next_guess;
    struct limiter *prev, *next; /* Among those with no holder. */
    UT_hash_handle hh;
};

struct limiters {
    const struct runtime *runtime;
    const struct ip_range *trusted;
    size_t trusted_count;
    struct limiter *table, *idle;
    int32_t idle_count;
};

#define SETTING(name) {#name, offsetof(struct server_limits, name)}
static const struct {
    const char *name;
    size_t offset;
} settings[LIMIT_COUNT] = {SETTING(address_handshakes), SETTING(address_messages),
                           SETTING(address_rooms),      SETTING(address_events),
                           SETTING(address_bytes),      SETTING(address_guesses),
                           SETTING(address_deliveries), SETTING(address_relays)};

static struct rate rate_of(const struct limiter *limiter, enum limit limit) {
    const char *limits = (const char *)&limiter->limiters->runtime->limits;
    return *(const struct rate *)(limits + settings[limit].offset);
}

static int64_t now_ms(const struct limiter *limiter) {
    return limiter->limiters->runtime->now_ms;
}

static bool refuse(struct limiter *limiter, const char *setting) {
    if (now_ms(limiter) < limiter->quiet_until_ms) return false;
    limiter->quiet_until_ms = now_ms(limiter) + LOG_EVERY_MS;
    char address[ADDRESS_TEXT_BYTES];
    ip_format(&limiter->ip, address);
    log_line(LOG_LEVEL_WARNING, "address_limited", 0, 0,
             "%s has met its limit of %s; raise that, or trust the address", address, setting);
    return false;
}

int64_t limiter_ready_ms(const struct limiter *limiter, enum limit limit, enum reserve reserve) {
    return limiter ? bucket_ready_ms(&limiter->buckets[limit], rate_of(limiter, limit), 1, reserve)
                   : 0;
}

bool limiter_has(struct limiter *limiter, enum limit limit, int64_t tokens, enum reserve reserve) {
    return !limiter ||
           now_ms(limiter) >= bucket_ready_ms(&limiter->buckets[limit], rate_of(limiter, limit),
                                              tokens, reserve) ||
           refuse(limiter, settings[limit].name);
}

void limiter_charge(struct limiter *limiter, enum limit limit, int64_t tokens,
                    enum reserve reserve) {
    if (!limiter) return;
    bucket_drain(&limiter->buckets[limit], rate_of(limiter, limit), tokens, reserve,
                 now_ms(limiter));
}

struct rate limiter_connection_share(const struct limiter *limiter, enum limit limit) {
    assert(limiter && limiter->holdings[HOLDING_CONNECTIONS] > 0);
    int32_t share = rate_of(limiter, limit).per_second / limiter->holdings[HOLDING_CONNECTIONS];
    return share ? (struct rate){share, share} : (struct rate){1, 1};
}

void limiter_count(struct limiter *limiter, enum holding holding, int32_t change) {
    if (!limiter) return;
    limiter->holdings[holding] += change;
    assert(limiter->holdings[holding] >= 0);
}

bool limiter_holds_at_most(struct limiter *limiter, enum holding holding, int64_t most) {
    return !limiter || limiter->holdings[holding] <= most ||
           refuse(limiter, "address_connections_max");
}

/* Never 0, which marks an unused place. */
static uint32_t digest_of_guess(const struct limiter *limiter, const char *code) {
    uint32_t word;
    memcpy(&word, digest_keyed(limiter->limiters->runtime->digest_key, code, strlen(code)).bytes,
           sizeof word);
    return word | 1;
}

static uint32_t *find_guess(struct limiter *limiter, const char *code) {
    uint32_t digest = digest_of_guess(limiter, code);
    for (int i = 0; i < GUESSES_KEPT; i++) {
        if (limiter->guesses[i] == digest) return &limiter->guesses[i];
    }
    return NULL;
}

bool limiter_may_guess(struct limiter *limiter, const char *code, enum reserve reserve) {
    return !limiter || find_guess(limiter, code) || limiter_has(limiter, LIMIT_GUESSES, 1, reserve);
}

void limiter_charge_guess(struct limiter *limiter, const char *code) {
    if (!limiter || find_guess(limiter, code)) return;
    limiter->guesses[limiter->next_guess++ % GUESSES_KEPT] = digest_of_guess(limiter, code);
    limiter_charge(limiter, LIMIT_GUESSES, 1, RESERVE_NONE);
}

void limiter_refund_guess(struct limiter *limiter, const char *code) {
    uint32_t *guess = limiter ? find_guess(limiter, code) : NULL;
    if (!guess) return;
    *guess = 0;
    limiter_charge(limiter, LIMIT_GUESSES, -1, RESERVE_NONE);
}

struct limiter *limiter_hold(struct limiters *limiters, const struct ip *ip) {
    if (ip_ranges_contain(limiters->trusted, limiters->trusted_count, ip)) return NULL;
    struct ip subscriber = ip_subscriber(ip);
    struct digest digest =
        digest_keyed(limiters->runtime->digest_key, &subscriber, sizeof subscriber);
    struct limiter *limiter;
    HASH_FIND(hh, limiters->table, &digest, sizeof digest, limiter);
    if (!limiter) {
        limiter = must_allocate(sizeof *limiter);
        *limiter = (struct limiter){limiters, .ip = subscriber, .digest = digest};
        HASH_ADD(hh, limiters->table, digest, sizeof digest, limiter);
    } else if (!limiter->holders) {
        DL_DELETE(limiters->idle, limiter);
        limiters->idle_count--;
    }
    return limiter_share(limiter);
}

struct limiter *limiter_share(struct limiter *limiter) {
    if (limiter) limiter->holders++;
    return limiter;
}

static bool is_full(const struct limiter *limiter) {
    for (int i = 0; i < LIMIT_COUNT; i++) {
        if (limiter->buckets[i].full_at_us > now_ms(limiter) * 1000) return false;
    }
    return true;
}

static void forget_oldest(struct limiters *limiters) {
    struct limiter *limiter = limiters->idle;
    assert(limiters->table && !limiter->holders);
    DL_DELETE(limiters->idle, limiter);
    HASH_DEL(limiters->table, limiter);
    limiters->idle_count--;
    free(limiter);
}

void limiter_release(struct limiter *limiter) {
    if (!limiter || --limiter->holders) return;
    struct limiters *limiters = limiter->limiters;
    DL_APPEND(limiters->idle, limiter);
    limiters->idle_count++;
    while (limiters->idle && (limiters->idle_count > IDLE_MAX || is_full(limiters->idle))) {
        forget_oldest(limiters);
    }
}

struct limiters *limiters_create(const struct runtime *runtime, const struct ip_range *trusted,
                                 size_t trusted_count) {
    struct limiters *limiters = must_allocate(sizeof *limiters);
    *limiters = (struct limiters){runtime, trusted, trusted_count};
    return limiters;
}

void limiters_destroy(struct limiters *limiters) {
    while (limiters->idle) forget_oldest(limiters);
    assert(!limiters->table);
    free(limiters);
}
