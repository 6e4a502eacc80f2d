/* What one client, room or address can cost the others, and what closing a room may not lose. */
#include "proto/channel.h"
#include "proto/text.h"
#include "server/session/server.h"
#include "tests/simnet/checks.h"

#include <malloc.h>
#include <sqlite3.h>

enum { MINUTE_MS = 60000, ROOM_BYTES = 64 * 1024, ROOM_BYTES_A_MINUTE = 16 * 1024 };

static struct world *world;

static int set_up(void **state) {
    (void)state;
    world = world_create(1);
    world->behind_nat = true;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    bool failed = world->failure.text[0];
    if (failed) print_error("%s\n", world->failure.text);
    world_destroy(world);
    return failed;
}

static int64_t ask_store(const char *sql) {
    char path[2 * SCRATCH_PATH_BYTES];
    snprintf(path, sizeof path, "%s/dinger.db", world->folder);
    sqlite3 *database;
    sqlite3_stmt *row;
    sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL);
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &row, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(row), SQLITE_ROW);
    int64_t number = sqlite3_column_int64(row, 0);
    sqlite3_finalize(row);
    sqlite3_close(database);
    return number;
}

#define STORED_BYTES "SELECT sum(length(bytes)) FROM events"

/* With the longest name and data, so that a roster is as large as it can be. */
static struct actor *create_large_actor(void) {
    char name[DG_NAME_BYTES] = "", data[DG_DATA_BYTES] = "";
    struct dg_client_options options = actor_options(world);
    options.name = memset(name, 'n', sizeof name - 1);
    options.data = memset(data, 'd', sizeof data - 1);
    options.resimulate = false;
    return actor_create(world, &options);
}

static bool is_answered(const struct actor *actor) {
    return dg_client_state(actor->client) != DG_STATE_JOINING;
}

static struct actor *join_as(struct actor *actor, const char *code) {
    assert_ok(dg_client_join(actor_client(actor), code));
    assert_within(world, 2000, is_answered(actor));
    return actor;
}

static struct actor *join(const char *code) {
    return join_as(actor_create(world, NULL), code);
}

static struct dg_room_options any_room(void) {
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.rules.seats = DG_SEATS_MAX;
    return room;
}

static struct actor *host(struct dg_room_options room) {
    struct actor *actor = actor_create(world, NULL);
    assert_ok(dg_client_create_room(actor_client(actor), &room));
    assert_within(world, 2000, is_answered(actor));
    return actor;
}

static struct actor *host_full_room(struct dg_room_options room) {
    struct actor *ann = host(room);
    for (int i = 1; i < DG_SEATS_MAX; i++) {
        assert_true(actor_is_joined(join_as(create_large_actor(), actor_seat(ann)->code)));
    }
    return ann;
}

static void start(struct actor *actor) {
    int32_t before = actor->counts[DG_CLIENT_STARTED];
    assert_ok(dg_client_start(actor_client(actor), NULL));
    assert_within(world, 1000, actor->counts[DG_CLIENT_STARTED] > before);
}

static void assert_room_kept_its_limit(void) {
    int64_t allowed = ROOM_BYTES + ROOM_BYTES_A_MINUTE * world->now_ms / MINUTE_MS;
    assert_in_range(ask_store(STORED_BYTES), ROOM_BYTES / 2, allowed + 8192);
}

/* ---- What a room stores ---- */

static void a_request_that_changes_nothing_and_a_brief_drop_store_nothing(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room());
    assert_ok(dg_client_ready(actor_client(ann), true));
    world_run(world, 100);
    int64_t before = ask_store(STORED_BYTES);
    for (int i = 0; i < 10; i++) {
        assert_ok(dg_client_ready(actor_client(ann), true));
        assert_ok(dg_client_lock(actor_client(ann), false));
        world_run(world, 100);
        struct dg_seat seat = *actor_seat(ann);
        dg_client_close(actor_client(ann));
        ann->client = NULL;
        world_run(world, 300);
        ann = actor_create(world, NULL);
        assert_ok(dg_client_resume(actor_client(ann), seat.token));
        assert_within(world, 1000, actor_is_joined(ann));
    }
    assert_int_equal(ask_store(STORED_BYTES), before);
}

static void a_flood_of_ready_is_bounded_and_blocks_no_start(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host_full_room(any_room()), *pest = world->actors[1];
    for (int i = 0; i <= 1000; i++) {
        assert_ok(dg_client_ready(actor_client(pest), i % 2 == 0));
        world_run(world, 120);
    }
    assert_room_kept_its_limit();
    assert_within(world, 20000, actor_match(ann)->team.players[1].ready);
    start(ann);
    assert_int_equal(pest->counts[DG_CLIENT_REFUSED], 0);
}

