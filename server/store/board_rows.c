#include "server/store/board_rows.h"

#include "server/base/memory.h"
#include "server/store/board_bests.h"

#include <math.h>

/* board_keys.h describes the keys, board_bests.h the bests, rankings.h the rows and marks, and
 * board_backlog.h the backlog. */
#define TABLES(schema)                                                                             \
    /* Each person's matches, from which a next best is found. `park_scope` is NULL if the match   \
     * is on no board, and `distance` is if they had no success. */                                \
    "CREATE TABLE " schema "board_entries (person INTEGER, ended_ms INTEGER, match INTEGER,"       \
    "  player INTEGER, park_scope INTEGER, team INTEGER, team_place BLOB, distance INTEGER,"       \
    "  PRIMARY KEY (person, ended_ms, match, player)) WITHOUT ROWID;"                              \
    "CREATE TABLE " schema "board_bests (entrant INTEGER, kind INTEGER, scope INTEGER,"            \
    "  day INTEGER, park_scope INTEGER, place BLOB NOT NULL, match INTEGER NOT NULL,"              \
    "  PRIMARY KEY (entrant, kind, scope, day, park_scope)) WITHOUT ROWID;"                        \
    "CREATE TABLE " schema "board_rows (key BLOB PRIMARY KEY, card BLOB NOT NULL) WITHOUT ROWID;"  \
    "CREATE TABLE " schema "board_marks (level INTEGER, key BLOB, count INTEGER NOT NULL,"         \
    "  PRIMARY KEY (level, key)) WITHOUT ROWID;"                                                   \
    "CREATE TABLE " schema                                                                         \
    "board_backlog (match INTEGER PRIMARY KEY);" /* Matches that were removed from the backlog,    \
                                                    and that a slice may hold as they were. */     \
    "CREATE TABLE " schema "board_withdrawn (match INTEGER PRIMARY KEY);"                          \
    "CREATE TABLE " schema                                                                         \
    "board_hidden (person INTEGER PRIMARY KEY);" /* Whose rows are leaving or coming back, and the \
                                                    last of their entries that is done. */         \
    "CREATE TABLE " schema "board_moving (person INTEGER PRIMARY KEY,"                             \
    "  ended_ms INTEGER NOT NULL, match INTEGER NOT NULL);"                                        \
    "CREATE TABLE " schema "account_totals (person INTEGER, game_scope INTEGER,"                   \
    "  account TEXT NOT NULL, game TEXT NOT NULL,"                                                 \
    "  matches INTEGER NOT NULL, turns INTEGER NOT NULL, successes INTEGER NOT NULL,"              \
    "  score INTEGER NOT NULL, ranked_turns INTEGER NOT NULL, perfects INTEGER NOT NULL,"          \
    "  PRIMARY KEY (person, game_scope)) WITHOUT ROWID;"                                           \
    "CREATE INDEX " schema "totals_by_share ON account_totals"                                     \
    "  (1.0 * perfects / ranked_turns DESC, ranked_turns DESC, account, game, perfects)"           \
    "  WHERE ranked_turns >= 100 AND perfects > 0;"

/* Commits wait for a step. */
enum { ERASED_PERSON = 0, LEAVING_MATCHES_A_STEP = 256, RETURNING_MATCHES_A_STEP = 64 };

/* ---- Reading a match ---- */

static const char *text_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

/* What all of its entries share, but for the team. */
static bool read_match(struct database *database, int64_t key, struct board_entry *entry,
                       bool *is_ranked) {
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT id, ended_ms, ranked AND turns > 0, board, game, park, team_score,"
                       " ranked FROM matches WHERE first_event = ? AND finish NOTNULL AND NOT load",
                       SQL_VALUES(SQL_INT(key)));
    if (!database_row(database, row)) return false;
    *entry = (struct board_entry){
        {.scope = board_scope(text_at(row, 3), text_at(row, 4), ""),
         .park_scope = board_scope(text_at(row, 3), text_at(row, 4), text_at(row, 5)),
         .match = key,
         .place = board_place(sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 1),
                              text_at(row, 0), 0),
         .kind = BOARD_OWN_TEAMS},
        .game_scope = board_scope("", text_at(row, 4), ""),
        .is_on_boards = sqlite3_column_int(row, 2)};
    *is_ranked = sqlite3_column_int(row, 7);
    return true;
}

