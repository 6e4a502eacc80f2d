/* How many connections, or bytes, each address holds. An empty census is a NULL pointer. */
#ifndef DG_SERVER_CENSUS_H
#define DG_SERVER_CENSUS_H

#include "server/base/address.h"

struct census;

int32_t census_count(struct census *census, const struct ip *ip);
void census_add(struct census **census, const struct ip *ip, int32_t change);

#endif
