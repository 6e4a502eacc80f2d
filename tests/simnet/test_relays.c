/* Live messages: who gets them, what they may cost, and what they may never cost. */
#include "proto/channel.h"
#include "tests/simnet/checks.h"

#include <stdlib.h>

enum { FRAME_MS = 33, FRAMES = 300, TEAM = 4 };

static struct world *world;
static int32_t frame; /* What each relay carries. */
/* By receiver, and then by sender. */
static int32_t newest[WORLD_ACTORS_MAX][DG_SEATS_MAX + 1];
static int32_t went_back;

static int set_up(void **state) {
    (void)state;
    world = world_create(1);
    world->behind_nat = true;
    frame = went_back = 0;
    memset(newest, 0, sizeof newest);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    bool failed = world->failure.text[0];
    if (failed) print_error("%s\n", world->failure.text);
    world_destroy(world);
    return failed;
}

static void note_relay(struct actor *actor, const struct dg_client_event *event) {
    if (event->type != DG_CLIENT_RELAY) return;
    int32_t *last = &newest[actor->index][event->as.relay.player];
    int32_t carried = (int32_t)strtol(event->as.relay.data, NULL, 10);
    went_back += carried <= *last;
    *last = carried;
}

/* Makes a room if `code` is NULL. */
static struct actor *enter_as(struct dg_client_options options, const char *code) {
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.rules.seats = DG_SEATS_MAX;
    room.rules.outs = 100;
    room.rules.turns_max = 1000;
    room.rules.show_ms = 300;
    struct actor *actor = actor_create(world, &options);
    actor->on_event = note_relay;
    assert_ok(code ? dg_client_join(actor_client(actor), code)
                   : dg_client_create_room(actor_client(actor), &room));
    assert_within(world, 2000, actor_is_joined(actor));
    return actor;
}

static struct dg_client_options plain_options(void) {
    struct dg_client_options options = actor_options(world);
    options.resimulate = false;
    return options;
}

static struct actor *enter(const char *code) {
    return enter_as(plain_options(), code);
}

static struct actor *listen_to(const struct actor *host) {
    struct dg_client_options options = plain_options();
    options.relays = true;
    return enter_as(options, actor_seat(host)->watch_code);
}

static struct actor *gather(int32_t players) {
    struct actor *host = enter(NULL);
    for (int32_t i = 1; i < players; i++) enter(actor_seat(host)->code);
    return host;
}

static void relay(struct actor *actor, int32_t to) {
    char data[16];
    snprintf(data, sizeof data, "%d", frame);
    assert_ok(dg_client_relay(actor_client(actor), data, to));
}

/* The first `senders` actors each send one in every frame. */
static void run_frames(int32_t senders, int32_t frames) {
    for (int32_t i = 0; i < frames; i++) {
        frame++;
        for (int32_t sender = 0; sender < senders; sender++) relay(world->actors[sender], 0);
        world_run(world, FRAME_MS);
    }
}

static int32_t relays_of(const struct actor *actor) {
    return actor->counts[DG_CLIENT_RELAY];
}

static const struct server_stats *stats(void) {
    return &server_runtime(world->server)->stats;
}

static void all_arrive_in_every_dialect_and_transport_and_use_up_nothing_else(void **state) {
    (void)state;
    world->options.limits.messages = world->options.limits.address_messages = (struct rate){1, 3};
    machine_start(world);
    struct actor *ann = enter(NULL);
    for (int32_t i = 1; i < DG_SEATS_MAX; i++) {
        struct dg_client_options options = plain_options();
        options.json = options.allow_unpinned = i < 3;
        options.transport = i % 2 ? DG_TRANSPORT_UDP : DG_TRANSPORT_WEBSOCKET;
        enter_as(options, actor_seat(ann)->code);
    }
    struct actor *fan = listen_to(ann), *quiet = enter(actor_seat(ann)->watch_code);
    uint64_t events = stats()->events;
    run_frames(DG_SEATS_MAX, FRAMES);
    assert_int_equal(stats()->events, events);
    assert_ok(dg_client_start(actor_client(ann), NULL));
    assert_within(world, 200, ann->counts[DG_CLIENT_STARTED] == 1);
    for (int32_t i = 0; i < DG_SEATS_MAX; i++) {
        assert_int_equal(relays_of(world->actors[i]), (DG_SEATS_MAX - 1) * FRAMES);
        assert_int_equal(world->actors[i]->counts[DG_CLIENT_REFUSED], 0);
    }
    assert_int_equal(relays_of(fan), DG_SEATS_MAX * FRAMES);
    assert_int_equal(relays_of(quiet) + relays_of(enter(actor_seat(ann)->watch_code)), 0);
    assert_int_equal(dg_client_relay(actor_client(fan), "1", 0), DG_NOT_PLAYER);
}

