#include "server/session/matchmaking.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <ctype.h>
#include <uthash.h>
#include <utlist.h>

struct pool_key {
    char game;
    char park[DG_PLACE_NAME_BYTES];
};

struct pool {
    struct pool_key key;
    struct pool_entry *entries; /* Oldest first, and never empty. */
    UT_hash_handle hh;
};

static struct pool_key key_of(int32_t game, const char *park) {
    struct pool_key key = {(char)game};
    for (size_t i = 0; park[i]; i++) key.park[i] = (char)tolower((unsigned char)park[i]);
    return key;
}

static struct pool *find_pool(struct pool *pools, const struct pool_key *key) {
    struct pool *pool;
    HASH_FIND(hh, pools, key, sizeof *key, pool);
    return pool;
}

static void leave_pool(struct pool **pools, struct pool_entry *entry) {
    struct pool *pool = entry->pool;
    if (!pool) return;
    DL_DELETE(pool->entries, entry);
    entry->pool = NULL;
    if (pool->entries) return;
    assert(*pools);
    HASH_DEL(*pools, pool);
    free(pool);
}

void matchmaking_offer(struct pool **pools, struct offer *offer, int32_t game, const char *park) {
    for (size_t i = 0; i < DG_COUNT_OF(offer->entries); i++) {
        struct pool_entry *entry = &offer->entries[i];
        struct pool_key key = key_of(game, i == 0 ? park : "");
        if (entry->pool && !memcmp(&entry->pool->key, &key, sizeof key)) continue;
        leave_pool(pools, entry);
        struct pool *pool = find_pool(*pools, &key);
        if (!pool) {
            pool = must_allocate(sizeof *pool);
            pool->key = key;
            HASH_ADD(hh, *pools, key, sizeof key, pool);
        }
        *entry = (struct pool_entry){offer, pool};
        DL_APPEND(pool->entries, entry);
    }
}

void matchmaking_withdraw(struct pool **pools, struct offer *offer) {
    for (size_t i = 0; i < DG_COUNT_OF(offer->entries); i++) leave_pool(pools, &offer->entries[i]);
}

struct offer *matchmaking_find(struct pool *pools, int32_t game, const char *park) {
    struct pool_key key = key_of(game, park);
    const struct pool *pool = find_pool(pools, &key);
    return pool ? pool->entries->offer : NULL;
}
