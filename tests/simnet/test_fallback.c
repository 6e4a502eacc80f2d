/* Which transport libdinger takes, and when it changes. */
#include "client-stub/lib/route.h"
#include "proto/text.h"
#include "tests/simnet/checks.h"

static struct world *world;

static int set_up(void **state) {
    (void)state;
    world = world_create(1);
    machine_start(world);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    world_destroy(world);
    return 0;
}

static struct actor *cast(int32_t transport, const char *websocket_url) {
    struct dg_client_options options = actor_options(world);
    options.transport = transport;
    options.websocket_url = websocket_url;
    struct actor *actor = actor_create(world, &options);
    assert_ok(dg_client_create_room(actor_client(actor), NULL));
    return actor;
}

static bool is_on(const struct actor *actor, int32_t transport) {
    return actor_is_joined(actor) && dg_client_transport(actor->client) == transport;
}

static struct actor *fall_back(void) {
    struct actor *actor = cast(DG_TRANSPORT_AUTO, NULL);
    actor->blocks_udp = true;
    assert_within(world, 2300, is_on(actor, DG_TRANSPORT_WEBSOCKET));
    return actor;
}

static void udp_is_taken_where_it_works(void **state) {
    (void)state;
    struct actor *actor = cast(DG_TRANSPORT_AUTO, NULL);
    assert_int_equal(dg_client_transport(actor->client), DG_TRANSPORT_AUTO);
    assert_within(world, 200, is_on(actor, DG_TRANSPORT_UDP));
    world_run(world, 60000);
    assert_int_equal(world->streams_made, 0);
}

static void it_falls_back_after_two_seconds_and_stays_connected(void **state) {
    (void)state;
    struct actor *actor = fall_back();
    assert_true(world->now_ms >= 2000);
    world_run(world, 120000);
    assert_int_equal(actor->counts[DG_CLIENT_CONNECTING], 2);
    assert_in_range(dg_client_stats(actor->client)->round_trip_ms, 20, 40);
}

static void a_path_that_goes_dark_is_not_tried_first(void **state) {
    (void)state;
    struct actor *actor = cast(DG_TRANSPORT_AUTO, NULL);
    assert_within(world, 200, is_on(actor, DG_TRANSPORT_UDP));
    actor->blocks_udp = true;
    assert_ok(dg_client_start(actor_client(actor), NULL));
    assert_within(world, 4500, is_on(actor, DG_TRANSPORT_WEBSOCKET));
    assert_int_equal(actor->counts[DG_CLIENT_CONNECTING], 2);
    assert_int_equal(actor->counts[DG_CLIENT_RESUMED], 1);
}

static void a_dark_websocket_is_noticed_like_udp(void **state) {
    (void)state;
    struct actor *actor = cast(DG_TRANSPORT_WEBSOCKET, NULL);
    assert_within(world, 200, actor_is_joined(actor));
    actor->deaf = actor->mute = true;
    assert_ok(dg_client_start(actor_client(actor), NULL));
    assert_within(world, 4600, actor->counts[DG_CLIENT_RECONNECTING] == 1);
    actor->deaf = actor->mute = false;
    assert_within(world, 1000, actor_is_joined(actor));
    assert_int_equal(actor->datagrams_sent, 0);
}

static void a_game_may_pause_for_fifteen_seconds(void **state) {
    (void)state;
    struct actor *actor = fall_back();
    for (int32_t lead_ms = 0; lead_ms < 10000; lead_ms += 1000) {
        world_run(world, lead_ms);
        actor->frozen_until_ms = world->now_ms + 15000;
        world_run(world, 15100);
    }
    assert_int_equal(actor->counts[DG_CLIENT_RECONNECTING], 0);
}

static void a_reconnection_begins_with_the_path_that_worked(void **state) {
    (void)state;
    struct actor *actor = fall_back();
    machine_crash(world);
    machine_start(world);
    assert_within(world, 500, actor->counts[DG_CLIENT_RESUMED] == 1);
}

static void a_new_network_is_asked_for_udp_again(void **state) {
    (void)state;
    struct actor *actor = fall_back();
    actor->blocks_udp = false;
    dg_client_drop_link(actor_client(actor));
    assert_within(world, 500, is_on(actor, DG_TRANSPORT_UDP));
}

static void a_crowd_that_waited_for_its_server_comes_back_mostly_over_udp(void **state) {
    (void)state;
    enum { CROWD = 20 };
    for (int32_t i = 0; i < CROWD; i++) cast(DG_TRANSPORT_AUTO, NULL);
    world_run(world, 1000);
    machine_crash(world);
    world_run(world, 60000);
    machine_start(world);
    world_run(world, 10000);
    int32_t on_udp = 0;
    for (int32_t i = 0; i < CROWD; i++) {
        assert_true(actor_is_joined(world->actors[i]));
        on_udp += is_on(world->actors[i], DG_TRANSPORT_UDP);
    }
    assert_true(on_udp > CROWD / 2);
}

