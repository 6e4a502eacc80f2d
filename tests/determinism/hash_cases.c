/* Plays the first COUNT cases, and prints one hash of everything that came of them. */
#include "tests/determinism/cases.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One case in so many is a studio's own, also has its preview and decoded path hashed, or is played
 * in another rounding mode. They are primes, so that every kind of case has its turn. */
enum { CUSTOM_EVERY = 3, THOROUGH_EVERY = 7, DISTURBED_EVERY = 11 };

static void mix(uint64_t *hash, uint64_t word) {
    *hash = (*hash ^ word) * 0x100000001b3U;
    *hash ^= *hash >> 29;
}

static void mix_numbers(uint64_t *hash, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &numbers[i], sizeof bits);
        mix(hash, bits);
    }
}

#define MIX_NUMBERS(hash, ...)                                                                     \
    mix_numbers(hash, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static void mix_points(uint64_t *hash, const struct dg_vec3 *points, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        MIX_NUMBERS(hash, points[i].x, points[i].y, points[i].z);
    }
}

static void mix_hit(uint64_t *hash, const struct dg_hit *hit) {
    MIX_NUMBERS(hash, hit->curve, hit->gravity, hit->exit_mph, hit->launch_deg, hit->spray_deg,
                hit->home_run, hit->fair, hit->hit_wall, hit->smashed_scoreboard, hit->has_target,
                hit->bounces, hit->distance_ft, hit->total_distance_ft, hit->max_height_ft,
                hit->landing_spray_deg, hit->landing_s, hit->path_s);
    mix_points(hash, &hit->scoreboard_hole, 1);
}

static void mix_pass(uint64_t *hash, const struct dg_pass *pass) {
    MIX_NUMBERS(hash, pass->power, pass->tilt, pass->has_target, pass->bounces,
                pass->points.accuracy, pass->points.distance, pass->points.power,
                pass->points.spiral, pass->distance_m, pass->landing_s, pass->path_s);
    mix_points(hash, (struct dg_vec3[]){pass->launch, pass->spin, pass->impulse}, 3);
}

static void mix_play(uint64_t *hash, int32_t game, const struct dg_play *play) {
    MIX_NUMBERS(hash, play->outcome, play->score);
    mix(hash, play->path_hash);
    for (int32_t i = 0; i < play->path.length; i++) {
        mix(hash, play->path.bytes[i]);
    }
    if (game == DG_GAME_DERBY) {
        mix_hit(hash, &play->detail.hit);
    } else {
        mix_pass(hash, &play->detail.pass);
    }
}

/* As an engine might. Where the library says that it cannot cope, the mode is put back. */
static void disturb_rounding(void) {
#ifdef FE_UPWARD
    fesetround(FE_UPWARD);
    if (!dg_float_mode_ok()) fesetround(FE_TONEAREST);
#endif
}

static bool mix_case(uint64_t *hash, uint64_t number, struct dg_objection *invalid) {
    static struct sim_case c;
    static struct dg_play play;
    static struct dg_flight flight;
    static struct dg_preview preview;
    fesetround(FE_TONEAREST);
    sim_case_make(number, &c);
    if (number % CUSTOM_EVERY == 0) sim_case_customize(number, &c.setup, &c.input);
    if (number % DISTURBED_EVERY == 0) disturb_rounding();
    if (!dg_simulate(&c.setup, &c.traits, &c.input, c.seed, &play, &flight, invalid)) {
        return false;
    }
    mix_play(hash, c.setup.game, &play);
    if (number % THOROUGH_EVERY != 0) {
        return true;
    }
    if (!dg_simulate_preview(&c.setup, &c.traits, &c.input, &preview, invalid) ||
        !dg_path_expand(&play.path, &flight)) {
        return false;
    }
    mix_points(hash, preview.points, preview.count);
    mix_points(hash, flight.points, flight.steps + 1);
    return true;
}

int main(int argc, char **argv) {
    uint64_t count = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
    if (count == 0) {
        fputs("usage: hash_cases COUNT\n", stderr);
        return 2;
    }
    uint64_t hash = 1;
    for (uint64_t number = 0; number < count; number++) {
        struct dg_objection invalid = {"its path", "does not decode"};
        if (!mix_case(&hash, number, &invalid)) {
            fprintf(stderr, "case %" PRIu64 ": %s %s\n", number, invalid.field, invalid.reason);
            return 1;
        }
    }
    printf("%016" PRIx64 "\n", hash);
    return 0;
}
