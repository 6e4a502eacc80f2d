/* The store and its history, on real SQLite files. */
#include "proto/json.h"
#include "server/store/answers.h"
#include "server/store/journal.h"
#include "server/store/retention.h"
#include "server/store/tables.h"
#include "server/store/threads.h"
#include "tests/support/scratch.h"
#include "tests/support/scripted_room.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cjson/cJSON.h>
#include <cmocka.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DAY_MS = 86400000, PATIENCE_S = 30, MIB = 1 << 20 };

static char folder[SCRATCH_PATH_BYTES];
static struct store *store;
static struct store_options options;
static struct dg_problem problem;
static struct dg_setup derby, passing;
static struct scripted_room rooms[4];
static sem_t woken;

static void wake(void *context) {
    (void)context;
    sem_post(&woken);
}

static void await_wake(void) {
    assert_int_equal(sem_timedwait(&woken, &(struct timespec){time(NULL) + PATIENCE_S, 0}), 0);
}

static const char *path_of(const char *suffix) {
    static char path[SCRATCH_PATH_BYTES + 32];
    snprintf(path, sizeof path, "%s/" DATABASE_FILE "%s", folder, suffix);
    return path;
}

static struct stat status_of(const char *suffix) {
    struct stat status;
    assert_int_equal(stat(path_of(suffix), &status), 0);
    return status;
}

static void reopen(void) {
    store_close(store);
    store = store_open(&options, &problem);
    if (!store) fail_msg("%s", problem.text);
}

static void use_threads(void) {
    options.wake = wake;
    reopen();
}

static int set_up(void **state) {
    (void)state;
    scratch_create(folder);
    sem_init(&woken, 0, 0);
    dg_setup_default(&derby, DG_GAME_DERBY);
    dg_setup_default(&passing, DG_GAME_PASSING);
    for (size_t i = 0; i < DG_COUNT_OF(rooms); i++) {
        rooms[i] = (struct scripted_room){
            .id = (int64_t)i + 1, .now_ms = threads_clock_ms(CLOCK_REALTIME), .setup = &derby};
    }
    options = (struct store_options){.folder = folder};
    reopen();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    store_close(store);
    store = NULL;
    scratch_remove(folder);
    return 0;
}

