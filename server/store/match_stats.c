#include "server/store/match_stats.h"

#include "proto/binary.h"
#include "proto/messages.h"
#include "proto/text.h"
#include "server/store/walk.h"

enum { RULES_BYTES_MAX = 1024 };

/* A player's part in a match. Events forget those who leave, so it is counted here. */
struct line {
    struct dg_player player;
    int32_t longest_turn;
};

/* Holds the lines of those who are present. The others' are in `tally_lines` alone. */
struct tally {
    struct database *database;
    int64_t match, counted_event;
    int32_t team_score, turns, reason;
    int32_t count;
    struct line lines[DG_SEATS_MAX];
};

void scorebook_start(struct database *database, const struct store_commit *commit,
                     const struct chain_link *started) {
    struct dg_event event;
    if (!chain_decode(database, started, &event)) return;
    const struct dg_setup *setup = &event.as.started.setup;
    const struct dg_game *game = dg_game(setup->game);
    bool client_judged = !game->server_judges(&setup->rules);
    uint8_t bytes[RULES_BYTES_MAX];
    struct dg_buffer rules = DG_BUFFER_ON(bytes);
    dg_binary_write(&dg_rules_schema, &setup->rules, setup->game, &rules);
    database_run(
        database,
        "INSERT INTO matches (first_event, id, room, started_ms, game, park, rules, public,"
        " ranked, load, client_judged) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SQL_VALUES(SQL_INT(started->id), SQL_TEXT(event.as.started.match), SQL_INT(started->room),
                   SQL_INT(commit->unix_ms), SQL_TEXT(game->name), SQL_TEXT(setup->place.name),
                   SQL_BLOB(bytes, rules.length), SQL_INT(commit->is_public && !commit->load),
                   SQL_INT(commit->ranked && !commit->load && !client_judged),
                   SQL_INT(commit->load), SQL_INT(client_judged)));
}

static struct line *find_line(struct tally *tally, int32_t player_id) {
    for (int32_t i = 0; i < tally->count; i++) {
        if (tally->lines[i].player.id == player_id) return &tally->lines[i];
    }
    return NULL;
}

static void save_line(const struct tally *tally, const struct line *line, bool left) {
    const struct dg_player *player = &line->player;
    database_run(tally->database, "REPLACE INTO tally_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_INT(tally->match), SQL_INT(left), SQL_INT(player->id),
                            SQL_TEXT(player->name), SQL_TEXT(player->data), SQL_INT(player->score),
                            SQL_INT(player->turns), SQL_INT(player->successes),
                            SQL_REAL(player->longest_ft), SQL_INT(line->longest_turn)));
}

static void count_team(struct tally *tally, const struct dg_team *team) {
    int32_t kept = 0;
    for (int32_t i = 0; i < tally->count; i++) {
        const struct line *line = &tally->lines[i];
        if (dg_team_find(team, line->player.id) >= 0) {
            tally->lines[kept++] = *line;
        } else if (line->player.turns > 0) {
            /* Someone who came and went without a turn took no part. */
            save_line(tally, line, true);
        }
    }
    tally->count = kept;
    for (int32_t i = 0; i < team->count && tally->count < DG_SEATS_MAX; i++) {
        if (find_line(tally, team->players[i].id)) continue;
        tally->lines[tally->count++] = (struct line){.player = team->players[i]};
    }
}

static void count_result(struct tally *tally, const struct dg_result *result) {
    tally->team_score = result->team_score;
    tally->turns++;
    struct line *line = find_line(tally, result->player);
    if (!line) return;
    double longest_ft = line->player.longest_ft;
    dg_player_credit(&line->player, result);
    if (line->player.longest_ft > longest_ft) line->longest_turn = result->turn;
}

static void count_event(struct tally *tally, const struct dg_event *event) {
    if (event->type == DG_EVENT_STARTED) count_team(tally, &event->as.started.team);
    if (event->type == DG_EVENT_ROSTER) count_team(tally, &event->as.roster.team);
    if (event->type == DG_EVENT_RESULT) count_result(tally, &event->as.result);
    if (event->type == DG_EVENT_ENDED) tally->reason = event->as.ended.reason;
}

