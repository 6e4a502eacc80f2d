/* What a client holds, and what its parts call in one another. A part that may have something for
 * the game takes the event, and returns whether it filled it in. */
#ifndef DG_CLIENT_PARTS_H
#define DG_CLIENT_PARTS_H

#include "client-stub/lib/client_link.h"
#include "client-stub/lib/lookup.h"
#include "dinger/client.h"

struct dg_node {
    char host[DG_HOST_BYTES];
    ENetAddress address; /* Its host is 0 until a name has been looked up. */
    bool is_suspect;     /* It was dialled and has not let us in, so it may have moved. */
    bool has_key;        /* It was seen, or a trusted node named it. */
    uint8_t key[DG_KEY_BYTES];
};

/* Where to connect, and whom to believe there. */
struct dg_route {
    struct dg_node home, other, *current;
    struct dg_lookup *lookup; /* Of the current node, or NULL. */
    bool needs_loopback;      /* Nothing else would vouch for the home node. */
    int32_t hops;
    int32_t pin_count;
    uint8_t pins[DG_CLIENT_PINS_MAX][DG_KEY_BYTES];
    int32_t spare_count, spare_next;
    struct dg_node_address spares[DG_NODES_LISTED_MAX];
};

/* Getting into a room, and back in. */
struct dg_session {
    enum dg_client_state state;
    bool wants_rooms;
    bool leaving;       /* It goes on getting into the room, so as to give up the seat there. */
    bool may_hold_seat; /* The server may be keeping a seat for this client. */
    bool hides_events;  /* A snapshot came while leaving, and the game was not shown it. */
    bool dropped;       /* The game dropped the link, and has yet to hear of it. */
    int32_t failures, last_error;
    int32_t connect_timeout_ms, reconnect_timeout_ms;
    int64_t dial_ms, attempt_ends_ms, give_up_ms;
};

/* Keeping events in order, and noticing when one is missing. */
struct dg_stream {
    int64_t newest_seq;   /* The highest heard of on this link. */
    int64_t promised_seq; /* Events up to this one are on their way. */
    bool syncing;
    int32_t sync_pause_ms;
    int64_t synced_ms;
    int32_t overdue_ms;
    int64_t clock_offset_ms, clock_aged_ms; /* Our time plus the offset is the server's. */
};

/* This player's input, from the game's call until the server's answer. */
struct dg_pending {
    bool held, sent, predicted;
    int64_t sent_ms, retry_ms;
    struct dg_turn_input input;
};

struct dg_ball {
    enum dg_picture picture;
    int32_t predicted_turn;   /* 0 once the server has spoken. */
    bool setup_is_sound;      /* This build can simulate it. */
    int64_t contact_ms;       /* On our clock. */
    struct dg_flight *flight; /* NULL if nothing is to be simulated. */
    struct dg_play play;
};

/* What each delivery touches comes first, to share cache lines. */
struct dg_client {
    int64_t now_ms;
    bool caller_sets_time, load;
    struct dg_session session;
    struct dg_stream stream;
    struct dg_client_stats stats;
    struct dg_link link;
    struct dg_pending pending;
    struct dg_ball ball;
    struct dg_seat seat;
    struct dg_match match;

    uint8_t random_state[DG_CLIENT_SEED_BYTES];
    struct dg_applicant applicant;
    struct dg_request entry; /* The first request of each link. */
    struct dg_route route;
    struct dg_problem problem;
    struct dg_setup setup;
};

/* client_inputs.c */
int64_t dg_client_now_ms(const struct dg_client *client);
void dg_client_read_clock(struct dg_client *client);
void dg_client_random(struct dg_client *client, void *bytes, size_t length);
int32_t dg_client_random_below(struct dg_client *client, int32_t bound);

/* client_requests.c */
/* Copies a caller's text, which may be NULL, and refuses to cut it short. */
bool dg_take_text(char *to, size_t capacity, const char *from, const char *name,
                  struct dg_problem *problem);
