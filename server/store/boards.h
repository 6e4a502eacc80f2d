/* Reads the leaderboards. */
#ifndef DG_SERVER_STORE_BOARDS_H
#define DG_SERVER_STORE_BOARDS_H

#include "proto/ticket.h"
#include "server/store/board_keys.h"

enum { BOARD_ROWS_DEFAULT = 10, BOARD_ROWS_MAX = 100, BOARD_PARKS_MAX = 32 };

/* All zero asks for the top of the first game's main board, for all parks and all time. */
struct board_query {
    int32_t game;                    /* It must exist. */
    char park[DG_PLACE_NAME_BYTES];  /* In any letter case; empty for all. */
    char board[DG_BOARD_NAME_BYTES]; /* Empty for the main one. */
    int32_t period;                  /* enum dg_period */
    int64_t unix_ms;                 /* Any time within the period. */
    int32_t limit;                   /* 0 for the default. */
    int64_t after;                   /* A rank. */
    /* An account, or else a name, whose own ranks are wanted. */
    char account[DG_TICKET_CLAIM_BYTES], name[DG_NAME_BYTES];
    bool is_around;     /* The rows about those ranks, in place of the ones that follow `after`. */
    bool with_accounts; /* And with private matches' ids. */
};

struct board_match {
    char id[DG_MATCH_ID_BYTES]; /* Empty for a private match, since its id opens its replay. */
    char park[DG_PLACE_NAME_BYTES];
    int64_t ended_ms;
    char reason[16];
};

/* A team's best match. */
struct board_team {
    int64_t rank;
    struct board_match match;
    int32_t team_score, turns;
    int32_t name_count;
    char names[DG_SEATS_MAX][DG_NAME_BYTES]; /* Highest scorer first. */
    int32_t namesake_count, account_count;   /* Each is 0, or as many as the names. */
    int32_t namesakes[DG_SEATS_MAX];
    char accounts[DG_SEATS_MAX][DG_TICKET_CLAIM_BYTES];
};

/* A person's longest success. */
struct board_longest {
    int64_t rank;
    struct board_match match;
    char name[DG_NAME_BYTES], account[DG_TICKET_CLAIM_BYTES];
    double distance_ft;
    int32_t turn, namesake;
};

/* Each list is sorted best first, and a tie goes to the earlier match. */
struct boards {
    int32_t game, period;
    char park[DG_PLACE_NAME_BYTES], board[DG_BOARD_NAME_BYTES];
    int64_t from_ms, until_ms; /* 0 for all time. */
    int64_t team_total, longest_total;
    int64_t team_rank, longest_rank; /* Of whoever was asked about, or 0. */
    int64_t cursor;
    bool more;
    int32_t nodes_silent; /* For the cluster to fill in. */
    int32_t park_count, team_count, longest_count;
    char parks[BOARD_PARKS_MAX][DG_PLACE_NAME_BYTES]; /* Those with a match on this board. */
    struct board_team teams[BOARD_ROWS_MAX];
    struct board_longest longest[BOARD_ROWS_MAX];
};

extern const struct dg_schema boards_schema, board_team_schema, board_longest_schema;

/* Checks a query from outside. `date` is empty, or a day that takes the place of `unix_ms`. */
bool board_query_finish(struct board_query *query, const char *date, struct dg_problem *problem);

struct database;
/* The caller frees the result. */
struct boards *boards_read(struct database *database, const struct board_query *query);

#endif
