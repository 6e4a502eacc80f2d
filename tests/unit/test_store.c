/* The store's commits, recovery, disk and retention, on real SQLite files. */
#include "server/store/commit_log.h"
#include "server/store/reader.h"
#include "server/store/retention.h"
#include "tests/unit/store_fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* ---- Recovery ---- */

static struct recovered {
    int64_t snapshot_seq, first_seq, last_seq;
} recovered[DG_COUNT_OF(rooms) + 1], *recovering;

static bool note_room(void *context, int64_t id, const uint8_t *snapshot, size_t length,
                      struct dg_problem *cause) {
    (void)context, (void)cause;
    assert_true(length >= sizeof(int64_t));
    recovering = &recovered[id];
    memcpy(&recovering->snapshot_seq, snapshot, sizeof(int64_t));
    return true;
}

static bool note_event(void *context, const struct store_event *event, struct dg_problem *cause) {
    (void)context, (void)cause;
    if (recovering->first_seq == 0) {
        recovering->first_seq = event->seq;
    } else {
        assert_int_equal(event->seq, recovering->last_seq + 1);
    }
    recovering->last_seq = event->seq;
    return true;
}

static bool recover(int32_t events_max, int32_t events_ms) {
    reopen();
    memset(recovered, 0, sizeof recovered);
    struct store_recovery recovery = {NULL, events_max, events_ms, note_room, note_event};
    return store_recover(store, &recovery, &problem);
}

static void expect_recovered(int id, int64_t snapshot_seq, int64_t first_seq, int64_t last_seq) {
    assert_int_equal(recovered[id].snapshot_seq, snapshot_seq);
    assert_int_equal(recovered[id].first_seq, first_seq);
    assert_int_equal(recovered[id].last_seq, last_seq);
}

static void recovery_gives_what_each_live_room_needs(void **state) {
    (void)state;
    assert_true(store_set_node_prefix(store, "K7", &problem));
    for (int i = 0; i < 3; i++) play_match(&rooms[i], 10);
    STEP(start, &rooms[0]);
    play_turns(&rooms[0], 8);
    STEP(close, &rooms[2]);

    int32_t epoch = store_info(store)->epoch;
    assert_true(recover(4, 60000));
    expect_recovered(1, 14, 15, 22);
    expect_recovered(2, 13, 10, 13);
    expect_recovered(3, 0, 0, 0);
    assert_int_equal(store_info(store)->previous_epoch, epoch);
    assert_true(store_info(store)->epoch > 0 && store_info(store)->epoch != epoch);
    assert_int_equal(store_info(store)->first_free_room_id, 4);
    assert_string_equal(store_info(store)->prefix, "K7");

    assert_true(recover(100, 5000));
    expect_recovered(2, 13, 11, 13);
    ask_sql("DELETE FROM events WHERE room = 1 AND seq = 17");
    assert_true(recover(4, 60000));
    expect_recovered(1, 0, 0, 0);
    expect_recovered(2, 13, 10, 13);
    assert_int_equal(ask_sql("SELECT room FROM damage WHERE text LIKE '%events are missing'"), 1);
    assert_int_equal(ask_sql("SELECT count(*) FROM matches WHERE finish IS NULL"), 0);
}

/* Many tiny commits in one transaction, of a type that the store does not look into. */
static void fill(struct scripted_room *room, int count, size_t bytes) {
    static uint8_t filler[4096] = {DG_EVENT_RESULT};
    struct store_commit *commits = calloc((size_t)count, sizeof *commits);
    for (int i = 0; i < count; i++) {
        commits[i] = (struct store_commit){.room_id = room->id, .event_count = 1};
        commits[i].events[0] = (struct store_event){++room->match.seq, 0, 1, filler, bytes};
        store_submit(store, &commits[i]);
    }
    store_flush(store);
    struct store_commit *done;
    while (!(done = store_collect(store))) await_wake();
    for (int i = 0; i < count; i++, done = done->next) {
        assert_ptr_equal(done, &commits[i]);
        assert_true(done->stored);
    }
    free(commits);
}

