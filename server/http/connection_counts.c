#include "server/http/connection_counts.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <uthash.h>

struct connection_counts {
    struct ip subscriber;
    int32_t count;
    UT_hash_handle hh;
};

static struct connection_counts *find(struct connection_counts *counts, const struct ip *ip) {
    struct ip subscriber = ip_subscriber(ip);
    struct connection_counts *entry;
    HASH_FIND(hh, counts, &subscriber, sizeof subscriber, entry);
    return entry;
}

int32_t connection_counts_get(struct connection_counts *counts, const struct ip *ip) {
    const struct connection_counts *entry = find(counts, ip);
    return entry ? entry->count : 0;
}

void connection_counts_add(struct connection_counts **counts, const struct ip *ip, int32_t change) {
    struct connection_counts *entry = find(*counts, ip);
    if (!entry) {
        entry = must_allocate(sizeof *entry);
        entry->subscriber = ip_subscriber(ip);
        HASH_ADD(hh, *counts, subscriber, sizeof entry->subscriber, entry);
    }
    entry->count += change;
    assert(entry->count >= 0);
    if (entry->count > 0) return;
    HASH_DEL(*counts, entry);
    free(entry);
}
