#include "server/store/boards.h"

#include "proto/games.h"
#include "proto/text.h"
#include "server/base/assertion.h"
#include "server/store/database.h"
#include "server/store/player_rows.h"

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
static const struct dg_field park_fields[] = {{.kind = DG_KIND_TEXT, .size = DG_PLACE_NAME_BYTES}};
static const struct dg_schema park_schema = {DG_SCHEMA("park name", park_fields)};

static const struct dg_field team_fields[] = {
    {DG_OBJECT(struct board_team, match, "of", match_schema), .flags = DG_INLINE},
    {DG_INT(struct board_team, team_score, "team_score", 0, INT32_MAX), .doc = "At the end."},
    {DG_INT(struct board_team, turns, "turns", 0, INT32_MAX), .doc = "Turns played."},
    {DG_LIST(struct board_team, names, name_count, "players", name_schema, 0),
     .doc = "Names, highest scorer first."},
    {DG_LIST(struct board_team, namesakes, namesake_count, "namesakes", namesake_schema, 0),
     .flags = DG_QUIET, .doc = "Each name's `namesake`, or 0. Absent if all are 0."},
};
static const struct dg_schema team_schema = {DG_SCHEMA("team", team_fields)};

static const struct dg_field longest_fields[] = {
    {DG_OBJECT(struct board_longest, match, "of", match_schema), .flags = DG_INLINE},
    {DG_TEXT(struct board_longest, name, "name"), .doc = "The player."},
    {DG_DECIMAL(struct board_longest, distance_ft, "distance_ft", 2, 0, 1e9), .doc = "How far."},
    {DG_INT(struct board_longest, turn, "turn", 0, INT32_MAX), .doc = "The turn's number."},
    {DG_INT(struct board_longest, namesake, "namesake", 0, INT32_MAX), .flags = DG_QUIET,
     .doc = "Show it after the name."},
};
static const struct dg_schema longest_schema = {DG_SCHEMA("longest", longest_fields)};

static const struct dg_field boards_fields[] = {
    {DG_MEMBER(struct boards, game, "game", DG_KIND_ENUM), .name_of = dg_game_name,
     .doc = "The game."},
    {DG_TEXT(struct boards, park, "park"), .doc = "Empty for all parks together."},
    {DG_LIST(struct boards, parks, park_count, "parks", park_schema, 0),
     .doc = "Parks with a ranked match of this game."},
    {DG_LIST(struct boards, teams, team_count, "teams", team_schema, 0),
     .doc = "The best team scores."},
    {DG_LIST(struct boards, longest, longest_count, "longest", longest_schema, 0),
     .doc = "The longest successes; one for each player in a match."},
    {DG_INT(struct boards, nodes_silent, "nodes_silent", 0, INT32_MAX),
     .doc = "Nodes that are not heard, whose newest matches may be missing."},
};
const struct dg_schema boards_schema = {DG_SCHEMA("leaderboard", boards_fields)};

#define BOARD_MATCH "SELECT iif(m.public, m.id, ''), m.park, m.ended_ms, m.reason, "
#define TEAMS(where)                                                                               \
    BOARD_MATCH "team_score, turns, first_event FROM matches m WHERE ranked AND turns > 0"         \
                " AND game = ?2 " where " ORDER BY team_score DESC, ended_ms, id LIMIT ?1"
#define LONGEST(where)                                                                             \
    BOARD_MATCH "distance_ft, turn, players.* FROM longest l"                                      \
                " CROSS JOIN players USING (match, player)"                                        \
                " CROSS JOIN matches m ON m.first_event = l.match WHERE l.game = ?2 " where        \
                " ORDER BY distance_ft DESC, l.ended_ms, m.id, player LIMIT ?1"

static void read_board_match(sqlite3_stmt *row, struct board_match *match) {
    DATABASE_COPY_TEXT(row, 0, match->id);
    DATABASE_COPY_TEXT(row, 1, match->park);
    match->ended_ms = sqlite3_column_int64(row, 2);
    DATABASE_COPY_TEXT(row, 3, match->reason);
}

static void read_team(struct database *database, sqlite3_stmt *row, struct board_team *team) {
    read_board_match(row, &team->match);
    team->team_score = sqlite3_column_int(row, 4);
    team->turns = sqlite3_column_int(row, 5);
    sqlite3_stmt *players = database_query(
        database, "SELECT * FROM players WHERE match = ? ORDER BY score DESC, player LIMIT ?",
        SQL_VALUES(SQL_INT(sqlite3_column_int64(row, 6)), SQL_INT(DG_SEATS_MAX)));
    bool has_namesake = false;
    for (struct stored_player player; database_row(database, players); team->name_count++) {
        player_row_read(players, 0, &player);
        DG_TEXT_COPY(team->names[team->name_count], player.name);
        team->namesakes[team->name_count] = player.namesake;
        has_namesake |= player.namesake != 0;
    }
    if (has_namesake) team->namesake_count = team->name_count;
}

static void read_longest(sqlite3_stmt *row, struct board_longest *longest) {
    read_board_match(row, &longest->match);
    longest->distance_ft = sqlite3_column_double(row, 4);
    longest->turn = sqlite3_column_int(row, 5);
    struct stored_player player;
    player_row_read(row, 6, &player);
    DG_TEXT_COPY(longest->name, player.name);
    longest->namesake = player.namesake;
}

/* One seek for each park, where SELECT DISTINCT would read every match. */
static void read_parks(struct database *database, struct boards *boards) {
    char park[DG_PLACE_NAME_BYTES] = "";
    for (;;) {
        sqlite3_stmt *row =
            database_query(database,
                           "SELECT park FROM matches WHERE ranked AND turns > 0"
                           " AND game = ? AND park > ? ORDER BY park LIMIT 1",
                           SQL_VALUES(SQL_TEXT(dg_game(boards->game)->name), SQL_TEXT(park)));
        if (boards->park_count == BOARD_PARKS_MAX || !database_row(database, row)) return;
        DATABASE_COPY_TEXT(row, 0, park);
        DG_TEXT_COPY(boards->parks[boards->park_count], park);
        boards->park_count++;
        if (dg_text_equal_caseless(boards->park, park)) DG_TEXT_COPY(boards->park, park);
    }
}

void boards_read(struct database *database, int32_t game, const char *park, struct boards *boards) {
    assert(dg_game(game));
    *boards = (struct boards){.game = game};
    DG_TEXT_COPY(boards->park, park);
    dg_text_make_printable(boards->park);
    read_parks(database, boards);
    const struct sql_value *values =
        SQL_VALUES(SQL_INT(BOARD_ROWS_MAX), SQL_TEXT(dg_game(game)->name), SQL_TEXT(boards->park));
    sqlite3_stmt *row =
        database_query(database, park[0] ? TEAMS("AND park = ?3") : TEAMS(""), values);
    while (database_row(database, row)) {
        read_team(database, row, &boards->teams[boards->team_count++]);
    }
    row = database_query(database, park[0] ? LONGEST("AND l.park = ?3") : LONGEST(""), values);
    while (database_row(database, row))
        read_longest(row, &boards->longest[boards->longest_count++]);
}
