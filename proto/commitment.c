#include "proto/commitment.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

uint64_t dg_seed_commitment(uint64_t seed) {
    char digits[2 * sizeof seed + 1];
    uint8_t hash[crypto_hash_sha256_BYTES];
    snprintf(digits, sizeof digits, "%016" PRIx64, seed);
    crypto_hash_sha256(hash, (const uint8_t *)digits, sizeof digits - 1);
    uint64_t commitment = 0;
    for (size_t i = 0; i < sizeof commitment; i++) commitment = commitment << 8 | hash[i];
    return commitment;
}

bool dg_seed_is_kept(const struct dg_next *turn, const struct dg_result *result) {
    if (!result->has_seed) return !turn->sealed;
    return turn->seed == (turn->sealed ? dg_seed_commitment(result->seed) : result->seed);
}