static void a_quiet_room_outlasts_the_tail(void **state) {
    (void)state;
    STEP(join, &rooms[1], "Bo", NULL);
    STEP(join, &rooms[0], "Ann", NULL);
    STEP(start, &rooms[0]);
    play_turns(&rooms[0], 3);
    fill(&rooms[1], FORMAT_TAIL_EVENTS - 1, 1);
    for (int i = 0; i < 2; i++) {
        assert_true(recover(1, 0));
        expect_recovered(1, 2, 3, 5);
        fill(&rooms[1], 1, 1);
    }
    STEP(end, &rooms[0]);
    assert_int_equal(ask_sql("SELECT turns FROM matches"), 3);
}

/* ---- The folder ---- */

static void expect_refusal(const char *words) {
    assert_null(store_open(&options, &problem));
    if (!strstr(problem.text, words)) fail_msg("%s", problem.text);
}

static void only_its_own_unused_database_opens(void **state) {
    (void)state;
    expect_refusal("another server is using");
    int32_t epoch = store_info(store)->epoch;
    store_close(store);
    store = NULL;
    ask_sql("PRAGMA user_version = 99");
    expect_refusal("schema version 99 is newer");
    assert_null(reader_open(folder, &problem));
    assert_int_equal(ask_sql("SELECT epoch FROM node"), epoch);
    ask_sql("PRAGMA application_id = 0");
    expect_refusal("not a Dinger database");
}

static void files_are_for_the_owner_only(void **state) {
    (void)state;
    assert_int_equal(status_of("").st_mode & 0777, 0600);
    assert_int_equal(chmod(path_of(""), 0644), 0);
    use_threads();
    assert_int_equal(status_of("").st_mode & 0777, 0600);
    assert_int_equal(status_of("-wal").st_mode & 0777, 0600);
    assert_int_equal(status_of("-shm").st_mode & 0777, 0600);
}

/* ---- The disk ---- */

