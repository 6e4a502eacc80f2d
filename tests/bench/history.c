/* Fills a store with a million hits and 10,000 live rooms, then times the history queries and a
 * real server's recovery. Prints one line of JSON. Usage: history EMPTY_FOLDER [short]
 * With `short`, it only fills the store, with 100,000 matches of one turn for each player. */
#include "server/store/history.h"
#include "server/base/memory.h"
#include "server/room/snapshot.h"
#include "server/session/server.h"
#include "tests/support/scripted_room.h"

#include <inttypes.h>
#include <semaphore.h>
#include <sodium.h>
#include <string.h>
#include <time.h>

enum {
    FINISHED_ROOMS = 500,
    MATCHES_A_ROOM = 50,
    TURNS_A_MATCH = 40,
    SHORT_MATCHES = 100000,
    SHORT_MATCHES_A_ROOM = 4,
    ACCOUNTS = 200000,
    LIVE_ROOMS = 10000,
    /* The most that a server lets follow a room's snapshot. */
    LIVE_TURNS = 31,
    PLAYERS = 4,
    PARKS = 3,
    PLAYS_A_PARK = 4096,
    QUERIES_A_KIND = 20,
};

static struct dg_setup setups[PARKS];
static struct dg_play plays[PARKS][PLAYS_A_PARK];
static struct dg_problem problem;
static sem_t woken;

static void require(bool succeeded) {
    if (succeeded) return;
    fprintf(stderr, "history: %s\n", problem.text);
    exit(EXIT_FAILURE);
}

static double clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void wake(void *context) {
    (void)context;
    sem_post(&woken);
}

static struct store *open_store(const char *folder) {
    struct store *store = store_open(&(struct store_options){folder, .wake = wake}, &problem);
    require(store != NULL);
    return store;
}

static void join(struct scripted_room *room) {
    char account[32];
    snprintf(account, sizeof account, "account-%u", randombytes_uniform(ACCOUNTS));
    scripted_join(room, "A player", account);
}

static void take_turn(struct scripted_room *room) {
    scripted_result(room, &plays[room->id % PARKS][randombytes_uniform(PLAYS_A_PARK)]);
}

/* With the snapshot that a server would write. */
static void start_live(struct scripted_room *room) {
    scripted_start(room);
    struct room_snapshot snapshot = {
        .setup = *room->setup, .state.match = room->match, .seat_count = PLAYERS};
    for (int32_t i = 0; i < PLAYERS; i++) {
        snapshot.seats[i].player = i + 1;
        randombytes_buf(&snapshot.seats[i].keys.token, sizeof snapshot.seats[i].keys.token);
    }
    snprintf(snapshot.code, sizeof snapshot.code, "AA%08d", (int)room->id % 100000);
    snprintf(snapshot.watch_code, sizeof snapshot.watch_code, "AAW%07d", (int)room->id % 100000);
    room->commit.snapshot = snapshot_write(&snapshot, &room->commit.snapshot_length);
}

/* Rooms step together, so each one's events are spread through the file as they are in real use. */
static void step_all(struct store *store, struct scripted_room *rooms, int count, int times,
                     void (*step)(struct scripted_room *room)) {
    for (int time = 0; time < times; time++) {
        for (int i = 0; i < count; i++) {
            step(&rooms[i]);
            rooms[i].commit.unix_ms = rooms[i].now_ms;
            store_submit(store, &rooms[i].commit);
        }
        store_flush(store);
        struct store_commit *done;
        while (!(done = store_collect(store))) sem_wait(&woken);
        require(done->stored || dg_problem_set(&problem, "a commit failed"));
    }
}

static struct scripted_room *open_rooms(struct store *store, int first_id, int count) {
    struct scripted_room *rooms = must_allocate((size_t)count * sizeof *rooms);
    for (int i = 0; i < count; i++) {
        rooms[i] = (struct scripted_room){.id = first_id + i,
                                          .now_ms = (int64_t)clock_ms(CLOCK_REALTIME),
                                          .setup = &setups[(first_id + i) % PARKS],
                                          .is_public = true,
                                          .ranked = true};
    }
    step_all(store, rooms, count, PLAYERS, join);
    return rooms;
}

static void play_matches(struct store *store, struct scripted_room *rooms, int turns) {
    step_all(store, rooms, FINISHED_ROOMS, 1, scripted_start);
    step_all(store, rooms, FINISHED_ROOMS, turns, take_turn);
    step_all(store, rooms, FINISHED_ROOMS, 1, scripted_end);
}

static void fill_with_short_matches(const char *folder) {
    struct store *store = open_store(folder);
    for (int made = 0; made < SHORT_MATCHES / SHORT_MATCHES_A_ROOM; made += FINISHED_ROOMS) {
        struct scripted_room *rooms = open_rooms(store, made + 1, FINISHED_ROOMS);
        for (int match = 0; match < SHORT_MATCHES_A_ROOM; match++)
            play_matches(store, rooms, PLAYERS);
        step_all(store, rooms, FINISHED_ROOMS, 1, scripted_close);
        free(rooms);
    }
    store_close(store);
    printf("{\"matches\":%d}\n", SHORT_MATCHES);
}

