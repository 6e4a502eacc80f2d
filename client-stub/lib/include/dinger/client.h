/* libdinger: one member of one room. It encrypts, reconnects and repairs gaps by itself, and hands
 * the game every event once, in order. docs/client.md is the guide.
 *
 *     struct dg_client_options options;
 *     dg_client_options_default(&options, DG_ABI_VERSION);
 *     options.name = "Ann";
 *     struct dg_client *client = dg_client_open(&options, problem);
 *     dg_client_join(client, code);
 *     each frame: while (dg_client_poll(client, &event)) handle(&event);
 *
 * Use a client from one thread at a time. Strings are UTF-8 and are copied; NULL counts as empty.
 * A returned pointer lasts until dg_client_close, and what it points to changes only in a poll. */
#ifndef DINGER_CLIENT_H
#define DINGER_CLIENT_H

#include "dinger/abi.h"
#include "dinger/board.h"
#include "dinger/listing.h"
#include "dinger/match.h"

DG_BEGIN_DECLARATIONS

/* Text sizes include the closing NUL. */
enum {
    DG_CLIENT_TEXT_BYTES = 320,
    DG_CLIENT_KEY_TEXT_BYTES = 65,
    DG_CLIENT_URL_BYTES = 257,
    DG_CLIENT_ROOMS_MAX = 50,
    DG_CLIENT_PINS_MAX = 8,
    DG_CLIENT_SEED_BYTES = 32,
    DG_SHOWN_NAME_BYTES = 80,
};

struct dg_client;

/* ---- Opening and closing ---- */

enum dg_transport {
    DG_TRANSPORT_AUTO, /* UDP, and WebSocket where that gets no answer or there is only IPv6. */
    DG_TRANSPORT_UDP,
    DG_TRANSPORT_WEBSOCKET,
};

/* The defaults are in brackets; the rest are NULL, false or 0. */
struct dg_client_options {
    const char
        *server;      /* HOST or HOST:PORT, with an IPv6 address in brackets. ["127.0.0.1:7420"] */
    const char *pins; /* Public keys that the server may have: hex, between commas or spaces. */
    const char *name; /* A player needs a name or a ticket. */
    const char *data; /* Any text that the game wants to attach to this player. */
    const char *ticket;
    const char *source_address; /* The local address to send from. */
    const char *websocket_url;  /* ws://HOST:PORT/PATH, if not /api/play on the server's port. */
    struct dg_traits traits;
    double drop_share;            /* For tests: loses this share of datagrams, 0 to 1. */
    int32_t connect_timeout_ms;   /* How long to try to get into a room. [10000] */
    int32_t reconnect_timeout_ms; /* How long to try to get back in. [180000] */
    int32_t transport;            /* enum dg_transport */
    bool allow_unpinned; /* Needed beyond loopback with no pin: trusts the first key it sees. */
    bool json;           /* The cleartext dialect, which has no keys. */
    bool resimulate;     /* If false, nothing is simulated or predicted, saving 40 kB. [true] */
    bool load;           /* Marks the rooms that it creates as a load test's. */
    bool seeded;         /* Draws all randomness, secrets too, from `seed` and not the system. */
    uint8_t seed[DG_CLIENT_SEED_BYTES];
    bool relays;          /* As a spectator, asks for relays. A player always gets them. */
    bool reports_landing; /* Adds the events LANDED and FINAL. */
};

/* Pass DG_ABI_VERSION. Returns false, writing nothing, if the library's is another. */
DG_API bool dg_client_options_default(struct dg_client_options *options, int32_t abi);

/* Sends nothing yet, but blocks to look up a host name. On NULL the cause is in `problem`, which
 * takes DG_CLIENT_TEXT_BYTES and may be NULL. */
DG_API struct dg_client *dg_client_open(const struct dg_client_options *options, char *problem);

/* Disconnects and frees; NULL is allowed. The seat stays held for its token, unless
 * dg_client_leave has finished. */
DG_API void dg_client_close(struct dg_client *client);

