/* libdinger tells a game that asks when the ball is down. */
#include "tests/simnet/checks.h"

static char told[64];

static void write_initial(struct actor *actor, const struct dg_client_event *event) {
    static const char initials[DG_CLIENT_FINAL + 1] = {
        [DG_CLIENT_STARTED] = 'S', [DG_CLIENT_RESULT] = 'R', [DG_CLIENT_ENDED] = 'E',
        [DG_CLIENT_LANDED] = 'l',  [DG_CLIENT_FINAL] = 'f',  [DG_CLIENT_CLOSED] = 'C'};
    (void)actor;
    told[strlen(told)] = initials[event->type];
}

static struct actor *start_match(int32_t turns, bool reports_landing) {
    struct world *world = world_create(1);
    machine_start(world);
    struct dg_client_options options = actor_options(world);
    options.reports_landing = reports_landing;
    struct actor *ann = actor_create(world, &options);
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.rules.turns_max = turns;
    room.rules.show_ms = 0;
    memset(told, 0, sizeof told);
    ann->on_event = write_initial;
    assert_ok(dg_client_create_room(actor_client(ann), &room));
    assert_within(world, 1000, actor_is_joined(ann));
    assert_true(dg_client_ball_seconds(ann->client) == 0);
    assert_ok(dg_client_start(actor_client(ann), NULL));
    return ann;
}

static void swing(struct actor *ann, enum dg_zone zone) {
    int32_t results = ann->counts[DG_CLIENT_RESULT];
    assert_within(ann->world, 1000, dg_client_my_turn(ann->client));
    assert_ok(dg_client_swing(actor_client(ann), &(struct dg_swing){.zone = zone}, NULL));
    assert_within(ann->world, 1000, ann->counts[DG_CLIENT_RESULT] > results);
}

static void the_verdict_and_the_end_are_told_again_as_the_ball_lands(void **state) {
    (void)state;
    struct actor *ann = start_match(1, true);
    swing(ann, DG_ZONE_PERFECT);
    assert_within(ann->world, 10000, ann->counts[DG_CLIENT_FINAL] == 1);
    assert_string_equal(told, "SRElf");
    const struct dg_result *result = &ann->last[DG_CLIENT_LANDED].as.room.as.result;
    assert_int_equal(ann->last_ms[DG_CLIENT_LANDED] - ann->last_ms[DG_CLIENT_PREDICTED],
                     dg_game(result->game)->summarize(&result->play).landing_ms);
    assert_int_equal(ann->last[DG_CLIENT_FINAL].as.room.as.ended.team_score, result->team_score);
    world_destroy(ann->world);
}

static void a_flight_that_is_cut_short_is_told_first(void **state) {
    (void)state;
    struct actor *ann = start_match(3, true);
    swing(ann, DG_ZONE_PERFECT);
    swing(ann, DG_ZONE_MISS);
    assert_string_equal(told, "SRlRl");
    swing(ann, DG_ZONE_PERFECT);
    assert_ok(dg_client_leave(actor_client(ann)));
    assert_closed_with(ann, DG_LEFT);
    assert_string_equal(told, "SRlRlRElfC");
    world_destroy(ann->world);
}

static void a_game_that_does_not_ask_is_not_told(void **state) {
    (void)state;
    struct actor *ann = start_match(1, false);
    swing(ann, DG_ZONE_PERFECT);
    world_run(ann->world, 10000);
    assert_string_equal(told, "SRE");
    world_destroy(ann->world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_verdict_and_the_end_are_told_again_as_the_ball_lands),
        cmocka_unit_test(a_flight_that_is_cut_short_is_told_first),
        cmocka_unit_test(a_game_that_does_not_ask_is_not_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
