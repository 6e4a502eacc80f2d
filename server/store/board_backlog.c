#include "server/store/board_backlog.h"

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/store/board_rows.h"

enum { MATCHES_A_DELETE = 64 };

enum phase { READING, SORTING, STORING_ENTRIES, OFFERING, DELETING, DONE };

struct board_slice {
    enum phase phase;
    size_t entries_max;
    int64_t step_ms;
    int64_t last_match; /* The slice has all of the backlog up to this one. */
    bool has_withdrawn; /* A match has been removed since the first step, so each is checked. */
    size_t entry_count, result_count;
    size_t next; /* In whichever list the phase goes through. */
    struct board_entry *entries;
    struct board_result *results;
};

void board_backlog_add(struct database *database, int64_t first_event) {
    database_run(database, "INSERT OR IGNORE INTO board_backlog VALUES (?)",
                 SQL_VALUES(SQL_INT(first_event)));
}

bool board_backlog_is_empty(struct database *database) {
    return !database_number(database, "SELECT 1 FROM board_backlog", NULL);
}

struct board_slice *board_slice_create(size_t entries_max, int64_t step_ms) {
    struct board_slice *slice = must_allocate(sizeof *slice);
    *slice = (struct board_slice){READING, entries_max, step_ms, INT64_MIN};
    return slice;
}

void board_slice_destroy(struct board_slice *slice) {
    free(slice->entries);
    free(slice->results);
    free(slice);
}

/* ---- Reading and sorting ---- */

static void keep_result(struct board_slice *slice, struct board_result result) {
    if (result.match) slice->results[slice->result_count++] = result;
}

/* Returns false if the slice is full, or has the whole backlog. */
static bool read_match(struct board_slice *slice, struct database *database) {
    int64_t match =
        database_number(database, "SELECT min(match) FROM board_backlog WHERE match > ?",
                        SQL_VALUES(SQL_INT(slice->last_match)));
    if (!match || slice->entry_count >= slice->entries_max) return false;
    slice->last_match = match;
    size_t count;
    struct board_entry *entries = board_rows_read_entries(database, match, &count);
    if (!entries) return true;
    slice->entries = must_resize(slice->entries, (slice->entry_count + count) * sizeof *entries);
    slice->results =
        must_resize(slice->results, (slice->result_count + count + 1) * sizeof *slice->results);
    keep_result(slice, board_entry_result(entries, BOARD_TEAMS));
    for (size_t i = 0; i < count; i++) {
        slice->entries[slice->entry_count++] = entries[i];
        keep_result(slice, board_entry_result(&entries[i], BOARD_LONGEST));
    }
    free(entries);
    return true;
}

static int compare_numbers(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int compare_entries(const void *first, const void *second) {
    const struct board_result *a = &((const struct board_entry *)first)->own_team;
    const struct board_result *b = &((const struct board_entry *)second)->own_team;
    return a->entrant != b->entrant ? compare_numbers(a->entrant, b->entrant)
                                    : compare_numbers(a->match, b->match);
}

static int compare_results(const void *first, const void *second) {
    const struct board_result *a = first, *b = second;
    if (a->kind != b->kind) return a->kind - b->kind;
    return a->scope != b->scope ? compare_numbers(a->scope, b->scope)
                                : board_places_compare(&a->place, &b->place);
}

bool board_slice_prepare(struct board_slice *slice) {
    if (slice->phase != SORTING) return slice->phase != DONE;
    if (slice->entries) {
        qsort(slice->entries, slice->entry_count, sizeof *slice->entries, compare_entries);
        qsort(slice->results, slice->result_count, sizeof *slice->results, compare_results);
    }
    slice->phase++;
    return true;
}

/* ---- Storing ---- */

static bool is_unchanged(const struct board_slice *slice, struct database *database,
                         int64_t match) {
    return !slice->has_withdrawn ||
           !database_number(database, "SELECT 1 FROM board_withdrawn WHERE match = ?",
                            SQL_VALUES(SQL_INT(match)));
}

/* Returns false if the phase is over. */
static bool do_one(struct board_slice *slice, struct rankings_edit *edit) {
    struct database *database = edit->database;
    if (slice->phase == READING) return read_match(slice, database);
    if (slice->phase == STORING_ENTRIES && slice->next < slice->entry_count) {
        const struct board_entry *entry = &slice->entries[slice->next++];
        if (is_unchanged(slice, database, entry->own_team.match))
            board_rows_store_entry(edit, entry);
        return true;
    }
    if (slice->phase == OFFERING && slice->next < slice->result_count) {
        const struct board_result *result = &slice->results[slice->next++];
        if (is_unchanged(slice, database, result->match)) board_rows_offer(edit, result);
        return true;
    }
    if (slice->phase != DELETING) return false;
    database_run(database,
                 "DELETE FROM board_backlog WHERE match IN"
                 " (SELECT match FROM board_backlog WHERE match <= ? LIMIT ?)",
                 SQL_VALUES(SQL_INT(slice->last_match), SQL_INT(MATCHES_A_DELETE)));
    return database_changed_rows(database) > 0;
}

void board_slice_step(const struct transaction *transaction, void *context) {
    struct board_slice *slice = context;
    int64_t end_ms = clock_read_ms(CLOCK_MONOTONIC) + slice->step_ms;
    if (slice->last_match == INT64_MIN)
        database_run(transaction->database, "DELETE FROM board_withdrawn", NULL);
    slice->has_withdrawn =
        database_number(transaction->database, "SELECT 1 FROM board_withdrawn", NULL);
    struct rankings_edit edit;
    rankings_begin(&edit, transaction->database);
    bool has_more;
    do has_more = do_one(slice, &edit);
    while (has_more && clock_read_ms(CLOCK_MONOTONIC) < end_ms);
    rankings_end(&edit);
    if (has_more) return;
    slice->phase++;
    slice->next = 0;
}

void board_backlog_finish(const struct transaction *transaction) {
    while (!board_backlog_is_empty(transaction->database)) {
        struct board_slice *slice = board_slice_create(BOARD_SLICE_ENTRIES, BOARD_SLICE_STEP_MS);
        while (board_slice_prepare(slice)) board_slice_step(transaction, slice);
        board_slice_destroy(slice);
    }
}
