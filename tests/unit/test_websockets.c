/* The WebSocket transport's writes and timers, on a virtual clock. */
#include "server/transport/websocket/websockets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { CLIENTS = 40, SILENCE_MS = 25000 };

static struct client {
    struct websocket *websocket;
    struct connection *connection;
    const uint8_t *written_from;
    uint8_t written[16];
    size_t length;
    int writes;
    bool is_full;
    enum dg_error reason;
} clients[CLIENTS];

static struct websockets *set;

static size_t on_write(void *context, int socket, const uint8_t *bytes, size_t length) {
    (void)context;
    struct client *client = &clients[socket];
    client->writes++;
    client->written_from = bytes;
    client->length = length;
    memcpy(client->written, bytes,
           length < sizeof client->written ? length : sizeof client->written);
    return client->is_full ? 0 : length;
}

static void on_finish(void *context, int socket) {
    (void)context, (void)socket;
}

static void on_close(void *context, int socket) {
    (void)context;
    clients[socket].websocket = NULL;
}

static void *on_opened(void *context, struct connection *connection) {
    (void)context;
    struct client *client = &clients[connection_address(connection)->port];
    client->connection = connection;
    return client;
}

static void on_closed(void *owner, enum dg_error reason) {
    ((struct client *)owner)->reason = reason;
}

static int64_t advance(int64_t now_ms) {
    for (int i = 0; i < CLIENTS; i++) clients[i].writes = 0;
    return websockets_transport(set).advance(set, now_ms);
}

static struct websocket *open_client(int socket, int32_t open_max) {
    struct websocket_client client = {
        socket, "dGhlIHNhbXBsZSBub25jZQ==", {.port = (uint16_t)socket}};
    return clients[socket].websocket = websockets_open(set, &client, open_max, 0);
}

static int open_two(void **state) {
    (void)state;
    memset(clients, 0, sizeof clients);
    set = websockets_create(&(struct websockets_options){SILENCE_MS, 1000},
                            (struct connection_handler){NULL, on_opened, .closed = on_closed},
                            (struct websockets_output){NULL, on_write, on_finish, on_close});
    open_client(0, 2);
    open_client(1, 2);
    advance(0);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    websockets_destroy(set);
    return 0;
}

static void an_audience_shares_one_text_frame(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) connection_send_text(clients[i].connection, "{}", 2);
    advance(1);
    assert_memory_equal(clients[0].written, "\x81\x02{}", 4);
    assert_ptr_equal(clients[0].written_from, clients[1].written_from);
}

static void a_turn_writes_once_to_each_socket(void **state) {
    (void)state;
    for (uint8_t i = 0; i < 6; i++) connection_send(clients[i % 2].connection, &i, 1);
    assert_int_equal(connection_backlog_bytes(clients[1].connection), 9);
    advance(1);
    assert_true(clients[0].writes == 1 && clients[1].writes == 1 && clients[1].length == 9);
    assert_memory_equal(clients[1].written, "\x82\x01\x01\x82\x01\x03\x82\x01\x05", 9);
    assert_int_equal(connection_backlog_bytes(clients[1].connection), 0);
}

static void pings_that_are_nearly_due_go_together_and_shorten_no_patience(void **state) {
    (void)state;
    static const uint8_t pong[] = {0x8a, 0x80, 0, 0, 0, 0};
    websocket_receive(clients[1].websocket, pong, sizeof pong, 100);
    assert_int_equal(advance(SILENCE_MS / 2 - 1), SILENCE_MS / 2);
    assert_int_equal(clients[0].writes + clients[1].writes, 0);
    assert_int_equal(advance(SILENCE_MS / 2), SILENCE_MS);
    assert_true(clients[0].writes == 1 && clients[1].writes == 1);
    advance(SILENCE_MS + 99);
    assert_true(clients[0].reason == DG_TIMED_OUT && clients[1].reason == DG_OK);
    advance(SILENCE_MS + 100);
    assert_int_equal(clients[1].reason, DG_TIMED_OUT);
}

static int send_to_all_and_count_pings(int count, int64_t now_ms) {
    for (int i = 0; i < count; i++) connection_send_text(clients[i].connection, "{}", 2);
    advance(now_ms);
    int pings = 0;
    for (int i = 0; i < count; i++) {
        bool has_ping = clients[i].length > 4;
        assert_true(clients[i].writes == 1 && clients[i].length == (has_ping ? 6 : 4));
        assert_memory_equal(clients[i].written, "\x81\x02{}\x89\x00", clients[i].length);
        pings += has_ping;
    }
    return pings;
}

