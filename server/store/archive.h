/* Reads matches and leaderboards, on the caller's thread and within the caller's transaction. */
#ifndef DG_SERVER_STORE_ARCHIVE_H
#define DG_SERVER_STORE_ARCHIVE_H

#include "server/store/boards.h"
#include "server/store/chain.h"

enum { ARCHIVE_WORD_BYTES = 33 };

struct archive_match {
    char id[DG_MATCH_ID_BYTES];
    int32_t game;
    char park[DG_PLACE_NAME_BYTES];
    struct dg_rules rules;
    int64_t room, first_event, started_ms;
    bool is_public, ranked, load, client_judged;
    /* These are 0 or empty while it runs. */
    int64_t finish, last_event, ended_ms;
    char reason[ARCHIVE_WORD_BYTES];
    int32_t team_score, turns;
};

struct archive_player {
    int32_t id;
    char name[DG_NAME_BYTES], data[DG_DATA_BYTES], account[STORE_ACCOUNT_BYTES];
    int32_t score, turns, successes;
    double longest_ft;
    bool left;
};

/* What archive_next_match reads. */
#define ARCHIVE_SELECT                                                                             \
    "SELECT id, game, park, rules, room, first_event, started_ms, public, ranked, load,"           \
    " client_judged, finish, last_event, ended_ms, reason, team_score, turns FROM matches "

bool archive_next_match(struct database *database, sqlite3_stmt *rows, struct archive_match *match);

/* A finished match's players, in joining order. */
sqlite3_stmt *archive_players(struct database *database, const struct archive_match *match);
bool archive_next_player(struct database *database, sqlite3_stmt *rows,
                         struct archive_player *player);

/* The id of its last event; for a running match, the last so far. */
int64_t archive_last_event(struct database *database, const struct archive_match *match);
/* Fails the database, and returns false. */
bool archive_lacks_events(struct database *database, const struct archive_match *match);

/* `park` is in any letter case, or empty for all. */
void archive_boards(struct database *database, int32_t game, const char *park,
                    struct boards *boards);

#endif
