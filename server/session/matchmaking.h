/* The public rooms that are worth joining, in pools by game, park, tag and vacancy, so that finding
 * one costs the same however many there are. */
#ifndef DG_SERVER_MATCHMAKING_H
#define DG_SERVER_MATCHMAKING_H

#include "server/room/room.h"

struct pool;

/* What a room is filed under, and what it is asked for by. A digest stands for each text. */
struct room_class {
    int32_t game;
    uint64_t park; /* In a request, 0 is any. */
    uint64_t tag;  /* 0 is none. */
};

/* Lives inside a room's listing. All zero is not offered. */
struct offer {
    struct pool_entry {
        struct room *room;
        struct pool *pool;
        struct pool_entry *prev, *next;
    } entries[2]; /* In its park's pool, and in the pool of all its game's parks. */
};

/* `park` is in any letter case. */
struct room_class room_class_of(const struct runtime *runtime, int32_t game, const char *park,
                                const char *tag);

/* `pools` starts as NULL, and is NULL again when nothing is offered. An offer that is made again
 * unchanged keeps its place. A vacancy of APPEAL_NONE withdraws it. */
void matchmaking_offer(struct pool **pools, struct offer *offer, struct room *room,
                       struct room_class class, struct vacancy vacancy);
/* The most appealing room with that many free seats; of those the fullest, and then the one that
 * has waited longest. It skips rooms that kicked `identity` or that they just left. That may be
 * NULL. */
struct room *matchmaking_find(struct pool *pools, struct room_class class, int32_t seats,
                              const struct identity *identity, int64_t now_ms);

#endif
