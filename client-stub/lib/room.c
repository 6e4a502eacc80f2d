#include "client-stub/lib/room.h"

#include "proto/commitment.h"
#include "proto/text.h"

#include <stdlib.h>

enum { MESSAGES_PER_POLL_MAX = 1024, TOO_EARLY_RETRY_MS = 100, BUSY_RETRY_MS = 1000 };
enum { INPUT_GRACE_MS = 200, TURN_GRACE_MS = 1000 };
enum { SYNC_ANSWER_MS = 5000, SYNC_PAUSE_MS_MIN = 250, SYNC_PAUSE_MS_MAX = 8000 };
/* Our clock may gain 1 ms on the server's in this time, which is 200 parts in a million. */
enum { DRIFT_PERIOD_MS = 5000 };
_Static_assert((int)DG_CLIENT_ROOMS_MAX == (int)DG_ROOMS_LISTED_MAX, "a whole list fits an event");

/* A message can be late but never early, so the largest offset seen is the best estimate. */
static void observe_clock(struct dg_room *room, int64_t at_ms, int64_t now_ms) {
    int64_t drift_ms = (now_ms - room->clock_aged_ms) / DRIFT_PERIOD_MS;
    room->clock_aged_ms += drift_ms * DRIFT_PERIOD_MS;
    room->clock_offset_ms = dg_later(room->clock_offset_ms - drift_ms, at_ms - now_ms);
}

/* When, on our clock, one of the delays in `match.next` ends. */
static int64_t local_ms(const struct dg_room *room, int32_t delay_ms) {
    return room->view->match.at_ms + delay_ms - room->clock_offset_ms;
}

/* ---- This player's input ---- */

static int64_t input_due_ms(const struct dg_room *room) {
    const struct dg_pending_input *pending = &room->pending;
    if (!pending->held || pending->sent || !room->view->match.next.due) return DG_NEVER;
    /* While the client is catching up, the events still to come may hold the answer. */
    bool is_behind = room->view->match.seq < room->stream.promised_seq;
    if (is_behind || !dg_session_is_online(room->session)) return DG_NEVER;
    return dg_later(pending->retry_ms, local_ms(room, room->view->match.next.opens_in_ms));
}

static void send_input_if_due(struct dg_room *room) {
    int64_t now_ms = room->session->now_ms;
    if (!room->pending.held || now_ms < input_due_ms(room)) return;
    struct dg_request request = {DG_REQUEST_INPUT, .as.input = *room->pending.held};
    dg_link_send(&room->session->link, &request, now_ms);
    room->pending.sent = true;
    room->pending.sent_ms = now_ms;
}

bool dg_room_hold_input(struct dg_room *room, const struct dg_turn_input *input) {
    assert(!room->pending.held);
    struct dg_turn_input *copy = malloc(sizeof *copy);
    if (!copy) return false;
    *copy = *input;
    room->pending = (struct dg_pending_input){copy, .retry_ms = room->session->now_ms};
    send_input_if_due(room);
    return true;
}

static void forget_input(struct dg_room *room) {
    free(room->pending.held);
    room->pending.held = NULL;
}

static void drop_input(struct dg_room *room) {
    forget_input(room);
    dg_ball_withdraw_prediction(&room->view->ball);
}

/* Call this when the match changes. `reopened` says that the server may have lost the input. */
static void review_input(struct dg_room *room, bool reopened) {
    const struct dg_match *match = &room->view->match;
    struct dg_pending_input *pending = &room->pending;
    if (!pending->held) return;
    /* With no turn due, play is only suspended, and this turn may come back. */
    bool moved_on = match->next.due && (match->next.turn != pending->held->turn ||
                                        match->next.player != room->view->seat.player);
    if (moved_on || match->phase != DG_PHASE_PLAYING ||
        room->view->setup.game != pending->held->game) {
        drop_input(room);
    } else if (reopened) {
        pending->sent = false;
    }
}

