#include "server/rules/state.h"

#include "server/base/accounts.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <string.h>

enum { JUST_LEFT_MS = 120000 };

#define REMOVE_AT(list, count, index)                                                              \
    memmove(&(list)[index], &(list)[(index) + 1], (size_t)(--(count) - (index)) * sizeof *(list))

/* ---- Packing ---- */

#define HEAD_BYTES offsetof(struct room_state, match.team.players)
_Static_assert(offsetof(struct room_state, participants) ==
                   HEAD_BYTES + sizeof(struct dg_player[DG_SEATS_MAX]),
               "only the lists follow the head");

#define STATE_LISTS(X)                                                                             \
    X(match.team.players, match.team.count)                                                        \
    X(participants, participant_count)                                                             \
    X(leavers, leaver_count)                                                                       \
    X(exclusions, exclusion_count)
#define USED_BYTES(list, count) ((size_t)state->count * sizeof *state->list)

void state_copy(struct room_state *to, const struct room_state *state) {
    memcpy(to, state, HEAD_BYTES);
#define COPY(list, count) memcpy(to->list, state->list, USED_BYTES(list, count));
    STATE_LISTS(COPY)
}

struct packed_state *state_pack(const struct room_state *state) {
    size_t length = HEAD_BYTES;
#define MEASURE(list, count) length += USED_BYTES(list, count);
    STATE_LISTS(MEASURE)
    void *packed = must_resize(NULL, length), *at = mempcpy(packed, state, HEAD_BYTES);
#define PACK(list, count) at = mempcpy(at, state->list, USED_BYTES(list, count));
    STATE_LISTS(PACK)
    assert(at == (char *)packed + length);
    return packed;
}

static const char *take(void *to, const char *from, size_t length) {
    memcpy(to, from, length);
    return from + length;
}

void state_unpack(const struct packed_state *packed, struct room_state *state) {
    const char *at = take(state, (const char *)packed, HEAD_BYTES);
#define UNPACK(list, count) at = take(state->list, at, USED_BYTES(list, count));
    STATE_LISTS(UNPACK)
    (void)at;
}

/* ---- People ---- */

static int32_t find_participant(const struct room_state *state, int32_t player) {
    int32_t index = state->participant_count - 1;
    while (index >= 0 && state->participants[index].player != player) index--;
    return index;
}

const struct participant *state_participant(const struct room_state *state, int32_t player) {
    int32_t index = find_participant(state, player);
    return index < 0 ? NULL : &state->participants[index];
}

const struct dg_player *state_leaver(const struct room_state *state, int32_t player) {
    for (int32_t i = 0; i < state->leaver_count; i++) {
        if (state->leavers[i].id == player) return &state->leavers[i];
    }
    return NULL;
}

bool state_is_idle(const struct room_state *state, int32_t player) {
    const struct participant *participant = state_participant(state, player);
    return participant && participant->forfeits >= FORFEITS_UNTIL_IDLE;
}

/* Someone who left the running match: this person, or if `person` is 0, anyone who took no turn. */
static int32_t find_unseated(const struct room_state *state, uint64_t person) {
    for (int32_t i = 0; i < state->participant_count; i++) {
        const struct participant *each = &state->participants[i];
        bool fits = person ? each->identity.person == person : !each->draws;
        if (fits && dg_team_find(&state->match.team, each->player) < 0) return i;
    }
    return -1;
}

int32_t state_player_for(const struct room_state *state, const struct identity *identity) {
    if (identity->person == state->maker) return 1;
    /* Anyone can give any name, so a name gives back only its luck and its strikes. */
    int32_t index = identity->has_account ? find_unseated(state, identity->person) : -1;
    return index < 0 ? state->last_player_id + 1 : state->participants[index].player;
}

void state_admit(struct room_state *state, int32_t player, const struct identity *identity) {
    int32_t index = find_unseated(state, identity->person);
    if (index < 0) {
        index = state->participant_count < PARTICIPANTS_MAX ? state->participant_count++
                                                            : find_unseated(state, 0);
        assert(index >= 0);
        state->participants[index] = (struct participant){0};
    }
    struct participant *participant = &state->participants[index];
    participant->identity = *identity;
    participant->player = player;
    participant->forfeits = 0;
    if (player == 1 && identity->has_account && !state->terms->host)
        state->maker = identity->person;
}

/* ---- Those who went ---- */

static uint64_t exclusion_key(const struct identity *identity, bool was_kicked) {
    if (identity->has_account) return identity->person;
    /* One who was kicked may well try another name. One who left has no reason to. */
    return was_kicked ? identity->origin : identity->origin ^ identity->person;
}

static int32_t find_exclusion(const struct room_state *state, const struct identity *identity,
                              bool was_kicked) {
    for (int32_t i = 0; i < state->exclusion_count; i++) {
        const struct exclusion *each = &state->exclusions[i];
        if (each->was_kicked == was_kicked && each->key == exclusion_key(identity, was_kicked))
            return i;
    }
    return -1;
}

bool state_has_kicked(const struct room_state *state, const struct identity *identity) {
    return find_exclusion(state, identity, true) >= 0;
}

