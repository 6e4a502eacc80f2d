/* What libdinger takes from the operating system: assertions, a clock and name look-ups. */
#ifndef DG_CLIENT_PLATFORM_H
#define DG_CLIENT_PLATFORM_H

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

enum { DG_HOST_BYTES = 256 };
struct dg_lookup;

/* False unless the text is a dotted address. Addresses are in network byte order. */
bool dg_ipv4_parse(const char *text, uint32_t *ipv4);
/* Blocks for as long as the system's resolver takes. Gives 0 if it finds no address. */
uint32_t dg_lookup_now(const char *host);
/* The same on a short-lived thread, or NULL if none can start. The caller must release it. */
struct dg_lookup *dg_lookup_start(const char *host);
/* Sets `ipv4` if the look-up has finished. Never blocks. */
bool dg_lookup_result(struct dg_lookup *lookup, uint32_t *ipv4);
/* Never blocks: a thread that is still running frees the look-up itself. NULL is allowed. */
void dg_lookup_release(struct dg_lookup *lookup);

#endif
