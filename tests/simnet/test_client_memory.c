/* libdinger when memory runs out. Each test repeats its work, failing the first of the library's
 * own allocations, then the second, and so on. The sanitizers catch a leak or a use of NULL. */
#include "tests/simnet/players.h"

#include <stdlib.h>

enum { PATIENCE_MS = 30000, TURNS = 3 };

static int32_t failing, allocations; /* `failing` counts from 1, and 0 fails none. */

/* build.mk renames libdinger's calls to these. */
void *scarce_malloc(size_t bytes);
void *scarce_calloc(size_t count, size_t bytes);
void *scarce_realloc(void *old, size_t bytes);

void *scarce_malloc(size_t bytes) {
    return ++allocations == failing ? NULL : malloc(bytes);
}

void *scarce_calloc(size_t count, size_t bytes) {
    return ++allocations == failing ? NULL : calloc(count, bytes);
}

void *scarce_realloc(void *old, size_t bytes) {
    return ++allocations == failing ? NULL : realloc(old, bytes);
}

static void fail_allocation(int32_t number) {
    failing = number;
    allocations = 0;
}

static bool has_failed(void) {
    return allocations >= failing;
}

static bool is_refused_for_memory(const struct actor *actor, int32_t code) {
    if (code == DG_OK) return false;
    assert_error(code, DG_UNREACHABLE);
    assert_string_equal(dg_client_problem(actor->client), "out of memory");
    assert_int_equal(allocations, failing);
    return true;
}

/* False if the client gave up because it could not make its first connection. */
static bool await_answer(struct actor *actor, enum dg_client_event_type answer) {
    int32_t *counts = actor->counts, answers = counts[answer], closes = counts[DG_CLIENT_CLOSED];
    assert_within(world, PATIENCE_MS,
                  counts[answer] > answers || counts[DG_CLIENT_CLOSED] > closes);
    if (counts[answer] > answers) return true;
    assert_error(actor->last[DG_CLIENT_CLOSED].as.error.code, DG_UNREACHABLE);
    assert_contains(actor->last[DG_CLIENT_CLOSED].as.error.message, "memory");
    return false;
}

/* A failure must leave nothing behind, so the same request then succeeds. */
#define CALL(actor, request)                                                                       \
    if (is_refused_for_memory(actor, request)) assert_ok(request)
#define ASK(actor, request, answer)                                                                \
    do {                                                                                           \
        if (!is_refused_for_memory(actor, request) && await_answer(actor, answer)) break;          \
        assert_ok(request);                                                                        \
        assert_true(await_answer(actor, answer));                                                  \
    } while (0)

static void an_open_that_fails_says_why(void **state) {
    (void)state;
    struct dg_client_options options;
    dg_client_options_default(&options, DG_ABI_VERSION);
    options.ticket = "a.b.c";
    options.pins = "1111111111111111111111111111111111111111111111111111111111111111,"
                   "2222222222222222222222222222222222222222222222222222222222222222";
    options.reports_landing = true;
    struct dg_client *client = NULL;
    for (int32_t number = 1; !client; number++) {
        char problem[DG_CLIENT_TEXT_BYTES] = "";
        fail_allocation(number);
        client = dg_client_open(&options, problem);
        assert_int_equal(client == NULL, has_failed());
        if (!client) assert_contains(problem, "out of memory");
    }
    dg_client_close(client);
    assert_true(allocations > 0);
}

static void play_a_match(struct actor *actor) {
    struct dg_room_options room = brisk_room();
    room.rules.outs = TURNS + 1;
    room.rules.turns_max = TURNS;
    ASK(actor, dg_client_create_room(actor_client(actor), &room), DG_CLIENT_JOINED);
    start(actor);
    for (int32_t turn = 1; turn <= TURNS; turn++) {
        assert_within(world, PATIENCE_MS, dg_client_my_turn(actor->client));
        if (turn == TURNS) dg_client_drop_link(actor_client(actor));
        ASK(actor, actor_play(actor), DG_CLIENT_RESULT);
    }
    assert_within(world, PATIENCE_MS, actor->counts[DG_CLIENT_ENDED] == 1);
}

static void a_match_is_played_whole_whichever_allocation_fails(void **state) {
    const int32_t *transport = *state;
    bool goes_on = true;
    for (int32_t number = 1; goes_on; number++) {
        fail_allocation(0);
        world = world_create(1);
        start_server(true);
        struct dg_client_options options = actor_options(world);
        options.transport = *transport;
        struct actor *actor = actor_create(world, &options);
        fail_allocation(number);
        CALL(actor, dg_client_set_ticket(actor_client(actor), ticket_for("Ann", TICKET_LIFE_S)));
        ASK(actor, dg_client_list(actor_client(actor)), DG_CLIENT_ROOMS);
        play_a_match(actor);
        assert_int_equal(actor->counts[DG_CLIENT_RESULT], TURNS);
        assert_int_equal(actor->forfeits_seen, 0);
        audit(world);
        /* The simulated server keeps no boards, so the answer is not awaited. */
        CALL(actor, dg_client_find_board(actor_client(actor), &(struct dg_board_query){0}));
        goes_on = has_failed();
        assert_int_equal(tear_down(NULL), 0);
    }
    assert_true(allocations > TURNS);
}

#define OVER(test, transport) {#test " over " #transport, test, NULL, NULL, &(transport)}

int main(void) {
    static int32_t udp = DG_TRANSPORT_UDP, websocket = DG_TRANSPORT_WEBSOCKET;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_open_that_fails_says_why),
        OVER(a_match_is_played_whole_whichever_allocation_fails, udp),
        OVER(a_match_is_played_whole_whichever_allocation_fails, websocket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
