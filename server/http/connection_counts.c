/* A table of counts by subscriber, holding only those above zero. */
#include "server/http/connection_counts.h"

#include "server/base/memory.h"

#include <uthash.h>

struct census {
    struct ip subscriber;
    int32_t count;
    UT_hash_handle hh;
};

static struct census *find(struct census *census, const struct ip *ip) {
    struct ip subscriber = ip_subscriber(ip);
    struct census *entry;
    HASH_FIND(hh, census, &subscriber, sizeof subscriber, entry);
    return entry;
}

int32_t census_count(struct census *census, const struct ip *ip) {
    const struct census *entry = find(census, ip);
    return entry ? entry->count : 0;
}

void census_add(struct census **census, const struct ip *ip, int32_t change) {
    struct census *entry = find(*census, ip);
    if (!entry) {
        entry = must_allocate(sizeof *entry);
        entry->subscriber = ip_subscriber(ip);
        HASH_ADD(hh, *census, subscriber, sizeof entry->subscriber, entry);
    }
    entry->count += change;
    if (entry->count > 0) return;
    HASH_DEL(*census, entry);
    free(entry);
}