/* ---- Events ---- */

enum dg_client_event_type {
    DG_CLIENT_CONNECTING = 1, /* An attempt began, on a new dg_client_descriptor. */
    DG_CLIENT_JOINED,         /* Seat, match, setup and ball are set: draw everything afresh. */
    DG_CLIENT_RECONNECTING,   /* `error`: the link to the room was lost. Nothing need be done. */
    DG_CLIENT_RESUMED,        /* It is back, and the events that were missed follow. */
    DG_CLIENT_CLOSED,         /* `error`: out of the room, or never got in. It may enter another. */
    DG_CLIENT_ROSTER,         /* These four fill in `room`, which dg_client_match includes. */
    DG_CLIENT_STARTED,
    DG_CLIENT_RESULT,
    DG_CLIENT_ENDED,
    DG_CLIENT_PREDICTED, /* This player's input was sent, and dg_client_play has its ball. */
    DG_CLIENT_REFUSED,   /* `error`: a request failed, or storage did. The client stays. */
    DG_CLIENT_EMOTE,     /* `emote` */
    DG_CLIENT_NOTICE,    /* `notice`, from the operator. */
    DG_CLIENT_ROOMS,     /* `rooms` */
    DG_CLIENT_BOARD,     /* `board` */
    DG_CLIENT_RELAY,     /* `relay` */
    DG_CLIENT_LANDED,    /* `room`: a RESULT again, once its ball is down. Show the verdict now. */
    DG_CLIENT_FINAL,     /* `room`: an ENDED again, once the last ball is down. */
};

struct dg_client_error {
    int32_t code; /* enum dg_error */
    int32_t turn; /* Of a refused input, or 0. */
    char message[DG_CLIENT_TEXT_BYTES];
};

struct dg_client_emote {
    int32_t player; /* 0 from a spectator. */
    char data[DG_DATA_BYTES];
};

struct dg_client_rooms {
    int32_t count;
    int32_t total;        /* Public rooms that fit, on all pages. */
    int32_t nodes_silent; /* Nodes of a cluster that did not answer. */
    bool more;            /* There is a next page, after `cursor`. */
    int64_t cursor;
    struct dg_client_room rooms[DG_CLIENT_ROOMS_MAX];
};

/* About 16 kB, of which a poll writes only what the type uses. */
struct dg_client_event {
    int32_t type;   /* enum dg_client_event_type */
    bool after_gap; /* JOINED: a fresh snapshot stands in for events that cannot be replayed. */
    bool confirmed; /* RESULT: it is the predicted ball's, which flies on with no jump. */
    bool desynced;  /* RESULT, JOINED: our flight differed, so the server's path is drawn. */
    /* PREDICTED: the turn is sealed, so the flight and verdict are those of average luck.
     * RESULT: the true ones have replaced them, and the ball is easing onto its true flight. */
    bool estimated;
    bool wrong_seed; /* RESULT: the server did not play the seed that it announced or sealed. */
    union {
        struct dg_event room; /* Exactly as the server sent it. */
        struct dg_client_error error;
        struct dg_client_emote emote;
        struct dg_relay relay;
        char notice[DG_CLIENT_TEXT_BYTES];
        struct dg_client_rooms rooms;
        struct dg_board board;
    } as;
};

/* Does the network's work and fills in the next event, or returns false. Never waits.
 * Call it until it returns false. */
DG_API bool dg_client_poll(struct dg_client *client, struct dg_client_event *event);

/* ---- Time and waiting: a game that polls each frame needs none of these ---- */

/* From the first call on, the client reads no clock but this one, which must never go back. */
DG_API void dg_client_set_time(struct dg_client *client, int64_t now_ms);

/* The socket to watch for reading: -1 at first, and a new one with each DG_CLIENT_CONNECTING. The
 * one before stays open until the poll after that event. */
DG_API int64_t dg_client_descriptor(const struct dg_client *client);