static void coming_and_going_is_bounded_and_a_return_is_never_refused(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host_full_room(any_room());
    struct dg_seat seat = *actor_seat(ann);
    for (int i = 0; i < 40; i++) {
        dg_client_close(actor_client(ann));
        ann->client = NULL;
        world_run(world, 5500);
        ann = actor_create(world, NULL);
        assert_ok(dg_client_resume(actor_client(ann), seat.token));
        assert_within(world, 200,
                      actor_is_joined(ann) && actor_match(ann)->team.players[0].connected);
    }
    assert_room_kept_its_limit();
}

static void members_who_take_turns_to_come_and_go_are_bounded_too(void **state) {
    (void)state;
    machine_start(world);
    struct dg_room_options room = any_room();
    room.rules.turn_ms = 10 * MINUTE_MS;
    start(host_full_room(room));
    struct dg_seat seats[DG_SEATS_MAX];
    for (int i = 0; i < DG_SEATS_MAX + 120; i++) {
        struct actor *member = i < DG_SEATS_MAX ? world->actors[i] : actor_create(world, NULL);
        if (i >= DG_SEATS_MAX)
            assert_ok(dg_client_resume(actor_client(member), seats[i % DG_SEATS_MAX].token));
        assert_within(world, 200, actor_is_joined(member));
        seats[i % DG_SEATS_MAX] = *actor_seat(member);
        dg_client_close(actor_client(member));
        member->client = NULL;
        world_run(world, 500);
    }
    /* Each member may have one return that is not yet paid for. */
    assert_in_range(ask_store(STORED_BYTES), ROOM_BYTES, 2 * ROOM_BYTES + 2 * ROOM_BYTES_A_MINUTE);
}

static void
a_programs_room_is_slowed_once_its_address_has_caused_too_many_deliveries(void **state) {
    (void)state;
    world->options.limits.address_deliveries = (struct rate){100, 2000};
    machine_start(world);
    struct dg_room_options room = any_room();
    room.rules.show_ms = 0;
    room.rules.outs = 100;
    room.rules.turns_max = 1000;
    struct actor *ann = host(room);
    for (int i = 0; i < 24; i++) join(actor_seat(ann)->watch_code);
    ann->plays = true;
    ann->think_ms_max = 1;
    start(ann);
    world_run(world, 20000);
    assert_in_range(server_runtime(world->server)->stats.deliveries, 1000, 2000 + 20 * 100);
    assert_int_equal(ann->counts[DG_CLIENT_REFUSED] + ann->forfeits_seen, 0);
    assert_int_equal(actor_match(ann)->phase, DG_PHASE_PLAYING);
}

static void one_turn_matches_are_bounded_and_ordinary_ones_are_not(void **state) {
    (void)state;
    machine_start(world);
    struct dg_room_options room = any_room();
    room.rules.turns_max = room.rules.turn_ms = 1;
    struct actor *ann = host_full_room(room);
    for (int i = 0; i < 200; i++) {
        assert_ok(dg_client_start(actor_client(ann), NULL));
        world_run(world, 300);
    }
    assert_room_kept_its_limit();
    assert_contains(ann->last[DG_CLIENT_REFUSED].as.error.message,
                    "This room has changed too often");

    room.rules.turns_max = 12;
    room.rules.show_ms = 0;
    struct actor *bo = host(room);
    for (int i = 1; i <= 150; i++) {
        start(bo);
        assert_within(world, 1000, bo->counts[DG_CLIENT_ENDED] == i);
    }
}

static void an_event_that_could_not_be_read_again_is_not_stored(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room());
    struct dg_setup *offered = (struct dg_setup *)catalog_find(world->catalog, DG_GAME_DERBY, "");
    int32_t outs = offered->rules.room.outs;
    offered->rules.room.outs = -1;
    assert_ok(dg_client_start(actor_client(ann), NULL));
    assert_within(world, 100, ann->counts[DG_CLIENT_REFUSED] == 1);
    offered->rules.room.outs = outs;
    start(ann);
    assert_true(audit(world));
}

/* ---- Neighbours ---- */

static void seats_that_nobody_sits_in_count_against_their_address(void **state) {
    (void)state;
    world->options.limits.address_connections_max = 5;
    machine_start(world);
    for (int i = 0; i < 5; i++) {
        struct actor *actor = host(any_room());
        dg_client_close(actor_client(actor));
        actor->client = NULL;
    }
    assert_closed_with(host(any_room()), DG_RATE_LIMITED);
    assert_int_equal(server_runtime(world->server)->stats.rooms, 5);
    world_run(world, 3 * MINUTE_MS);
    assert_true(actor_is_joined(host(any_room())));
}

