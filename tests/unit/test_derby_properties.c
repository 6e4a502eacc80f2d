/* What must hold for any swing, park and physics, on seeded random ones. The geometry here is
 * worked out afresh with the C library's trigonometry, and shares no code with the simulation's.
 * SCENES=N runs N of each instead. */
#include "tests/support/scenes.h"

#include <math.h>
#include <stdlib.h>

#define FOOT_M DG_METRES_PER_FOOT
#define SLACK_M 1e-6

static uint64_t scene_count(void) {
    const char *text = getenv("SCENES");
    return text ? strtoull(text, NULL, 10) : 2500;
}

/* Two in five have random physics, and a wall with straight parts and steps. */
static struct scene *random_scene(uint64_t seed, bool wild) {
    struct scene *scene = scene_random_hit(seed, wild);
    return seed % 5 < 2 ? scene_customize(scene, seed) : scene;
}

static double radius_m(const struct scene *scene) {
    return scene->setup.rules.game.derby.physics.ball_radius_m;
}

static double spray_of(struct dg_vec3 p) {
    return atan2(p.x, p.z) * 180 / M_PI;
}

static struct dg_vec3 between(struct dg_vec3 a, struct dg_vec3 b, double share) {
    return (struct dg_vec3){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y),
                            a.z + share * (b.z - a.z)};
}

static struct dg_vec3 polar(double spray_deg, double distance) {
    return (struct dg_vec3){distance * sin(spray_deg * M_PI / 180), 0,
                            distance * cos(spray_deg * M_PI / 180)};
}

static struct dg_wall_point wall_at(const struct dg_park *park, struct dg_vec3 p) {
    double spray = fmax(-45, fmin(45, spray_of(p)));
    const struct dg_wall_point *a = park->wall;
    while (a[1].spray_deg < 45 && a[1].spray_deg <= spray + 1e-7) a++;
    if (a[1].straight) {
        struct dg_vec3 from = polar(a->spray_deg, a->distance_ft),
                       to = polar(a[1].spray_deg, a[1].distance_ft);
        struct dg_vec3 ray = polar(spray, 1);
        double along =
            (from.x * ray.z - from.z * ray.x) / ((from.x - to.x) * ray.z - (from.z - to.z) * ray.x);
        struct dg_vec3 foot = between(from, to, along);
        return (struct dg_wall_point){spray, hypot(foot.x, foot.z),
                                      a->height_ft + along * (a[1].height_ft - a->height_ft)};
    }
    double share = (spray - a->spray_deg) / (a[1].spray_deg - a->spray_deg);
    return (struct dg_wall_point){spray,
                                  a->distance_ft + share * (a[1].distance_ft - a->distance_ft),
                                  a->height_ft + share * (a[1].height_ft - a->height_ft)};
}

static double behind_wall_m(const struct dg_park *park, struct dg_vec3 p) {
    return hypot(p.x, p.z) - wall_at(park, p).distance_ft * FOOT_M;
}

static double floor_m(const struct dg_park *park, struct dg_vec3 p) {
    if (!park->has_stands || fabs(p.x) > p.z + 1e-7) return 0;
    const struct dg_stands *stands = &park->stands;
    double step =
        floor((behind_wall_m(park, p) / FOOT_M - stands->gap_ft) / stands->step_depth_ft) + 1;
    return step >= 1 && step <= stands->steps ? step * stands->step_rise_ft * FOOT_M : 0;
}

/* A ball pressed against a step lies nearer to it than the two geometries agree. */
static bool buried(const struct scene *scene, struct dg_vec3 p) {
    const struct dg_park *park = &scene->setup.place.park;
    double lowest_m = INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        struct dg_vec3 near = polar(spray_of(p) + (corner % 2 ? 1e-6 : -1e-6),
                                    hypot(p.x, p.z) * (corner / 2 ? 1 + 1e-7 : 1 - 1e-7));
        lowest_m = fmin(lowest_m, floor_m(park, near));
    }
    return p.y < fmin(lowest_m, floor_m(park, p)) + radius_m(scene) - SLACK_M;
}

