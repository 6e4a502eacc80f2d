#include "server/store/boards.h"

#include "proto/games.h"
#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/store/board_cards.h"
#include "server/store/board_rows.h"

static const struct dg_field match_fields[] = {
    {DG_TEXT(struct board_match, id, "match"), .flags = DG_QUIET, .doc = "Absent if private."},
    {DG_TEXT(struct board_match, park, "park"), .doc = "Where it was played."},
    {DG_INT(struct board_match, ended_ms, "ended_ms", 0, DG_INT_MAX), .doc = "Unix time."},
    {DG_TEXT(struct board_match, reason, "reason"), .doc = "Why it ended."},
};
static const struct dg_schema match_schema = {DG_SCHEMA("board match", match_fields)};

static const struct dg_field name_fields[] = {{.kind = DG_KIND_TEXT, .size = DG_NAME_BYTES}};
static const struct dg_schema name_schema = {DG_SCHEMA("name", name_fields)};
static const struct dg_field namesake_fields[] = {
    {.kind = DG_KIND_INT, .size = sizeof(int32_t), .max = INT32_MAX}};
static const struct dg_schema namesake_schema = {DG_SCHEMA("namesake", namesake_fields)};
static const struct dg_field account_fields[] = {
    {.kind = DG_KIND_TEXT, .size = DG_TICKET_CLAIM_BYTES}};
static const struct dg_schema account_schema = {DG_SCHEMA("account", account_fields)};
static const struct dg_field park_fields[] = {{.kind = DG_KIND_TEXT, .size = DG_PLACE_NAME_BYTES}};
static const struct dg_schema park_schema = {DG_SCHEMA("park name", park_fields)};

static const struct dg_field team_fields[] = {
    {DG_INT(struct board_team, rank, "rank", 1, DG_INT_MAX), .doc = "From 1."},
    {DG_OBJECT(struct board_team, match, "of", match_schema), .flags = DG_INLINE},
    {DG_INT(struct board_team, team_score, "team_score", 0, INT32_MAX), .doc = "At the end."},
    {DG_INT(struct board_team, turns, "turns", 0, INT32_MAX), .doc = "Turns played."},
    {DG_LIST(struct board_team, names, name_count, "players", name_schema, 0),
     .doc = "Names, highest scorer first."},
    {DG_LIST(struct board_team, namesakes, namesake_count, "namesakes", namesake_schema, 0),
     .flags = DG_QUIET, .doc = "Each name's `namesake`, or 0. Absent if all are 0."},
    {DG_LIST(struct board_team, accounts, account_count, "accounts", account_schema, 0),
     .flags = DG_QUIET, .doc = "Each name's account, or empty. On the admin port only."},
};
const struct dg_schema board_team_schema = {DG_SCHEMA("team", team_fields)};

static const struct dg_field longest_fields[] = {
    {DG_INT(struct board_longest, rank, "rank", 1, DG_INT_MAX), .doc = "From 1."},
    {DG_OBJECT(struct board_longest, match, "of", match_schema), .flags = DG_INLINE},
    {DG_TEXT(struct board_longest, name, "name"), .doc = "The player."},
    {DG_DECIMAL(struct board_longest, distance_ft, "distance_ft", 2, 0, 1e9), .doc = "How far."},
    {DG_INT(struct board_longest, turn, "turn", 0, INT32_MAX), .doc = "The turn's number."},
    {DG_INT(struct board_longest, namesake, "namesake", 0, INT32_MAX), .flags = DG_QUIET,
     .doc = "Show it after the name."},
    {DG_TEXT(struct board_longest, account, "account"), .flags = DG_QUIET,
     .doc = "On the admin port only."},
};
const struct dg_schema board_longest_schema = {DG_SCHEMA("longest", longest_fields)};

static const struct dg_field boards_fields[] = {
    {DG_MEMBER(struct boards, game, "game", DG_KIND_ENUM), .name_of = dg_game_name,
     .doc = "The game."},
    {DG_TEXT(struct boards, park, "park"), .doc = "Empty for all parks together."},
    {DG_LIST(struct boards, parks, park_count, "parks", park_schema, 0),
     .doc = "Parks with a match of this game on this board."},
    {DG_LIST(struct boards, teams, team_count, "teams", board_team_schema, 0),
     .doc = "Each team's best score."},
    {DG_LIST(struct boards, longest, longest_count, "longest", board_longest_schema, 0),
     .doc = "Each player's longest success."},
    {DG_INT(struct boards, nodes_silent, "nodes_silent", 0, INT32_MAX),
     .doc = "Nodes that are not heard, whose newest matches may be missing."},
    {DG_TEXT(struct boards, board, "board"), .doc = "Empty for the main board."},
    {DG_ENUM(struct boards, period, "period", dg_period_names), .doc = "In UTC."},
    {DG_INT(struct boards, from_ms, "from_ms", 0, DG_INT_MAX), .flags = DG_QUIET,
     .doc = "When the period begins. Absent for all time."},
    {DG_INT(struct boards, until_ms, "until_ms", 0, DG_INT_MAX), .flags = DG_QUIET,
     .doc = "When the next one begins."},
    {DG_INT(struct boards, team_total, "team_total", 0, DG_INT_MAX), .doc = "Teams with a rank."},
    {DG_INT(struct boards, longest_total, "longest_total", 0, DG_INT_MAX),
     .doc = "Players with a rank."},
    {DG_INT(struct boards, team_rank, "team_rank", 0, DG_INT_MAX), .flags = DG_QUIET,
     .doc = "With `around`: the rank of the account's best team, if it has one."},
    {DG_INT(struct boards, longest_rank, "longest_rank", 0, DG_INT_MAX), .flags = DG_QUIET,
     .doc = "With `around`: the account's rank in `longest`, if it has one."},
    {DG_INT(struct boards, cursor, "cursor", 0, DG_INT_MAX),
     .doc = "The last rank given, which is the next page's `after`."},
    {DG_BOOL(struct boards, more, "more"), .doc = "Whether either list goes on past `cursor`."},
};
const struct dg_schema boards_schema = {DG_SCHEMA("leaderboard", boards_fields)};