bool state_was_just_left_by(const struct room_state *state, const struct identity *identity,
                            int64_t now_ms) {
    int32_t index = find_exclusion(state, identity, false);
    return index >= 0 && now_ms < state->exclusions[index].at_ms + JUST_LEFT_MS;
}

/* Only a kick displaces a kick, so nobody can be let back in by others' coming and going. */
static void exclude(struct room_state *state, int32_t player, bool was_kicked, int64_t at_ms) {
    const struct participant *participant = state_participant(state, player);
    if (!participant) return;
    int32_t displaced = find_exclusion(state, &participant->identity, was_kicked);
    if (displaced < 0 && state->exclusion_count == EXCLUSIONS_MAX) {
        displaced = 0;
        while (displaced < EXCLUSIONS_MAX && state->exclusions[displaced].was_kicked) displaced++;
        if (displaced == EXCLUSIONS_MAX && !was_kicked) return;
    }
    if (displaced >= 0)
        REMOVE_AT(state->exclusions, state->exclusion_count, displaced % EXCLUSIONS_MAX);
    state->exclusions[state->exclusion_count++] =
        (struct exclusion){exclusion_key(&participant->identity, was_kicked), at_ms, was_kicked};
}

void state_kick(struct room_state *state, int32_t player) {
    exclude(state, player, true, state->match.at_ms);
}

void state_erase(struct room_state *state, int32_t player) {
    team_erase_player(state->match.team.players, state->match.team.count, player);
    team_erase_player(state->leavers, state->leaver_count, player);
    if (player == 1) state->maker = 0;
    int32_t index = find_participant(state, player);
    /* A real person's key is odd. */
    if (index >= 0) state->participants[index].identity = (struct identity){2 * (uint64_t)player};
}

/* ---- The fold ---- */

/* Leaves only the seated, in their batting order. */
static void forget_leavers(struct room_state *state) {
    struct participant seated[DG_SEATS_MAX];
    int32_t count = 0;
    for (int32_t seat = 0; seat < state->match.team.count; seat++) {
        const struct participant *participant =
            state_participant(state, state->match.team.players[seat].id);
        if (participant) seated[count++] = *participant;
    }
    memcpy(state->participants, seated, (size_t)count * sizeof *seated);
    state->participant_count = count;
    state->leaver_count = 0;
}

void state_begin_match(struct room_state *state, bool is_sealed) {
    forget_leavers(state);
    for (int32_t i = 0; i < state->participant_count; i++) {
        struct participant *each = &state->participants[i];
        bool is_idle =
            state->match.team.players[dg_team_find(&state->match.team, each->player)].idle;
        *each = (struct participant){each->identity, each->player,
                                     .forfeits = is_idle ? FORFEITS_UNTIL_IDLE : 0};
    }
    state->matches++;
    state->is_sealed = is_sealed;
}

static void note_roster(struct room_state *state, const struct dg_team *after, int64_t at_ms) {
    for (int32_t i = state->leaver_count - 1; i >= 0; i--) {
        if (dg_team_find(after, state->leavers[i].id) >= 0)
            REMOVE_AT(state->leavers, state->leaver_count, i);
    }
    for (int32_t i = 0; i < state->match.team.count; i++) {
        const struct dg_player *player = &state->match.team.players[i];
        int32_t seat = dg_team_find(after, player->id), index = find_participant(state, player->id);
        if (seat >= 0) {
            if (player->idle && !after->players[seat].idle && index >= 0)
                state->participants[index].forfeits = 0;
            continue;
        }
        exclude(state, player->id, false, at_ms);
        if (player->turns && state->leaver_count < PARTICIPANTS_MAX)
            state->leavers[state->leaver_count++] = *player;
    }
}

static void note_result(struct room_state *state, const struct dg_result *result) {
    int32_t index = find_participant(state, result->player);
    if (index < 0) return;
    struct participant *batter = &state->participants[index];
    /* The result's own count has the strikes of whoever is up next. */
    struct dg_count count = state->match.count;
    dg_game(result->game)->count(&count, result->play.outcome);
    batter->strikes = count.strikes;
    batter->draws++;
    batter->forfeits = result->timed_out ? batter->forfeits + 1 : 0;
}

bool state_apply(struct room_state *state, const struct dg_event *event) {
    struct dg_match *match = &state->match;
    if (event->seq != match->seq + 1) return false;
    if (event->type == DG_EVENT_ROSTER) note_roster(state, &event->as.roster.team, event->at_ms);
    if (event->type == DG_EVENT_RESULT) note_result(state, &event->as.result);
    dg_match_apply(match, event);
    if (event->type == DG_EVENT_STARTED) state_begin_match(state, match->next.sealed);
    if (match->phase != DG_PHASE_PLAYING) forget_leavers(state);
    if (match->next.due) {
        state->last_turn = match->next.turn;
        state->batter = match->next.player;
    }
    int32_t newest = match->team.count ? match->team.players[match->team.count - 1].id : 0;
    if (newest > state->last_player_id) state->last_player_id = newest;
    return true;
}
