#include "server/store/archive.h"

#include "proto/binary.h"
#include "proto/messages.h"
#include "proto/text.h"
#include "server/store/commit_log.h"

#include <string.h>

static bool read_rules(sqlite3_stmt *row, struct archive_match *match, struct dg_problem *problem) {
    char name[ARCHIVE_WORD_BYTES];
    DATABASE_COPY_TEXT(row, 1, name);
    while (dg_game(match->game) && strcmp(dg_game(match->game)->name, name) != 0) match->game++;
    if (!dg_game(match->game)) return dg_problem_set(problem, "no game is called %s", name);
    const uint8_t *bytes = sqlite3_column_blob(row, 3);
    return dg_binary_read(&dg_rules_schema, &match->rules, match->game, bytes,
                          (size_t)sqlite3_column_bytes(row, 3), problem);
}

bool archive_next_match(struct database *database, sqlite3_stmt *rows,
                        struct archive_match *match) {
    if (!database_row(database, rows)) return false;
    *match = (struct archive_match){
        .room = sqlite3_column_int64(rows, 4),
        .first_event = sqlite3_column_int64(rows, 5),
        .started_ms = sqlite3_column_int64(rows, 6),
        .is_public = sqlite3_column_int(rows, 7),
        .ranked = sqlite3_column_int(rows, 8),
        .load = sqlite3_column_int(rows, 9),
        .client_judged = sqlite3_column_int(rows, 10),
        .finish = sqlite3_column_int64(rows, 11),
        .last_event = sqlite3_column_int64(rows, 12),
        .ended_ms = sqlite3_column_int64(rows, 13),
        .team_score = sqlite3_column_int(rows, 15),
        .turns = sqlite3_column_int(rows, 16),
    };
    DATABASE_COPY_TEXT(rows, 0, match->id);
    DATABASE_COPY_TEXT(rows, 2, match->park);
    DATABASE_COPY_TEXT(rows, 14, match->reason);
    struct dg_problem problem;
    return read_rules(rows, match, &problem) || database_fail(database, &problem);
}

sqlite3_stmt *archive_players(struct database *database, const struct archive_match *match) {
    return database_query(database,
                          "SELECT player, name, data, account, score, turns, successes, longest_ft,"
                          " left_early FROM players WHERE match = ? ORDER BY player",
                          SQL_VALUES(SQL_INT(match->first_event)));
}

bool archive_next_player(struct database *database, sqlite3_stmt *rows,
                         struct archive_player *player) {
    if (!database_row(database, rows)) return false;
    *player = (struct archive_player){
        .id = sqlite3_column_int(rows, 0),
        .score = sqlite3_column_int(rows, 4),
        .turns = sqlite3_column_int(rows, 5),
        .successes = sqlite3_column_int(rows, 6),
        .longest_ft = sqlite3_column_double(rows, 7),
        .left = sqlite3_column_int(rows, 8),
    };
    DATABASE_COPY_TEXT(rows, 1, player->name);
    /* The game's own string, which is passed on as it came. */
    const char *data = (const char *)sqlite3_column_text(rows, 2);
    DG_TEXT_COPY(player->data, data ? data : "");
    DATABASE_COPY_TEXT(rows, 3, player->account);
    return true;
}

/* journal.c says why it is in one of these two places. */
static int64_t last_event_of_room(struct database *database, int64_t room) {
    return database_number(database,
                           "SELECT ifnull((SELECT id FROM events WHERE room = ?1"
                           " AND id > (SELECT max(id) FROM events) - ?2 ORDER BY id DESC LIMIT 1),"
                           " (SELECT last_event FROM rooms WHERE id = ?1))",
                           SQL_VALUES(SQL_INT(room), SQL_INT(JOURNAL_TAIL_EVENTS)));
}

int64_t archive_last_event(struct database *database, const struct archive_match *match) {
    return match->finish ? match->last_event : last_event_of_room(database, match->room);
}

bool archive_lacks_events(struct database *database, const struct archive_match *match) {
    struct dg_problem problem;
    dg_problem_set(&problem, "some events of match %s are missing", match->id);
    return database_fail(database, &problem);
}

/* ---- Leaderboards ---- */

#define BOARD_MATCH "SELECT iif(m.public, m.id, ''), m.park, m.ended_ms, "
#define TEAMS(where)                                                                               \
    BOARD_MATCH "team_score, turns, first_event FROM matches m WHERE ranked AND turns > 0"         \
                " AND game = ?2 " where " ORDER BY team_score DESC, ended_ms LIMIT ?1"
#define LONGEST(where)                                                                             \
    BOARD_MATCH "name, distance_ft, turn FROM longest l"                                           \
                " CROSS JOIN players USING (match, player)"                                        \
                " CROSS JOIN matches m ON m.first_event = l.match WHERE l.game = ?2 " where        \
                " ORDER BY distance_ft DESC, l.ended_ms LIMIT ?1"

static void read_board_match(sqlite3_stmt *row, struct board_match *match) {
    DATABASE_COPY_TEXT(row, 0, match->id);
    DATABASE_COPY_TEXT(row, 1, match->park);
    match->ended_ms = sqlite3_column_int64(row, 2);
}

static void read_team(struct database *database, sqlite3_stmt *row, struct board_team *team) {
    read_board_match(row, &team->match);
    team->team_score = sqlite3_column_int(row, 3);
    team->turns = sqlite3_column_int(row, 4);
    sqlite3_stmt *names = database_query(
        database, "SELECT name FROM players WHERE match = ? ORDER BY score DESC, player LIMIT ?",
        SQL_VALUES(SQL_INT(sqlite3_column_int64(row, 5)), SQL_INT(DG_SEATS_MAX)));
    for (; database_row(database, names); team->name_count++) {
        DATABASE_COPY_TEXT(names, 0, team->names[team->name_count]);
    }
}

static void read_longest(sqlite3_stmt *row, struct board_longest *longest) {
    read_board_match(row, &longest->match);
    DATABASE_COPY_TEXT(row, 3, longest->name);
    longest->distance_ft = sqlite3_column_double(row, 4);
    longest->turn = sqlite3_column_int(row, 5);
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

void archive_boards(struct database *database, int32_t game, const char *park,
                    struct boards *boards) {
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
