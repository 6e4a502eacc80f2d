/* Feeds a copy of another node's room, for those who watch it here: one snapshot and one
 * subscription, however many they are. NATS may lose a message, so a gap in `seq` is repaired from
 * the room's node. */
#ifndef DG_SERVER_MIRRORS_H
#define DG_SERVER_MIRRORS_H

#include "server/cluster/rpc.h"

struct mirrors;

struct mirrors *mirrors_create(const struct nodes *nodes, struct rpc *rpc);
/* No call of theirs may be open. */
void mirrors_destroy(struct mirrors *mirrors);

/* Finishes a `join` with another node's code, once that node has said what the code is. */
void mirrors_join(struct mirrors *mirrors, struct forwarded *join);
/* Takes a message from a room's subject. */
void mirrors_take(struct mirrors *mirrors, const struct bus_message *message);
/* Has the mirrors of one node, or of all if `prefix` is NULL, ask for what they may have missed. */
void mirrors_repair(struct mirrors *mirrors, const char *prefix);
/* Renews those that are watched, and drops the rest. Returns when the next is due. */
int64_t mirrors_advance(struct mirrors *mirrors);

int32_t mirrors_count(const struct mirrors *mirrors);
uint64_t mirrors_repairs(const struct mirrors *mirrors);

#endif
