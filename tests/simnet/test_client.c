/* libdinger against a scripted server: keys, redirects, gaps, and replies that the real server
 * cannot be made to give. */
#include "proto/commitment.h"
#include "proto/text.h"
#include "tests/simnet/checks.h"
#include "tests/simnet/puppet.h"

#include <enet/enet.h>
#include <math.h>
#include <stdlib.h>

static const char watch_code[] = "AA23456789";

static struct world *world;
static struct puppet *home, *other;

static int allocations;
static size_t largest_allocation;

static void *counting_malloc(size_t size) {
    allocations++;
    if (size > largest_allocation) largest_allocation = size;
    return malloc(size);
}

static int set_up(void **state) {
    (void)state;
    allocations = 0;
    enet_initialize_with_callbacks(ENET_VERSION, &(ENetCallbacks){counting_malloc, free, NULL});
    world = world_create(1);
    home = puppet_create(world, 0);
    other = puppet_create(world, 1);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    if (home) puppet_destroy(home);
    puppet_destroy(other);
    world_destroy(world);
    return 0;
}

/* A match in which player 1's turn 1 is open, as of event 10. */
static struct dg_reply joined_as(enum dg_role role) {
    struct dg_reply reply = {.type = DG_REPLY_JOINED};
    struct dg_joined *joined = &reply.as.joined;
    joined->role = (int32_t)role;
    joined->epoch = 1;
    DG_TEXT_COPY(joined->watch_code, watch_code);
    if (role == DG_ROLE_PLAYER) {
        joined->player = 1;
        DG_TEXT_COPY(joined->token, "AA0123456789abcdef0123456789abcdef");
    }
    dg_setup_default(&joined->snapshot.setup, DG_GAME_DERBY);
    joined->snapshot.match = (struct dg_match){
        .seq = 10,
        .at_ms = world->now_ms,
        .phase = DG_PHASE_PLAYING,
        .next = {.due = true, .turn = 1, .player = 1, .seed = 5, .closes_in_ms = 20000},
        .team = {1, {{.id = 1, .name = "Ann", .traits.batter_curve = 1}}},
    };
    return reply;
}

static void admit(struct puppet *puppet, enum dg_role role) {
    struct dg_reply joined = joined_as(role);
    puppet_say(puppet, &joined);
}

static struct dg_reply result_at(int64_t seq) {
    static struct dg_flight flight;
    struct dg_setup setup;
    dg_setup_default(&setup, DG_GAME_DERBY);
    struct dg_reply reply = {
        .as.event = {.type = DG_EVENT_RESULT, .seq = seq, .at_ms = world->now_ms}};
    struct dg_result *result = &reply.as.event.as.result;
    reply.type = DG_EVENT_RESULT;
    result->sim_version = DG_SIM_VERSION;
    result->turn = (int32_t)seq - 10;
    result->player = 1;
    dg_game(DG_GAME_DERBY)
        ->play(&setup, &(struct dg_traits){0}, &(union dg_input){0}, 5, &result->play, &flight);
    return reply;
}

static void say_result(int64_t seq, void (*say)(struct puppet *, const struct dg_reply *)) {
    struct dg_reply reply = result_at(seq);
    say(home, &reply);
}

static struct actor *ask_to_join(const struct dg_client_options *options) {
    struct actor *actor = actor_create(world, options);
    assert_ok(dg_client_join(actor_client(actor), watch_code));
    world_run(world, 100);
    return actor;
}

static struct actor *member(enum dg_role role) {
    struct actor *actor = ask_to_join(NULL);
    admit(home, role);
    assert_true(actor_is_joined(actor));
    return actor;
}

static void assert_refused(const struct dg_client_options *options, const char *cause) {
    char problem[DG_CLIENT_TEXT_BYTES];
    assert_null(dg_client_open(options, problem));
    assert_contains(problem, cause);
}

