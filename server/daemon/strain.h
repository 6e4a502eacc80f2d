/* Tells when the loop's core is used up by the members that it already has. */
#ifndef DG_SERVER_STRAIN_H
#define DG_SERVER_STRAIN_H

#include <stdbool.h>
#include <stdint.h>

enum { STRAIN_WINDOW_MS = 2000 };

/* Running totals. */
struct strain_reading {
    int64_t at_ms;
    uint64_t cpu_ns;       /* Of the loop's thread. */
    uint64_t handshake_ns; /* The part of it spent on key agreement. */
};

bool strain_is_too_high(const struct strain_reading *before, const struct strain_reading *after);

#endif
