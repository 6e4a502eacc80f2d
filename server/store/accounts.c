#include "server/store/accounts.h"

#include "proto/games.h"
#include "server/store/database.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 1 << 20 };

struct account_game {
    int32_t game;
    int64_t matches, turns, successes, score, ranked_turns, perfects;
    bool has_team, has_longest;
    struct board_team team;
    struct board_longest longest;
};

static const struct dg_field game_fields[] = {
    {DG_MEMBER(struct account_game, game, "game", DG_KIND_ENUM), .name_of = dg_game_name},
    {DG_INT(struct account_game, matches, "matches", 0, DG_INT_MAX), .doc = "Ranked or not."},
    {DG_INT(struct account_game, turns, "turns", 0, DG_INT_MAX), .doc = "In those matches."},
    {DG_INT(struct account_game, successes, "successes", 0, DG_INT_MAX), .doc = "In those turns."},
    {DG_INT(struct account_game, score, "score", 0, DG_INT_MAX), .doc = "Its own points."},
    {DG_INT(struct account_game, ranked_turns, "ranked_turns", 0, DG_INT_MAX),
     .doc = "Its turns in ranked matches."},
    {DG_INT(struct account_game, perfects, "perfects", 0, DG_INT_MAX),
     .doc = "How many of those were perfect swings."},
    {DG_OBJECT(struct account_game, team, "team", board_team_schema),
     DG_IF(struct account_game, has_team), .doc = "Its best team's row on the main board."},
    {DG_OBJECT(struct account_game, longest, "longest", board_longest_schema),
     DG_IF(struct account_game, has_longest), .doc = "Its own row there."},
};
const struct dg_schema account_game_schema = {DG_SCHEMA("account game", game_fields)};

struct account_share {
    char account[DG_TICKET_CLAIM_BYTES], game[STORED_NAME_BYTES];
    int64_t ranked_turns, perfects;
    double share;
};

static const struct dg_field share_fields[] = {
    {DG_TEXT(struct account_share, account, "account")},
    {DG_TEXT(struct account_share, game, "game")},
    {DG_INT(struct account_share, ranked_turns, "ranked_turns", 0, DG_INT_MAX)},
    {DG_INT(struct account_share, perfects, "perfects", 0, DG_INT_MAX)},
    {DG_DECIMAL(struct account_share, share, "share", 4, 0, 1)},
};
const struct dg_schema account_share_schema = {DG_SCHEMA("account share", share_fields)};
static const struct dg_schema account_only_schema = {"account", share_fields, 1};

static bool read_game(struct database *database, struct board_query *query,
                      struct account_game *totals) {
    sqlite3_stmt *row = database_query(
        database,
        "SELECT matches, turns, successes, score, ranked_turns, perfects"
        " FROM account_totals WHERE person = ? AND game = ?",
        SQL_VALUES(SQL_INT(board_person(query->account, "")), SQL_TEXT(dg_game_name(query->game))));
    if (!database_row(database, row)) return false;
    struct boards *boards = boards_read(database, query);
    *totals = (struct account_game){query->game,
                                    sqlite3_column_int64(row, 0),
                                    sqlite3_column_int64(row, 1),
                                    sqlite3_column_int64(row, 2),
                                    sqlite3_column_int64(row, 3),
                                    sqlite3_column_int64(row, 4),
                                    sqlite3_column_int64(row, 5),
                                    boards->team_count,
                                    boards->longest_count,
                                    boards->teams[0],
                                    boards->longest[0]};
    free(boards);
    return true;
}

static void put_games(struct database *database, struct board_query *query, FILE *out) {
    fputs(",\"games\":[", out);
    struct account_game totals;
    for (int count = 0; dg_game(query->game); query->game++) {
        if (!read_game(database, query, &totals)) continue;
        if (count++) fputc(',', out);
        reader_begin_json(&account_game_schema, &totals, query->game, out);
        fputc('}', out);
    }
    fputc(']', out);
}

/* The cursor is a time, which means the same on every node. So a page never ends between two
 * matches that ended in the same millisecond. */
static void put_matches(struct database *database, int64_t person, int64_t before_ms, int32_t limit,
                        FILE *out) {
    store_rows *rows =
        reader_matches(database, MATCHES_OF_PERSON, person, before_ms ? before_ms : INT64_MAX);
    struct stored_match match;
    bool more;
    fputs(",\"matches\":[", out);
    for (int32_t count = 0; (more = reader_next_match(database, rows, &match)); count++) {
        if (count && (count >= limit || ftell(out) > PAGE_BYTES) && match.ended_ms != before_ms)
            break;
        if (count) fputc(',', out);
        reader_begin_summary(database, &match, true, out);
        fputc('}', out);
        before_ms = match.ended_ms;
    }
    fprintf(out, "],\"cursor\":%" PRId64 ",\"more\":%s", before_ms, more ? "true" : "false");
}

bool accounts_begin_one(struct database *database, const char *account, int64_t before_ms,
                        int32_t limit, FILE *out) {
    int64_t person = board_person(account, "");
    if (!database_number(database, "SELECT 1 FROM account_totals WHERE person = ?",
                         SQL_VALUES(SQL_INT(person))))
        return false;
    struct board_query query = {.limit = 1, .is_around = true, .with_accounts = true};
    struct account_share head;
    snprintf(query.account, sizeof query.account, "%s", account);
    memcpy(head.account, query.account, sizeof head.account);
    reader_begin_json(&account_only_schema, &head, 0, out);
    put_games(database, &query, out);
    put_matches(database, person, before_ms, limit, out);
    return true;
}

void accounts_begin_most_perfect(struct database *database, int64_t after, int32_t limit,
                                 FILE *out) {
    /* The condition and the order are those of the index totals_by_share. */
    sqlite3_stmt *row = database_query(
        database,
        "SELECT account, game, ranked_turns, perfects, 1.0 * perfects / ranked_turns"
        " FROM account_totals WHERE ranked_turns >= 100 AND perfects > 0 ORDER BY"
        " 1.0 * perfects / ranked_turns DESC, ranked_turns DESC, account, game LIMIT -1 OFFSET ?",
        SQL_VALUES(SQL_INT(after)));
    bool more;
    fputs("{\"accounts\":[", out);
    for (int32_t count = 0; (more = database_row(database, row)) && count < limit;
         count++, after++) {
        struct account_share share = {.ranked_turns = sqlite3_column_int64(row, 2),
                                      .perfects = sqlite3_column_int64(row, 3),
                                      .share = sqlite3_column_double(row, 4)};
        DATABASE_COPY_TEXT(row, 0, share.account);
        DATABASE_COPY_TEXT(row, 1, share.game);
        if (count) fputc(',', out);
        reader_begin_json(&account_share_schema, &share, 0, out);
        fputc('}', out);
    }
    fprintf(out, "],\"cursor\":%" PRId64 ",\"more\":%s", after, more ? "true" : "false");
}
