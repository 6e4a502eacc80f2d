/* Every message between a client and a server, in either dialect. */
#ifndef DG_PROTO_MESSAGES_H
#define DG_PROTO_MESSAGES_H

#include "dinger/board.h"
#include "dinger/listing.h"
#include "dinger/match.h"
#include "proto/schema.h"

enum {
    DG_PROTOCOL = 1,
    /* What one 1,200-byte datagram holds after ENet's headers, which is all a client may send. */
    DG_REQUEST_BYTES_MAX = 1172,
    /* The largest reply in each dialect: a snapshot with 16 players and a 128-point wall. */
    DG_REPLY_BYTES_MAX = 16384,
    DG_REPLY_JSON_BYTES_MAX = 65536,
    DG_TICKET_BYTES = 768,
    DG_REQUEST_ID_BYTES = 65,
    DG_TYPED_CODE_BYTES = 41, /* A code as typed, with its spaces and dashes. */
    DG_URL_BYTES = 257,
    DG_ADDRESS_BYTES = 129,
    DG_ROOM_ID_BYTES = DG_CLIENT_ROOM_ID_BYTES,
    DG_ROOMS_LISTED_MAX = 50,
    DG_NODES_LISTED_MAX = 4,
    DG_PUBLIC_KEY_BYTES = 32,
};

enum dg_dialect { DG_DIALECT_BINARY, DG_DIALECT_JSON };

/* ---- From a client ---- */

enum dg_request_type {
    DG_REQUEST_CREATE = 1,
    DG_REQUEST_JOIN,
    DG_REQUEST_QUICK_JOIN,
    DG_REQUEST_RESUME,
    DG_REQUEST_LIST,
    DG_REQUEST_START,
    DG_REQUEST_READY,
    DG_REQUEST_KICK,
    DG_REQUEST_LOCK,
    DG_REQUEST_EMOTE,
    DG_REQUEST_INPUT, /* `swing` or `throw` */
    DG_REQUEST_LEAVE,
    DG_REQUEST_SYNC,
    DG_REQUEST_TICKET,
    DG_REQUEST_BOARD,
    DG_REQUEST_RELAY,
    DG_REQUEST_SET_DATA,
};

/* Who is asking for a seat. */
struct dg_applicant {
    char name[DG_NAME_BYTES]; /* A spectator, or a ticket's holder, may leave it empty. */
    char data[DG_DATA_BYTES];
    struct dg_traits traits;
    char ticket[DG_TICKET_BYTES];
    char request[DG_REQUEST_ID_BYTES]; /* Empty, or a random secret. */
};

/* The last event that a returning client saw. */
struct dg_position {
    bool known;
    int32_t epoch;
    int64_t seq;
};

#define DG_ROOM_RULES(X)                                                                           \
    X(outs) X(turns_max) X(seats) X(turn_ms) X(pause_ms) X(show_ms) X(seat_hold_ms)

/* A host's choice of park and rules. What is not chosen stays as it is. */
struct dg_choices {
    char park[DG_PLACE_NAME_BYTES];
    struct dg_rule_choices {
        struct dg_room_rules values;
        bool has_outs, has_turns_max, has_seats, has_turn_ms, has_pause_ms, has_show_ms,
            has_seat_hold_ms;
    } rules;
};

struct dg_room_plan {
    int32_t game;
    struct dg_choices choices;
    bool is_public;
    bool ranked; /* Opts a private room in to the leaderboards. */
    bool load;   /* A load test's room: never listed or ranked, and soon deleted. */
    char data[DG_DATA_BYTES];
    char tag[DG_TAG_BYTES];
};

/* Which public rooms to list. All zero is the first page of them all. */
struct dg_room_filter {
    bool has_game;
    int32_t game;
    char park[DG_PLACE_NAME_BYTES], tag[DG_TAG_BYTES];
    bool open;
    int64_t after; /* The `cursor` of the page before. */
};

/* Which page of a leaderboard. All zero is the top of the derby's main board. */
struct dg_board_filter {
    int32_t game;
    char park[DG_PLACE_NAME_BYTES], board[DG_BOARD_NAME_BYTES];
    int32_t period; /* enum dg_period */
    char date[sizeof "2027-01-31"];
    int64_t after;
    bool around;
};

