/* A live room, and the only header through which the layers above reach one.
 *
 * A room takes commands and gives events and replies. Each command waits in the room's queue and
 * then takes three steps: the rules decide, the store commits, and the room applies and broadcasts.
 * A room has one commit in flight, and nobody is told anything that is not stored.
 *
 * A mirror is a room that takes no commands, and is fed the events of a room on another node. */
#ifndef DG_SERVER_ROOM_H
#define DG_SERVER_ROOM_H

#include "proto/ticket.h"
#include "server/base/limiter.h"
#include "server/room/message.h"
#include "server/rules/catalog.h"
#include "server/rules/state.h"
#include "server/store/store.h"

struct rooms; /* All the rooms of one server. */
struct room;
struct seat;
struct subscriber;

/* ---- Subscribers: game clients, web viewers and other nodes ---- */

/* How a player's request went. A refusal that answers no request has `request` 0. */
struct room_answer {
    enum dg_error code;
    const char *message; /* Empty for the code's own. */
    int32_t request, turn;
};

/* None of these may call into the room, except that `dismiss` and `answer` may unsubscribe. */
struct subscriber_kind {
    /* Must copy what it keeps. Returns false if the subscriber is too far behind to take it. */
    bool (*deliver)(struct subscriber *subscriber, const struct message *message);
    /* Optional. Sends the message unacknowledged; if it returns false, `deliver` is used. */
    bool (*deliver_unreliably)(struct subscriber *subscriber, const struct message *message);
    /* Called for each refusal, and for each turn that was played. */
    void (*answer)(struct subscriber *subscriber, const struct room_answer *answer);
    /* The subscriber is out of its room for good, and must call room_unsubscribe. */
    void (*dismiss)(struct subscriber *subscriber, enum dg_error reason);
    /* Returns false, having sent nothing, while a relay would have to wait on its way. */
    bool (*deliver_relay)(struct subscriber *subscriber, const struct message *message);
};

/* Lives inside its owner, who zeroes it and fills in the first group. The rest are the room's. */
struct subscriber {
    const struct subscriber_kind *kind;
    char token[DG_TOKEN_BYTES]; /* What a player's `joined` carries. */
    bool reads_binary;
    bool wants_relays; /* A player gets them whatever this says. */
    bool only_watches; /* A web viewer, to whom a player code opens nothing. */
    uint8_t codes_tried;
    uint64_t serial;               /* Of two that claim one seat, the higher keeps it. */
    const struct address *address; /* For the operator's eyes. */
    struct limiter *limiter;

    struct broadcast *broadcast; /* Set once it is being sent the room's events. */
    struct seat *seat;           /* Set from when it asks for one. */
    int32_t player;              /* 0 unless it has a seat that is stored. */
    bool is_spectator;
    bool unconfirmed;        /* Its last event went unacknowledged. */
    uint64_t last_transient; /* The serial of the last emote, notice or mark that it was sent. */
    int64_t seq_sent;
    int64_t seq_reliable; /* It is sure to get every event up to this one. */
    uint64_t last_relay;  /* It is owed no relay whose serial is this or lower. */
    struct subscriber *prev, *next;
    struct subscriber *prev_listener, *next_listener; /* Among the spectators who want relays. */
};

/* ---- The rooms of a server ---- */

enum room_change {
    ROOM_ADDED,
    ROOM_CHANGED, /* Its state or its vacancy may have. */
    ROOM_CLOSED,  /* Only members who are coming back may still enter. */
    ROOM_REMOVED, /* It is about to be freed. It was closed first. */
};

/* What it points to must outlive the rooms. */
struct rooms_options {
    struct runtime *runtime;
    struct store *store;
    const char *prefix;  /* The node's two characters, with which its codes begin. */
    const char *web_url; /* With no closing slash; a room's page is this, /watch/ and its code. */
    bool has_play_page;
    const struct catalog *catalog;
    void *context;
    void (*changed)(void *context, struct room *room, enum room_change change);
    bool (*is_code_taken)(void *context, const char *code);
};

