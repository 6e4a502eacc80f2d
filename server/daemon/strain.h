/* Tells when the loop's core is used up by the members that it already has. */
#ifndef DG_SERVER_STRAIN_H
#define DG_SERVER_STRAIN_H

#include <stdbool.h>
#include <stdint.h>

enum {
    STRAIN_WINDOW_MS = 2000,
    STRAIN_TURN_NS_MAX = 250000000, /* A longer turn is a pause of the process, not work. */
};

/* Running totals. */
struct strain_reading {
    int64_t at_ms;
    /* In turns of the loop. Not CPU time, which stays low under a quota or on a shared core. */
    uint64_t busy_ns;
    uint64_t handshake_ns; /* The part of it spent on key agreement. */
    int32_t connections;
};

bool strain_is_too_high(const struct strain_reading *before, const struct strain_reading *after);

#endif
