#include "server/base/histogram.h"

/* Each doubling is split into this many buckets. */
enum { STEPS = 32 };

static int bucket_of(uint64_t duration_us) {
    int shift = 0;
    while (duration_us >> shift >= 2 * (uint64_t)STEPS) shift++;
    int bucket = shift * STEPS + (int)(duration_us >> shift);
    return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

static uint64_t largest_in_us(int bucket) {
    if (bucket == HISTOGRAM_BUCKETS - 1) return UINT64_MAX;
    int shift = bucket < 2 * STEPS ? 0 : bucket / STEPS - 1;
    return (((uint64_t)bucket - (uint64_t)shift * STEPS + 1) << shift) - 1;
}

void histogram_add(struct histogram *histogram, uint64_t duration_us) {
    histogram->buckets[bucket_of(duration_us)]++;
    histogram->count++;
    histogram->sum_us += duration_us;
    if (duration_us > histogram->max_us) histogram->max_us = duration_us;
}

void histogram_merge(struct histogram *into, const struct histogram *from) {
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) into->buckets[i] += from->buckets[i];
    into->count += from->count;
    into->sum_us += from->sum_us;
    if (from->max_us > into->max_us) into->max_us = from->max_us;
}

uint64_t histogram_quantile_us(const struct histogram *histogram, double share) {
    uint64_t seen = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS && largest_in_us(i) < histogram->max_us; i++) {
        seen += histogram->buckets[i];
        if (seen && (double)seen >= share * (double)histogram->count) return largest_in_us(i);
    }
    return histogram->max_us;
}

uint64_t histogram_count_within(const struct histogram *histogram, uint64_t duration_us) {
    uint64_t seen = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS && largest_in_us(i) <= duration_us; i++) {
        seen += histogram->buckets[i];
    }
    return seen;
}
