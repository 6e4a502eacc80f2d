/* Finds the IPv4 address of a host, either at once or on a short-lived thread.
 * Addresses are in network byte order, and 0 means that none was found. */
#ifndef DG_CLIENT_LOOKUP_H
#define DG_CLIENT_LOOKUP_H

#include <stdbool.h>
#include <stdint.h>

enum { DG_HOST_BYTES = 256 };

struct dg_lookup;

/* False if the text is not a dotted address. Never blocks. */
bool dg_ipv4_parse(const char *text, uint32_t *ipv4);
/* Blocks for as long as the system's resolver takes. */
uint32_t dg_lookup_now(const char *host);

/* NULL if no thread could be started. The caller must release the result. */
struct dg_lookup *dg_lookup_start(const char *host);
/* Sets `ipv4` if the look-up has finished. Never blocks. */
bool dg_lookup_result(struct dg_lookup *lookup, uint32_t *ipv4);
/* Never blocks: a thread that is still running frees the look-up itself. NULL is allowed. */
void dg_lookup_release(struct dg_lookup *lookup);

#endif
