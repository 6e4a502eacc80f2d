#include "server/store/match_stats.h"

#include "proto/binary.h"
#include "proto/messages.h"
#include "proto/text.h"
#include "server/store/appearances.h"
#include "server/store/board_rows.h"
#include "server/store/records.h"
#include "server/store/webhook_outbox.h"

enum { RULES_BYTES_MAX = 1024 };

/* One player's stats. A room's roster drops those who leave, so theirs must be counted here. */
struct player_stats {
    struct dg_player player; /* Only for who they are. */
    struct credit credit;
};

/* Holds the stats of the players who are present. Those who left are only in `tally_lines`. */
struct tally {
    struct database *database;
    int64_t match, counted_event;
    int32_t team_score, turns, reason;
    int32_t count;
    struct player_stats players[DG_SEATS_MAX];
};

void match_stats_start(struct database *database, const struct store_commit *commit,
                       const struct event_row *started) {
    struct dg_event event;
    if (!event_row_decode(database, started, &event)) return;
    const struct dg_setup *setup = &event.as.started.setup;
    const struct dg_game *game = dg_game(setup->game);
    bool client_judged = !game->server_judges(&setup->rules);
    uint8_t bytes[RULES_BYTES_MAX];
    struct dg_buffer rules = DG_BUFFER_ON(bytes);
    dg_binary_write(&dg_rules_schema, &setup->rules, setup->game, &rules);
    database_run(
        database,
        "INSERT INTO matches (first_event, id, room, started_ms, game, park, rules, public,"
        " ranked, load, client_judged, room_data, unranked, board)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ifnull(?, ''), nullif(?, 'none'),"
        " ifnull(?, ''))",
        SQL_VALUES(SQL_INT(started->id), SQL_TEXT(event.as.started.match), SQL_INT(started->room),
                   SQL_INT(commit->unix_ms), SQL_TEXT(game->name), SQL_TEXT(setup->place.name),
                   SQL_BLOB(bytes, rules.length), SQL_INT(commit->is_public && !commit->load),
                   SQL_INT(commit->ranked && !commit->load && !client_judged),
                   SQL_INT(commit->load), SQL_INT(client_judged), SQL_TEXT(commit->room_data),
                   SQL_TEXT(dg_unranked_names[event.as.started.unranked]),
                   SQL_TEXT(commit->board)));
}

static struct player_stats *find_stats(struct tally *tally, int32_t player_id) {
    for (int32_t i = 0; i < tally->count; i++) {
        if (tally->players[i].player.id == player_id) return &tally->players[i];
    }
    return NULL;
}

static void save_stats(const struct tally *tally, const struct player_stats *stats, bool left) {
    const struct dg_player *player = &stats->player;
    const struct credit *credit = &stats->credit;
    database_run(tally->database,
                 "REPLACE INTO tally_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_INT(tally->match), SQL_INT(left), SQL_INT(player->id),
                            SQL_TEXT(player->name), SQL_TEXT(player->data), SQL_INT(credit->score),
                            SQL_INT(credit->turns), SQL_INT(credit->successes),
                            SQL_REAL(credit->longest_ft), SQL_INT(credit->longest_turn),
                            SQL_INT(player->namesake), SQL_INT(credit->perfects)));
}

#define SELECT_STATS                                                                               \
    "SELECT player, name, data, score, turns, successes, longest_ft, longest_turn, namesake,"      \
    " perfects FROM tally_lines WHERE match = ? AND "

static void read_stats(sqlite3_stmt *row, struct player_stats *stats) {
    stats->credit = (struct credit){.player = sqlite3_column_int(row, 0),
                                    .score = sqlite3_column_int(row, 3),
                                    .turns = sqlite3_column_int(row, 4),
                                    .successes = sqlite3_column_int(row, 5),
                                    .longest_ft = sqlite3_column_double(row, 6),
                                    .longest_turn = sqlite3_column_int(row, 7),
                                    .perfects = sqlite3_column_int(row, 9)};
    stats->player =
        (struct dg_player){stats->credit.player, .namesake = sqlite3_column_int(row, 8)};
    DATABASE_COPY_TEXT(row, 1, stats->player.name);
    DATABASE_COPY_DATA(row, 2, stats->player.data);
}

/* Someone who left and has come back goes on with the same row. */
static struct player_stats stats_of_newcomer(const struct tally *tally,
                                             const struct dg_player *player) {
    struct player_stats stats = {*player, credit_of_player(player)};
    const struct sql_value *key = SQL_VALUES(SQL_INT(tally->match), SQL_INT(player->id));
    sqlite3_stmt *row =
        database_query(tally->database, SELECT_STATS "left_early = 1 AND player = ?", key);
    if (!database_row(tally->database, row)) return stats;
    read_stats(row, &stats);
    stats.player = *player;
    database_run(tally->database,
                 "DELETE FROM tally_lines WHERE match = ? AND left_early = 1 AND player = ?", key);
    return stats;
}