struct board_entry *board_rows_read_entries(struct database *database, int64_t first_event,
                                            size_t *count) {
    struct board_entry entry, *entries = NULL;
    *count = 0;
    bool is_ranked;
    if (!read_match(database, first_event, &entry, &is_ranked)) return NULL;
    sqlite3_stmt *row = database_query(
        database,
        "SELECT player, account, name, erased, (SELECT distance_ft FROM longest l"
        " WHERE l.match = ?1 AND l.player = p.player), turns, successes, score, perfects"
        " FROM players p WHERE match = ?1",
        SQL_VALUES(SQL_INT(first_event)));
    int64_t *persons = NULL;
    size_t seats = 0;
    while (database_row(database, row)) {
        persons = must_resize(persons, ++seats * sizeof *persons);
        persons[seats - 1] = ERASED_PERSON;
        if (sqlite3_column_int(row, 3)) continue;
        persons[seats - 1] = entry.own_team.entrant =
            board_person(text_at(row, 1), text_at(row, 2));
        entry.player = sqlite3_column_int(row, 0);
        entry.has_account = *text_at(row, 1);
        entry.distance =
            database_has_column(row, 4) ? llround(sqlite3_column_double(row, 4) * 100) : -1;
        entry.turns = sqlite3_column_int(row, 5);
        entry.successes = sqlite3_column_int(row, 6);
        entry.score = sqlite3_column_int(row, 7);
        /* Format 1 did not count perfect swings, so its turns are left out too. */
        entry.ranked_turns = is_ranked && database_has_column(row, 8) ? entry.turns : 0;
        entry.perfects = is_ranked ? sqlite3_column_int(row, 8) : 0;
        entries = must_resize(entries, ++*count * sizeof entry);
        entries[*count - 1] = entry;
    }
    int64_t team = persons ? board_team(persons, seats) : 0;
    for (size_t i = 0; i < *count; i++) entries[i].team = team;
    free(persons);
    return entries;
}

struct board_result board_entry_result(const struct board_entry *entry, enum board_kind kind) {
    struct board_result result = entry->own_team;
    result.kind = (uint8_t)kind;
    if (kind == BOARD_TEAMS) result.entrant = entry->team;
    if (kind == BOARD_LONGEST)
        result.place = board_place_beside(result.place, entry->distance, entry->player);
    if (!entry->is_on_boards || (kind == BOARD_LONGEST && entry->distance < 0)) result.match = 0;
    return result;
}

/* ---- Reading entries ---- */

/* The person's entries for the day and park of `like`, oldest first, for next_of_day. */
static sqlite3_stmt *list_day(struct database *database, int64_t person,
                              const struct board_result *like) {
    struct board_span day = board_span_of(DG_PERIOD_DAY, board_place_ended_ms(&like->place));
    return database_query(database,
                          "SELECT match, team_place, team, ifnull(distance, -1), player"
                          " FROM board_entries WHERE person = ? AND ended_ms >= ? AND ended_ms < ?"
                          " AND park_scope = ? ORDER BY ended_ms",
                          SQL_VALUES(SQL_INT(person), SQL_INT(day.from_ms), SQL_INT(day.until_ms),
                                     SQL_INT(like->park_scope)));
}

/* Gives the next result of the same entrant and kind as `like`. */
static bool next_of_day(struct database *database, sqlite3_stmt *row,
                        const struct board_result *like, struct board_result *result) {
    while (database_row(database, row)) {
        struct board_entry entry = {*like, .team = sqlite3_column_int64(row, 2),
                                    sqlite3_column_int64(row, 3), sqlite3_column_int(row, 4),
                                    .is_on_boards = true};
        entry.own_team.match = sqlite3_column_int64(row, 0);
        entry.own_team.place = ranking_read_place(row, 1);
        *result = board_entry_result(&entry, like->kind);
        if (result->match && result->entrant == like->entrant) return true;
    }
    return false;
}

