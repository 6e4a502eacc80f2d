/* The client's copy of its room, which follows the server's replies, and this player's input. */
#ifndef DG_CLIENT_ROOM_H
#define DG_CLIENT_ROOM_H

#include "client-stub/lib/relay_inbox.h"
#include "client-stub/lib/session.h"
#include "client-stub/lib/view.h"

/* Zero it, then set `session` and `view`. The client may read it. */
struct dg_room {
    struct dg_session *session;
    struct dg_view *view;    /* If it is shared, turn it to this room before each call. */
    int64_t clock_offset_ms; /* Our time plus this is the server's. */
    int64_t clock_aged_ms;   /* Drift has been allowed for up to this time. */
    /* Finds missing events. One that comes early is dropped, since `sync` brings it again. */
    struct dg_stream {
        int64_t newest_seq;   /* The highest heard of on this link. */
        int64_t promised_seq; /* Events up to this one are on their way. */
        bool syncing;         /* A `sync` is unanswered. */
        int32_t sync_pause_ms;
        int64_t synced_ms;
        int32_t turn_grace_ms; /* How long after a turn's deadline its result is overdue. */
    } stream;
    /* This player's input, held until its turn opens and sent again until it is answered. */
    struct dg_pending_input {
        struct dg_turn_input *held; /* Or NULL. The client frees it at the end. */
        bool sent, predicted;
        int64_t sent_ms, retry_ms;
    } pending;
    struct dg_relay_inbox inbox;
};

/* Handles the session's replies and runs every timer. True if it filled in the event. */
bool dg_room_poll(struct dg_room *room, struct dg_client_event *event);
/* No other input may be held. False if there is no memory. */
bool dg_room_hold_input(struct dg_room *room, const struct dg_turn_input *input);
/* When a poll is due, even if the socket stays quiet. */
int64_t dg_room_deadline_ms(const struct dg_room *room);

#endif
