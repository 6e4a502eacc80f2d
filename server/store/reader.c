#include "server/store/reader.h"

#include "proto/binary.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"
#include "proto/text.h"
#include "server/base/memory.h"
#include "server/store/board_rows.h"
#include "server/store/format.h"
#include "server/store/record.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct database *reader_open(const char *folder, struct dg_problem *problem) {
    char path[PATH_MAX], log[PATH_MAX], memory[PATH_MAX];
    if (!paths_join(folder, PATHS_DATABASE, path, problem) ||
        !paths_join(folder, PATHS_DATABASE_LOG, log, problem) ||
        !paths_join(folder, PATHS_DATABASE "-shm", memory, problem)) {
        return NULL;
    }
    /* SQLite would delete the log beside an empty file. */
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size == 0) {
        dg_problem_set(problem, "%s: the file is empty, so whatever it held is lost", path);
        return NULL;
    }
    /* A running server always has a -wal and a -shm file, so nothing is writing to a folder
     * that lacks either. */
    bool has_log = access(log, F_OK) == 0;
    bool is_read_only = access(folder, W_OK) != 0 || access(path, W_OK) != 0;
    struct database *database = is_read_only && !(has_log && access(memory, F_OK) == 0)
                                    ? database_open_copy(path, has_log, problem)
                                    : database_open(path, false, problem);
    if (database) format_check(database);
    return format_finish_opening(database, path, problem);
}

void reader_close(struct database *database) {
    database_close(database);
}

void reader_begin(struct database *database) {
    database_begin(database);
}

bool reader_end(struct database *database, struct dg_problem *problem) {
    return database_end(database, problem);
}

const char *reader_path(const struct database *database) {
    return sqlite3_db_filename(database_handle(database), "main");
}

bool reader_back_up(struct database *database, const char *path, struct dg_problem *problem) {
    /* SQLite cannot mistake an absolute path for a URI. */
    char absolute[PATH_MAX];
    if (!realpath(path, absolute)) return dg_problem_set(problem, "%s", strerror(errno));
    database_run(database, "VACUUM INTO ?", SQL_VALUES(SQL_TEXT(absolute)));
    return database_end(database, problem);
}

void reader_list_damage(struct database *database,
                        void (*report)(void *context, const struct dg_problem *damage),
                        void *context) {
    if (!format_is_at_least(database, 2)) return;
    store_rows *rows = database_query(database, "SELECT text FROM damage", NULL);
    for (struct dg_problem damage; database_row(database, rows); report(context, &damage)) {
        DATABASE_COPY_TEXT(rows, 0, damage.text);
    }
    rows = database_query(database, SELECT_SNAPSHOTS, NULL);
    for (struct dg_problem damage; database_row(database, rows);) {
        if (!snapshot_row_is_damaged(rows)) continue;
        dg_problem_set(&damage, "the snapshot of room %lld is damaged: its checksum is wrong",
                       sqlite3_column_int64(rows, 0));
        report(context, &damage);
    }
}

struct boards *reader_boards(struct database *database, const struct board_query *query) {
    if (!format_is_at_least(database, 2)) board_rows_create_temporary(database);
    return boards_read(database, query);
}

bool reader_boards_are_complete(struct database *database) {
    return !database_number(
        database, "SELECT 1 FROM board_backlog UNION ALL SELECT 1 FROM board_moving", NULL);
}

/* ---- Matches ---- */

/* The columns are not named, because format 1 lacks the last ones. */
#define SELECT_MATCHES "SELECT *, (SELECT prefix FROM node) FROM matches WHERE "

enum match_column {
    MATCH_FIRST_EVENT,
    MATCH_ID,
    MATCH_ROOM,
    MATCH_STARTED_MS,
    MATCH_GAME,
    MATCH_PARK,
    MATCH_RULES,
    MATCH_PUBLIC,
    MATCH_RANKED,
    MATCH_LOAD,
    MATCH_CLIENT_JUDGED,
    MATCH_FINISH,
    MATCH_LAST_EVENT,
    MATCH_ENDED_MS,
    MATCH_REASON,
    MATCH_TEAM_SCORE,
    MATCH_TURNS,
    MATCH_WALL_LEAD_MS,
    MATCH_ROOM_DATA,
    MATCH_UNRANKED,
    MATCH_NODE,
    MATCH_PLACED,
    MATCH_BOARD,
};