static void fill(const char *folder, char ids[QUERIES_A_KIND][DG_MATCH_ID_BYTES]) {
    struct store *store = open_store(folder);
    struct scripted_room *rooms = open_rooms(store, 1, FINISHED_ROOMS);
    for (int match = 0; match < MATCHES_A_ROOM; match++) {
        play_matches(store, rooms, TURNS_A_MATCH);
        memcpy(ids[match * QUERIES_A_KIND / MATCHES_A_ROOM], rooms[match].match.id, sizeof *ids);
    }
    step_all(store, rooms, FINISHED_ROOMS, 1, scripted_close);
    free(rooms);

    rooms = open_rooms(store, FINISHED_ROOMS + 1, LIVE_ROOMS);
    step_all(store, rooms, LIVE_ROOMS, 1, start_live);
    for (int i = 0; i < LIVE_ROOMS; i++) free((void *)rooms[i].commit.snapshot);
    step_all(store, rooms, LIVE_ROOMS, LIVE_TURNS, take_turn);
    free(rooms);
    store_close(store);
}

static void on_answer(void *context, struct history_answer *answer) {
    problem = answer->problem;
    require(answer->status == HISTORY_OK);
    *(size_t *)context = answer->length;
}

static double slowest_ms(struct history *history, enum history_kind kind,
                         char ids[QUERIES_A_KIND][DG_MATCH_ID_BYTES]) {
    double slowest = 0;
    for (int i = 0; i < QUERIES_A_KIND; i++) {
        struct history_query query = {.kind = kind, .limit = HISTORY_ROWS_MAX};
        memcpy(query.match, ids[i], sizeof query.match);
        if (i % 2) memcpy(query.board.park, setups[i % PARKS].place.name, sizeof query.board.park);
        /* The first run's cursors begin here. */
        if (kind == HISTORY_FINISHED)
            query.cursor = 1001000000 + i * (FINISHED_ROOMS * MATCHES_A_ROOM / QUERIES_A_KIND);
        size_t length = 0;
        double began_ms = clock_ms(CLOCK_MONOTONIC);
        history_ask(history, &query, on_answer, &length);
        for (; length == 0; history_collect(history)) sem_wait(&woken);
        double took_ms = clock_ms(CLOCK_MONOTONIC) - began_ms;
        require(length > 1000 || dg_problem_set(&problem, "an answer was nearly empty"));
        if (took_ms > slowest) slowest = took_ms;
    }
    return slowest;
}

static void print_recovery(const char *folder) {
    struct catalog *catalog = catalog_create();
    struct server_options options = server_options_default();
    double began_ms = clock_ms(CLOCK_MONOTONIC);
    struct store *store = open_store(folder);
    struct server *server =
        server_create(&options, catalog, store, (int64_t)clock_ms(CLOCK_REALTIME), &problem);
    require(server != NULL);
    printf("\"recovery_rooms\":%d,\"recovery_ms\":%.0f",
           server_runtime(server)->stats.matches_running, clock_ms(CLOCK_MONOTONIC) - began_ms);
    store_close(store);
    server_destroy(server);
    catalog_destroy(catalog);
}

int main(int argc, char **argv) {
    require(argc == 2 || argc == 3 || dg_problem_set(&problem, "give an empty folder"));
    require(sodium_init() >= 0 || dg_problem_set(&problem, "libsodium could not start"));
    sem_init(&woken, 0, 0);
    for (int32_t park = 0; park < PARKS; park++) {
        dg_setup_default(&setups[park], DG_GAME_DERBY);
        dg_game(DG_GAME_DERBY)->builtin_place(park, &setups[park].place);
        uint64_t seed = 0;
        for (int i = 0; i < PLAYS_A_PARK; i += plays[park][i].flew) {
            scripted_play(&setups[park], seed++, &plays[park][i]);
        }
    }
    if (argc == 3) {
        fill_with_short_matches(argv[1]);
        return EXIT_SUCCESS;
    }
    static char ids[QUERIES_A_KIND][DG_MATCH_ID_BYTES];
    fill(argv[1], ids);

    struct history *history = history_open(argv[1], wake, NULL, &problem);
    require(history != NULL);
    printf("{\"hits\":%d,", FINISHED_ROOMS * MATCHES_A_ROOM * TURNS_A_MATCH);
    static const char *const names[] = {[HISTORY_BOARDS] = "leaderboard",
                                        [HISTORY_RECENT] = "recent",
                                        [HISTORY_MATCH] = "match",
                                        [HISTORY_FINISHED] = "finished"};
    for (enum history_kind kind = HISTORY_BOARDS; kind <= HISTORY_FINISHED; kind++) {
        printf("\"%s_ms\":%.2f,", names[kind], slowest_ms(history, kind, ids));
    }
    history_close(history);
    print_recovery(argv[1]);
    puts("}");
    return EXIT_SUCCESS;
}
