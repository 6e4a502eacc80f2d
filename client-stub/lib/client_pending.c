/* This player's input: held until its turn opens, and sent again until the server has answered. */
#include "client-stub/lib/client_parts.h"

enum { TOO_EARLY_RETRY_MS = 100, BUSY_RETRY_MS = 1000 };

bool dg_client_my_turn(const struct dg_client *client) {
    const struct dg_next *next = &client->match.next;
    return dg_session_is_member(&client->session) && next->due &&
           client->seat.role == DG_ROLE_PLAYER && next->player == client->seat.player &&
           !client->pending.held;
}

void dg_pending_hold(struct dg_client *client, const struct dg_turn_input *input) {
    client->pending =
        (struct dg_pending){.held = true, .retry_ms = client->now_ms, .input = *input};
    dg_pending_advance(client);
}

static void forget(struct dg_client *client) {
    client->pending.held = false;
    dg_ball_withdraw_prediction(client);
}

void dg_pending_review(struct dg_client *client, bool reopened) {
    const struct dg_match *match = &client->match;
    struct dg_pending *pending = &client->pending;
    if (!pending->held) return;
    /* With no turn due, play is only suspended, and this turn may come back. */
    bool moved_on = match->next.due && (match->next.turn != pending->input.turn ||
                                        match->next.player != client->seat.player);
    if (moved_on || match->phase != DG_PHASE_PLAYING || client->setup.game != pending->input.game) {
        forget(client);
    } else if (reopened) {
        pending->sent = false;
    }
}

bool dg_pending_on_refusal(struct dg_client *client, const struct dg_refusal *refusal,
                           struct dg_client_event *event) {
    struct dg_pending *pending = &client->pending;
    /* The events have already told the game how an earlier turn went. */
    if (!pending->held || (refusal->turn != 0 && refusal->turn != pending->input.turn))
        return false;
    pending->sent = false;
    if (refusal->code == DG_TOO_EARLY || refusal->code == DG_RATE_LIMITED) {
        bool is_early = refusal->code == DG_TOO_EARLY;
        pending->retry_ms = client->now_ms + (is_early ? TOO_EARLY_RETRY_MS : BUSY_RETRY_MS);
        return false;
    }
    if (refusal->code == DG_STORAGE_FAILED) {
        pending->retry_ms = client->now_ms + BUSY_RETRY_MS;
    } else {
        forget(client);
    }
    dg_report_error(event, DG_CLIENT_REFUSED, refusal->code, refusal->message);
    event->as.error.turn = pending->input.turn;
    return true;
}

static int64_t release_ms(const struct dg_client *client) {
    const struct dg_pending *pending = &client->pending;
    if (!pending->held || pending->sent || !client->match.next.due) return DG_NEVER;
    /* The events still to come may hold the answer. */
    bool is_behind = client->match.seq < client->stream.promised_seq;
    if (is_behind || client->session.state != DG_STATE_JOINED) return DG_NEVER;
    if (client->link.phase != DG_LINK_OPEN) return DG_NEVER;
    return dg_later(pending->retry_ms, dg_stream_local_ms(client, client->match.next.opens_in_ms));
}

void dg_pending_advance(struct dg_client *client) {
    if (client->now_ms < release_ms(client)) return;
    struct dg_request request;
    dg_request_init(&request, DG_REQUEST_INPUT);
    request.as.input = client->pending.input;
    dg_link_send(&client->link, &request, client->now_ms);
    client->pending.sent = true;
    client->pending.sent_ms = client->now_ms;
}

static bool can_predict(const struct dg_client *client) {
    const struct dg_pending *pending = &client->pending;
    return pending->held && pending->sent && !pending->predicted && client->match.next.due &&
           client->ball.setup_is_sound;
}

bool dg_pending_predict(struct dg_client *client, struct dg_client_event *event) {
    if (!can_predict(client)) return false;
    client->pending.predicted = true;
    dg_ball_predict(client, &client->pending.input);
    event->type = DG_CLIENT_PREDICTED;
    return true;
}

int64_t dg_pending_deadline_ms(const struct dg_client *client) {
    return can_predict(client) ? client->now_ms : release_ms(client);
}
