/* How many connections, or bytes, each address holds. NULL is the empty table, so a table frees
 * itself when all its counts return to zero. */
#ifndef DG_SERVER_CONNECTION_COUNTS_H
#define DG_SERVER_CONNECTION_COUNTS_H

#include "server/base/address.h"

struct connection_counts;

int32_t connection_counts_get(struct connection_counts *counts, const struct ip *ip);
/* Counts by ip_subscriber. A count must never go below zero. */
void connection_counts_add(struct connection_counts **counts, const struct ip *ip, int32_t change);

#endif