struct rooms *rooms_create(const struct rooms_options *options);
/* Brings back every live room in the store. */
bool rooms_recover(struct rooms *rooms, struct dg_problem *problem);
/* No commit may be in flight, and no subscriber left. */
void rooms_destroy(struct rooms *rooms);
/* New matches use it. The old one may then be destroyed. */
void rooms_set_catalog(struct rooms *rooms, const struct catalog *catalog);
/* Fills in the other nodes that a spectator's `joined` names, and returns how many. */
typedef int32_t node_lister(void *context, struct dg_node_address *nodes);
void rooms_set_nodes(struct rooms *rooms, node_lister *list, void *context);

/* Decides for every room that is due, applies what the store has finished, and unless the transport
 * is congested, serves one slice of any large audience. */
void rooms_advance(struct rooms *rooms, bool is_congested);
/* When rooms_advance next has work. */
int64_t rooms_due_ms(const struct rooms *rooms);
/* Whether a new room could be opened now. */
enum dg_error rooms_check_space(struct rooms *rooms, struct dg_problem *problem);
/* Tells the members of every room that the server is draining. */
void rooms_announce_drain(struct rooms *rooms);
/* Sends every spectator what it is owed, and dismisses it. */
void rooms_dismiss_spectators(struct rooms *rooms);
/* The account's seats are given up and their tokens stop working, connected or not. */
void rooms_remove_banned(struct rooms *rooms, int64_t account_key);

/* ---- One room ---- */

struct room_info {
    int64_t id; /* In the store and the log. 0 for a mirror. */
    char code[DG_CODE_BYTES], watch_code[DG_CODE_BYTES]; /* A mirror has only the second. */
    struct dg_room_plan plan;
    int32_t epoch, previous_epoch;
    int64_t clock_offset_ms; /* The clock of the room's own node, less ours. */
    bool is_mirror, is_stored, is_closed;
    void *owner; /* For whoever is told of its changes. */
};

struct room_request {
    struct dg_room_plan plan;
    int32_t seats_wanted;           /* The fewest that will do, if the plan states none. */
    const struct room_terms *terms; /* NULL for a room that a player makes. */
};

/* A room that is not yet stored; NULL, with the reason in `refusal`, if there can be none. Give it
 * a command at once, since it vanishes unless one is stored. */
struct room *room_open(struct rooms *rooms, const struct room_request *asked,
                       enum dg_error *refusal, struct dg_problem *problem);
void room_set_owner(struct room *room, void *owner);
const struct room_info *room_info(const struct room *room);
void room_get_state(const struct room *room, struct room_state *state);
int32_t room_audience(const struct room *room);
/* How worth joining a room is for a stranger, best first. */
enum appeal {
    APPEAL_LOBBY,
    APPEAL_YOUNG_MATCH,
    APPEAL_EMPTY_LOBBY,
    APPEAL_LATE_MATCH,
    APPEAL_NONE
};
struct vacancy {
    enum appeal appeal;
    int32_t seats; /* From 1, unless the appeal is APPEAL_NONE. */
};
struct vacancy room_vacancy(const struct room *room);
/* Gives a player's account, or "" without a ticket, and their address, or NULL while away. */
const char *room_player_account(const struct room *room, int32_t player,
                                const struct address **address);
/* Pays for sending one message to everyone. False if the address has caused too many deliveries. */
bool room_charge_deliveries(const struct room *room, struct limiter *cause);
/* Sends everyone what is no event, such as a notice. Takes the message. */
void room_tell(struct room *room, struct message *message);
/* Passes a relay on to those whom it is for. It dismisses nobody. */
void room_relay(struct room *room, const struct dg_relay *relay);
/* How many copies of a relay to the whole room would be sent at once, with the sender's own. */
int32_t room_relay_copies(struct room *room);

/* ---- Coming and going. Each of these may dismiss the subscriber. ---- */

/* Only digests of a seat's secrets are kept, in memory as in the store. */
struct seat_keys {
    struct digest token, request;
    bool has_request;
};

/* Who asks for a seat. */
struct applicant {
    struct seat_keys keys;
    const char *account;      /* Empty without a ticket. */
    int64_t ticket_expires_s; /* 0 without one. */
    struct identity identity;
    struct dg_player_claims claims; /* Its ticket's. */
};

/* Sends a `joined`, or a `resumed` and the events after `position`, and then all that follows. */
void room_watch(struct room *room, struct subscriber *subscriber,
                const struct dg_position *position);
