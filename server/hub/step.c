#include "server/hub/step.h"

#include "proto/text.h"
#include "server/hub/audience.h"
#include "server/hub/post.h"
#include "server/hub/record.h"
#include "server/hub/seat.h"
#include "server/hub/session.h"
#include "server/hub/setups.h"
#include "server/hub/venue.h"
#include "server/log.h"

/* Recovery folds at most this many events on to a room's record. */
enum { EVENTS_BETWEEN_RECORDS = 32 };

static bool needs_record(const struct step *step) {
    const struct room_decision *decision = step->decision;
    if (decision->closes) return false;
    if (step->newcomer || decision->event_count != 1) return true;
    const struct dg_event *event = &decision->events[0];
    return event->type == DG_EVENT_STARTED ||
           event->seq - step->venue->record_seq >= EVENTS_BETWEEN_RECORDS;
}

/* An event that cannot be read again would spoil its room for good, so it is never stored. */
static bool encode(struct step *step) {
    struct venue *venue = step->venue;
    for (int32_t i = 0; i < step->decision->event_count; i++) {
        const struct post *post = step->posts[i] =
            post_of_event(venue->server, &step->decision->events[i], venue->epoch);
        struct dg_event event;
        struct dg_problem problem;
        if (dg_event_read(&event, DG_DIALECT_BINARY, post->bytes, post->length, &problem)) continue;
        log_line(LOG_LEVEL_ERROR, "event_unreadable", venue->id, 0, "a bug: %s", problem.text);
        return false;
    }
    return true;
}

bool step_submit(const struct step *draft) {
    struct step *step = must_resize(NULL, sizeof *step);
    *step = *draft;
    if (!encode(step)) {
        if (step->order && step->order->kind != ORDER_CLOSE) {
            order_finish(step->venue, step->order, DG_BAD_MESSAGE,
                         "The server could not record this, and has logged why.");
            step_free(step);
            return false;
        }
        /* The room would decide the same again at once, so it cannot go on. */
        step->decision->event_count = 0;
        step->decision->closes = true;
    }
    struct venue *venue = step->venue;
    struct server *server = venue->server;
    struct store_commit *commit = &step->commit;
    const struct room_decision *decision = step->decision;
    commit->room_id = venue->id;
    commit->unix_ms = server->now_ms + server->wall_offset_ms;
    commit->closes = decision->closes;
    commit->is_public = venue->plan.is_public;
    commit->load = venue->plan.load;
    commit->event_count = decision->event_count;
    for (int32_t i = 0; i < decision->event_count; i++) {
        const struct dg_event *event = &decision->events[i];
        const struct post *post = step->posts[i];
        quota_charge(server, &venue->quota, step->guard, &venue->room->match, event, post->length);
        commit->events[i] =
            (struct store_event){post->seq, post->at_ms, post->epoch, post->bytes, post->length};
        if (event->type == DG_EVENT_STARTED) {
            commit->ranked = (venue->plan.is_public || venue->plan.ranked) &&
                             setup_is_standard(server, &event->as.started.setup);
        }
    }
    if (step->newcomer && step->newcomer->account) {
        commit->account_player = step->newcomer_player;
        DG_TEXT_COPY(commit->account, step->newcomer->account);
    }
    if (needs_record(step)) {
        commit->record = step->record = record_write(step, &commit->record_length);
        commit->record_seq = venue->room->match.seq + decision->event_count;
    }
    step->decision = NULL;
    step->submitted_ns = hub_clock_ns(server);
    venue->step = step;
    store_submit(server->store, commit);
    return true;
}

void step_free(struct step *step) {
    for (int i = 0; i < STORE_EVENTS_MAX; i++) free(step->posts[i]);
    free(step->record);
    free(step);
}

void venue_hold(struct venue *venue) {
    if (venue->listings[VENUES_HELD].prev) return;
    venue_list(venue, VENUES_HELD, true);
    venue->room->turn_interrupted = true;
    struct seat *seat;
    DL_FOREACH(venue->seats, seat) {
        if (seat->session && seat->player)
            session_refuse(seat->session, DG_STORAGE_FAILED, "", NULL);
    }
}

