/* What libdinger shows a player of a room's rules: the ball of a sealed turn, the countdown, being
 * idle, and names. */
#include "dinger/sim.h"
#include "tests/simnet/players.h"

#include <math.h>

/* No ball covers this much in a millisecond, even while it eases. */
#define STRIDE_M_MAX 0.5

static double apart_m(struct dg_vec3 a, struct dg_vec3 b) {
    return hypot(hypot(a.x - b.x, a.y - b.y), a.z - b.z);
}

static struct dg_vec3 ball_at(const struct actor *actor, double seconds) {
    struct dg_vec3 position;
    assert_true(dg_client_ball_at(actor->client, seconds, &position));
    return position;
}

static struct dg_vec3 point_of(const struct dg_flight *flight, double seconds) {
    struct dg_vec3 position;
    dg_flight_position(flight, seconds, &position);
    return position;
}

static struct actor *start_alone(int32_t game, bool ranked) {
    start_server(false);
    struct dg_room_options room;
    dg_room_options_default(&room);
    room.game = game;
    room.ranked = ranked;
    struct actor *ann = create("Ann", room);
    start(ann);
    assert_int_equal(actor_match(ann)->next.sealed, ranked);
    return ann;
}

static void predict(struct actor *actor, const union dg_input *input) {
    int32_t before = actor->counts[DG_CLIENT_PREDICTED];
    assert_ok(dg_client_input(actor_client(actor), input, NULL));
    assert_within(world, 20000, actor->counts[DG_CLIENT_PREDICTED] > before);
}

/* Draws the ball every millisecond, until a second after the result. */
static void follow_ball(struct actor *actor) {
    int32_t before = actor->counts[DG_CLIENT_RESULT];
    struct dg_vec3 last, now;
    assert_true(dg_client_ball(actor_client(actor), &last));
    for (int ms = 0, after_ms = 0; after_ms < 1000; ms++, last = now) {
        assert_true(ms < 10000);
        world_run(world, 1);
        after_ms += actor->counts[DG_CLIENT_RESULT] > before;
        assert_true(dg_client_ball(actor_client(actor), &now));
        assert_true(apart_m(last, now) < STRIDE_M_MAX);
    }
}

static void a_sealed_swing_leaves_at_once_and_eases_onto_its_true_flight(void **state) {
    (void)state;
    static struct dg_flight average, truth;
    struct actor *ann = start_alone(DG_GAME_DERBY, true);
    const struct dg_setup *setup = dg_client_setup(ann->client);
    const struct dg_client_event *event = &ann->last[DG_CLIENT_RESULT];
    const struct dg_result *result = &event->as.room.as.result;
    for (int32_t turn = 1; turn <= 4; turn++) {
        const union dg_input input = {.swing = {DG_ZONE_NICE, turn % 2, 0.2, .bat = {0.8}}};
        struct dg_play play;
        struct dg_objection unused;
        world->weather.delay_ms = 60 * turn;
        predict(ann, &input);
        assert_true(ann->last[DG_CLIENT_PREDICTED].estimated);
        assert_true(dg_simulate_average(setup, NULL, &input, &play, &average, &unused));
        assert_int_equal(dg_client_play(ann->client)->path_hash, play.path_hash);

        follow_ball(ann);
        assert_int_equal(ann->counts[DG_CLIENT_PREDICTED], turn);
        assert_true(event->confirmed && event->estimated && !event->desynced && !event->wrong_seed);
        const struct dg_play *shown = dg_client_play(ann->client);
        assert_int_not_equal(shown->path_hash, play.path_hash);
        assert_int_equal(shown->path_hash, result->play.path_hash);
        assert_true(shown->score == result->play.score && shown->outcome == result->play.outcome);

        assert_true(dg_simulate(setup, NULL, &input, result->seed, &play, &truth, &unused));
        assert_true(apart_m(ball_at(ann, 0.1), point_of(&average, 0.1)) == 0);
        assert_true(apart_m(ball_at(ann, 1.2), point_of(&truth, 1.2)) == 0);
        assert_true(apart_m(point_of(dg_client_flight(ann->client), 0.1), point_of(&truth, 0.1)) ==
                    0);
    }
}