static bool try_commit(struct scripted_room *room) {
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

static void play_turns(struct scripted_room *room, int turns) {
    for (int i = 0; i < turns; i++) STEP(turn, room);
}

static void play_match(struct scripted_room *room, int turns) {
    if (room->match.team.count == 0) STEP(join, room, "Ann", "account-of-ann");
    STEP(start, room);
    play_turns(room, turns);
    STEP(end, room);
}

static int64_t ask_sql(const char *sql) {
    struct database *database = database_open(path_of(""), true, &problem);
    int64_t number = database_number(database, sql, NULL);
    if (!database_end(database, &problem)) fail_msg("%s", problem.text);
    database_close(database);
    return number;
}

/* ---- Recovery ---- */

static struct recovered {
    int64_t record_seq, first_seq, last_seq;
} recovered[DG_COUNT_OF(rooms) + 1], *recovering;

static bool note_room(void *context, int64_t id, const uint8_t *record, size_t length,
                      struct dg_problem *cause) {
    (void)context, (void)cause;
    assert_true(length >= sizeof(int64_t));
    recovering = &recovered[id];
    memcpy(&recovering->record_seq, record, sizeof(int64_t));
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

static void expect_recovered(int id, int64_t record_seq, int64_t first_seq, int64_t last_seq) {
    assert_int_equal(recovered[id].record_seq, record_seq);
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

    assert_true(recover(4, 60000));
    expect_recovered(1, 14, 15, 22);
    expect_recovered(2, 13, 10, 13);
    expect_recovered(3, 0, 0, 0);
    assert_int_equal(store_epoch(store), 2);
    assert_int_equal(store_first_free_room_id(store), 4);
    assert_string_equal(store_node_prefix(store), "K7");

    assert_true(recover(100, 5000));
    expect_recovered(2, 13, 11, 13);
    ask_sql("DELETE FROM events WHERE room = 1 AND seq = 17");
    assert_false(recover(4, 60000));
    assert_non_null(strstr(problem.text, "events of room 1 are missing"));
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
    fill(&rooms[1], JOURNAL_TAIL_EVENTS - 1, 1);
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
    store_close(store);
    store = NULL;
    ask_sql("PRAGMA user_version = 2");
    expect_refusal("schema version 2 is newer");
    assert_null(tables_open_reader(folder, &problem));
    assert_int_equal(ask_sql("SELECT epoch FROM node"), 1);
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
    struct database *readers[] = {tables_open_reader(folder, &problem),
                                  tables_open_reader(folder, &problem)};
    pthread_t thread;
    threads_start(&thread, "readers", read_in_turns, readers);
    STEP(join, &rooms[0], "Ann", NULL);
    off_t largest = 0;
    while (status_of("").st_size < 96 * MIB && largest < 80 * MIB) {
        fill(&rooms[0], 16, 4000);
        usleep(1000);
        if (status_of("-wal").st_size > largest) largest = status_of("-wal").st_size;
    }
    readers_stop = true;
    pthread_join(thread, NULL);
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

/* ---- History ---- */

static enum history_status status;
static struct boards boards;
static cJSON *json;

static void keep_answer(void *context, struct history_answer *answer) {
    ++*(int *)context;
    status = answer->status;
    if (answer->boards) boards = *answer->boards;
    cJSON_Delete(json);
    json = answer->json ? cJSON_ParseWithLength(answer->json, answer->length) : NULL;
    assert_int_equal(json != NULL, status == HISTORY_OK);
}

static void ask(struct history_query query) {
    struct history *history = history_open(folder, wake, NULL, &problem);
    int answers = 0;
    assert_true(history_ask(history, &query, keep_answer, &answers));
    for (; answers == 0; history_collect(history)) await_wake();
    history_close(history);
}

static cJSON *item(const cJSON *object, const char *list, int index) {
    return cJSON_GetArrayItem(cJSON_GetObjectItem(object, list), index);
}

static int length_of(const cJSON *object, const char *list) {
    return cJSON_GetArraySize(cJSON_GetObjectItem(object, list));
}

static const char *text_of(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
}

static int64_t number_of(const cJSON *object, const char *key) {
    return (int64_t)cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

static void ask_for_match(const struct scripted_room *room) {
    struct history_query query = {.kind = HISTORY_MATCH};
    memcpy(query.match, room->match.id, sizeof query.match);
    ask(query);
}

static void a_match_remembers_who_left_and_shows_accounts_to_admins_only(void **state) {
    (void)state;
    struct scripted_room *room = &rooms[0];
    room->is_public = true;
    STEP(join, room, "Ann \"A\"", "account-of-ann");
    STEP(join, room, "Bo", "account-of-bo");
    STEP(start, room);
    play_turns(room, 20);
    ask_for_match(room);
    assert_int_equal(length_of(json, "events"), 21);
    struct dg_player bo = room->match.team.players[1];
    assert_true(bo.score > 0);
    STEP(leave, room, bo.id);
    STEP(end, room);
    STEP(close, room);

    ask((struct history_query){.kind = HISTORY_FINISHED});
    cJSON *match = item(json, "matches", 0), *player = item(match, "players", 1);
    assert_int_equal(number_of(match, "team_score"), room->match.team_score);
    assert_string_equal(text_of(match, "reason"), "turns");
    assert_int_equal(number_of(cJSON_GetObjectItem(match, "rules"), "outs"), derby.rules.room.outs);
    assert_string_equal(text_of(item(match, "players", 0), "name"), "Ann \"A\"");
    assert_string_equal(text_of(player, "account"), "account-of-bo");
    assert_int_equal(number_of(player, "score"), bo.score);
    assert_int_equal(number_of(player, "turns"), 10);
    assert_true(cJSON_IsTrue(cJSON_GetObjectItem(player, "left")));

    ask((struct history_query){.kind = HISTORY_RECENT});
    assert_int_equal(length_of(item(json, "matches", 0), "players"), 2);
    assert_null(text_of(item(item(json, "matches", 0), "players", 1), "account"));
    ask_for_match(room);
    assert_int_equal(length_of(json, "players"), 2);
    assert_null(text_of(item(json, "players", 1), "account"));
    assert_int_equal(length_of(json, "events"), 23);
    assert_string_equal(text_of(item(json, "events", 0), "type"), "started");
    assert_string_equal(text_of(item(json, "events", 22), "type"), "ended");

    room->match.id[DG_MATCH_ID_BYTES - 2] = '\0';
    ask_for_match(room);
    assert_int_equal(status, HISTORY_NOT_FOUND);
}

static void the_cursor_follows_the_order_of_finishing(void **state) {
    (void)state;
    rooms[2].load = rooms[2].is_public = true;
    STEP(join, &rooms[0], "Ann", NULL);
    STEP(start, &rooms[0]);
    play_match(&rooms[1], 1);
    play_match(&rooms[2], 1);
    reopen();
    STEP(close, &rooms[0]);

    struct history_query query = {.kind = HISTORY_FINISHED, .limit = 1};
    for (int i = 1; i >= 0; i--) {
        ask(query);
        assert_int_equal(length_of(json, "matches"), 1);
        assert_string_equal(text_of(item(json, "matches", 0), "match"), rooms[i].match.id);
        query.cursor = number_of(json, "cursor");
    }
    assert_string_equal(text_of(item(json, "matches", 0), "reason"), "closed");
    ask(query);
    assert_int_equal(length_of(json, "matches"), 0);
    assert_int_equal(number_of(json, "cursor"), query.cursor);
    ask((struct history_query){.kind = HISTORY_RECENT});
    assert_int_equal(length_of(json, "matches"), 0);
}

static void boards_count_only_ranked_matches_that_the_server_judged(void **state) {
    (void)state;
    struct dg_setup judged = derby;
    judged.rules.game.derby.judge = DG_BY_CLIENT;
    rooms[1].setup = &judged;
    rooms[1].ranked = rooms[2].ranked = rooms[2].load = rooms[3].ranked = true;
    for (int i = 0; i < 4; i++) play_match(&rooms[i], 20);
    struct dg_match ranked = rooms[3].match;
    rooms[3].setup = &passing;
    play_match(&rooms[3], 20);

    ask((struct history_query){.kind = HISTORY_BOARDS, .park = "CLASSIC"});
    assert_int_equal(boards.team_count, 1);
    assert_int_equal(boards.teams[0].team_score, ranked.team_score);
    assert_string_equal(boards.teams[0].match.id, "");
    assert_int_equal(boards.longest_count, 1);
    assert_true(boards.longest[0].distance_ft == ranked.team.players[0].longest_ft);
    assert_string_equal(cJSON_GetStringValue(item(item(json, "teams", 0), "players", 0)), "Ann");
    ask((struct history_query){.kind = HISTORY_BOARDS, .park = "moon"});
    assert_int_equal(boards.team_count + boards.longest_count, 0);
    assert_string_equal(boards.parks[0], "classic");
    ask((struct history_query){.kind = HISTORY_BOARDS, .game = DG_GAME_PASSING});
    assert_int_equal(boards.team_count, 1);
    assert_int_equal(boards.teams[0].team_score, rooms[3].match.team_score);
}

static void boards_keep_the_best_and_merge(void **state) {
    (void)state;
    rooms[0].ranked = rooms[0].is_public = true;
    int32_t best = 0;
    for (int i = 0; i < BOARD_ROWS_MAX + 5; i++) {
        play_match(&rooms[0], 6);
        if (rooms[0].match.team_score > best) best = rooms[0].match.team_score;
    }
    ask((struct history_query){.kind = HISTORY_BOARDS});
    assert_int_equal(boards.teams[0].team_score, best);
    assert_int_equal(strlen(boards.teams[0].match.id), 32);

    static struct boards merged;
    assert_true(dg_json_read(&boards_schema, &merged, 0, json, DG_KEYS_STRICT, &problem));
    boards_merge(&merged, &boards);
    assert_int_equal(merged.team_count, BOARD_ROWS_MAX);
    assert_int_equal(merged.park_count, 1);
    for (int i = 0; i < BOARD_ROWS_MAX; i++) {
        assert_int_equal(merged.teams[i].team_score, boards.teams[i / 2].team_score);
        assert_float_equal(merged.longest[i].distance_ft, boards.longest[i / 2].distance_ft, 0.001);
    }
}

static void the_history_queue_is_bounded_and_answers_all(void **state) {
    (void)state;
    struct history *history = history_open(folder, wake, NULL, &problem);
    int answers = 0, asked = 0;
    struct history_query query = {.kind = HISTORY_RECENT};
    while (asked <= HISTORY_QUEUE_MAX && history_ask(history, &query, keep_answer, &answers))
        asked++;
    assert_int_equal(asked, HISTORY_QUEUE_MAX);
    history_close(history);
    assert_int_equal(answers, HISTORY_QUEUE_MAX);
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
    store_tidy(store, rooms[1].now_ms);
    assert_int_equal(ask_sql("SELECT count(*) FROM matches"), 4);
    store_tidy(store, rooms[1].now_ms + 1000 * (int64_t)DAY_MS);
    assert_int_equal(ask_sql("SELECT count(*) FROM matches"), 2);
    assert_int_equal(ask_sql("SELECT count(*) FROM events"), 62 + 3);
    assert_int_equal(ask_sql("SELECT count(*) FROM events WHERE room = 1"), 62 + 3);
    assert_int_equal(ask_sql("SELECT count(*) FROM players"), 3);
    assert_int_equal(ask_sql("SELECT (SELECT count(*) FROM litter) + count(*) FROM accounts"), 0);
    reopen();
    assert_int_equal(store_first_free_room_id(store), 3);
}

static void retention_spares_what_a_live_room_needs(void **state) {
    (void)state;
    options.retention_days = 2;
    reopen();
    struct scripted_room *room = &rooms[0];
    room->ranked = true;
    play_match(room, 30);
    store_tidy(store, room->now_ms + 2 * DAY_MS - 1);
    assert_int_equal(ask_sql("SELECT count(*) FROM longest"), 1);
    store_tidy(store, room->now_ms + 2 * DAY_MS);
    assert_int_equal(ask_sql("SELECT (SELECT count(*) FROM longest) + count(*) FROM matches"), 0);
    assert_true(recover(1, 0));
    expect_recovered(1, 33, 33, 33);

    STEP(start, room);
    play_turns(room, 2);
    store_tidy(store, room->now_ms + 9 * DAY_MS);
    assert_int_equal(ask_sql("SELECT count(*) FROM events"), 3);
    assert_true(recover(100, DAY_MS));
    expect_recovered(1, 34, 34, 36);
}

static void the_keeper_deletes_unasked(void **state) {
    (void)state;
    use_threads();
    rooms[0].load = true;
    rooms[0].now_ms -= 2 * RETENTION_BRIEF_MS;
    STEP(join, &rooms[0], "Ann", NULL);
    STEP(start, &rooms[0]);
    play_turns(&rooms[0], 50);
    /* In one commit: a match that expired while its room lived would be spared for a while. */
    scripted_end(&rooms[0]);
    rooms[0].commit.closes = true;
    assert_true(try_commit(&rooms[0]));
    for (int waits = 0; ask_sql("SELECT count(*) FROM events") > 0; waits++, usleep(50000)) {
        assert_true(waits < PATIENCE_S * 20);
    }
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        STORE_TEST(recovery_gives_what_each_live_room_needs),
        STORE_TEST(a_quiet_room_outlasts_the_tail),
        STORE_TEST(only_its_own_unused_database_opens),
        STORE_TEST(files_are_for_the_owner_only),
        STORE_TEST(a_failed_commit_leaves_nothing_and_the_store_recovers),
        STORE_TEST(below_the_reserve_commits_still_work),
        STORE_TEST(the_log_stays_bounded_under_readers_and_steady_writes),
        STORE_TEST(writes_are_synced_off_the_loop_and_then_all_sleeps),
        STORE_TEST(a_match_remembers_who_left_and_shows_accounts_to_admins_only),
        STORE_TEST(the_cursor_follows_the_order_of_finishing),
        STORE_TEST(boards_count_only_ranked_matches_that_the_server_judged),
        STORE_TEST(boards_keep_the_best_and_merge),
        STORE_TEST(the_history_queue_is_bounded_and_answers_all),
        STORE_TEST(by_default_only_load_tests_and_lobbies_are_deleted),
        STORE_TEST(retention_spares_what_a_live_room_needs),
        STORE_TEST(the_keeper_deletes_unasked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