static void remove_seats_not_in_roster(struct venue *venue) {
    struct seat *seat, *after;
    DL_FOREACH_SAFE(venue->seats, seat, after) {
        if (!seat->player || dg_team_find(&venue->room->match.team, seat->player) >= 0) continue;
        log_line(LOG_LEVEL_DEBUG, "player_removed", venue->id, seat->player, "seat given up");
        seat_destroy(seat, seat->farewell ? seat->farewell : DG_KICKED);
    }
}

static void note_event(struct venue *venue, const struct dg_event *event) {
    struct server_stats *stats = &venue->server->stats;
    enum log_level level = venue->plan.load ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;
    stats->events++;
    if (event->type == DG_EVENT_RESULT) stats->swings += !event->as.result.timed_out;
    if (event->type == DG_EVENT_STARTED) {
        log_line(level, "match_started", venue->id, 0, "%s in %s, for a team of %d",
                 dg_game(venue->room->setup->game)->name, venue->room->setup->place.name,
                 venue->room->match.team.count);
    } else if (event->type == DG_EVENT_ENDED) {
        stats->matches_ended++;
        log_line(level, "match_ended", venue->id, 0, "%s, with a score of %d",
                 dg_end_reason_names[event->as.ended.reason], event->as.ended.team_score);
    }
}

static void seat_newcomer(struct step *step) {
    struct seat *seat = step->newcomer;
    struct seat *former = seat_of_player(step->venue, step->newcomer_player);
    seat->awaited = former && former->awaited;
    if (former) seat_destroy(former, DG_REPLACED);
    seat->player = step->newcomer_player;
    log_line(LOG_LEVEL_DEBUG, "player_joined", step->venue->id, seat->player, "seat taken");
    if (seat->session) session_enter(seat->session, NULL);
}

/* From the bytes that were stored, so the server folds exactly what recovery and clients will. */
static void read_back(const struct post *post, struct dg_event *event) {
    struct dg_problem problem;
    if (!dg_event_read(event, DG_DIALECT_BINARY, post->bytes, post->length, &problem)) abort();
}

static void apply(struct step *step) {
    struct venue *venue = step->venue;
    if (step->record) venue->record_seq = step->commit.record_seq;
    for (int32_t i = 0; i < step->commit.event_count; i++) {
        struct dg_event stored, *event = &stored;
        read_back(step->posts[i], event);
        venue_apply(venue, event);
        if (event->type == DG_EVENT_STARTED) {
            venue->plan.choices = step->choices;
            for (struct seat *seat = venue->seats; seat; seat = seat->next) seat->has_wish = false;
        }
        if (event->type == DG_EVENT_ROSTER) remove_seats_not_in_roster(venue);
        note_event(venue, event);
        audience_publish(venue, event, step->posts[i]);
        step->posts[i] = NULL;
    }
    /* A room that opens empty has no event to list it by. */
    if (!venue->room->match.seq) venue_set_state(venue, venue->room->setup, &venue->room->match);
    if (step->newcomer) seat_newcomer(step);
}

static void time_step(const struct step *step) {
    struct server *server = step->venue->server;
    uint64_t now_ns = hub_clock_ns(server);
    histogram_add(&server->stats.commit, (now_ns - step->submitted_ns) / 1000);
    if (step->order && step->order->request.type == DG_REQUEST_INPUT) {
        histogram_add(&server->stats.swing_to_send, (now_ns - step->order->received_ns) / 1000);
    }
}

void step_finish(struct store_commit *commit) {
    struct step *step = CONTAINER_OF(commit, struct step, commit);
    struct venue *venue = step->venue;
    bool stored = commit->stored, closes = stored && commit->closes;
    if (stored) {
        apply(step);
        time_step(step);
    } else {
        venue->server->store_failing = true;
    }
    struct order *order = step->order;
    venue->step = NULL;
    step_free(step);
    if (order) order_finish(venue, order, stored ? DG_OK : DG_STORAGE_FAILED, "");
    if (!stored) venue_hold(venue);
    if (closes) {
        log_line(LOG_LEVEL_DEBUG, "room_closed", venue->id, 0, "room closed");
        venue_close(venue);
    } else {
        venue_wake(venue);
    }
}
