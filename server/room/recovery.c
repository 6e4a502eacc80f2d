/* Brings back each live room from its snapshot and the events after it. */
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/room/assembly.h"
#include "server/room/snapshot.h"

#include <inttypes.h>
#include <string.h>

/* The room that is being read. It is added only once all of it has passed. */
struct recovery {
    struct rooms *rooms;
    int64_t id, snapshot_seq;
    struct room_snapshot snapshot;
    struct event_ring events;
};

static bool read_snapshot(void *context, int64_t room_id, const uint8_t *bytes, size_t length,
                          struct dg_problem *problem) {
    struct recovery *recovery = context;
    struct room_snapshot *snapshot = &recovery->snapshot;
    *snapshot = (struct room_snapshot){.state.setup = &snapshot->setup};
    recovery->id = room_id;
    if (!snapshot_read(snapshot, bytes, length, problem))
        return dg_problem_in_source(problem, "its snapshot is damaged");
    recovery->snapshot_seq = snapshot->state.match.seq;
    return true;
}

static bool read_event(void *context, const struct store_event *stored,
                       struct dg_problem *problem) {
    struct recovery *recovery = context;
    struct room_state *state = &recovery->snapshot.state;
    struct dg_event event;
    struct dg_problem cause;
    struct message *message =
        message_read_event(stored->bytes, stored->length, stored->epoch, &event, &cause);
    if (!message)
        return dg_problem_set(problem, "event %" PRId64 " is damaged: %s", stored->seq, cause.text);
    event_ring_append(&recovery->events, message, INT64_MIN);
    if (event.seq != stored->seq || event.at_ms != stored->at_ms ||
        event.type == DG_EVENT_UNKNOWN) {
        return dg_problem_set(problem, "event %" PRId64 " is damaged", stored->seq);
    }
    if (event.seq <= recovery->snapshot_seq) return true;
    if (event.type == DG_EVENT_STARTED) recovery->snapshot.setup = event.as.started.setup;
    return state_apply(state, &event) ||
           dg_problem_set(problem, "event %" PRId64 " is missing", state->match.seq + 1);
}

static const struct stored_seat *find_seat(const struct room_snapshot *snapshot, int32_t player) {
    for (int32_t i = 0; i < snapshot->seat_count; i++) {
        if (snapshot->seats[i].player == player) return &snapshot->seats[i];
    }
    return NULL;
}

/* Damage can leave bytes that still decode. These are what a room takes for granted. */
static bool check(const struct recovery *recovery, struct dg_problem *problem) {
    const struct room_snapshot *snapshot = &recovery->snapshot;
    const struct dg_match *match = &snapshot->state.match;
    const struct rooms_options *options = rooms_options(recovery->rooms);
    if (options->is_code_taken(options->context, snapshot->code) ||
        options->is_code_taken(options->context, snapshot->watch_code) ||
        !strcmp(snapshot->code, snapshot->watch_code)) {
        return dg_problem_set(problem, "its snapshot is damaged: a code is in use twice");
    }
    struct dg_objection invalid;
    if (!dg_game(snapshot->setup.game)->check_setup(&snapshot->setup, &invalid))
        return dg_problem_from_validation_error(problem, &invalid);
    for (int32_t i = 0; i < match->team.count; i++) {
        int32_t player = match->team.players[i].id;
        bool is_known =
            !snapshot->state.participant_count || state_participant(&snapshot->state, player);
        if (!player || !is_known || !find_seat(snapshot, player) ||
            dg_team_find(&match->team, player) != i) {
            return dg_problem_set(problem, "player %d has no seat of their own", player);
        }
    }
    if (match->next.due && dg_team_find(&match->team, match->next.player) < 0) {
        return dg_problem_set(problem, "the turn is for someone who is not in the team");
    }
    const struct message *last =
        event_ring_at(&recovery->events, (int64_t)recovery->events.count - 1);
    return (last ? last->seq : 0) == match->seq ||
           dg_problem_set(problem, "its snapshot is at event %" PRId64 ", which is not stored",
                          match->seq);
}

/* A snapshot of storage format 1 has no participants, so they are made from its seats. */
static void add_participants(struct room_snapshot *snapshot) {
    struct room_state *state = &snapshot->state;
    const struct dg_team *team = &state->match.team;
    for (const struct dg_player *player = team->players; player < team->players + team->count;
         player++) {
        struct identity identity =
            identity_create(find_seat(snapshot, player->id)->account, player->name, NULL, true);
        state->participants[state->participant_count++] =
            (struct participant){identity, player->id, player->turns,
                                 player->id == state->batter ? state->match.count.strikes : 0};
        if (player->id == 1 && identity.has_account) state->maker = identity.person;
    }
}

static void restore(struct recovery *recovery) {
    struct room_snapshot *snapshot = &recovery->snapshot;
    const struct runtime *runtime = rooms_options(recovery->rooms)->runtime;
    struct room_info info = {.id = recovery->id, .plan = snapshot->plan, .is_stored = true};
    DG_TEXT_COPY(info.code, snapshot->code);
    DG_TEXT_COPY(info.watch_code, snapshot->watch_code);
    struct room *room = room_allocate(recovery->rooms, &info, &snapshot->terms);
    if (!snapshot->state.participant_count) {
        add_participants(snapshot);
        recovery->snapshot_seq = INT32_MIN; /* So the next commit stores them. */
    }
    room_set_state(room, &snapshot->state);
    room_hold_events(room,
                     runtime->now_ms + runtime->limits.absent_ms + runtime->limits.seat_hold_ms);
    for (struct message *event; (event = event_ring_take_oldest(&recovery->events));) {
        broadcast_remember(room_broadcast(room), event);
    }
    const struct dg_team *team = &snapshot->state.match.team;
    for (const struct dg_player *player = team->players; player < team->players + team->count;
         player++) {
        const struct stored_seat *seat = find_seat(snapshot, player->id);
        struct applicant holder = {seat->keys, seat->account, seat->ticket_expires_s,
                                   .claims.has_data = seat->data_is_claimed};
        DG_TEXT_COPY(holder.claims.data, player->data);
        room_restore_seat(room, player->id, &holder, player->connected);
    }
    room_add(room, recovery->snapshot_seq);
}

static bool end_room(void *context, bool whole, struct dg_problem *problem) {
    struct recovery *recovery = context;
    bool is_live = whole && check(recovery, problem);
    if (is_live) restore(recovery);
    event_ring_clear(&recovery->events);
    return is_live;
}

bool rooms_recover(struct rooms *rooms, struct dg_problem *problem) {
    const struct rooms_options *options = rooms_options(rooms);
    struct recovery recovery = {rooms};
    struct store_recovery plan = {.context = &recovery,
                                  .events_max = EVENT_RING_EVENTS_MAX,
                                  .events_ms = options->runtime->limits.absent_ms,
                                  .room = read_snapshot,
                                  .event = read_event,
                                  .end = end_room};
    return store_recover(options->store, &plan, problem);
}
