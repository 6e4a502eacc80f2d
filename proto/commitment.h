/* What a ranked match announces in place of a turn's seed. */
#ifndef DG_PROTO_COMMITMENT_H
#define DG_PROTO_COMMITMENT_H

#include <stdint.h>

/* The first 16 hex digits of the SHA-256 of the seed's 16 lower-case hex digits. */
uint64_t dg_seed_commitment(uint64_t seed);

#endif