static void count_team(struct tally *tally, const struct dg_team *team) {
    int32_t kept = 0;
    for (int32_t i = 0; i < tally->count; i++) {
        const struct player_stats *stats = &tally->players[i];
        if (dg_team_find(team, stats->player.id) >= 0) {
            tally->players[kept++] = *stats;
        } else if (stats->credit.turns > 0) {
            /* Someone who came and went without a turn took no part. */
            save_stats(tally, stats, true);
        }
    }
    tally->count = kept;
    for (int32_t i = 0; i < team->count && tally->count < DG_SEATS_MAX; i++) {
        if (find_stats(tally, team->players[i].id)) continue;
        appearances_note(tally->database, tally->match, team->players[i].id);
        tally->players[tally->count++] = stats_of_newcomer(tally, &team->players[i]);
    }
}

static void count_credit(struct tally *tally, struct credit credit, int32_t team_score) {
    tally->team_score = team_score;
    tally->turns += credit.turns;
    struct player_stats *stats = find_stats(tally, credit.player);
    if (stats) credit_add(&stats->credit, &credit);
}

static void count_event(struct tally *tally, const struct dg_event *event) {
    if (event->type == DG_EVENT_STARTED) count_team(tally, &event->as.started.team);
    if (event->type == DG_EVENT_ROSTER) count_team(tally, &event->as.roster.team);
    if (event->type == DG_EVENT_RESULT)
        count_credit(tally, credit_of_result(&event->as.result), event->as.result.team_score);
    if (event->type == DG_EVENT_ENDED) tally->reason = event->as.ended.reason;
}

/* Moves the stats so far from the tables into `tally`. */
static void take_tally(struct tally *tally) {
    struct database *database = tally->database;
    const struct sql_value *match = SQL_VALUES(SQL_INT(tally->match));
    sqlite3_stmt *row = database_query(
        database, "SELECT counted_event, team_score, turns FROM tallies WHERE match = ?", match);
    if (!database_row(database, row)) return;
    tally->counted_event = sqlite3_column_int64(row, 0);
    tally->team_score = sqlite3_column_int(row, 1);
    tally->turns = sqlite3_column_int(row, 2);
    row = database_query(database, SELECT_STATS "left_early = 0", match);
    while (tally->count < DG_SEATS_MAX && database_row(database, row)) {
        read_stats(row, &tally->players[tally->count++]);
    }
    database_run(database, "DELETE FROM tallies WHERE match = ?", match);
    database_run(database, "DELETE FROM tally_lines WHERE match = ? AND left_early = 0", match);
}

static int64_t running_match(struct database *database, int64_t room) {
    return database_number(database,
                           "SELECT max(first_event) FROM matches WHERE room = ? AND finish IS NULL",
                           SQL_VALUES(SQL_INT(room)));
}

void match_stats_skip_unreadable(struct database *database, int64_t room, int64_t last_event) {
    int64_t match = running_match(database, room), id = last_event;
    if (match == 0 || !database_ok(database)) return;
    int64_t counted = database_number(database, "SELECT counted_event FROM tallies WHERE match = ?",
                                      SQL_VALUES(SQL_INT(match)));
    if (!database_ok(database)) return;
    for (struct event_row row; id >= match && id > counted && event_row_find(database, id, &row);) {
        id = row.previous;
    }
    if (!database_skip_malformed(database)) return;
    database_run(database,
                 "INSERT INTO tallies VALUES (?1, ?2, 0, 0)"
                 " ON CONFLICT (match) DO UPDATE SET counted_event = ?2",
                 SQL_VALUES(SQL_INT(match), SQL_INT(id)));
}

/* Damage to old events spoils this match's stats, which `dinger verify` reports. It must not fail
 * the commit, or the room could never end. */
static void count_rows(struct tally *tally, int64_t first_event, int64_t last_event) {
    struct event_cursor cursor;
    event_cursor_open(&cursor, tally->database, first_event, last_event);
    for (struct event_row row; event_cursor_next(&cursor, &row);) {
        struct dg_event event;
        struct dg_problem problem;
        if (!row.is_damaged &&
            dg_event_read(&event, DG_DIALECT_BINARY, row.event.bytes, row.event.length, &problem))
            count_event(tally, &event);
    }
    event_cursor_close(&cursor);
}

/* Leaves every player's stats in `tally_lines`. Returns false if the room has no match running. */
static bool count_match(struct database *database, int64_t room, int64_t last_event,
                        const struct result_run *results, struct tally *tally) {
    int64_t match = running_match(database, room);
    if (match == 0) return false;
    *tally = (struct tally){.database = database, .match = match, .reason = DG_END_CLOSED};
    take_tally(tally);
    int64_t first_event = tally->counted_event ? tally->counted_event + 1 : match;
    if (results) {
        count_rows(tally, first_event, results->after_event);
        for (int32_t i = 0; i < results->count; i++)
            count_credit(tally, results->credits[i], results->team_score);
        first_event = results->last_event + 1;
    }
    count_rows(tally, first_event, last_event);
    for (int32_t i = 0; i < tally->count; i++) save_stats(tally, &tally->players[i], false);
    return true;
}