static void a_neighbours_fast_matches_cost_no_turn_seat_or_start(void **state) {
    (void)state;
    world->options.limits.address_events = (struct rate){5, 200};
    machine_start(world);
    struct dg_room_options fast = any_room();
    fast.rules.turn_ms = 1;
    fast.rules.show_ms = 0;
    fast.rules.outs = 100;
    for (int i = 0; i < 10; i++) host(fast);
    for (int i = 0; i < 10; i++) assert_ok(dg_client_start(actor_client(world->actors[i]), NULL));
    world_run(world, 1000);
    assert_true(server_runtime(world->server)->stats.events > 1000);

    struct actor *ann = host(any_room());
    assert_true(actor_is_joined(join(actor_seat(ann)->code)));
    start(ann);
    assert_ok(actor_play(ann));
    assert_within(world, 50, ann->counts[DG_CLIENT_RESULT] == 1);
}

static void ignore_answer(void *context, enum dg_error code, const char *message,
                          struct room *room) {
    (void)context, (void)message, (void)room;
    assert_int_equal(code, DG_OK);
}

static void close_room(const struct actor *member) {
    room_close(machine_room(world, actor_seat(member)->watch_code),
               (struct room_reply){ignore_answer});
}

static void spectators_of_a_room_that_is_gone_use_up_no_guesses(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room()), *bo = host(any_room());
    for (int i = 0; i < 40; i++) join(actor_seat(ann)->watch_code)->frozen_until_ms = INT64_MAX;
    for (int i = 2; i < 42; i++) dg_client_drop_link(actor_client(world->actors[i]));
    close_room(ann);
    world_run(world, MINUTE_MS);
    for (int i = 2; i < 42; i++) world->actors[i]->frozen_until_ms = 0;
    for (int i = 2; i < 42; i++) assert_closed_with(world->actors[i], DG_NO_SUCH_ROOM);
    assert_true(actor_is_joined(join(actor_seat(bo)->code)));
}

static void a_full_address_comes_back_whole_from_one_anothers_ports(void **state) {
    (void)state;
    world->options.limits.address_connections_max = 64;
    machine_start(world);
    for (int room = 0; room < 8; room++) {
        struct actor *ann = host(any_room());
        for (int i = 1; i < 8; i++)
            join(i < 4 ? actor_seat(ann)->code : actor_seat(ann)->watch_code);
    }
    world->weather.jitter_ms = 200;
    for (int32_t storm = 1; storm <= 3; storm++) {
        for (int i = 0; i < 64; i++) dg_client_drop_link(actor_client(world->actors[i]));
        world_run(world, 8000);
        for (int i = 0; i < 64; i++) {
            assert_true(actor_is_joined(world->actors[i]));
            assert_int_equal(world->actors[i]->counts[DG_CLIENT_CLOSED], 0);
        }
    }
    assert_true(world->ports_reused > 0);
    assert_int_equal(server_runtime(world->server)->stats.refusals[DG_RATE_LIMITED], 0);
}

/* ---- What must reach everyone ---- */

static bool is_unacknowledged(struct world *from, struct letter *letter) {
    return letter->actor == from->context && !letter->is_upward &&
           !memcmp(letter->bytes, DG_UNRELIABLE_PREFIX, DG_UNRELIABLE_PREFIX_BYTES);
}

static void leave_at_the_end(struct actor *actor, const struct dg_client_event *event) {
    if (event->type == DG_CLIENT_ENDED) assert_ok(dg_client_leave(actor->client));
}

static void a_result_lost_just_before_the_room_closes_still_arrives(void **state) {
    (void)state;
    world->weather.delay_ms = 40;
    machine_start(world);
    struct dg_room_options room = any_room();
    room.rules.turns_max = 6;
    room.rules.show_ms = 0;
    struct actor *ann = host(room), *fan = world->context = join(actor_seat(ann)->watch_code);
    ann->on_event = leave_at_the_end;
    start(ann);
    for (int turn = 1; turn <= 6; turn++) {
        world->loses = turn == 5 ? is_unacknowledged : NULL;
        assert_ok(dg_client_swing(actor_client(ann), &(struct dg_swing){0}, NULL));
        world_run(world, 200);
    }
    assert_closed_with(fan, DG_ROOM_CLOSED);
    assert_int_equal(fan->counts[DG_CLIENT_RESULT], 6);
    assert_true(audit(world));
}

