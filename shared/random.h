/* Even draws from a seed, by SplitMix64. Clients repeat the server's draws, so the sequence is part
 * of the simulation's version. It is no source of secrets. */
#ifndef DG_SHARED_RANDOM_H
#define DG_SHARED_RANDOM_H

#include <stdint.h>

static inline uint64_t dg_random_word(uint64_t *state) {
    uint64_t word = *state += 0x9e3779b97f4a7c15U;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31);
}

static inline double dg_random_between(uint64_t *state, double low, double high) {
    return low + (high - low) * ((double)(dg_random_word(state) >> 11) * 0x1p-53);
}

#endif
