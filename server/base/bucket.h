/* Token buckets. */
#ifndef DG_SERVER_BUCKET_H
#define DG_SERVER_BUCKET_H

#include <stdbool.h>
#include <stdint.h>

struct rate {
    int32_t per_second, burst;
};

/* Kept as the time at which it will be full again. All zero is full. */
struct bucket {
    int64_t full_at_us;
};

/* How much of a bucket a request must leave in it, in eighths. A request that matters less leaves
 * more, so that it cannot starve one that matters more. */
enum reserve { RESERVE_NONE = 0, RESERVE_EIGHTH = 1, RESERVE_QUARTER = 2, RESERVE_HALF = 4 };

/* From when it has `tokens` above the reserve. That is never later than when it is full. */
int64_t bucket_ready_ms(const struct bucket *bucket, struct rate rate, int64_t tokens,
                        enum reserve reserve);
bool bucket_has(const struct bucket *bucket, struct rate rate, int64_t now_ms);
/* Takes one token if it is there. */
bool bucket_take(struct bucket *bucket, struct rate rate, int64_t now_ms);
/* Takes them even if they are not there, and leaves a debt. A negative number gives them back. */
void bucket_charge(struct bucket *bucket, struct rate rate, int64_t tokens, int64_t now_ms);
/* The same, but it takes nothing from the reserve, and so leaves no debt. */
void bucket_drain(struct bucket *bucket, struct rate rate, int64_t tokens, enum reserve reserve,
                  int64_t now_ms);

#endif
