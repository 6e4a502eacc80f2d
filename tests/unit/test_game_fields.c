/* The games' field descriptions: what survives both codecs, and what a place's file may say. */
#include "proto/binary.h"
#include "proto/games.h"
#include "proto/json.h"
#include "tests/support/scenes.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <string.h>

static const struct dg_field play_fields[] = {
    {DG_VARIANT(struct dg_play, detail, "detail", dg_detail_schema), .flags = DG_INLINE},
    {DG_CUSTOM(struct dg_play, path, "path", dg_path_codec)},
};
static const struct dg_schema play_schema = {DG_SCHEMA("play", play_fields)};

static bool read_text(const struct dg_schema *schema, void *value, int32_t game, const char *text,
                      size_t length, struct dg_problem *problem) {
    cJSON *json = dg_json_parse(text, length, problem);
    assert_non_null(json);
    bool ok = dg_json_read(schema, value, game, json, DG_KEYS_STRICT, problem);
    cJSON_Delete(json);
    return ok;
}

static void assert_survives(const struct dg_schema *schema, const void *value, size_t size,
                            int32_t game) {
    static char bytes[16384];
    static struct dg_setup copy; /* The largest of them. */
    struct dg_problem problem;
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_binary_write(schema, value, game, &out);
    memset(&copy, 0, sizeof copy);
    if (!dg_binary_read(schema, &copy, game, out.bytes, out.length, &problem))
        fail_msg("%s", problem.text);
    assert_memory_equal(&copy, value, size);

    out = DG_BUFFER_ON(bytes);
    dg_json_write(schema, value, game, &out);
    memset(&copy, 0, sizeof copy);
    if (!read_text(schema, &copy, game, bytes, out.length, &problem)) fail_msg("%s", problem.text);
    assert_memory_equal(&copy, value, size);
}

static void results_survive_both_codecs_exactly(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 600; seed++) {
        struct scene *scene =
            seed % 4 ? scene_random_hit(seed, seed % 2) : scene_random_throw(seed);
        if (seed % 3 == 0) scene_customize(scene, seed);
        scene_play(scene);
        memset(&scene->play, 0, offsetof(struct dg_play, detail));
        assert_survives(&play_schema, &scene->play, sizeof scene->play, scene->setup.game);
    }
}

static void the_most_extreme_hit_is_within_the_results_ranges(void **state) {
    (void)state;
    for (int launch_deg = 0; launch_deg <= 90; launch_deg += 45) {
        struct scene *scene = scene_in_open_field();
        scene->setup.place.park.air_density = 0;
        struct dg_swing swing = scene_hand_built(250, launch_deg, 0);
        swing.has_curve = swing.has_gravity = true;
        swing.curve = 50;
        scene->setup.rules.game.derby.physics.curve_toward_plate = launch_deg / 90.0;
        assert_true(scene_hit(scene, swing)->distance_ft > 15000);
        memset(&scene->play, 0, offsetof(struct dg_play, detail));
        assert_survives(&play_schema, &scene->play, sizeof scene->play, DG_GAME_DERBY);
    }
}

static void built_in_places_rules_and_bots_inputs_survive_and_pass(void **state) {
    (void)state;
    static struct dg_setup setup;
    struct dg_objection invalid;
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        for (int32_t i = 0; dg_setup_builtin_at(&setup, game, i); i++) {
            assert_true(dg_setup_check(&setup, &invalid));
            assert_survives(dg_place_schema(game), &setup.place, sizeof setup.place, game);
            assert_survives(dg_game_rules_schema(game), &setup.rules.game, sizeof setup.rules.game,
                            game);
            union dg_input input;
            dg_game(game)->bot_input(&setup, (uint64_t)i, &input);
            assert_true(dg_game(game)->check_input(&setup, &input, &invalid));
            assert_survives(dg_input_schema(game), &input, sizeof input, game);
        }
    }
}

static void assert_invalid(const struct dg_setup *setup, const char *field, int32_t index,
                           const char *reason) {
    struct dg_objection error;
    assert_false(dg_setup_check(setup, &error));
    assert_string_equal(error.field, field);
    assert_int_equal(error.index, index);
    assert_string_equal(error.reason, reason);
}

/* Each mistake is in a field that is checked before the last one's. */
static void a_setup_filled_in_by_hand_is_held_to_the_described_ranges(void **state) {
    (void)state;
    static struct dg_setup setup;
    struct dg_park *park = &setup.place.park;
    dg_setup_default(&setup, DG_GAME_DERBY);
    park->wall[0].spray_deg = -45.0004;
    park->has_scoreboard = false;
    park->scoreboard.width_ft = -1;
    assert_true(dg_setup_check(&setup, &(struct dg_objection){0}));
    setup.rules.game.derby.judge = 2;
    assert_invalid(&setup, "judge", -1, "is out of range");
    setup.rules.game.derby.zones[DG_ZONE_NICE].scatter_deg = 49;
    assert_invalid(&setup, "zones.nice", -1, "has its scatter_deg out of range");
    park->has_scoreboard = true;
    assert_invalid(&setup, "scoreboard.width_ft", -1, "is out of range");
    park->wall[1].height_ft = NAN;
    assert_invalid(&setup, "wall", 1, "has its height_ft out of range");
    park->wall_count = DG_WALL_POINTS_MAX + 1;
    assert_invalid(&setup, "wall", -1, "has too few or too many items");
    memset(park->name, 'x', sizeof park->name);
    assert_invalid(&setup, "park", -1, "has too few or too many bytes in its name");
}

static void assert_documented(const struct dg_schema *schema) {
    for (size_t i = 0; i < schema->count; i++) {
        assert_non_null(schema->fields[i].doc);
        if (schema->fields[i].schema) assert_documented(schema->fields[i].schema);
    }
}

