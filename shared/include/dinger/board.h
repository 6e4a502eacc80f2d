/* A page of a leaderboard, as a server sends it and as libdinger reports it. */
#ifndef DINGER_BOARD_H
#define DINGER_BOARD_H

#include "dinger/match.h"

enum { DG_BOARD_ROWS_MAX = 10 };

struct dg_board_player {
    char name[DG_NAME_BYTES];
    int32_t namesake; /* If not 0, show it after the name. */
};

/* A team's best match. */
struct dg_board_team {
    int64_t rank; /* From 1. */
    int64_t ended_ms;
    char match_id[DG_MATCH_ID_BYTES]; /* Empty if the match was private. */
    char park[DG_PLACE_NAME_BYTES];
    int32_t team_score;
    int32_t player_count;
    struct dg_board_player players[DG_SEATS_MAX]; /* Highest scorer first. */
};

/* A player's longest success. */
struct dg_board_longest {
    int64_t rank; /* From 1. */
    int64_t ended_ms;
    char match_id[DG_MATCH_ID_BYTES]; /* Empty if the match was private. */
    char park[DG_PLACE_NAME_BYTES];
    double distance_ft;
    struct dg_board_player player;
};

struct dg_board {
    int64_t team_rank;     /* Of this player's best team, or 0. */
    int64_t longest_rank;  /* This player's, or 0. */
    int64_t team_total;    /* Teams with a rank. */
    int64_t longest_total; /* Players with a rank. */
    int64_t until_ms;      /* When the period ends, in Unix time; 0 for all time. */
    int64_t cursor;        /* The last rank on this page. */
    bool more;             /* There is a next page, after `cursor`. */
    int32_t team_count, longest_count;
    struct dg_board_team teams[DG_BOARD_ROWS_MAX];
    struct dg_board_longest longest[DG_BOARD_ROWS_MAX];
};

#endif
