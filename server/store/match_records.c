/* A summary is a head, the stored rules with their length, the appearances, and then for each
 * player a head and the turn of their row on the board of the longest, or 0. */
#include "server/store/match_records.h"

#include "proto/binary.h"
#include "proto/games.h"
#include "server/base/accounts.h"
#include "server/base/clock.h"
#include "server/base/frame.h"
#include "server/store/appearances.h"
#include "server/store/board_backlog.h"
#include "server/store/board_rows.h"
#include "server/store/format.h"
#include "server/store/reader.h"
#include "server/store/unrank_records.h"

#include <stdlib.h>
#include <string.h>

enum { PART_BYTES = 128 * 1024, DAY_MS = 24 * 60 * 60 * 1000 };

/* The keys of other nodes' matches rise from here, which takes six bytes in an index. */
#define FIRST_COPY_KEY (-(INT64_C(1) << 47))

static const struct dg_field summary_fields[] = {
    {DG_INT(struct stored_match, finish, "position", 0, DG_INT_MAX)},
    {DG_TEXT(struct stored_match, node, "node")},
    {DG_INT(struct stored_match, room, "room", 0, DG_INT_MAX)},
    {DG_TEXT(struct stored_match, room_data, "room_data"), .flags = DG_OPAQUE},
    {DG_MEMBER(struct stored_match, game, "game", DG_KIND_ENUM), .name_of = dg_game_name},
    {DG_TEXT(struct stored_match, park, "park")},
    {DG_INT(struct stored_match, started_ms, "started_ms", 0, DG_INT_MAX)},
    {DG_INT(struct stored_match, ended_ms, "ended_ms", 0, DG_INT_MAX)},
    {DG_TEXT(struct stored_match, reason, "reason")},
    {DG_INT(struct stored_match, team_score, "team_score", 0, INT32_MAX)},
    {DG_INT(struct stored_match, turns, "turns", 0, INT32_MAX)},
    {DG_BOOL(struct stored_match, is_public, "public")},
    {DG_BOOL(struct stored_match, ranked, "ranked")},
    {DG_BOOL(struct stored_match, client_judged, "client_judged")},
    {DG_TEXT(struct stored_match, unranked, "unranked")},
    {DG_TEXT(struct stored_match, board, "board")},
};
static const struct dg_schema summary_schema = {DG_SCHEMA("summary", summary_fields)};

void match_records_renumber(struct database *database, bool is_clustered) {
    const struct sql_value *unplaced = SQL_VALUES(SQL_INT(FORMAT_UNPLACED));
    if (is_clustered) {
        database_run(database, "UPDATE matches SET finish = finish + ? WHERE NOT placed", unplaced);
        return;
    }
    board_backlog_finish(&(struct transaction){database});
    const char *count_on = "UPDATE node SET last_finish = max(last_finish,"
                           " (SELECT ifnull(max(finish), 0) FROM matches WHERE finish < ?))";
    database_run(database, count_on, unplaced);
    database_run(database,
                 "UPDATE matches SET finish = last_finish + place FROM node, (SELECT first_event AS"
                 " match, row_number() OVER (ORDER BY finish) AS place FROM matches"
                 " WHERE finish > ?) WHERE first_event = match",
                 unplaced);
    database_run(database, count_on, unplaced);
}

/* ---- Writing ---- */

static bool find_finished(struct database *database, const char *id, struct stored_match *match) {
    return reader_next_match(database, reader_matches_by_id(database, id, false), match) &&
           match->finish;
}

bool match_write(const struct transaction *transaction, const char *id, int64_t *resume,
                 struct dg_buffer *out) {
    struct database *database = transaction->database;
    struct stored_match match;
    *resume = 0;
    if (!find_finished(database, id, &match)) return false;
    if (match.finish > FORMAT_UNPLACED) match.finish = 0;
    frame_write_head(&summary_schema, &match, out);
    dg_put_varint(out, match.rules_length);
    dg_put_bytes(out, match.rules_bytes, match.rules_length);
    appearances_write(database, match.first_event, out);
    store_rows *rows = reader_players(database, &match);
    for (struct stored_player player; reader_next_player(database, rows, &player);) {
        frame_write_head(&stored_player_schema, &player, out);
        dg_put_varint(out, (uint64_t)database_number(
                               database, "SELECT turn FROM longest WHERE match = ? AND player = ?",
                               SQL_VALUES(SQL_INT(match.first_event), SQL_INT(player.id))));
    }
    return true;
}

struct erased_players {
    int32_t *ids;
    size_t count;
};

