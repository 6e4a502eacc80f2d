/* From a swing to a launch, who may state what, and what a turn does to the count. */
#include "shared/random.h"
#include "tests/support/scenes.h"

#include <math.h>

static const struct dg_game *derby(void) {
    return dg_game(DG_GAME_DERBY);
}

static struct dg_swing zoned(int32_t zone, double aim, double launch_deg, double spray_deg) {
    struct dg_swing swing = scene_hand_built(106, launch_deg, spray_deg);
    swing.zone = zone;
    swing.aim = aim;
    return swing;
}

/* The field that a server would name in refusing the swing, or "". */
static const char *refusal(const struct scene *scene, struct dg_swing swing) {
    struct dg_objection invalid;
    union dg_input input = {.swing = swing};
    return derby()->check_input(&scene->setup, &input, &invalid) ? "" : invalid.field;
}

static void contact_fills_each_zones_ranges_evenly(void **state) {
    (void)state;
    const double lows[3][3] = {{103, 25, -8}, {94, 18, -18}, {55, -15, -35}};
    const double highs[3][3] = {{113, 35, 8}, {106, 42, 18}, {88, 70, 35}};
    const double gravities[] = {1, 1.05, 1.15};
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    for (int32_t zone = 0; zone < DG_ZONE_MISS; zone++) {
        int quarters[3][5] = {0};
        for (scene->seed = 0; scene->seed < 400; scene->seed++) {
            const struct dg_hit *hit =
                scene_hit(scene, (struct dg_swing){.zone = zone, .aim = 0.5});
            const double drawn[] = {hit->exit_mph, hit->launch_deg, hit->spray_deg - 16};
            assert_near(hit->gravity, gravities[zone], 0);
            for (int i = 0; i < 3; i++) {
                double share = (drawn[i] - lows[zone][i]) / (highs[zone][i] - lows[zone][i]);
                assert_near(share, 0.5, 0.5);
                quarters[i][(int)(4 * share)]++;
            }
        }
        for (int i = 0; i < 12; i++) assert_in_range(quarters[i / 4][i % 4], 70, 130);
    }
}

static void a_miss_is_a_strike_and_nothing_flies(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    scene_hit(scene, (struct dg_swing){.zone = DG_ZONE_MISS});
    assert_int_equal(scene->play.outcome, DG_STRIKE);
    assert_false(scene->play.flew || scene->play.path.length ||
                 derby()->summarize(&scene->play).path_ms);
}

static void curve_follows_zone_lift_side_and_batter(void **state) {
    (void)state;
    const struct {
        int32_t zone, bats;
        double aim, launch_deg, spray_deg, batter_curve, curve;
    } cases[] = {
        {DG_ZONE_PERFECT, DG_BATS_RIGHT, 1, 33.75, 0, 1, 2.4},
        {DG_ZONE_NICE, DG_BATS_RIGHT, -1, 28, 30, 1, -1.44},
        {DG_ZONE_SOUR, DG_BATS_RIGHT, 1, 28, 0, 0, 0.72},
        {DG_ZONE_PERFECT, DG_BATS_RIGHT, 1, 56.25, 0, 1, 1.2},
        {DG_ZONE_PERFECT, DG_BATS_RIGHT, 1, 80, 0, 1, 0},
        {DG_ZONE_PERFECT, DG_BATS_RIGHT, 0, 28, -8.4, 1, 0},
        {DG_ZONE_PERFECT, DG_BATS_RIGHT, 0, 28, 14.1, 1, 1.2},
        {DG_ZONE_PERFECT, DG_BATS_LEFT, 0, 28, 8.4, 1, 0},
        {DG_ZONE_PERFECT, DG_BATS_LEFT, 0, 28, -60, 1, -2.4},
        {DG_ZONE_PERFECT, DG_BATS_RIGHT, 0.5, 28, 0, 2, 2.4},
    };
    struct scene *scene = scene_in_open_field();
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        scene->traits = (struct dg_traits){cases[i].bats, cases[i].batter_curve};
        struct dg_swing swing =
            zoned(cases[i].zone, cases[i].aim, cases[i].launch_deg, cases[i].spray_deg);
        assert_near(scene_hit(scene, swing)->curve, cases[i].curve, 0);
    }
    assert_near(scene->play.detail.hit.landing_spray_deg, 8, 0.25);
    scene->traits.batter_curve = 1;
    assert_near(scene_hit(scene, zoned(DG_ZONE_PERFECT, 0.5, 28, 0))->landing_spray_deg, 4, 0.25);
}

