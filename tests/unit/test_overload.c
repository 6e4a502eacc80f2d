#include "server/daemon/overload.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { MS_NS = 1000000, MANY = 5000 };

static void add(struct overload *overload, uint64_t from_ms, uint64_t to_ms,
                uint64_t handshake_ms) {
    overload_add(overload, from_ms * MS_NS, to_ms * MS_NS, handshake_ms * MS_NS);
}

/* After four seconds in which this much of every 100 ms was busy. */
static bool is_overloaded(uint64_t busy_ms, uint64_t handshake_ms, int32_t connections) {
    struct overload overload = {0};
    for (uint64_t at_ms = 5000; at_ms < 9000; at_ms += 100)
        add(&overload, at_ms, at_ms + busy_ms, handshake_ms);
    return overload_is_active(&overload, UINT64_C(9000) * MS_NS, connections);
}

static void test_a_core_spent_on_members_is_overloaded_but_not_one_spent_on_joins(void **state) {
    (void)state;
    assert_false(is_overloaded(80, 0, MANY));
    assert_true(is_overloaded(90, 0, MANY));
    assert_true(is_overloaded(100, 2, MANY));
    assert_false(is_overloaded(100, 0, 10));
    assert_false(is_overloaded(100, 55, MANY));
}

static void test_one_long_stall_counts_whenever_it_begins_and_then_passes(void **state) {
    (void)state;
    for (uint64_t from_ms = 5000; from_ms < 7000; from_ms += 37) {
        struct overload overload = {0};
        add(&overload, 4000, 4001, 0);
        add(&overload, from_ms, from_ms + 1900, 0);
        assert_true(overload_is_active(&overload, (from_ms + 3800) * MS_NS, MANY));
        assert_false(overload_is_active(&overload, (from_ms + 3900) * MS_NS, MANY));
    }
}

static void test_no_moment_counts_twice(void **state) {
    (void)state;
    struct overload overload = {0};
    add(&overload, 5000, 6000, 0);
    add(&overload, 5000, 6100, 0);
    assert_false(overload_is_active(&overload, UINT64_C(6100) * MS_NS, MANY));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_core_spent_on_members_is_overloaded_but_not_one_spent_on_joins),
        cmocka_unit_test(test_one_long_stall_counts_whenever_it_begins_and_then_passes),
        cmocka_unit_test(test_no_moment_counts_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