struct dg_request {
    int32_t type;     /* enum dg_request_type */
    int32_t protocol; /* Only in the types that may be a client's first message. */
    union {
        struct dg_create {
            struct dg_applicant applicant;
            struct dg_room_plan plan;
            bool stay; /* Set after a redirect: use this node. */
        } create;
        struct dg_join {
            struct dg_applicant applicant;
            char code[DG_TYPED_CODE_BYTES];
            struct dg_position position;
            bool relays; /* A spectator asks for them. A player gets them anyway. */
        } join;
        /* Takes a seat in a public room, and makes one if none is free. */
        struct dg_quick_join {
            struct dg_applicant applicant;
            int32_t game;
            char park[DG_PLACE_NAME_BYTES]; /* Empty for any. */
            char room[DG_ROOM_ID_BYTES];    /* One listed room's id, or empty. */
            bool stay;                      /* Set after a redirect: use this node. */
            char tag[DG_TAG_BYTES];
            int32_t seats; /* Free seats wanted, for the applicant and their friends. */
        } quick_join;
        struct dg_resume {
            char token[DG_TOKEN_BYTES];
            struct dg_position position;
            char ticket[DG_TICKET_BYTES];
        } resume;
        struct dg_room_filter list;
        struct dg_board_request {
            struct dg_board_filter filter;
            char name[DG_NAME_BYTES], ticket[DG_TICKET_BYTES];
        } board;
        char ticket[DG_TICKET_BYTES];
        struct dg_choices start;
        bool ready;
        int32_t kick_player;
        bool locked;
        char emote[DG_DATA_BYTES];
        struct dg_relay relay; /* Its `player` is not sent. */
        struct dg_data_change {
            bool has_data, has_room_data;
            char data[DG_DATA_BYTES], room_data[DG_DATA_BYTES];
        } set_data;
        struct dg_turn_input {
            int32_t game, turn;
            char data[DG_DATA_BYTES];
            union dg_input input;
        } input;
        /* Asks again for the events after this one. A `mark` always follows them, so this also
         * tests whether the server is still answering. */
        int64_t sync_seq;
    } as;
};

/* Sets the type and every default. */
void dg_request_init(struct dg_request *request, enum dg_request_type type);
void dg_request_write(const struct dg_request *request, enum dg_dialect dialect,
                      struct dg_buffer *out);
/* Returns DG_OK, DG_BAD_VERSION or DG_BAD_MESSAGE. */
enum dg_error dg_request_read(struct dg_request *request, enum dg_dialect dialect,
                              const uint8_t *bytes, size_t length, struct dg_problem *problem);

/* ---- From a server ---- */

/* A reply that is an event has its enum dg_event_type, from 128 up, as its type. */
enum dg_reply_type {
    DG_REPLY_UNKNOWN, /* From a newer server, and not an event. */
    DG_REPLY_JOINED = 64,
    DG_REPLY_RESUMED,
    DG_REPLY_ROOMS,
    DG_REPLY_EMOTE,
    DG_REPLY_NOTICE,
    DG_REPLY_MARK,
    DG_REPLY_ERROR,
    DG_REPLY_REDIRECT,
    DG_REPLY_BOARD,
    DG_REPLY_RELAY,
};
enum { DG_EVENT_UNKNOWN = 255 };

struct dg_node_address {
    char address[DG_ADDRESS_BYTES]; /* HOST:PORT */
    uint8_t key[DG_PUBLIC_KEY_BYTES];
    char websocket_url[DG_URL_BYTES]; /* Empty if others cannot reach the node's web port. */
};

struct dg_joined {
    int32_t role;                                    /* enum dg_role */
    int32_t player;                                  /* 0 for a spectator. */
    char code[DG_CODE_BYTES], token[DG_TOKEN_BYTES]; /* Players only. */
    char watch_code[DG_CODE_BYTES], watch_url[DG_URL_BYTES];
    int32_t epoch;
    bool is_public;
    char room_data[DG_DATA_BYTES];
    int32_t audience;
    int32_t node_count; /* Other nodes that a spectator may move to. */
    struct dg_node_address nodes[DG_NODES_LISTED_MAX];
    struct dg_snapshot snapshot; /* Its `match.at_ms` is the time now. */
    char play_url[DG_URL_BYTES]; /* Players only, and empty if the page is off. */
};

