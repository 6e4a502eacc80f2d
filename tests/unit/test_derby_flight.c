/* A baseball's flight against known figures, and what each solid thing does to it. */
#include "tests/support/scenes.h"

#include <math.h>

static const struct dg_hit *hit_with(struct scene *scene, double exit_mph, double launch_deg,
                                     double spray_deg, double curve, double gravity) {
    struct dg_swing swing = scene_hand_built(exit_mph, launch_deg, spray_deg);
    swing.has_curve = swing.has_gravity = true;
    swing.curve = curve;
    swing.gravity = gravity;
    return scene_hit(scene, swing);
}

static void carries_in_an_open_field(void **state) {
    (void)state;
    const struct {
        double exit_mph, launch_deg, curve, gravity, carry_ft, bend_deg;
    } cases[] = {
        {106, 28, 0, 1, 415.2, 0},      {106, 28, 0, 1.05, 400.8, 0},
        {106, 28, 0, 1.15, 376.6, 0},   {106, 28, 1.2, 1, 410.1, 3.85},
        {106, 28, 2.4, 1, 406.6, 7.79}, {106, 28, -2.4, 1, 406.6, -7.79},
        {100, 15, 0, 1, 269.6, 0},      {100, 45, 0, 1, 417.1, 0},
    };
    struct scene *scene = scene_in_open_field();
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const struct dg_hit *hit = hit_with(scene, cases[i].exit_mph, cases[i].launch_deg, 0,
                                            cases[i].curve, cases[i].gravity);
        assert_near(hit->distance_ft, cases[i].carry_ft, 0.055);
        assert_near(hit->landing_spray_deg, cases[i].bend_deg, 0.005);
        assert_true(hit->total_distance_ft > hit->distance_ft && hit->bounces > 0 &&
                    hit->path_s < 14);
    }
    assert_near(hit_with(scene, 106, 28, 0, 0, 1)->landing_s, 4.07, 0.005);
}

static void a_moon_shot_lands_where_time_runs_out(void **state) {
    (void)state;
    struct scene *scene = scene_in_open_field();
    scene->setup.place.park.gravity_scale = 0.165;
    const struct dg_hit *hit = hit_with(scene, 106, 28, 0, 0, 1);
    assert_near(hit->distance_ft, 939.9, 0.055);
    assert_near(hit->landing_s, 14, 0);
    assert_true(scene->flight.points[DG_STEPS_MAX].y > 1 && hit->bounces == 0);
}

static void the_realistic_flight_carries(void **state) {
    (void)state;
    struct scene *scene = scene_in_open_field();
    scene->setup.place.park.flight = DG_FLIGHT_REALISTIC;
    assert_near(hit_with(scene, 100, 45, 0, 0, 1)->distance_ft, 315.3, 0.055);
    const struct dg_hit *hit = hit_with(scene, 106, 28, 0, 0, 1);
    assert_near(hit->distance_ft, 411.3, 0.055);
    assert_near(hit->landing_s, 5.10, 0.005);
    scene->setup.place.park.air_density = 0.82;
    assert_true(hit_with(scene, 106, 28, 0, 0, 1)->distance_ft > 425);
}

static void results_in_classic(void **state) {
    (void)state;
    const struct {
        double exit_mph, launch_deg, spray_deg, curve, carry_ft, landing_deg;
        int32_t outcome, score;
        bool smashed;
        const char *target;
    } cases[] = {
        {103, 27, 0, 0, 392.5, 0, DG_OUT, 0, false, ""},
        {106, 28, -20, 0, 409.5, -20, DG_HOME_RUN, 409, false, ""},
        {112, 32, 0, 0, 430.0, 0, DG_HOME_RUN, 430 + 250, true, ""},
        {102, 28, -38, 0, 382.9, -38, DG_HOME_RUN, 382 + 500, false, "bell"},
        {100, 28, 43, 2.4, 375.1, 50.8, DG_FOUL, 0, false, ""},
        {90, 28, 47, -2.4, 322.5, 39.2, DG_OUT, 0, false, ""},
    };
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const struct dg_hit *hit = hit_with(scene, cases[i].exit_mph, cases[i].launch_deg,
                                            cases[i].spray_deg, cases[i].curve, 1);
        assert_near(hit->distance_ft, cases[i].carry_ft, 0.055);
        assert_near(hit->landing_spray_deg, cases[i].landing_deg, 0.05);
        assert_int_equal(scene->play.outcome, cases[i].outcome);
        assert_int_equal(scene->play.score, cases[i].score);
        assert_int_equal(hit->home_run, cases[i].outcome == DG_HOME_RUN);
        assert_int_equal(hit->fair, cases[i].outcome != DG_FOUL);
        assert_int_equal(hit->smashed_scoreboard, cases[i].smashed);
        assert_string_equal(hit->target, cases[i].target);
    }
}