static void every_field_is_documented(void **state) {
    (void)state;
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        assert_documented(dg_place_schema(game));
        assert_documented(dg_game_rules_schema(game));
        assert_documented(dg_input_schema(game));
        assert_documented(dg_detail_schema(game));
    }
}

/* The text has ' for ". Returns the problem, or "". */
static const char *read_place(const char *quoted, struct dg_setup *setup) {
    static struct dg_problem problem;
    char text[512];
    size_t length = strlen(quoted);
    for (size_t i = 0; i < length; i++) text[i] = (char)(quoted[i] == '\'' ? '"' : quoted[i]);
    cJSON *json = dg_json_parse(text, length, &problem);
    assert_non_null(json);
    bool ok = dg_place_read(json, setup, &problem);
    cJSON_Delete(json);
    return ok ? "" : problem.text;
}

#define POINT(spray) "{'spray_deg':" #spray ",'distance_ft':300,'height_ft':8}"
#define YARD "'name':'yard','wall':[" POINT(-45) "," POINT(45) "]"

static void a_place_needs_little(void **state) {
    (void)state;
    static struct dg_setup setup;
    assert_string_equal(read_place("{" YARD "}", &setup), "");
    const struct dg_park *park = &setup.place.park;
    assert_true(park->gravity_scale == 1 && park->air_density == 1 && park->wind_mph == 0);
    assert_false(park->has_stands || park->has_scoreboard || park->target_count);
    assert_int_equal(setup.rules.game.derby.scoreboard_points, 250);

    assert_string_equal(read_place("{'game':'passing','name':'lot','targets':[{'name':'tyre',"
                                   "'x_m':1,'height_m':2,'downfield_yd':9,'radius_m':0.4}]}",
                                   &setup),
                        "");
    assert_int_equal(setup.game, DG_GAME_PASSING);
    assert_near(setup.place.field.targets[0].centre.downfield_yd, 9, 0);
}

static void a_mistake_in_a_place_is_named(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"{'name':'yard'}", "wall: is missing"},
        {"{'name':'yard','wall':[" POINT(-45) "]}", "wall: has 1 items"},
        {"{'name':'yard','wall':[" POINT(-40) "," POINT(45) "]}", "wall[0]: is the first point"},
        {"{'name':'yard','wall':[" POINT(-45) "," POINT(40) "]}", "wall[1]: is the last point"},
        {"{'name':'y','wall':[" POINT(-45) "," POINT(-45) "," POINT(45) "]}",
         "wall[1]: makes a step on a foul line"},
        {"{'name':'y','wall':[" POINT(-45) "," POINT(3) "," POINT(2) "," POINT(45) "]}",
         "wall[2]: has a lower"},
        {"{'name':'y','wall':[" POINT(-45) "," POINT(3) "," POINT(3) "," POINT(3) "," POINT(
             45) "]}",
         "wall[3]: is the third"},
        {"{" YARD ",'gravity_scale':0}", "gravity_scale: 0 is outside"},
        {"{" YARD ",'wind_mhp':3}", "did you mean \"wind_mph\""},
        {"{" YARD
         ",'scoreboard':{'spray_deg':0,'distance_ft':400,'width_ft':9,'bottom_ft':9,'top_ft':9}}",
         "scoreboard.top_ft: must be above"},
        {"{'game':'passing','name':'lot','targets':[]}", "targets: has 0 items"},
        {"{'name':'lot','targets':[{'name':'t','x_m':1,'height_m':2,'downfield_yd':9,'radius_m':1}]"
         "}",
         "add \"game\": \"passing\""},
    };
    static struct dg_setup setup;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const char *problem = read_place(cases[i][0], &setup);
        if (!strstr(problem, cases[i][1])) fail_msg("\"%s\" lacks \"%s\"", problem, cases[i][1]);
    }
}

static void json_that_is_no_path_is_refused(void **state) {
    (void)state;
    const char *texts[] = {
        "{\"path\":[]}",
        "{\"path\":{\"start\":[0,1,0],\"pieces\":[],\"marks\":[]}}",
        "{\"path\":{\"start\":[0,1],\"pieces\":[[2,0,0,0,0,0,0]],\"marks\":[]}}",
        "{\"path\":{\"start\":[0,1,0],\"pieces\":[[2,0,0,0,0,0,1e99]],\"marks\":[]}}",
        "{\"path\":{\"start\":[0,1,0],\"pieces\":[[-2,0,0,0,0,0,0]],\"marks\":[]}}",
        "{\"path\":{\"start\":[0,1,0],\"pieces\":[[2,0,0,0,0,0,0]],\"marks\":[[3,\"wall\"]]}}",
    };
    const struct dg_schema path_only = {.name = "path", .fields = &play_fields[1], .count = 1};
    for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++) {
        struct dg_play play;
        struct dg_problem problem;
        assert_false(read_text(&path_only, &play, 0, texts[i], strlen(texts[i]), &problem));
        assert_string_equal(problem.text, "path: is not a compact path");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_survive_both_codecs_exactly),
        cmocka_unit_test(the_most_extreme_hit_is_within_the_results_ranges),
        cmocka_unit_test(built_in_places_rules_and_bots_inputs_survive_and_pass),
        cmocka_unit_test(a_setup_filled_in_by_hand_is_held_to_the_described_ranges),
        cmocka_unit_test(every_field_is_documented),
        cmocka_unit_test(a_place_needs_little),
        cmocka_unit_test(a_mistake_in_a_place_is_named),
        cmocka_unit_test(json_that_is_no_path_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
