/* A stand-in for a room, which makes real events and commits for the store's tests and benchmark.
 * Each step leaves its commit in `commit`, for the caller to submit. */
#ifndef DG_TESTS_SCRIPTED_ROOM_H
#define DG_TESTS_SCRIPTED_ROOM_H

#include "server/store/store.h"

struct scripted_room {
    int64_t id, now_ms;
    const struct dg_setup *setup;
    bool is_public, ranked, load;
    bool gives_no_credit; /* So the store must read its results back. */

    struct dg_match match;
    int32_t players_made, turns_made, matches_made;
    struct store_commit commit;
    uint8_t bytes[2048];
};

/* `account` may be NULL. */
void scripted_join(struct scripted_room *room, const char *name, const char *account);
void scripted_leave(struct scripted_room *room, int32_t player_id);
void scripted_start(struct scripted_room *room);
/* A bot's turn, five seconds on. The match never ends by itself. */
void scripted_turn(struct scripted_room *room);
/* The same with a play that is already simulated. */
void scripted_result(struct scripted_room *room, const struct dg_play *play);
void scripted_end(struct scripted_room *room);
void scripted_close(struct scripted_room *room);

/* Adds a snapshot to the commit, as every step but a turn does by itself. It is the room's `seq`,
 * and then padding. */
void scripted_record(struct scripted_room *room);
void scripted_play(const struct dg_setup *setup, uint64_t seed, struct dg_play *play);

#endif