static void the_foul_lines_are_fair(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    for (int side = -1; side <= 1; side += 2) {
        assert_true(hit_with(scene, 106, 28, side * 45, 0, 1)->home_run);
        assert_true(hit_with(scene, 70, 28, side * 45, 0, 1)->fair);
        assert_false(hit_with(scene, 106, 28, side * 45.01, 0, 1)->fair);
    }
}

static void wind_blows_toward_its_angle(void **state) {
    (void)state;
    struct scene *scene = scene_in_open_field();
    struct dg_park *park = &scene->setup.place.park;
    park->wind_mph = 15;
    assert_true(hit_with(scene, 106, 28, 0, 0, 1)->distance_ft > 435);
    park->wind_toward_deg = 180;
    assert_true(hit_with(scene, 106, 28, 0, 0, 1)->distance_ft < 395);
    park->wind_toward_deg = -90;
    assert_true(hit_with(scene, 106, 28, 0, 0, 1)->landing_spray_deg < -2);
}

/* In a vacuum only gravity acts between steps, so the shares kept can be read off the path. */
static struct scene *airless(void) {
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    scene->setup.place.park.air_density = 0;
    return scene;
}

static struct dg_vec3 velocity_in(const struct dg_flight *flight, int32_t step) {
    struct dg_vec3 a = flight->points[step - 1], b = flight->points[step];
    return (struct dg_vec3){(b.x - a.x) * 60, (b.y - a.y) * 60, (b.z - a.z) * 60};
}

static void assert_rebound(const struct dg_flight *flight, int32_t kind, double keeps_normal,
                           double keeps_rest) {
    const double fall = 9.81 / 60;
    int32_t step = dg_marks_find(&flight->marks, kind);
    assert_true(step > 0);
    assert_near(scene_distance(flight->points[step], flight->points[step - 1]), 0, 0);
    struct dg_vec3 before = velocity_in(flight, step - 1), after = velocity_in(flight, step + 1);
    assert_near(after.z, -keeps_normal * before.z, 1e-9);
    assert_near(after.y, keeps_rest * (before.y - fall) - fall, 1e-9);
}

static void each_solid_keeps_its_share_of_the_speed(void **state) {
    (void)state;
    struct scene *scene = airless();
    assert_true(hit_with(scene, 95, 21, 0, 0, 1)->hit_wall);
    assert_int_equal(scene->play.outcome, DG_OUT);
    assert_rebound(&scene->flight, DG_MARK_WALL, 0.4, 0.8);

    const struct dg_hit *hit = hit_with(scene, 95, 28, 0, 0, 1);
    assert_near(hit->scoreboard_hole.z, 430 * DG_METRES_PER_FOOT, 0.001);
    assert_rebound(&scene->flight, DG_MARK_SCOREBOARD, 0.15, 0.35);

    scene->setup.place.park.has_scoreboard = false;
    scene->setup.place.park.stands.step_rise_ft = 60;
    assert_true(hit_with(scene, 95, 28, 0, 0, 1)->home_run);
    assert_rebound(&scene->flight, DG_MARK_STANDS, 0.4, 0.8);
}

static void the_floor_bounces_then_rolls_then_stops(void **state) {
    (void)state;
    struct scene *scene = airless();
    hit_with(scene, 30, 40, 0, 0, 1);
    const struct dg_flight *flight = &scene->flight;
    int32_t landing = dg_marks_find(&flight->marks, DG_MARK_LANDING), last = flight->steps;
    struct dg_vec3 before = velocity_in(flight, landing - 1),
                   after = velocity_in(flight, landing + 1);
    assert_near(flight->points[landing].y, 0.037, 0);
    assert_near(after.z, 0.62 * before.z, 1e-9);
    assert_near(after.y, -0.45 * (before.y - 9.81 / 60) - 9.81 / 60, 1e-9);
    assert_near(velocity_in(flight, last - 1).z - velocity_in(flight, last).z, 0.6 * 9.81 / 60,
                1e-9);
    assert_true(velocity_in(flight, last - 1).z >= 0.25 && velocity_in(flight, last).z < 0.25);
}

static void a_bounce_over_the_wall_is_no_home_run(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    const struct dg_hit *hit = hit_with(scene, 90, 38, 0, 0, 1);
    assert_true(hit->distance_ft < 400 && hit->total_distance_ft > 400);
    assert_true(hit->fair && !hit->home_run && !hit->hit_wall);
}