static bool bows_throughout(const struct dg_park *park) {
    for (int32_t i = 1; i < park->wall_count; i++) {
        if (park->wall[i].straight || park->wall[i].spray_deg == park->wall[i - 1].spray_deg)
            return false;
    }
    return true;
}

static bool through_wall(const struct dg_park *park, struct dg_vec3 a, struct dg_vec3 b) {
    double from = behind_wall_m(park, a), to = behind_wall_m(park, b);
    if (from * to >= 0 || fabs(from - to) < SLACK_M) return false;
    if (bows_throughout(park)) {
        a = b = between(a, b, from / (from - to));
    } else if (scene_distance(a, b) < SLACK_M || fmin(fabs(from), fabs(to)) < SLACK_M) {
        return false;
    }
    while (scene_distance(a, b) > 1e-9) {
        struct dg_vec3 middle = between(a, b, 0.5);
        *(behind_wall_m(park, middle) * from > 0 ? &a : &b) = middle;
    }
    /* The floor may have lifted the step's end since the wall was tested, but never lowered it. */
    double top_ft = fmin(wall_at(park, a).height_ft, wall_at(park, b).height_ft);
    return fabs(spray_of(a)) < 45 && a.y < top_ft * FOOT_M - SLACK_M;
}

static bool through_scoreboard(const struct dg_park *park, struct dg_vec3 a, struct dg_vec3 b) {
    const struct dg_scoreboard *board = &park->scoreboard;
    double sine = sin(board->spray_deg * M_PI / 180), cosine = cos(board->spray_deg * M_PI / 180);
    double from = a.x * sine + a.z * cosine - board->distance_ft * FOOT_M;
    double to = b.x * sine + b.z * cosine - board->distance_ft * FOOT_M;
    if (!park->has_scoreboard || from * to >= 0) return false;
    struct dg_vec3 at = between(a, b, from / (from - to));
    return fabs(at.x * cosine - at.z * sine) < board->width_ft * FOOT_M / 2 &&
           at.y > board->bottom_ft * FOOT_M && at.y < board->top_ft * FOOT_M;
}

static void check_step_is_clear(const struct scene *scene, uint64_t seed, int32_t step) {
    const struct dg_park *park = &scene->setup.place.park;
    struct dg_vec3 a = scene->flight.points[step - 1], b = scene->flight.points[step];
    const char *fault = NULL;
    if (!isfinite(b.x + b.y + b.z)) fault = "is not finite";
    if (buried(scene, b)) fault = "is inside the ground or the stands";
    if (through_wall(park, a, b)) fault = "went through the wall";
    if (through_scoreboard(park, a, b)) fault = "went through the scoreboard";
    if (fault) fail_msg("seed %d, step %d %s", (int)seed, (int)step, fault);
}

static void never_goes_through_a_solid(void **state) {
    (void)state;
    int32_t seen[DG_MARK_KIND_COUNT] = {0};
    for (uint64_t seed = 0; seed < scene_count(); seed++) {
        struct scene *scene = random_scene(seed, seed % 3 == 0);
        scene_play(scene);
        for (int32_t i = 1; i <= scene->flight.steps; i++) check_step_is_clear(scene, seed, i);
        for (int32_t kind = 0; kind < DG_MARK_KIND_COUNT; kind++) {
            seen[kind] += dg_marks_find(&scene->flight.marks, kind) >= 0;
        }
    }
    /* The scenes must really meet each solid. */
    for (int32_t kind = 0; kind < DG_MARK_TARGET; kind++) assert_true(seen[kind] >= 40);
}

static void never_hangs_in_the_air(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < scene_count(); seed++) {
        struct scene *scene = random_scene(seed, seed % 2);
        scene_play(scene);
        const struct dg_vec3 *points = scene->flight.points;
        int32_t still = 0;
        for (int32_t i = 1; i <= scene->flight.steps; i++) {
            bool held = points[i].y == points[i - 1].y &&
                        points[i].y > floor_m(&scene->setup.place.park, points[i]) +
                                          radius_m(scene) + SLACK_M;
            still = held ? still + 1 : 0;
            if (still > 2) fail_msg("seed %d hangs at step %d", (int)seed, (int)i);
        }
    }
}