static void own_curve_and_gravity_are_clamped_unless_hand_built(void **state) {
    (void)state;
    const struct {
        int32_t zone;
        bool adjusted;
        double curve, gravity, curve_used, gravity_used;
    } cases[] = {
        {DG_ZONE_NICE, false, -1.44, 1.15, -1.44, 1.15}, {DG_ZONE_NICE, true, -9, 1.1, -1.44, 1.1},
        {DG_ZONE_NICE, true, 1, 0.2, 1, 1.05},           {DG_ZONE_PERFECT, true, 0, 7, 0, 1.15},
        {DG_ZONE_NONE, false, 9, 0.2, 9, 0.2},
    };
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct dg_swing swing = zoned(cases[i].zone, 1, 28, 0);
        swing.has_curve = swing.has_gravity = true;
        swing.curve = cases[i].curve;
        swing.gravity = cases[i].gravity;
        const struct dg_hit *hit = scene_hit(scene, swing);
        assert_near(hit->curve, cases[i].curve_used, 0);
        assert_near(hit->gravity, cases[i].gravity_used, 0);
        assert_int_equal(hit->adjusted, cases[i].adjusted);
    }
    const struct dg_hit *plain = scene_hit(scene, zoned(DG_ZONE_NONE, 1, 28, 30));
    assert_true(plain->curve == 0 && plain->gravity == 1);
}

static void stated_contact_needs_the_rule_and_the_zones_range(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    assert_string_equal(refusal(scene, (struct dg_swing){0}), "");
    assert_string_equal(refusal(scene, zoned(DG_ZONE_PERFECT, 0, 28, 0)), "exit_mph");
    scene->setup.rules.game.derby.contact = DG_BY_CLIENT;
    assert_string_equal(refusal(scene, zoned(DG_ZONE_PERFECT, 0, 35, -80)), "");
    assert_string_equal(refusal(scene, zoned(DG_ZONE_SOUR, 0, 28, 0)), "exit_mph");
    assert_string_equal(refusal(scene, zoned(DG_ZONE_PERFECT, 0, 35.01, 0)), "launch_deg");
    assert_string_equal(refusal(scene, zoned(DG_ZONE_PERFECT, 0, NAN, 0)), "launch_deg");
    assert_string_equal(refusal(scene, zoned(DG_ZONE_PERFECT, 0, 28, 80.01)), "spray_deg");
    assert_string_equal(refusal(scene, zoned(DG_ZONE_PERFECT, 1.5, 28, 0)), "aim");
    assert_string_equal(refusal(scene, zoned(DG_ZONE_NONE, 0, 28, 0)), "zone");
    assert_string_equal(refusal(scene, (struct dg_swing){.bat_count = 11}), "bat");
}

static void claims_count_only_if_the_client_judges(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_swing swing = {.zone = DG_ZONE_SOUR,
                             .has_home_run = true,
                             .home_run = true,
                             .has_distance_ft = true,
                             .distance_ft = 612.5,
                             .has_score = true,
                             .score = 777};
    assert_false(scene_hit(scene, swing)->home_run);
    assert_true(scene->play.score == 0 && derby()->server_judges(&scene->setup.rules));
    struct dg_play local = scene->play;

    scene->setup.rules.game.derby.judge = DG_BY_CLIENT;
    assert_false(derby()->server_judges(&scene->setup.rules));
    scene_hit(scene, swing);
    assert_true(scene->play.path_hash == local.path_hash);
    derby()->overwrite(&local, &scene->play);
    assert_true(local.outcome == DG_HOME_RUN && local.score == 777);
    assert_true(local.detail.hit.home_run && local.detail.hit.fair);
    assert_near(local.detail.hit.distance_ft, 612.5, 0);

    swing.has_score = false;
    scene_hit(scene, swing);
    assert_int_equal(scene->play.score, 612);
    swing.distance_ft = 2000.01;
    assert_string_equal(refusal(scene, swing), "distance_ft");
    assert_string_equal(refusal(scene, (struct dg_swing){.has_score = true, .score = -1}), "score");
    swing.has_fair = true;
    assert_string_equal(refusal(scene, swing), "fair");
}

static void the_rules_limit_batter_curve(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_objection invalid;
    scene->setup.rules.game.derby.batter_curve_max = 1.5;
    assert_true(derby()->check_traits(&scene->setup, &(struct dg_traits){0, 1.5}, &invalid));
    assert_false(derby()->check_traits(&scene->setup, &(struct dg_traits){0, 0.5}, &invalid));
    assert_false(derby()->check_traits(&scene->setup, &(struct dg_traits){0, 2}, &invalid));
    assert_near(invalid.max, 1.5, 0);
}

