/* Runs SIMNET_SEEDS storms, from the seed SIMNET_FIRST on. */
#include "tests/simnet/storm.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SEEDS_BY_DEFAULT = 200 };

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

static void every_client_sees_what_the_store_holds(void **state) {
    (void)state;
    uint64_t first = setting("SIMNET_FIRST", 1), count = setting("SIMNET_SEEDS", SEEDS_BY_DEFAULT);
    struct storm_totals totals = {0};
    int failures = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        struct dg_problem problem;
        if (storm_run(seed, STORM_HONEST, &totals, &problem)) continue;
        failures++;
        print_error("%s\n  make simnet SIMNET_FIRST=%" PRIu64 " SIMNET_SEEDS=1\n", problem.text,
                    seed);
    }
    assert_int_equal(failures, 0);
    if (count < SEEDS_BY_DEFAULT) return;
    print_message("%" PRIu64 " seeds:", count);
#define REPORT(name) print_message(" " #name " %" PRId64, totals.name);
    STORM_FIGURES(REPORT)
    print_message("\n");
#define ASSERT_MET(name) assert_true(totals.name > 0);
    STORM_FIGURES(ASSERT_MET)
}

static void a_seed_repeats_every_datagram(void **state) {
    (void)state;
    struct storm_totals first = {0}, other = {0}, again = {0};
    struct dg_problem problem;
    storm_run(7, STORM_HONEST, &first, &problem);
    storm_run(8, STORM_HONEST, &other, &problem);
    storm_run(7, STORM_HONEST, &again, &problem);
    assert_int_equal(first.trace, again.trace);
    assert_int_not_equal(first.trace, other.trace);
}

static void assert_caught(enum storm_fault fault) {
    struct storm_totals totals = {0};
    struct dg_problem problem;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        if (storm_run(seed, fault, &totals, &problem)) continue;
        if (!strstr(problem.text, "is not the store's")) continue;
        char beginning[32];
        snprintf(beginning, sizeof beginning, "seed %" PRIu64 ",", seed);
        assert_memory_equal(problem.text, beginning, strlen(beginning));
        return;
    }
    fail_msg("no seed caught the planted fault");
}

static void a_server_that_sends_before_storing_is_caught(void **state) {
    (void)state;
    assert_caught(STORM_SENDS_BEFORE_STORING);
}

static void a_client_that_hands_on_an_event_twice_is_caught(void **state) {
    (void)state;
    assert_caught(STORM_HANDS_ON_TWICE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_client_sees_what_the_store_holds),
        cmocka_unit_test(a_seed_repeats_every_datagram),
        cmocka_unit_test(a_server_that_sends_before_storing_is_caught),
        cmocka_unit_test(a_client_that_hands_on_an_event_twice_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