static bool is_hidden_person(struct database *database, int64_t person) {
    return database_number(database, "SELECT 1 FROM board_hidden WHERE person = ?",
                           SQL_VALUES(SQL_INT(person)));
}

/* A day's best has a row unless a team-mate is hidden. Only then are that day's matches read. */
bool board_rows_find_place(struct database *database, int64_t person, enum board_kind kind,
                           int64_t scope, struct ranking ranking, struct board_span span,
                           struct board_place *place) {
    if (is_hidden_person(database, person)) return false;
    sqlite3_stmt *days = board_bests_list(
        database, person, kind == BOARD_TEAMS ? BOARD_OWN_TEAMS : kind, scope, ranking.scope, span);
    struct board_result found = {0}, day, other;
    while (board_bests_next(database, days, &day) && board_result_beats(&day, &found)) {
        if (ranking_has(database, ranking, &day.place)) {
            found = day;
            break;
        }
        for (sqlite3_stmt *rows = list_day(database, person, &day);
             next_of_day(database, rows, &day, &other);) {
            if (board_result_beats(&other, &found) && ranking_has(database, ranking, &other.place))
                found = other;
        }
    }
    *place = found.place;
    return found.match;
}

/* ---- Adding ---- */

static bool is_hidden_entrant(struct database *database, const struct board_result *result) {
    if (result->kind != BOARD_TEAMS)
        return result->kind == BOARD_LONGEST && is_hidden_person(database, result->entrant);
    sqlite3_stmt *row =
        database_query(database, "SELECT account FROM players WHERE match = ? AND account NOTNULL",
                       SQL_VALUES(SQL_INT(result->match)));
    while (database_row(database, row))
        if (is_hidden_person(database, board_person(text_at(row, 0), ""))) return true;
    return false;
}

void board_rows_offer(struct rankings_edit *edit, const struct board_result *result) {
    if (!result->match) return;
    struct board_result held = board_bests_find(edit->database, result);
    if (board_result_beats(result, &held) && !is_hidden_entrant(edit->database, result))
        board_bests_replace(edit, &held, result);
}

#define SQL_ENTRY(entry)                                                                           \
    SQL_INT((entry)->own_team.entrant), SQL_INT(board_place_ended_ms(&(entry)->own_team.place)),   \
        SQL_INT((entry)->own_team.match), SQL_INT((entry)->player)

/* `sign` is 1 or -1. */
static void add_to_totals(struct database *database, const struct board_entry *entry, int sign) {
    if (!entry->has_account) return;
    const struct sql_value *values =
        SQL_VALUES(SQL_INT(entry->own_team.entrant), SQL_INT(entry->game_scope), SQL_INT(sign),
                   SQL_INT(entry->turns), SQL_INT(entry->successes), SQL_INT(entry->score),
                   SQL_INT(entry->ranked_turns), SQL_INT(entry->perfects),
                   SQL_INT(entry->own_team.match), SQL_INT(entry->player));
    database_run(database,
                 "UPDATE account_totals SET matches = matches + ?3, turns = turns + ?3 * ?4,"
                 " successes = successes + ?3 * ?5, score = score + ?3 * ?6,"
                 " ranked_turns = ranked_turns + ?3 * ?7, perfects = perfects + ?3 * ?8"
                 " WHERE person = ?1 AND game_scope = ?2",
                 values);
    if (sign < 0) {
        database_run(database, "DELETE FROM account_totals WHERE person = ? AND matches = 0",
                     values);
    } else if (!database_changed_rows(database)) {
        database_run(
            database,
            "INSERT INTO account_totals SELECT ?1, ?2, account, game, 1, ?4, ?5, ?6, ?7, ?8"
            " FROM matches CROSS JOIN players"
            " WHERE first_event = ?9 AND match = ?9 AND player = ?10",
            values);
    }
}