static void the_next_ball_does_not_inherit_the_easing(void **state) {
    (void)state;
    struct actor *ann = start_alone(DG_GAME_DERBY, true);
    struct actor *bo = join("Bo", actor_seat(ann)->code);
    while (dg_client_my_turn(ann->client)) swing(ann, DG_ZONE_PERFECT);
    swing(bo, DG_ZONE_NICE);
    assert_false(ann->last[DG_CLIENT_RESULT].confirmed || ann->last[DG_CLIENT_RESULT].estimated);
    assert_true(apart_m(ball_at(ann, 0.1), point_of(dg_client_flight(ann->client), 0.1)) == 0);
}

static void assert_exact(struct actor *actor, const union dg_input *input) {
    const struct dg_client_event *event = &actor->last[DG_CLIENT_RESULT];
    predict(actor, input);
    uint64_t path_hash = dg_client_play(actor->client)->path_hash;
    assert_within(world, 1000, actor->counts[DG_CLIENT_RESULT] == 1);
    assert_false(actor->last[DG_CLIENT_PREDICTED].estimated);
    assert_true(event->confirmed && !event->estimated && !event->wrong_seed);
    assert_int_equal(event->as.room.as.result.play.path_hash, path_hash);
}

static void an_unranked_swing_is_exact(void **state) {
    (void)state;
    assert_exact(start_alone(DG_GAME_DERBY, false), &(union dg_input){.swing.zone = DG_ZONE_SOUR});
}

static void a_sealed_miss_is_exact(void **state) {
    (void)state;
    assert_exact(start_alone(DG_GAME_DERBY, true), &(union dg_input){.swing.zone = DG_ZONE_MISS});
}

static void a_sealed_throw_is_exact(void **state) {
    (void)state;
    assert_exact(start_alone(DG_GAME_PASSING, true), &(union dg_input){.swipe = {0, -300, 180}});
}

static void a_lobby_shows_its_countdown_and_namesakes(void **state) {
    (void)state;
    start_server(false);
    struct actor *ann = quick_join("Ann", (struct dg_room_query){0});
    struct actor *second = quick_join("Ann", (struct dg_room_query){0});
    char name[DG_SHOWN_NAME_BYTES];
    dg_player_shown_name(seat_of(ann, id_of(ann)), name);
    assert_string_equal(name, "Ann");
    dg_player_shown_name(seat_of(ann, id_of(second)), name);
    assert_string_equal(name, "Ann (2)");

    struct dg_countdown countdown;
    assert_false(dg_client_countdown(actor_client(ann), &countdown));
    assert_ok(dg_client_ready(actor_client(second), true));
    world_run(world, 10000);
    assert_true(dg_client_countdown(actor_client(ann), &countdown));
    assert_in_range(countdown.starts_in_ms, 19900, 20100);
    assert_within(world, 20200, ann->counts[DG_CLIENT_STARTED] == 1);
    assert_false(dg_client_countdown(actor_client(ann), &countdown));

    second->plays = true;
    assert_false(dg_client_player_is_idle(ann->client));
    assert_within(world, 120000, dg_client_player_is_idle(ann->client));
    assert_error(outcome_of(ann, dg_client_ready(actor_client(ann), true)), DG_OK);
    assert_false(dg_client_player_is_idle(ann->client));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_BOTH_DIALECTS(a_sealed_swing_leaves_at_once_and_eases_onto_its_true_flight),
        IN_BOTH_DIALECTS(the_next_ball_does_not_inherit_the_easing),
        IN_BOTH_DIALECTS(an_unranked_swing_is_exact),
        IN_BOTH_DIALECTS(a_sealed_miss_is_exact),
        IN_BOTH_DIALECTS(a_sealed_throw_is_exact),
        IN_BOTH_DIALECTS(a_lobby_shows_its_countdown_and_namesakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
