/* One ENet connection: its dialect, its encryption, its rate, and where its messages go. */
#ifndef DG_SERVER_HUB_SESSION_H
#define DG_SERVER_HUB_SESSION_H

#include "proto/channel.h"
#include "server/hub/hub.h"

struct session {
    struct member member;
    struct server *server;
    struct link *link;
    struct seat *seat;
    struct guard *guard;
    struct member_wait *rooms_wait; /* Set while other nodes owe it their lists. */
    uint64_t serial;                /* Rises in the order of opening. */
    struct dg_channel channel;
    bool has_dialect;
    uint8_t dialect; /* enum dg_dialect */
    uint8_t list;    /* enum session_list */
    uint8_t asked;   /* The type of the request that it is waiting to enter by. */
    uint8_t guesses; /* Codes tried, counted as far as matters. */
    uint16_t excess_messages;
    char token[DG_TOKEN_BYTES];
    int64_t expires_ms; /* While it is outside any room. */
    struct bucket messages, emotes;
    struct bucket own_share; /* Messages that do not count against its address. */
    struct session *prev, *next;
};

struct net_handler session_handler(struct server *server);

/* These never end the session. `message` may be empty, and `request` NULL. */
void session_send(struct session *session, const struct post *post);
void session_reply(struct session *session, const struct dg_reply *reply);
void session_refuse(struct session *session, enum dg_error code, const char *message,
                    const struct dg_request *request);
/* Refuses the entry that it was waiting for, and leaves it outside. */
void session_turn_away(struct session *session, enum dg_error code, const char *message);
/* Counts this many more messages against it. A negative number gives some back. */
void session_charge(struct session *session, int32_t messages);

/* Gives it a seat, taking that from any older connection. It enters once the seat is stored. */
void session_take_seat(struct session *session, struct seat *seat, const char *token);
/* These may end the session. */
void session_enter(struct session *session, const struct dg_position *position);
void session_watch(struct session *session, struct venue *venue,
                   const struct dg_position *position);

/* Says why, disconnects and frees it. */
void session_dismiss(struct session *session, enum dg_error reason);
/* Dismisses those who have stayed outside too long. Returns when the next one is due. */
int64_t sessions_expire(struct server *server);

#endif
