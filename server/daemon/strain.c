#include "server/daemon/strain.h"

/* Fewer than this cannot fill a core, so turning newcomers away would cure nothing. */
enum { CONNECTIONS_MIN = 1000 };

/* Joining is left out, or a rush of newcomers would shut the door of an empty server. Key agreement
 * is at least a third of what a join costs. */
bool strain_is_too_high(const struct strain_reading *before, const struct strain_reading *after) {
    const double share_max = 0.85;
    double joining_ns = 3 * (double)(after->handshake_ns - before->handshake_ns);
    double serving_ns = (double)(after->busy_ns - before->busy_ns) - joining_ns;
    return after->connections >= CONNECTIONS_MIN &&
           serving_ns > share_max * 1e6 * (double)(after->at_ms - before->at_ms);
}