static void one_for_a_player_reaches_nobody_else(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = gather(3), *bo = world->actors[1], *fan = listen_to(ann);
    char data[DG_RELAY_BYTES + 1] = "";
    memset(data, '7', DG_RELAY_BYTES);
    assert_int_equal(dg_client_relay(actor_client(ann), data, 2), DG_BAD_MESSAGE);
    bo->on_event = NULL;
    assert_ok(dg_client_relay(actor_client(ann), data + 1, 2));
    relay(ann, 99);
    world_run(world, 500);
    const struct dg_relay *got = &bo->last[DG_CLIENT_RELAY].as.relay;
    assert_true(got->player == 1 && got->to == 2);
    assert_string_equal(got->data, data + 1);
    assert_int_equal(relays_of(bo), 1);
    assert_int_equal(relays_of(ann) + relays_of(world->actors[2]) + relays_of(fan), 0);
}

static void a_spectator_still_listens_after_a_restart(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = enter(NULL), *fan = listen_to(ann);
    run_frames(1, 1);
    machine_crash(world);
    machine_start(world);
    /* Sending must not put off the keep-alive that finds the restart. */
    while (!ann->counts[DG_CLIENT_RECONNECTING] && frame < 2 * FRAMES) run_frames(1, 1);
    assert_within(world, 5000, ann->counts[DG_CLIENT_RESUMED] && fan->counts[DG_CLIENT_RESUMED]);
    run_frames(1, 1);
    assert_within(world, 200, newest[fan->index][1] == frame);
}

static void a_lost_one_is_not_repeated_and_a_copy_is_not_taken(void **state) {
    (void)state;
    machine_start(world);
    struct actor *bo = enter(actor_seat(enter(NULL))->code);
    world->weather = (struct weather){20, 30, 10, 60};
    run_frames(1, FRAMES);
    world_run(world, 5000);
    assert_in_range(stats()->relays, FRAMES / 2, FRAMES * 9 / 10);
    assert_in_range(relays_of(bo), FRAMES / 3, stats()->relays * 9 / 10);
    assert_int_equal(went_back + bo->counts[DG_CLIENT_RECONNECTING], 0);
}

/* Alters or loses some of the datagrams that carry a relay, and no others. */
static bool spoil(struct world *spoiled, struct letter *letter) {
    bool is_loose = !memcmp(letter->bytes, DG_UNRELIABLE_PREFIX, DG_UNRELIABLE_PREFIX_BYTES);
    /* With no time in its header, the third byte is a command, and 9 is ENet's unsequenced. */
    bool is_unsequenced = !(letter->bytes[0] & 0xc0) && (letter->bytes[2] & 0x0f) == 9;
    bool is_relay =
        letter->is_upward ? is_unsequenced : is_loose && !memcmp(letter->bytes + 2, "\0\0\0", 4);
    if (is_relay && world_chance(spoiled, 20)) letter->bytes[letter->length - 1] ^= 1;
    return is_relay && world_chance(spoiled, 20);
}

static int32_t result_delay_ms_max;

static void time_results(struct actor *actor, const struct dg_client_event *event) {
    int64_t delay_ms = machine_wake(actor->world) - event->as.room.at_ms;
    if (event->type == DG_CLIENT_RESULT && delay_ms > result_delay_ms_max)
        result_delay_ms_max = (int32_t)delay_ms;
}

static void no_result_is_delayed_or_displaced(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = gather(TEAM);
    world->weather = (struct weather){.delay_ms = 10, .jitter_ms = 60};
    world->loses = spoil;
    for (int32_t i = 0; i < TEAM; i++) {
        world->actors[i]->plays = true;
        world->actors[i]->on_event = time_results;
    }
    assert_ok(dg_client_start(actor_client(ann), NULL));
    run_frames(TEAM, 2 * FRAMES);
    assert_true(ann->counts[DG_CLIENT_RESULT] > 30);
    assert_in_range(relays_of(ann), FRAMES, 4 * FRAMES);
    assert_in_range(result_delay_ms_max, 10, 10 + 60);
    for (int32_t i = 0; i < TEAM; i++) {
        const struct dg_client_stats *figures = dg_client_stats(world->actors[i]->client);
        assert_int_equal(figures->syncs + figures->reconnects, 0);
    }
}