/* An event keeps its id, so that a page's cursor means the same on every node. */
static void put_event(struct event_row row, struct erased_players erased, struct dg_buffer *out) {
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer changed = DG_BUFFER_ON(bytes);
    if (event_bytes_erase_players(row.event.bytes, row.event.length, erased.ids, erased.count,
                                  &changed))
        row.event = (struct store_event){.bytes = bytes, changed.length};
    dg_put_varint(out, (uint64_t)row.id);
    dg_put_varint(out, (uint64_t)row.previous);
    dg_put_varint(out, row.event.length);
    dg_put_bytes(out, row.event.bytes, row.event.length);
}

static bool put_events(struct database *database, const struct stored_match *match,
                       struct erased_players erased, int64_t *resume, struct dg_buffer *out) {
    for (struct event_row row; *resume && out->length < PART_BYTES;) {
        struct dg_problem problem;
        if (!event_row_find(database, *resume, &row) ||
            (row.id != match->first_event && row.previous < match->first_event))
            return reader_fail_missing_events(database, match);
        if (!event_row_check(&row, &problem)) return database_fail(database, &problem);
        *resume = row.previous = row.id == match->first_event ? 0 : row.previous;
        put_event(row, erased, out);
    }
    return true;
}

/* It leaves out those whose erasure has yet to reach the stored events. */
bool match_write_events(const struct transaction *transaction, const char *id, int64_t *resume,
                        struct dg_buffer *out) {
    struct database *database = transaction->database;
    struct stored_match match;
    if (!find_finished(database, id, &match) || match.first_event < 0) return false;
    if (!*resume) *resume = match.last_event;
    struct erased_players erased;
    erased.ids = appearances_erased(database, id, &erased.count);
    bool is_written = put_events(database, &match, erased, resume, out);
    free(erased.ids);
    return is_written;
}

bool match_part_rewrite(struct database *database, const char *id, struct dg_cursor part,
                        struct dg_buffer *out) {
    struct erased_players erased;
    erased.ids = appearances_erased(database, id, &erased.count);
    bool is_sound = true;
    for (struct event_row row; part.left && (is_sound = match_part_next(&part, &row));)
        put_event(row, erased, out);
    free(erased.ids);
    return is_sound;
}

bool match_part_next(struct dg_cursor *part, struct event_row *row) {
    *row = (struct event_row){0};
    row->id = (int64_t)dg_take_varint(part);
    row->previous = (int64_t)dg_take_varint(part);
    row->event.length = (size_t)dg_take_varint(part);
    row->event.bytes = dg_take_bytes(part, row->event.length);
    return !part->overran && row->previous >= 0 && row->previous < row->id;
}

/* ---- Applying ---- */

static bool take_player(struct dg_cursor *in, struct stored_player *player, int32_t *longest_turn) {
    *player = (struct stored_player){0};
    if (!frame_read_head(&stored_player_schema, player, in)) return false;
    *longest_turn = (int32_t)(dg_take_varint(in) & INT32_MAX);
    return !in->overran;
}

/* Checks the whole record, and leaves the cursor at its players. */
static bool take_summary(struct dg_cursor *in, struct stored_match *match,
                         struct dg_cursor *appearances) {
    if (!frame_read_head(&summary_schema, match, in)) return false;
    match->rules_length = (size_t)dg_take_varint(in);
    match->rules_bytes = dg_take_bytes(in, match->rules_length);
    struct dg_problem problem;
    if (in->overran || !dg_binary_read(&dg_rules_schema, &match->rules, match->game,
                                       match->rules_bytes, match->rules_length, &problem))
        return false;
    *appearances = *in;
    if (!appearances_skip(in)) return false;
    struct stored_player player;
    int32_t turn;
    for (struct dg_cursor players = *in; players.left;)
        if (!take_player(&players, &player, &turn)) return false;
    return true;
}

static void insert_players(struct database *database, const struct stored_match *match,
                           struct dg_cursor in) {
    struct stored_player player;
    for (int32_t turn; in.left && take_player(&in, &player, &turn);) {
        database_run(
            database,
            "REPLACE INTO players VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?,"
            " nullif(?, -1), ?)",
            SQL_VALUES(SQL_INT(match->first_event), SQL_INT(player.id), SQL_TEXT(player.name),
                       SQL_TEXT(player.data), SQL_TEXT(player.account), SQL_INT(player.score),
                       SQL_INT(player.turns), SQL_INT(player.successes),
                       SQL_REAL(player.longest_ft), SQL_INT(player.left), SQL_INT(player.namesake),
                       SQL_INT(player.has_perfects ? player.perfects : -1),
                       SQL_INT(player.erased)));
        if (!turn) continue;
        database_run(database, "REPLACE INTO longest VALUES (?, ?, ?, ?, ?, ?, ?)",
                     SQL_VALUES(SQL_INT(match->first_event), SQL_INT(player.id),
                                SQL_TEXT(dg_game_name(match->game)), SQL_TEXT(match->park),
                                SQL_INT(match->ended_ms), SQL_REAL(player.longest_ft),
                                SQL_INT(turn)));
    }
}

