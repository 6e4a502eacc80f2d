/* libdinger and the real server, when a disconnect is stale, the link is down at a leave, or the
 * game is not polling as its room closes. */
#include "tests/simnet/checks.h"

#include <enet/enet.h>

static struct world *world;
static struct actor *ann;

static int set_up(void **state) {
    (void)state;
    world = world_create(1);
    machine_start(world);
    ann = actor_create(world, NULL);
    assert_ok(dg_client_create_room(actor_client(ann), NULL));
    assert_within(world, 1000, actor_is_joined(ann));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    world_destroy(world);
    return 0;
}

static struct actor *ask_to_join(const char *code) {
    struct actor *actor = actor_create(world, NULL);
    assert_ok(dg_client_join(actor_client(actor), code));
    return actor;
}

static struct actor *join(const char *code) {
    struct actor *actor = ask_to_join(code);
    assert_within(world, 1000, actor_is_joined(actor));
    world_run(world, 100);
    return actor;
}

/* ---- Disconnects that were meant for another connection ---- */

static struct {
    int32_t datagrams_to_spare;
    enum dg_error reason;
} forgery;

/* Keeps the header of one datagram for the newest actor, and makes its first command a DISCONNECT.
 */
static bool turn_into_disconnect(struct world *from, struct letter *letter) {
    struct actor *newest = from->actors[from->actor_count - 1];
    if (letter->is_upward || letter->actor != newest || forgery.datagrams_to_spare-- != 0)
        return false;
    ENetProtocolDisconnect command = {{ENET_PROTOCOL_COMMAND_DISCONNECT, 0xff},
                                      htonl(forgery.reason)};
    size_t at = offsetof(ENetProtocolHeader, sentTime);
    letter->bytes[0] &= (uint8_t)~(ENET_PROTOCOL_HEADER_FLAG_SENT_TIME >> 8);
    memcpy(letter->bytes + at, &command, sizeof command);
    letter->length = at + sizeof command;
    return false;
}

static struct actor *join_through_a_disconnect(int32_t datagrams_to_spare, enum dg_error reason) {
    forgery.datagrams_to_spare = datagrams_to_spare;
    forgery.reason = reason;
    world->loses = turn_into_disconnect;
    struct actor *actor = ask_to_join(actor_seat(ann)->watch_code);
    assert_within(world, 3000, actor_is_joined(actor) || actor->counts[DG_CLIENT_CLOSED]);
    assert_true(forgery.datagrams_to_spare < 0);
    return actor;
}

/* The server's datagrams answer the dial, the hello and the request, in that order. */
enum { WHILE_DIALLING, WHILE_GREETING, ONCE_OPEN };

static void a_stale_disconnect_ends_nobody(void **state) {
    (void)state;
    const enum dg_error reasons[] = {DG_REPLACED, DG_KICKED, DG_ROOM_CLOSED, DG_LEFT};
    for (int32_t step = WHILE_DIALLING; step <= ONCE_OPEN; step++) {
        for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++) {
            struct actor *actor = join_through_a_disconnect(step, reasons[i]);
            assert_true(actor_is_joined(actor));
            assert_int_equal(actor->counts[DG_CLIENT_CONNECTING], step == WHILE_DIALLING ? 1 : 2);
        }
    }
    assert_true(actor_is_joined(join_through_a_disconnect(WHILE_DIALLING, DG_BANNED)));
    assert_true(actor_is_joined(join_through_a_disconnect(ONCE_OPEN, DG_BANNED)));
}

static void a_refused_dial_or_hello_is_believed(void **state) {
    (void)state;
    struct actor *actor = join_through_a_disconnect(WHILE_DIALLING, DG_SERVER_FULL);
    assert_closed_with(actor, DG_SERVER_FULL);
    actor = join_through_a_disconnect(WHILE_GREETING, DG_BAD_VERSION);
    assert_closed_with(actor, DG_BAD_VERSION);
}

/* ---- Leaving ---- */

static void assert_leaves(struct actor *actor, int32_t within_ms) {
    assert_int_equal(dg_client_state(actor->client), DG_STATE_LEAVING);
    assert_within(world, within_ms, actor->counts[DG_CLIENT_CLOSED]);
    assert_closed_with(actor, DG_LEFT);
    world_run(world, 100);
    assert_int_equal(actor_match(ann)->team.count, 1);
    assert_int_equal(actor->counts[DG_CLIENT_RESUMED], 0);
}