#define DG_TAKE_TEXT(array, from, name, problem)                                                   \
    dg_take_text(array, sizeof(array), from, name, problem)

/* client_route.c */
bool dg_route_init(struct dg_route *route, const struct dg_client_options *options,
                   struct dg_problem *problem);
void dg_route_go_home(struct dg_route *route);
/* Remembers the key if it is the first that this node has shown. */
bool dg_route_trusts(struct dg_route *route, const uint8_t key[DG_KEY_BYTES]);
bool dg_route_redirect(struct dg_route *route, const struct dg_node_address *to,
                       struct dg_problem *problem);
void dg_route_keep_spares(struct dg_route *route, const struct dg_joined *joined);
void dg_route_try_another(struct dg_route *route);
/* Looks the node's name up if that is needed. False while the look-up runs. */
bool dg_route_look_up(struct dg_route *route);

/* client_session.c */
bool dg_session_is_member(const struct dg_session *session);
void dg_session_enter(struct dg_client *client, const struct dg_request *entry);
void dg_session_list(struct dg_client *client);
void dg_session_leave(struct dg_client *client);
/* Leaves out the time for which the game was not polling, which says nothing of the server. */
void dg_session_excuse(struct dg_client *client, int64_t away_ms);
bool dg_session_on_news(struct dg_client *client, enum dg_link_news_type type,
                        const struct dg_link_news *news, struct dg_client_event *event);
void dg_session_on_joined(struct dg_client *client, const struct dg_joined *joined);
void dg_session_on_admitted(struct dg_client *client);
void dg_session_on_rooms(struct dg_client *client);
bool dg_session_on_error(struct dg_client *client, const struct dg_refusal *refusal,
                         struct dg_client_event *event);
bool dg_session_on_redirect(struct dg_client *client, const struct dg_node_address *to,
                            struct dg_client_event *event);
bool dg_session_close(struct dg_client *client, int32_t code, const char *message,
                      struct dg_client_event *event);
bool dg_session_advance(struct dg_client *client, struct dg_client_event *event);
int64_t dg_session_deadline_ms(const struct dg_client *client);
bool dg_report_error(struct dg_client_event *event, int32_t type, int32_t code,
                     const char *message);

/* client_stream.c */
bool dg_stream_on_joined(struct dg_client *client, const struct dg_joined *joined,
                         struct dg_client_event *event);
bool dg_stream_on_resumed(struct dg_client *client, const struct dg_resumed *resumed,
                          struct dg_client_event *event);
bool dg_stream_on_event(struct dg_client *client, const struct dg_event *room_event,
                        struct dg_client_event *event);
void dg_stream_on_mark(struct dg_client *client, int64_t seq);
/* When, on our clock, one of the delays in `match.next` ends. */
int64_t dg_stream_local_ms(const struct dg_client *client, int32_t delay_ms);
void dg_stream_advance(struct dg_client *client);
int64_t dg_stream_deadline_ms(const struct dg_client *client);

/* client_pending.c */
void dg_pending_hold(struct dg_client *client, const struct dg_turn_input *input);
/* Call when the match has changed. `reopened` says that the server may have forgotten the input. */
void dg_pending_review(struct dg_client *client, bool reopened);
bool dg_pending_on_refusal(struct dg_client *client, const struct dg_refusal *refusal,
                           struct dg_client_event *event);
void dg_pending_advance(struct dg_client *client);
bool dg_pending_predict(struct dg_client *client, struct dg_client_event *event);
int64_t dg_pending_deadline_ms(const struct dg_client *client);

/* client_ball.c */
/* Call when the setup has changed. */
void dg_ball_reset(struct dg_client *client);
void dg_ball_predict(struct dg_client *client, const struct dg_turn_input *input);
void dg_ball_withdraw_prediction(struct dg_client *client);
void dg_ball_show(struct dg_client *client, const struct dg_result *result, int64_t contact_ms,
                  struct dg_client_event *event);

#endif