static void limit_file_size(rlim_t bytes) {
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void a_failed_commit_leaves_nothing_and_the_store_recovers(void **state) {
    (void)state;
    use_threads();
    struct scripted_room *room = &rooms[0];
    STEP(join, room, "Ann", NULL);
    STEP(start, room);
    play_turns(room, 2);
    scripted_end(room);
    limit_file_size(1);
    bool stored = try_commit(room);
    enum store_health health = store_health(store);
    limit_file_size(RLIM_INFINITY);
    assert_false(stored);
    assert_int_equal(health, STORE_FAILING);

    while (store_health(store) == STORE_FAILING) await_wake();
    assert_int_equal(ask_sql("SELECT count(*) FROM events"), 4);
    assert_true(try_commit(room));
    assert_int_equal(ask_sql("SELECT turns FROM matches"), 2);
    assert_true(recover(100, DAY_MS));
    expect_recovered(1, 5, 1, 5);
}

/* The lock is let go only once the flush has returned, so a flush that waited for it would fail. */
static void an_outside_write_lock_never_holds_the_loop(void **state) {
    (void)state;
    use_threads();
    struct scripted_room *room = &rooms[0];
    STEP(join, room, "Ann", NULL);
    STEP(start, room);
    struct database *outsider = database_open(path_of(""), true, &problem);
    for (int i = 0; i < 10; i++) {
        database_begin_writing(outsider);
        if (i % 2) {
            scripted_join(room, "Bo", "account-of-bo");
        } else {
            scripted_turn(room);
        }
        store_submit(store, &room->commit);
        store_flush(store);
        assert_null(store_collect(store));
        assert_true(database_end(outsider, &problem));
        while (!store_collect(store)) await_wake();
        assert_true(room->commit.stored);
    }
    database_close(outsider);
    assert_true(recover(100, DAY_MS));
    expect_recovered(1, 12, 1, 12);
}

static void below_the_reserve_commits_still_work(void **state) {
    (void)state;
    assert_int_equal(store_health(store), STORE_HEALTHY);
    options.reserve_bytes = INT64_MAX;
    reopen();
    assert_int_equal(store_health(store), STORE_LOW_ON_SPACE);
    play_match(&rooms[0], 1);
}

static void hold_read(struct database *reader) {
    assert_true(database_end(reader, &problem));
    database_begin(reader);
    assert_int_equal(database_number(reader, "SELECT count(*) FROM node", NULL), 1);
}

static _Atomic bool readers_stop;

static void *read_in_turns(void *context) {
    struct database **readers = context;
    for (int turn = 0; !readers_stop; turn++) {
        hold_read(readers[turn % 2]);
        usleep(1000);
    }
    return NULL;
}

/* The two readers overlap, so there is never a moment without one. */
static void the_log_stays_bounded_under_readers_and_steady_writes(void **state) {
    (void)state;
    use_threads();
    struct database *readers[] = {reader_open(folder, &problem), reader_open(folder, &problem)};
    struct thread thread = THREAD_UNSTARTED;
    thread_start(&thread, "readers", read_in_turns, readers);
    STEP(join, &rooms[0], "Ann", NULL);
    off_t largest = 0;
    while (status_of("").st_size < 96 * MIB && largest < 80 * MIB) {
        fill(&rooms[0], 16, 4000);
        usleep(1000);
        if (status_of("-wal").st_size > largest) largest = status_of("-wal").st_size;
    }
    readers_stop = true;
    thread_stop(&thread);
    database_close(readers[0]);
    database_close(readers[1]);
    assert_in_range(largest, 16 * MIB, 80 * MIB - 1);
}

/* Wraps the sync of every file that SQLite opens from now on, to count them. */
static _Atomic int syncs, syncs_on_this_thread;
static pthread_t this_thread;
static sqlite3_vfs counting_vfs, *real_vfs;
static sqlite3_io_methods counting_methods;
static int (*real_sync)(sqlite3_file *, int);

static int counting_sync(sqlite3_file *file, int flags) {
    syncs_on_this_thread += pthread_equal(pthread_self(), this_thread) != 0;
    syncs++;
    return real_sync(file, flags);
}

static int counting_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                         int *flags_out) {
    (void)vfs;
    int code = real_vfs->xOpen(real_vfs, name, file, flags, flags_out);
    if (code != SQLITE_OK || !(flags & SQLITE_OPEN_WAL)) return code;
    if (!real_sync) {
        counting_methods = *file->pMethods;
        real_sync = counting_methods.xSync;
        counting_methods.xSync = counting_sync;
    }
    file->pMethods = &counting_methods;
    return code;
}

static long other_threads_switches(void) {
    struct rusage all, own;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    return all.ru_nvcsw - own.ru_nvcsw;
}

static void writes_are_synced_off_the_loop_and_then_all_sleeps(void **state) {
    (void)state;
    this_thread = pthread_self();
    real_vfs = sqlite3_vfs_find(NULL);
    counting_vfs = *real_vfs;
    counting_vfs.zName = "counting";
    counting_vfs.xOpen = counting_open;
    sqlite3_vfs_register(&counting_vfs, true);
    use_threads();
    sqlite3_vfs_unregister(&counting_vfs);

    syncs = syncs_on_this_thread = 0;
    STEP(join, &rooms[0], "Ann", NULL);
    for (int waits = 0; syncs == 0; waits++, usleep(10000)) assert_true(waits < PATIENCE_S * 100);
    /* Enough to make the log restart, which SQLite syncs. */
    while (status_of("").st_size < 20 * MIB) fill(&rooms[0], 16, 4000);
    assert_int_equal(syncs_on_this_thread, 0);

    for (long before = -1, tries = 0; before != other_threads_switches(); tries++) {
        assert_true(tries < PATIENCE_S / 2);
        before = other_threads_switches();
        usleep(1500000);
    }
}

