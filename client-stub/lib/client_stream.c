/* Hands on a room's events once each and in order, asks again for any that are missing, and keeps
 * an estimate of the server's clock.
 *
 * An event that comes early is dropped rather than queued: the `sync` that fetches the missing one
 * brings it again, and a client then needs no memory for a queue. */
#include "client-stub/lib/client_parts.h"
#include "proto/text.h"

#include <string.h>

enum {
    SYNC_ANSWER_MS = 5000,
    SYNC_PAUSE_MS_MIN = 250,
    SYNC_PAUSE_MS_MAX = 8000,
    INPUT_OVERDUE_MS = 200,
    TURN_OVERDUE_MS = 1000,
    /* Allows for our clock gaining 200 parts in a million on the server's. */
    DRIFT_PERIOD_MS = 5000,
};

/* A message can only be late, so the best estimate is the one that puts the server furthest on. */
static void observe_clock(struct dg_client *client, int64_t at_ms) {
    struct dg_stream *stream = &client->stream;
    int64_t drift_ms = (client->now_ms - stream->clock_aged_ms) / DRIFT_PERIOD_MS;
    stream->clock_aged_ms += drift_ms * DRIFT_PERIOD_MS;
    stream->clock_offset_ms = dg_later(stream->clock_offset_ms - drift_ms, at_ms - client->now_ms);
}

int64_t dg_stream_local_ms(const struct dg_client *client, int32_t delay_ms) {
    return client->match.at_ms + delay_ms - client->stream.clock_offset_ms;
}

static void admit(struct dg_client *client, int32_t epoch, int64_t seq, int64_t at_ms) {
    client->seat.epoch = epoch;
    client->stream = (struct dg_stream){
        .newest_seq = dg_later(client->stream.newest_seq, seq),
        .promised_seq = seq,
        .synced_ms = client->now_ms,
        /* The jitter keeps a stadium from asking all at once. */
        .overdue_ms = TURN_OVERDUE_MS + dg_client_random_below(client, TURN_OVERDUE_MS),
        .clock_offset_ms = at_ms - client->now_ms,
        .clock_aged_ms = client->now_ms,
    };
    dg_session_on_admitted(client);
    dg_pending_review(client, true);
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
    DG_TEXT_COPY(seat->room_data, joined->room_data);
}

bool dg_stream_on_joined(struct dg_client *client, const struct dg_joined *joined,
                         struct dg_client_event *event) {
    const struct dg_snapshot *snapshot = &joined->snapshot;
    if (client->session.state == DG_STATE_IDLE) return false;
    dg_session_on_joined(client, joined);
    if (client->session.leaving) {
        dg_session_on_admitted(client);
        return false;
    }
    event->type = DG_CLIENT_JOINED;
    event->after_gap = client->session.state != DG_STATE_JOINING;
    client->stats.snapshots += event->after_gap;
    /* The events heard of in an earlier epoch may have been lost with it. */
    if (client->session.state == DG_STATE_JOINED && joined->epoch != client->seat.epoch) {
        client->stream.newest_seq = 0;
    }
    take_seat(&client->seat, joined);
    dg_route_keep_spares(&client->route, joined);
    client->setup = snapshot->setup;
    client->match = snapshot->match;
    client->pending.predicted = false;
    dg_ball_reset(client);
    if (snapshot->has_hit) {
        dg_ball_show(client, &snapshot->hit.as.result, client->now_ms - snapshot->hit_elapsed_ms,
                     event);
    }
    admit(client, joined->epoch, snapshot->match.seq, snapshot->match.at_ms);
    return true;
}

bool dg_stream_on_resumed(struct dg_client *client, const struct dg_resumed *resumed,
                          struct dg_client_event *event) {
    if (client->session.state == DG_STATE_JOINED) {
        /* The room's node has restarted, and the one that relays it has lost nothing. */
        client->seat.epoch = resumed->epoch;
        client->stream.clock_offset_ms = resumed->at_ms - client->now_ms;
    }
    if (client->session.state != DG_STATE_RECONNECTING) return false;
    admit(client, resumed->epoch, resumed->seq, resumed->at_ms);
    event->type = DG_CLIENT_RESUMED;
    return !client->session.leaving;
}

/* Copies only the part of the union in use, since a `started` is eight times a `result`. */
static bool hand_on(const struct dg_event *room_event, int32_t type, size_t body_bytes,
                    struct dg_client_event *event) {
    event->type = type;
    memcpy(&event->as.room, room_event, offsetof(struct dg_event, as) + body_bytes);
    return true;
}

