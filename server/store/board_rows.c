#include "server/store/board_rows.h"

#include "server/base/memory.h"
#include "server/store/rankings.h"

#include <math.h>
#include <string.h>

/* board_keys.h describes the keys, and rankings.h the rows and marks. */
#define TABLES(schema)                                                                             \
    /* Each person's matches, from which a next best is found. The columns from `scope` on are     \
     * NULL if the match is on no board, and `place` is if they had no success. */                 \
    "CREATE TABLE " schema "board_entries (person INTEGER, ended_ms INTEGER, match INTEGER,"       \
    "  player INTEGER, scope INTEGER, park_scope INTEGER, team INTEGER, team_place BLOB,"          \
    "  place BLOB, PRIMARY KEY (person, ended_ms, match, player)) WITHOUT ROWID;"                  \
    "CREATE TABLE " schema "board_rows (entrant INTEGER, list INTEGER, scope INTEGER,"             \
    "  place BLOB NOT NULL, match INTEGER NOT NULL, player INTEGER NOT NULL,"                      \
    "  PRIMARY KEY (entrant, list, scope)) WITHOUT ROWID;"                                         \
    "CREATE INDEX " schema "board_order ON board_rows (list, scope, place);"                       \
    "CREATE TABLE " schema "board_marks (scope INTEGER, list INTEGER, place BLOB,"                 \
    "  count INTEGER NOT NULL, PRIMARY KEY (list, scope, place)) WITHOUT ROWID;"                   \
    "CREATE TABLE " schema "board_hidden (person INTEGER PRIMARY KEY);"                            \
    "CREATE TABLE " schema "account_totals (account TEXT, game TEXT, matches INTEGER NOT NULL,"    \
    "  turns INTEGER NOT NULL, successes INTEGER NOT NULL, score INTEGER NOT NULL,"                \
    "  ranked_turns INTEGER NOT NULL, perfects INTEGER NOT NULL,"                                  \
    "  PRIMARY KEY (account, game)) WITHOUT ROWID;"                                                \
    "CREATE INDEX " schema "totals_by_share ON account_totals"                                     \
    "  (1.0 * perfects / ranked_turns DESC, ranked_turns DESC)"                                    \
    "  WHERE ranked_turns >= 100 AND perfects > 0;"

enum { ERASED_PERSON = 0 };

struct member {
    int64_t person;
    bool has_account, is_hidden, has_success;
    struct ranking_row longest;
};

struct finished_match {
    struct database *database;
    int64_t key, ended_ms;
    bool is_on_boards;
    int64_t scope, park_scope;
    int64_t team;
    bool is_team_hidden;
    struct ranking_row team_row;
    size_t count;
    struct member *members; /* Without the erased. */
};

static const char *text_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static void read_members(struct finished_match *match, const char *id) {
    sqlite3_stmt *row = database_query(
        match->database,
        "SELECT player, account, name, erased, (SELECT distance_ft FROM longest l"
        " WHERE l.match = ?1 AND l.player = p.player) FROM players p WHERE match = ?1",
        SQL_VALUES(SQL_INT(match->key)));
    int64_t *persons = NULL;
    size_t count = 0;
    while (database_row(match->database, row)) {
        persons = must_resize(persons, ++count * sizeof *persons);
        persons[count - 1] = ERASED_PERSON;
        if (sqlite3_column_int(row, 3)) continue;
        int32_t player = sqlite3_column_int(row, 0);
        int64_t distance = llround(sqlite3_column_double(row, 4) * 100);
        struct member member = {
            .person = board_person(text_at(row, 1), text_at(row, 2)),
            .has_account = *text_at(row, 1),
            .has_success = database_has_column(row, 4),
            .longest = {board_place(distance, match->ended_ms, id, player), match->key, player}};
        member.is_hidden =
            member.has_account &&
            database_number(match->database, "SELECT 1 FROM board_hidden WHERE person = ?",
                            SQL_VALUES(SQL_INT(member.person)));
        match->is_team_hidden |= member.is_hidden;
        persons[count - 1] = member.person;
        match->members = must_resize(match->members, ++match->count * sizeof member);
        match->members[match->count - 1] = member;
    }
    if (persons) match->team = board_team(persons, count);
    free(persons);
}

/* On true, the caller frees the members, of whom there is at least one. */
static bool read_match(struct database *database, int64_t key, struct finished_match *match) {
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT id, ended_ms, ranked AND turns > 0, board, game, park, team_score"
                       " FROM matches WHERE first_event = ? AND finish NOTNULL AND NOT load",
                       SQL_VALUES(SQL_INT(key)));
    if (!database_row(database, row)) return false;
    *match =
        (struct finished_match){database,
                                key,
                                sqlite3_column_int64(row, 1),
                                sqlite3_column_int(row, 2),
                                board_scope(text_at(row, 3), text_at(row, 4), ""),
                                board_scope(text_at(row, 3), text_at(row, 4), text_at(row, 5))};
    match->team_row = (struct ranking_row){
        board_place(sqlite3_column_int64(row, 6), match->ended_ms, text_at(row, 0), 0), key};
    read_members(match, text_at(row, 0));
    return match->members;
}