static bool on_input_refused(struct dg_room *room, const struct dg_refusal *error,
                             struct dg_client_event *event) {
    struct dg_pending_input *pending = &room->pending;
    /* The events have already told the game how an earlier turn went. */
    if (!pending->held || (error->turn != 0 && error->turn != pending->held->turn)) return false;
    bool is_early = error->code == DG_TOO_EARLY;
    pending->sent = false;
    pending->retry_ms = room->session->now_ms + (is_early ? TOO_EARLY_RETRY_MS : BUSY_RETRY_MS);
    if (is_early || error->code == DG_RATE_LIMITED) return false;
    dg_report_error(event, DG_CLIENT_REFUSED, error->code, error->message);
    event->as.error.turn = pending->held->turn;
    if (error->code != DG_STORAGE_FAILED) drop_input(room);
    return true;
}

static bool can_predict(const struct dg_room *room) {
    const struct dg_pending_input *pending = &room->pending;
    return pending->held && pending->sent && !pending->predicted && room->view->match.next.due &&
           room->view->ball.can_simulate;
}

static bool predict(struct dg_room *room, struct dg_client_event *event) {
    if (!can_predict(room)) return false;
    const struct dg_team *team = &room->view->match.team;
    int32_t place = dg_team_find(team, room->view->seat.player);
    /* After a resume by token, only the roster knows what the player stated on joining. */
    const struct dg_traits *traits =
        place >= 0 ? &team->players[place].traits : &room->session->traits;
    dg_ball_predict(&room->view->ball, traits, &room->pending.held->input, &room->view->match.next,
                    room->session->now_ms);
    room->pending.predicted = true;
    event->type = DG_CLIENT_PREDICTED;
    event->estimated = room->view->ball.is_estimate;
    return true;
}

/* ---- Replies ---- */

static void restart_stream(struct dg_room *room, int32_t epoch, int64_t seq, int64_t at_ms) {
    int64_t now_ms = room->session->now_ms;
    room->view->seat.epoch = epoch;
    room->clock_offset_ms = at_ms - now_ms;
    room->clock_aged_ms = now_ms;
    room->stream = (struct dg_stream){
        .newest_seq = dg_later(room->stream.newest_seq, seq),
        .promised_seq = seq,
        .synced_ms = now_ms,
        /* The jitter keeps a large audience from asking all at once. */
        .turn_grace_ms = TURN_GRACE_MS + dg_session_random_below(room->session, TURN_GRACE_MS),
    };
    review_input(room, true);
}

static void take_seat(struct dg_seat *seat, const struct dg_joined *joined) {
    seat->role = joined->role;
    seat->player = joined->player;
    seat->audience = joined->audience;
    seat->is_public = joined->is_public;
    DG_TEXT_COPY(seat->code, joined->code);
    DG_TEXT_COPY(seat->token, joined->token);
    DG_TEXT_COPY(seat->watch_code, joined->watch_code);
    DG_TEXT_COPY(seat->watch_url, joined->watch_url);
    DG_TEXT_COPY(seat->play_url, joined->play_url);
    DG_TEXT_COPY(seat->room_data, joined->room_data);
}

static void show_result(struct dg_room *room, const struct dg_result *result, int64_t contact_ms,
                        struct dg_client_event *event) {
    dg_ball_show(&room->view->ball, result, contact_ms, room->session->now_ms, event);
    room->session->stats->desyncs += event->desynced;
}

static bool on_joined(struct dg_room *room, const struct dg_joined *joined,
                      struct dg_client_event *event) {
    struct dg_session *session = room->session;
    const struct dg_snapshot *snapshot = &joined->snapshot;
    enum dg_client_state before = session->state;
    if (before == DG_STATE_IDLE) return false;
    dg_session_on_admitted(session, joined);
    if (session->leaving) return false;
    event->type = DG_CLIENT_JOINED;
    event->after_gap = before != DG_STATE_JOINING;
    session->stats->snapshots += event->after_gap;
    /* The server may have lost events that it announced in an earlier epoch. */
    if (before == DG_STATE_JOINED && joined->epoch != room->view->seat.epoch)
        room->stream.newest_seq = 0;
    take_seat(&room->view->seat, joined);
    room->view->setup = snapshot->setup;
    room->view->match = snapshot->match;
    room->pending.predicted = false;
    dg_ball_reset(&room->view->ball, &room->view->setup);
    int64_t contact_ms = session->now_ms - snapshot->hit_elapsed_ms;
    if (snapshot->has_hit) show_result(room, &snapshot->hit.as.result, contact_ms, event);
    restart_stream(room, joined->epoch, snapshot->match.seq, snapshot->match.at_ms);
    return true;
}

