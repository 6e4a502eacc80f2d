/* libdinger and the real server together, through one staged mishap at a time. Every test ends
 * with the audit. */
#include "proto/channel.h"
#include "server/session/server.h"
#include "tests/simnet/checks.h"

#include <enet/enet.h>

static struct world *world;
static struct actor *ann, *bo, *fan;

static int set_up(void **state) {
    (void)state;
    world = world_create(1);
    machine_start(world);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    for (int32_t i = 0; i < world->actor_count; i++) world->actors[i]->plays = false;
    world->loses = NULL;
    world_run(world, 1500);
    bool passed = audit(world);
    if (!passed) print_error("%s\n", world->failure.text);
    world_destroy(world);
    return !passed;
}

static struct actor *join(const char *code) {
    struct actor *actor = actor_create(world, NULL);
    assert_ok(dg_client_join(actor_client(actor), code));
    assert_within(world, 1000, actor_is_joined(actor));
    return actor;
}

static struct dg_room_options paced(int32_t show_ms) {
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.rules.show_ms = show_ms;
    room.rules.outs = 100;
    room.rules.turns_max = 1000;
    return room;
}

static void gather(struct dg_room_options room) {
    ann = actor_create(world, NULL);
    assert_ok(dg_client_create_room(actor_client(ann), &room));
    assert_within(world, 1000, actor_is_joined(ann));
    bo = join(actor_seat(ann)->code);
    fan = join(actor_seat(ann)->watch_code);
}

/* Ann is up, and her turn is open. */
static void start(struct dg_room_options room) {
    gather(room);
    assert_ok(dg_client_start(actor_client(ann), NULL));
    assert_within(world, 1000, fan->counts[DG_CLIENT_STARTED] && dg_client_my_turn(ann->client));
    world_run(world, actor_match(ann)->next.opens_in_ms);
}

static void swing(struct actor *actor) {
    assert_ok(dg_client_swing(actor_client(actor), &(struct dg_swing){.aim = 0.123456}, "mine"));
}

static void play_on(int32_t results) {
    int32_t goal = ann->counts[DG_CLIENT_RESULT] + results;
    ann->plays = bo->plays = true;
    ann->think_ms_max = bo->think_ms_max = 200;
    assert_within(world, results * 20000, ann->counts[DG_CLIENT_RESULT] >= goal);
}

static const struct dg_result *last_result(const struct actor *actor) {
    return &actor->last[DG_CLIENT_RESULT].as.room.as.result;
}

static bool is_connected(const struct actor *player) {
    const struct dg_team *team = &actor_match(fan)->team;
    return team->players[dg_team_find(team, actor_seat(player)->player)].connected;
}

static void the_batter_sees_the_hit_at_once_and_then_its_confirmation(void **state) {
    (void)state;
    start(paced(16000));
    swing(ann);
    world_run(world, 0);
    assert_int_equal(ann->counts[DG_CLIENT_PREDICTED], 1);
    assert_int_equal(dg_client_picture(ann->client), DG_PICTURE_PREDICTED);
    struct dg_play predicted = *dg_client_play(ann->client);

    world_run(world, 1000);
    assert_true(ann->last[DG_CLIENT_RESULT].confirmed);
    assert_int_equal(last_result(fan)->play.path_hash, predicted.path_hash);
    assert_int_equal(last_result(fan)->play.score, predicted.score);
    assert_string_equal(last_result(fan)->data, "mine");
    assert_float_equal(dg_client_ball_seconds(actor_client(ann)), 1, 1e-6);
    assert_int_equal(dg_client_picture(fan->client), DG_PICTURE_SIMULATED);

    struct dg_vec3 seen, late;
    struct actor *latecomer = join(actor_seat(ann)->watch_code);
    assert_true(dg_client_ball(actor_client(fan), &seen));
    assert_true(dg_client_ball(actor_client(latecomer), &late));
    assert_float_equal(seen.z, late.z, 0.2);
    world_run(world, 15000);
    assert_false(dg_client_ball(actor_client(fan), &seen));
}

