/* The datagram filter. */
#include "server/transport/enet/filter.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TIMED 0x80, 0, 0, 0
#define PING 0x85, 0xff, 0, 1
#define PASSES(...) passes((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static struct frame frame;

static bool passes(uint8_t *bytes, size_t length) {
    return filter_datagram(&(struct datagram){{.port = 1}, .bytes = bytes, length}, &frame);
}

static void commands_and_their_payloads_are_found(void **state) {
    (void)state;
    uint8_t bytes[] = {0xa0, 7, 0, 0, 0x86, 0, 0, 1, 0, 2, 'h', 'i', PING};
    for (size_t length = 0; length <= sizeof bytes; length++) {
        assert_int_equal(passes(bytes, length), length == 12 || length == sizeof bytes);
    }
    assert_int_equal(frame.tag, 0x2007);
    assert_int_equal(frame.command_count, 2);
    assert_int_equal(frame.commands[0].payload_bytes, 2);
    assert_memory_equal(frame_payload(&frame.commands[0]), "hi", 2);
    assert_false(filter_datagram(&(struct datagram){.bytes = bytes, sizeof bytes}, &frame));
}

static void what_no_client_sends_is_refused(void **state) {
    (void)state;
    assert_true(PASSES(0x40, 0, 0, 0, PING));
    assert_false(PASSES(0xc0, 0, 0, 0, PING));                 /* Compressed. */
    assert_false(PASSES(0, 0, PING));                          /* No time to echo. */
    assert_false(PASSES(TIMED, 0x80, 0xff, 0, 1));             /* Command 0. */
    assert_false(PASSES(TIMED, 0x8d, 0xff, 0, 1));             /* Command 13. */
    assert_false(PASSES(TIMED, 0x86, 1, 0, 1, 0, 1, 'x'));     /* A second channel. */
    assert_false(PASSES(TIMED, 0x85, 0, 0, 1));                /* A ping on the data channel. */
    assert_false(PASSES(TIMED, 0x83, 0xff, [47] = 0));         /* VERIFY_CONNECT. */
    assert_false(PASSES(TIMED, 0x86, 0, 0, 1, 0xff, 0xff, 0)); /* A length past the end. */
}

static void a_connect_comes_alone_and_names_no_peer(void **state) {
    (void)state;
    assert_true(PASSES(0x8f, 0xff, 0, 0, 0x82, 0xff, [51] = 0));
    assert_false(PASSES(0x8f, 0xff, 0, 0, 0x82, 0xff, [52] = PING));
    assert_false(PASSES(TIMED, 0x82, 0xff, [51] = 0));
    assert_false(PASSES(0x8f, 0xff, 0, 0, PING));
}

static void size_and_count_are_limited(void **state) {
    (void)state;
    assert_true(PASSES(TIMED, 0x86, 0, 0, 1, 1190 >> 8, 1190 & 0xff, [1199] = 0));
    assert_false(PASSES(TIMED, 0x86, 0, 0, 1, 1191 >> 8, 1191 & 0xff, [1200] = 0));
    uint8_t pings[4 + 33 * 4] = {TIMED};
    for (size_t at = 4; at < sizeof pings; at += 4) memcpy(pings + at, (uint8_t[]){PING}, 4);
    assert_true(passes(pings, sizeof pings - 4));
    assert_false(passes(pings, sizeof pings));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_and_their_payloads_are_found),
        cmocka_unit_test(what_no_client_sends_is_refused),
        cmocka_unit_test(a_connect_comes_alone_and_names_no_peer),
        cmocka_unit_test(size_and_count_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
