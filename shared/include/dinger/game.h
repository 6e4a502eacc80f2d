/* The interface between a game and everything else. Rooms, storage and clients see only these types
 * and the table of functions, so none of them knows what a home run is. */
#ifndef DINGER_GAME_H
#define DINGER_GAME_H

#include "dinger/base.h"
#include "dinger/derby.h"
#include "dinger/flight.h"
#include "dinger/passing.h"
#include "dinger/path.h"

DG_BEGIN_DECLARATIONS

/* Raised whenever any flight's bits change. */
enum { DG_SIM_VERSION = 1 };

enum dg_game_id { DG_GAME_DERBY, DG_GAME_PASSING, DG_GAME_COUNT };
enum dg_outcome { DG_HOME_RUN, DG_OUT, DG_FOUL, DG_STRIKE, DG_COMPLETE };

/* Where a match is played. Every member begins with `char name[DG_PLACE_NAME_BYTES]`. */
union dg_place {
    char name[DG_PLACE_NAME_BYTES];
    struct dg_park park;
    struct dg_passing_field field;
};

/* The rules that a room's host may set. */
struct dg_room_rules {
    int32_t outs, turns_max, seats, turn_ms, pause_ms, show_ms;
    int32_t seat_hold_ms; /* Counts only if it is longer than the server's own. */
};

struct dg_rules {
    struct dg_room_rules room;
    union {
        struct dg_derby_rules derby;
        struct dg_passing_rules passing;
    } game; /* Only the operator can set these. */
};

/* Everything that a match keeps from its start to its end. */
struct dg_setup {
    int32_t game; /* enum dg_game_id */
    union dg_place place;
    struct dg_rules rules;
};

/* What a player sends on their turn. */
union dg_input {
    struct dg_swing swing;
    struct dg_swipe swipe;
};

/* The result of one turn, before it is added to the match's score and count. */
struct dg_play {
    int32_t outcome; /* enum dg_outcome */
    int32_t score;
    bool flew; /* The fields below are set only if it did. */
    uint64_t path_hash;
    union {
        struct dg_hit hit;
        struct dg_pass pass;
    } detail;
    struct dg_path path;
    double deflection_deg; /* In the derby: what a moving bat added to the spray. */
};

/* The figures of a play that code outside a game may use. All are 0 if nothing flew. */
struct dg_play_summary {
    int32_t landing_ms;
    int32_t path_ms;
    bool success;       /* A home run, a complete pass. */
    bool perfect;       /* The input was as good as one can be, which a cheat's always is. */
    double distance_ft; /* What leaderboards rank a success by. */
};

/* The team's outs, and the strikes against the player who is up. */
struct dg_count {
    int32_t outs, strikes;
};

struct dg_game {
    const char *name;       /* "derby" */
    const char *input_name; /* "swing": the message's type in JSON. */

    /* Fills in the built-in place at `index`, or returns false past the last. 0 is the default. */
    bool (*builtin_place)(int32_t index, union dg_place *place);
    /* Empties a place, and sets the default of each value that its file may leave out. */
    void (*blank_place)(union dg_place *place);
    /* Fills in `rules->game`. */
    void (*default_rules)(struct dg_rules *rules);

    /* Each check returns true if the value is valid, and otherwise fills in `objection`. This one
     * covers the place and `rules.game`. The next two need a setup that has passed it. */
    bool (*check_setup)(const struct dg_setup *setup, struct dg_objection *objection);
    bool (*check_traits)(const struct dg_setup *setup, const struct dg_traits *traits,
                         struct dg_objection *objection);
    bool (*check_input)(const struct dg_setup *setup, const union dg_input *input,
                        struct dg_objection *objection);
    /* The part of `check_input` that needs no rules: each value is within its own range. */
    bool (*check_offline_input)(const union dg_input *input, struct dg_objection *objection);
    /* False if clients decide results under these rules, which keeps a match off leaderboards. */
    bool (*server_judges)(const struct dg_rules *rules);

    /* Plays a checked input, filling in `play` with its compact path, and `flight`. */
    void (*play)(const struct dg_setup *setup, const struct dg_traits *traits,
                 const union dg_input *input, uint64_t seed, struct dg_play *play,
                 struct dg_flight *flight);
    /* Flies a recorded play again from the launch values that it carries. Leaves `again->path`
     * empty, since a caller with the full flight has no use for it. */
    void (*resimulate)(const struct dg_setup *setup, const struct dg_play *recorded,
                       struct dg_play *again, struct dg_flight *flight);
    /* The line to aim a checked input with. It never depends on a turn's seed. */
    void (*preview)(const struct dg_setup *setup, const struct dg_traits *traits,
                    const union dg_input *input, struct dg_preview *preview);
    /* Replaces the verdict of a local simulation with the authoritative one. */
    void (*overwrite)(struct dg_play *local, const struct dg_play *authoritative);
    struct dg_play_summary (*summarize)(const struct dg_play *play);

    int32_t forfeit_outcome; /* Of a turn that runs out of time. */
    /* Adds an outcome to the outs and strikes. Returns true if the next player is up. */
    bool (*count)(struct dg_count *count, int32_t outcome);

    /* A plausible, valid input for a bot. */
    void (*bot_input)(const struct dg_setup *setup, uint64_t seed, union dg_input *input);

    /* Like `play`, with average luck in place of a seed's. */
    void (*play_average)(const struct dg_setup *setup, const struct dg_traits *traits,
                         const union dg_input *input, struct dg_play *play,
                         struct dg_flight *flight);
    /* Whether some valid input gives this launch with this seed. If the record does not state its
     * `deflection_deg`, any that a bat can cause will do. */
    bool (*check_launch)(const struct dg_setup *setup, const struct dg_traits *traits,
                         const struct dg_play *recorded, uint64_t seed, bool states_deflection,
                         struct dg_objection *objection);
    bool has_luck; /* Whether a play depends on its seed. */
};

/* NULL if there is no such game. */
DG_API const struct dg_game *dg_game(int32_t id);

/* The game's default place and rules, with every padding byte zero. */
DG_API void dg_setup_default(struct dg_setup *setup, int32_t game);

DG_END_DECLARATIONS
#endif
