/* The keys of the boards' tables. Each follows from a match's summary alone, so every node has the
 * same ones. */
#ifndef DG_SERVER_STORE_BOARD_KEYS_H
#define DG_SERVER_STORE_BOARD_KEYS_H

#include "proto/messages.h"

enum board_kind {
    BOARD_TEAMS,
    BOARD_LONGEST,
    BOARD_OWN_TEAMS, /* A person's results in any team. These find a rank, and are on no list. */
};

/* In UTC. It holds `from_ms` and not `until_ms`. A week begins on Monday. */
struct board_span {
    int64_t from_ms, until_ms;
};
/* The one period of this length that holds the time. */
struct board_span board_span_of(enum dg_period period, int64_t unix_ms);
/* The start of a day that is written as 2027-01-31. */
bool board_parse_date(const char *text, int64_t *unix_ms, struct dg_problem *problem);

/* One list of ranked rows. */
struct ranking {
    int64_t scope; /* A digest of the board's name, the game and the park. */
    int64_t list;  /* The kind and the period. */
};
/* `board` is empty for the main one, and `park` for all parks together. */
int64_t board_scope(const char *board, const char *game, const char *park);
struct ranking board_ranking(int64_t scope, enum board_kind kind, enum dg_period period,
                             int64_t unix_ms);

/* An entrant is whoever has one row in a ranking: a person or a team. */
int64_t board_person(const char *account, const char *name); /* By name if `account` is empty. */
int64_t board_team(int64_t *persons, size_t count);          /* It sorts them. */

/* Sorts a ranking by memcmp: the higher value first, then the earlier match, the lower match id and
 * the lower player id. */
struct board_place {
    uint8_t bytes[21];
};
struct board_place board_place(int64_t value, int64_t ended_ms, const char *match, int32_t player);
/* Another result in the same match. */
struct board_place board_place_beside(struct board_place place, int64_t value, int32_t player);
int64_t board_place_value(const struct board_place *place);
int64_t board_place_ended_ms(const struct board_place *place);
int32_t board_place_player(const struct board_place *place); /* 0 for a team. */
/* Negative if the first is the better. */
int board_places_compare(const struct board_place *first, const struct board_place *second);

/* What one entrant did in one match. */
struct board_result {
    int64_t entrant;
    int64_t scope, park_scope; /* For all parks, and for the match's own. */
    int64_t match;             /* Its `first_event`; 0 stands for no result. */
    struct board_place place;
    uint8_t kind; /* enum board_kind */
};

#endif