bool dg_stream_on_event(struct dg_client *client, const struct dg_event *room_event,
                        struct dg_client_event *event) {
    struct dg_stream *stream = &client->stream;
    stream->newest_seq = dg_later(stream->newest_seq, room_event->seq);
    /* A loose event can overtake `joined` or `resumed`, and may belong to another epoch. */
    if (client->session.state != DG_STATE_JOINED || client->session.hides_events) return false;
    if (!dg_match_apply(&client->match, room_event)) {
        client->stats.duplicates += room_event->seq <= client->match.seq;
        return false;
    }
    stream->sync_pause_ms = 0;
    /* A replayed event may have been timed by an earlier run of the server. */
    if (room_event->seq > stream->promised_seq) observe_clock(client, room_event->at_ms);

    if (room_event->type == DG_EVENT_RESULT) {
        int64_t contact_ms = room_event->at_ms - stream->clock_offset_ms;
        client->seat.audience = room_event->as.result.audience;
        dg_ball_show(client, &room_event->as.result, dg_earlier(contact_ms, client->now_ms), event);
        if (room_event->as.result.turn == client->pending.input.turn) client->pending.held = false;
    }
    dg_pending_review(client,
                      room_event->type == DG_EVENT_ROSTER && room_event->as.roster.has_next);

    switch (room_event->type) {
    case DG_EVENT_ROSTER:
        return hand_on(room_event, DG_CLIENT_ROSTER, sizeof room_event->as.roster, event);
    case DG_EVENT_STARTED:
        client->setup = room_event->as.started.setup;
        dg_ball_reset(client);
        return hand_on(room_event, DG_CLIENT_STARTED, sizeof room_event->as.started, event);
    case DG_EVENT_RESULT:
        return hand_on(room_event, DG_CLIENT_RESULT, sizeof room_event->as.result, event);
    case DG_EVENT_ENDED:
        return hand_on(room_event, DG_CLIENT_ENDED, sizeof room_event->as.ended, event);
    default:
        return false;
    }
}

void dg_stream_on_mark(struct dg_client *client, int64_t seq) {
    client->stream.newest_seq = dg_later(client->stream.newest_seq, seq);
    client->stream.syncing = false;
}

/* When there is first reason to think that an event has gone missing. */
static int64_t suspicion_ms(const struct dg_client *client) {
    const struct dg_stream *stream = &client->stream;
    const struct dg_next *next = &client->match.next;
    if (client->match.seq < stream->promised_seq) return stream->synced_ms + SYNC_ANSWER_MS;
    if (client->match.seq < stream->newest_seq) return client->now_ms;
    if (client->pending.held && client->pending.sent) {
        return client->pending.sent_ms + INPUT_OVERDUE_MS + 2 * client->stats.round_trip_ms;
    }
    if (!next->due) return DG_NEVER;
    return dg_stream_local_ms(client, next->closes_in_ms) + stream->overdue_ms;
}

int64_t dg_stream_deadline_ms(const struct dg_client *client) {
    const struct dg_stream *stream = &client->stream;
    if (dg_client_state(client) != DG_STATE_JOINED) return DG_NEVER;
    int32_t pause_ms = stream->syncing ? SYNC_ANSWER_MS : stream->sync_pause_ms;
    return dg_later(suspicion_ms(client), stream->synced_ms + pause_ms);
}

void dg_stream_advance(struct dg_client *client) {
    struct dg_stream *stream = &client->stream;
    if (client->now_ms < dg_stream_deadline_ms(client)) return;
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_SYNC);
    request.as.sync_seq = client->match.seq;
    dg_link_send(&client->link, &request, client->now_ms);
    client->stats.syncs++;
    stream->syncing = true;
    stream->synced_ms = client->now_ms;
    stream->sync_pause_ms = (int32_t)dg_earlier(
        dg_later(2 * stream->sync_pause_ms, SYNC_PAUSE_MS_MIN), SYNC_PAUSE_MS_MAX);
}

int64_t dg_client_server_time_ms(const struct dg_client *client) {
    return dg_client_now_ms(client) + client->stream.clock_offset_ms;
}

bool dg_client_turn(const struct dg_client *client, struct dg_next *turn) {
    struct dg_next next = client->match.next;
    if (next.due) {
        int64_t past_ms = dg_later(dg_client_server_time_ms(client) - client->match.at_ms, 0);
        next.opens_in_ms = (int32_t)dg_later(next.opens_in_ms - past_ms, 0);
        next.closes_in_ms = (int32_t)dg_later(next.closes_in_ms - past_ms, 0);
    }
    *turn = next;
    return next.due;
}
