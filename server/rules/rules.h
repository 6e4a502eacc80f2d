/* What a room decides, with no I/O. Deciding changes nothing: it gives events, which
 * the caller stores and only then applies, so a failed commit needs no rollback. */
#ifndef DG_SERVER_RULES_H
#define DG_SERVER_RULES_H

#include "proto/messages.h"
#include "proto/ticket.h"
#include "server/rules/state.h"

enum attendance {
    ATTENDANCE_PRESENT,
    ATTENDANCE_AWAITED, /* Was present before a restart: in the order, with the clock stopped. */
    ATTENDANCE_ABSENT,
    ATTENDANCE_GONE, /* Has left, or stayed away past the hold. */
};

static inline bool attendance_is_connected(enum attendance attendance) {
    return attendance == ATTENDANCE_PRESENT || attendance == ATTENDANCE_AWAITED;
}

/* What the room cannot know by itself. */
struct room_view {
    int64_t now_ms;
    int64_t heard_ms; /* Every request that arrived before this has been decided. */
    int32_t audience;
    bool turn_interrupted; /* The batter could not play, through no fault of theirs. */
    bool is_public;
    int32_t wait_ms_min; /* The least that the next turn waits, whatever the rules say. */
    enum attendance seats[DG_SEATS_MAX];
    bool ready[DG_SEATS_MAX], idle[DG_SEATS_MAX];
    const struct dg_player_claims *claims[DG_SEATS_MAX]; /* NULL unless the player must change. */
};

struct decision {
    int32_t event_count;
    bool closes;
    int32_t admitted, kicked, erased; /* A player for state_admit, state_kick or state_erase. */
    struct identity identity;         /* Of the one admitted. */
    struct dg_event events[2];
};

void decision_clear(struct decision *decision);
/* Does what the decision's events cannot. Call it before they are applied. */
void decision_apply(const struct decision *decision, struct room_state *room);

/* Each takes an empty decision, and leaves it so if it refuses. `player` is who asks, and has a
 * seat. Call rules_review before any of the others, and settle what it decides first. */

/* Whatever follows from the time and from who is there. Often nothing. */
void rules_review(const struct room_state *room, const struct room_view *view,
                  struct decision *decision);
/* `request` is a create, a join or a quick join, from a person who has no seat in the room. */
enum dg_error rules_admit(const struct room_state *room, const struct room_view *view,
                          const struct dg_request *request, const struct identity *identity,
                          struct decision *decision, struct dg_problem *problem);
enum dg_error rules_lock(const struct room_state *room, const struct room_view *view,
                         int32_t player, bool locked, struct decision *decision);
/* `data_is_claimed` says that the player's ticket states their data. */
enum dg_error rules_set_data(const struct room_state *room, const struct room_view *view,
                             int32_t player, const struct dg_data_change *asked,
                             const char *room_data, bool data_is_claimed, struct decision *decision,
                             struct dg_problem *problem);
/* In these two, a `player` of 0 is the operator or the room itself. */
enum dg_error rules_kick(const struct room_state *room, const struct room_view *view,
                         int32_t player, int32_t target, struct decision *decision,
                         struct dg_problem *problem);
enum dg_error rules_may_start(const struct room_state *room, int32_t player,
                              struct dg_problem *problem);
struct match_plan {
    struct dg_setup setup;
    char id[DG_MATCH_ID_BYTES];
    enum dg_unranked unranked;
    bool is_sealed;
    int32_t starter;                /* The player who asked, and so is not idle; or 0. */
    bool is_left_out[DG_SEATS_MAX]; /* These give up their seats. None is connected. */
};
enum dg_error rules_start(const struct room_state *room, const struct room_view *view,
                          const struct match_plan *plan, struct decision *decision,
                          struct dg_problem *problem);
enum dg_error rules_play(const struct room_state *room, const struct room_view *view,
                         int32_t player, const struct dg_turn_input *input,
                         struct decision *decision, struct dg_problem *problem);
/* The player need not have a seat any more. */
void rules_erase(const struct room_state *room, const struct room_view *view, int32_t player,
                 struct decision *decision);
void rules_close(const struct room_state *room, const struct room_view *view,
                 struct decision *decision);

bool rules_allow_claims(const struct room_state *room, const struct dg_player_claims *claims,
                        struct dg_problem *problem);
/* Whether the player is already as a ticket claims. */
bool rules_player_fits(const struct dg_player *player, const struct dg_player_claims *claims);

/* When the open turn runs out, or INT64_MAX while its clock stands still. */
int64_t rules_deadline_ms(const struct room_state *room, const struct room_view *view);
/* When the lobby's countdown runs out, or INT64_MAX if none runs. */
int64_t rules_start_ms(const struct room_state *room);
/* How many strangers the room could admit. */
int32_t rules_free_seats(const struct room_state *room);

#endif