void board_rows_store_entry(struct rankings_edit *edit, const struct board_entry *entry) {
    if (!entry->is_on_boards && !entry->has_account) return;
    database_run(edit->database,
                 entry->is_on_boards
                     ? "INSERT OR IGNORE INTO board_entries"
                       " VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, -1))"
                     : "INSERT OR IGNORE INTO board_entries (person, ended_ms, match, player)"
                       " VALUES (?, ?, ?, ?)",
                 SQL_VALUES(SQL_ENTRY(entry), SQL_INT(entry->own_team.park_scope),
                            SQL_INT(entry->team), SQL_PLACE(&entry->own_team.place),
                            SQL_INT(entry->distance)));
    if (!database_changed_rows(edit->database)) return;
    add_to_totals(edit->database, entry, 1);
    if (entry->is_on_boards) board_rows_offer(edit, &entry->own_team);
}

static bool is_in_backlog(struct database *database, int64_t first_event) {
    return database_number(database, "SELECT 1 FROM board_backlog WHERE match = ?",
                           SQL_VALUES(SQL_INT(first_event)));
}

static void add_match(struct rankings_edit *edit, int64_t first_event) {
    size_t count;
    struct board_entry *entries = board_rows_read_entries(edit->database, first_event, &count);
    for (size_t i = 0; i < count; i++) board_rows_store_entry(edit, &entries[i]);
    for (size_t i = 0; i < count; i++) {
        struct board_result team = board_entry_result(&entries[i], BOARD_TEAMS);
        struct board_result longest = board_entry_result(&entries[i], BOARD_LONGEST);
        if (i == 0) board_rows_offer(edit, &team);
        board_rows_offer(edit, &longest);
    }
    free(entries);
}

void board_rows_add_match(const struct transaction *transaction, int64_t first_event) {
    struct rankings_edit edit;
    rankings_begin(&edit, transaction->database);
    add_match(&edit, first_event);
    rankings_end(&edit);
}

/* ---- Removing ---- */

/* Nothing later can beat a result that equals the lost one, so the search stops there. Otherwise,
 * where most results are equal, each match that expires would read all of that day's others. */
static struct board_result find_next_best(struct database *database, int64_t person,
                                          const struct board_result *lost) {
    struct board_result best = {0}, other;
    int64_t last_ms = INT64_MAX;
    sqlite3_stmt *rows = list_day(database, person, lost);
    while (next_of_day(database, rows, lost, &other) &&
           board_place_ended_ms(&other.place) <= last_ms) {
        if (!board_result_beats(&other, &best)) continue;
        best = other;
        if (board_place_value(&best.place) == board_place_value(&lost->place))
            last_ms = board_place_ended_ms(&best.place);
    }
    return best;
}

/* A team's matches are all among those of any one member. */
static void withdraw(struct rankings_edit *edit, const struct board_entry *entry,
                     enum board_kind kind) {
    struct board_result result = board_entry_result(entry, kind);
    if (!result.match) return;
    struct board_result held = board_bests_find(edit->database, &result);
    if (held.match != result.match) return;
    /* A hidden team may still have rows, but the steps that remove them could miss a new one. */
    struct board_result next = {0};
    if (!is_hidden_entrant(edit->database, &held))
        next = find_next_best(edit->database, entry->own_team.entrant, &held);
    board_bests_replace(edit, &held, &next);
    /* Hiding finds a team by any member's entries, and the backlog may have stored only some. */
    if (kind == BOARD_TEAMS && is_in_backlog(edit->database, next.match))
        add_match(edit, next.match);
}

void board_rows_remove_match(const struct transaction *transaction, int64_t first_event) {
    struct database *database = transaction->database;
    database_run(database, "DELETE FROM board_backlog WHERE match = ?",
                 SQL_VALUES(SQL_INT(first_event)));
    if (database_changed_rows(database))
        database_run(database, "INSERT OR IGNORE INTO board_withdrawn VALUES (?)",
                     SQL_VALUES(SQL_INT(first_event)));
    size_t count;
    struct board_entry *entries = board_rows_read_entries(database, first_event, &count);
    for (size_t i = 0; i < count; i++) {
        database_run(database,
                     "DELETE FROM board_entries"
                     " WHERE person = ? AND ended_ms = ? AND match = ? AND player = ?",
                     SQL_VALUES(SQL_ENTRY(&entries[i])));
        if (database_changed_rows(database)) add_to_totals(database, &entries[i], -1);
    }
    struct rankings_edit edit;
    rankings_begin(&edit, database);
    for (size_t i = 0; i < count; i++) {
        if (i == 0) withdraw(&edit, entries, BOARD_TEAMS);
        withdraw(&edit, &entries[i], BOARD_LONGEST);
        withdraw(&edit, &entries[i], BOARD_OWN_TEAMS);
    }
    rankings_end(&edit);
    free(entries);
}