struct dg_rooms {
    int32_t count;
    struct dg_client_room rooms[DG_ROOMS_LISTED_MAX];
    int32_t total;        /* Public rooms that pass the filter, on all pages. */
    int32_t nodes_silent; /* Nodes that did not answer. */
    int64_t cursor;       /* Of the last room, or 0. */
    bool more;
};

struct dg_reply {
    int32_t type;
    union {
        struct dg_joined joined;
        struct dg_resumed {
            int32_t epoch;
            int64_t seq; /* The newest event; those after the client's own follow. */
            int64_t at_ms;
        } resumed;
        struct dg_rooms rooms;
        struct dg_board board;
        struct dg_emote {
            int32_t player;
            char data[DG_DATA_BYTES];
        } emote;
        char notice[DG_PROBLEM_BYTES];
        int64_t mark_seq; /* The newest event: a client that lacks it sends `sync`. */
        struct dg_refusal {
            int32_t code; /* enum dg_error */
            char message[DG_PROBLEM_BYTES];
            int32_t request; /* The refused request's type, or 0. */
            int32_t turn;    /* Of a refused input, or 0. */
        } error;
        struct dg_node_address redirect;
        struct dg_relay relay;
        struct dg_event event;
    } as;
};

void dg_reply_write(const struct dg_reply *reply, enum dg_dialect dialect, struct dg_buffer *out);
/* The same for a caller that holds only the member of the union that goes with `type`. */
void dg_reply_write_body(int32_t type, const void *body, enum dg_dialect dialect,
                         struct dg_buffer *out);
/* An unknown type is no error: it gives DG_REPLY_UNKNOWN, or DG_EVENT_UNKNOWN with its `seq`. */
bool dg_reply_read(struct dg_reply *reply, enum dg_dialect dialect, const uint8_t *bytes,
                   size_t length, struct dg_problem *problem);

/* The same for a caller that holds only an event. The store keeps the binary form. */
void dg_event_write(const struct dg_event *event, enum dg_dialect dialect, struct dg_buffer *out);
bool dg_event_read(struct dg_event *event, enum dg_dialect dialect, const uint8_t *bytes,
                   size_t length, struct dg_problem *problem);

/* Adds the choices in `newer` to `into`, replacing any that both have. */
void dg_rule_choices_merge(struct dg_rule_choices *into, const struct dg_rule_choices *newer);
/* Sets each rule that was chosen, and leaves the others. */
void dg_rule_choices_apply(const struct dg_rule_choices *choices, struct dg_room_rules *rules);

/* A row of the table of messages, which ends with a NULL name. */
struct dg_message_kind {
    const char *name; /* Its `type` in JSON. */
    const char *doc;
    const struct dg_schema *schema;
    size_t used_bytes; /* How much of the struct it fills. */
    int32_t type;
    bool opens; /* It may be a client's first message, so it carries `protocol`. */
};
extern const struct dg_message_kind dg_request_kinds[], dg_reply_kinds[];

/* Parts that files, the store and HTTP also use. */
extern const struct dg_schema dg_room_rules_schema; /* Every field defaulted. */
extern const struct dg_schema dg_rules_schema;      /* Room and game rules; selector: the game. */
extern const struct dg_schema dg_setup_schema;      /* game, park, rules */
extern const struct dg_schema dg_play_schema;       /* Selector: the game. */
extern const struct dg_schema dg_player_schema, dg_team_schema, dg_count_schema;
extern const struct dg_schema dg_next_schema; /* One field, `next`, that may be null. */
extern const struct dg_schema dg_match_schema;
extern const struct dg_schema dg_room_plan_schema, dg_choices_schema, dg_room_filter_schema;
extern const struct dg_schema dg_listed_room_schema;
extern const struct dg_schema dg_rooms_schema;
extern const struct dg_schema dg_node_address_schema;
extern const char *const dg_phase_names[], *const dg_outcome_names[], *const dg_end_reason_names[];
extern const char *const dg_unranked_names[];
extern const char *const dg_period_names[];

#endif