static void an_early_input_is_held_until_its_turn_opens(void **state) {
    (void)state;
    start(paced(3000));
    swing(ann);
    assert_within(world, 100, dg_client_my_turn(bo->client));
    swing(bo);
    struct dg_next turn;
    assert_true(dg_client_turn(bo->client, &turn));
    assert_in_range(turn.opens_in_ms, 2900, 3000);
    world_run(world, 2900);
    assert_int_equal(bo->counts[DG_CLIENT_PREDICTED], 0);
    assert_within(world, 200, bo->last[DG_CLIENT_RESULT].confirmed);
    assert_int_equal(server_runtime(world->server)->stats.refusals[DG_TOO_EARLY], 0);
}

static void the_lobby_works_through_the_library(void **state) {
    (void)state;
    struct dg_room_options room = paced(0);
    room.is_public = true;
    room.data = "our room";
    gather(room);
    struct actor *stranger = actor_create(world, NULL);
    assert_ok(dg_client_list(actor_client(stranger)));
    assert_within(world, 1000, stranger->counts[DG_CLIENT_ROOMS] == 1);
    const struct dg_client_room *listed = stranger->last[DG_CLIENT_ROOMS].as.rooms.rooms;
    assert_string_equal(listed->data, "our room");
    assert_ok(dg_client_quick_join(actor_client(stranger), DG_GAME_DERBY, NULL, listed->id));
    assert_within(world, 1000, actor_is_joined(stranger));

    assert_ok(dg_client_ready(actor_client(bo), true));
    assert_ok(dg_client_emote(actor_client(bo), "wave"));
    assert_ok(dg_client_lock(actor_client(bo), true));
    assert_ok(dg_client_lock(actor_client(ann), true));
    assert_ok(dg_client_kick(actor_client(ann), actor_seat(stranger)->player));
    room_tell(machine_room(world, actor_seat(ann)->code),
              message_create(DG_REPLY_NOTICE, "Back soon"));
    world_run(world, 100);
    assert_closed_with(stranger, DG_KICKED);
    assert_int_equal(bo->last[DG_CLIENT_REFUSED].as.error.code, DG_NOT_HOST);
    assert_string_equal(fan->last[DG_CLIENT_EMOTE].as.emote.data, "wave");
    assert_string_equal(fan->last[DG_CLIENT_NOTICE].as.notice, "Back soon");
    assert_true(actor_match(fan)->locked && actor_match(fan)->team.players[1].ready);

    stranger->counts[DG_CLIENT_CLOSED] = 0;
    assert_ok(dg_client_join(actor_client(stranger), actor_seat(ann)->code));
    assert_closed_with(stranger, DG_ROOM_LOCKED);
    assert_ok(dg_client_leave(actor_client(ann)));
    assert_closed_with(ann, DG_LEFT);
    assert_within(world, 100, actor_match(fan)->host == actor_seat(bo)->player);
}

static void a_game_that_does_not_poll_for_15_s_loses_nothing(void **state) {
    (void)state;
    start(paced(1000));
    /* The worst moment: a keep-alive was about to go. */
    world_run(world, 8900 - (world->now_ms - bo->last_ms[DG_CLIENT_STARTED]));
    bo->frozen_until_ms = fan->frozen_until_ms = world->now_ms + 15000;
    world_run(world, 5000);
    play_on(10);
    world_run(world, 10000);
    assert_int_equal(bo->counts[DG_CLIENT_RECONNECTING] + fan->counts[DG_CLIENT_RECONNECTING], 0);
    assert_int_equal(bo->counts[DG_CLIENT_JOINED] + fan->counts[DG_CLIENT_JOINED], 2);
    assert_int_equal(fan->forfeits_seen, 0);
}

static void a_killed_game_keeps_nobody_waiting_for_long(void **state) {
    (void)state;
    start(paced(0));
    int32_t absent = actor_seat(ann)->player;
    actor_kill(ann);
    assert_within(world, 20100, fan->forfeits_seen == 1);
    assert_within(world, 5100, dg_client_my_turn(bo->client));
    for (int turn = 0; turn < 5; turn++) {
        assert_ok(actor_play(bo));
        world_run(world, 200);
        assert_int_not_equal(actor_match(fan)->next.player, absent);
    }
    assert_int_equal(fan->forfeits_seen, 1);
}