store_rows *reader_matches(struct database *database, enum match_filter filter, int64_t a,
                           int64_t b) {
    static const char *const queries[] = {
        [MATCH_BEFORE] = SELECT_MATCHES "first_event < ? AND first_event > 0 AND load <= ?"
                                        " ORDER BY first_event DESC LIMIT 1",
        [MATCHES_BETWEEN] =
            SELECT_MATCHES "first_event > ? AND first_event <= ? ORDER BY first_event",
        [MATCHES_RECENT] = SELECT_MATCHES "finish > 0 AND public ORDER BY finish DESC, id LIMIT ?2",
        [MATCHES_FINISHED] = SELECT_MATCHES
        "finish > ?1 AND finish > 0 AND NOT load AND finish <"
        " ifnull((SELECT generation + gap FROM streams WHERE stream = ?4 AND gap), ?3)"
        " ORDER BY finish, id",
        [MATCHES_OF_PERSON] = "SELECT m.*, (SELECT prefix FROM node) FROM board_entries e"
                              " CROSS JOIN matches m ON first_event = match WHERE person = ?1"
                              " AND e.ended_ms < ?2 ORDER BY e.ended_ms DESC, id",
    };
    return database_query(
        database, queries[filter],
        SQL_VALUES(SQL_INT(a), SQL_INT(b), SQL_INT(FORMAT_UNPLACED), SQL_INT(STREAM_MATCHES)));
}

store_rows *reader_matches_by_id(struct database *database, const char *id, bool is_prefix) {
    return database_query(database,
                          is_prefix ? SELECT_MATCHES
                              "id >= lower(?1) AND id < lower(?1) || '~' LIMIT 2"
                                    : SELECT_MATCHES "id = lower(?)",
                          SQL_VALUES(SQL_TEXT(id)));
}

static bool read_rules(store_rows *row, struct stored_match *match, struct dg_problem *problem) {
    char name[STORED_NAME_BYTES];
    DATABASE_COPY_TEXT(row, MATCH_GAME, name);
    while (dg_game(match->game) && strcmp(dg_game(match->game)->name, name) != 0) match->game++;
    if (!dg_game(match->game)) return dg_problem_set(problem, "no game is called %s", name);
    /* A match that was stored before a rule existed had that rule's default. */
    dg_game(match->game)->default_rules(&match->rules);
    match->rules_bytes = sqlite3_column_blob(row, MATCH_RULES);
    match->rules_length = (size_t)sqlite3_column_bytes(row, MATCH_RULES);
    return dg_binary_read(&dg_rules_schema, &match->rules, match->game, match->rules_bytes,
                          match->rules_length, problem);
}

/* Format 1 did not keep whether a private room had asked to be ranked. */
static enum dg_unranked guess_unranked(const struct stored_match *match) {
    if (match->load) return DG_UNRANKED_LOAD;
    if (match->client_judged) return DG_UNRANKED_CLIENT_JUDGED;
    return match->is_public ? DG_UNRANKED_RULES : DG_UNRANKED_PRIVATE;
}

bool reader_next_match(struct database *database, store_rows *rows, struct stored_match *match) {
    if (!database_row(database, rows)) return false;
    *match = (struct stored_match){
        .room = sqlite3_column_int64(rows, MATCH_ROOM),
        .first_event = sqlite3_column_int64(rows, MATCH_FIRST_EVENT),
        .started_ms = sqlite3_column_int64(rows, MATCH_STARTED_MS),
        .is_public = sqlite3_column_int(rows, MATCH_PUBLIC),
        .ranked = sqlite3_column_int(rows, MATCH_RANKED),
        .load = sqlite3_column_int(rows, MATCH_LOAD),
        .client_judged = sqlite3_column_int(rows, MATCH_CLIENT_JUDGED),
        .finish = sqlite3_column_int64(rows, MATCH_FINISH),
        .last_event = sqlite3_column_int64(rows, MATCH_LAST_EVENT),
        .ended_ms = sqlite3_column_int64(rows, MATCH_ENDED_MS),
        .team_score = sqlite3_column_int(rows, MATCH_TEAM_SCORE),
        .turns = sqlite3_column_int(rows, MATCH_TURNS),
    };
    DATABASE_COPY_TEXT(rows, MATCH_ID, match->id);
    DATABASE_COPY_TEXT(rows, MATCH_PARK, match->park);
    DATABASE_COPY_TEXT(rows, MATCH_REASON, match->reason);
    DATABASE_COPY_TEXT(rows, sqlite3_data_count(rows) - 1, match->node);
    if (database_has_column(rows, MATCH_ROOM_DATA)) {
        DATABASE_COPY_DATA(rows, MATCH_ROOM_DATA, match->room_data);
        DATABASE_COPY_TEXT(rows, MATCH_UNRANKED, match->unranked);
        DATABASE_COPY_TEXT(rows, MATCH_BOARD, match->board);
        if (database_has_column(rows, MATCH_NODE))
            DATABASE_COPY_TEXT(rows, MATCH_NODE, match->node);
    }
    snprintf(match->room_id, sizeof match->room_id, "%s-%" PRId64, match->node, match->room);
    if (!match->ranked && !match->unranked[0])
        DG_TEXT_COPY(match->unranked, dg_unranked_names[guess_unranked(match)]);
    struct dg_problem problem;
    return read_rules(rows, match, &problem) || database_fail(database, &problem);
}