/* ---- Adding ---- */

static bool offer_to(const struct finished_match *match, int64_t scope, enum dg_period period,
                     int64_t entrant, const struct ranking_row *row) {
    enum board_kind kind = row == &match->team_row ? BOARD_TEAMS : BOARD_LONGEST;
    return ranking_offer(match->database, board_ranking(scope, kind, period, match->ended_ms),
                         entrant, row);
}

static bool offer_for(const struct finished_match *match, enum dg_period period, int64_t entrant,
                      const struct ranking_row *row) {
    if (!offer_to(match, match->park_scope, period, entrant, row)) return false;
    offer_to(match, match->scope, period, entrant, row);
    return true;
}

/* What is not the best of a day or a park cannot be the best of anything wider. */
static void offer(const struct finished_match *match, int64_t entrant,
                  const struct ranking_row *row) {
    if (!offer_for(match, DG_PERIOD_DAY, entrant, row)) return;
    bool tops_week = offer_for(match, DG_PERIOD_WEEK, entrant, row);
    if (offer_for(match, DG_PERIOD_MONTH, entrant, row) && tops_week)
        offer_for(match, DG_PERIOD_ALL, entrant, row);
}

static void offer_all(const struct finished_match *match) {
    if (!match->is_on_boards) return;
    if (!match->is_team_hidden) offer(match, match->team, &match->team_row);
    for (const struct member *member = match->members; member < match->members + match->count;
         member++) {
        if (member->has_success && !member->is_hidden)
            offer(match, member->person, &member->longest);
    }
}

#define SQL_ENTRY(match, member)                                                                   \
    SQL_INT((member)->person), SQL_INT((match)->ended_ms), SQL_INT((match)->key),                  \
        SQL_INT((member)->longest.player)

static void add_entry(const struct finished_match *match, const struct member *member) {
    if (match->is_on_boards) {
        database_run(match->database,
                     "REPLACE INTO board_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, iif(?, ?, NULL))",
                     SQL_VALUES(SQL_ENTRY(match, member), SQL_INT(match->scope),
                                SQL_INT(match->park_scope), SQL_INT(match->team),
                                SQL_PLACE(&match->team_row.place), SQL_INT(member->has_success),
                                SQL_PLACE(&member->longest.place)));
    } else if (member->has_account) {
        database_run(
            match->database,
            "REPLACE INTO board_entries (person, ended_ms, match, player) VALUES (?, ?, ?, ?)",
            SQL_VALUES(SQL_ENTRY(match, member)));
    }
}

/* `sign` is 1 or -1. Format 1 did not count perfect swings, so its turns are left out too. */
static void add_to_totals(const struct finished_match *match, int sign) {
    database_run(
        match->database,
        "INSERT INTO account_totals SELECT account, game, ?2, ?2 * p.turns, ?2 * successes,"
        " ?2 * score, ?2 * p.turns * (ranked AND perfects NOTNULL),"
        " ?2 * ifnull(perfects, 0) * ranked FROM matches CROSS JOIN players p"
        " WHERE first_event = ?1 AND match = ?1 AND account NOTNULL ON CONFLICT DO UPDATE SET"
        " matches = matches + excluded.matches, turns = turns + excluded.turns,"
        " successes = successes + excluded.successes, score = score + excluded.score,"
        " ranked_turns = ranked_turns + excluded.ranked_turns,"
        " perfects = perfects + excluded.perfects",
        SQL_VALUES(SQL_INT(match->key), SQL_INT(sign)));
}

void board_rows_add_match(const struct transaction *transaction, int64_t first_event) {
    struct finished_match match;
    if (!read_match(transaction->database, first_event, &match)) return;
    for (size_t i = 0; i < match.count; i++) add_entry(&match, &match.members[i]);
    add_to_totals(&match, 1);
    offer_all(&match);
    free(match.members);
}

/* ---- Removing ---- */

#define ENTRIES_WITHIN(condition)                                                                  \
    ", ended_ms FROM board_entries WHERE person = ?1 AND ended_ms >= ?2 AND ended_ms < ?3"         \
    " AND ?4 IN (scope, park_scope) AND " condition " ORDER BY ended_ms"

/* Nothing later can beat a result that equals the lost one, so the search stops there. Otherwise,
 * where most results are equal, each match that expires would read all of a player's others. */
