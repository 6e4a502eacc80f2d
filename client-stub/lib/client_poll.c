/* A poll: reads the link, passes each reply to the part that it concerns, and runs the timers. */
#include "client-stub/lib/client_parts.h"
#include "proto/text.h"

enum { MESSAGES_PER_POLL_MAX = 1024, TIMEOUT_MS_MAX = 60000 };

_Static_assert((int)DG_CLIENT_ROOMS_MAX == (int)DG_ROOMS_LISTED_MAX, "a whole list fits an event");

static void copy_room(struct dg_client_room *to, const struct dg_listed_room *from) {
    *to = (struct dg_client_room){
        .game = from->game,
        .phase = from->phase,
        .players = from->players,
        .seats = from->seats,
        .audience = from->audience,
        .team_score = from->team_score,
        .locked = from->locked,
    };
    DG_TEXT_COPY(to->id, from->id);
    DG_TEXT_COPY(to->watch_code, from->watch_code);
    DG_TEXT_COPY(to->park, from->park);
    DG_TEXT_COPY(to->data, from->data);
}

static bool on_rooms(struct dg_client *client, const struct dg_rooms *rooms,
                     struct dg_client_event *event) {
    dg_session_on_rooms(client);
    event->type = DG_CLIENT_ROOMS;
    event->as.rooms.count = rooms->count;
    event->as.rooms.total = rooms->total;
    event->as.rooms.nodes_silent = rooms->nodes_silent;
    for (int32_t i = 0; i < rooms->count; i++)
        copy_room(&event->as.rooms.rooms[i], &rooms->rooms[i]);
    return true;
}

static bool on_reply(struct dg_client *client, const struct dg_reply *reply,
                     struct dg_client_event *event) {
    if (reply->type >= DG_EVENT_ROSTER) return dg_stream_on_event(client, &reply->as.event, event);
    switch (reply->type) {
    case DG_REPLY_JOINED:
        return dg_stream_on_joined(client, &reply->as.joined, event);
    case DG_REPLY_RESUMED:
        return dg_stream_on_resumed(client, &reply->as.resumed, event);
    case DG_REPLY_MARK:
        dg_stream_on_mark(client, reply->as.mark_seq);
        return false;
    case DG_REPLY_ERROR:
        return dg_session_on_error(client, &reply->as.error, event);
    case DG_REPLY_REDIRECT:
        return dg_session_on_redirect(client, &reply->as.redirect, event);
    case DG_REPLY_ROOMS:
        return on_rooms(client, &reply->as.rooms, event);
    case DG_REPLY_EMOTE:
        event->type = DG_CLIENT_EMOTE;
        event->as.emote.player = reply->as.emote.player;
        DG_TEXT_COPY(event->as.emote.data, reply->as.emote.data);
        return dg_client_state(client) == DG_STATE_JOINED;
    case DG_REPLY_NOTICE:
        event->type = DG_CLIENT_NOTICE;
        DG_TEXT_COPY(event->as.notice, reply->as.notice);
        return true;
    default:
        return false;
    }
}

static bool run_timers(struct dg_client *client, struct dg_client_event *event) {
    if (dg_session_advance(client, event)) return true;
    dg_stream_advance(client);
    dg_pending_advance(client);
    return dg_pending_predict(client, event);
}

/* Timers run only once the socket is empty, since what they wait for may be in it. */
bool dg_client_poll(struct dg_client *client, struct dg_client_event *event) {
    event->after_gap = event->confirmed = event->desynced = false;
    dg_client_read_clock(client);
    if (dg_pending_predict(client, event)) return true;

    for (int count = 0; count < MESSAGES_PER_POLL_MAX; count++) {
        struct dg_link_news news;
        enum dg_link_news_type type = dg_link_poll(&client->link, client->now_ms, &news);
        if (client->link.phase == DG_LINK_OPEN) {
            client->stats.round_trip_ms = dg_link_round_trip_ms(&client->link);
        }
        if (type == DG_NEWS_NONE) break;
        if (type == DG_NEWS_REPLY ? on_reply(client, &news.reply, event)
                                  : dg_session_on_news(client, type, &news, event)) {
            return true;
        }
    }
    return run_timers(client, event);
}

int64_t dg_client_descriptor(const struct dg_client *client) {
    return client->link.host ? (int64_t)client->link.host->socket : -1;
}

int32_t dg_client_timeout_ms(const struct dg_client *client) {
    int64_t now_ms = dg_client_now_ms(client);
    int64_t due_ms =
        dg_earlier(now_ms + TIMEOUT_MS_MAX, dg_link_deadline_ms(&client->link, now_ms));
    due_ms = dg_earlier(due_ms, dg_session_deadline_ms(client));
    due_ms = dg_earlier(due_ms, dg_stream_deadline_ms(client));
    due_ms = dg_earlier(due_ms, dg_pending_deadline_ms(client));
    return (int32_t)dg_later(due_ms - now_ms, 0);
}

void dg_client_wait(const struct dg_client *client, int32_t limit_ms) {
    int64_t wait_ms = dg_earlier(limit_ms, dg_client_timeout_ms(client));
    if (!client->link.host || wait_ms <= 0) return;
    enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE | ENET_SOCKET_WAIT_INTERRUPT;
    enet_socket_wait(client->link.host->socket, &condition, (enet_uint32)wait_ms);
}