static bool on_resumed(struct dg_room *room, const struct dg_resumed *resumed,
                       struct dg_client_event *event) {
    if (room->session->state == DG_STATE_JOINED) {
        /* The room's node restarted and lost no event. Our link, to another node, stayed up. */
        room->view->seat.epoch = resumed->epoch;
        room->clock_offset_ms = resumed->at_ms - room->session->now_ms;
    }
    if (room->session->state != DG_STATE_RECONNECTING) return false;
    dg_session_on_admitted(room->session, NULL);
    restart_stream(room, resumed->epoch, resumed->seq, resumed->at_ms);
    event->type = DG_CLIENT_RESUMED;
    return !room->session->leaving;
}

static bool report_event(const struct dg_event *from, struct dg_client_event *event) {
    if (from->type > DG_EVENT_ENDED) return false; /* It is from a newer server. */
    event->type = DG_CLIENT_ROSTER + (from->type - DG_EVENT_ROSTER); /* Both enums match. */
    event->as.room = *from;
    return true;
}

static bool on_event(struct dg_room *room, const struct dg_event *next,
                     struct dg_client_event *event) {
    const struct dg_session *session = room->session;
    struct dg_stream *stream = &room->stream;
    stream->newest_seq = dg_later(stream->newest_seq, next->seq);
    /* An unreliable event can overtake `joined` or `resumed`, and may belong to another epoch. */
    if (session->state != DG_STATE_JOINED || session->hides_events) return false;
    const struct dg_next due = room->view->match.next;
    if (!dg_match_apply(&room->view->match, next)) {
        session->stats->duplicates += next->seq <= room->view->match.seq;
        return false;
    }
    stream->sync_pause_ms = 0;
    /* A replayed event may have been timed by an earlier run of the server. */
    if (next->seq > stream->promised_seq) observe_clock(room, next->at_ms, session->now_ms);
    if (next->type == DG_EVENT_RESULT) {
        int64_t contact_ms = dg_earlier(next->at_ms - room->clock_offset_ms, session->now_ms);
        event->wrong_seed = !dg_seed_is_kept(&due, &next->as.result);
        session->stats->wrong_seeds += event->wrong_seed;
        room->view->seat.audience = next->as.result.audience;
        show_result(room, &next->as.result, contact_ms, event);
        if (room->pending.held && room->pending.held->turn == next->as.result.turn)
            forget_input(room);
    }
    if (next->type == DG_EVENT_ROSTER && next->as.roster.has_room_data)
        DG_TEXT_COPY(room->view->seat.room_data, next->as.roster.room_data);
    review_input(room, next->type == DG_EVENT_ROSTER && next->as.roster.has_next);
    if (next->type == DG_EVENT_STARTED) {
        room->view->setup = next->as.started.setup;
        dg_ball_reset(&room->view->ball, &room->view->setup);
    }
    return report_event(next, event);
}

static bool on_reply(struct dg_room *room, const struct dg_reply *reply,
                     struct dg_client_event *event) {
    const struct dg_refusal *error = &reply->as.error;
    const struct dg_rooms *list = &reply->as.rooms;
    switch (reply->type) {
    case DG_REPLY_JOINED:
        return on_joined(room, &reply->as.joined, event);
    case DG_REPLY_RESUMED:
        return on_resumed(room, &reply->as.resumed, event);
    case DG_REPLY_MARK:
        room->stream.newest_seq = dg_later(room->stream.newest_seq, reply->as.mark_seq);
        room->stream.syncing = false;
        return false;
    case DG_REPLY_ERROR:
        if (error->request == DG_REQUEST_INPUT) return on_input_refused(room, error, event);
        if (error->request == DG_REQUEST_SYNC) room->stream.syncing = false;
        return error->request != DG_REQUEST_SYNC && !room->session->leaving &&
               dg_report_error(event, DG_CLIENT_REFUSED, error->code, error->message);
    case DG_REPLY_ROOMS:
        event->type = DG_CLIENT_ROOMS;
        event->as.rooms = (struct dg_client_rooms){list->count, list->total, list->nodes_silent,
                                                   list->more, list->cursor};
        for (int32_t i = 0; i < list->count; i++) event->as.rooms.rooms[i] = list->rooms[i];
        return true;
    case DG_REPLY_BOARD:
        event->type = DG_CLIENT_BOARD;
        event->as.board = reply->as.board;
        return true;
    case DG_REPLY_EMOTE:
        event->type = DG_CLIENT_EMOTE;
        event->as.emote.player = reply->as.emote.player;
        DG_TEXT_COPY(event->as.emote.data, reply->as.emote.data);
        return dg_session_is_online(room->session);
    case DG_REPLY_RELAY:
        if (dg_session_is_online(room->session)) dg_relay_inbox_add(&room->inbox, &reply->as.relay);
        return false;
    case DG_REPLY_NOTICE:
        event->type = DG_CLIENT_NOTICE;
        DG_TEXT_COPY(event->as.notice, reply->as.notice);
        return true;
    default:
        return reply->type >= DG_EVENT_ROSTER && on_event(room, &reply->as.event, event);
    }
}