static void only_the_scoreboards_front_smashes(void **state) {
    (void)state;
    struct scene *scene = scene_in_open_field();
    struct dg_park *park = &scene->setup.place.park;
    park->has_scoreboard = true;
    park->scoreboard = (struct dg_scoreboard){0, 20, 100, 0, 30};
    park->wind_mph = 60;
    park->wind_toward_deg = 180;
    assert_false(hit_with(scene, 80, 65, 0, 0, 1)->smashed_scoreboard);
    assert_true(dg_marks_find(&scene->flight.marks, DG_MARK_SCOREBOARD) > 0);
    assert_true(scene->flight.points[scene->flight.steps].z > 20 * DG_METRES_PER_FOOT);
}

static void a_hook_from_foul_ground_meets_the_side_of_the_stands(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    scene->setup.place.park.stands.step_rise_ft = 30;
    assert_false(hit_with(scene, 110, 28, 52, -2.4, 1)->fair);
    int32_t step = dg_marks_find(&scene->flight.marks, DG_MARK_STANDS);
    assert_true(step > 0);
    struct dg_vec3 before = velocity_in(&scene->flight, step - 1);
    struct dg_vec3 after = velocity_in(&scene->flight, step + 1);
    assert_near((after.x - after.z) / (before.x - before.z), -0.4, 0.03);
    assert_near((after.x + after.z) / (before.x + before.z), 0.8, 0.01);
}

static void a_fast_ball_cannot_jump_thin_stands(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    scene->setup.place.park.has_scoreboard = false;
    scene->setup.place.park.stands = (struct dg_stands){10, 0.1, 200, 1};
    for (int exit_mph = 110; exit_mph < 130; exit_mph++) {
        assert_true(hit_with(scene, exit_mph, 28, 0, 0, 1)->total_distance_ft < 410);
    }
}

static void a_ball_blown_against_the_wall_comes_down(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_park *park = &scene->setup.place.park;
    for (int32_t i = 0; i < park->wall_count; i++) {
        park->wall[i].distance_ft = 60;
        park->wall[i].height_ft = 500;
    }
    park->wind_mph = 100;
    assert_true(hit_with(scene, 90, 50, 0, 0, 1)->landing_s < 14);
}

static void the_most_valuable_target_pays_and_only_for_a_home_run(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_park *park = &scene->setup.place.park;
    park->targets[1] = (struct dg_park_target){"gong", 900, -38, 20, 13, 5};
    park->targets[2] = (struct dg_park_target){"elsewhere", 5000, 30, 380, 12, 12};
    park->target_count = 3;
    assert_string_equal(hit_with(scene, 102, 28, -38, 0, 1)->target, "gong");
    assert_int_equal(scene->play.score, 382 + 900);
    assert_false(hit_with(scene, 80, 28, -38, 0, 1)->has_target);
}

static void values_are_rounded_before_use(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "windy");
    hit_with(scene, 106.13, 28, -20, 1.2, 1);
    uint64_t hash = scene->play.path_hash;
    scene->setup.place.park.wind_mph += 0.0004;
    assert_near(hit_with(scene, 106.134, 27.996, -20.004, 1.2001, 1.001)->exit_mph, 106.13, 0);
    assert_true(scene->play.path_hash == hash);
    hit_with(scene, 106.136, 28, -20, 1.2, 1);
    assert_true(scene->play.path_hash != hash);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(carries_in_an_open_field),
        cmocka_unit_test(a_moon_shot_lands_where_time_runs_out),
        cmocka_unit_test(the_realistic_flight_carries),
        cmocka_unit_test(results_in_classic),
        cmocka_unit_test(the_foul_lines_are_fair),
        cmocka_unit_test(wind_blows_toward_its_angle),
        cmocka_unit_test(each_solid_keeps_its_share_of_the_speed),
        cmocka_unit_test(the_floor_bounces_then_rolls_then_stops),
        cmocka_unit_test(a_bounce_over_the_wall_is_no_home_run),
        cmocka_unit_test(only_the_scoreboards_front_smashes),
        cmocka_unit_test(a_hook_from_foul_ground_meets_the_side_of_the_stands),
        cmocka_unit_test(a_fast_ball_cannot_jump_thin_stands),
        cmocka_unit_test(a_ball_blown_against_the_wall_comes_down),
        cmocka_unit_test(the_most_valuable_target_pays_and_only_for_a_home_run),
        cmocka_unit_test(values_are_rounded_before_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
