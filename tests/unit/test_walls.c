/* Straight fences and steps in a park's wall. */
#include "tests/support/scenes.h"

#include <math.h>
#include <string.h>

#define FOOT_M DG_METRES_PER_FOOT

static struct scene *walled(const struct dg_wall_point *points, int32_t count) {
    struct scene *scene = scene_in_open_field();
    memcpy(scene->setup.place.park.wall, points, (size_t)count * sizeof *points);
    scene->setup.place.park.wall_count = count;
    return scene;
}

static struct dg_wall_point wall_at(const struct scene *scene, double spray_deg) {
    struct dg_wall_point point;
    dg_park_wall_at(&scene->setup.place.park, spray_deg, &point);
    return point;
}

static struct dg_vec3 move_into(const struct scene *scene, int32_t step) {
    struct dg_vec3 a = scene->flight.points[step - 1], b = scene->flight.points[step];
    return (struct dg_vec3){b.x - a.x, b.y - a.y, b.z - a.z};
}

static void a_straight_fence_does_not_bow(void **state) {
    (void)state;
    struct scene *scene =
        walled((struct dg_wall_point[]){{-45, 345, 8}, {-10, 421.17, 8, true}, {45, 330, 8}}, 3);
    assert_near(wall_at(scene, -27).distance_ft, 362.8, 0.05);
    assert_near(wall_at(scene, -45).distance_ft, 345, 1e-6);
    assert_near(wall_at(scene, -10).distance_ft, 421.17, 1e-6);
    const struct dg_hit *hit = scene_hit(scene, scene_hand_built(100, 28, -27));
    assert_true(hit->home_run && hit->distance_ft < 384);
    struct dg_vec3 over =
        scene->flight.points[dg_marks_find(&scene->flight.marks, DG_MARK_CLEARED)];
    assert_near(hypot(over.x, over.z) / FOOT_M, 363.6, 0.8);

    scene->setup.place.park.wall[1].straight = false;
    assert_near(wall_at(scene, -27).distance_ft, 384.2, 0.05);
    assert_false(scene_hit(scene, scene_hand_built(100, 28, -27))->home_run);
}

/* The fence lies across the field, far nearer at its middle than at either of its points. */
static void a_ball_leaves_a_straight_fence_as_from_a_mirror(void **state) {
    (void)state;
    struct scene *scene = walled((struct dg_wall_point[]){{-45, 300, 80}, {45, 300, 100, true}}, 2);
    assert_near(wall_at(scene, 0).height_ft, 90, 1e-6);
    scene->setup.place.park.air_density = 0;
    assert_true(scene_hit(scene, scene_hand_built(100, 20, 30))->hit_wall);
    int32_t step = dg_marks_find(&scene->flight.marks, DG_MARK_WALL);
    assert_near(scene->flight.points[step].z, 300 * FOOT_M * sqrt(0.5) - 0.35, 0.35);
    struct dg_vec3 in = move_into(scene, step - 1), out = move_into(scene, step + 1);
    assert_near(out.x, 0.8 * in.x, 1e-9);
    assert_near(out.z, -0.4 * in.z, 1e-9);
}

static void a_step_in_height_is_sharp(void **state) {
    (void)state;
    struct scene *scene = walled(
        (struct dg_wall_point[]){{-45, 330, 90}, {-9, 330, 90}, {-9, 330, 5}, {45, 330, 5}}, 4);
    assert_near(wall_at(scene, -9.001).height_ft, 90, 1e-9);
    assert_near(wall_at(scene, -9).height_ft, 5, 1e-9);
    assert_true(scene_hit(scene, scene_hand_built(104, 28, -9.01))->hit_wall);
    assert_true(scene_hit(scene, scene_hand_built(104, 28, -8.99))->home_run);
}

static void a_ball_hit_along_a_step_keeps_to_its_right(void **state) {
    (void)state;
    for (int spray_deg = -44; spray_deg < 45; spray_deg++) {
        struct scene *scene = walled(
            (struct dg_wall_point[]){
                {-45, 200, 200}, {spray_deg, 200, 200}, {spray_deg, 4000, 200}, {45, 4000, 200}},
            4);
        assert_near(scene_hit(scene, scene_hand_built(106, 28, spray_deg))->distance_ft, 415.2,
                    0.05);
        assert_int_equal(dg_marks_find(&scene->flight.marks, DG_MARK_WALL), -1);
    }
}

/* The ball starts right of centre, and hooks across it about 250 ft out. */
static int32_t hook_into_the_step(struct scene *scene, int32_t mark) {
    struct dg_swing swing = scene_hand_built(110, 16, 5);
    swing.has_curve = true;
    swing.curve = -3.5;
    scene_hit(scene, swing);
    return dg_marks_find(&scene->flight.marks, mark);
}

static void assert_turned_back_at_centre(const struct scene *scene, int32_t step) {
    assert_true(step > 0);
    assert_near(scene->flight.points[step].x, 0.05, 0.05);
    assert_true(move_into(scene, step - 1).x < 0 && move_into(scene, step + 1).x > 0);
    assert_true(move_into(scene, step + 1).z > 0.7 * move_into(scene, step - 1).z);
}

static void a_step_in_distance_has_a_side_and_so_have_its_stands(void **state) {
    (void)state;
    struct scene *scene = walled(
        (struct dg_wall_point[]){{-45, 150, 60}, {0, 150, 60}, {0, 600, 60}, {45, 600, 60}}, 4);
    assert_turned_back_at_centre(scene, hook_into_the_step(scene, DG_MARK_WALL));
    assert_true(scene->play.detail.hit.hit_wall);

    struct dg_park *park = &scene->setup.place.park;
    park->wall[1].height_ft = park->wall[2].height_ft = 1;
    assert_true(hook_into_the_step(scene, DG_MARK_CLEARED) > 0);
    park->has_stands = true;
    park->stands = (struct dg_stands){.steps = 1, .step_depth_ft = 300, .step_rise_ft = 60};
    assert_turned_back_at_centre(scene, hook_into_the_step(scene, DG_MARK_STANDS));
    park->stands.step_depth_ft = 20; /* The ball now passes behind them. */
    assert_int_equal(hook_into_the_step(scene, DG_MARK_STANDS), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_straight_fence_does_not_bow),
        cmocka_unit_test(a_ball_leaves_a_straight_fence_as_from_a_mirror),
        cmocka_unit_test(a_step_in_height_is_sharp),
        cmocka_unit_test(a_ball_hit_along_a_step_keeps_to_its_right),
        cmocka_unit_test(a_step_in_distance_has_a_side_and_so_have_its_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