static void a_ping_goes_along_with_a_message_and_shortens_no_patience(void **state) {
    (void)state;
    static const uint8_t pong[] = {0x8a, 0x80, 0, 0, 0, 0};
    assert_int_equal(send_to_all_and_count_pings(2, 8249), 0);
    assert_int_equal(send_to_all_and_count_pings(2, 8250), 2);
    assert_int_equal(send_to_all_and_count_pings(2, 8251), 0);
    websocket_receive(clients[0].websocket, pong, sizeof pong, 8300);
    advance(SILENCE_MS / 2);
    assert_true(clients[0].writes == 0 && clients[1].writes == 1);
    assert_int_equal(send_to_all_and_count_pings(2, 8300 + 8250), 1);
    advance(SILENCE_MS - 1);
    assert_int_equal(clients[1].reason, DG_OK);
    advance(SILENCE_MS);
    assert_true(clients[0].reason == DG_OK && clients[1].reason == DG_TIMED_OUT);
}

static void a_large_audience_is_pinged_a_few_at_a_time(void **state) {
    (void)state;
    for (int i = 2; i < CLIENTS; i++) open_client(i, CLIENTS);
    advance(0);
    assert_int_equal(send_to_all_and_count_pings(CLIENTS, 9000), 16);
    assert_int_equal(send_to_all_and_count_pings(CLIENTS, 9200), 16);
    assert_int_equal(send_to_all_and_count_pings(CLIENTS, 9400), CLIENTS - 32);
}

static void only_a_whole_frame_is_a_sign_of_life(void **state) {
    (void)state;
    static const uint8_t pong[] = {0x8a, 0x80, 0, 0, 0, 0};
    assert_int_equal(advance(1), SILENCE_MS / 2);
    assert_int_equal(advance(SILENCE_MS / 2), SILENCE_MS);
    assert_memory_equal(clients[0].written, "\x89\x00", 2);
    websocket_receive(clients[0].websocket, pong, sizeof pong, SILENCE_MS - 1);
    websocket_receive(clients[1].websocket, pong, sizeof pong - 1, SILENCE_MS - 1);
    int64_t due_ms = advance(SILENCE_MS);
    assert_true(clients[0].reason == DG_OK && clients[1].reason == DG_TIMED_OUT);
    advance(due_ms);
    assert_true(clients[0].websocket && !clients[1].websocket);
}

static void a_stalled_server_asks_before_it_drops(void **state) {
    (void)state;
    advance(2 * (int64_t)SILENCE_MS);
    assert_true(clients[0].reason == DG_OK && clients[0].writes == 1);
}

static void one_that_is_closing_yields_its_place(void **state) {
    (void)state;
    assert_null(open_client(2, 2));
    connection_close(clients[1].connection, DG_KICKED);
    assert_non_null(open_client(2, 2));
    assert_null(clients[1].websocket);
    assert_memory_equal(clients[1].written + 4, "kicked", 6);
}

static void all_backlogs_together_are_bounded(void **state) {
    (void)state;
    static const uint8_t message[1 << 20];
    open_client(2, CLIENTS);
    clients[0].is_full = clients[1].is_full = true;
    connection_send(clients[1].connection, message, 1);
    for (int i = 1; i < WEBSOCKET_ALL_BACKLOGS_BYTES_MAX >> 20; i++)
        connection_send(clients[0].connection, message, sizeof message);
    advance(1);
    assert_int_equal(connection_backlog_bytes(clients[1].connection), 3);
    connection_send(clients[0].connection, message, sizeof message);
    advance(2);
    connection_send(clients[2].connection, message, 1);
    assert_int_equal(connection_backlog_bytes(clients[1].connection), SIZE_MAX);
    assert_int_equal(connection_backlog_bytes(clients[2].connection), 3);
    websocket_ended(clients[0].websocket);
    assert_int_equal(connection_backlog_bytes(clients[1].connection), 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_two, close_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_audience_shares_one_text_frame),
        TEST(a_turn_writes_once_to_each_socket),
        TEST(pings_that_are_nearly_due_go_together_and_shorten_no_patience),
        TEST(a_ping_goes_along_with_a_message_and_shortens_no_patience),
        TEST(a_large_audience_is_pinged_a_few_at_a_time),
        TEST(only_a_whole_frame_is_a_sign_of_life),
        TEST(a_stalled_server_asks_before_it_drops),
        TEST(one_that_is_closing_yields_its_place),
        TEST(all_backlogs_together_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