store_rows *reader_players(struct database *database, const struct stored_match *match) {
    return database_query(database, "SELECT * FROM players WHERE match = ? ORDER BY player",
                          SQL_VALUES(SQL_INT(match->first_event)));
}

bool reader_next_player(struct database *database, store_rows *rows, struct stored_player *player) {
    if (!database_row(database, rows)) return false;
    player_row_read(rows, 0, player);
    return true;
}

/* ---- Events ---- */

int64_t reader_newest_event(struct database *database) {
    return database_number(database, "SELECT max(id) FROM events", NULL);
}

/* It is in the tail of `events`, or else saved in `rooms`; commit_log.c explains why. */
static int64_t last_event_of_room(struct database *database, int64_t room) {
    return database_number(database,
                           "SELECT ifnull((SELECT id FROM events WHERE room = ?1"
                           " AND id > (SELECT max(id) FROM events) - ?2 ORDER BY id DESC LIMIT 1),"
                           " (SELECT last_event FROM rooms WHERE id = ?1))",
                           SQL_VALUES(SQL_INT(room), SQL_INT(FORMAT_TAIL_EVENTS)));
}

int64_t reader_last_event(struct database *database, const struct stored_match *match) {
    return match->finish ? match->last_event : last_event_of_room(database, match->room);
}

bool reader_fail_missing_events(struct database *database, const struct stored_match *match) {
    struct dg_problem problem;
    dg_problem_set(&problem, "some events of match %s are missing", match->id);
    return database_fail(database, &problem);
}

/* ---- JSON ---- */

static const struct dg_field match_fields[] = {
    {DG_TEXT(struct stored_match, id, "match")},
    {DG_MEMBER(struct stored_match, game, "game", DG_KIND_ENUM), .name_of = dg_game_name},
    {DG_TEXT(struct stored_match, park, "park")},
    {DG_INT(struct stored_match, started_ms, "started_ms", 0, DG_INT_MAX)},
    {DG_INT(struct stored_match, ended_ms, "ended_ms", 0, DG_INT_MAX), .flags = DG_QUIET},
    {DG_TEXT(struct stored_match, reason, "reason"), .flags = DG_QUIET},
    {DG_INT(struct stored_match, team_score, "team_score", 0, INT32_MAX)},
    {DG_INT(struct stored_match, turns, "turns", 0, INT32_MAX)},
    {DG_BOOL(struct stored_match, is_public, "public")},
    {DG_BOOL(struct stored_match, ranked, "ranked")},
    {DG_BOOL(struct stored_match, client_judged, "client_judged")},
    {DG_BOOL(struct stored_match, load, "load"), .flags = DG_QUIET},
    {DG_OBJECT(struct stored_match, rules, "rules", dg_rules_schema)},
    {DG_TEXT(struct stored_match, unranked, "unranked"), .flags = DG_QUIET},
    {DG_TEXT(struct stored_match, room_id, "room")},
    {DG_TEXT(struct stored_match, room_data, "room_data"), .flags = DG_OPAQUE},
    {DG_TEXT(struct stored_match, board, "board"), .flags = DG_QUIET},
};
const struct dg_schema stored_match_schema = {DG_SCHEMA("match summary", match_fields)};

static void begin_json(const struct dg_schema *schema, const void *value, int32_t game,
                       struct dg_buffer json, FILE *out) {
    dg_put_byte(&json, '{');
    dg_json_write_fields(schema, value, game, &json);
    fwrite(json.bytes, 1, json.length, out);
}

void reader_begin_json(const struct dg_schema *schema, const void *value, int32_t game, FILE *out) {
    uint8_t bytes[READER_JSON_BYTES_MAX];
    begin_json(schema, value, game, DG_BUFFER_ON(bytes), out);
}

void reader_begin_boards(const struct boards *boards, FILE *out) {
    /* Escapes can double a text, and that leaves room for the keys too. */
    size_t capacity = 3 * sizeof *boards;
    struct dg_buffer json = {must_resize(NULL, capacity), capacity};
    begin_json(&boards_schema, boards, boards->game, json, out);
    free(json.bytes);
}

void reader_begin_summary(struct database *database, const struct stored_match *match,
                          bool with_accounts, FILE *out) {
    reader_begin_json(&stored_match_schema, match, match->game, out);
    fputs(",\"players\":[", out);
    store_rows *rows = reader_players(database, match);
    struct stored_player player;
    for (int count = 0; reader_next_player(database, rows, &player); count++) {
        if (count > 0) fputc(',', out);
        if (!with_accounts) player.account[0] = '\0';
        reader_begin_json(&stored_player_schema, &player, match->game, out);
        fputc('}', out);
    }
    fputc(']', out);
}
