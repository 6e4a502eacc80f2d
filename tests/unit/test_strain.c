#include "server/daemon/strain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static bool too_high(uint64_t busy_ms, uint64_t handshake_ms, int32_t connections) {
    struct strain_reading before = {5000, 70000000, 30000000};
    struct strain_reading after = {before.at_ms + 2000, before.busy_ns + busy_ms * 1000000,
                                   before.handshake_ns + handshake_ms * 1000000, connections};
    return strain_is_too_high(&before, &after);
}

static void test_a_core_spent_on_members_is_overloaded_but_not_one_spent_on_joins(void **state) {
    (void)state;
    assert_false(too_high(1600, 0, 5000));
    assert_true(too_high(1800, 0, 5000));
    assert_true(too_high(2000, 50, 5000));
    assert_false(too_high(2000, 0, 10));
    assert_false(too_high(2000, 1100, 5000));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_core_spent_on_members_is_overloaded_but_not_one_spent_on_joins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
