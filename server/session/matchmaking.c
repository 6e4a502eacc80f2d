#include "server/session/matchmaking.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <ctype.h>
#include <uthash.h>
#include <utlist.h>

/* Someone who has left this many of the best rooms gets a new one. */
enum { SKIPS_MAX = 16 };

/* Whole words, so that it has no padding. */
struct pool_key {
    uint64_t game, park, tag, appeal, seats;
};

struct pool {
    struct pool_key key;
    struct pool_entry *entries; /* Oldest first, and never empty. */
    UT_hash_handle hh;
};

static uint64_t digest_of(const struct runtime *runtime, const char *text) {
    uint64_t word;
    memcpy(&word, digest_keyed(runtime->digest_key, text, strlen(text)).bytes, sizeof word);
    return *text ? word | 1 : 0;
}

struct room_class room_class_of(const struct runtime *runtime, int32_t game, const char *park,
                                const char *tag) {
    char lower[DG_PLACE_NAME_BYTES] = "";
    for (size_t i = 0; park[i]; i++) lower[i] = (char)tolower((unsigned char)park[i]);
    return (struct room_class){game, digest_of(runtime, lower), digest_of(runtime, tag)};
}

static struct pool_key key_of(struct room_class class, struct vacancy vacancy) {
    return (struct pool_key){(uint64_t)class.game, class.park, class.tag, vacancy.appeal,
                             (uint64_t)vacancy.seats};
}

static struct pool *find_pool(struct pool *pools, struct pool_key key) {
    struct pool *pool;
    HASH_FIND(hh, pools, &key, sizeof key, pool);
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

void matchmaking_offer(struct pool **pools, struct offer *offer, struct room *room,
                       struct room_class class, struct vacancy vacancy) {
    for (size_t i = 0; i < DG_COUNT_OF(offer->entries); i++, class.park = 0) {
        struct pool_entry *entry = &offer->entries[i];
        struct pool_key key = key_of(class, vacancy);
        if (entry->pool && !memcmp(&entry->pool->key, &key, sizeof key)) continue;
        leave_pool(pools, entry);
        if (vacancy.appeal == APPEAL_NONE) continue;
        struct pool *pool = find_pool(*pools, key);
        if (!pool) {
            pool = must_allocate(sizeof *pool);
            pool->key = key;
            HASH_ADD(hh, *pools, key, sizeof key, pool);
        }
        *entry = (struct pool_entry){room, pool};
        DL_APPEND(pool->entries, entry);
    }
}

static bool excludes(const struct room *room, const struct identity *identity, int64_t now_ms) {
    struct room_state state;
    room_get_state(room, &state);
    return state_has_kicked(&state, identity) || state_was_just_left_by(&state, identity, now_ms);
}

struct room *matchmaking_find(struct pool *pools, struct room_class class, int32_t seats,
                              const struct identity *identity, int64_t now_ms) {
    int32_t skips = 0;
    for (struct vacancy wanted = {APPEAL_LOBBY}; wanted.appeal < APPEAL_NONE; wanted.appeal++) {
        for (wanted.seats = seats; wanted.seats <= DG_SEATS_MAX; wanted.seats++) {
            const struct pool *pool = find_pool(pools, key_of(class, wanted));
            for (const struct pool_entry *entry = pool ? pool->entries : NULL; entry;
                 entry = entry->next) {
                if (!identity || !excludes(entry->room, identity, now_ms)) return entry->room;
                if (++skips == SKIPS_MAX) return NULL;
            }
        }
    }
    return NULL;
}
