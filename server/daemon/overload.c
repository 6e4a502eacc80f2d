#include "server/daemon/overload.h"

enum {
    SLOT_NS = 100000000,
    WINDOW_NS = STRAIN_SLOTS * SLOT_NS,
    BUSY_PERCENT_MAX = 85,
    /* Fewer than this cannot fill a core, so turning newcomers away would cure nothing. */
    CONNECTIONS_MIN = 1000,
};

static void slide_to(struct strain *strain, uint64_t slot) {
    if (slot - strain->newest_slot > STRAIN_SLOTS) strain->newest_slot = slot - STRAIN_SLOTS;
    while (strain->newest_slot < slot) strain->busy_ns[++strain->newest_slot % STRAIN_SLOTS] = 0;
}

/* Joining is left out, or a rush of newcomers would shut an empty server. Key agreement is at least
 * a third of what a join costs. */
void strain_add(struct strain *strain, uint64_t from_ns, uint64_t to_ns, uint64_t handshake_ns) {
    if (from_ns < strain->counted_until_ns) from_ns = strain->counted_until_ns;
    from_ns += 3 * handshake_ns;
    if (from_ns >= to_ns) return;
    strain->counted_until_ns = to_ns;
    if (to_ns - from_ns > WINDOW_NS) from_ns = to_ns - WINDOW_NS;
    for (uint64_t slot = from_ns / SLOT_NS; from_ns < to_ns; slot++) {
        uint64_t end_ns = (slot + 1) * SLOT_NS < to_ns ? (slot + 1) * SLOT_NS : to_ns;
        slide_to(strain, slot);
        strain->busy_ns[slot % STRAIN_SLOTS] += end_ns - from_ns;
        from_ns = end_ns;
    }
    uint64_t busy_ns = 0;
    for (int i = 0; i < STRAIN_SLOTS; i++) busy_ns += strain->busy_ns[i];
    if (busy_ns > (uint64_t)WINDOW_NS / 100 * BUSY_PERCENT_MAX) {
        strain->too_high_until_ns = to_ns + WINDOW_NS;
    }
}

bool strain_is_too_high(const struct strain *strain, uint64_t now_ns, int32_t connections) {
    return connections >= CONNECTIONS_MIN && now_ns < strain->too_high_until_ns;
}
