/* Long work on the boards goes in short steps, and comes out right whatever falls between them. */
#include "proto/text.h"
#include "server/store/account_ban_records.h"
#include "server/store/board_backlog.h"
#include "server/store/board_rows.h"
#include "server/store/reader.h"
#include "server/store/records.h"
#include "tests/unit/store_fixture.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_MS INT64_C(1797552000000)

static const char *name_of(int32_t person) {
    return person ? "Bo" : "Ann";
}

static void transact(void (*run)(const struct transaction *, void *), void *context) {
    if (!store_transact(store, (struct store_work){run, context, true}, &problem))
        fail_msg("%s", problem.text);
}

static void ban_or_lift(const struct transaction *transaction, void *person) {
    const char *account = name_of(*(int32_t *)person);
    struct account_ban ban = {0}, held;
    account_digest(account, ban.digest);
    ban.lifted = account_ban_find(transaction->database, ban.digest, &held) && held.holds;
    if (!ban.lifted) DG_TEXT_COPY(ban.account, account);
    struct record record = account_ban_record(transaction->database, ban, FIRST_MS);
    records_add(transaction, &record);
    free(record.bytes);
}

static void finish_moving(const struct transaction *transaction, void *context) {
    (void)context;
    while (board_rows_are_moving(transaction->database)) board_rows_move_some(transaction);
}

/* ---- A busy player ---- */

/* Each match is with another team-mate, so each has a row. */
static void play_with_strangers(int32_t from, int32_t until) {
    for (int32_t i = from; i < until; i++) {
        char stranger[32];
        snprintf(stranger, sizeof stranger, "stranger-%d", i);
        struct scripted_room room = {i + 1, FIRST_MS + i, &derby, .is_public = true,
                                     .ranked = true};
        STEP(join, &room, name_of(0), name_of(0));
        STEP(join, &room, stranger, stranger);
        play_match(&room, 1);
    }
}

static void a_lifted_bans_rows_return_in_steps_across_a_restart(void **state) {
    (void)state;
    enum { TEAMS = 150 };
    const char *teams_shown = "SELECT count(*) FROM board_bests WHERE kind = 0";
    play_with_strangers(0, TEAMS);
    transact(ban_or_lift, &(int32_t){0});
    assert_int_equal(ask_sql(teams_shown), 0);
    transact(ban_or_lift, &(int32_t){0});
    assert_in_range(ask_sql(teams_shown), 1, TEAMS / 2);
    reopen();
    transact(finish_moving, NULL);
    assert_int_equal(ask_sql(teams_shown), TEAMS);
}

static void unrank_in_room(const struct transaction *transaction, void *room) {
    struct record record = {RECORD_UNRANK};
    sqlite3_stmt *row =
        database_query(transaction->database, "SELECT id FROM matches WHERE room = ?",
                       SQL_VALUES(SQL_INT(*(int32_t *)room)));
    assert_true(database_row(transaction->database, row));
    DATABASE_COPY_TEXT(row, 0, record.id);
    records_add(transaction, &record);
}

static void a_busy_accounts_rows_leave_in_steps_whatever_comes_between(void **state) {
    (void)state;
    enum { TEAMS = 300 };
    const char *teams_shown = "SELECT count(*) FROM board_bests WHERE kind = 0";
    play_with_strangers(0, TEAMS);
    transact(ban_or_lift, &(int32_t){0});
    assert_in_range(ask_sql(teams_shown), 1, TEAMS / 2);
    transact(ban_or_lift, &(int32_t){0});
    transact(finish_moving, NULL);
    assert_int_equal(ask_sql(teams_shown), TEAMS);

    /* The last team's next best is a match that the steps have passed. */
    transact(ban_or_lift, &(int32_t){0});
    struct scripted_room room = {TEAMS + 1, FIRST_MS + 1, &derby, .is_public = true,
                                 .ranked = true};
    STEP(join, &room, name_of(0), name_of(0));
    STEP(join, &room, "stranger-299", "stranger-299");
    play_match(&room, 1);
    transact(unrank_in_room, &(int32_t){TEAMS});
    reopen();
    transact(finish_moving, NULL);
    assert_int_equal(ask_sql(teams_shown), 0);
}

static void move_into_backlog(const struct transaction *transaction, void *context) {
    (void)context;
    int64_t match =
        database_number(transaction->database, "SELECT max(first_event) FROM matches", NULL);
    board_rows_remove_match(transaction, match);
    board_backlog_add(transaction->database, match);
}

