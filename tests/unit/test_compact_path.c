/* The compact path: how close, how small, and what its reader refuses.
 * SCENES=N runs N random flights instead. */
#include "shared/random.h"
#include "tests/support/scenes.h"

#include <math.h>
#include <stdlib.h>

static struct dg_flight drawn;

static double path_error_m(const struct scene *scene) {
    assert_true(dg_path_expand(&scene->play.path, &drawn));
    assert_int_equal(drawn.steps, scene->flight.steps);
    assert_memory_equal(&drawn.marks, &scene->flight.marks, sizeof drawn.marks);
    double error_m = 0;
    for (int32_t i = 0; i <= drawn.steps; i++) {
        error_m = fmax(error_m, scene_distance(drawn.points[i], scene->flight.points[i]));
    }
    return error_m;
}

/* Returns the path's length. */
static int32_t check_path(const struct scene *scene, uint64_t seed) {
    double error_m = path_error_m(scene);
    if (error_m > 0.05) fail_msg("seed %d is %g m out", (int)seed, error_m);
    return scene->play.path.length;
}

static void is_within_5_cm_in_any_park(void **state) {
    (void)state;
    const char *text = getenv("SCENES");
    uint64_t count = text ? strtoull(text, NULL, 10) : 2000;
    int32_t longest = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        struct scene *scene =
            seed % 8 ? scene_random_hit(seed, seed % 2) : scene_random_throw(seed);
        scene_play(scene);
        int32_t length = check_path(scene, seed);
        if (length > longest) longest = length;
    }
    if (text) print_message("longest: %d bytes\n", (int)longest);
}

/* Only a path that is short of bytes is fitted less closely, and few are. */
static void fits_under_any_physics(void **state) {
    (void)state;
    const char *text = getenv("SCENES");
    uint64_t count = text ? strtoull(text, NULL, 10) : 1000, loose = 0;
    double worst_m = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        struct scene *scene =
            seed % 8 ? scene_random_hit(seed, seed % 2) : scene_random_throw(seed);
        scene_play(scene_customize(scene, seed));
        double error_m = path_error_m(scene);
        loose += error_m > 0.05;
        worst_m = fmax(worst_m, error_m);
    }
    if (text) print_message("loose: %d, by up to %.2f m\n", (int)loose, worst_m);
    assert_true(loose <= count / 10000 && worst_m <= 0.2);
}

static void a_path_with_too_many_rebounds_is_fitted_less_closely(void **state) {
    (void)state;
    const uint64_t seed = 75713;
    struct scene *scene = scene_customize(scene_random_hit(seed, true), seed);
    scene_play(scene);
    assert_near(path_error_m(scene), 0.075, 0.025);
}

static void averages_128_bytes_or_less_in_every_built_in_place(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        for (int32_t place = 0; dg_setup_builtin_at(&scene->setup, game, place); place++) {
            int32_t bytes = 0, paths = 0;
            for (scene->seed = 0; scene->seed < 300; scene->seed++) {
                dg_game(game)->bot_input(&scene->setup, scene->seed, &scene->input);
                scene_play(scene);
                if (!scene->play.flew) continue;
                bytes += check_path(scene, scene->seed);
                paths++;
            }
            assert_in_range(bytes / paths, 20, 127);
        }
    }
}

static void moon_shots_that_rattle_round_the_stands_stay_small(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "moon");
    int32_t rattles = 0;
    uint64_t seed = 14;
    for (int i = 0; i < 1500; i++) {
        double exit_mph = dg_random_between(&seed, 40, 113),
               launch_deg = dg_random_between(&seed, 0, 16);
        scene_hit(scene, scene_hand_built(exit_mph, launch_deg, dg_random_between(&seed, -47, 47)));
        assert_in_range(check_path(scene, (uint64_t)i), 1, 256);
        rattles += scene->flight.steps == DG_STEPS_MAX &&
                   dg_marks_find(&scene->flight.marks, DG_MARK_STANDS) >= 0;
    }
    assert_true(rattles > 50);
}

static void even_noise_fits_the_bound(void **state) {
    (void)state;
    static struct dg_flight noise = {.steps = DG_STEPS_MAX, .marks.count = DG_MARKS_MAX};
    uint64_t seed = 1;
    for (int32_t i = 0; i <= DG_STEPS_MAX; i++) {
        noise.points[i].x = dg_random_between(&seed, -9000, 9000);
        noise.points[i].y = dg_random_between(&seed, -9000, 9000);
        noise.points[i].z = dg_random_between(&seed, -9000, 9000);
    }
    for (int32_t i = 0; i < DG_MARKS_MAX; i++) noise.marks.items[i].step = 30 * (i + 1);
    struct dg_path path;
    dg_path_fit(&noise, &path);
    assert_true(dg_path_expand(&path, &drawn));
    assert_int_equal(drawn.steps, DG_STEPS_MAX);
}

/* The example in docs/compact-path.md. */
static const struct dg_path example = {19,
                                       {0x00, 0x64, 0x00, 0x01, 0x3d, 0x00, 0x3c, 0x00, 0x31, 0xe8,
                                        0x07, 0x00, 0xf4, 0x03, 0x00, 0x01, 0x00, 0x2d, 0x10}};

