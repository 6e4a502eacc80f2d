/* A room's rules, as a state machine with no I/O. Deciding changes nothing: it gives events, which
 * the caller stores and only then applies, so a failed commit needs no rollback. */
#ifndef DG_SERVER_ROOM_H
#define DG_SERVER_ROOM_H

#include "proto/messages.h"

/* A swing may arrive this long before its turn opens, since clocks and delays are not exact. */
enum { ROOM_EARLY_ALLOWANCE_MS = 100, ROOM_SEED_KEY_BYTES = 16 };

struct room {
    const struct dg_setup *setup; /* The caller replaces it after a `started`. */
    uint8_t seed_key[ROOM_SEED_KEY_BYTES];
    int32_t last_player_id, last_turn;
    int32_t batter; /* Whose turn `last_turn` is, even while it is suspended. */
    /* The caller sets this when the batter could not play through no fault of theirs. */
    bool turn_interrupted;
    struct dg_match match; /* Last, because nothing is read past its seats in use. */
};

enum attendance {
    ATTENDANCE_PRESENT,
    ATTENDANCE_AWAITED, /* Was present before a restart: still in the order, with the clock stopped.
                         */
    ATTENDANCE_ABSENT,
    ATTENDANCE_GONE, /* Has left, or stayed away past the hold. */
};

/* What the room cannot know by itself. */
struct room_view {
    int64_t now_ms;
    int64_t heard_ms; /* Every request that arrived before this has been decided. */
    int32_t audience;
    enum attendance seats[DG_SEATS_MAX];
    bool ready[DG_SEATS_MAX];
};

struct room_decision {
    int32_t event_count;
    bool closes;
    struct dg_event events[2];
};

/* Each takes an empty decision, and leaves it so if it refuses. `player` is who asks, and has a
 * seat. Call room_review before any of the others, and settle what it decides first. */

/* Whatever follows from the time and from who is there. Often nothing. */
void room_review(const struct room *room, const struct room_view *view,
                 struct room_decision *decision);
/* The newcomer's id is `last_player_id` + 1. */
enum dg_error room_admit(const struct room *room, const struct room_view *view,
                         const struct dg_applicant *applicant, struct room_decision *decision,
                         struct dg_problem *problem);
enum dg_error room_lock(const struct room *room, const struct room_view *view, int32_t player,
                        bool locked, struct room_decision *decision);
/* A `player` of 0 is the operator. */
enum dg_error room_kick(const struct room *room, const struct room_view *view, int32_t player,
                        int32_t target, struct room_decision *decision);
enum dg_error room_may_start(const struct room *room, int32_t player);
enum dg_error room_start(const struct room *room, const struct room_view *view,
                         const struct dg_setup *setup, const char *match_id,
                         struct room_decision *decision, struct dg_problem *problem);
enum dg_error room_play(const struct room *room, const struct room_view *view, int32_t player,
                        const struct dg_turn_input *input, struct room_decision *decision,
                        struct dg_problem *problem);
void room_close(const struct room *room, const struct room_view *view,
                struct room_decision *decision);

/* How much of the struct a room of this many players uses. */
size_t room_bytes(int32_t players);
void room_copy(struct room *to, const struct room *from);
bool room_apply(struct room *room, const struct dg_event *event);

/* When the open turn runs out, or INT64_MAX while its clock stands still. */
int64_t room_deadline_ms(const struct room *room, const struct room_view *view);

#endif
