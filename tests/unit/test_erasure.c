#include "tests/unit/store_fixture.h"

#include "server/base/accounts.h"
#include "server/store/account_ban_records.h"
#include "server/store/erasure.h"
#include "server/store/records.h"

#include <stdlib.h>
#include <string.h>

#define NAME "Zebedee"
#define ACCOUNT "account-of-zebedee"

static int64_t now_ms;

static void transact(void (*run)(const struct transaction *, void *), void *context) {
    if (!store_transact(store, (struct store_work){run, context, .writes = true}, &problem))
        fail_msg("%s", problem.text);
}

static void add_erasure(const struct transaction *transaction, void *account) {
    char digest[ACCOUNT_DIGEST_BYTES];
    account_digest(account, digest);
    struct record record = erasure_record(transaction->database, digest, now_ms);
    records_add(transaction, &record);
    free(record.bytes);
}

static void step(const struct transaction *transaction, void *need) {
    erasure_step(transaction, need);
}

static struct erasure_need work_until_stuck(void) {
    struct erasure_need need;
    do transact(step, &need);
    while (need.kind == ERASURE_NEEDS_STEP);
    return need;
}

static int count_in_file(const char *suffix, const char *text) {
    size_t length = (size_t)status_of(suffix).st_size;
    char *bytes = malloc(length + 1);
    FILE *file = fopen(path_of(suffix), "rb");
    assert_int_equal(fread(bytes, 1, length, file), length);
    fclose(file);
    int count = 0;
    for (const char *at = bytes;
         (at = memmem(at, length - (size_t)(at - bytes), text, strlen(text))); at++)
        count++;
    free(bytes);
    return count;
}

/* Rooms overlap, so that their rows share pages, and pages split and merge. */
static void play_rounds(int rounds) {
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 4; i++) {
            char other[32];
            snprintf(other, sizeof other, "other-%d", (round * 7919 + i) % 1000);
            rooms[i] = (struct scripted_room){.id = 4 * round + i + 1,
                                              .now_ms = now_ms += 20000,
                                              .setup = &derby,
                                              .is_public = true,
                                              .ranked = true};
            STEP(join, &rooms[i], other, other);
            if ((round + i) % 3) STEP(join, &rooms[i], NAME, ACCOUNT);
        }
        for (int i = 0; i < 4; i++) STEP(start, &rooms[i]);
        for (int i = 0; i < 8; i++) STEP(turn, &rooms[i % 4]);
        for (int i = 0; i < 4; i++) STEP(end, &rooms[(i + round) % 4]);
        for (int i = 0; i < 4; i++) STEP(close, &rooms[i]);
    }
}

static void test_many_matches_are_erased_in_steps_across_a_restart(void **state) {
    (void)state;
    now_ms = clock_read_ms(CLOCK_REALTIME) - DAY_MS;
    play_rounds(100);
    int64_t played = ask_sql("SELECT count(*) FROM players WHERE account = '" ACCOUNT "'");
    use_threads();
    transact(add_erasure, ACCOUNT);
    struct erasure_need need;
    transact(step, &need);
    assert_in_range(ask_sql("SELECT count(*) FROM players WHERE erased"), 1, played - 1);

    reopen();
    assert_int_equal(work_until_stuck().kind, ERASURE_NEEDS_EMPTY_LOG);
    assert_int_equal(ask_sql("SELECT count(*) FROM players WHERE erased AND account ISNULL"),
                     played);
    for (uint32_t request = store_empty_log(store); !store_has_emptied_log(store, request);)
        await_wake();
    assert_int_equal(count_in_file("-wal", NAME) + count_in_file("-wal", ACCOUNT), 0);
    assert_int_equal(count_in_file("", NAME), 0);
    assert_int_equal(count_in_file("", ACCOUNT), 0);
    assert_true(count_in_file("", "other-1") > 0);
}

static void test_an_erasure_waits_for_the_seats_that_were_taken_before_it(void **state) {
    (void)state;
    STEP(join, &rooms[0], NAME, ACCOUNT);
    /* Even if the clock has been set back since. */
    now_ms = rooms[0].now_ms - DAY_MS;
    transact(add_erasure, ACCOUNT);
    rooms[1].now_ms += 60000;
    STEP(join, &rooms[1], NAME, ACCOUNT);
    struct erasure_need need = work_until_stuck();
    assert_int_equal(need.kind, ERASURE_NEEDS_ROOMS);
    assert_int_equal(need.seat_count, 1);
    assert_int_equal(need.seats[0].room, rooms[0].id);
}

static void apply_ban(const struct transaction *transaction, void *record) {
    assert_true(records_receive(transaction, record));
}

static struct record ban;

static void make_ban(const struct transaction *transaction, void *context) {
    (void)context;
    struct account_ban asked = {.account = ACCOUNT, .reason = NAME " cheats"};
    account_digest(ACCOUNT, asked.digest);
    ban = account_ban_record(transaction->database, asked, now_ms);
}

static void test_a_ban_that_arrives_after_the_erasure_holds_without_the_id(void **state) {
    (void)state;
    now_ms = 1000;
    transact(make_ban, NULL);
    now_ms = 2000;
    transact(add_erasure, ACCOUNT);
    transact(apply_ban, &ban);
    free(ban.bytes);
    assert_int_equal(ask_sql("SELECT holds AND account = '' AND reason = '' FROM account_bans"), 1);

    /* One that is made afterwards is the operator's new act, even by a clock that is behind. */
    now_ms = 1000;
    transact(make_ban, NULL);
    transact(apply_ban, &ban);
    free(ban.bytes);
    work_until_stuck();
    assert_int_equal(ask_sql("SELECT holds AND account = '" ACCOUNT "' FROM account_bans"), 1);
}

/* Rows that come in no order are moved between pages again and again. Without page_wipe.h, about
 * one in 400 leaves a copy behind. */
static void test_a_deleted_row_leaves_no_copy_in_the_file(void **state) {
    (void)state;
    store_close(store);
    store = NULL;
    struct database *database = database_open(path_of(""), true, &problem);
    database_script(database,
                    "PRAGMA secure_delete = ON;"
                    "CREATE TABLE names (key INTEGER PRIMARY KEY, name TEXT) WITHOUT ROWID;"
                    "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)"
                    " INSERT INTO names SELECT i * i * i % 1000003 * 100000 + i,"
                    " iif(i % 4, 'other', '" NAME "') || hex(zeroblob(20 + i % 31)) FROM n;"
                    "DELETE FROM names WHERE name LIKE '" NAME "%'");
    assert_int_equal(database_number(database, "SELECT count(*) FROM names", NULL), 22500);
    assert_true(database_end(database, &problem));
    database_close(database);
    assert_int_equal(count_in_file("", NAME), 0);
    assert_true(ask_sql("SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_a_deleted_row_leaves_no_copy_in_the_file),
        STORE_TEST(test_many_matches_are_erased_in_steps_across_a_restart),
        STORE_TEST(test_an_erasure_waits_for_the_seats_that_were_taken_before_it),
        STORE_TEST(test_a_ban_that_arrives_after_the_erasure_holds_without_the_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
