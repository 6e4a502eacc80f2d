#include "server/store/rankings.h"

#include "server/base/codes.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { LEVELS = 2, BITS_A_LEVEL = 5, BEFORE_ALL = 0, AFTER_ALL = 0xff };

#define SQL_KEY(key) SQL_BLOB(key, sizeof(struct ranking_key))
#define MARKS_BETWEEN " FROM board_marks WHERE level = ?3 AND key > ?1 AND key <= ?2"

static struct ranking_key key_of(struct ranking ranking, const struct board_place *place) {
    struct ranking_key key = {.place = *place};
    uint32_t list = htobe32((uint32_t)ranking.list);
    uint64_t scope = htobe64((uint64_t)ranking.scope);
    memcpy(key.ranking, &list, sizeof list);
    memcpy(key.ranking + sizeof list, &scope, sizeof scope);
    return key;
}

/* One end of the key's ranking. */
static struct ranking_key edge_of(struct ranking_key key, int edge) {
    memset(&key.place, edge, sizeof key.place);
    return key;
}

static int compare_keys(const void *first, const void *second) {
    return memcmp(first, second, sizeof(struct ranking_key));
}

struct board_place ranking_read_place(sqlite3_stmt *row, int column) {
    struct board_place place = {{0}};
    const uint8_t *bytes = sqlite3_column_blob(row, column);
    size_t length = (size_t)sqlite3_column_bytes(row, column);
    if (length >= sizeof place) memcpy(&place, bytes + length - sizeof place, sizeof place);
    return place;
}

/* ---- Reading ---- */

bool ranking_has(struct database *database, struct ranking ranking,
                 const struct board_place *place) {
    struct ranking_key key = key_of(ranking, place);
    return database_number(database, "SELECT 1 FROM board_rows WHERE key = ?",
                           SQL_VALUES(SQL_KEY(&key)));
}

/* The rows after `from`, up to and with `until`, by the marks of this level and those below it.
 * `from` is the ranking's start, or has a mark of this level. */
static int64_t count_between(struct database *database, int level, struct ranking_key from,
                             const struct ranking_key *until) {
    int64_t count = 0;
    for (; level > 0; level--) {
        sqlite3_stmt *marks =
            database_query(database, "SELECT sum(count), max(key)" MARKS_BETWEEN,
                           SQL_VALUES(SQL_KEY(&from), SQL_KEY(until), SQL_INT(level)));
        if (!database_row(database, marks) || !database_has_column(marks, 1)) continue;
        count += sqlite3_column_int64(marks, 0);
        from.place = ranking_read_place(marks, 1);
    }
    return count + database_number(database,
                                   "SELECT count(*) FROM board_rows WHERE key > ? AND key <= ?",
                                   SQL_VALUES(SQL_KEY(&from), SQL_KEY(until)));
}

int64_t ranking_count(struct database *database, struct ranking ranking,
                      const struct board_place *place) {
    struct ranking_key start = key_of(ranking, &(struct board_place){{BEFORE_ALL}});
    struct ranking_key until = place ? key_of(ranking, place) : edge_of(start, AFTER_ALL);
    return count_between(database, LEVELS, start, &until);
}

/* Each is a key and a count. The statement reads its bounds from the caller's memory. */
static sqlite3_stmt *list_marks(struct database *database, int level,
                                const struct ranking_key *from, const struct ranking_key *until) {
    return database_query(database, "SELECT key, count" MARKS_BETWEEN " ORDER BY key",
                          SQL_VALUES(SQL_KEY(from), SQL_KEY(until), SQL_INT(level)));
}

sqlite3_stmt *ranking_page(struct database *database, struct ranking ranking, int64_t after,
                           int32_t limit) {
    struct ranking_key from = key_of(ranking, &(struct board_place){{BEFORE_ALL}});
    struct ranking_key end = edge_of(from, AFTER_ALL);
    for (int level = LEVELS; level > 0; level--) {
        struct ranking_key start = from;
        sqlite3_stmt *mark = list_marks(database, level, &start, &end);
        while (database_row(database, mark) && sqlite3_column_int64(mark, 1) <= after) {
            after -= sqlite3_column_int64(mark, 1);
            from.place = ranking_read_place(mark, 0);
        }
    }
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT key, card FROM board_rows WHERE key > ? AND key <= ? ORDER BY key LIMIT ? OFFSET ?",
        SQL_VALUES(SQL_KEY(&from), SQL_KEY(&end), SQL_INT(limit), SQL_INT(after)));
    /* The statement outlives its bounds, so SQLite must take copies. */
    if (!rows) return NULL;
    database_check(database, sqlite3_bind_blob(rows, 1, &from, sizeof from, SQLITE_TRANSIENT));
    database_check(database, sqlite3_bind_blob(rows, 2, &end, sizeof end, SQLITE_TRANSIENT));
    return rows;
}

/* ---- Marks ---- */