static void a_client_that_chose_udp_never_falls_back(void **state) {
    (void)state;
    struct actor *actor = cast(DG_TRANSPORT_UDP, NULL);
    actor->blocks_udp = true;
    world_run(world, 10000);
    assert_closed_with(actor, DG_UNREACHABLE);
    assert_int_equal(world->streams_made, 0);
}

static void the_fallback_has_a_url_of_its_own(void **state) {
    (void)state;
    struct actor *actor = cast(DG_TRANSPORT_WEBSOCKET, "ws://[::1]:7420/game/socket?a=b");
    assert_within(world, 200, actor_is_joined(actor));
    assert_contains(world->last_upgrade, "GET /game/socket?a=b HTTP/1.1\r\nHost: [::1]:7420\r\n");
    actor = cast(DG_TRANSPORT_WEBSOCKET, "ws://127.0.0.1:8080");
    world_run(world, 10000);
    assert_closed_with(actor, DG_UNREACHABLE);
}

static void assert_redirect_leads_to(const char *url, const char *expected) {
    struct dg_client_options options = actor_options(world);
    options.transport = DG_TRANSPORT_WEBSOCKET;
    struct dg_route route = {0};
    struct dg_node_address to = {"192.0.2.1:7000"};
    struct dg_problem problem;
    struct dg_endpoint endpoint;
    char dialled[100];
    DG_TEXT_COPY(to.websocket_url, url);
    assert_true(dg_route_init(&route, &options, &problem));
    assert_true(dg_route_redirect(&route, &to, &problem));
    assert_true(dg_route_endpoint(&route, &endpoint));
    snprintf(dialled, sizeof dialled, "%s:%d%s", endpoint.host, endpoint.port, endpoint.path);
    assert_string_equal(dialled, expected);
    dg_route_destroy(&route);
}

static void a_redirect_names_the_next_websocket(void **state) {
    (void)state;
    assert_redirect_leads_to("", "192.0.2.1:7000/api/play");
    assert_redirect_leads_to("ws://192.0.2.2:81/a/api/play", "192.0.2.2:81/a/api/play");
    assert_redirect_leads_to("wss://192.0.2.2:8443/a/api/play", "192.0.2.2:80/a/api/play");
    assert_redirect_leads_to("ws://192.0.2.2:0/a", "192.0.2.1:7000/api/play");
}

static void a_pin_holds_over_websocket(void **state) {
    (void)state;
    struct dg_client_options options = actor_options(world);
    options.transport = DG_TRANSPORT_WEBSOCKET;
    options.pins = "1111111111111111111111111111111111111111111111111111111111111111";
    struct actor *actor = actor_create(world, &options);
    assert_ok(dg_client_create_room(actor_client(actor), NULL));
    assert_closed_with(actor, DG_BAD_KEY);
}

static void bad_addresses_are_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"::1", NULL, "server: \"::1\" is not HOST:PORT, or [ADDRESS]:PORT"},
        {"[::1", NULL, "is not HOST:PORT"},
        {"[::1]7420", NULL, "is not HOST:PORT"},
        {"[::1]:", NULL, "the port"},
        {"[2001:db8::1]", NULL, "pins: [2001:db8::1] is beyond this machine"},
        {"[::1]", "ws://192.0.2.1", "pins: ws://192.0.2.1 is beyond this machine"},
        {"[::1]", "wss://[::1]", "websocket_url: \"wss://[::1]\" must begin with ws://"},
        {"[::1]", "ws:///api/play", "is not ws://HOST:PORT/PATH"},
        {"[::1]", "ws://[::1]/a\r\nCookie:b", "is not ws://HOST:PORT/PATH"},
    };
    for (size_t i = 0; i < DG_COUNT_OF(cases); i++) {
        struct dg_client_options options = actor_options(world);
        char problem[DG_CLIENT_TEXT_BYTES];
        options.transport = DG_TRANSPORT_AUTO;
        options.server = cases[i][0];
        options.websocket_url = cases[i][1];
        assert_null(dg_client_open(&options, problem));
        assert_contains(problem, cases[i][2]);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(udp_is_taken_where_it_works),
        TEST(it_falls_back_after_two_seconds_and_stays_connected),
        TEST(a_path_that_goes_dark_is_not_tried_first),
        TEST(a_dark_websocket_is_noticed_like_udp),
        TEST(a_game_may_pause_for_fifteen_seconds),
        TEST(a_reconnection_begins_with_the_path_that_worked),
        TEST(a_new_network_is_asked_for_udp_again),
        TEST(a_crowd_that_waited_for_its_server_comes_back_mostly_over_udp),
        TEST(a_client_that_chose_udp_never_falls_back),
        TEST(the_fallback_has_a_url_of_its_own),
        TEST(a_redirect_names_the_next_websocket),
        TEST(a_pin_holds_over_websocket),
        TEST(bad_addresses_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
