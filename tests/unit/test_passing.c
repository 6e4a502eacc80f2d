/* Passing: known figures, scoring, and what must hold for any swipe. */
#include "shared/random.h"
#include "tests/support/scenes.h"

#include <math.h>

enum { SWIPES = 600 };

static struct scene *gridiron(void) {
    return scene_in(DG_GAME_PASSING, "gridiron");
}

static struct dg_field_target target_at(struct dg_vec3 point, double radius_m) {
    return (struct dg_field_target){
        "spot", {point.x, point.y, point.z / DG_METRES_PER_YARD}, radius_m};
}

static void a_straight_swipe_lands_where_it_should(void **state) {
    (void)state;
    struct scene *scene = gridiron();
    const struct dg_pass *pass = scene_throw(scene, 0, -300, 180);
    assert_near(pass->distance_m, 35.44, 0.005);
    assert_near(pass->power, 66.667, 0);
    assert_near(pass->spin.z, 23.333, 0);
    assert_near(hypot(pass->launch.y, pass->launch.z), 18.889, 0.001);
    assert_near(pass->launch.y / pass->launch.z, 0.8, 0.001);
    assert_near(pass->impulse.z, 0.41 * pass->launch.z, 0.001);
    assert_true(scene->flight.points[60].x < 0 && scene->flight.points[60].x > -0.1);
    assert_near(scene->flight.points[scene->flight.steps].y, 0.143, 0);

    scene->setup.rules.game.passing.flight = DG_FLIGHT_BASIC;
    assert_near(scene_throw(scene, 0, -300, 180)->distance_m, 31.64, 0.005);
}

static void launches_follow_the_formula_and_mirror(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SWIPES; seed++) {
        struct scene *scene = scene_random_throw(seed);
        struct dg_swipe swipe = scene->input.swipe;
        struct dg_pass pass = *scene_throw(scene, swipe.dx_px, swipe.dy_px, swipe.duration_ms);
        struct dg_vec3 rest = scene->flight.points[scene->flight.steps];
        double pace = hypot(swipe.dx_px, swipe.dy_px) / swipe.duration_ms;
        double tilt = atan2(swipe.dx_px, -swipe.dy_px);
        double speed = scene_distance(pass.launch, (struct dg_vec3){0});
        struct dg_vec3 way = {0.3 * sin(tilt), 0.3 + 0.5 * fmax(0, cos(tilt)), cos(tilt / 2)};
        double scale =
            (10 + 20 * pow(fmin(0.4 * pace, 1), 2)) / scene_distance(way, (struct dg_vec3){0});
        struct dg_vec3 launch = {scale * way.x, scale * way.y, scale * way.z};
        assert_near(speed, 20, 10.001);
        assert_near(scene_distance(pass.launch, launch), 0, 0.001);
        assert_near(pass.spin.x, 0.1 * tilt * (15 + 5 * fmin(pace, 10)), 0.001);

        const struct dg_pass *mirror =
            scene_throw(scene, -swipe.dx_px, swipe.dy_px, swipe.duration_ms);
        assert_true(mirror->launch.x == -pass.launch.x && mirror->launch.y == pass.launch.y &&
                    mirror->launch.z == pass.launch.z);
        if (scene->setup.rules.game.passing.flight != DG_FLIGHT_BASIC) continue;
        rest.x = -rest.x;
        assert_near(scene_distance(scene->flight.points[scene->flight.steps], rest), 0, 0);
    }
}

static void no_ball_skips_a_small_target(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SWIPES; seed++) {
        struct scene *scene = scene_random_throw(seed);
        scene_play(scene);
        /* Anywhere on the path, between steps and after bounces too. */
        uint64_t draw = ~seed;
        struct dg_vec3 point;
        dg_flight_position(&scene->flight, dg_random_between(&draw, 0, scene->flight.steps / 60.0),
                           &point);
        scene->setup.place.field.target_count = 1;
        scene->setup.place.field.targets[0] = target_at(point, 0.001);
        scene_play(scene);
        assert_int_equal(scene->play.outcome, DG_COMPLETE);
    }
}