static void a_spectator_whose_link_was_down_at_the_close_sees_the_end(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room()), *fan = join(actor_seat(ann)->watch_code);
    fan->deaf = true;
    start(ann);
    close_room(ann);
    world_run(world, 10000);
    assert_closed_with(join(actor_seat(ann)->watch_code), DG_NO_SUCH_ROOM);
    fan->deaf = false;
    assert_within(world, 15000, fan->counts[DG_CLIENT_ENDED] == 1);
    assert_closed_with(fan, DG_ROOM_CLOSED);
}

static void emotes_do_not_displace_a_notice(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room()), *fan = NULL;
    for (int i = 0; i < 3; i++) join(actor_seat(ann)->code);
    for (int i = 0; i < 20; i++) fan = join(actor_seat(ann)->watch_code);
    for (int i = 0; i < 16; i++)
        assert_ok(dg_client_emote(actor_client(world->actors[i % 4]), "hi"));
    /* So that the emotes arrive after the notices, and before a crowd is sent either. */
    world_run(world, world->weather.delay_ms - 1);
    struct room *room = machine_room(world, actor_seat(ann)->code);
    world->now_ms++;
    for (int i = 0; i < 100; i++) room_tell(room, message_create(DG_REPLY_NOTICE, "Back soon"));
    world_run(world, 1000);
    assert_int_equal(fan->counts[DG_CLIENT_NOTICE], 100);
    assert_int_equal(fan->counts[DG_CLIENT_EMOTE], 8);
}

static void a_drain_tells_those_who_are_there_and_those_who_come(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room());
    server_drain(machine_server(world), 5 * MINUTE_MS);
    world_run(world, MINUTE_MS);
    assert_contains(ann->last[DG_CLIENT_NOTICE].as.notice, "within 300 s");
    struct actor *bo = join(actor_seat(ann)->code);
    assert_contains(bo->last[DG_CLIENT_NOTICE].as.notice, "within 240 s");
}

static void a_swing_that_waited_in_the_socket_through_a_stall_counts(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room());
    start(ann);
    world_run(world, actor_match(ann)->next.closes_in_ms - 500);
    struct station running = world->stations[0];
    world->weather.delay_ms = 905;
    assert_ok(actor_play(ann));
    world->weather.delay_ms = 10;
    world->stations[0] = (struct station){0};
    world_run(world, 900);
    world->stations[0] = running;
    assert_within(world, 100, ann->counts[DG_CLIENT_RESULT] == 1);
    assert_int_equal(ann->forfeits_seen, 0);
}

/* ---- A hostile client that breaks no rule ---- */

enum { HOSTILE_ACTORS = 24, HOSTILE_MS = 3 * MINUTE_MS, HOSTILE_ROOMS = 3 };

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT: the sanitizer's own name. */
#define heap_bytes __sanitizer_get_current_allocated_bytes
#else
static size_t heap_bytes(void) {
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}
#endif

static struct dg_room_options random_room(void) {
    struct dg_room_options room = any_room();
    room.is_public = world_chance(world, 50);
    room.rules.turn_ms = world_chance(world, 50) ? 1 : 1000;
    room.rules.turns_max = world_chance(world, 70) ? 1 : 300;
    room.rules.outs = 100;
    room.rules.show_ms = 0;
    return room;
}

static void ask_at_random(struct actor *actor, const struct actor *other) {
    static const char data[] = "the longest data would do, but any will";
    struct dg_client *client = actor_client(actor);
    struct dg_room_options room = random_room();
    int32_t draw = world_draw(world, 200);
    if (dg_client_state(client) == DG_STATE_IDLE) {
        if (draw < 10) dg_client_create_room(client, &room);
        if (draw < 20)
            dg_client_quick_join(client, DG_GAME_DERBY, draw % 2 ? "nowhere" : NULL, NULL);
        if (draw < 40) dg_client_resume(client, actor_seat(other)->token);
        dg_client_join(client, draw % 8 ? actor_seat(other)->code : actor_seat(other)->watch_code);
    } else if (dg_client_my_turn(client)) {
        actor_play(actor);
    } else if (draw == 0) {
        dg_client_leave(client);
    } else if (draw == 1) {
        dg_client_drop_link(client);
    } else if (draw == 2) {
        dg_client_kick(client, actor_seat(other)->player);
    } else if (draw < 10) {
        dg_client_list(client);
    } else if (draw < 20) {
        dg_client_emote(client, data);
    } else if (draw < 40) {
        dg_client_lock(client, draw == 20);
    } else if (draw < 100) {
        dg_client_start(client, &room);
    } else {
        dg_client_ready(client, draw % 2);
    }
}