/* ---- Accounts ---- */

bool board_rows_are_moving(struct database *database) {
    return database_number(database, "SELECT 1 FROM board_moving", NULL);
}

/* A person's last entry that is done. */
struct progress {
    int64_t person, ended_ms, match;
};
#define SQL_PROGRESS(at)                                                                           \
    SQL_VALUES(SQL_INT((at)->person), SQL_INT((at)->ended_ms), SQL_INT((at)->match))

/* Returns false if the person has no match left to go through. */
static bool move_one(struct rankings_edit *edit, struct progress *at, bool is_hidden) {
    sqlite3_stmt *row =
        database_query(edit->database,
                       "SELECT ended_ms, match, team FROM board_entries"
                       " WHERE person = ? AND (ended_ms, match) > (?, ?) ORDER BY ended_ms, match",
                       SQL_PROGRESS(at));
    if (!database_row(edit->database, row)) return false;
    at->ended_ms = sqlite3_column_int64(row, 0);
    at->match = sqlite3_column_int64(row, 1);
    if (is_hidden)
        board_bests_remove_entrant(edit, sqlite3_column_int64(row, 2), BOARD_TEAMS);
    else
        add_match(edit, at->match);
    return true;
}

static void move_some(struct database *database, struct progress at) {
    bool is_hidden = is_hidden_person(database, at.person);
    int left = is_hidden ? LEAVING_MATCHES_A_STEP : RETURNING_MATCHES_A_STEP;
    struct rankings_edit edit;
    rankings_begin(&edit, database);
    if (is_hidden) board_bests_remove_entrant(&edit, at.person, BOARD_LONGEST);
    while (left && move_one(&edit, &at, is_hidden)) left--;
    rankings_end(&edit);
    database_run(database,
                 left ? "DELETE FROM board_moving WHERE person = ?"
                      : "REPLACE INTO board_moving VALUES (?, ?, ?)",
                 SQL_PROGRESS(&at));
}

void board_rows_move_some(const struct transaction *transaction) {
    struct database *database = transaction->database;
    sqlite3_stmt *row =
        database_query(database, "SELECT person, ended_ms, match FROM board_moving", NULL);
    if (!database_row(database, row)) return;
    move_some(database,
              (struct progress){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                sqlite3_column_int64(row, 2)});
}

void board_rows_set_hidden(const struct transaction *transaction, const char *account,
                           bool is_hidden) {
    struct database *database = transaction->database;
    int64_t person = board_person(account, "");
    const struct sql_value *key = SQL_VALUES(SQL_INT(person));
    database_run(database,
                 is_hidden ? "INSERT OR IGNORE INTO board_hidden VALUES (?)"
                           : "DELETE FROM board_hidden WHERE person = ?",
                 key);
    if (database_changed_rows(database)) move_some(database, (struct progress){person, -1});
}

/* ---- Making the tables ---- */

static void add_every_match(struct database *database) {
    sqlite3_stmt *row = database_query(database, "SELECT first_event FROM matches", NULL);
    while (database_row(database, row))
        board_rows_add_match(&(struct transaction){database}, sqlite3_column_int64(row, 0));
}

void board_rows_create(struct database *database) {
    database_script(database, TABLES(""));
    add_every_match(database);
}

void board_rows_create_temporary(struct database *database) {
    database_script(database,
                    "CREATE TEMP VIEW matches AS SELECT *, '' AS board FROM main.matches;"
                    "CREATE TEMP VIEW players AS SELECT *, 0 AS namesake, NULL AS perfects,"
                    " 0 AS erased FROM main.players;" TABLES("temp."));
    add_every_match(database);
}