/* How soon a poll is due even if the descriptor stays quiet: 0 to 60000. Ask again after any poll
 * or request. A caller with a level-triggered wait may stop polling as soon as this is not 0. */
DG_API int32_t dg_client_timeout_ms(const struct dg_client *client);

/* Sleeps until a poll is due, or for `limit_ms`. */
DG_API void dg_client_wait(const struct dg_client *client, int32_t limit_ms);

/* ---- Requests ----
 * Each returns an enum dg_error. DG_OK means that it is on its way, and the answer is an event.
 * Otherwise nothing was sent, and dg_client_problem says why. */

DG_API const char *dg_client_problem(const struct dg_client *client);

/* In place of a rule's value: leaves it as it is. */
enum { DG_RULE_UNCHANGED = -1 };

struct dg_room_options {
    const char *park; /* NULL gives the default park, or in a rematch the same park again. */
    const char *data; /* Any text that the game wants to attach to the room. */
    int32_t game;     /* enum dg_game_id */
    struct dg_room_rules rules;
    bool is_public;
    bool ranked;     /* Opts a private room in to the leaderboards. */
    const char *tag; /* The game's own pool of public rooms: a mode, a region or a skill band. */
};

/* A private derby, with every rule DG_RULE_UNCHANGED. */
DG_API void dg_room_options_default(struct dg_room_options *room);

enum { DG_ANY_GAME = -1 };

/* Which public rooms are wanted. What is left NULL or 0 does not matter, but for a seat's `tag`. */
struct dg_room_query {
    const char *park;
    const char *tag;     /* A seat is found only in a room with an equal tag, or with none. */
    const char *room_id; /* For a seat: only this listed room. */
    int64_t after;       /* For a list: the `cursor` of the page before. */
    int32_t game;        /* enum dg_game_id: for a seat, any game means the derby. [DG_ANY_GAME] */
    int32_t seats;       /* For a seat: how many must be free, so that friends can follow. [1] */
    bool open;           /* For a list: only rooms in which a seat could be taken. */
};

DG_API void dg_room_query_default(struct dg_room_query *query);

/* These five end in DG_CLIENT_JOINED or DG_CLIENT_CLOSED. `room` may be NULL. */
DG_API int32_t dg_client_create_room(struct dg_client *client, const struct dg_room_options *room);
/* The code decides between player and spectator. */
DG_API int32_t dg_client_join(struct dg_client *client, const char *code);
/* A seat in the best public room that fits, which is made if there is none. */
DG_API int32_t dg_client_find_seat(struct dg_client *client, const struct dg_room_query *query);
/* The same, for a query that has only these. */
DG_API int32_t dg_client_quick_join(struct dg_client *client, int32_t game, const char *park,
                                    const char *room_id);
/* Takes back a seat with the token that an earlier run of the game saved. */
DG_API int32_t dg_client_resume(struct dg_client *client, const char *token);

/* The public rooms, from inside a room or not. DG_CLIENT_CLOSED follows if nobody answers. */
DG_API int32_t dg_client_list(struct dg_client *client);
/* One page of those that fit. It gives DG_RATE_LIMITED while another page is awaited. */
DG_API int32_t dg_client_find_rooms(struct dg_client *client, const struct dg_room_query *query);

/* Which page of a leaderboard is wanted. */
struct dg_board_query {
    const char *park;  /* NULL counts all parks together. */
    const char *board; /* An event's board. NULL gives the main one. */
    const char *date;  /* Any day of a past period, as "2027-01-31". */
    int64_t after;     /* The `cursor` of the page before, or any other rank. */
    int32_t game;      /* enum dg_game_id */
    int32_t period;    /* enum dg_period */
    bool around;       /* The rows about this player's own, in place of the top. */
};

/* The top of the derby's main board, for all time. */
DG_API void dg_board_query_default(struct dg_board_query *query);

/* Asks, as dg_client_find_rooms does, for a page and this player's own ranks. The player is the
 * ticket's account, or without tickets, the options' name. */
DG_API int32_t dg_client_find_board(struct dg_client *client, const struct dg_board_query *query);