static void reads_the_documented_bytes(void **state) {
    (void)state;
    assert_true(dg_path_expand(&example, &drawn));
    assert_int_equal(drawn.steps, 61);
    assert_int_equal(dg_marks_find(&drawn.marks, DG_MARK_LANDING), 61);
    assert_near(scene_distance(drawn.points[0], (struct dg_vec3){0, 1, 0}), 0, 1e-9);
    assert_near(scene_distance(drawn.points[30], (struct dg_vec3){0, 3.25, 5}), 0, 1e-9);
    assert_near(scene_distance(drawn.points[61], (struct dg_vec3){0, 0.04, 10.16}), 0, 1e-9);
}

static void positions_are_interpolated_and_clamped(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    scene_hit(scene, scene_hand_built(106, 28, -20));
    const struct dg_flight *flight = &scene->flight;
    const struct dg_vec3 *points = flight->points;
    const struct {
        double seconds;
        struct dg_vec3 a, b;
    } cases[] = {{-1, points[0], points[0]},
                 {NAN, points[0], points[0]},
                 {1, points[60], points[60]},
                 {60.5 / 60, points[60], points[61]},
                 {99, points[flight->steps], points[flight->steps]},
                 {INFINITY, points[flight->steps], points[flight->steps]}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct dg_vec3 a = cases[i].a, b = cases[i].b, full, compact;
        struct dg_vec3 middle = {(a.x + b.x) / 2, (a.y + b.y) / 2, (a.z + b.z) / 2};
        dg_flight_position(flight, cases[i].seconds, &full);
        assert_true(dg_path_position(&scene->play.path, cases[i].seconds, &compact));
        assert_near(scene_distance(full, middle), 0, 1e-9);
        assert_near(scene_distance(compact, middle), 0, 0.05);
    }
}

static void refuses_what_is_not_a_path(void **state) {
    (void)state;
    const struct dg_path bad[] = {
        {0, {0}},
        {-1, {0}},
        {DG_PATH_BYTES_MAX + 1, {0}},
        {4, {0, 0, 0, 0}},                                /* No pieces. */
        {8, {0, 0, 0, 0, 0, 0, 0, 0}},                    /* A piece of no steps. */
        {7, {0, 0, 0, 0, 1, 0, 0}},                       /* Cut short. */
        {12, {0, 0, 0, 0, 0xc9, 0x06, 0, 0, 0, 0, 0, 0}}, /* 841 steps. */
        {10, {0, 0, 0, 1, 2, 0, 1, 0, 0, 0}},             /* A mark after the end. */
        {12, {0, 0, 0, 2, 1, 0, 0, 0, 1, 0, 0, 0}},       /* Marks out of order. */
        {10, {0xff, 0xff, 0x7f, 0, 0, 0, 1, 0, 0, 0}},    /* Off the grid. */
        {11, {0x80, 0x80, 0x80, 0, 0, 0, 0, 1, 0, 0, 0}}, /* A number of four bytes. */
        {58, {0, 0, 0, DG_MARKS_MAX + 1, [54] = 1, 0, 0, 0}},
    };
    struct dg_vec3 position;
    struct dg_marks marks;
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        assert_false(dg_path_valid(&bad[i]) || dg_path_expand(&bad[i], &drawn) ||
                     dg_path_position(&bad[i], 1, &position) || dg_path_marks(&bad[i], &marks));
    }
}

static void skips_a_newer_kind_of_mark(void **state) {
    (void)state;
    const struct dg_path path = {12, {0, 0, 0, 2, 1, 40 << 2, 1, 0, 1, 0, 0, 0}};
    struct dg_marks marks;
    assert_true(dg_path_marks(&path, &marks));
    assert_int_equal(marks.count, 1);
    assert_int_equal(marks.items[0].kind, DG_MARK_LANDING);
}

static void damaged_bytes_give_a_bounded_path_or_none(void **state) {
    (void)state;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    scene_hit(scene, scene_hand_built(112, 32, 0));
    uint64_t seed = 2;
    for (int i = 0; i < 5000; i++) {
        struct dg_path path = scene->play.path;
        for (int j = 0; j < 3; j++) {
            size_t at = dg_random_word(&seed) % (uint64_t)path.length;
            path.bytes[at] = (uint8_t)dg_random_word(&seed);
        }
        if (!dg_path_expand(&path, &drawn)) continue;
        assert_in_range(drawn.steps, 1, DG_STEPS_MAX);
        assert_near(drawn.points[drawn.steps / 2].x, 0, 15000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_within_5_cm_in_any_park),
        cmocka_unit_test(fits_under_any_physics),
        cmocka_unit_test(a_path_with_too_many_rebounds_is_fitted_less_closely),
        cmocka_unit_test(averages_128_bytes_or_less_in_every_built_in_place),
        cmocka_unit_test(moon_shots_that_rattle_round_the_stands_stay_small),
        cmocka_unit_test(even_noise_fits_the_bound),
        cmocka_unit_test(reads_the_documented_bytes),
        cmocka_unit_test(positions_are_interpolated_and_clamped),
        cmocka_unit_test(refuses_what_is_not_a_path),
        cmocka_unit_test(skips_a_newer_kind_of_mark),
        cmocka_unit_test(damaged_bytes_give_a_bounded_path_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
