/* A park with its rules is several kilobytes, and most rooms have the same one, so they share it.
 */
#ifndef DG_SERVER_SETUPS_H
#define DG_SERVER_SETUPS_H

#include "dinger/game.h"

/* All zero but for `digest_key` is empty. */
struct setups {
    const uint8_t *digest_key;
    struct shared_setup *table;
};

/* Returns a shared copy, to be given back with setup_release, which also takes NULL. */
const struct dg_setup *setup_share(struct setups *setups, const struct dg_setup *setup);
void setup_release(struct setups *setups, const struct dg_setup *setup);

#endif
