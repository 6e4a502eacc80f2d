/* Reads the leaderboards. */
#ifndef DG_SERVER_STORE_BOARDS_H
#define DG_SERVER_STORE_BOARDS_H

#include "dinger/match.h"
#include "proto/schema.h"

enum { BOARD_ROWS_MAX = 10, BOARD_PARKS_MAX = 32, BOARDS_JSON_BYTES_MAX = 32768 };

struct board_match {
    char id[DG_MATCH_ID_BYTES]; /* Empty for a private match, since its id opens its replay. */
    char park[DG_PLACE_NAME_BYTES];
    int64_t ended_ms;
    char reason[16];
};

struct board_team {
    struct board_match match;
    int32_t team_score, turns;
    int32_t name_count;
    char names[DG_SEATS_MAX][DG_NAME_BYTES]; /* Highest scorer first. */
    int32_t namesake_count;                  /* 0, or as many as the names. */
    int32_t namesakes[DG_SEATS_MAX];
};

/* One player's longest success in one match. */
struct board_longest {
    struct board_match match;
    char name[DG_NAME_BYTES];
    double distance_ft;
    int32_t turn, namesake;
};

/* Each board is sorted best first, and a tie goes to the earlier match. */
struct boards {
    int32_t game;
    char park[DG_PLACE_NAME_BYTES]; /* Empty for all parks together. */
    int32_t park_count, team_count, longest_count;
    char parks[BOARD_PARKS_MAX][DG_PLACE_NAME_BYTES]; /* Those with a ranked match of this game. */
    struct board_team teams[BOARD_ROWS_MAX];
    struct board_longest longest[BOARD_ROWS_MAX];
    int32_t nodes_silent; /* For the cluster to fill in. */
};

extern const struct dg_schema boards_schema;

struct database;
/* `game` must exist. `park` is in any letter case, or empty for all. */
void boards_read(struct database *database, int32_t game, const char *park, struct boards *boards);

#endif
