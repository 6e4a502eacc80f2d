#include "server/store/board_bests.h"

#include "server/store/board_cards.h"

enum { PERIODS = DG_PERIOD_MONTH + 1, DAY_MS = 24 * 60 * 60 * 1000 };

#define SELECT_BESTS                                                                               \
    "SELECT entrant, scope, park_scope, match, place, kind FROM board_bests"                       \
    " WHERE entrant = ?1 AND kind = ?2"
#define SAME_DAY_AND_PARK " AND scope = ?3 AND day = ?4 AND park_scope = ?5"
#define SQL_BEST(result)                                                                           \
    SQL_VALUES(SQL_INT((result)->entrant), SQL_INT((result)->kind), SQL_INT((result)->scope),      \
               SQL_INT(board_place_ended_ms(&(result)->place) / DAY_MS),                           \
               SQL_INT((result)->park_scope), SQL_PLACE(&(result)->place),                         \
               SQL_INT((result)->match))

bool board_result_beats(const struct board_result *first, const struct board_result *second) {
    return first->match &&
           (!second->match || board_places_compare(&first->place, &second->place) < 0);
}

bool board_bests_next(struct database *database, sqlite3_stmt *rows, struct board_result *best) {
    if (!database_row(database, rows)) return false;
    *best =
        (struct board_result){sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1),
                              sqlite3_column_int64(rows, 2), sqlite3_column_int64(rows, 3),
                              ranking_read_place(rows, 4),   (uint8_t)sqlite3_column_int(rows, 5)};
    return true;
}

sqlite3_stmt *board_bests_list(struct database *database, int64_t entrant, enum board_kind kind,
                               int64_t scope, int64_t wanted_scope, struct board_span span) {
    return database_query(database,
                          SELECT_BESTS " AND scope = ?3 AND day >= ?4 AND day < ?5"
                                       " AND ?6 IN (?3, park_scope) ORDER BY place",
                          SQL_VALUES(SQL_INT(entrant), SQL_INT(kind), SQL_INT(scope),
                                     SQL_INT(span.from_ms / DAY_MS),
                                     SQL_INT(span.until_ms / DAY_MS), SQL_INT(wanted_scope)));
}

struct board_result board_bests_find(struct database *database, const struct board_result *result) {
    struct board_result held = *result;
    held.match = 0;
    board_bests_next(database,
                     database_query(database, SELECT_BESTS SAME_DAY_AND_PARK, SQL_BEST(result)),
                     &held);
    return held;
}

/* ---- Changing ---- */

/* One of the rankings that a result counts for. */
struct contest {
    struct ranking ranking;
    struct board_span span;
    struct board_result rival; /* The entrant's best there on other days and in other parks. */
};

/* Each period for all parks, and then for the result's own. */
static void list_contests(const struct board_result *result, struct contest contests[2 * PERIODS]) {
    int64_t ended_ms = board_place_ended_ms(&result->place);
    for (enum dg_period period = DG_PERIOD_ALL; period <= DG_PERIOD_MONTH; period++) {
        contests[PERIODS + period] = contests[period] =
            (struct contest){board_ranking(result->scope, result->kind, period, ended_ms),
                             board_span_of(period, ended_ms)};
        contests[PERIODS + period].ranking.scope = result->park_scope;
    }
}

static void find_rivals(struct database *database, const struct board_result *result,
                        struct contest contests[2 * PERIODS]) {
    sqlite3_stmt *rows = database_query(
        database, SELECT_BESTS " AND scope = ?3 AND NOT (day = ?4 AND park_scope = ?5)",
        SQL_BEST(result));
    for (struct board_result other; board_bests_next(database, rows, &other);) {
        int64_t ended_ms = board_place_ended_ms(&other.place);
        int count = other.park_scope == result->park_scope ? 2 * PERIODS : PERIODS;
        for (struct contest *contest = contests; contest < contests + count; contest++) {
            if (ended_ms >= contest->span.from_ms && ended_ms < contest->span.until_ms &&
                board_result_beats(&other, &contest->rival))
                contest->rival = other;
        }
    }
}

static void replace_rows(struct rankings_edit *edit, const struct board_result *held,
                         const struct board_result *best) {
    struct contest contests[2 * PERIODS];
    list_contests(held, contests);
    find_rivals(edit->database, held, contests);
    uint8_t bytes[BOARD_CARD_BYTES_MAX];
    struct dg_buffer card = DG_BUFFER_ON(bytes);
    const struct board_result *on_card = NULL;
    for (const struct contest *each = contests; each < contests + DG_COUNT_OF(contests); each++) {
        const struct board_result *rival = &each->rival;
        const struct board_result *before = board_result_beats(held, rival) ? held : rival;
        const struct board_result *after = board_result_beats(best, rival) ? best : rival;
        if (before == after) continue;
        if (before->match) ranking_remove(edit, each->ranking, &before->place);
        if (!after->match) continue;
        if (!on_card || board_places_compare(&on_card->place, &after->place) != 0) {
            card.length = 0;
            board_card_write(edit->database, on_card = after, &card);
        }
        ranking_insert(edit, each->ranking, &after->place, &card);
    }
}

void board_bests_replace(struct rankings_edit *edit, const struct board_result *held,
                         const struct board_result *best) {
    if (held->kind != BOARD_OWN_TEAMS) replace_rows(edit, held, best);
    if (best->match)
        database_run(edit->database, "REPLACE INTO board_bests VALUES (?, ?, ?, ?, ?, ?, ?)",
                     SQL_BEST(best));
    else
        database_run(edit->database,
                     "DELETE FROM board_bests WHERE entrant = ?1 AND kind = ?2" SAME_DAY_AND_PARK,
                     SQL_BEST(held));
}

void board_bests_remove_entrant(struct rankings_edit *edit, int64_t entrant, enum board_kind kind) {
    const struct sql_value *key = SQL_VALUES(SQL_INT(entrant), SQL_INT(kind));
    sqlite3_stmt *rows = database_query(edit->database, SELECT_BESTS, key);
    for (struct board_result best; board_bests_next(edit->database, rows, &best);) {
        struct contest contests[2 * PERIODS];
        list_contests(&best, contests);
        for (size_t i = 0; i < DG_COUNT_OF(contests); i++)
            ranking_remove(edit, contests[i].ranking, &best.place);
    }
    database_run(edit->database, "DELETE FROM board_bests WHERE entrant = ? AND kind = ?", key);
}
