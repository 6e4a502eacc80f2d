#include "server/daemon/overload.h"

enum {
    SLOT_NS = 100000000,
    WINDOW_NS = OVERLOAD_SLOTS * SLOT_NS,
    BUSY_PERCENT_MAX = 85,
    /* Fewer than this cannot fill a core, so turning newcomers away would cure nothing. */
    CONNECTIONS_MIN = 1000,
};

static void slide_to(struct overload *overload, uint64_t slot) {
    if (slot - overload->newest_slot > OVERLOAD_SLOTS)
        overload->newest_slot = slot - OVERLOAD_SLOTS;
    while (overload->newest_slot < slot)
        overload->busy_ns[++overload->newest_slot % OVERLOAD_SLOTS] = 0;
}

/* Time spent on joins is not counted, or a rush of newcomers would make an empty server refuse
 * them. A join costs at most three times its key agreement, so that much is left out. */
void overload_add(struct overload *overload, uint64_t from_ns, uint64_t to_ns,
                  uint64_t handshake_ns) {
    if (from_ns < overload->counted_until_ns) from_ns = overload->counted_until_ns;
    from_ns += 3 * handshake_ns;
    if (from_ns >= to_ns) return;
    overload->counted_until_ns = to_ns;
    if (to_ns - from_ns > WINDOW_NS) from_ns = to_ns - WINDOW_NS;
    for (uint64_t slot = from_ns / SLOT_NS; from_ns < to_ns; slot++) {
        uint64_t end_ns = (slot + 1) * SLOT_NS < to_ns ? (slot + 1) * SLOT_NS : to_ns;
        slide_to(overload, slot);
        overload->busy_ns[slot % OVERLOAD_SLOTS] += end_ns - from_ns;
        from_ns = end_ns;
    }
    uint64_t busy_ns = 0;
    for (int i = 0; i < OVERLOAD_SLOTS; i++) busy_ns += overload->busy_ns[i];
    if (busy_ns > (uint64_t)WINDOW_NS / 100 * BUSY_PERCENT_MAX) {
        overload->active_until_ns = to_ns + WINDOW_NS;
    }
}

bool overload_is_active(const struct overload *overload, uint64_t now_ns, int32_t connections) {
    return connections >= CONNECTIONS_MIN && now_ns < overload->active_until_ns;
}
