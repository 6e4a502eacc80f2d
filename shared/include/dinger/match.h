/* A room's events, and the public state that they add up to. The server, its store and every
 * client run the same fold, so a snapshot and the events after it always give the same room. */
#ifndef DINGER_MATCH_H
#define DINGER_MATCH_H

#include "dinger/game.h"

DG_BEGIN_DECLARATIONS

/* Text sizes include the closing NUL. */
enum {
    DG_SEATS_MAX = 16,
    DG_NAME_BYTES = 65,
    DG_DATA_BYTES = 129,
    DG_BOARD_NAME_BYTES = 65,
    DG_RELAY_BYTES = 513,
    DG_MATCH_ID_BYTES = 33,
    DG_CODE_BYTES = 11,
    DG_TOKEN_BYTES = 35,
};

enum dg_phase { DG_PHASE_LOBBY, DG_PHASE_PLAYING, DG_PHASE_ENDED };
enum dg_end_reason { DG_END_OUTS, DG_END_TURNS, DG_END_ABANDONED, DG_END_CLOSED };
enum dg_role { DG_ROLE_PLAYER, DG_ROLE_SPECTATOR };
/* How much time a leaderboard covers, in UTC. A week begins on Monday. */
enum dg_period { DG_PERIOD_ALL, DG_PERIOD_DAY, DG_PERIOD_WEEK, DG_PERIOD_MONTH };

/* Why a match is on no leaderboard. */
enum dg_unranked {
    DG_UNRANKED_NONE,
    DG_UNRANKED_PRIVATE,
    DG_UNRANKED_LOAD,
    DG_UNRANKED_RULES,
    DG_UNRANKED_CLIENT_JUDGED,
    DG_UNRANKED_TICKET_EXPIRED,
    DG_UNRANKED_OTHER, /* A reason from a newer server. */
};

struct dg_player {
    int32_t id; /* From 1, and never given to another person in the room. */
    char name[DG_NAME_BYTES];
    char data[DG_DATA_BYTES];
    bool connected, ready;
    struct dg_traits traits;
    /* Figures of the current or last match. */
    int32_t score, turns, successes;
    double longest_ft;
    bool idle; /* Skipped until they send `ready`, unless nobody else is playing. */
    bool left; /* Only in an `ended`: took a turn, and has no seat any more. */
    /* 0, or from 2 if an earlier player's name looks the same. Show it as "Ann (2)". */
    int32_t namesake;
};

/* In joining order, which is the batting order. */
struct dg_team {
    int32_t count;
    struct dg_player players[DG_SEATS_MAX];
};

/* The turn that is due. Its delays count from the `at_ms` of the event or match that holds it. */
struct dg_next {
    bool due; /* If false the rest is 0, and JSON has null. */
    int32_t turn, player;
    uint64_t seed;
    int32_t opens_in_ms, closes_in_ms;
    bool sealed; /* The match is ranked, so `seed` is only a commitment to the turn's seed. */
};

/* A public room that is about to start by itself. The delay counts from `at_ms`. */
struct dg_countdown {
    bool running;
    int32_t starts_in_ms;
};

struct dg_roster {
    int32_t host; /* 0 in an empty room. */
    bool locked;
    int32_t strikes;
    struct dg_team team;
    bool has_next; /* The batter changed, or the turn was suspended or opened afresh. */
    struct dg_next next;
    struct dg_countdown countdown;
    bool has_room_data; /* The host changed it. */
    char room_data[DG_DATA_BYTES];
};

/* Holds the whole state of the room, so a match can be replayed with no earlier event. */
struct dg_started {
    char match[DG_MATCH_ID_BYTES];
    int32_t host;
    bool locked;
    struct dg_team team;
    struct dg_setup setup;
    struct dg_next next;
    int32_t unranked; /* enum dg_unranked */
};

struct dg_result {
    int32_t game, sim_version;
    int32_t turn, player;
    int32_t team_score;
    struct dg_count count;
    int32_t audience; /* Spectators on the room's own node. */
    bool timed_out;
    char data[DG_DATA_BYTES];
    struct dg_next next;
    struct dg_play play;
    bool has_seed; /* False only in a result that was stored with none. */
    uint64_t seed; /* What the turn was played with. */
};

struct dg_ended {
    char match[DG_MATCH_ID_BYTES];
    int32_t reason; /* enum dg_end_reason */
    int32_t team_score;
    /* The seated players and then those who left, so that their scores add up to the team's. */
    struct dg_team team;
    struct dg_team overflow; /* Those who left and do not fit in `team`. */
};

/* These are also the events' type bytes in the binary dialect, where every type from
 * DG_EVENT_ROSTER up begins with `seq` and `at_ms`. A client counts and skips unknown ones. */
enum dg_event_type { DG_EVENT_ROSTER = 128, DG_EVENT_STARTED, DG_EVENT_RESULT, DG_EVENT_ENDED };

struct dg_event {
    int32_t type; /* enum dg_event_type */
    int64_t seq;
    int64_t at_ms; /* The server's clock: Unix time when it started, plus time elapsed. */
    union {
        struct dg_roster roster;
        struct dg_started started;
        struct dg_result result;
        struct dg_ended ended;
    } as;
};

/* All zero is a new room. The setup is large and often shared, so callers keep it beside this,
 * and replace it with the one in each `started`. */
struct dg_match {
    int64_t seq;   /* The last event included. */
    int64_t at_ms; /* What the delays in `next` and `countdown` count from. */
    int32_t phase; /* enum dg_phase */
    char id[DG_MATCH_ID_BYTES];
    int32_t host;
    bool locked;
    int32_t team_score;
    int32_t turns; /* Played in this match. */
    struct dg_count count;
    struct dg_next next;
    struct dg_countdown countdown;
    struct dg_team team;
};

/* The game's own data, passed on from a player. It is no event: never stored, and it may be lost.
 */
struct dg_relay {
    int32_t player; /* Who sent it. */
    int32_t to;     /* The one player that it is for, or 0 for the room. */
    char data[DG_RELAY_BYTES];
};

/* The state of a room, as it is sent to someone who joins. */
struct dg_snapshot {
    struct dg_setup setup;
    struct dg_match match;
    bool has_hit; /* A ball is still moving. */
    int32_t hit_elapsed_ms;
    struct dg_event hit; /* Its result, which `match` already counts. */
};

/* Folds in the event after `match->seq`. Returns false, changing nothing, for any other. */
DG_API bool dg_match_apply(struct dg_match *match, const struct dg_event *event);

/* Makes the delays in `match` count from `at_ms`. */
DG_API void dg_match_set_time(struct dg_match *match, int64_t at_ms);

/* These copy only the seats in use, since the empty ones are most of the struct's size. */
DG_API void dg_team_copy(struct dg_team *to, const struct dg_team *from);
DG_API void dg_match_copy(struct dg_match *to, const struct dg_match *from);

/* Adds a turn to its player's figures. */
DG_API void dg_player_credit(struct dg_player *player, const struct dg_result *result);

/* The sum, or INT32_MAX if it would be greater. Neither argument may be negative. */
DG_API int32_t dg_score_add(int32_t total, int32_t points);

/* The player's place in the batting order, or -1. */
DG_API int32_t dg_team_find(const struct dg_team *team, int32_t player_id);

DG_END_DECLARATIONS
#endif