static bool find_next_best(struct database *database, sqlite3_stmt *entries,
                           const struct board_place *lost, struct ranking_row *best) {
    bool has_best = false;
    int64_t last_ms = INT64_MAX;
    for (struct ranking_row row;
         database_row(database, entries) && sqlite3_column_int64(entries, 3) <= last_ms;) {
        ranking_row_read(entries, &row);
        if (has_best && memcmp(&row.place, &best->place, sizeof row.place) >= 0) continue;
        *best = row;
        has_best = true;
        if (board_places_tie(&row.place, lost)) last_ms = sqlite3_column_int64(entries, 3);
    }
    return has_best;
}

/* A team's matches are all among those of any one member. */
static void replace_row(const struct finished_match *match, const struct member *member,
                        enum board_kind kind, int64_t scope, enum dg_period period) {
    struct database *database = match->database;
    struct ranking ranking = board_ranking(scope, kind, period, match->ended_ms);
    int64_t entrant = kind == BOARD_TEAMS ? match->team : member->person;
    struct ranking_row lost, best;
    if (!ranking_find(database, ranking, entrant, &lost) || lost.match != match->key) return;
    ranking_remove(database, ranking, entrant, &lost.place);
    struct board_span span = board_span_of(period, match->ended_ms);
    sqlite3_stmt *entries = database_query(
        database,
        kind == BOARD_TEAMS ? "SELECT team_place, match, 0" ENTRIES_WITHIN("team = ?5")
                            : "SELECT place, match, player" ENTRIES_WITHIN("place NOTNULL"),
        SQL_VALUES(SQL_INT(member->person), SQL_INT(span.from_ms), SQL_INT(span.until_ms),
                   SQL_INT(scope), SQL_INT(match->team)));
    if (find_next_best(database, entries, &lost.place, &best))
        ranking_offer(database, ranking, entrant, &best);
}

static void replace_rows(const struct finished_match *match, const struct member *member,
                         enum board_kind kind) {
    for (enum dg_period period = DG_PERIOD_ALL; period <= DG_PERIOD_MONTH; period++) {
        replace_row(match, member, kind, match->park_scope, period);
        replace_row(match, member, kind, match->scope, period);
    }
}

void board_rows_remove_match(const struct transaction *transaction, int64_t first_event) {
    struct database *database = transaction->database;
    struct finished_match match;
    if (!read_match(database, first_event, &match)) return;
    for (size_t i = 0; i < match.count; i++) {
        database_run(database,
                     "DELETE FROM board_entries"
                     " WHERE person = ? AND ended_ms = ? AND match = ? AND player = ?",
                     SQL_VALUES(SQL_ENTRY(&match, &match.members[i])));
    }
    add_to_totals(&match, -1);
    database_run(database,
                 "DELETE FROM account_totals WHERE matches = 0"
                 " AND account IN (SELECT account FROM players WHERE match = ?)",
                 SQL_VALUES(SQL_INT(first_event)));
    if (match.is_on_boards) {
        replace_rows(&match, match.members, BOARD_TEAMS);
        for (size_t i = 0; i < match.count; i++)
            if (match.members[i].has_success)
                replace_rows(&match, &match.members[i], BOARD_LONGEST);
    }
    free(match.members);
}

/* ---- Accounts ---- */

static void hide(struct database *database, int64_t person) {
    sqlite3_stmt *row = database_query(
        database, "SELECT DISTINCT team FROM board_entries WHERE person = ? AND team NOTNULL",
        SQL_VALUES(SQL_INT(person)));
    while (database_row(database, row))
        rankings_remove_entrant(database, sqlite3_column_int64(row, 0));
    rankings_remove_entrant(database, person);
}

static void show(struct database *database, int64_t person) {
    sqlite3_stmt *row = database_query(
        database, "SELECT match FROM board_entries WHERE person = ? AND team NOTNULL",
        SQL_VALUES(SQL_INT(person)));
    for (struct finished_match match; database_row(database, row);) {
        if (!read_match(database, sqlite3_column_int64(row, 0), &match)) continue;
        offer_all(&match);
        free(match.members);
    }
}

void board_rows_set_hidden(const struct transaction *transaction, const char *account,
                           bool is_hidden) {
    int64_t person = board_person(account, "");
    bool has_changed =
        database_number(transaction->database,
                        is_hidden ? "INSERT OR IGNORE INTO board_hidden VALUES (?) RETURNING 1"
                                  : "DELETE FROM board_hidden WHERE person = ? RETURNING 1",
                        SQL_VALUES(SQL_INT(person)));
    if (has_changed) (is_hidden ? hide : show)(transaction->database, person);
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