static void read_line(sqlite3_stmt *row, struct line *line) {
    *line = (struct line){.player = {.id = sqlite3_column_int(row, 0),
                                     .score = sqlite3_column_int(row, 3),
                                     .turns = sqlite3_column_int(row, 4),
                                     .successes = sqlite3_column_int(row, 5),
                                     .longest_ft = sqlite3_column_double(row, 6)},
                          .longest_turn = sqlite3_column_int(row, 7)};
    DATABASE_COPY_TEXT(row, 1, line->player.name);
    /* The game's own string, which is kept as it came. */
    const char *data = (const char *)sqlite3_column_text(row, 2);
    DG_TEXT_COPY(line->player.data, data ? data : "");
}

/* Moves the figures so far from the tables into `tally`. */
static void take_tally(struct tally *tally) {
    struct database *database = tally->database;
    const struct sql_value *match = SQL_VALUES(SQL_INT(tally->match));
    sqlite3_stmt *row = database_query(
        database, "SELECT counted_event, team_score, turns FROM tallies WHERE match = ?", match);
    if (!database_row(database, row)) return;
    tally->counted_event = sqlite3_column_int64(row, 0);
    tally->team_score = sqlite3_column_int(row, 1);
    tally->turns = sqlite3_column_int(row, 2);
    row = database_query(database,
                         "SELECT player, name, data, score, turns, successes, longest_ft,"
                         " longest_turn FROM tally_lines WHERE match = ? AND left_early = 0",
                         match);
    while (tally->count < DG_SEATS_MAX && database_row(database, row)) {
        read_line(row, &tally->lines[tally->count++]);
    }
    database_run(database, "DELETE FROM tallies WHERE match = ?", match);
    database_run(database, "DELETE FROM tally_lines WHERE match = ? AND left_early = 0", match);
}

/* Leaves every line in `tally_lines`. Returns false if the room has no match running.
 *
 * Damage to old events spoils this match's figures, which `dinger verify` reports. It must not fail
 * the commit, or the room could never end. */
static bool count_match(struct database *database, int64_t room, int64_t last_event,
                        struct tally *tally) {
    int64_t match = database_number(
        database, "SELECT max(first_event) FROM matches WHERE room = ? AND finish IS NULL",
        SQL_VALUES(SQL_INT(room)));
    if (match == 0) return false;
    *tally = (struct tally){.database = database, .match = match, .reason = DG_END_CLOSED};
    take_tally(tally);
    struct walk walk;
    walk_begin(&walk, database, tally->counted_event ? tally->counted_event + 1 : match,
               last_event);
    for (struct chain_link link; walk_next(&walk, &link);) {
        struct dg_event event;
        struct dg_problem problem;
        if (dg_event_read(&event, DG_DIALECT_BINARY, link.event.bytes, link.event.length, &problem))
            count_event(tally, &event);
    }
    walk_end(&walk);
    for (int32_t i = 0; i < tally->count; i++) save_line(tally, &tally->lines[i], false);
    return true;
}

void scorebook_count(struct database *database, int64_t room, int64_t last_event) {
    struct tally tally;
    if (!count_match(database, room, last_event, &tally)) return;
    database_run(database, "INSERT INTO tallies VALUES (?, ?, ?, ?)",
                 SQL_VALUES(SQL_INT(tally.match), SQL_INT(last_event), SQL_INT(tally.team_score),
                            SQL_INT(tally.turns)));
}

bool scorebook_finish(struct database *database, int64_t room, int64_t last_event,
                      struct scorebook_end end) {
    struct tally tally;
    if (!count_match(database, room, last_event, &tally)) return false;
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
                 " score, turns, successes, longest_ft, left_early"
                 " FROM tally_lines l WHERE match = ?1",
                 match);
    database_run(database,
                 "REPLACE INTO longest SELECT match, player, game, park, ended_ms, longest_ft,"
                 " longest_turn FROM matches, tally_lines"
                 " WHERE first_event = ?1 AND ranked AND match = ?1 AND longest_turn > 0",
                 match);
    database_run(database, "DELETE FROM tally_lines WHERE match = ?", match);
    return true;
}
