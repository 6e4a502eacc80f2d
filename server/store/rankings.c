#include "server/store/rankings.h"

#include "server/base/codes.h"

#include <string.h>

#define IN_RANKING " WHERE scope = ?1 AND list = ?2"
#define SQL_RANKING(ranking) SQL_INT((ranking).scope), SQL_INT((ranking).list)
#define ROWS_SINCE_MARK                                                                            \
    "(SELECT count(*) FROM board_rows" IN_RANKING " AND place <= ?3 AND place >"                   \
    " (SELECT ifnull(max(place), x'') FROM board_marks" IN_RANKING " AND place <= ?3))"

static void read_place(sqlite3_stmt *row, int column, struct board_place *place) {
    const void *bytes = sqlite3_column_blob(row, column);
    *place = (struct board_place){{0}};
    if (sqlite3_column_bytes(row, column) == sizeof *place) memcpy(place, bytes, sizeof *place);
}

void ranking_row_read(sqlite3_stmt *row, struct ranking_row *to) {
    read_place(row, 0, &to->place);
    to->match = sqlite3_column_int64(row, 1);
    to->player = sqlite3_column_int(row, 2);
}

/* No player can aim at this, since a place holds part of a random match id. */
static bool is_mark(const struct board_place *place) {
    static const uint8_t key[DIGEST_KEY_BYTES];
    return digest_keyed(key, place, sizeof *place).bytes[0] == 0;
}

static void add_to_next_mark(struct database *database, struct ranking ranking,
                             const struct board_place *place, int64_t count) {
    database_run(database,
                 "UPDATE board_marks SET count = count + ?4" IN_RANKING " AND place ="
                 " (SELECT min(place) FROM board_marks" IN_RANKING " AND place > ?3)",
                 SQL_VALUES(SQL_RANKING(ranking), SQL_PLACE(place), SQL_INT(count)));
}

/* For a row that has just been written. */
static void count_in(struct database *database, struct ranking ranking,
                     const struct board_place *place) {
    int64_t taken = 0;
    if (is_mark(place)) {
        taken = database_number(database,
                                "REPLACE INTO board_marks SELECT ?1, ?2, ?3, " ROWS_SINCE_MARK
                                " RETURNING count",
                                SQL_VALUES(SQL_RANKING(ranking), SQL_PLACE(place)));
    }
    add_to_next_mark(database, ranking, place, 1 - taken);
}

static void count_out(struct database *database, struct ranking ranking,
                      const struct board_place *place) {
    int64_t given = 0;
    if (is_mark(place)) {
        given = database_number(
            database, "DELETE FROM board_marks" IN_RANKING " AND place = ?3 RETURNING count",
            SQL_VALUES(SQL_RANKING(ranking), SQL_PLACE(place)));
    }
    add_to_next_mark(database, ranking, place, given - 1);
}

bool ranking_find(struct database *database, struct ranking ranking, int64_t entrant,
                  struct ranking_row *row) {
    sqlite3_stmt *found = database_query(
        database, "SELECT place, match, player FROM board_rows" IN_RANKING " AND entrant = ?3",
        SQL_VALUES(SQL_RANKING(ranking), SQL_INT(entrant)));
    if (!database_row(database, found)) return false;
    ranking_row_read(found, row);
    return true;
}

bool ranking_offer(struct database *database, struct ranking ranking, int64_t entrant,
                   const struct ranking_row *row) {
    struct ranking_row held;
    if (ranking_find(database, ranking, entrant, &held)) {
        if (memcmp(&held.place, &row->place, sizeof held.place) <= 0) return false;
        count_out(database, ranking, &held.place);
    }
    database_run(database, "REPLACE INTO board_rows VALUES (?3, ?2, ?1, ?4, ?5, ?6)",
                 SQL_VALUES(SQL_RANKING(ranking), SQL_INT(entrant), SQL_PLACE(&row->place),
                            SQL_INT(row->match), SQL_INT(row->player)));
    count_in(database, ranking, &row->place);
    return true;
}

void ranking_remove(struct database *database, struct ranking ranking, int64_t entrant,
                    const struct board_place *place) {
    database_run(database, "DELETE FROM board_rows" IN_RANKING " AND entrant = ?3",
                 SQL_VALUES(SQL_RANKING(ranking), SQL_INT(entrant)));
    count_out(database, ranking, place);
}

void rankings_remove_entrant(struct database *database, int64_t entrant) {
    const struct sql_value *key = SQL_VALUES(SQL_INT(entrant));
    sqlite3_stmt *row = database_query(
        database, "SELECT scope, list, place FROM board_rows WHERE entrant = ?", key);
    for (struct board_place place; database_row(database, row);) {
        struct ranking ranking = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
        read_place(row, 2, &place);
        count_out(database, ranking, &place);
    }
    database_run(database, "DELETE FROM board_rows WHERE entrant = ?", key);
}

int64_t ranking_count(struct database *database, struct ranking ranking,
                      const struct board_place *place) {
    struct board_place last;
    memset(&last, 0xff, sizeof last);
    return database_number(database,
                           "SELECT ifnull(sum(count), 0) + " ROWS_SINCE_MARK
                           " FROM board_marks" IN_RANKING " AND place <= ?3",
                           SQL_VALUES(SQL_RANKING(ranking), SQL_PLACE(place ? place : &last)));
}

sqlite3_stmt *ranking_page(struct database *database, struct ranking ranking, int64_t after,
                           int32_t limit) {
    struct board_place from = {{0}};
    sqlite3_stmt *mark = database_query(
        database, "SELECT count, place FROM board_marks" IN_RANKING " ORDER BY place",
        SQL_VALUES(SQL_RANKING(ranking)));
    while (database_row(database, mark) && sqlite3_column_int64(mark, 0) <= after) {
        after -= sqlite3_column_int64(mark, 0);
        read_place(mark, 1, &from);
    }
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT place, match, player FROM board_rows" IN_RANKING
        " AND place > ?3 ORDER BY place LIMIT ?4 OFFSET ?5",
        SQL_VALUES(SQL_RANKING(ranking), SQL_PLACE(&from), SQL_INT(limit), SQL_INT(after)));
    /* The statement outlives `from`, so SQLite must take a copy. */
    if (rows)
        database_check(database, sqlite3_bind_blob(rows, 3, &from, sizeof from, SQLITE_TRANSIENT));
    return rows;
}
