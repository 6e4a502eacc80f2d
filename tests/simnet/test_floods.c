/* When a connection that exceeds its rate is cut off. The tests stand in for the transport, so that
 * each message arrives at a known millisecond. */
#include "tests/simnet/checks.h"

enum { EXCESS_PER_SECOND = 100, MINUTE_MS = 60000 };

struct flood {
    const char *text;
    struct rate allowed;
    int32_t excess_burst;
};

static struct flood messages = {"{\"type\":\"ready\",\"ready\":false}", {50, 200}, 200};
static struct flood relays = {"{\"type\":\"relay\",\"data\":\"aim\"}", {40, 60}, 2000};

static struct world *world;
static struct link {
    struct connection connection;
    struct address address;
    void *owner;
    enum dg_error closed_with;
} link;

static void link_send(struct connection *connection, const uint8_t *bytes, size_t length) {
    (void)connection, (void)bytes, (void)length;
}

static size_t link_backlog_bytes(const struct connection *connection) {
    (void)connection;
    return 0;
}

static void link_close(struct connection *connection, enum dg_error reason) {
    (void)connection;
    link.closed_with = reason;
}

static const struct address *link_address(const struct connection *connection) {
    (void)connection;
    return &link.address;
}

static struct connection_handler handler(void) {
    return sessions_handler(server_sessions(machine_server(world)));
}

/* Returns how many the connection survived. */
static int32_t send_at_once(const char *text, int32_t count) {
    for (int32_t sent = 0; sent < count; sent++) {
        handler().received(link.owner, (const uint8_t *)text, strlen(text));
        if (link.closed_with) return sent;
    }
    return count;
}

/* Returns how long the connection survived. */
static int32_t send_steadily(const char *text, int32_t per_second, int32_t duration_ms) {
    for (int32_t ms = 0; ms < duration_ms; ms++) {
        send_at_once(text, (ms + 1) * per_second / 1000 - ms * per_second / 1000);
        if (link.closed_with) return ms;
        world_run(world, 1);
    }
    return duration_ms;
}

static void take_seat(void) {
    send_at_once("{\"type\":\"create\",\"protocol\":1,\"name\":\"Ann\"}", 1);
    world_run(world, 1000);
    assert_int_equal(server_runtime(world->server)->stats.players, 1);
}

static int set_up(void **state) {
    (void)state;
    static const struct connection_kind kind = {link_send, NULL, link_backlog_bytes, link_close,
                                                link_address};
    world = world_create(1);
    machine_start(world);
    link = (struct link){{&kind}};
    ip_parse("127.0.0.1", &link.address.ip);
    link.owner = handler().opened(handler().context, &link.connection);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    world_destroy(world);
    return 0;
}

static void a_burst_is_cut_off_just_after_the_tolerated_excess(void **state) {
    const struct flood *flood = *state;
    take_seat();
    assert_int_equal(send_at_once(flood->text, 5000), flood->allowed.burst + flood->excess_burst);
    assert_int_equal(link.closed_with, DG_RATE_LIMITED);
}

static void a_steady_flood_is_cut_off_though_some_of_it_is_allowed(void **state) {
    enum { PER_SECOND = 400 };
    const struct flood *flood = *state;
    take_seat();
    int32_t over = PER_SECOND - flood->allowed.per_second;
    int32_t due_ms = 1000 * flood->allowed.burst / over +
                     1000 * flood->excess_burst / (over - EXCESS_PER_SECOND);
    assert_in_range(send_steadily(flood->text, PER_SECOND, MINUTE_MS), due_ms - 20, due_ms + 20);
    assert_int_equal(link.closed_with, DG_RATE_LIMITED);
}

static void a_steady_excess_that_is_no_flood_keeps_its_connection(void **state) {
    const struct flood *flood = *state;
    take_seat();
    send_at_once(flood->text, flood->allowed.burst + flood->excess_burst - 10);
    send_steadily(flood->text, flood->allowed.per_second + EXCESS_PER_SECOND, MINUTE_MS);
    assert_int_equal(link.closed_with, DG_OK);
}

static void brief_overshoots_are_forgiven_with_time(void **state) {
    const struct flood *flood = *state;
    take_seat();
    for (int32_t i = 0; i < 5; i++) {
        int32_t count = flood->allowed.burst + flood->excess_burst;
        assert_int_equal(send_at_once(flood->text, count), count);
        world_run(world, 20000);
    }
    assert_int_equal(link.closed_with, DG_OK);
}

static void dropped_relays_use_up_no_tolerance_for_messages(void **state) {
    (void)state;
    take_seat();
    assert_int_equal(send_at_once(relays.text, relays.excess_burst), relays.excess_burst);
    assert_int_equal(send_at_once(messages.text, 5000),
                     messages.allowed.burst + messages.excess_burst);
}

static void first_messages_in_no_dialect_are_all_excess(void **state) {
    (void)state;
    assert_int_equal(send_at_once("hello?", 5000), messages.excess_burst);
    assert_int_equal(link.closed_with, DG_RATE_LIMITED);
}

#define WITH(test, flood) {#test " with " #flood, test, set_up, tear_down, &(flood)}
#define WITH_BOTH(test) WITH(test, messages), WITH(test, relays)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_BOTH(a_burst_is_cut_off_just_after_the_tolerated_excess),
        WITH_BOTH(a_steady_flood_is_cut_off_though_some_of_it_is_allowed),
        WITH_BOTH(a_steady_excess_that_is_no_flood_keeps_its_connection),
        WITH_BOTH(brief_overshoots_are_forgiven_with_time),
        cmocka_unit_test_setup_teardown(dropped_relays_use_up_no_tolerance_for_messages, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(first_messages_in_no_dialect_are_all_excess, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