static void a_new_connection_wins_over_one_that_lingers(void **state) {
    (void)state;
    start(paced(0));
    int32_t rosters = fan->counts[DG_CLIENT_ROSTER];
    dg_client_drop_link(actor_client(bo));
    assert_within(world, 500, bo->counts[DG_CLIENT_RESUMED] == 1);
    /* Past the old link's timeout, but short of the second forfeit, which makes Ann idle. */
    world_run(world, 35000);
    assert_int_equal(fan->counts[DG_CLIENT_ROSTER], rosters);
    assert_int_equal(bo->counts[DG_CLIENT_RECONNECTING], 1);

    struct actor *twin = actor_create(world, NULL);
    assert_ok(dg_client_resume(actor_client(twin), actor_seat(bo)->token));
    assert_closed_with(bo, DG_REPLACED);
    world_run(world, 40000);
    assert_true(actor_is_joined(twin) && is_connected(twin));
}

static void a_late_resume_from_an_abandoned_link_ousts_nobody(void **state) {
    (void)state;
    start(paced(0));
    uint64_t handshakes = server_runtime(world->server)->stats.handshakes;
    dg_client_drop_link(actor_client(bo));
    assert_within(world, 500, server_runtime(world->server)->stats.handshakes > handshakes);
    world->weather.delay_ms = 1000;
    world_run(world, 10);
    world->weather.delay_ms = 10;
    dg_client_drop_link(actor_client(bo));
    assert_within(world, 900, bo->counts[DG_CLIENT_RESUMED] == 1);
    world_run(world, 2000);
    assert_int_equal(server_runtime(world->server)->stats.refusals[DG_REPLACED], 2);
    assert_true(actor_is_joined(bo));
}

static void a_swing_resent_from_a_new_port_scores_once(void **state) {
    (void)state;
    start(paced(16000));
    swing(ann);
    actor_change_address(ann);
    assert_within(world, 100, fan->counts[DG_CLIENT_RESULT] == 1);
    assert_int_equal(ann->counts[DG_CLIENT_RESULT], 0);
    world_run(world, 2000);
    assert_int_equal(ann->counts[DG_CLIENT_RESUMED], 1);
    assert_int_equal(ann->counts[DG_CLIENT_RESULT], 1);
    assert_true(ann->last[DG_CLIENT_RESULT].confirmed);
    assert_int_equal(actor_match(fan)->turns, 1);
}

static void a_swing_that_never_arrived_is_sent_again(void **state) {
    (void)state;
    start(paced(16000));
    actor_change_address(ann);
    swing(ann);
    assert_within(world, 1000, ann->last[DG_CLIENT_RESULT].confirmed);
    assert_int_equal(ann->counts[DG_CLIENT_RESUMED], 1);
}

static void ask_for_rematch(struct actor *host, const struct dg_client_event *event) {
    if (event->type == DG_CLIENT_ENDED) assert_ok(dg_client_start(host->client, NULL));
}

static void catching_up_is_bounded_and_never_too_slow(void **state) {
    (void)state;
    start(paced(0));
    ann->on_event = ask_for_rematch;
    struct dg_client_options options = actor_options(world);
    options.json = true;
    struct actor *script = actor_create(world, &options);
    assert_ok(dg_client_join(actor_client(script), actor_seat(ann)->watch_code));
    assert_within(world, 1000, actor_is_joined(script));
    for (int32_t gap = 2; gap <= 512; gap *= 2) {
        dg_client_drop_link(actor_client(fan));
        dg_client_drop_link(actor_client(script));
        fan->frozen_until_ms = script->frozen_until_ms = INT64_MAX;
        play_on(gap);
        ann->plays = bo->plays = false;
        fan->frozen_until_ms = script->frozen_until_ms = 0;
        world_run(world, 2000);
        assert_int_equal(actor_match(fan)->seq, actor_match(ann)->seq);
        assert_int_equal(actor_match(script)->seq, actor_match(ann)->seq);
    }
    assert_true(fan->counts[DG_CLIENT_RESUMED] > 0);
    assert_true(fan->last[DG_CLIENT_JOINED].after_gap);
    assert_int_equal(fan->counts[DG_CLIENT_RECONNECTING], 9);
    assert_int_equal(script->counts[DG_CLIENT_RECONNECTING], 9);
    assert_int_equal(server_runtime(world->server)->stats.refusals[DG_TOO_SLOW], 0);
}

