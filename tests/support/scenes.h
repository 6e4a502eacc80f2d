/* Swings, swipes and parks for the simulation's tests, made by hand or from a seed. */
#ifndef DG_TESTS_SCENES_H
#define DG_TESTS_SCENES_H

#include "dinger/sim.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* One input in one place, and what came of it. */
struct scene {
    struct dg_setup setup;
    struct dg_traits traits;
    union dg_input input;
    uint64_t seed;
    struct dg_play play;
    struct dg_flight flight;
};

/* Each returns the same scene, started afresh. */
struct scene *scene_in(int32_t game, const char *place_name);
/* No stands, scoreboard or targets, and a wall out of reach. */
struct scene *scene_in_open_field(void);
/* Any park that could be built, with a hand-built swing. A wild one uses the ranges to the full. */
struct scene *scene_random_hit(uint64_t seed, bool wild);
struct scene *scene_random_throw(uint64_t seed);
/* Gives a scene random physics, and a wall with straight parts and steps or a stated release. */
struct scene *scene_customize(struct scene *scene, uint64_t seed);

struct dg_swing scene_hand_built(double exit_mph, double launch_deg, double spray_deg);

/* Each fails the test if the scene is refused. */
void scene_play(struct scene *scene);
const struct dg_hit *scene_hit(struct scene *scene, struct dg_swing swing);
const struct dg_pass *scene_throw(struct scene *scene, double dx_px, double dy_px,
                                  double duration_ms);

double scene_distance(struct dg_vec3 a, struct dg_vec3 b);

/* cmocka's own comparison narrows to float. */
#define assert_near(value, expected, tolerance)                                                    \
    scene_assert_near(value, expected, tolerance, __FILE__, __LINE__)
void scene_assert_near(double value, double expected, double tolerance, const char *file, int line);

#endif
