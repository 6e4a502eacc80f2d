/* What libdinger takes from the operating system: assertions, a clock, sleep and name look-ups. */
#ifndef DG_CLIENT_PLATFORM_H
#define DG_CLIENT_PLATFORM_H

#include "client-stub/lib/address.h"

/* Assertions stay on in every build. They check our own logic, never what a server sent. */
#undef NDEBUG
#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#define DG_NEVER INT64_MAX

static inline int64_t dg_earlier(int64_t a_ms, int64_t b_ms) {
    return a_ms < b_ms ? a_ms : b_ms;
}

static inline int64_t dg_later(int64_t a_ms, int64_t b_ms) {
    return a_ms > b_ms ? a_ms : b_ms;
}

/* Never goes back, and runs on while the device sleeps. */
int64_t dg_system_ms(void);

/* Sleeps until the socket is readable, or for `limit_ms`. It sleeps for a while even if the socket
 * is broken, or is -1. */
void dg_wait_readable(int64_t descriptor, int32_t limit_ms);

/* Call this before any use of a socket or the resolver. */
void dg_sockets_start(void);

struct dg_lookup;

/* Blocks for as long as the system's resolver takes. */
struct dg_ips dg_lookup_now(const char *host);
/* The same on a short-lived thread, or NULL if none can start. The caller must release it. */
struct dg_lookup *dg_lookup_start(const char *host);
/* Sets `ips` if the look-up has finished. Never blocks. */
bool dg_lookup_result(struct dg_lookup *lookup, struct dg_ips *ips);
/* Never blocks: a thread that is still running frees the look-up itself. NULL is allowed. */
void dg_lookup_release(struct dg_lookup *lookup);

#endif
