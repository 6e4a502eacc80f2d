/* A store on real SQLite files, and scripted rooms to fill it. For one test program at a time. */
#ifndef DG_TESTS_STORE_FIXTURE_H
#define DG_TESTS_STORE_FIXTURE_H

#include "proto/schema.h"
#include "server/base/threads.h"
#include "server/store/database.h"
#include "tests/support/scratch.h"
#include "tests/support/scripted_room.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/stat.h>

enum { DAY_MS = 86400000, PATIENCE_S = 30, MIB = 1 << 20 };

static char folder[SCRATCH_PATH_BYTES];
static struct store *store;
static struct store_options options;
static struct dg_problem problem;
static struct dg_setup derby, passing;
static struct scripted_room rooms[4];
static sem_t woken;

static inline void wake(void *context) {
    (void)context;
    sem_post(&woken);
}

static inline void await_wake(void) {
    assert_int_equal(sem_timedwait(&woken, &(struct timespec){time(NULL) + PATIENCE_S, 0}), 0);
}

static inline const char *path_of(const char *suffix) {
    static char path[SCRATCH_PATH_BYTES + 32];
    snprintf(path, sizeof path, "%s/" PATHS_DATABASE "%s", folder, suffix);
    return path;
}

static inline struct stat status_of(const char *suffix) {
    struct stat status;
    assert_int_equal(stat(path_of(suffix), &status), 0);
    return status;
}

static inline void reopen(void) {
    store_close(store);
    store = store_open(&options, &problem);
    if (!store) fail_msg("%s", problem.text);
}

static inline void use_threads(void) {
    options.wake = wake;
    reopen();
}

static inline int set_up(void **state) {
    (void)state;
    scratch_create(folder);
    sem_init(&woken, 0, 0);
    dg_setup_default(&derby, DG_GAME_DERBY);
    dg_setup_default(&passing, DG_GAME_PASSING);
    for (size_t i = 0; i < DG_COUNT_OF(rooms); i++) {
        rooms[i] = (struct scripted_room){
            .id = (int64_t)i + 1, .now_ms = clock_read_ms(CLOCK_REALTIME), .setup = &derby};
    }
    options = (struct store_options){.folder = folder};
    reopen();
    return 0;
}

static inline int tear_down(void **state) {
    (void)state;
    store_close(store);
    store = NULL;
    scratch_remove(folder);
    return 0;
}

static inline bool try_commit(struct scripted_room *room) {
    room->commit.unix_ms = room->now_ms;
    store_submit(store, &room->commit);
    store_flush(store);
    struct store_commit *done;
    while (!(done = store_collect(store))) await_wake();
    assert_ptr_equal(done, &room->commit);
    assert_null(done->next);
    return done->stored;
}

#define FIRST(room, ...) room
#define STEP(step, ...)                                                                            \
    (scripted_##step(__VA_ARGS__), assert_true(try_commit(FIRST(__VA_ARGS__, 0))))

static inline void play_turns(struct scripted_room *room, int turns) {
    for (int i = 0; i < turns; i++) STEP(turn, room);
}

static inline void play_match(struct scripted_room *room, int turns) {
    if (room->match.team.count == 0) STEP(join, room, "Ann", "account-of-ann");
    STEP(start, room);
    play_turns(room, turns);
    STEP(end, room);
}

static inline int64_t ask_sql(const char *sql) {
    struct database *database = database_open(path_of(""), true, &problem);
    int64_t number = database_number(database, sql, NULL);
    if (!database_end(database, &problem)) fail_msg("%s", problem.text);
    database_close(database);
    return number;
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

#endif