static void bad_options_are_refused_by_name(void **state) {
    (void)state;
    struct dg_client_options good = actor_options(world), options = good;
    assert_false(dg_client_options_default(&options, DG_ABI_VERSION + 1));
    assert_true(options.seeded);

#define ASSERT_REFUSED(field, value, cause)                                                        \
    options = good, options.field = (value), assert_refused(&options, cause)
    ASSERT_REFUSED(server, "127.0.0.1:70000", "server: the port");
    ASSERT_REFUSED(server, "[::1]:7420", "IPv4");
    ASSERT_REFUSED(server, "192.0.2.1", "allow_unpinned");
    ASSERT_REFUSED(pins, "abc", "pins: key 1");
    ASSERT_REFUSED(source_address, "here", "source_address");
    ASSERT_REFUSED(drop_share, NAN, "drop_share");
    ASSERT_REFUSED(connect_timeout_ms, 0, "connect_timeout_ms");
    ASSERT_REFUSED(name, "01234567890123456789012345678901234567890123456789012345678901234",
                   "name: is longer than 64");
    options = good;
    options.server = "192.0.2.1";
    options.allow_unpinned = true;
    assert_non_null(actor_create(world, &options));
}

static void a_bad_request_is_refused_by_its_own_call(void **state) {
    (void)state;
    struct actor *actor = actor_create(world, NULL);
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.rules.seats = DG_SEATS_MAX + 1;
    assert_int_equal(dg_client_create_room(actor_client(actor), &room), DG_BAD_MESSAGE);
    assert_contains(dg_client_problem(actor->client), "seats");
    assert_int_equal(dg_client_quick_join(actor->client, 99, NULL, NULL), DG_BAD_MESSAGE);
    assert_int_equal(dg_client_ready(actor->client, true), DG_NOT_JOINED);

    struct dg_client *client = actor_client(member(DG_ROLE_PLAYER));
    assert_int_equal(dg_client_join(client, watch_code), DG_ALREADY_JOINED);
    assert_int_equal(dg_client_swing(client, &(struct dg_swing){.aim = NAN}, NULL), DG_BAD_MESSAGE);
    assert_contains(dg_client_problem(client), "aim");
    assert_int_equal(dg_client_throw(client, &(struct dg_swipe){0}, NULL), DG_WRONG_GAME);
    assert_ok(dg_client_swing(client, &(struct dg_swing){0}, NULL));
    assert_int_equal(dg_client_swing(client, &(struct dg_swing){0}, NULL), DG_NOT_YOUR_TURN);
    world_run(world, 100);
    assert_int_equal(home->counts[DG_REQUEST_INPUT], 1);
}

static void only_a_pinned_key_is_told_the_code(void **state) {
    (void)state;
    char right[DG_KEY_TEXT_BYTES], wrong[DG_KEY_TEXT_BYTES], both[3 * DG_KEY_TEXT_BYTES];
    dg_key_format(home->key.public_key, right);
    dg_key_format(other->key.public_key, wrong);
    struct dg_client_options options = actor_options(world);
    options.pins = wrong;
    struct actor *wary = ask_to_join(&options);
    assert_closed_with(wary, DG_BAD_KEY);
    assert_contains(wary->last[DG_CLIENT_CLOSED].as.error.message, right);
    assert_int_equal(home->counts[DG_REQUEST_JOIN], 0);

    snprintf(both, sizeof both, " %s,\r\n%s\n", wrong, right);
    options.pins = both;
    ask_to_join(&options);
    assert_int_equal(home->counts[DG_REQUEST_JOIN], 1);
    options.json = true;
    assert_refused(&options, "cleartext");
}

static void an_unpinned_client_keeps_to_the_first_key(void **state) {
    (void)state;
    char expected[DG_KEY_TEXT_BYTES], seen[DG_CLIENT_KEY_TEXT_BYTES];
    struct actor *actor = member(DG_ROLE_PLAYER);
    dg_key_format(home->key.public_key, expected);
    assert_true(dg_client_server_key(actor->client, seen));
    assert_string_equal(seen, expected);

    dg_key_generate(&home->key);
    puppet_hang_up(home, DG_RESET);
    assert_closed_with(actor, DG_BAD_KEY);
    assert_int_equal(home->counts[DG_REQUEST_RESUME], 0);
}

static void redirect(struct puppet *from, struct dg_node_address to) {
    puppet_say(from, &(struct dg_reply){.type = DG_REPLY_REDIRECT, .as.redirect = to});
    world_run(world, 100);
}

