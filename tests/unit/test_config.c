/* Settings from flags, variables and files, and the parks and rules that they name. */
#include "server/config/config.h"
#include "tests/support/scratch.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})
#define FLAGS(...) WORDS("dingerd", __VA_ARGS__)
#define NO_FLAGS WORDS("dingerd")
#define NO_VARIABLES ((char *[]){NULL})
#define WALL                                                                                       \
    "\"wall\":[{\"spray_deg\":-45,\"distance_ft\":200,\"height_ft\":5},"                           \
    "{\"spray_deg\":45,\"distance_ft\":200,\"height_ft\":5}]"

static struct config config;
static struct dg_problem problem;

static char folder[SCRATCH_PATH_BYTES];

static int enter_scratch_folder(void **state) {
    (void)state;
    scratch_create(folder);
    return chdir(folder);
}

static int remove_scratch_folder(void **state) {
    (void)state;
    scratch_remove(folder);
    return chdir("/");
}

static void save(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static bool read_settings(char **flags, char **variables) {
    int count = 0;
    while (flags[count]) count++;
    enum config_action action;
    return config_read(&config, &action, count, flags, variables, &problem);
}

static void accept_settings(char **flags, char **variables) {
    if (!read_settings(flags, variables)) fail_msg("%s", problem.text);
}

static void expect_problem(const char *words) {
    if (!strstr(problem.text, words)) fail_msg("\"%s\" lacks \"%s\"", problem.text, words);
}

static void refuse_settings(char **flags, char **variables, const char *words) {
    assert_false(read_settings(flags, variables));
    expect_problem(words);
}

static void refuse_file(const char *text, const char *words) {
    save("c.json", text);
    refuse_settings(FLAGS("--config", "c.json"), NO_VARIABLES, words);
}

static void expect_addresses(const char *game, const char *web, const char *admin) {
    char text[ADDRESS_TEXT_BYTES];
    address_format(&config.listen.address, text);
    assert_string_equal(text, game);
    address_format(&config.http.address, text);
    assert_string_equal(text, web);
    address_format(&config.admin.address, text);
    assert_string_equal(text, admin);
}

static void defaults_are_loopback_and_keep_everything(void **state) {
    (void)state;
    setenv("XDG_STATE_HOME", "/state", 1);
    accept_settings(NO_FLAGS, NO_VARIABLES);
    expect_addresses("127.0.0.1:7420", "127.0.0.1:7420", "127.0.0.1:7421");
    assert_false(config.allow_json);
    assert_int_equal(config.retention_days, 0);
    assert_string_equal(config.data, "/state/dinger");

    setenv("XDG_STATE_HOME", "relative", 1);
    setenv("HOME", "/home/ann", 1);
    accept_settings(NO_FLAGS, NO_VARIABLES);
    assert_string_equal(config.data, "/home/ann/.local/state/dinger");
}

static void other_ports_follow_the_game_but_only_public_opens_the_web(void **state) {
    (void)state;
    accept_settings(FLAGS("--listen", "0.0.0.0:9000"), NO_VARIABLES);
    expect_addresses("0.0.0.0:9000", "127.0.0.1:9000", "127.0.0.1:9001");
    accept_settings(FLAGS("--listen=[::1]:0"), NO_VARIABLES);
    expect_addresses("[::1]:0", "127.0.0.1:0", "127.0.0.1:0");
    accept_settings(FLAGS("--public"), NO_VARIABLES);
    expect_addresses("0.0.0.0:7420", "0.0.0.0:7420", "127.0.0.1:7421");
}

static void flags_override_variables_which_override_the_file(void **state) {
    (void)state;
    save("c.json", "{\"rooms_max\":1,\"members_max\":1,\"drain_s\":1,\"public\":true,"
                   "\"trust\":[\"10.0.0.0/8\"],\"proxy\":\"10.0.0.1\"}");
    accept_settings(FLAGS("--rooms-max", "3", "--public=false", "--trust", "::1", "--trust", "::2"),
                    WORDS("DINGER_CONFIG=c.json", "DINGER_ROOMS_MAX=2", "DINGER_MEMBERS_MAX=2\r",
                          "DINGER_DRAIN_S=", "DINGER_PROXY=::1, ::2, ::3"));
    assert_int_equal(config.limits.rooms_max, 3);
    assert_int_equal(config.limits.members_max, 2);
    assert_int_equal(config.drain_s, 1);
    assert_false(config.is_public);
    assert_int_equal(config.trusted.count, 2);
    assert_int_equal(config.proxies.count, 3);
}

static void a_files_paths_are_relative_to_it(void **state) {
    (void)state;
    assert_int_equal(mkdir("etc", 0700), 0);
    save("etc/c.json",
         "\xEF\xBB\xBF{\r\n\"Data\":\"state\",\"park\":[\"a.json\",\"/b.json\"]}\r\n");
    accept_settings(FLAGS("--config", "etc/c.json", "--rules", "r.json"), NO_VARIABLES);
    assert_string_equal(config.data, "etc/state");
    assert_string_equal(config.parks.items[0], "etc/a.json");
    assert_string_equal(config.parks.items[1], "/b.json");
    assert_string_equal(config.rules.items[0], "r.json");
}

static void mistakes_name_their_place_and_cause(void **state) {
    (void)state;
    refuse_file("{\"lisen\":\"x\"}", "c.json: unknown key \"lisen\"; did you mean \"listen\"");
    refuse_file("{\"trust\":[\"::1\",\"10/8\"]}", "c.json: trust[1]: \"10/8\" is not an address");
    refuse_file("{\"rooms_max\":0}", "c.json: rooms_max: 0 is outside");
    refuse_file("{\"data\":\"~/dinger\"}", "c.json: data: only a shell expands");
    refuse_file("{\n\"public\": yes}", "2");
    refuse_settings(FLAGS("--lisen", "x"), NO_VARIABLES, "--lisen; did you mean --listen?");
    refuse_settings(FLAGS("--chekc"), NO_VARIABLES, "did you mean --check?");
    refuse_settings(FLAGS("--seed"), NO_VARIABLES, "--seed; dingerd --help lists the choices");
    refuse_settings(FLAGS("--data", "--public"), NO_VARIABLES, "--data needs a value");
    refuse_settings(FLAGS("serve"), NO_VARIABLES, "\"serve\" is not an option; see dingerd --help");
    refuse_settings(FLAGS("--"), NO_VARIABLES, "unknown option --;");
    refuse_settings(FLAGS("--config=a", "--config", "b"), NO_VARIABLES, "may be given only once");
    refuse_settings(FLAGS("--PUBLIC=maybe"), NO_VARIABLES, "--PUBLIC: \"maybe\" is neither");
    refuse_settings(FLAGS("--listen", "7420"), NO_VARIABLES, "--listen: \"7420\" is not HOST:PORT");
    refuse_settings(FLAGS("--http", "127.0.0.1:70000"), NO_VARIABLES, "--http: the port");
    refuse_settings(FLAGS("--origin", "https://a.example/b"), NO_VARIABLES, "with no path");
    refuse_settings(FLAGS("--public-url", "https://a.example/b?c"), NO_VARIABLES, "a plain path");
    refuse_settings(FLAGS("--public-url", "https://a.example/b/.."), NO_VARIABLES, "a plain path");
    refuse_settings(FLAGS("--public-url", "https://a.example//b"), NO_VARIABLES, "a plain path");
    refuse_settings(FLAGS("--key", "absent.key"), NO_VARIABLES, "absent.key");
    refuse_settings(FLAGS("--nats-ca", "c.json"), NO_VARIABLES, "`nats` is not set");
    refuse_settings(NO_FLAGS, WORDS("DINGER_DRAIN_S=5m"), "DINGER_DRAIN_S: \"5m\" is not");
    refuse_settings(NO_FLAGS, WORDS("DINGER_TICKET_SECERT=x"), "mean DINGER_TICKET_SECRET");
}

static void variables_of_other_programs_are_let_be(void **state) {
    (void)state;
    accept_settings(NO_FLAGS, WORDS("DINGER_SERVER=x", "DINGER_SERVER_KEY=x", "DINGER_TICKET=x",
                                    "DINGER_PORT=udp://10.0.0.1:7420", "DINGER_SERVICE_HOST=x"));
}

static void urls_are_spelt_as_a_browser_spells_an_origin(void **state) {
    (void)state;
    accept_settings(FLAGS("--origin", "HTTPS://Game.Example:443/", "--origin", "*"), NO_VARIABLES);
    assert_string_equal(config.origins.items[0], "https://game.example");
    assert_string_equal(config.origins.items[1], "*");
}

static void secrets_come_from_files_or_variables_and_are_never_quoted(void **state) {
    (void)state;
    save("secret", "\xEF\xBB\xBF"
                   "abcdefghijklmnopqrstuvwxyz012345\r\n\r\n");
    accept_settings(FLAGS("--ticket-secret-file", "secret"), NO_VARIABLES);
    assert_string_equal(config.ticket_secret, "abcdefghijklmnopqrstuvwxyz012345");
    refuse_settings(FLAGS("--ticket-secret-file", "secret"), WORDS("DINGER_TICKET_SECRET=x"),
                    "both set");

    refuse_settings(NO_FLAGS, WORDS("DINGER_TICKET_SECRET=hunter2"), "at least 32 bytes");
    assert_null(strstr(problem.text, "hunter2"));
    refuse_settings(FLAGS("--ticket-secret=hunter2"), NO_VARIABLES, "--ticket-secret-file");
    assert_null(strstr(problem.text, "hunter2"));
    refuse_settings(FLAGS("--nats", "http://ann:hunter2@localhost"), NO_VARIABLES, "nats://");
    assert_null(strstr(problem.text, "hunter2"));

    save("secret", "\n");
    refuse_settings(FLAGS("--ticket-secret-file", "secret"), NO_VARIABLES, "secret: must hold");
    refuse_settings(NO_FLAGS, WORDS("DINGER_TICKET_SECRET="), "DINGER_TICKET_SECRET: must hold");
}

static struct catalog *read_catalog(char **flags) {
    accept_settings(flags, NO_VARIABLES);
    return config_read_catalog(&config, &problem);
}

static void rules_apply_to_every_park_of_their_game_only(void **state) {
    (void)state;
    assert_int_equal(mkdir("parks", 0700), 0);
    save("parks/a.JSON", "{\"name\":\"Sandlot\"," WALL "}");
    save("parks/notes.txt", "not a park");
    save("derby.json", "{\"outs\":3,\"points_per_foot\":2}");
    save("passing.json", "{\"game\":\"passing\",\"seats\":2}");
    struct catalog *catalog =
        read_catalog(FLAGS("--park", "parks", "--rules", "derby.json", "--rules", "passing.json"));
    assert_non_null(catalog);
    assert_string_equal(catalog_find(catalog, DG_GAME_DERBY, "")->place.name, "classic");
    assert_int_equal(catalog_find(catalog, DG_GAME_DERBY, "")->rules.room.outs, 3);
    const struct dg_rules *rules = &catalog_find(catalog, DG_GAME_DERBY, "SANDLOT")->rules;
    assert_int_equal(rules->game.derby.points_per_foot, 2);
    assert_int_equal(rules->room.seats, 4);
    rules = &catalog_find(catalog, DG_GAME_PASSING, "")->rules;
    assert_int_equal(rules->room.outs, 10);
    assert_int_equal(rules->room.seats, 2);
    assert_null(catalog_find(catalog, DG_GAME_PASSING, "sandlot"));
    catalog_destroy(catalog);
}

static void a_park_may_replace_a_built_in_one_but_not_another_file(void **state) {
    (void)state;
    save("a.json", "{\"name\":\"classic\"," WALL "}");
    save("b.json", "{\"name\":\"Classic\"," WALL "}");
    struct catalog *catalog = read_catalog(FLAGS("--park", "a.json"));
    assert_int_equal(catalog_find(catalog, DG_GAME_DERBY, "")->place.park.wall_count, 2);
    catalog_destroy(catalog);
    assert_null(read_catalog(FLAGS("--park", "a.json", "--park", "b.json")));
    expect_problem("b.json: name: an earlier file");
}

static void bad_parks_and_rules_name_their_file(void **state) {
    (void)state;
    save("r.json", "{\"judg\":\"client\"}");
    assert_null(read_catalog(FLAGS("--rules", "r.json")));
    expect_problem("r.json: unknown key \"judg\"; did you mean \"judge\"");
    assert_null(read_catalog(FLAGS("--park", "absent.json")));
    expect_problem("absent.json: No such file");
}

#define TEST(name)                                                                                 \
    cmocka_unit_test_setup_teardown(name, enter_scratch_folder, remove_scratch_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(defaults_are_loopback_and_keep_everything),
        TEST(other_ports_follow_the_game_but_only_public_opens_the_web),
        TEST(flags_override_variables_which_override_the_file),
        TEST(a_files_paths_are_relative_to_it),
        TEST(mistakes_name_their_place_and_cause),
        TEST(variables_of_other_programs_are_let_be),
        TEST(urls_are_spelt_as_a_browser_spells_an_origin),
        TEST(secrets_come_from_files_or_variables_and_are_never_quoted),
        TEST(rules_apply_to_every_park_of_their_game_only),
        TEST(a_park_may_replace_a_built_in_one_but_not_another_file),
        TEST(bad_parks_and_rules_name_their_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
