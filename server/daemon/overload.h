/* Tells when the loop's core is used up by the members that it already has. */
#ifndef DG_SERVER_OVERLOAD_H
#define DG_SERVER_OVERLOAD_H

#include <stdbool.h>
#include <stdint.h>

enum { OVERLOAD_SLOTS = 20 };

/* How busy the loop was in each tenth of the last two seconds. All zero is idle. */
struct overload {
    uint64_t newest_slot;
    uint64_t busy_ns[OVERLOAD_SLOTS];
    uint64_t counted_until_ns, active_until_ns;
};

/* Counts a span in which the loop kept others waiting, of which `handshake_ns` went on key
 * agreement. Overlapping spans count once. This is elapsed time, because CPU time stays low under a
 * quota or on a shared core. */
void overload_add(struct overload *overload, uint64_t from_ns, uint64_t to_ns,
                  uint64_t handshake_ns);
/* True for two seconds after the loop was last too busy, unless there are few connections. */
bool overload_is_active(const struct overload *overload, uint64_t now_ns, int32_t connections);

#endif