/* Replaces the options' ticket, and shows it to the room now or when the link is back. A match is
 * ranked only if no player's ticket has expired when it starts. A bad one draws DG_CLIENT_REFUSED.
 */
DG_API int32_t dg_client_set_ticket(struct dg_client *client, const char *ticket);

/* These are sent once. While the link is down they return DG_UNREACHABLE, and one sent just
 * before it fell may be lost, so look at the match again on DG_CLIENT_RESUMED.
 * A start takes only `park` and `rules` from `changes`, which may be NULL. */
DG_API int32_t dg_client_start(struct dg_client *client, const struct dg_room_options *changes);
DG_API int32_t dg_client_ready(struct dg_client *client, bool ready);
DG_API int32_t dg_client_kick(struct dg_client *client, int32_t player);
DG_API int32_t dg_client_lock(struct dg_client *client, bool locked);
DG_API int32_t dg_client_emote(struct dg_client *client, const char *data);
/* While no match runs, a player may change their own data, and the host the room's. */
DG_API int32_t dg_client_set_data(struct dg_client *client, const char *data);
DG_API int32_t dg_client_set_room_data(struct dg_client *client, const char *data);

/* Passes up to 512 bytes of text to the player `to`, or if that is 0, to the room. It may be lost
 * or passed over for a newer one, so send whole states, at most 30 a second. */
DG_API int32_t dg_client_relay(struct dg_client *client, const char *data, int32_t to);

/* Plays this player's turn, in whichever game the room plays. It is held until the turn opens, and
 * sent again after any break until it is answered. `data` is any text, which the result repeats. */
DG_API int32_t dg_client_input(struct dg_client *client, const union dg_input *input,
                               const char *data);
DG_API int32_t dg_client_swing(struct dg_client *client, const struct dg_swing *swing,
                               const char *data);
DG_API int32_t dg_client_throw(struct dg_client *client, const struct dg_swipe *swipe,
                               const char *data);

/* Gives up the seat, or the attempt to get one, reconnecting to do so if it must. The room's events
 * still come until DG_CLIENT_CLOSED, which follows within 25 s of polling. Its code is DG_LEFT if
 * the server holds no seat any more; any other code says why the leave was not confirmed. */
DG_API int32_t dg_client_leave(struct dg_client *client);

/* Drops the link without telling the server, and reconnects. It is for a game that learns that its
 * network has changed, and for tests. */
DG_API void dg_client_drop_link(struct dg_client *client);

/* ---- State, as of the last event polled ---- */

enum dg_client_state {
    DG_STATE_IDLE,
    DG_STATE_JOINING,
    DG_STATE_JOINED,
    DG_STATE_RECONNECTING,
    DG_STATE_LEAVING,
};

struct dg_seat {
    int32_t role;   /* enum dg_role */
    int32_t player; /* 0 for a spectator. */
    int32_t epoch;  /* Changes when the room's server restarts. */
    int32_t audience;
    bool is_public;
    char code[DG_CODE_BYTES], token[DG_TOKEN_BYTES]; /* Players only. The token is a secret. */
    char watch_code[DG_CODE_BYTES], watch_url[DG_CLIENT_URL_BYTES];
    char room_data[DG_DATA_BYTES];
    /* Players only: the link that seats a friend's browser. Empty if the server has no such page.
     */
    char play_url[DG_CLIENT_URL_BYTES];
};

struct dg_client_stats {
    int64_t desyncs;    /* Results whose local flight differed from the server's. */
    int64_t reconnects; /* Links lost while in a room. */
    int64_t snapshots;  /* Gaps that could not be replayed. */
    int64_t syncs;      /* Times it asked for missing or overdue events. */
    int64_t duplicates; /* Events that came again, and were dropped. */
    int64_t redirects;
    int32_t round_trip_ms;
    int64_t wrong_seeds; /* Results whose seed was not the one announced or sealed. */
};

