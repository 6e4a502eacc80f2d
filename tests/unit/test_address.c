/* IP addresses and ranges. */
#include "server/base/address.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const struct ip *ip(const char *text) {
    static struct ip parsed;
    assert_true(ip_parse(text, &parsed));
    return &parsed;
}

static const char *with_port(struct ip host) {
    static char text[ADDRESS_TEXT_BYTES];
    address_format(&(struct address){host, 65535}, text);
    return text;
}

static bool contains(const char *range_text, const char *ip_text) {
    struct ip_range range;
    assert_true(ip_range_parse(range_text, &range));
    return ip_ranges_contain(&range, 1, ip(ip_text));
}

static void each_address_has_one_spelling(void **state) {
    (void)state;
    assert_string_equal(with_port(*ip("::FFFF:192.0.2.1")), "192.0.2.1:65535");
    assert_string_equal(with_port(*ip("2001:DB8:0::1")), "[2001:db8::1]:65535");
}

static void loopback_is_all_of_127_and_one_ipv6_address(void **state) {
    (void)state;
    assert_true(ip_is_loopback(ip("127.9.9.9")) && ip_is_loopback(ip("::1")));
    assert_false(ip_is_loopback(ip("128.0.0.1")) || ip_is_loopback(ip("2001:db8::7f00:1")));
}

static void a_subscriber_is_an_ipv4_address_or_an_ipv6_network(void **state) {
    (void)state;
    assert_string_equal(with_port(ip_subscriber(ip("192.0.2.1"))), "192.0.2.1:65535");
    assert_string_equal(with_port(ip_subscriber(ip("1:2:3:4:5:6:7:8"))), "[1:2:3:4::]:65535");
}

static void ranges_end_at_their_prefix(void **state) {
    (void)state;
    assert_true(contains("192.0.2.1/25", "192.0.2.127"));
    assert_false(contains("192.0.2.1/25", "192.0.2.128"));
    assert_true(contains("192.0.2.1", "192.0.2.1"));
    assert_false(contains("192.0.2.1", "192.0.2.0"));
    assert_true(contains("2001:db8::/33", "2001:db8:7fff::"));
    assert_false(contains("2001:db8::/33", "2001:db8:8000::"));
    assert_true(contains("0.0.0.0/0", "203.0.113.1"));
    assert_false(contains("0.0.0.0/0", "2001:db8::1"));
}

static void malformed_ranges_are_refused(void **state) {
    (void)state;
    const char *texts[] = {
        "",       "10/8",          "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "10.0.0.0/8x",
        "::/129", "::/4294967296", "localhost"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_false(ip_range_parse(texts[i], &(struct ip_range){0}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_address_has_one_spelling),
        cmocka_unit_test(loopback_is_all_of_127_and_one_ipv6_address),
        cmocka_unit_test(a_subscriber_is_an_ipv4_address_or_an_ipv6_network),
        cmocka_unit_test(ranges_end_at_their_prefix),
        cmocka_unit_test(malformed_ranges_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
