/* What a ranked match announces in place of a turn's seed. */
#ifndef DG_PROTO_COMMITMENT_H
#define DG_PROTO_COMMITMENT_H

#include "dinger/match.h"

/* The first 16 hex digits of the SHA-256 of the seed's 16 lower-case hex digits. */
uint64_t dg_seed_commitment(uint64_t seed);

/* Whether a result reveals the seed that its turn announced, or committed to. Only a turn that was
 * not sealed may have a result with no seed. */
bool dg_seed_is_kept(const struct dg_next *turn, const struct dg_result *result);

#endif