DG_API int32_t dg_client_state(const struct dg_client *client); /* enum dg_client_state */
/* What the latest attempt used, and so what the link uses. DG_TRANSPORT_AUTO before the first. */
DG_API int32_t dg_client_transport(const struct dg_client *client); /* enum dg_transport */
/* Never NULL. All zero before the first DG_CLIENT_JOINED, and kept after DG_CLIENT_CLOSED. */
DG_API const struct dg_seat *dg_client_seat(const struct dg_client *client);
DG_API const struct dg_match *dg_client_match(const struct dg_client *client);
DG_API const struct dg_setup *dg_client_setup(const struct dg_client *client);
DG_API const struct dg_client_stats *dg_client_stats(const struct dg_client *client);

/* The key of the server named in the options, as hex, for a caller that trusts on first use.
 * False until a handshake has shown it. `key` takes DG_CLIENT_KEY_TEXT_BYTES. */
DG_API bool dg_client_server_key(const struct dg_client *client, char *key);

/* The server's clock, to compare with `at_ms`. It runs behind by the network's one-way delay. */
DG_API int64_t dg_client_server_time_ms(const struct dg_client *client);

/* Whether the turn that is due, open or not, is this player's and has no input yet. */
DG_API bool dg_client_my_turn(const struct dg_client *client);

/* The turn that is due, with its delays counted from now and never below 0. False if none is. */
DG_API bool dg_client_turn(const struct dg_client *client, struct dg_next *turn);

/* The countdown to a public room's start, counted from now. False if none is running. */
DG_API bool dg_client_countdown(const struct dg_client *client, struct dg_countdown *countdown);

/* Whether this player's turns are skipped for forfeiting two. dg_client_ready brings them back. */
DG_API bool dg_client_player_is_idle(const struct dg_client *client);

/* "Ann", or "Ann (2)" for her namesake. `name` takes DG_SHOWN_NAME_BYTES. */
DG_API void dg_player_shown_name(const struct dg_player *player, char *name);

/* ---- The ball of the latest play, predicted or real ---- */

enum dg_picture {
    DG_PICTURE_NONE,      /* No play yet, or nothing flew. */
    DG_PICTURE_PREDICTED, /* From this player's input; the server has not answered. */
    DG_PICTURE_SIMULATED, /* Flown here, to the same bits as on the server. */
    DG_PICTURE_COMPACT,   /* The server's compact path. */
};

DG_API int32_t dg_client_picture(const struct dg_client *client); /* enum dg_picture */

/* The play as simulated here, with the server's verdict written over it once that is known. */
DG_API const struct dg_play *dg_client_play(const struct dg_client *client);

/* Every step and mark. NULL if there is no picture, or `resimulate` is off. It does not ease:
 * with each DG_CLIENT_RESULT it becomes the true flight, so take any copy again then. */
DG_API const struct dg_flight *dg_client_flight(const struct dg_client *client);

/* The time since contact, or 0 if there is no picture. A result that arrives late begins in
 * mid-flight. */
DG_API double dg_client_ball_seconds(const struct dg_client *client);

/* Where the ball is `seconds` after contact, clamped to its path. False if there is no picture.
 * An estimated ball keeps the path that it has flown, and joins the true one within 0.5 s. */
DG_API bool dg_client_ball_at(const struct dg_client *client, double seconds,
                              struct dg_vec3 *position);

/* Where it is now. False if there is no picture, or its path has ended. */
DG_API bool dg_client_ball(const struct dg_client *client, struct dg_vec3 *position);

/* ---- A studio's files, with no server ---- */

/* Each takes the text of one of the server's JSON files. On false, `setup` is as it was, and the
 * cause is in `problem`, which takes DG_CLIENT_TEXT_BYTES and may be NULL. */

/* A park or field, with its game's default rules. */
DG_API bool dg_setup_read_place(struct dg_setup *setup, const char *json, char *problem);
/* Replaces the rules that the file states. */
DG_API bool dg_setup_read_rules(struct dg_setup *setup, const char *json, char *problem);

DG_END_DECLARATIONS
#endif