static void a_leave_waits_for_the_link(void **state) {
    (void)state;
    struct actor *bo = join(actor_seat(ann)->code);
    bo->mute = true;
    dg_client_drop_link(actor_client(bo));
    world_run(world, 100);
    assert_ok(dg_client_leave(actor_client(bo)));
    world_run(world, 3000);
    bo->mute = false;
    assert_leaves(bo, 5000);
}

static void a_lost_leave_is_sent_again(void **state) {
    (void)state;
    struct actor *bo = join(actor_seat(ann)->code);
    actor_change_address(bo);
    assert_ok(dg_client_leave(actor_client(bo)));
    assert_leaves(bo, 1000);
}

static void a_leave_whose_answer_is_lost_still_counts(void **state) {
    (void)state;
    struct actor *bo = join(actor_seat(ann)->code);
    bo->deaf = true;
    assert_ok(dg_client_leave(actor_client(bo)));
    assert_within(world, 5000, bo->counts[DG_CLIENT_CONNECTING] == 2);
    bo->deaf = false;
    assert_leaves(bo, 2000);
}

static void a_leave_gives_up_a_seat_that_the_client_has_not_heard_of(void **state) {
    (void)state;
    struct actor *bo = ask_to_join(actor_seat(ann)->code);
    world_run(world, 45);
    bo->deaf = true;
    assert_within(world, 1000, actor_match(ann)->team.count == 2);
    dg_client_drop_link(actor_client(bo));
    bo->deaf = false;
    assert_ok(dg_client_leave(actor_client(bo)));
    assert_leaves(bo, 1000);
    assert_int_equal(bo->counts[DG_CLIENT_JOINED] + bo->counts[DG_CLIENT_ROSTER], 0);
}

static void a_leave_with_no_seat_to_give_up_ends_at_once(void **state) {
    (void)state;
    struct actor *fan = join(actor_seat(ann)->watch_code);
    dg_client_drop_link(actor_client(fan));
    struct actor *actors[] = {fan, ask_to_join(actor_seat(ann)->code)};
    for (size_t i = 0; i < 2; i++) {
        actors[i]->mute = true;
        assert_ok(dg_client_leave(actor_client(actors[i])));
    }
    assert_closed_with(actors[0], DG_LEFT);
    assert_closed_with(actors[1], DG_LEFT);
}

/* Answers wait in the socket during the game's long frame, and are read after it has left. */
static void leave_at_each_moment_of_joining(enum dg_transport transport, bool json) {
    enum { FRAME_MS = 30, STEP_MS = 5 };
    struct dg_client_options options = actor_options(world);
    options.transport = transport;
    options.json = json;
    struct actor *bo = actor_create(world, &options);
    for (int32_t wait_ms = 0; !bo->counts[DG_CLIENT_JOINED]; wait_ms += STEP_MS) {
        bo->counts[DG_CLIENT_CLOSED] = 0;
        assert_ok(dg_client_join(actor_client(bo), actor_seat(ann)->code));
        world_run(world, wait_ms);
        bo->frozen_until_ms = world->now_ms + FRAME_MS;
        world_run(world, FRAME_MS - 1);
        assert_ok(dg_client_leave(actor_client(bo)));
        assert_leaves(bo, 1000);
        world_run(world, 5000);
    }
}

static void a_leave_at_any_moment_of_joining_holds_no_seat(void **state) {
    (void)state;
    for (int32_t json = 0; json <= 1; json++) {
        leave_at_each_moment_of_joining(DG_TRANSPORT_UDP, json);
        leave_at_each_moment_of_joining(DG_TRANSPORT_WEBSOCKET, json);
    }
}

static void a_leave_whose_join_is_refused_ends_at_once(void **state) {
    (void)state;
    server_set_overloaded(machine_server(world), true);
    struct actor *bo = ask_to_join(actor_seat(ann)->code);
    world_run(world, 45);
    assert_ok(dg_client_leave(actor_client(bo)));
    assert_leaves(bo, 100);
    assert_int_equal(bo->counts[DG_CLIENT_CONNECTING], 1);
}

