/* Tells when the loop's core is used up by the members that it already has. */
#ifndef DG_SERVER_STRAIN_H
#define DG_SERVER_STRAIN_H

#include <stdbool.h>
#include <stdint.h>

enum { STRAIN_SLOTS = 20 };

/* How busy the loop was in each tenth of the last two seconds. All zero is idle. */
struct strain {
    uint64_t newest_slot;
    uint64_t busy_ns[STRAIN_SLOTS];
    uint64_t counted_until_ns, too_high_until_ns;
};

/* Counts a time in which the loop kept others waiting. That is not CPU time, which stays low under
 * a quota or on a shared core. No moment counts twice. `handshake_ns` of it went on key agreement.
 */
void strain_add(struct strain *strain, uint64_t from_ns, uint64_t to_ns, uint64_t handshake_ns);
/* Once it is too high, it stays so for two seconds. */
bool strain_is_too_high(const struct strain *strain, uint64_t now_ns, int32_t connections);

#endif