/* Without wind or curve nothing pushes the ball, so its energy can only fall. A step's velocity is
 * that of its middle, so it is paired with the middle's height. */
static void never_gains_energy(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < scene_count(); seed++) {
        struct scene *scene = random_scene(seed, false);
        struct dg_park *park = &scene->setup.place.park;
        park->wind_mph = scene->input.swing.curve = 0;
        scene_play(scene);
        double g = 9.81 * park->gravity_scale, before = INFINITY;
        /* A rebound keeps a step's pull of gravity but not its fall: at most 9/8 (g dt)^2. */
        double step_error = 1.126 * pow(g / 60, 2);
        /* A surface with less friction than the default wall may not take that pull away again. */
        const struct dg_derby_physics *physics = &scene->setup.rules.game.derby.physics;
        bool slick = fmax(physics->wall_friction, physics->board_friction) > 0.8;
        int32_t rebounds = 0;
        for (int32_t i = 1; i <= scene->flight.steps; i++) {
            struct dg_vec3 a = scene->flight.points[i - 1], b = scene->flight.points[i];
            /* A contact cuts its own step short, which then shows less than the true speed. */
            if (b.x == a.x && b.z == a.z) {
                rebounds += b.y == a.y;
                continue;
            }
            bool touches = b.y <= floor_m(park, b) + radius_m(scene) + SLACK_M && a.y != b.y;
            if (touches) continue;
            double energy = pow(scene_distance(a, b) * 60, 2) / 2 + g * (a.y + b.y) / 2;
            double missed_fall = slick ? rebounds * g * fabs(b.y - a.y) : 0;
            rebounds = 0;
            if (energy > before + step_error + missed_fall) {
                fail_msg("seed %d gains %g J/kg at step %d", (int)seed, energy - before, (int)i);
            }
            before = energy;
        }
    }
}

static void results_agree_with_the_path(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < scene_count(); seed++) {
        struct scene *scene = random_scene(seed, seed % 2);
        const struct dg_hit *hit = scene_hit(scene, scene->input.swing);
        const struct dg_flight *flight = &scene->flight;
        int32_t landing = dg_marks_find(&flight->marks, DG_MARK_LANDING);
        int32_t cleared = dg_marks_find(&flight->marks, DG_MARK_CLEARED);
        assert_in_range(landing, 1, flight->steps);
        struct dg_vec3 at = flight->points[landing];
        assert_near(hit->landing_s, landing / 60.0, 0.001);
        assert_near(hit->path_s, flight->steps / 60.0, 0.001);
        assert_true(hit->home_run == (cleared >= 0) && cleared <= landing);
        assert_true(hit->fair ==
                    (hit->home_run || fabs(spray_of(at)) <= 45.000001 || hypot(at.x, at.z) == 0));
        assert_true(hit->distance_ft >= hypot(at.x, at.z) / FOOT_M - 0.01);
        if (!hit->smashed_scoreboard)
            assert_near(hit->distance_ft, hypot(at.x, at.z) / FOOT_M, 0.01);
        assert_true((scene->play.score > 0) == hit->home_run);
    }
}

static void a_recorded_hit_flies_again_bit_for_bit(void **state) {
    (void)state;
    static struct dg_flight flight;
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct scene *scene = random_scene(seed, seed % 2);
        scene_play(scene);
        struct dg_play again;
        dg_game(DG_GAME_DERBY)->resimulate(&scene->setup, &scene->play, &again, &flight);
        assert_int_equal(again.path.length, 0);
        again.path = scene->play.path;
        assert_memory_equal(&again, &scene->play, sizeof again);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(never_goes_through_a_solid),
        cmocka_unit_test(never_hangs_in_the_air),
        cmocka_unit_test(never_gains_energy),
        cmocka_unit_test(results_agree_with_the_path),
        cmocka_unit_test(a_recorded_hit_flies_again_bit_for_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