/* The backlog stores one person's entry before the other's, so each is banned in one round. */
static void a_ban_finds_a_next_best_that_the_backlog_has_half_stored(void **state) {
    (void)state;
    for (int32_t banned = 0; banned < 2; banned++) {
        struct scripted_room pair[2];
        for (int32_t i = 0; i < 2; i++) {
            pair[i] =
                (struct scripted_room){2 * banned + i + 1, FIRST_MS + (int64_t)banned * DAY_MS,
                                       &derby, .is_public = true, .ranked = true};
            STEP(join, &pair[i], name_of(!banned), name_of(!banned));
            STEP(join, &pair[i], name_of(banned), name_of(banned));
            play_match(&pair[i], 1);
        }
        transact(move_into_backlog, NULL);
        struct board_slice *slice = board_slice_create(BOARD_SLICE_ENTRIES, 0);
        while (ask_sql("SELECT count(*) % 2 FROM board_entries") == 0 && board_slice_prepare(slice))
            transact(board_slice_step, slice);
        transact(unrank_in_room, &(int32_t){2 * banned + 1});
        transact(ban_or_lift, &banned);
        while (board_slice_prepare(slice)) transact(board_slice_step, slice);
        board_slice_destroy(slice);
        assert_int_equal(ask_sql("SELECT count(*) FROM board_bests WHERE kind = 0"), 0);
        transact(ban_or_lift, &banned);
        transact(unrank_in_room, &(int32_t){2 * banned + 2});
    }
}

static void count_pages_of_a_step(const struct transaction *transaction, void *context) {
    int *pages = context, hits, misses, highest;
    sqlite3 *handle = database_handle(transaction->database);
    struct board_slice *slice = board_slice_create(0, 0);
    sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_HIT, &hits, &highest, true);
    sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_MISS, &misses, &highest, true);
    board_slice_step(transaction, slice);
    sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_HIT, &hits, &highest, true);
    sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_MISS, &misses, &highest, true);
    *pages = hits + misses;
    board_slice_destroy(slice);
}

/* Reading a million matches' list takes all of a step's time, which leaves none for the work. */
static void a_step_does_not_read_the_whole_backlog(void **state) {
    (void)state;
    ask_sql("WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
            " INSERT INTO board_backlog SELECT -i FROM n");
    int pages;
    transact(count_pages_of_a_step, &pages);
    assert_in_range(pages, 1, 10);
}

static int count_step(void *steps) {
    ++*(int *)steps;
    return 0;
}

/* In SQLite's instructions. */
static int cost_of_finding_best_team(void) {
    struct database *database = reader_open(folder, &problem);
    int64_t scope = board_scope("", "derby", "");
    struct board_place place;
    int steps = 0;
    sqlite3_progress_handler(database_handle(database), 1, count_step, &steps);
    assert_true(board_rows_find_place(database, board_person(name_of(0), ""), BOARD_TEAMS, scope,
                                      board_ranking(scope, BOARD_TEAMS, DG_PERIOD_ALL, 0),
                                      board_span_of(DG_PERIOD_ALL, 0), &place));
    reader_close(database);
    return steps;
}

static void finding_a_best_team_costs_no_more_after_many_matches(void **state) {
    (void)state;
    play_with_strangers(0, 2);
    int steps = cost_of_finding_best_team();
    play_with_strangers(2, 100);
    assert_int_equal(cost_of_finding_best_team(), steps);
}

/* ---- Taking turns ---- */

static atomic_int turns_taken;

static void hold_the_store(const struct transaction *transaction, void *context) {
    (void)transaction, (void)context;
    if (turns_taken++ > 0) return;
    sem_post(&woken);
    usleep(100 * 1000);
}

static void *transact_twice(void *context) {
    struct dg_problem own;
    for (int i = 0; i < 2; i++) store_transact(store, (struct store_work){hold_the_store}, &own);
    return context;
}

static void note_turn(const struct transaction *transaction, void *turn) {
    (void)transaction;
    *(int *)turn = turns_taken;
}

/* Or else bans, syncs and checkpoints would wait until a whole backlog was done. A round is lost
 * if this thread was too slow to be waiting. */
static void whoever_waits_comes_between_two_steps(void **state) {
    (void)state;
    int in_time = 0;
    for (int round = 0, turn; round < 6; round++) {
        pthread_t thread;
        turns_taken = 0;
        assert_int_equal(pthread_create(&thread, NULL, transact_twice, NULL), 0);
        await_wake();
        transact(note_turn, &turn);
        pthread_join(thread, NULL);
        in_time += turn == 1;
    }
    assert_in_range(in_time, 5, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_lifted_bans_rows_return_in_steps_across_a_restart),
        STORE_TEST(a_busy_accounts_rows_leave_in_steps_whatever_comes_between),
        STORE_TEST(a_ban_finds_a_next_best_that_the_backlog_has_half_stored),
        STORE_TEST(a_step_does_not_read_the_whole_backlog),
        STORE_TEST(finding_a_best_team_costs_no_more_after_many_matches),
        STORE_TEST(whoever_waits_comes_between_two_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
