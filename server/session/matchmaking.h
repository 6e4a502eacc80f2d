/* The public rooms that have a free seat, in pools by game and park, so that finding one costs the
 * same however many there are. */
#ifndef DG_SERVER_MATCHMAKING_H
#define DG_SERVER_MATCHMAKING_H

#include "proto/messages.h"

struct pool;

/* Lives inside a room's listing. All zero is not offered. */
struct offer {
    struct pool_entry {
        struct offer *offer;
        struct pool *pool;
        struct pool_entry *prev, *next;
    } entries[2]; /* In its park's pool, and in the pool of all its game's parks. */
};

/* `pools` starts as NULL, and is NULL again when nothing is offered. An offer that is made again
 * with the same game and park keeps its place. */
void matchmaking_offer(struct pool **pools, struct offer *offer, int32_t game, const char *park);
void matchmaking_withdraw(struct pool **pools, struct offer *offer);
/* The offer that has waited longest, or NULL. `park` is in any letter case, or empty for any. */
struct offer *matchmaking_find(struct pool *pools, int32_t game, const char *park);

#endif
