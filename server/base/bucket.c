#include "server/base/bucket.h"

#include "server/base/timers.h"

static int64_t cost_us(struct rate rate, int64_t tokens) {
    return tokens * 1000000 / rate.per_second;
}

static int64_t above_reserve(struct rate rate, enum reserve reserve) {
    return rate.burst - (int64_t)rate.burst * reserve / 8;
}

int64_t bucket_ready_ms(const struct bucket *bucket, struct rate rate, int64_t tokens,
                        enum reserve reserve) {
    int64_t spare = latest(above_reserve(rate, reserve) - tokens, 0);
    return (bucket->full_at_us - cost_us(rate, spare) + 999) / 1000;
}

bool bucket_has(const struct bucket *bucket, struct rate rate, int64_t now_ms) {
    return now_ms >= bucket_ready_ms(bucket, rate, 1, RESERVE_NONE);
}

void bucket_charge(struct bucket *bucket, struct rate rate, int64_t tokens, int64_t now_ms) {
    bucket->full_at_us = latest(bucket->full_at_us, now_ms * 1000) + cost_us(rate, tokens);
}

bool bucket_take(struct bucket *bucket, struct rate rate, int64_t now_ms) {
    if (!bucket_has(bucket, rate, now_ms)) return false;
    bucket_charge(bucket, rate, 1, now_ms);
    return true;
}

void bucket_drain(struct bucket *bucket, struct rate rate, int64_t tokens, enum reserve reserve,
                  int64_t now_ms) {
    int64_t most_us =
        latest(bucket->full_at_us, now_ms * 1000 + cost_us(rate, above_reserve(rate, reserve)));
    bucket_charge(bucket, rate, tokens, now_ms);
    bucket->full_at_us = earliest(bucket->full_at_us, most_us);
}