/* One seek for each park, where SELECT DISTINCT would read every match. */
static void read_parks(struct database *database, struct boards *boards) {
    char park[DG_PLACE_NAME_BYTES] = "";
    for (;;) {
        sqlite3_stmt *row =
            database_query(database,
                           "SELECT park FROM matches WHERE ranked AND turns > 0"
                           " AND board = ? AND game = ? AND park > ? ORDER BY park LIMIT 1",
                           SQL_VALUES(SQL_TEXT(boards->board), SQL_TEXT(dg_game_name(boards->game)),
                                      SQL_TEXT(park)));
        if (boards->park_count == BOARD_PARKS_MAX || !database_row(database, row)) return;
        DATABASE_COPY_TEXT(row, 0, park);
        DG_TEXT_COPY(boards->parks[boards->park_count], park);
        boards->park_count++;
        if (dg_text_equal_caseless(boards->park, park)) DG_TEXT_COPY(boards->park, park);
    }
}

static int64_t own_rank(struct database *database, const struct board_query *query,
                        const struct boards *boards, enum board_kind kind, struct ranking ranking) {
    if (!query->account[0] && !query->name[0]) return 0;
    struct board_place place;
    bool has_row =
        board_rows_find_place(database, board_person(query->account, query->name), kind,
                              board_scope(boards->board, dg_game_name(boards->game), ""), ranking,
                              board_span_of((enum dg_period)query->period, query->unix_ms), &place);
    return has_row ? ranking_count(database, ranking, &place) : 0;
}

static void read_list(struct database *database, const struct board_query *query,
                      enum board_kind kind, struct boards *boards) {
    struct ranking ranking =
        board_ranking(board_scope(boards->board, dg_game_name(boards->game), boards->park), kind,
                      (enum dg_period)query->period, query->unix_ms);
    int64_t total = ranking_count(database, ranking, NULL);
    int64_t own = own_rank(database, query, boards, kind, ranking), rank = query->after;
    *(kind == BOARD_TEAMS ? &boards->team_total : &boards->longest_total) = total;
    *(kind == BOARD_TEAMS ? &boards->team_rank : &boards->longest_rank) = own;
    int32_t limit = query->limit ? query->limit : BOARD_ROWS_DEFAULT;
    if (query->is_around) {
        if (!own) return;
        rank = own - 1 - limit / 2;
        if (rank > total - limit) rank = total - limit;
        if (rank < 0) rank = 0;
    }
    sqlite3_stmt *rows = ranking_page(database, ranking, rank, limit);
    while (database_row(database, rows)) {
        if (++rank > boards->cursor) boards->cursor = rank;
        if (kind == BOARD_TEAMS) {
            struct board_team *team = &boards->teams[boards->team_count++];
            team->rank = rank;
            board_card_read_team(rows, query->with_accounts, team);
        } else {
            struct board_longest *longest = &boards->longest[boards->longest_count++];
            longest->rank = rank;
            board_card_read_longest(rows, query->with_accounts, longest);
        }
    }
}

bool board_query_finish(struct board_query *query, const char *date, struct dg_problem *problem) {
    if (query->is_around && query->after)
        return dg_problem_set(problem, "around: cannot go with after");
    if (!date[0]) return true;
    if (query->period == DG_PERIOD_ALL)
        return dg_problem_set(problem, "date: needs a period of day, week or month");
    return board_parse_date(date, &query->unix_ms, problem);
}

struct boards *boards_read(struct database *database, const struct board_query *query) {
    assert(dg_game(query->game) && query->limit >= 0 && query->limit <= BOARD_ROWS_MAX);
    struct boards *boards = must_allocate(sizeof *boards);
    boards->game = query->game;
    boards->period = query->period;
    boards->cursor = query->is_around ? 0 : query->after;
    DG_TEXT_COPY(boards->board, query->board);
    DG_TEXT_COPY(boards->park, query->park);
    dg_text_make_printable(boards->board);
    dg_text_make_printable(boards->park);
    if (query->period != DG_PERIOD_ALL) {
        struct board_span span = board_span_of((enum dg_period)query->period, query->unix_ms);
        boards->from_ms = span.from_ms;
        boards->until_ms = span.until_ms;
    }
    read_parks(database, boards);
    read_list(database, query, BOARD_TEAMS, boards);
    read_list(database, query, BOARD_LONGEST, boards);
    boards->more = boards->cursor < boards->team_total || boards->cursor < boards->longest_total;
    return boards;
}
