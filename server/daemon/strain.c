#include "server/daemon/strain.h"

/* Joining is left out, or a rush of newcomers would shut the door of an empty server. Key agreement
 * is about half of what a join costs. */
bool strain_is_too_high(const struct strain_reading *before, const struct strain_reading *after) {
    const double share_max = 0.85;
    double joining_ns = 2 * (double)(after->handshake_ns - before->handshake_ns);
    double serving_ns = (double)(after->cpu_ns - before->cpu_ns) - joining_ns;
    return serving_ns > share_max * 1e6 * (double)(after->at_ms - before->at_ms);
}
