#include "tests/support/scenes.h"

#include "shared/random.h"
#include "tests/determinism/cases.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct scene *scene_in(int32_t game, const char *place_name) {
    static struct scene scene;
    memset(&scene, 0, sizeof scene);
    assert_true(dg_setup_builtin(&scene.setup, game, place_name));
    return &scene;
}

struct scene *scene_in_open_field(void) {
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_park *park = &scene->setup.place.park;
    park->has_stands = park->has_scoreboard = false;
    park->target_count = 0;
    for (int32_t i = 0; i < park->wall_count; i++) park->wall[i].distance_ft = 5000;
    return scene;
}

struct dg_swing scene_hand_built(double exit_mph, double launch_deg, double spray_deg) {
    return (struct dg_swing){.zone = DG_ZONE_NONE,
                             .exit_mph = exit_mph,
                             .launch_deg = launch_deg,
                             .spray_deg = spray_deg,
                             .has_exit_mph = true,
                             .has_launch_deg = true,
                             .has_spray_deg = true};
}

/* In hundredths, so that a test's own geometry sees the numbers that the simulation does. */
static double draw(uint64_t *seed, double low, double high) {
    return round(dg_random_between(seed, low, high) * 100) / 100;
}

static bool chance(uint64_t *seed, double share) {
    return dg_random_between(seed, 0, 1) < share;
}

static void random_wall(uint64_t *seed, bool wild, struct dg_park *park) {
    park->wall_count = (int32_t)draw(seed, 2, chance(seed, 0.2) ? DG_WALL_POINTS_MAX : 9);
    double base_ft = draw(seed, wild ? 60 : 200, 420);
    double roughness_ft = wild ? 50 : 120.0 / park->wall_count;
    double tallest_ft = chance(seed, 0.3) ? 150 : 20;
    for (int32_t i = 0; i < park->wall_count; i++) {
        struct dg_wall_point *point = &park->wall[i];
        point->spray_deg = round(-4500 + 9000.0 * i / (park->wall_count - 1)) / 100;
        point->distance_ft = draw(seed, base_ft - roughness_ft, base_ft + roughness_ft);
        point->height_ft = draw(seed, 0, tallest_ft);
    }
}

static void random_furniture(uint64_t *seed, struct dg_park *park) {
    park->has_stands = chance(seed, 0.8);
    park->stands.gap_ft = chance(seed, 0.2) ? 0 : draw(seed, 0, 40);
    park->stands.steps = (int32_t)draw(seed, 1, 60);
    park->stands.step_depth_ft = draw(seed, 0.5, 12);
    park->stands.step_rise_ft = draw(seed, 0.2, 8);
    park->has_scoreboard = chance(seed, 0.7);
    park->scoreboard.spray_deg = draw(seed, -50, 50);
    park->scoreboard.distance_ft = draw(seed, 100, 480);
    park->scoreboard.width_ft = draw(seed, 20, 200);
    park->scoreboard.bottom_ft = chance(seed, 0.3) ? 0 : draw(seed, 0, 30);
    park->scoreboard.top_ft = draw(seed, 31, 120);
}

struct scene *scene_random_hit(uint64_t seed, bool wild) {
    struct scene *scene = scene_in(DG_GAME_DERBY, "classic");
    struct dg_park *park = &scene->setup.place.park;
    random_wall(&seed, wild, park);
    random_furniture(&seed, park);
    park->wind_mph = chance(&seed, 0.3) ? 0 : draw(&seed, 0, wild ? 100 : 40);
    park->wind_toward_deg = draw(&seed, -180, 180);
    park->gravity_scale = chance(&seed, 0.5) ? 1 : draw(&seed, 0.01, wild ? 5 : 1.5);
    park->air_density = chance(&seed, 0.5) ? 1 : draw(&seed, 0, wild ? 5 : 1.5);
    park->flight = chance(&seed, 0.3) ? DG_FLIGHT_REALISTIC : DG_FLIGHT_ARCADE;

    struct dg_swing *swing = &scene->input.swing;
    *swing = scene_hand_built(draw(&seed, wild ? 0 : 60, wild ? 250 : 125), 0, 0);
    swing->launch_deg = draw(&seed, wild ? -90 : -15, wild ? 90 : 70);
    swing->spray_deg = chance(&seed, 0.9) ? draw(&seed, -55, 55) : draw(&seed, -180, 180);
    swing->has_curve = true;
    swing->curve = draw(&seed, -1, 1) * (wild ? 20 : 5);
    return scene;
}

struct scene *scene_random_throw(uint64_t seed) {
    struct scene *scene = scene_in(DG_GAME_PASSING, "gridiron");
    scene->setup.rules.game.passing.flight =
        chance(&seed, 0.5) ? DG_FLIGHT_MAGNUS : DG_FLIGHT_BASIC;
    scene->input.swipe.dx_px = draw(&seed, -300, 300);
    scene->input.swipe.dy_px = draw(&seed, -600, 200);
    scene->input.swipe.duration_ms = draw(&seed, 10, 900);
    return scene;
}

struct scene *scene_customize(struct scene *scene, uint64_t seed) {
    sim_case_customize(seed, &scene->setup, &scene->input);
    return scene;
}

void scene_play(struct scene *scene) {
    struct dg_objection invalid;
    if (!dg_simulate(&scene->setup, &scene->traits, &scene->input, scene->seed, &scene->play,
                     &scene->flight, &invalid)) {
        fail_msg("%s %s", invalid.field, invalid.reason);
    }
}

const struct dg_hit *scene_hit(struct scene *scene, struct dg_swing swing) {
    scene->input.swing = swing;
    scene_play(scene);
    return &scene->play.detail.hit;
}

const struct dg_pass *scene_throw(struct scene *scene, double dx_px, double dy_px,
                                  double duration_ms) {
    scene->input.swipe = (struct dg_swipe){dx_px, dy_px, duration_ms};
    scene_play(scene);
    return &scene->play.detail.pass;
}

double scene_distance(struct dg_vec3 a, struct dg_vec3 b) {
    return hypot(hypot(a.x - b.x, a.z - b.z), a.y - b.y);
}

void scene_assert_near(double value, double expected, double tolerance, const char *file,
                       int line) {
    if (fabs(value - expected) <= tolerance) return;
    print_error("%.12g is not within %g of %.12g\n", value, tolerance, expected);
    _fail(file, line);
}
