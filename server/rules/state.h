/* A room's state: the fold of its events, and what the server alone knows. */
#ifndef DG_SERVER_STATE_H
#define DG_SERVER_STATE_H

#include "server/rules/identity.h"
#include "server/rules/terms.h"

enum {
    ROOM_SEED_KEY_BYTES = 16,
    /* The people in one match, seated or gone. An `ended` has a row for each. */
    PARTICIPANTS_MAX = 2 * DG_SEATS_MAX,
    EXCLUSIONS_MAX = 64,
    FORFEITS_UNTIL_IDLE = 2,
};

/* What a person keeps through drops, leaves and rejoins. Their place in the list picks their luck.
 */
struct participant {
    struct identity identity;
    int32_t player;
    int32_t draws;    /* Seeds used in this match. */
    int32_t strikes;  /* These wait for their next turn. */
    int32_t forfeits; /* In a row. */
};

/* Someone who was kicked, or who left and should not be matched with this room at once. */
struct exclusion {
    uint64_t key;
    int64_t at_ms;
    bool was_kicked;
};

struct room_state {
    const struct dg_setup *setup;   /* Not owned. The caller replaces it after a `started`. */
    const struct room_terms *terms; /* Not owned. */
    uint8_t seed_key[ROOM_SEED_KEY_BYTES];
    int32_t last_player_id, last_turn;
    int32_t batter;  /* Whose turn `last_turn` is, even while it is suspended. */
    int32_t matches; /* Started so far. */
    bool is_sealed;
    uint64_t maker; /* The account of player 1, or 0. */
    int32_t participant_count, leaver_count, exclusion_count;
    struct dg_match match;
    struct participant participants[PARTICIPANTS_MAX];
    struct dg_player
        leavers[PARTICIPANTS_MAX]; /* Who took a turn in the running match, and left. */
    struct exclusion exclusions[EXCLUSIONS_MAX]; /* Oldest first. */
};

/* Folds in the next event. False, with nothing changed, for any other. */
bool state_apply(struct room_state *state, const struct dg_event *event);
/* What a `started` does to the participants. It also serves to look ahead at the first turn. */
void state_begin_match(struct room_state *state, bool is_sealed);

/* Events do not say who a player is, or why they went. So call these two before the `roster` that
 * adds or removes the player, and store a snapshot with it. */
void state_admit(struct room_state *state, int32_t player, const struct identity *identity);
void state_kick(struct room_state *state, int32_t player);
/* Forgets the player's name, data and identity, so that their account would come back as another
 * player. Store a snapshot with this too. */
void state_erase(struct room_state *state, int32_t player);

/* The id that an unseated person would get. An account gets its own again, if it is remembered. */
int32_t state_player_for(const struct room_state *state, const struct identity *identity);
/* Each gives NULL if there is none. Except in a mirror, every seated player is a participant. */
const struct participant *state_participant(const struct room_state *state, int32_t player);
const struct dg_player *state_leaver(const struct room_state *state, int32_t player);
bool state_is_idle(const struct room_state *state, int32_t player);
/* With no account, these can go only by the address. */
bool state_has_kicked(const struct room_state *state, const struct identity *identity);
bool state_was_just_left_by(const struct room_state *state, const struct identity *identity,
                            int64_t now_ms);

/* Cheaper than an assignment, since it leaves out the unused ends of the lists. */
void state_copy(struct room_state *to, const struct room_state *state);

/* A state at rest. It leaves out the unused ends of its lists, which are most of its size. */
struct packed_state;

/* The caller frees it. */
struct packed_state *state_pack(const struct room_state *state);
/* The unused ends of the lists in `state` are left as they were. */
void state_unpack(const struct packed_state *packed, struct room_state *state);

#endif