/* ---- Retention ---- */

static void by_default_only_load_tests_and_lobbies_are_deleted(void **state) {
    (void)state;
    rooms[1].load = true;
    for (int i = 0; i < 2; i++) {
        play_match(&rooms[i], 60);
        STEP(join, &rooms[i], "Bo", NULL);
        play_match(&rooms[i], 1);
        STEP(leave, &rooms[i], 1);
        STEP(close, &rooms[i]);
    }
    store_delete_expired(store, rooms[1].now_ms);
    assert_int_equal(ask_sql("SELECT count(*) FROM matches"), 4);
    store_delete_expired(store, rooms[1].now_ms + 1000 * (int64_t)DAY_MS);
    assert_int_equal(ask_sql("SELECT count(*) FROM matches"), 2);
    assert_int_equal(ask_sql("SELECT count(*) FROM events"), 62 + 3);
    assert_int_equal(ask_sql("SELECT count(*) FROM events WHERE room = 1"), 62 + 3);
    assert_int_equal(ask_sql("SELECT count(*) FROM players"), 3);
    assert_int_equal(ask_sql("SELECT (SELECT count(*) FROM litter) + count(*) FROM accounts"), 0);
    reopen();
    assert_int_equal(store_info(store)->first_free_room_id, 3);
}

static void retention_spares_what_a_live_room_needs(void **state) {
    (void)state;
    options.retention_days = 2;
    reopen();
    struct scripted_room *room = &rooms[0];
    room->ranked = true;
    play_match(room, 30);
    store_delete_expired(store, room->now_ms + 2 * DAY_MS - 1);
    assert_int_equal(ask_sql("SELECT count(*) FROM longest"), 1);
    store_delete_expired(store, room->now_ms + 2 * DAY_MS);
    assert_int_equal(ask_sql("SELECT (SELECT count(*) FROM longest) + count(*) FROM matches"), 0);
    assert_true(recover(1, 0));
    expect_recovered(1, 33, 33, 33);

    STEP(start, room);
    play_turns(room, 2);
    store_delete_expired(store, room->now_ms + 9 * DAY_MS);
    assert_int_equal(ask_sql("SELECT count(*) FROM events"), 3);
    assert_true(recover(100, DAY_MS));
    expect_recovered(1, 34, 34, 36);
}

static void the_checkpointer_deletes_unasked(void **state) {
    (void)state;
    rooms[0].load = true;
    rooms[0].now_ms -= 2 * RETENTION_BRIEF_MS;
    STEP(join, &rooms[0], "Ann", NULL);
    STEP(start, &rooms[0]);
    play_turns(&rooms[0], 50);
    /* In one commit: a match that expired while its room lived would be spared for a while. */
    scripted_end(&rooms[0]);
    rooms[0].commit.closes = true;
    assert_true(try_commit(&rooms[0]));
    use_threads();
    for (int waits = 0; ask_sql("SELECT count(*) FROM events") > 0; waits++, usleep(50000)) {
        assert_true(waits < PATIENCE_S * 20);
    }
}

int main(void) {
    signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        STORE_TEST(recovery_gives_what_each_live_room_needs),
        STORE_TEST(a_quiet_room_outlasts_the_tail),
        STORE_TEST(only_its_own_unused_database_opens),
        STORE_TEST(files_are_for_the_owner_only),
        STORE_TEST(a_failed_commit_leaves_nothing_and_the_store_recovers),
        STORE_TEST(an_outside_write_lock_never_holds_the_loop),
        STORE_TEST(below_the_reserve_commits_still_work),
        STORE_TEST(the_log_stays_bounded_under_readers_and_steady_writes),
        STORE_TEST(writes_are_synced_off_the_loop_and_then_all_sleeps),
        STORE_TEST(by_default_only_load_tests_and_lobbies_are_deleted),
        STORE_TEST(retention_spares_what_a_live_room_needs),
        STORE_TEST(the_checkpointer_deletes_unasked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
