/* A studio's own physics, and the swings and throws of its own model. */
#include "shared/games.h"
#include "tests/support/scenes.h"

#include <math.h>
#include <string.h>

/* The field that a server would name in refusing the scene's input, or "". */
static const char *refusal(const struct scene *scene) {
    struct dg_objection invalid;
    const struct dg_game *game = dg_game(scene->setup.game);
    return game->check_input(&scene->setup, &scene->input, &invalid) ? "" : invalid.field;
}

static uint64_t hash_of_bots(struct scene *scene) {
    static struct dg_setup ordinary;
    dg_setup_default(&ordinary, scene->setup.game);
    uint64_t hash = 0;
    for (scene->seed = 0; scene->seed < 150; scene->seed++) {
        dg_game(ordinary.game)->bot_input(&ordinary, scene->seed, &scene->input);
        if (ordinary.game == DG_GAME_PASSING)
            scene->setup.rules.game.passing.flight = (int32_t)(scene->seed % 2);
        scene_play(scene);
        hash = hash * 31 + scene->play.path_hash;
    }
    return hash;
}

static void each_constant_changes_flights_and_is_rounded_first(void **state) {
    (void)state;
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        struct scene *scene = scene_in(game, game == DG_GAME_DERBY ? "classic" : "gridiron");
        const struct dg_field *physics = dg_game_rules_schema(game)->fields;
        while (strcmp(physics->name, "physics") != 0) physics++;
        uint64_t usual = hash_of_bots(scene);
        for (size_t i = 0; i < physics->schema->count; i++) {
            const struct dg_field *field = &physics->schema->fields[i];
            double *constant =
                (double *)((char *)&scene->setup.rules.game + physics->offset + field->offset);
            double standard = *constant;
            *constant = standard * 0.6;
            if (hash_of_bots(scene) == usual) fail_msg("%s changes nothing", field->name);
            *constant = standard + 4e-7; /* Left so, for the comparison below. */
        }
        assert_true(hash_of_bots(scene) == usual);
    }
}

static void drag_and_the_zones_columns_follow_the_rules(void **state) {
    (void)state;
    struct scene *scene = scene_in_open_field();
    struct dg_derby_rules *rules = &scene->setup.rules.game.derby;
    scene->setup.place.park.air_density = 1.25;
    double carry_ft = scene_hit(scene, scene_hand_built(106, 28, 0))->distance_ft;
    scene->setup.place.park.air_density = 1;
    rules->physics.drag_per_m = 0.00525;
    assert_near(scene_hit(scene, scene_hand_built(106, 28, 0))->distance_ft, carry_ft, 0.01);

    rules->physics.curve_m_s2 = 4;
    rules->zones[DG_ZONE_NICE] = (struct dg_zone_ranges){100, 100, 20, 20, 0, 0.5, 1.4};
    const struct dg_hit *hit = scene_hit(scene, (struct dg_swing){.zone = DG_ZONE_NICE, .aim = -1});
    assert_true(hit->curve == -2 && hit->gravity == 1.4);
    hit = scene_hit(scene, (struct dg_swing){.has_gravity = true, .gravity = 3});
    assert_true(hit->gravity == 1.4 && hit->adjusted);
}

static void the_bounciest_ball_still_stops(void **state) {
    (void)state;
    struct scene *scene = scene_in_open_field();
    scene->setup.place.park.gravity_scale = 5;
    scene->setup.rules.game.derby.physics.ground_restitution = 0.9;
    scene->setup.rules.game.derby.physics.bounce_min_m_s = 0.1;
    assert_true(scene_hit(scene, scene_hand_built(60, 20, 0))->path_s < 6);
}