/* To ENet, a step of the wall clock is the same as this. */
static void step_wall_clock(struct actor *actor, const struct dg_client_event *event) {
    (void)event;
    enet_time_set(enet_time_get() + (world_chance(actor->world, 50) ? 3600000U : -3600000U));
}

static void nothing_changes_at_the_32_bit_wrap_or_a_step_of_the_clock(void **state) {
    (void)state;
    int64_t wrap_ms = (int64_t)420 << 32;
    machine_crash(world);
    world->server_skew_ms = wrap_ms - 5000;
    machine_start(world);
    gather(paced(1000));
    for (int32_t i = 0; i < world->actor_count; i++) {
        world->actors[i]->on_event = step_wall_clock;
    }
    struct actor *late = actor_create(world, NULL);
    late->clock_skew_ms = wrap_ms - 9000;
    late->plays = true;
    assert_ok(dg_client_join(actor_client(late), actor_seat(ann)->code));
    assert_ok(dg_client_start(actor_client(ann), NULL));
    world->weather.loss_percent = 5;
    play_on(20);
    world->weather.loss_percent = 0;
    assert_in_range(world->now_ms, 19000, 28000);
    assert_int_equal(fan->forfeits_seen, 0);
    for (int32_t i = 0; i < world->actor_count; i++) {
        assert_int_equal(world->actors[i]->counts[DG_CLIENT_RECONNECTING], 0);
    }
}

/* `joined` is the first datagram longer than the handshake's reply. */
static bool is_long_and_downward(struct world *from, struct letter *letter) {
    (void)from;
    return !letter->is_upward && letter->length > 2 * DG_HELLO_REPLY_BYTES;
}

static void lose_joined(struct actor *actor, bool crashes) {
    world->loses = is_long_and_downward;
    world_run(world, 500);
    assert_false(actor_is_joined(actor));
    dg_client_drop_link(actor_client(actor));
    if (crashes) {
        machine_crash(world);
        machine_start(world);
    }
    world->loses = NULL;
    assert_within(world, 2000, actor_is_joined(actor));
}

static void a_lost_joined_costs_no_second_room_or_seat(void **state) {
    (void)state;
    ann = actor_create(world, NULL);
    assert_ok(dg_client_create_room(actor_client(ann), NULL));
    lose_joined(ann, true);
    bo = actor_create(world, NULL);
    assert_ok(dg_client_join(actor_client(bo), actor_seat(ann)->code));
    lose_joined(bo, false);
    assert_int_equal(server_runtime(world->server)->stats.rooms, 1);
    assert_int_equal(actor_match(bo)->team.count, 2);
    assert_int_equal(actor_seat(bo)->player, 2);
}

static void a_restart_costs_no_strike(void **state) {
    (void)state;
    start(paced(16000));
    int32_t turn = actor_match(ann)->next.turn;
    world_run(world, 19000);
    machine_crash(world);
    world_run(world, 60000);
    /* Bo is back first, and Ann must still have her turn, in full. */
    ann->frozen_until_ms = world->now_ms + 9000;
    machine_start(world);
    assert_within(world, 20000, ann->counts[DG_CLIENT_RESUMED] == 1);
    world_run(world, 10000);
    swing(ann);
    assert_within(world, 100, ann->counts[DG_CLIENT_RESULT] == 1);
    assert_int_equal(last_result(ann)->turn, turn);
    assert_int_equal(ann->forfeits_seen, 0);
}