static void outcomes_move_the_count(void **state) {
    (void)state;
    const struct {
        int32_t outcome, outs, strikes;
        bool next_batter;
    } turns[] = {{DG_FOUL, 0, 1, false},  {DG_STRIKE, 0, 2, false}, {DG_FOUL, 0, 2, false},
                 {DG_STRIKE, 1, 0, true}, {DG_STRIKE, 1, 1, false}, {DG_HOME_RUN, 1, 0, true},
                 {DG_FOUL, 1, 1, false},  {DG_OUT, 2, 0, true}};
    struct dg_count count = {0};
    for (size_t i = 0; i < sizeof turns / sizeof turns[0]; i++) {
        assert_int_equal(derby()->count(&count, turns[i].outcome), turns[i].next_batter);
        assert_true(count.outs == turns[i].outs && count.strikes == turns[i].strikes);
    }
}

static void a_moving_bat_deflects_the_ball(void **state) {
    (void)state;
    assert_near(dg_bat_deflect(135, 0), 225, 0);
    assert_near(dg_bat_deflect(135, -0.3), 225, 0);
    assert_near(dg_bat_deflect(135, -0.5), 235, 1e-9);
    assert_near(dg_bat_deflect(160, 1), 190, 0);
    assert_near(dg_bat_deflect(90, 1), 235, 1e-9);
    assert_near(dg_bat_deflect(60, -1), 335, 1e-9);
    uint64_t seed = 6;
    for (int i = 0; i < 10000; i++) {
        double heading_deg = dg_random_between(&seed, 0, 360);
        assert_near(dg_bat_deflect(heading_deg, dg_random_between(&seed, -2, 2)), 270, 80);
    }
}

static void the_tracker_keeps_ten_frames_since_a_reversal(void **state) {
    (void)state;
    struct dg_bat_tracker tracker = {0};
    assert_near(dg_bat_speed(tracker.frames, tracker.count), 0, 0);
    for (int i = 0; i < 20; i++) dg_bat_track(&tracker, 1);
    for (int i = 0; i < 4; i++) dg_bat_track(&tracker, 0);
    assert_int_equal(tracker.count, 10);
    assert_near(dg_bat_speed(tracker.frames, tracker.count), 0.6, 1e-12);
    dg_bat_track(&tracker, -0.8);
    assert_int_equal(tracker.count, 1);
    assert_near(dg_bat_speed(tracker.frames, tracker.count), -0.8, 0);
    assert_near(dg_bat_speed((double[]){-1, 1, 0, 0, -1, 0}, 6), -0.5, 0);
}

static void a_swings_bat_turns_its_spray_before_the_curve(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_swing swing = zoned(DG_ZONE_PERFECT, 0, 28, 4.1);
    swing.bat_count = 1;
    assert_near(scene_hit(scene, swing)->spray_deg, 4.1, 0);
    swing.bat[0] = -0.5;
    const struct dg_hit *hit = scene_hit(scene, swing);
    assert_near(hit->spray_deg, 14.1, 0);
    assert_near(hit->curve, 1.2, 0);
    swing.spray_deg = 75;
    assert_near(scene_hit(scene, swing)->spray_deg, 80, 0);
}

static void the_preview_and_average_luck_are_the_middle_of_the_zone(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_preview preview;
    struct dg_objection invalid;
    union dg_input input = {.swing = {.aim = -0.5}};
    assert_true(dg_simulate_preview(&scene->setup, NULL, &input, &preview, &invalid));
    struct dg_swing middle = zoned(DG_ZONE_PERFECT, -0.5, 30, -16);
    middle.exit_mph = 108;
    scene_hit(scene, middle);
    int32_t landing = dg_marks_find(&scene->flight.marks, DG_MARK_LANDING);
    assert_int_equal(preview.count, DG_PREVIEW_POINTS_MAX);
    assert_near(scene_distance(preview.points[99], scene->flight.points[landing]), 0, 0);
    struct dg_play average;
    assert_true(
        dg_simulate_average(&scene->setup, NULL, &input, &average, &scene->flight, &invalid));
    assert_int_equal(average.path_hash, scene->play.path_hash);

    input.swing.zone = DG_ZONE_MISS;
    assert_true(dg_simulate_preview(&scene->setup, NULL, &input, &preview, &invalid));
    assert_int_equal(preview.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contact_fills_each_zones_ranges_evenly),
        cmocka_unit_test(a_miss_is_a_strike_and_nothing_flies),
        cmocka_unit_test(curve_follows_zone_lift_side_and_batter),
        cmocka_unit_test(own_curve_and_gravity_are_clamped_unless_hand_built),
        cmocka_unit_test(stated_contact_needs_the_rule_and_the_zones_range),
        cmocka_unit_test(claims_count_only_if_the_client_judges),
        cmocka_unit_test(the_rules_limit_batter_curve),
        cmocka_unit_test(outcomes_move_the_count),
        cmocka_unit_test(a_moving_bat_deflects_the_ball),
        cmocka_unit_test(the_tracker_keeps_ten_frames_since_a_reversal),
        cmocka_unit_test(a_swings_bat_turns_its_spray_before_the_curve),
        cmocka_unit_test(the_preview_and_average_luck_are_the_middle_of_the_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