static void a_redirect_is_followed_and_remembered(void **state) {
    (void)state;
    char pin[DG_KEY_TEXT_BYTES];
    dg_key_format(home->key.public_key, pin);
    struct dg_client_options options = actor_options(world);
    options.pins = pin;
    struct actor *actor = actor_create(world, &options);
    assert_ok(dg_client_quick_join(actor_client(actor), DG_GAME_DERBY, NULL, NULL));
    world_run(world, 100);
    assert_false(home->last.as.quick_join.stay);
    redirect(home, puppet_address(other));
    assert_true(other->last.as.quick_join.stay);
    assert_string_equal(other->last.as.quick_join.applicant.request,
                        home->last.as.quick_join.applicant.request);

    admit(other, DG_ROLE_PLAYER);
    puppet_hang_up(other, DG_TIMED_OUT);
    assert_within(world, 1000, other->counts[DG_REQUEST_RESUME] == 1);
    assert_int_equal(other->last.as.resume.position.seq, 10);
    assert_int_equal(home->call_count, 1);
}

static void a_player_asks_the_first_server_when_its_node_is_gone(void **state) {
    (void)state;
    struct actor *actor = ask_to_join(NULL);
    redirect(home, puppet_address(other));
    admit(other, DG_ROLE_PLAYER);
    puppet_hang_up(other, DG_SHUTTING_DOWN);
    world->stations[other->station].receive = NULL;
    assert_within(world, 5000, home->counts[DG_REQUEST_RESUME] == 1);

    struct puppet *moved = puppet_create(world, 2);
    redirect(home, puppet_address(moved));
    admit(moved, DG_ROLE_PLAYER);
    assert_true(actor_is_joined(actor));
    puppet_destroy(moved);
}

static void a_redirect_vouches_for_one_key(void **state) {
    (void)state;
    struct actor *actor = ask_to_join(NULL);
    struct dg_node_address to = puppet_address(other);
    to.key[0] ^= 1;
    redirect(home, to);
    assert_closed_with(actor, DG_BAD_KEY);
    assert_int_equal(other->counts[DG_REQUEST_JOIN], 0);
}

static void redirects_in_a_ring_end(void **state) {
    (void)state;
    struct actor *actor = ask_to_join(NULL);
    for (int hop = 0; hop < 5; hop++) redirect(home, puppet_address(home));
    assert_closed_with(actor, DG_ROOM_UNAVAILABLE);
    assert_int_equal(dg_client_stats(actor->client)->redirects, 4);
}

/* The room's node restarts, while the spectator's own node and link live on. */
static void a_spectator_follows_a_new_epoch_on_the_same_link(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    struct dg_resumed resumed = {.epoch = 2, .seq = 10, .at_ms = world->now_ms};
    puppet_say(home, &(struct dg_reply){.type = DG_REPLY_RESUMED, .as.resumed = resumed});
    say_result(11, puppet_say);
    puppet_hang_up(home, DG_TIMED_OUT);
    assert_within(world, 1000, home->counts[DG_REQUEST_JOIN] == 2);
    assert_int_equal(home->last.as.join.position.epoch, 2);
    assert_int_equal(home->last.as.join.position.seq, 11);
    assert_int_equal(actor->counts[DG_CLIENT_RESUMED], 0);
}

static void events_lost_to_a_power_cut_are_not_asked_for(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    say_result(11, puppet_say);
    struct dg_reply joined = joined_as(DG_ROLE_SPECTATOR);
    joined.as.joined.epoch = 2;
    puppet_say(home, &joined);
    world_run(world, 3000);
    assert_int_equal(actor_match(actor)->seq, 10);
    assert_int_equal(home->counts[DG_REQUEST_SYNC], 0);
}

static void a_spectator_moves_when_its_node_dies(void **state) {
    (void)state;
    struct actor *actor = ask_to_join(NULL);
    struct dg_reply joined = joined_as(DG_ROLE_SPECTATOR);
    joined.as.joined.node_count = 1;
    joined.as.joined.nodes[0] = puppet_address(other);
    puppet_say(home, &joined);
    say_result(11, puppet_say);
    puppet_destroy(home);
    home = NULL;

    assert_within(world, 13500, other->counts[DG_REQUEST_JOIN] == 1);
    assert_string_equal(other->last.as.join.code, watch_code);
    assert_int_equal(other->last.as.join.position.seq, 11);
    puppet_say(other, &(struct dg_reply){.type = DG_REPLY_RESUMED, .as.resumed = {1, 11, 0}});
    assert_true(actor_is_joined(actor));
}

