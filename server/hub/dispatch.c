#include "server/hub/dispatch.h"

#include "proto/text.h"
#include "server/hub/audience.h"
#include "server/hub/cluster_link.h"
#include "server/hub/orders.h"
#include "server/hub/post.h"
#include "server/hub/seat.h"

enum {
    ORDERS_QUEUED_MAX = 64,
    /* An answer many times the size of its request counts as more messages. */
    LIST_EXTRA_COST = 9,
    SNAPSHOT_EXTRA_COST = 9,
    REPEATED_EVENTS_A_MESSAGE = 4,
};

static enum dg_error repeat_events(struct session *session, int64_t seq) {
    const struct venue *venue = session->member.venue;
    if (!venue) return DG_NOT_JOINED;
    int64_t missed = venue->room->match.seq - seq;
    bool are_kept = missed >= 0 && missed <= venue->journal.count;
    session_charge(session,
                   are_kept ? (int32_t)missed / REPEATED_EVENTS_A_MESSAGE : SNAPSHOT_EXTRA_COST);
    audience_repeat(&session->member, seq, session->token);
    return DG_OK;
}

static enum dg_error list_rooms(struct session *session) {
    struct server *server = session->server;
    session_charge(session, LIST_EXTRA_COST);
    if (server->cluster) return server->cluster->list(server->cluster->context, session);
    struct dg_reply reply;
    reply.type = DG_REPLY_ROOMS;
    control_list_public(server, &reply.as.rooms);
    session_reply(session, &reply);
    return DG_OK;
}

static enum dg_error emote(struct session *session, const char *data) {
    struct server *server = session->server;
    if (!session->member.venue) return DG_NOT_JOINED;
    if (!bucket_take(&session->emotes, server->options.limits.emotes, server->now_ms)) {
        return DG_RATE_LIMITED;
    }
    struct dg_reply reply;
    reply.type = DG_REPLY_EMOTE;
    reply.as.emote.player = session->member.player_id;
    DG_TEXT_COPY(reply.as.emote.data, data);
    audience_tell(session->member.venue, post_of_reply(server, &reply));
    return DG_OK;
}

static enum dg_error queue_order(struct session *session, const struct dg_request *request) {
    struct seat *seat = session->seat;
    /* Leaving is never refused: it frees more than it stores. */
    if (request->type != DG_REQUEST_LEAVE && seat->orders_queued >= ORDERS_QUEUED_MAX) {
        return DG_RATE_LIMITED;
    }
    order_add(seat->venue, ORDER_REQUEST, seat)->request = *request;
    if (request->type == DG_REQUEST_LEAVE && session->server->store_failing) {
        session_dismiss(session, DG_LEFT);
    }
    return DG_OK;
}

static enum dg_error route(struct session *session, struct dg_request *request) {
    bool inside = session->list != SESSIONS_OUTSIDE;
    switch (request->type) {
    case DG_REQUEST_CREATE:
    case DG_REQUEST_JOIN:
    case DG_REQUEST_QUICK_JOIN:
    case DG_REQUEST_RESUME:
        if (inside || session->member.wait) return DG_ALREADY_JOINED;
        door_knock(session, request);
        return DG_OK;
    case DG_REQUEST_LIST:
        return list_rooms(session);
    case DG_REQUEST_SYNC:
        return repeat_events(session, request->as.sync_seq);
    case DG_REQUEST_LEAVE:
        if (session->seat) return queue_order(session, request);
        session_dismiss(session, DG_LEFT);
        return DG_OK;
    default:
        if (!session->seat) return inside ? DG_NOT_PLAYER : DG_NOT_JOINED;
        return request->type == DG_REQUEST_EMOTE ? emote(session, request->as.emote)
                                                 : queue_order(session, request);
    }
}

void dispatch_request(struct session *session, struct dg_request *request) {
    enum dg_error code = route(session, request);
    if (code != DG_OK) session_refuse(session, code, "", request);
}
