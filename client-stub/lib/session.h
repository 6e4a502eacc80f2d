/* Getting into a room, getting back in when the link is lost, and leaving.
 * A function that takes an event returns whether it filled that event in for the game. */
#ifndef DG_CLIENT_SESSION_H
#define DG_CLIENT_SESSION_H

#include "client-stub/lib/link.h"
#include "client-stub/lib/route.h"

/* Others may read it, and send on its link. */
struct dg_session {
    int64_t now_ms;
    enum dg_client_state state; /* Never DG_STATE_LEAVING, which `leaving` stands for. */
    bool leaving;               /* It still gets into the room, in order to give up the seat. */
    bool may_hold_seat;         /* The server may be keeping a seat for this client. */
    bool is_first_request;      /* No earlier request to get in can have won a seat. */
    bool hides_events;          /* A snapshot came while leaving, and the game was not shown it. */
    bool wants_relays;          /* As a spectator. The client sets it. */
    bool owes_ticket;           /* The room has not been sent the newest. */
    bool dropped;               /* The game dropped the link, and the next poll reports that. */
    bool has_dialled;           /* Since it began to try. */
    int32_t transport;          /* Of the latest dial: enum dg_transport. */
    int32_t failures, last_error, connect_timeout_ms, reconnect_timeout_ms;
    int64_t dial_ms, attempt_ends_ms, give_up_ms, holds_path_until_ms;
    struct dg_client_stats *stats; /* The client's. */
    struct dg_link link;
    uint8_t random_state[DG_CLIENT_SEED_BYTES];
    /* Who this client says it is. The client sets these. */
    char name[DG_NAME_BYTES], data[DG_DATA_BYTES];
    struct dg_traits traits;
    char way_back[DG_TOKEN_BYTES]; /* A player's token, or a spectator's watch code. */
    /* The session owns these, and each is NULL while there is none. */
    char *ticket;
    struct dg_request *join_request;      /* The `create`, `join` or the like, until `joined`. */
    struct dg_room_filter *wanted_rooms;  /* Until the answer. */
    struct dg_board_filter *wanted_board; /* Likewise. */
    struct dg_route route;
};

/* Takes a zeroed session. Destroy it even if this fails. */
bool dg_session_init(struct dg_session *session, const struct dg_client_options *options,
                     struct dg_client_stats *stats, struct dg_problem *problem);
void dg_session_destroy(struct dg_session *session);
/* Time in which the game was not polling does not count towards any timeout. */
void dg_session_set_time(struct dg_session *session, int64_t now_ms);
/* Changes to another clock, with every timer as far off as it was. */
void dg_session_change_clock(struct dg_session *session, int64_t now_ms);
/* The client's only source of randomness, so that one seed repeats a run. At most 64 bytes. */
void dg_session_random(struct dg_session *session, void *bytes, size_t length);
int32_t dg_session_random_below(struct dg_session *session, int32_t bound);

/* A member is in a room or reconnecting to it, and is not leaving. If online, it can send. */
bool dg_session_is_member(const struct dg_session *session);
bool dg_session_is_online(const struct dg_session *session);

/* The game's requests. A join needs an idle session, and a leave one that is not. Those that
 * return false have changed nothing, for lack of memory. */
bool dg_session_join(struct dg_session *session, const struct dg_request *request);
bool dg_session_list(struct dg_session *session, const struct dg_room_filter *filter);
bool dg_session_find_board(struct dg_session *session, const struct dg_board_filter *filter);
bool dg_session_set_ticket(struct dg_session *session, const char *ticket);
void dg_session_leave(struct dg_session *session);
void dg_session_drop_link(struct dg_session *session);

/* Never NULL. */
const char *dg_session_ticket(const struct dg_session *session);
/* Fills in all but `request`. */
void dg_session_introduce(const struct dg_session *session, struct dg_applicant *applicant);
/* What dg_session_find_board would send. */
void dg_session_board_request(const struct dg_session *session,
                              const struct dg_board_filter *filter, struct dg_request *request);

/* Reads one thing from the link. If the status is then DG_LINK_REPLY, the caller handles the reply.
 * `position` is where a member would resume. */
bool dg_session_poll(struct dg_session *session, struct dg_position position,
                     struct dg_link_event *got, struct dg_client_event *event);
/* Call this on each `joined`, and with NULL on a `resumed` that ends a reconnection. */
void dg_session_on_admitted(struct dg_session *session, const struct dg_joined *joined);
/* Runs the timers, which dial, end an attempt or give up. */
bool dg_session_advance(struct dg_session *session, struct dg_client_event *event);
int64_t dg_session_deadline_ms(const struct dg_session *session);
/* Fills in the event and returns true. With no message, it gives the code's own text. */
bool dg_report_error(struct dg_client_event *event, int32_t type, int32_t code,
                     const char *message);

#endif
