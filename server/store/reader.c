#include "server/store/reader.h"

#include "proto/binary.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"
#include "proto/text.h"
#include "server/store/format.h"

#include <errno.h>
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

/* ---- Matches ---- */

#define SELECT_MATCHES                                                                             \
    "SELECT id, game, park, rules, room, first_event, started_ms, public, ranked, load,"           \
    " client_judged, finish, last_event, ended_ms, reason, team_score, turns FROM matches WHERE "

store_rows *reader_matches(struct database *database, enum match_filter filter, int64_t a,
                           int64_t b) {
    static const char *const queries[] = {
        [MATCH_BEFORE] =
            SELECT_MATCHES "first_event < ? AND load <= ? ORDER BY first_event DESC LIMIT 1",
        [MATCHES_BETWEEN] =
            SELECT_MATCHES "first_event > ? AND first_event <= ? ORDER BY first_event",
        [MATCHES_RECENT] = SELECT_MATCHES "finish > 0 AND public ORDER BY finish DESC LIMIT ?2",
        [MATCHES_FINISHED] =
            SELECT_MATCHES "finish > ? AND finish > 0 AND NOT load ORDER BY finish LIMIT ?",
    };
    return database_query(database, queries[filter], SQL_VALUES(SQL_INT(a), SQL_INT(b)));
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
    DATABASE_COPY_TEXT(row, 1, name);
    while (dg_game(match->game) && strcmp(dg_game(match->game)->name, name) != 0) match->game++;
    if (!dg_game(match->game)) return dg_problem_set(problem, "no game is called %s", name);
    const uint8_t *bytes = sqlite3_column_blob(row, 3);
    return dg_binary_read(&dg_rules_schema, &match->rules, match->game, bytes,
                          (size_t)sqlite3_column_bytes(row, 3), problem);
}

bool reader_next_match(struct database *database, store_rows *rows, struct stored_match *match) {
    if (!database_row(database, rows)) return false;
    *match = (struct stored_match){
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

store_rows *reader_players(struct database *database, const struct stored_match *match) {
    return database_query(database,
                          "SELECT player, name, data, account, score, turns, successes, longest_ft,"
                          " left_early FROM players WHERE match = ? ORDER BY player",
                          SQL_VALUES(SQL_INT(match->first_event)));
}

bool reader_next_player(struct database *database, store_rows *rows, struct stored_player *player) {
    if (!database_row(database, rows)) return false;
    *player = (struct stored_player){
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
};
static const struct dg_schema match_schema = {DG_SCHEMA("match summary", match_fields)};

static const struct dg_field player_fields[] = {
    {DG_INT(struct stored_player, id, "id", 0, INT32_MAX)},
    {DG_TEXT(struct stored_player, name, "name")},
    {DG_TEXT(struct stored_player, data, "data"), .flags = DG_OPAQUE},
    {DG_TEXT(struct stored_player, account, "account"), .flags = DG_QUIET},
    {DG_INT(struct stored_player, score, "score", 0, INT32_MAX)},
    {DG_INT(struct stored_player, turns, "turns", 0, INT32_MAX)},
    {DG_INT(struct stored_player, successes, "successes", 0, INT32_MAX)},
    {DG_DECIMAL(struct stored_player, longest_ft, "longest_ft", 2, 0, 1e9)},
    {DG_BOOL(struct stored_player, left, "left")},
};
static const struct dg_schema player_schema = {DG_SCHEMA("match player", player_fields)};

void reader_begin_json(const struct dg_schema *schema, const void *value, int32_t game, FILE *out) {
    uint8_t bytes[BOARDS_JSON_BYTES_MAX];
    struct dg_buffer json = DG_BUFFER_ON(bytes);
    dg_put_byte(&json, '{');
    dg_json_write_fields(schema, value, game, &json);
    fwrite(bytes, 1, json.length, out);
}

void reader_begin_summary(struct database *database, const struct stored_match *match,
                          bool with_accounts, FILE *out) {
    reader_begin_json(&match_schema, match, match->game, out);
    fputs(",\"players\":[", out);
    store_rows *rows = reader_players(database, match);
    struct stored_player player;
    for (int count = 0; reader_next_player(database, rows, &player); count++) {
        if (count > 0) fputc(',', out);
        if (!with_accounts) player.account[0] = '\0';
        reader_begin_json(&player_schema, &player, match->game, out);
        fputc('}', out);
    }
    fputc(']', out);
}