static void a_gap_costs_one_sync(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    say_result(12, puppet_say_unreliably);
    say_result(13, puppet_say_unreliably);
    assert_int_equal(actor->counts[DG_CLIENT_RESULT], 0);
    assert_int_equal(home->last.as.sync_seq, 10);

    for (int64_t seq = 11; seq <= 13; seq++) say_result(seq, puppet_say);
    say_result(13, puppet_say_unreliably);
    puppet_say(home, &(struct dg_reply){.type = DG_REPLY_MARK, .as.mark_seq = 13});
    world_run(world, 10000);
    assert_int_equal(actor->counts[DG_CLIENT_RESULT], 3);
    assert_int_equal(dg_client_stats(actor->client)->duplicates, 1);
    assert_int_equal(home->counts[DG_REQUEST_SYNC], 1);
}

static void events_sent_again_before_a_dismissal_are_handed_on(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    say_result(11, puppet_say_unreliably);
    say_result(13, puppet_say_unreliably);
    for (int64_t seq = 11; seq <= 13; seq++) say_result(seq, puppet_say);
    puppet_say(home, &(struct dg_reply){.type = DG_REPLY_ERROR, .as.error.code = DG_ROOM_CLOSED});
    assert_closed_with(actor, DG_ROOM_CLOSED);
    assert_int_equal(actor->counts[DG_CLIENT_RESULT], 3);
}

static void a_result_that_overtakes_joined_is_fetched_again(void **state) {
    (void)state;
    struct actor *actor = ask_to_join(NULL);
    say_result(11, puppet_say_unreliably);
    admit(home, DG_ROLE_SPECTATOR);
    assert_int_equal(actor->counts[DG_CLIENT_RESULT], 0);
    assert_int_equal(home->counts[DG_REQUEST_SYNC], 1);
}

static void a_newer_servers_messages_are_counted_and_skipped(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    uint8_t bytes[DG_REPLY_BYTES_MAX];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    struct dg_reply reply = result_at(11);
    dg_reply_write(&reply, DG_DIALECT_BINARY, &out);
    bytes[0] = 200;
    puppet_say_bytes(home, bytes, out.length);
    puppet_say_bytes(home, (const uint8_t[]){100, 1, 2}, 3);
    say_result(12, puppet_say);
    assert_int_equal(actor->counts[DG_CLIENT_RESULT], 1);
    assert_int_equal(actor_match(actor)->seq, 12);

    puppet_say_bytes(home, bytes, 0);
    assert_closed_with(actor, DG_BAD_MESSAGE);
}

static void assert_draws_the_compact_path(struct actor *actor, const struct dg_play *sent) {
    assert_true(actor->last[DG_CLIENT_RESULT].desynced);
    assert_int_equal(dg_client_stats(actor->client)->desyncs, 1);
    assert_int_equal(dg_client_picture(actor->client), DG_PICTURE_COMPACT);
    struct dg_vec3 drawn, expected;
    assert_true(dg_client_ball_at(actor->client, 2, &drawn));
    assert_true(dg_path_position(&sent->path, 2, &expected));
    assert_float_equal(drawn.y, expected.y, 1e-4);
    assert_float_equal(drawn.z, expected.z, 1e-4);
}

static void another_simulation_version_is_drawn_from_its_path(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    struct dg_reply reply = result_at(11);
    reply.as.event.as.result.sim_version++;
    puppet_say(home, &reply);
    assert_draws_the_compact_path(actor, &reply.as.event.as.result.play);
}

static void assert_has_verdict(const struct actor *actor, const struct dg_play *sent) {
    const struct dg_play *shown = dg_client_play(actor->client);
    assert_int_equal(shown->detail.hit.home_run, sent->detail.hit.home_run);
    assert_int_equal(shown->detail.hit.fair, sent->detail.hit.fair);
    assert_float_equal(shown->detail.hit.distance_ft, sent->detail.hit.distance_ft, 0.01);
    assert_int_equal(shown->score, sent->score);
}