/* The subscriber gets a `joined` once its seat is stored, or an answer that refuses `request`. */
void room_apply_for_seat(struct room *room, struct subscriber *subscriber,
                         const struct applicant *applicant, const struct dg_request *request);
/* NULL if there is no such seat. A token works for as long as its closed room lingers, so that a
 * player whose link was down still sees the end. */
struct seat *rooms_find_seat_by_token(const struct rooms *rooms, const struct digest *token);
struct seat *rooms_find_seat_by_request(const struct rooms *rooms, const struct digest *request);
/* Whether the seat of that request was given up on a connection that is newer than this one. */
bool rooms_left_since(const struct rooms *rooms, const struct digest *request,
                      const struct subscriber *subscriber);
struct room *room_of_seat(const struct seat *seat);
/* Notes a verified ticket, whose claims the player then takes on. Returns false if it is not for
 * the seat's account, or claims what the room's rules do not allow. */
bool room_renew_ticket(struct seat *seat, const struct dg_ticket *ticket,
                       struct dg_problem *problem);
/* Takes the seat from any older subscriber. */
void room_return_to_seat(struct seat *seat, struct subscriber *subscriber,
                         const struct dg_position *position);
/* Calls nothing of the subscriber's. Its seat is held, unless `reason` is DG_BANNED. */
void room_unsubscribe(struct subscriber *subscriber, enum dg_error reason);

/* ---- Requests ---- */

/* Queues a seated subscriber's request. Anything but DG_OK means that it was not queued. */
enum dg_error room_command(struct subscriber *subscriber, const struct dg_request *request);
/* These take a subscriber that has its `broadcast`. */
struct room *room_of(const struct subscriber *subscriber);
/* The bytes of the events after `seq`, in the binary dialect; or -1 if a snapshot would be sent. */
int64_t room_measure_missed(const struct subscriber *subscriber, int64_t seq);
/* Sends those again, reliably, and then a mark. It may dismiss the subscriber. */
void room_repeat(struct subscriber *subscriber, int64_t seq);

/* Called once, when the operator's command is stored or refused. */
struct room_reply {
    void (*done)(void *context, enum dg_error code, const char *message, struct room *room);
    void *context;
    const struct record *record; /* If not NULL, it is stored together with the change. */
};
/* Stores a room that has no player yet. */
void room_store(struct room *room, struct room_reply reply);
void room_start(struct room *room, struct room_reply reply);
void room_kick(struct room *room, int32_t player, struct room_reply reply);
void room_close(struct room *room, struct room_reply reply);
/* Takes away the player's seat if they still have one, and forgets who they were. */
void room_erase_player(struct room *room, int32_t player, struct room_reply reply);

/* ---- Mirroring ---- */

/* Sends the subscriber all that follows, as promptly as a player, and with no snapshot. */
void room_add_feed(struct room *room, struct subscriber *subscriber);
/* Whether the events after `position` can be given in place of a snapshot. */
bool room_can_continue(struct room *room, const struct dg_position *position);
/* The events that it keeps for catching up, from 0, the oldest; NULL past the last. */
const struct message *room_kept_event(struct room *room, uint32_t index);
/* Until then, none of them is dropped for its age. */
void room_hold_events(struct room *room, int64_t until_ms);

/* Give it a snapshot before anyone watches it. */
struct room *mirror_create(struct rooms *rooms, const char *watch_code);
/* Has `tell` called whenever a spectator who wants relays comes, and no other does. */
void mirror_notice_listeners(struct room *mirror, void (*tell)(void *context), void *context);
bool mirror_has_listeners(struct room *mirror);
/* Dismisses its spectators with `reason`. */
void mirror_destroy(struct room *mirror, enum dg_error reason);
/* Says which run of the other node it follows, and what that node's clock reads now. If the epoch
 * is new and nothing was lost, its spectators are told. */
void mirror_follow(struct room *mirror, int32_t epoch, int64_t now_ms, bool continues);
/* Replaces its state. `events` are the latest that the snapshot includes, and it takes them.
 * Returns false, and keeps none of them, if they are not. */
bool mirror_restart(struct room *mirror, const struct dg_room_plan *plan,
                    const struct dg_setup *setup, const struct dg_match *match,
                    struct message **events, size_t event_count);
/* Takes the message. Returns false if events before this one are missing. */
bool mirror_feed(struct room *mirror, const struct dg_event *event, struct message *message);

#endif
