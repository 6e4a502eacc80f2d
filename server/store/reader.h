/* Reads a data folder, whether or not a server is running on it. This is the only header of the
 * store that the `dinger` command uses, and nothing that it declares needs the store's writer.
 *
 * Every call blocks, so the server's loop goes through history.h instead. A database is for one
 * thread at a time. After an error, reads find nothing until reader_end has reported it. */
#ifndef DG_SERVER_STORE_READER_H
#define DG_SERVER_STORE_READER_H

#include "proto/messages.h"
#include "server/store/boards.h"
#include "server/store/player_rows.h"
#include "server/store/sync_marker.h"

#include <stdio.h>

/* How many matches a list has unless more are asked for. */
enum { HISTORY_ROWS_DEFAULT = 20 };

/* Opens any format up to this release's, and changes nothing. It needs no right to write, and takes
 * no lock that would hold up a server. The caller closes the result, which is NULL on failure. */
struct database *reader_open(const char *folder, struct dg_problem *problem);
void reader_close(struct database *database);
const char *reader_path(const struct database *database);
/* All reads from here to reader_end see the same moment. Keep that short, because a server cannot
 * empty its write-ahead log meanwhile. */
void reader_begin(struct database *database);
/* Ends all reads, whether or not reader_begin was called. Returns false if any of them failed. */
bool reader_end(struct database *database, struct dg_problem *problem);

/* Copies the database into the empty file at `path`. The file keeps its mode, and is not synced. */
bool reader_back_up(struct database *database, const char *path, struct dg_problem *problem);
/* Calls `report` for each case of damage that a server recorded when it started, and for each
 * live room whose snapshot is damaged. */
void reader_list_damage(struct database *database,
                        void (*report)(void *context, const struct dg_problem *damage),
                        void *context);

/* As boards_read, but for any format. After it, a reader of format 1 is good only for closing. */
struct boards *reader_boards(struct database *database, const struct board_query *query);
/* After reader_boards. False while a server has yet to finish catching up, a ban or its lifting. */
bool reader_boards_are_complete(struct database *database);

enum { STORED_NAME_BYTES = 33, READER_JSON_BYTES_MAX = 32768 };

struct stored_match {
    char id[DG_MATCH_ID_BYTES];
    int32_t game;
    char park[DG_PLACE_NAME_BYTES];
    struct dg_rules rules;
    const uint8_t *rules_bytes; /* As they are stored. They last until the next match is read. */
    size_t rules_length;
    int64_t room, started_ms;
    int64_t first_event; /* Negative for another node's match, whose events are not here. */
    bool is_public, ranked, load, client_judged;
    char unranked[STORED_NAME_BYTES]; /* Why it is not ranked, or empty. */
    char board[DG_BOARD_NAME_BYTES];  /* Empty for the main one. */
    char node[3], room_id[DG_ROOM_ID_BYTES], room_data[DG_DATA_BYTES];
    /* These are 0 or empty while it runs. */
    int64_t finish, last_event, ended_ms;
    char reason[STORED_NAME_BYTES];
    int32_t team_score, turns;
};
extern const struct dg_schema stored_match_schema; /* A summary, without its players. */

enum match_filter {
    MATCH_BEFORE,      /* Our newest that began before event `a`; a load test's only if `b` is 1. */
    MATCHES_BETWEEN,   /* Those that began after event `a` and by event `b`, oldest first. */
    MATCHES_RECENT,    /* The newest `b` finished public ones. */
    MATCHES_FINISHED,  /* The first `b` whose `finish` is above `a`, without load tests. */
    MATCHES_OF_PERSON, /* Those of board_person `a` that ended before `b`, newest first. */
};

store_rows *reader_matches(struct database *database, enum match_filter filter, int64_t a,
                           int64_t b);
/* `id` is in any letter case. A prefix gives up to two matches, to show if it is ambiguous. */
store_rows *reader_matches_by_id(struct database *database, const char *id, bool is_prefix);
bool reader_next_match(struct database *database, store_rows *rows, struct stored_match *match);
/* A finished match's players, in joining order. */
store_rows *reader_players(struct database *database, const struct stored_match *match);
bool reader_next_player(struct database *database, store_rows *rows, struct stored_player *player);

/* The highest id of any event, or 0. */
int64_t reader_newest_event(struct database *database);
/* The id of a match's last event; for a running match, the last so far. */
int64_t reader_last_event(struct database *database, const struct stored_match *match);
/* Fails the database because some of the match's events are missing, and returns false. */
bool reader_fail_missing_events(struct database *database, const struct stored_match *match);

/* Each writes a JSON object without its closing brace, so that the caller can add members. The
 * first is for values of up to READER_JSON_BYTES_MAX. */
void reader_begin_json(const struct dg_schema *schema, const void *value, int32_t game, FILE *out);
void reader_begin_boards(const struct boards *boards, FILE *out);
void reader_begin_summary(struct database *database, const struct stored_match *match,
                          bool with_accounts, FILE *out);

#endif