/* Its age so far is taken from the wall clock, so that it expires when it does on its own node. */
static void insert_copy(const struct transaction *transaction, const char *id,
                        struct stored_match *match, struct dg_cursor players) {
    struct database *database = transaction->database;
    match->first_event = database_number(
        database, "SELECT ifnull(max(first_event) + 1, ?) FROM matches WHERE first_event < 0",
        SQL_VALUES(SQL_INT(FIRST_COPY_KEY)));
    database_run(
        database,
        "INSERT INTO matches (first_event, id, node, room, room_data, started_ms, game, park, "
        "rules,"
        " public, ranked, client_judged, unranked, finish, ended_ms, wall_lead_ms, reason,"
        " team_score, turns, board, load, placed)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, 0, 1)",
        SQL_VALUES(SQL_INT(match->first_event), SQL_TEXT(id), SQL_TEXT(match->node),
                   SQL_INT(match->room), SQL_TEXT(match->room_data), SQL_INT(match->started_ms),
                   SQL_TEXT(dg_game_name(match->game)), SQL_TEXT(match->park),
                   SQL_BLOB(match->rules_bytes, match->rules_length), SQL_INT(match->is_public),
                   SQL_INT(match->ranked), SQL_INT(match->client_judged), SQL_TEXT(match->unranked),
                   SQL_INT(match->finish), SQL_INT(match->ended_ms),
                   SQL_INT(clock_read_ms(CLOCK_REALTIME) - transaction->running_ms),
                   SQL_TEXT(match->reason), SQL_INT(match->team_score), SQL_INT(match->turns),
                   SQL_TEXT(match->board)));
    insert_players(database, match, players);
    unrank_records_mark(database, match->first_event);
    if (transaction->is_catching_up)
        board_backlog_add(database, match->first_event);
    else
        board_rows_add_match(transaction, match->first_event);
}

/* After a restore or a power cut, a match that was published as finished may be running again. The
 * first ending stands. The second is unlisted and soon deleted, as a load test's match is. */
static void unlist(struct database *database, int64_t key) {
    const struct sql_value *match = SQL_VALUES(SQL_INT(key));
    database_run(database,
                 "UPDATE matches SET id = id || '+' || first_event, load = 1, public = 0,"
                 " ranked = 0 WHERE first_event = ?",
                 match);
    database_run(database, "DELETE FROM longest WHERE match = ?", match);
}

enum record_outcome match_apply(const struct transaction *transaction,
                                const struct record *record) {
    struct database *database = transaction->database;
    struct dg_cursor in = {record->bytes, record->length};
    struct stored_match match = {0};
    struct dg_cursor appearances;
    if (!take_summary(&in, &match, &appearances)) return RECORD_MALFORMED;
    if (!match.finish || record->position < match.finish) match.finish = record->position;

    sqlite3_stmt *row = database_query(
        database, "SELECT first_event, finish, placed OR ended_ms IS ? FROM matches WHERE id = ?",
        SQL_VALUES(SQL_INT(match.ended_ms), SQL_TEXT(record->id)));
    if (database_row(database, row)) {
        int64_t key = sqlite3_column_int64(row, 0), finish = sqlite3_column_int64(row, 1);
        if (sqlite3_column_int(row, 2)) {
            appearances_apply(transaction, key, appearances);
            if (finish <= match.finish)
                return finish < match.finish ? RECORD_OUTDATED : RECORD_KNOWN;
            database_run(database,
                         "UPDATE matches SET finish = ?, placed = 1 WHERE first_event = ?",
                         SQL_VALUES(SQL_INT(match.finish), SQL_INT(key)));
            return RECORD_NEW;
        }
        board_rows_remove_match(transaction, key);
        unlist(database, key);
    }
    /* A node that was stopped for long still has matches that the others have deleted. */
    if (transaction->retention_days &&
        (clock_read_ms(CLOCK_REALTIME) - match.ended_ms) / DAY_MS >= transaction->retention_days)
        return RECORD_KNOWN;
    insert_copy(transaction, record->id, &match, in);
    appearances_apply(transaction, match.first_event, appearances);
    return RECORD_NEW;
}