void match_stats_count(struct database *database, int64_t room, int64_t last_event,
                       const struct result_run *results) {
    struct tally tally;
    if (!count_match(database, room, last_event, results, &tally)) return;
    database_run(database, "INSERT INTO tallies VALUES (?, ?, ?, ?)",
                 SQL_VALUES(SQL_INT(tally.match), SQL_INT(last_event), SQL_INT(tally.team_score),
                            SQL_INT(tally.turns)));
}

/* The rows of one account, in the matches from ?1 to ?2, where there are several. */
#define REPEATED_ACCOUNTS(columns)                                                                 \
    "(SELECT match, account, max(player) AS last" columns " FROM players WHERE match BETWEEN ?1"   \
    " AND ?2 AND account NOTNULL GROUP BY match, account HAVING count(*) > 1) AS r"
#define EARLIER_ROWS                                                                               \
    "(SELECT match, player FROM " REPEATED_ACCOUNTS(                                               \
        "") " CROSS JOIN players"                                                                  \
            " USING (match, account) WHERE player < last)"

void match_stats_merge_accounts(struct database *database, int64_t first, int64_t last) {
    const struct sql_value *range = SQL_VALUES(SQL_INT(first), SQL_INT(last));
    if (!database_number(database, "SELECT 1 FROM " REPEATED_ACCOUNTS(""), range)) return;
    /* SQLite takes the bare columns from the row that has the maximum. */
    database_run(database,
                 "REPLACE INTO longest SELECT match, last, game, park, ended_ms, max(distance_ft),"
                 " turn FROM " REPEATED_ACCOUNTS(
                     "") " CROSS JOIN players USING (match, account)"
                         " CROSS JOIN longest USING (match, player) GROUP BY match, last",
                 range);
    database_run(database, "DELETE FROM longest WHERE (match, player) IN " EARLIER_ROWS, range);
    database_run(
        database,
        "UPDATE players SET score = r.score, turns = r.turns, successes = r.successes,"
        " longest_ft = r.longest_ft, perfects = r.perfects FROM " REPEATED_ACCOUNTS(
            ", sum(score) AS score, sum(turns) AS turns, sum(perfects) AS perfects,"
            " sum(successes) AS successes, max(longest_ft) AS longest_ft") " WHERE players.match = "
                                                                           "r.match AND player = "
                                                                           "last",
        range);
    database_run(database, "DELETE FROM players WHERE (match, player) IN " EARLIER_ROWS, range);
}

static void publish(struct database *database, int64_t match, struct match_stats_end end) {
    sqlite3_stmt *row =
        database_query(database, "SELECT id FROM matches WHERE first_event = ? AND NOT load",
                       SQL_VALUES(SQL_INT(match)));
    if (!database_row(database, row)) return;
    const char *id = (const char *)sqlite3_column_text(row, 0);
    records_publish(database, RECORD_EVENTS, id);
    records_publish(database, RECORD_MATCH, id);
    webhook_outbox_add_match(&(struct transaction){database, end.running_ms}, WEBHOOK_MATCH_ENDED,
                             id, end.unix_ms);
}

bool match_stats_finish(struct database *database, int64_t room, int64_t last_event,
                        const struct result_run *results, struct match_stats_end end) {
    struct tally tally;
    if (!count_match(database, room, last_event, results, &tally)) return false;
    database_run(database,
                 "UPDATE matches SET finish = ?, last_event = ?, ended_ms = ?, wall_lead_ms = ?,"
                 " reason = ?, team_score = ?, turns = ? WHERE first_event = ?",
                 SQL_VALUES(SQL_INT(end.finish), SQL_INT(last_event), SQL_INT(end.unix_ms),
                            SQL_INT(end.unix_ms - end.running_ms),
                            SQL_TEXT(dg_end_reason_names[tally.reason]), SQL_INT(tally.team_score),
                            SQL_INT(tally.turns), SQL_INT(tally.match)));
    const struct sql_value *match = SQL_VALUES(SQL_INT(tally.match), SQL_INT(room));
    database_run(database,
                 "REPLACE INTO players SELECT match, player, name, data,"
                 " (SELECT account FROM accounts a WHERE room = ?2 AND a.player = l.player),"
                 " score, turns, successes, longest_ft, left_early, namesake, perfects,"
                 " EXISTS (SELECT 1 FROM appearances a WHERE match = ?1 AND a.player = l.player "
                 "AND key ISNULL)"
                 " FROM tally_lines l WHERE match = ?1",
                 match);
    database_run(database,
                 "REPLACE INTO longest SELECT match, player, game, park, ended_ms, longest_ft,"
                 " longest_turn FROM matches, tally_lines"
                 " WHERE first_event = ?1 AND ranked AND match = ?1 AND longest_turn > 0",
                 match);
    database_run(database, "DELETE FROM tally_lines WHERE match = ?", match);
    match_stats_merge_accounts(database, tally.match, tally.match);
    board_rows_add_match(&(struct transaction){database, end.running_ms}, tally.match);
    publish(database, tally.match, end);
    return true;
}
