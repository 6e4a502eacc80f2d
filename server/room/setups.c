#include "server/room/setups.h"

#include "proto/binary.h"
#include "proto/messages.h"
#include "server/base/assertion.h"
#include "server/base/codes.h"
#include "server/base/memory.h"
#include "server/base/timers.h"

#include <uthash.h>

struct shared_setup {
    struct dg_setup setup;
    struct digest digest; /* Of its encoding, which has no padding to differ in. */
    int32_t holders;
    UT_hash_handle hh;
};

const struct dg_setup *setup_share(struct setups *setups, const struct dg_setup *setup) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_binary_write(&dg_setup_schema, setup, 0, &out);
    struct digest digest = digest_keyed(setups->digest_key, bytes, out.length);
    struct shared_setup *shared;
    HASH_FIND(hh, setups->table, &digest, sizeof digest, shared);
    if (!shared) {
        shared = must_allocate(sizeof *shared);
        shared->setup = *setup;
        shared->digest = digest;
        HASH_ADD(hh, setups->table, digest, sizeof digest, shared);
    }
    shared->holders++;
    return &shared->setup;
}

void setup_release(struct setups *setups, const struct dg_setup *setup) {
    if (!setup) return;
    struct shared_setup *shared = CONTAINER_OF(setup, struct shared_setup, setup);
    assert(shared->holders > 0);
    if (--shared->holders) return;
    HASH_DEL(setups->table, shared);
    free(shared);
}
