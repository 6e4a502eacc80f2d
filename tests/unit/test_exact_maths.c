/* The simulation's own arithmetic, and the golden hashes that pin its bits. */
#include "shared/exact.h"
#include "tests/support/scenes.h"

#include <fenv.h>
#include <inttypes.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

static void trigonometry_is_good_to_1e_9(void **state) {
    (void)state;
    for (int hundredths = -72000; hundredths <= 72000; hundredths += 7) {
        double degrees = hundredths / 100.0, radians = degrees * M_PI / 180;
        struct dg_sine_cosine angle = dg_sine_cosine(degrees);
        assert_near(angle.sine, sin(radians), 1e-9);
        assert_near(angle.cosine, cos(radians), 1e-9);
        double x = 37 * sin(radians), z = 37 * cos(radians);
        assert_near(dg_bearing_deg(x, z) * M_PI / 180, atan2(x, z), 1e-9);
    }
    assert_true(dg_sine_cosine(90).cosine == 0 && dg_bearing_deg(0, 0) == 0);
}

static void rounding_gives_the_double_that_the_decimal_parses_to(void **state) {
    (void)state;
    assert_true(dg_hundredths(0.07) == 0.07 && dg_hundredths(106.574) == 106.57);
    assert_true(dg_hundredths(0.125) == 0.13 && dg_hundredths(-0.125) == -0.13);
    assert_true(dg_thousandths(0.1649) == 0.165);
    assert_false(signbit(dg_hundredths(-0.001)));
    assert_true(isfinite(dg_hundredths(NAN)) && isfinite(dg_hundredths(INFINITY)));
}

/* Changing one of these makes old clients and stored matches disagree: raise DG_SIM_VERSION too. */
static const struct golden {
    int32_t game;
    const char *place;
    uint64_t hash;
} goldens[] = {
    {DG_GAME_DERBY, "classic", 0xdce13ece9ec05c7c},
    {DG_GAME_DERBY, "windy", 0xb886a5d57aea7cfb},
    {DG_GAME_DERBY, "tower", 0xb51f434b0fa156b0},
    {DG_GAME_DERBY, "thin-air", 0x846ffff1b882997b},
    {DG_GAME_DERBY, "moon", 0x99a7d5a0b9d0ebc7},
    {DG_GAME_PASSING, "gridiron", 0x87953ec481f5feb4},
};

/* Folds together the flights, scores and compact paths of fifty inputs. */
static uint64_t hash_of(const struct golden *golden) {
    struct scene *scene = scene_in(golden->game, golden->place);
    uint64_t hash = 0;
    for (int i = 0; i < 50; i++) {
        scene->seed = (uint64_t)i;
        if (golden->game == DG_GAME_DERBY) {
            scene->input.swing = (struct dg_swing){.zone = i % 3, .aim = (i % 9 - 4) * 0.25};
        } else {
            scene->input.swipe = (struct dg_swipe){7 * i - 170, -300, 400 - 6 * i};
            scene->setup.rules.game.passing.flight = i % 2;
        }
        scene_play(scene);
        hash = hash * 31 + scene->play.path_hash + (uint64_t)scene->play.score;
        for (int32_t j = 0; j < scene->play.path.length; j++)
            hash = hash * 31 + scene->play.path.bytes[j];
    }
    return hash;
}

static void assert_goldens(void) {
    for (size_t i = 0; i < sizeof goldens / sizeof goldens[0]; i++) {
        uint64_t hash = hash_of(&goldens[i]);
        if (hash != goldens[i].hash) fail_msg("%s gives 0x%016" PRIx64, goldens[i].place, hash);
    }
}

static void flights_keep_their_bits(void **state) {
    (void)state;
    assert_int_equal(dg_sim_version(), 1);
    assert_goldens();
}

static void a_hosts_floating_point_mode_changes_nothing_and_is_kept(void **state) {
    (void)state;
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    static struct dg_flight expected, drawn;
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    scene_play(scene);
    const struct dg_path path = scene->play.path;
    assert_true(dg_path_expand(&path, &expected));
    for (size_t i = 0; i < sizeof modes / sizeof modes[0]; i++) {
        assert_int_equal(fesetround(modes[i]), 0);
        assert_true(dg_float_mode_ok());
        assert_goldens();
        assert_true(dg_path_expand(&path, &drawn));
        assert_memory_equal(drawn.points, expected.points, sizeof drawn.points);
        volatile double one = 1, nudge = 0x1p-54;
        assert_true(one + nudge != one || one - nudge != one);
    }
#ifdef __SSE2__
    const unsigned flush_subnormals = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_subnormals);
    assert_goldens();
    assert_int_equal(_mm_getcsr() & flush_subnormals, flush_subnormals);
#endif
}

static int restore_mode(void **state) {
    (void)state;
    return fesetenv(FE_DFL_ENV);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trigonometry_is_good_to_1e_9),
        cmocka_unit_test(rounding_gives_the_double_that_the_decimal_parses_to),
        cmocka_unit_test(flights_keep_their_bits),
        cmocka_unit_test_teardown(a_hosts_floating_point_mode_changes_nothing_and_is_kept,
                                  restore_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