/* ---- Polling ---- */

static int64_t sync_due_ms(const struct dg_room *room) {
    const struct dg_session *session = room->session;
    const struct dg_stream *stream = &room->stream;
    if (!dg_session_is_online(session)) return DG_NEVER;
    int64_t overdue_ms = DG_NEVER; /* When there is first reason to think an event is missing. */
    if (room->view->match.seq < stream->promised_seq) {
        overdue_ms = stream->synced_ms + SYNC_ANSWER_MS;
    } else if (room->view->match.seq < stream->newest_seq) {
        overdue_ms = session->now_ms;
    } else if (room->pending.held && room->pending.sent) {
        overdue_ms = room->pending.sent_ms + INPUT_GRACE_MS + 2 * session->stats->round_trip_ms;
    } else if (room->view->match.next.due) {
        overdue_ms = local_ms(room, room->view->match.next.closes_in_ms) + stream->turn_grace_ms;
    }
    int32_t pause_ms = stream->syncing ? SYNC_ANSWER_MS : stream->sync_pause_ms;
    return dg_later(overdue_ms, stream->synced_ms + pause_ms);
}

static void send_sync_if_due(struct dg_room *room) {
    struct dg_stream *stream = &room->stream;
    int64_t now_ms = room->session->now_ms;
    if (now_ms < sync_due_ms(room)) return;
    struct dg_request request = {DG_REQUEST_SYNC, .as.sync_seq = room->view->match.seq};
    dg_link_send(&room->session->link, &request, now_ms);
    room->session->stats->syncs++;
    stream->syncing = true;
    stream->synced_ms = now_ms;
    stream->sync_pause_ms = (int32_t)dg_earlier(
        dg_later(2 * stream->sync_pause_ms, SYNC_PAUSE_MS_MIN), SYNC_PAUSE_MS_MAX);
}

static bool read_link(struct dg_room *room, struct dg_client_event *event) {
    struct dg_link_event got;
    for (int count = 0; count < MESSAGES_PER_POLL_MAX; count++) {
        struct dg_position position = {true, room->view->seat.epoch, room->view->match.seq};
        if (dg_session_poll(room->session, position, &got, event)) return true;
        if (got.status == DG_LINK_EMPTY) break;
        if (got.status == DG_LINK_REPLY && on_reply(room, &got.reply, event)) return true;
    }
    return false;
}

bool dg_room_poll(struct dg_room *room, struct dg_client_event *event) {
    /* A leaver's input is forgotten, but its predicted ball flies on for a result to confirm. */
    if (room->session->leaving) forget_input(room);
    if (predict(room, event)) return true;
    /* Timers run only once the socket is empty, since what they wait for may be in it. */
    if (read_link(room, event) || dg_session_advance(room->session, event)) {
        if (event->type == DG_CLIENT_CONNECTING) room->stream = (struct dg_stream){0};
        if (event->type == DG_CLIENT_CLOSED) drop_input(room);
        if (!dg_session_is_online(room->session)) room->inbox.count = 0;
        return true;
    }
    send_sync_if_due(room);
    send_input_if_due(room);
    if (predict(room, event)) return true;
    if (!dg_relay_inbox_take(&room->inbox, &event->as.relay)) return false;
    event->type = DG_CLIENT_RELAY;
    return true;
}

int64_t dg_room_deadline_ms(const struct dg_room *room) {
    if (can_predict(room) || room->inbox.count > 0) return room->session->now_ms;
    return dg_earlier(dg_session_deadline_ms(room->session),
                      dg_earlier(sync_due_ms(room), input_due_ms(room)));
}