static void a_swing_made_while_the_server_is_down_counts(void **state) {
    (void)state;
    start(paced(16000));
    machine_stop(world);
    assert_int_equal(ann->last[DG_CLIENT_RECONNECTING].as.error.code, DG_SHUTTING_DOWN);
    swing(ann);
    world_run(world, 30000);
    machine_start(world);
    assert_within(world, 15000, fan->counts[DG_CLIENT_RESULT] == 1);
    assert_true(ann->last[DG_CLIENT_RESULT].confirmed);
}

static void a_client_ahead_of_a_power_cut_gets_a_snapshot(void **state) {
    (void)state;
    start(paced(16000));
    swing(ann);
    machine_cut_power(world, 500);
    assert_int_equal(actor_match(fan)->turns, 1);
    machine_start(world);
    assert_within(world, 12000, fan->last[DG_CLIENT_JOINED].after_gap);
    assert_int_equal(actor_match(fan)->turns, 0);
    world_run(world, 5000);
}

static bool is_loose_to_fan(struct world *from, struct letter *letter) {
    bool is_loose = memcmp(letter->bytes, DG_UNRELIABLE_PREFIX, DG_UNRELIABLE_PREFIX_BYTES) == 0;
    if (letter->actor != fan || !is_loose) return false;
    from->loses = NULL;
    return true;
}

static void a_lost_last_result_is_repaired_before_its_ball_lands(void **state) {
    (void)state;
    start(paced(0));
    play_on(30);
    ann->plays = bo->plays = false;
    world_run(world, 60);
    int32_t seen = fan->counts[DG_CLIENT_RESULT];
    world->loses = is_loose_to_fan;
    swing(dg_client_my_turn(ann->client) ? ann : bo);
    world_run(world, 50);
    assert_null(world->loses);
    assert_int_equal(fan->counts[DG_CLIENT_RESULT], seen);

    int32_t landing_ms = dg_game(DG_GAME_DERBY)->summarize(&last_result(ann)->play).landing_ms;
    assert_within(world, landing_ms - 50, fan->counts[DG_CLIENT_RESULT] == seen + 1);
    assert_float_equal(dg_client_ball_seconds(actor_client(fan)),
                       dg_client_ball_seconds(actor_client(ann)), 0.05);
}

static void a_client_that_drops_datagrams_still_sees_everything(void **state) {
    (void)state;
    start(paced(0));
    struct dg_client_options options = actor_options(world);
    options.drop_share = 0.2;
    options.resimulate = false;
    struct actor *lossy = actor_create(world, &options);
    assert_ok(dg_client_join(actor_client(lossy), actor_seat(ann)->watch_code));
    assert_within(world, 5000, actor_is_joined(lossy));
    play_on(40);
    ann->plays = bo->plays = false;
    world_run(world, 5000);
    assert_true(dg_client_stats(lossy->client)->syncs > 0);
    assert_null(dg_client_flight(lossy->client));
    assert_int_equal(lossy->counts[DG_CLIENT_RESULT], fan->counts[DG_CLIENT_RESULT]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_batter_sees_the_hit_at_once_and_then_its_confirmation),
        TEST(an_early_input_is_held_until_its_turn_opens),
        TEST(the_lobby_works_through_the_library),
        TEST(a_game_that_does_not_poll_for_15_s_loses_nothing),
        TEST(a_killed_game_keeps_nobody_waiting_for_long),
        TEST(a_new_connection_wins_over_one_that_lingers),
        TEST(a_late_resume_from_an_abandoned_link_ousts_nobody),
        TEST(a_swing_resent_from_a_new_port_scores_once),
        TEST(a_swing_that_never_arrived_is_sent_again),
        TEST(catching_up_is_bounded_and_never_too_slow),
        TEST(nothing_changes_at_the_32_bit_wrap_or_a_step_of_the_clock),
        TEST(a_lost_joined_costs_no_second_room_or_seat),
        TEST(a_restart_costs_no_strike),
        TEST(a_swing_made_while_the_server_is_down_counts),
        TEST(a_client_ahead_of_a_power_cut_gets_a_snapshot),
        TEST(a_lost_last_result_is_repaired_before_its_ball_lands),
        TEST(a_client_that_drops_datagrams_still_sees_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