static void a_judging_clients_launch_is_flown_as_stated(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_derby_rules *rules = &scene->setup.rules.game.derby;
    struct dg_swing swing = scene_hand_built(100, 28, 0);
    swing.zone = DG_ZONE_NICE;
    swing.has_curve = swing.has_gravity = true;
    swing.curve = 1.8;
    swing.gravity = 1.03;
    rules->contact = DG_BY_CLIENT;
    const struct dg_hit *hit = scene_hit(scene, swing);
    assert_true(hit->curve == 1.44 && hit->gravity == 1.05 && hit->adjusted);
    rules->judge = DG_BY_CLIENT;
    scene_hit(scene, swing);
    assert_true(hit->curve == 1.8 && hit->gravity == 1.03 && !hit->adjusted);
    swing.curve = -900;
    assert_true(scene_hit(scene, swing)->curve == -50 && hit->adjusted);

    scene_hit(scene, scene_hand_built(40, 60, 170));
    assert_true(scene->play.outcome == DG_FOUL && hit->landing_spray_deg == 170);
    assert_string_equal(refusal(scene), "");
    scene->input.swing.zone = DG_ZONE_PERFECT;
    assert_string_equal(refusal(scene), "");
    scene->input.swing.exit_mph = 251;
    assert_string_equal(refusal(scene), "exit_mph");
    scene->input.swing = scene_hand_built(100, 28, 0);
    rules->contact = DG_BY_SERVER;
    assert_string_equal(refusal(scene), "zone");
}

static void a_verdict_names_a_target_the_wall_and_the_scoreboard(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_swing swing = scene_hand_built(106, 28, -20);
    swing.has_target = swing.has_hit_wall = swing.has_smashed_scoreboard = true;
    swing.hit_wall = swing.smashed_scoreboard = true;
    strcpy(swing.target, "bell");
    const struct dg_hit *hit = scene_hit(scene, swing);
    assert_false(hit->has_target || hit->hit_wall || hit->smashed_scoreboard);
    struct dg_play local = scene->play;

    scene->setup.rules.game.derby.judge = DG_BY_CLIENT;
    assert_string_equal(scene_hit(scene, swing)->target, "bell");
    assert_true(hit->hit_wall && hit->smashed_scoreboard);
    assert_near(hit->scoreboard_hole.z, 430 * DG_METRES_PER_FOOT, 0.001);
    assert_int_equal(scene->play.score, local.score + 500 + 250);
    dg_game(DG_GAME_DERBY)->overwrite(&local, &scene->play);
    assert_memory_equal(&local, &scene->play, sizeof local);

    strcpy(swing.target, "blimp");
    swing.has_scoreboard_hole = true;
    swing.scoreboard_hole = (struct dg_vec3){1, 2, 3};
    assert_string_equal(scene_hit(scene, swing)->target, "blimp");
    assert_true(hit->scoreboard_hole.y == 2 && scene->play.score == local.score - 500);

    swing = scene_hand_built(102, 28, -38); /* It rings the bell. */
    swing.has_target = true;
    assert_false(scene_hit(scene, swing)->has_target);
    assert_int_equal(scene->play.score, 382);
}

static void a_throw_states_its_release_if_the_rules_allow(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_PASSING, "gridiron");
    struct dg_passing_rules *rules = &scene->setup.rules.game.passing;
    struct dg_swipe *swipe = &scene->input.swipe;
    const struct dg_pass swiped = *scene_throw(scene, 40, -300, 180),
                         *pass = &scene->play.detail.pass;
    *swipe = (struct dg_swipe){.velocity_m_s = swiped.launch,
                               .has_velocity_m_s = true,
                               .spin_rad_s = swiped.spin,
                               .has_spin_rad_s = true};
    scene_play(scene);
    assert_near(pass->distance_m, swiped.distance_m, 0.011);
    assert_near(pass->power, swiped.power, 0.01);
    assert_string_equal(refusal(scene), "velocity_m_s");
    rules->contact = DG_BY_CLIENT;
    assert_string_equal(refusal(scene), "");
    swipe->velocity_m_s = (struct dg_vec3){0, 0, -31};
    assert_string_equal(refusal(scene), "velocity_m_s");
    rules->judge = DG_BY_CLIENT;
    assert_string_equal(refusal(scene), "");
    swipe->velocity_m_s.y = 40;
    assert_string_equal(refusal(scene), "velocity_m_s");
    swipe->spin_rad_s.x = 100;
    assert_string_equal(refusal(scene), "spin_rad_s");
}