static void a_spectator_that_disagrees_is_overwritten(void **state) {
    (void)state;
    struct actor *actor = ask_to_join(NULL);
    struct dg_reply joined = joined_as(DG_ROLE_SPECTATOR), reply = result_at(11);
    struct dg_setup *gale = &joined.as.joined.snapshot.setup;
    gale->place.park.wind_mph = 40;
    gale->place.park.wind_toward_deg = 100;
    gale->place.park.gravity_scale = 1.5;
    struct dg_play *sent = &reply.as.event.as.result.play, local;
    static struct dg_flight flight;
    dg_game(DG_GAME_DERBY)
        ->play(gale, &(struct dg_traits){0}, &(union dg_input){0}, 5, &local, &flight);
    assert_true(sent->detail.hit.home_run && sent->detail.hit.fair && sent->score > 0);
    assert_false(local.detail.hit.home_run || local.score > 0);
    assert_true(local.detail.hit.distance_ft < sent->detail.hit.distance_ft - 10);

    puppet_say(home, &joined);
    puppet_say(home, &reply);
    assert_has_verdict(actor, sent);
    assert_draws_the_compact_path(actor, sent);
}

/* As under `judge: client`, where the verdict need not follow from the flight. */
static void the_verdict_is_overwritten_even_when_the_flight_agrees(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    struct dg_reply reply = result_at(11);
    struct dg_play *sent = &reply.as.event.as.result.play;
    assert_true(sent->detail.hit.home_run && sent->detail.hit.fair);
    sent->detail.hit.home_run = sent->detail.hit.fair = false;
    sent->detail.hit.distance_ft = 12;
    sent->score = 3;
    puppet_say(home, &reply);
    assert_has_verdict(actor, sent);
    assert_int_equal(dg_client_picture(actor->client), DG_PICTURE_SIMULATED);
    assert_int_equal(dg_client_stats(actor->client)->desyncs, 0);
}

static void a_seed_that_was_not_promised_is_noticed(void **state) {
    (void)state;
    static const struct {
        bool sealed, has_seed;
        uint64_t promised;
        bool is_wrong;
    } turns[] = {{true, true, 5, false}, {true, true, 6, true},   {true, false, 5, true},
                 {false, true, 6, true}, {false, true, 5, false}, {false, false, 5, false}};
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    for (int32_t i = 0; i <= (int32_t)DG_COUNT_OF(turns); i++) {
        struct dg_reply reply = result_at(11 + i);
        struct dg_result *result = &reply.as.event.as.result;
        result->seed = 5;
        result->has_seed = i == 0 || turns[i - 1].has_seed;
        if (i < (int32_t)DG_COUNT_OF(turns)) {
            uint64_t seed =
                turns[i].sealed ? dg_seed_commitment(turns[i].promised) : turns[i].promised;
            result->next = (struct dg_next){true, i + 2, 1, seed, 0, 20000, turns[i].sealed};
        }
        puppet_say(home, &reply);
        assert_int_equal(actor->last[DG_CLIENT_RESULT].wrong_seed, i > 0 && turns[i - 1].is_wrong);
    }
    assert_int_equal(dg_client_stats(actor->client)->wrong_seeds, 3);
}

static void refuse_input(enum dg_error code) {
    struct dg_refusal refusal = {.code = (int32_t)code, .request = DG_REQUEST_INPUT, .turn = 1};
    puppet_say(home, &(struct dg_reply){.type = DG_REPLY_ERROR, .as.error = refusal});
}

static void an_input_is_repeated_if_early_and_withdrawn_if_refused(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_PLAYER);
    assert_ok(dg_client_swing(actor_client(actor), &(struct dg_swing){0}, NULL));
    refuse_input(DG_TOO_EARLY);
    assert_within(world, 200, home->counts[DG_REQUEST_INPUT] == 2);
    assert_int_equal(actor->counts[DG_CLIENT_REFUSED], 0);
    assert_int_equal(actor->counts[DG_CLIENT_PREDICTED], 1);
    assert_int_equal(dg_client_picture(actor->client), DG_PICTURE_PREDICTED);

    refuse_input(DG_NOT_YOUR_TURN);
    assert_int_equal(actor->last[DG_CLIENT_REFUSED].as.error.turn, 1);
    assert_int_equal(dg_client_picture(actor->client), DG_PICTURE_NONE);
}

static void a_silent_server_is_noticed_when_an_answer_is_due(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_PLAYER);
    actor->mute = true;
    assert_ok(actor_play(actor));
    assert_within(world, 4100, actor->counts[DG_CLIENT_RECONNECTING] == 1);
    assert_int_equal(dg_client_ready(actor_client(actor), true), DG_UNREACHABLE);

    world_run(world, 179000);
    assert_int_equal(actor->counts[DG_CLIENT_CLOSED], 0);
    assert_in_range(actor->counts[DG_CLIENT_CONNECTING], 15, 40);
    assert_closed_with(actor, DG_UNREACHABLE);
}

