/* cmocka, and assertions about a world. */
#ifndef DG_TESTS_SIMNET_CHECKS_H
#define DG_TESTS_SIMNET_CHECKS_H

#include "tests/simnet/world.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define assert_within(world, within_ms, condition)                                                 \
    do {                                                                                           \
        WORLD_AWAIT(world, within_ms, condition);                                                  \
        assert_string_equal((world)->failure.text, "");                                            \
        assert_true(condition);                                                                    \
    } while (0)

#define assert_ok(call) assert_int_equal(call, DG_OK)

#define assert_closed_with(who, reason)                                                            \
    do {                                                                                           \
        const struct actor *closed = (who);                                                        \
        assert_within(closed->world, 1000, closed->counts[DG_CLIENT_CLOSED] > 0);                  \
        assert_string_equal(dg_error_name(closed->last[DG_CLIENT_CLOSED].as.error.code),           \
                            dg_error_name(reason));                                                \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) fail_msg("\"%s\" lacks \"%s\"", text, part);                      \
    } while (0)

#endif