static void a_hostile_neighbour_is_bounded_and_costs_an_honest_room_nothing(void **state) {
    (void)state;
    /* Small enough to be used up within the test. */
    const struct rate bytes = world->options.limits.address_bytes = (struct rate){4000, 1000000};
    machine_start(world);
    struct dg_room_options long_match = any_room();
    long_match.rules.outs = 100;
    struct actor *ann = host(long_match), *bo = join(actor_seat(ann)->code);
    ann->plays = bo->plays = true;
    ann->think_ms_max = bo->think_ms_max = 3000;
    start(ann);
    struct actor **hostile = world->actors + world->actor_count;
    for (int i = 0; i < HOSTILE_ACTORS; i++) create_large_actor();
    while (world->now_ms < HOSTILE_MS) {
        for (int i = 0; i < HOSTILE_ACTORS; i++) {
            ask_at_random(hostile[i], hostile[world_draw(world, HOSTILE_ROOMS)]);
        }
        world_run(world, 1000 / world->options.limits.messages.per_second);
    }

    assert_true(ann->counts[DG_CLIENT_RESULT] > 15);
    assert_int_equal(ann->forfeits_seen, 0);
    assert_int_equal(ann->counts[DG_CLIENT_REFUSED] + bo->counts[DG_CLIENT_REFUSED], 0);
    assert_true(server_runtime(world->server)->stats.refusals[DG_RATE_LIMITED] > 1000);
    assert_in_range(ask_store(STORED_BYTES), bytes.burst / 2,
                    bytes.burst + (int64_t)bytes.per_second * HOSTILE_MS / 1000);
    /* x'82' is a result. */
    assert_in_range(
        ask_store("SELECT max(total) FROM (SELECT sum(length(bytes)) AS total FROM events"
                  " WHERE substr(bytes, 1, 1) != x'82' GROUP BY room)"),
        ROOM_BYTES, ROOM_BYTES + HOSTILE_MS / MINUTE_MS * ROOM_BYTES_A_MINUTE);
    size_t with_server = heap_bytes();
    machine_crash(world);
    assert_in_range(with_server - heap_bytes(), 1, 12 << 20);
}

/* A room keeps relays while anyone is owed one, and each that it keeps slows every later one. */
static void relays_to_ids_that_nobody_has_are_not_kept(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = host(any_room()), *bo = join(actor_seat(ann)->code);
    char data[DG_RELAY_BYTES] = "";
    memset(data, 'r', sizeof data - 1);
    bo->frozen_until_ms = world->now_ms + MINUTE_MS;
    size_t before = 0;
    for (int32_t i = 0; i < 450; i++) {
        if (i == 200) before = heap_bytes();
        assert_ok(dg_client_relay(actor_client(ann), data, i < 200 ? 0 : i));
        world_run(world, 25);
    }
    assert_int_equal(server_runtime(world->server)->stats.relays, 450);
    assert_in_range(heap_bytes(), 0, before + 32 * sizeof data);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_request_that_changes_nothing_and_a_brief_drop_store_nothing),
        TEST(a_flood_of_ready_is_bounded_and_blocks_no_start),
        TEST(coming_and_going_is_bounded_and_a_return_is_never_refused),
        TEST(members_who_take_turns_to_come_and_go_are_bounded_too),
        TEST(a_programs_room_is_slowed_once_its_address_has_caused_too_many_deliveries),
        TEST(one_turn_matches_are_bounded_and_ordinary_ones_are_not),
        TEST(an_event_that_could_not_be_read_again_is_not_stored),
        TEST(seats_that_nobody_sits_in_count_against_their_address),
        TEST(a_neighbours_fast_matches_cost_no_turn_seat_or_start),
        TEST(spectators_of_a_room_that_is_gone_use_up_no_guesses),
        TEST(a_full_address_comes_back_whole_from_one_anothers_ports),
        TEST(a_result_lost_just_before_the_room_closes_still_arrives),
        TEST(a_spectator_whose_link_was_down_at_the_close_sees_the_end),
        TEST(emotes_do_not_displace_a_notice),
        TEST(a_drain_tells_those_who_are_there_and_those_who_come),
        TEST(a_swing_that_waited_in_the_socket_through_a_stall_counts),
        TEST(a_hostile_neighbour_is_bounded_and_costs_an_honest_room_nothing),
        TEST(relays_to_ids_that_nobody_has_are_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