static void the_passer_moves_within_the_pocket(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_PASSING, "gridiron");
    scene->input.swipe = (struct dg_swipe){0, -300, 180, .passer_dx_m = -3, .passer_dz_m = 2};
    assert_string_equal(refusal(scene), "passer_dx_m");
    scene->setup.place.field.pocket_width_m = 6;
    assert_string_equal(refusal(scene), "passer_dz_m");
    scene->setup.place.field.pocket_depth_m = 4;
    assert_string_equal(refusal(scene), "");
    scene_play(scene);
    assert_near(scene_distance(scene->flight.points[0], (struct dg_vec3){-3, 1.8, 2}), 0, 1e-9);
    assert_near(scene->play.detail.pass.distance_m, 35.44, 0.005);
}

static void a_judging_passer_names_the_target(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_PASSING, "gridiron");
    struct dg_swipe *swipe = &scene->input.swipe;
    *swipe = (struct dg_swipe){0, -300, 900, .target = "bomb", .has_target = true};
    scene_play(scene);
    assert_int_equal(scene->play.outcome, DG_OUT);
    scene->setup.rules.game.passing.judge = DG_BY_CLIENT;
    assert_false(dg_game(DG_GAME_PASSING)->server_judges(&scene->setup.rules));
    scene_play(scene);
    assert_true(scene->play.outcome == DG_COMPLETE && scene->play.score == 50 + 10 + 25);
    assert_near(scene->play.detail.pass.target_distance_ft, 150, 0);

    strcpy(swipe->target, "tight end");
    swipe->has_score = true;
    swipe->score = 7;
    scene_play(scene);
    assert_true(scene->play.outcome == DG_COMPLETE && scene->play.score == 7);
    swipe->score = 10001;
    assert_string_equal(refusal(scene), "score");
}

/* Backspin holds the ball up, from the highest place that a passer can stand. */
static void the_longest_throw_is_within_a_results_range(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_PASSING, "gridiron");
    scene->setup.place.field.passer.height_m = 100;
    scene->setup.rules.game.passing.physics =
        (struct dg_passing_physics){.magnus = 0.005, .ball_radius_m = 0.001, .release_height_m = 5};
    double longest_m = 0;
    for (int spin = 0; spin <= 100; spin += 5) {
        for (int degrees = -80; degrees <= 80; degrees += 10) {
            double angle = degrees * M_PI / 180;
            scene->input.swipe =
                (struct dg_swipe){.velocity_m_s = {0, 50 * sin(angle), 50 * cos(angle)},
                                  .has_velocity_m_s = true,
                                  .spin_rad_s = {-spin, 0, 0},
                                  .has_spin_rad_s = true};
            scene_play(scene);
            longest_m = fmax(longest_m, scene->play.detail.pass.distance_m);
        }
    }
    assert_true(longest_m > 700 && longest_m < 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_constant_changes_flights_and_is_rounded_first),
        cmocka_unit_test(drag_and_the_zones_columns_follow_the_rules),
        cmocka_unit_test(the_bounciest_ball_still_stops),
        cmocka_unit_test(a_judging_clients_launch_is_flown_as_stated),
        cmocka_unit_test(a_verdict_names_a_target_the_wall_and_the_scoreboard),
        cmocka_unit_test(a_throw_states_its_release_if_the_rules_allow),
        cmocka_unit_test(the_passer_moves_within_the_pocket),
        cmocka_unit_test(a_judging_passer_names_the_target),
        cmocka_unit_test(the_longest_throw_is_within_a_results_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