static void a_game_that_stops_polling_gets_only_the_newest(void **state) {
    (void)state;
    machine_start(world);
    struct actor *bo = enter(actor_seat(gather(TEAM - 1))->code);
    bo->frozen_until_ms = world->now_ms + 12000;
    run_frames(TEAM - 1, FRAMES);
    /* Two of each frame's three copies for a sender go to the other senders. */
    assert_in_range(stats()->relay_deliveries - (uint64_t)FRAMES * 3 * 2, 1, 128);
    assert_within(world, 4000, newest[bo->index][1] == frame);
    world_run(world, 1000);
    for (int32_t sender = 1; sender < TEAM; sender++)
        assert_int_equal(newest[bo->index][sender], frame);
    /* The newest of those that its socket held, and then the newest of all. */
    assert_int_equal(relays_of(bo), 2 * (TEAM - 1));
    assert_int_equal(bo->counts[DG_CLIENT_RECONNECTING], 0);
}

static void a_larger_audience_gets_fewer_each_and_all_get_the_last(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = gather(TEAM);
    while (world->actor_count < WORLD_ACTORS_MAX) listen_to(ann);
    run_frames(TEAM, FRAMES);
    world_run(world, 1000);
    int32_t total = 0, each = 2000 * 10 / (WORLD_ACTORS_MAX - TEAM);
    for (int32_t i = TEAM; i < WORLD_ACTORS_MAX; i++) {
        total += relays_of(world->actors[i]);
        assert_in_range(relays_of(world->actors[i]), each * 9 / 10, each * 11 / 10);
        for (int32_t sender = 1; sender <= TEAM; sender++)
            assert_int_equal(newest[i][sender], frame);
    }
    assert_true(total <= 2000 * 11);
    assert_int_equal(relays_of(ann), (TEAM - 1) * FRAMES);
}

static void the_audiences_of_all_rooms_share_one_limit(void **state) {
    (void)state;
    world->options.limits.audience_relays = (struct rate){100, 10};
    machine_start(world);
    for (int32_t i = 0; i < 10; i++) enter(NULL);
    for (int32_t i = 0; i < 30; i++) listen_to(world->actors[i % 10]);
    run_frames(10, FRAMES);
    assert_in_range(stats()->relay_deliveries, 900, 1010);
}

static void a_busy_address_is_held_to_its_limit_and_a_neighbour_keeps_its_share(void **state) {
    (void)state;
    world->options.limits.address_relays = (struct rate){3000, 3000};
    machine_start(world);
    struct actor *bo = enter(actor_seat(enter(NULL))->code), *loud = gather(DG_SEATS_MAX);
    for (int32_t i = 0; i < 20; i++) listen_to(loud);
    run_frames(2 + DG_SEATS_MAX, FRAMES);
    world_run(world, 100);
    assert_int_equal(relays_of(bo), FRAMES);
    assert_in_range(stats()->relay_deliveries, 3000 * 8, 3000 * 12);
    assert_in_range(loud->counts[DG_CLIENT_REFUSED] + world->actors[17]->counts[DG_CLIENT_REFUSED],
                    1, 4);
}

static void too_many_are_dropped_with_one_refusal_and_the_seat_is_kept(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = enter(NULL);
    for (int32_t i = 0; i < 400; i++) {
        relay(ann, 0);
        world_run(world, 10);
    }
    assert_in_range(stats()->relays, 4 * 40, 4 * 40 + 60);
    assert_int_equal(ann->counts[DG_CLIENT_REFUSED], 1);
    assert_int_equal(ann->last[DG_CLIENT_REFUSED].as.error.code, DG_RATE_LIMITED);
    assert_true(actor_is_joined(ann));
}

static void an_overloaded_server_sends_players_one_a_second_and_spectators_none(void **state) {
    (void)state;
    machine_start(world);
    struct actor *ann = enter(NULL), *bo = enter(actor_seat(ann)->code), *fan = listen_to(ann);
    server_set_overloaded(machine_server(world), true);
    run_frames(1, FRAMES);
    assert_in_range(relays_of(bo), 9, 10);
    assert_int_equal(relays_of(fan), 0);
    server_set_overloaded(machine_server(world), false);
    assert_within(world, 1100, newest[bo->index][1] == frame && newest[fan->index][1] == frame);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(all_arrive_in_every_dialect_and_transport_and_use_up_nothing_else),
        TEST(one_for_a_player_reaches_nobody_else),
        TEST(a_spectator_still_listens_after_a_restart),
        TEST(a_lost_one_is_not_repeated_and_a_copy_is_not_taken),
        TEST(no_result_is_delayed_or_displaced),
        TEST(a_game_that_stops_polling_gets_only_the_newest),
        TEST(a_larger_audience_gets_fewer_each_and_all_get_the_last),
        TEST(the_audiences_of_all_rooms_share_one_limit),
        TEST(a_busy_address_is_held_to_its_limit_and_a_neighbour_keeps_its_share),
        TEST(an_overloaded_server_sends_players_one_a_second_and_spectators_none),
        TEST(too_many_are_dropped_with_one_refusal_and_the_seat_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
