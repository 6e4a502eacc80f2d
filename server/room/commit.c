#include "server/room/commit.h"

#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/room/snapshot.h"

/* Recovery folds at most this many events on to a room's snapshot. */
enum { EVENTS_BETWEEN_SNAPSHOTS = 32 };

/* The event is decoded again before it is applied. So the room folds exactly what recovery and
 * clients will, and what could not be read is never stored. */
static bool add_event(struct pending_commit *commit, struct situation *room,
                      const struct dg_event *decided, struct setups *setups) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_event_write(decided, DG_DIALECT_BINARY, &out);
    struct dg_event event;
    struct dg_problem problem;
    struct message *message =
        message_read_event(bytes, out.length, room->info->epoch, &event, &problem);
    if (!message) {
        log_line(LOG_LEVEL_ERROR, "event_unreadable", room->info->id, 0, "a bug: %s", problem.text);
        return false;
    }
    struct store_commit *stored = &commit->stored;
    commit->events[stored->event_count] = message;
    stored->events[stored->event_count++] = (struct store_event){
        message->seq, message->at_ms, message->epoch, message->bytes, message->length};
    bool follows = state_apply(&room->state, &event);
    assert(follows);
    commit->reopens_turn |= event.type != DG_EVENT_ROSTER || event.as.roster.has_next;
    if (event.type == DG_EVENT_ENDED) commit->end_reason = event.as.ended.reason;
    if (event.type == DG_EVENT_RESULT) {
        assert(!stored->credit.turns);
        stored->credit = credit_of_result(&event.as.result);
        stored->team_score = event.as.result.team_score;
    }
    if (event.type == DG_EVENT_STARTED) {
        room->state.setup = commit->setup = setup_share(setups, &event.as.started.setup);
        stored->ranked = event.as.started.unranked == DG_UNRANKED_NONE;
    }
    return true;
}

void commit_change_plan(const struct pending_commit *commit, struct dg_room_plan *plan) {
    if (commit->setup) plan->choices = commit->effects.choices;
    if (commit->effects.has_room_data) DG_TEXT_COPY(plan->data, commit->effects.room_data);
}

static void add_snapshot(struct pending_commit *commit, const struct situation *room) {
    assert(room->state.setup);
    const struct effects *effects = &commit->effects;
    const struct dg_team *team = &room->state.match.team;
    struct room_snapshot snapshot = {.plan = room->info->plan,
                                     .setup = *room->state.setup,
                                     .terms = *room->state.terms,
                                     .state = room->state,
                                     .seat_count = team->count};
    DG_TEXT_COPY(snapshot.code, room->info->code);
    DG_TEXT_COPY(snapshot.watch_code, room->info->watch_code);
    commit_change_plan(commit, &snapshot.plan);
    for (int32_t i = 0; i < team->count; i++) {
        int32_t player = team->players[i].id;
        const struct seat *seat = player == effects->newcomer_player
                                      ? effects->newcomer
                                      : seat_of_player(room->seats, player);
        assert(seat);
        snapshot.seats[i] = (struct stored_seat){
            player, seat->keys, .ticket_expires_s = seat->ticket_expires_s, seat_claims_data(seat)};
        if (seat->account) DG_TEXT_COPY(snapshot.seats[i].account, seat->account);
    }
    commit->stored.snapshot = snapshot_write(&snapshot, &commit->stored.snapshot_length);
    commit->stored.snapshot_seq = room->state.match.seq;
}

struct pending_commit *commit_prepare(struct situation *room, const struct decision *decision,
                                      const struct effects *effects, int64_t snapshot_seq,
                                      struct setups *setups) {
    struct pending_commit *commit = must_allocate(sizeof *commit);
    struct store_commit *stored = &commit->stored;
    commit->effects = *effects;
    stored->room_id = room->info->id;
    stored->unix_ms = runtime_unix_ms(room->runtime);
    stored->closes = decision->closes;
    stored->erased_player = decision->erased;
    stored->is_public = room->info->plan.is_public;
    stored->load = room->info->plan.load;
    stored->room_data = room->info->plan.data;
    stored->board = room->state.terms->board;
    decision_apply(decision, &room->state);
    for (int32_t i = 0; i < decision->event_count; i++) {
        if (add_event(commit, room, &decision->events[i], setups)) continue;
        commit_free(commit, setups);
        return NULL;
    }
    if (effects->newcomer && effects->newcomer->account) {
        stored->account_player = effects->newcomer_player;
        DG_TEXT_COPY(stored->account, effects->newcomer->account);
    }
    bool events_say_all = stored->event_count == 1 && !effects->newcomer && !decision->kicked &&
                          !decision->erased && !commit->setup && !effects->has_room_data;
    if (!stored->closes &&
        (!events_say_all || room->state.match.seq - snapshot_seq >= EVENTS_BETWEEN_SNAPSHOTS)) {
        add_snapshot(commit, room);
    }
    commit->state = state_pack(&room->state);
    return commit;
}

void commit_report(const struct pending_commit *commit, const struct room_info *info,
                   const struct room_state *state, struct runtime *runtime) {
    enum log_level level = info->plan.load ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;
    for (int32_t i = 0; i < commit->stored.event_count; i++) {
        const struct message *event = commit->events[i];
        runtime->stats.events++;
        runtime->stats.swings += event->turn != 0;
        if (event->bytes[0] == DG_EVENT_STARTED) {
            log_line(level, "match_started", info->id, 0, "%s in %s, for a team of %d",
                     dg_game(state->setup->game)->name, state->setup->place.name,
                     state->match.team.count);
        } else if (event->bytes[0] == DG_EVENT_ENDED) {
            runtime->stats.matches_ended++;
            log_line(level, "match_ended", info->id, 0, "%s, with a score of %d",
                     dg_end_reason_names[commit->end_reason], state->match.team_score);
        }
    }
}

void commit_report_latency(const struct pending_commit *commit, struct runtime *runtime) {
    uint64_t now_ns = runtime->clock_ns();
    histogram_add(&runtime->stats.commit, (now_ns - commit->submitted_ns) / 1000);
    if (commit->command && commit->command->request.type == DG_REQUEST_INPUT) {
        histogram_add(&runtime->stats.swing_to_send,
                      (now_ns - commit->command->received_ns) / 1000);
    }
}

void commit_free(struct pending_commit *commit, struct setups *setups) {
    for (int i = 0; i < STORE_EVENTS_MAX; i++) free(commit->events[i]);
    setup_release(setups, commit->setup);
    free(commit->state);
    free((void *)commit->stored.snapshot);
    free(commit);
}