/* The first request won a seat, so a refusal of the second proves nothing. */
static void a_leave_whose_second_request_is_refused_is_not_confirmed(void **state) {
    (void)state;
    struct actor *bo = ask_to_join(actor_seat(ann)->code);
    world_run(world, 45);
    bo->deaf = true;
    assert_within(world, 1000, actor_match(ann)->team.count == 2);
    machine_crash(world);
    world->options.ticket_secret = (const uint8_t *)"a secret that is long enough to sign with";
    world->options.ticket_secret_length = strlen((const char *)world->options.ticket_secret);
    machine_start(world);
    bo->deaf = false;
    assert_ok(dg_client_set_ticket(actor_client(bo), "not a ticket"));
    dg_client_drop_link(actor_client(bo));
    assert_ok(dg_client_leave(actor_client(bo)));
    assert_within(world, 1000, bo->counts[DG_CLIENT_CLOSED]);
    assert_closed_with(bo, DG_BAD_TICKET);
}

static void leave_ahead_of_the_first_request(bool json, int32_t wait_ms) {
    struct dg_client_options options = actor_options(world);
    options.json = json;
    struct actor *bo = actor_create(world, &options);
    assert_ok(dg_client_join(actor_client(bo), actor_seat(ann)->code));
    world_run(world, wait_ms - 10);
    /* What it sends in this time arrives once it has left on another link. */
    world->weather.delay_ms = 500;
    world_run(world, 10);
    world->weather.delay_ms = 10;
    dg_client_drop_link(actor_client(bo));
    assert_ok(dg_client_leave(actor_client(bo)));
    assert_leaves(bo, 350);
    world_run(world, 1000);
    assert_int_equal(actor_match(ann)->team.count, 1);
}

static void a_request_that_arrives_after_the_leave_takes_no_seat(void **state) {
    (void)state;
    for (int32_t wait_ms = 15; wait_ms <= 55; wait_ms += 10) {
        leave_ahead_of_the_first_request(false, wait_ms);
        leave_ahead_of_the_first_request(true, wait_ms);
    }
}

static void a_leave_that_never_arrives_is_reported(void **state) {
    (void)state;
    ann->mute = true;
    assert_ok(dg_client_leave(actor_client(ann)));
    assert_within(world, 25000, ann->counts[DG_CLIENT_CLOSED]);
    assert_closed_with(ann, DG_UNREACHABLE);
    assert_contains(ann->last[DG_CLIENT_CLOSED].as.error.message, "did not confirm the leave");
    ann->mute = false;
    assert_ok(dg_client_create_room(actor_client(ann), NULL));
    assert_within(world, 1000, actor_is_joined(ann));
}

/* ---- The last events of a room ---- */

static void swing_and_leave(void) {
    assert_ok(dg_client_start(actor_client(ann), NULL));
    assert_within(world, 1000, dg_client_my_turn(ann->client));
    world_run(world, actor_match(ann)->next.opens_in_ms);
    assert_ok(actor_play(ann));
    assert_ok(dg_client_leave(actor_client(ann)));
    assert_closed_with(ann, DG_LEFT);
}

static void a_player_who_swings_and_leaves_sees_the_result(void **state) {
    (void)state;
    swing_and_leave();
    assert_int_equal(ann->counts[DG_CLIENT_RESULT], 1);
}

static void a_game_that_was_not_polling_gets_the_last_events(void **state) {
    (void)state;
    struct actor *fan = join(actor_seat(ann)->watch_code);
    fan->frozen_until_ms = world->now_ms + 14000;
    swing_and_leave();
    assert_within(world, 15000, fan->counts[DG_CLIENT_CLOSED]);
    assert_closed_with(fan, DG_ROOM_CLOSED);
    assert_int_equal(fan->counts[DG_CLIENT_RESULT], 1);
    assert_int_equal(fan->counts[DG_CLIENT_ENDED], 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_stale_disconnect_ends_nobody),
        TEST(a_refused_dial_or_hello_is_believed),
        TEST(a_leave_waits_for_the_link),
        TEST(a_lost_leave_is_sent_again),
        TEST(a_leave_whose_answer_is_lost_still_counts),
        TEST(a_leave_gives_up_a_seat_that_the_client_has_not_heard_of),
        TEST(a_leave_with_no_seat_to_give_up_ends_at_once),
        TEST(a_leave_at_any_moment_of_joining_holds_no_seat),
        TEST(a_leave_whose_join_is_refused_ends_at_once),
        TEST(a_leave_whose_second_request_is_refused_is_not_confirmed),
        TEST(a_request_that_arrives_after_the_leave_takes_no_seat),
        TEST(a_leave_that_never_arrives_is_reported),
        TEST(a_player_who_swings_and_leaves_sees_the_result),
        TEST(a_game_that_was_not_polling_gets_the_last_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