static void a_game_that_stops_polling_does_not_time_out(void **state) {
    (void)state;
    struct actor *actor = actor_create(world, NULL);
    assert_ok(dg_client_join(actor_client(actor), watch_code));
    actor->frozen_until_ms = 15000;
    assert_within(world, 16000, home->counts[DG_REQUEST_JOIN] == 1);
}

enum { FRAGMENTED_BYTES = 60000 };
static uint32_t fragment_count;
static uint16_t fragment_number = 100;

/* Keeps the header of the server's datagram, and rewrites its first command. */
static bool turn_into_fragment(struct world *from, struct letter *letter) {
    (void)from;
    if (letter->is_upward || letter->length < 100) return false;
    ENetProtocolSendFragment fragment = {
        .header = {ENET_PROTOCOL_COMMAND_SEND_FRAGMENT | ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE, 0,
                   htons(fragment_number)},
        .startSequenceNumber = htons(fragment_number),
        .dataLength = htons(1), /* ENet 1.3.18 rejects an empty fragment. */
        .fragmentCount = htonl(fragment_count),
        .totalLength = htonl(FRAGMENTED_BYTES),
    };
    memcpy(letter->bytes + sizeof(ENetProtocolHeader), &fragment, sizeof fragment);
    letter->length = sizeof(ENetProtocolHeader) + sizeof fragment + 1;
    return false;
}

static void a_server_cannot_make_the_client_hoard_memory(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    world->loses = turn_into_fragment;
    for (int is_huge = 0; is_huge <= 1; is_huge++) {
        fragment_count = is_huge ? FRAGMENTED_BYTES : 2; /* ENet 1.3.18 allows no more. */
        largest_allocation = 0;
        fragment_number++;
        say_result(11, puppet_say);
        /* The modest fragment shows that this forgery gets as far as ENet's allocator. */
        assert_int_equal(largest_allocation == FRAGMENTED_BYTES, !is_huge);
        assert_true(largest_allocation <= FRAGMENTED_BYTES);
    }
    assert_true(actor_is_joined(actor));
}

static void an_idle_client_allocates_and_sends_next_to_nothing(void **state) {
    (void)state;
    struct actor *actor = member(DG_ROLE_SPECTATOR);
    say_result(11, puppet_say);
    assert_true(allocations > 0);
    allocations = actor->datagrams_sent = 0;
    for (int frame = 0; frame < 500; frame++) {
        actor_client(actor);
        world_run(world, 16);
    }
    assert_int_equal(allocations, 0);
    assert_int_equal(actor->datagrams_sent, 0);
    world_run(world, 83000);
    assert_int_equal(actor->datagrams_sent, 10);
    assert_int_equal(actor->counts[DG_CLIENT_RECONNECTING], 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(bad_options_are_refused_by_name),
        TEST(a_bad_request_is_refused_by_its_own_call),
        TEST(only_a_pinned_key_is_told_the_code),
        TEST(an_unpinned_client_keeps_to_the_first_key),
        TEST(a_redirect_is_followed_and_remembered),
        TEST(a_player_asks_the_first_server_when_its_node_is_gone),
        TEST(a_redirect_vouches_for_one_key),
        TEST(redirects_in_a_ring_end),
        TEST(a_spectator_follows_a_new_epoch_on_the_same_link),
        TEST(events_lost_to_a_power_cut_are_not_asked_for),
        TEST(a_spectator_moves_when_its_node_dies),
        TEST(a_gap_costs_one_sync),
        TEST(events_sent_again_before_a_dismissal_are_handed_on),
        TEST(a_result_that_overtakes_joined_is_fetched_again),
        TEST(a_newer_servers_messages_are_counted_and_skipped),
        TEST(another_simulation_version_is_drawn_from_its_path),
        TEST(a_spectator_that_disagrees_is_overwritten),
        TEST(the_verdict_is_overwritten_even_when_the_flight_agrees),
        TEST(an_input_is_repeated_if_early_and_withdrawn_if_refused),
        TEST(a_seed_that_was_not_promised_is_noticed),
        TEST(a_silent_server_is_noticed_when_an_answer_is_due),
        TEST(a_game_that_stops_polling_does_not_time_out),
        TEST(a_server_cannot_make_the_client_hoard_memory),
        TEST(an_idle_client_allocates_and_sends_next_to_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