/* No player can aim at a mark, since a place holds part of a random match id. */
static int levels_of(const struct board_place *place) {
    static const uint8_t key[DIGEST_KEY_BYTES];
    struct digest digest = digest_keyed(key, place, sizeof *place);
    int levels = 0;
    while (levels < LEVELS && digest.bytes[levels] % (1 << BITS_A_LEVEL) == 0) levels++;
    return levels;
}

/* The first mark from the key on, or else the ranking's end and false. */
static bool find_mark(struct database *database, int level, const struct ranking_key *key,
                      struct ranking_key *mark) {
    *mark = edge_of(*key, AFTER_ALL);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT key FROM board_marks WHERE level = ? AND key BETWEEN ? AND ? ORDER BY key",
        SQL_VALUES(SQL_INT(level), SQL_KEY(key), SQL_KEY(mark)));
    if (!database_row(database, row)) return false;
    mark->place = ranking_read_place(row, 0);
    return true;
}

static void add_to_mark(struct database *database, int level, const struct ranking_key *mark,
                        int64_t rows) {
    database_run(database, "UPDATE board_marks SET count = count + ? WHERE level = ? AND key = ?",
                 SQL_VALUES(SQL_INT(rows), SQL_INT(level), SQL_KEY(mark)));
}

/* The changes are sorted. */
static void count_changes(const struct rankings_edit *edit, int level) {
    const struct ranking_change *change = edit->changes, *end = change + edit->count;
    while (change < end) {
        struct ranking_key mark;
        bool has_mark = find_mark(edit->database, level, &change->key, &mark);
        int64_t rows = 0;
        do rows += change->rows;
        while (++change < end && compare_keys(&change->key, &mark) <= 0);
        if (has_mark && rows) add_to_mark(edit->database, level, &mark, rows);
    }
}

/* It takes its rows from the next mark. */
static void insert_mark(struct database *database, int level, const struct ranking_key *key) {
    struct ranking_key start = edge_of(*key, BEFORE_ALL), from = start, next;
    sqlite3_stmt *before =
        database_query(database, "SELECT max(key)" MARKS_BETWEEN,
                       SQL_VALUES(SQL_KEY(&start), SQL_KEY(key), SQL_INT(level)));
    if (database_row(database, before)) from.place = ranking_read_place(before, 0);
    int64_t rows = count_between(database, level - 1, from, key);
    if (find_mark(database, level, key, &next)) add_to_mark(database, level, &next, -rows);
    database_run(database, "REPLACE INTO board_marks VALUES (?, ?, ?)",
                 SQL_VALUES(SQL_INT(level), SQL_KEY(key), SQL_INT(rows)));
}

static void remove_mark(struct database *database, int level, const struct ranking_key *key) {
    int64_t rows = database_number(
        database, "DELETE FROM board_marks WHERE level = ? AND key = ? RETURNING count",
        SQL_VALUES(SQL_INT(level), SQL_KEY(key)));
    struct ranking_key next;
    if (find_mark(database, level, key, &next)) add_to_mark(database, level, &next, rows);
}

/* First the marks that there are get their right counts, which each new or lost one then keeps. */
void rankings_end(struct rankings_edit *edit) {
    qsort(edit->changes, edit->count, sizeof *edit->changes, compare_keys);
    for (int level = 1; level <= LEVELS; level++) count_changes(edit, level);
    const struct ranking_change *change = edit->changes, *end = change + edit->count;
    while (change < end) {
        const struct ranking_key *key = &change->key;
        int rows = 0;
        for (; change < end && compare_keys(&change->key, key) == 0; change++) rows += change->rows;
        for (int level = 1, levels = rows ? levels_of(&key->place) : 0; level <= levels; level++)
            (rows > 0 ? insert_mark : remove_mark)(edit->database, level, key);
    }
    edit->count = 0;
}

/* ---- Rows ---- */

void rankings_begin(struct rankings_edit *edit, struct database *database) {
    edit->database = database;
    edit->count = 0;
}

static void note_change(struct rankings_edit *edit, struct ranking_change change) {
    if (!database_changed_rows(edit->database)) return;
    edit->changes[edit->count++] = change;
    if (edit->count == RANKING_CHANGES_MAX) rankings_end(edit);
}

void ranking_insert(struct rankings_edit *edit, struct ranking ranking,
                    const struct board_place *place, const struct dg_buffer *card) {
    struct ranking_key key = key_of(ranking, place);
    database_run(edit->database, "INSERT OR IGNORE INTO board_rows VALUES (?, ?)",
                 SQL_VALUES(SQL_KEY(&key), SQL_BLOB(card->bytes, card->length)));
    note_change(edit, (struct ranking_change){key, 1});
}

void ranking_remove(struct rankings_edit *edit, struct ranking ranking,
                    const struct board_place *place) {
    struct ranking_key key = key_of(ranking, place);
    database_run(edit->database, "DELETE FROM board_rows WHERE key = ?", SQL_VALUES(SQL_KEY(&key)));
    note_change(edit, (struct ranking_change){key, -1});
}