static void a_hit_scores_four_parts(void **state) {
    (void)state;
    struct scene *scene = gridiron();
    struct dg_passing_field *field = &scene->setup.place.field;
    scene->setup.rules.game.passing.flight = DG_FLIGHT_BASIC;
    scene_throw(scene, 0, -300, 180);
    struct dg_vec3 point = scene->flight.points[70];
    point.x = 0.5;
    field->target_count = 1;
    field->targets[0] = target_at(point, 2);
    const struct dg_pass *pass = scene_throw(scene, 0, -300, 180);
    assert_near(pass->points.accuracy, 75, 0.01);
    assert_near(pass->points.distance, field->targets[0].centre.downfield_yd, 0.001);
    assert_true(pass->points.power == 20 && pass->points.spiral == 30);
    assert_int_equal(scene->play.score, lround(125 + pass->points.distance));

    /* A graze counts by the ball's own radius, and earns no accuracy. */
    field->targets[0].radius_m = 0.36;
    assert_true(scene_throw(scene, 0, -300, 180)->has_target && pass->points.accuracy == 0);
    field->targets[0].radius_m = 0.35;
    assert_false(scene_throw(scene, 0, -300, 180)->has_target);
    assert_true(scene->play.outcome == DG_OUT && scene->play.score == 0);

    field->targets[0] = (struct dg_field_target){"far", {0, 0, 60}, 100};
    scene_throw(scene, 0, -300, 600);
    assert_true(pass->points.distance == 50 && pass->points.power == 10 &&
                pass->points.spiral == 26.25);
}

static void the_first_target_on_the_path_counts(void **state) {
    (void)state;
    struct scene *scene = gridiron();
    struct dg_passing_field *field = &scene->setup.place.field;
    scene_throw(scene, 0, -300, 180);
    field->target_count = 2;
    field->targets[0] = target_at(scene->flight.points[60], 1);
    field->targets[1] = target_at(scene->flight.points[60], 1.01);
    field->targets[1].name[0] = 'S';
    assert_string_equal(scene_throw(scene, 0, -300, 180)->target, "Spot");
}

static void the_ball_leaves_from_above_the_passer(void **state) {
    (void)state;
    struct scene *scene = gridiron();
    scene->setup.place.field.passer = (struct dg_field_spot){3, 0, 10};
    assert_near(scene_throw(scene, 0, -300, 180)->distance_m, 35.44, 0.005);
    assert_near(scene_distance(scene->flight.points[0], (struct dg_vec3){3, 1.8, 9.144}), 0, 1e-9);
}

static void the_preview_lies_on_the_throw(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct scene *scene = scene_random_throw(seed);
        struct dg_preview preview;
        dg_game(DG_GAME_PASSING)->preview(&scene->setup, &scene->traits, &scene->input, &preview);
        scene_play(scene);
        double landing_s = dg_marks_find(&scene->flight.marks, DG_MARK_LANDING) / 60.0;
        assert_in_range(preview.count, 2, DG_PREVIEW_POINTS_MAX);
        for (int32_t i = 0; i < preview.count; i++) {
            struct dg_vec3 point;
            dg_flight_position(&scene->flight, landing_s * i / (preview.count - 1), &point);
            assert_near(scene_distance(preview.points[i], point), 0, 1e-9);
        }
    }
}

static void refuses_a_swipe_of_no_length_or_duration(void **state) {
    (void)state;
    const struct {
        struct dg_swipe swipe;
        const char *field;
    } cases[] = {{{0, 0, 100}, "dx_px"},        {{0.004, -0.004, 100}, "dx_px"},
                 {{0, -300, 0}, "duration_ms"}, {{0, -300, -5}, "duration_ms"},
                 {{0, NAN, 100}, "dy_px"},      {{INFINITY, 1, 100}, "dx_px"}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct dg_objection invalid;
        union dg_input input = {.swipe = cases[i].swipe};
        assert_false(dg_game(DG_GAME_PASSING)->check_input(&gridiron()->setup, &input, &invalid));
        assert_string_equal(invalid.field, cases[i].field);
    }
}

static void bots_complete_some_passes_and_each_miss_is_an_out(void **state) {
    (void)state;
    const struct dg_game *game = dg_game(DG_GAME_PASSING);
    struct scene *scene = gridiron();
    struct dg_count count = {0};
    int32_t complete = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        game->bot_input(&scene->setup, seed, &scene->input);
        scene_play(scene);
        complete += game->summarize(&scene->play).success;
        assert_true(game->count(&count, scene->play.outcome));
    }
    assert_in_range(complete, 60, 160);
    assert_int_equal(count.outs, 200 - complete);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_straight_swipe_lands_where_it_should),
        cmocka_unit_test(launches_follow_the_formula_and_mirror),
        cmocka_unit_test(no_ball_skips_a_small_target),
        cmocka_unit_test(a_hit_scores_four_parts),
        cmocka_unit_test(the_first_target_on_the_path_counts),
        cmocka_unit_test(the_ball_leaves_from_above_the_passer),
        cmocka_unit_test(the_preview_lies_on_the_throw),
        cmocka_unit_test(refuses_a_swipe_of_no_length_or_duration),
        cmocka_unit_test(bots_complete_some_passes_and_each_miss_is_an_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
