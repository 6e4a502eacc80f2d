/* Counts of durations in buckets about 3% wide, in constant memory. All zero is empty. */
#ifndef DG_SERVER_HISTOGRAM_H
#define DG_SERVER_HISTOGRAM_H

#include <stdint.h>

enum { HISTOGRAM_BUCKETS = 32 * 28 };

struct histogram {
    uint64_t count, sum_us, max_us;
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t duration_us);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* Rounds up to a bucket's end, so it never flatters. `share` is 0 to 1. */
uint64_t histogram_quantile_us(const struct histogram *histogram, double share);
/* How many are known to be at most `duration_us`. */
uint64_t histogram_count_within(const struct histogram *histogram, uint64_t duration_us);

#endif
