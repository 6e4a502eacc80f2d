/* libdinger's WebSocket against servers that Dinger's own is not: proxies, and broken ones. */
#include "client-stub/lib/connection.h"
#include "proto/messages.h"
#include "tests/support/fake_tcp.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define UPGRADED "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n"

static struct dg_connection *connection;
static struct dg_received received;
static const char *script;
static size_t script_length, bytes_per_read, sent_length;
static uint8_t sent[1024];

static int64_t dial(void *context, const struct dg_ip *server, uint16_t port) {
    (void)context, (void)server, (void)port;
    return 1;
}

static ptrdiff_t note_sent(void *context, int64_t socket, const uint8_t *bytes, size_t length) {
    (void)context, (void)socket;
    memcpy(sent, bytes, length);
    return (ptrdiff_t)(sent_length = length);
}

static ptrdiff_t read_script(void *context, int64_t socket, uint8_t *bytes, size_t length) {
    (void)context, (void)socket;
    if (length > script_length) length = script_length;
    if (length > bytes_per_read) length = bytes_per_read;
    memcpy(bytes, script, length);
    script += length;
    script_length -= length;
    return (ptrdiff_t)length;
}

static void forget(void *context, int64_t socket) {
    (void)context, (void)socket;
}

static enum dg_connection_event next_event(void) {
    enum dg_connection_event event;
    do {
        event = connection->kind->poll(connection, 1, &received);
    } while (event == DG_CONNECTION_NONE && dg_connection_status(connection).deadline_ms <= 1);
    return event;
}

static enum dg_connection_event answer_with(const char *bytes, size_t length) {
    static const struct tcp_route route = {NULL, dial, note_sent, read_script, forget};
    fake_tcp_route(&route);
    dg_connection_destroy(connection);
    script = bytes;
    script_length = length;
    connection =
        dg_websocket_dial(&(struct dg_connection_options){.server = {.host = "a", .path = "/"}}, 1);
    return next_event();
}

#define ANSWER_WITH(text) answer_with(text, sizeof(text) - 1)

static void fragments_are_joined_however_they_are_cut(void **state) {
    (void)state;
    for (bytes_per_read = 1; bytes_per_read < 80; bytes_per_read++) {
        assert_int_equal(ANSWER_WITH(UPGRADED "\x02\x02no\x89\x02hi\x00\x00\x80\x02on\x82\x01x"),
                         DG_CONNECTION_CONNECTED);
        assert_int_equal(next_event(), DG_CONNECTION_MESSAGE);
        assert_int_equal(received.length, 4);
        assert_memory_equal(received.bytes, "noon", 4);
        /* The ping between the fragments drew a masked pong with the same payload. */
        assert_int_equal(sent_length, 8);
        assert_memory_equal(sent, "\x8a\x82", 2);
        assert_true((sent[6] ^ sent[2]) == 'h' && (sent[7] ^ sent[3]) == 'i');
        assert_int_equal(next_event(), DG_CONNECTION_MESSAGE);
        assert_int_equal(received.length, 1);
        assert_int_equal(next_event(), DG_CONNECTION_NONE);
    }
}

#define ASSERT_ENDS(frames, expected_reason)                                                       \
    assert_int_equal(ANSWER_WITH(UPGRADED frames), DG_CONNECTION_CONNECTED);                       \
    assert_int_equal(next_event(), DG_CONNECTION_DISCONNECTED);                                    \
    assert_int_equal(received.reason, expected_reason)

static void a_close_or_a_forbidden_frame_ends_it(void **state) {
    (void)state;
    bytes_per_read = SIZE_MAX;
    ASSERT_ENDS("\x88\x02\x03\xe8", DG_LEFT);
    ASSERT_ENDS("\x88\x02\x0f\xa7", DG_SERVER_FULL);
    ASSERT_ENDS("\x88\x00", 0);
    ASSERT_ENDS("\x88\x02\x03\xed", 0); /* 1005, which the answer must not repeat. */
    assert_memory_equal(sent, "\x88\x80", 2);
    ASSERT_ENDS("\x82\x81maskx", 0);
    ASSERT_ENDS("\xc2\x01x", 0);          /* A reserved bit. */
    ASSERT_ENDS("\x83\x01x", 0);          /* A reserved opcode, */
    ASSERT_ENDS("\x8b\x01x", 0);          /* and one of a control frame. */
    ASSERT_ENDS("\x80\x01x", 0);          /* It continues nothing. */
    ASSERT_ENDS("\x02\x01x\x82\x01y", 0); /* It interrupts a message. */
    ASSERT_ENDS("\x89\x7e\x00\x7e", 0);   /* A ping of 126 bytes. */
}

static void a_message_or_a_response_that_is_too_long_ends_it(void **state) {
    (void)state;
    static char bytes[2 * DG_REPLY_JSON_BYTES_MAX] = UPGRADED "\x82\x7f\x00\x00\x01";
    bytes_per_read = SIZE_MAX;
    assert_int_equal(answer_with(bytes, sizeof bytes), DG_CONNECTION_CONNECTED);
    assert_int_equal(next_event(), DG_CONNECTION_DISCONNECTED);
    memset(bytes + strlen("HTTP/1.1 101"), 'x', DG_REPLY_JSON_BYTES_MAX);
    assert_int_equal(answer_with(bytes, sizeof bytes), DG_CONNECTION_UNREACHABLE);
}

static void any_other_answer_is_no_server(void **state) {
    (void)state;
    bytes_per_read = SIZE_MAX;
    assert_int_equal(ANSWER_WITH("HTTP/1.1 302 Found\r\n\r\n"), DG_CONNECTION_UNREACHABLE);
    assert_int_equal(ANSWER_WITH("\r\n\r\n"), DG_CONNECTION_UNREACHABLE);
}

/* Returns the first byte of the frame that the client then sends, or 0. */
static uint8_t poll_at(int64_t now_ms, const char *frame) {
    script = frame;
    script_length = strlen(frame);
    sent[0] = 0;
    while (connection->kind->poll(connection, now_ms, &received) == DG_CONNECTION_MESSAGE) continue;
    return sent[0];
}

static void only_a_silent_server_is_asked_for_an_answer(void **state) {
    (void)state;
    enum { PING = 0x89, PONG = 0x8a, HEARD_MS = 8000, PONG_AFTER_MS = 15000 };
    bytes_per_read = SIZE_MAX;
    assert_int_equal(ANSWER_WITH(UPGRADED), DG_CONNECTION_CONNECTED);
    assert_int_equal(poll_at(HEARD_MS, "\x82\x01x"), 0);
    assert_int_equal(dg_connection_status(connection).deadline_ms, 1 + PONG_AFTER_MS);
    assert_int_equal(poll_at(1 + PONG_AFTER_MS, ""), PONG);
    assert_int_equal(poll_at(HEARD_MS + DG_KEEP_ALIVE_MS - 1, ""), 0);
    assert_int_equal(poll_at(HEARD_MS + DG_KEEP_ALIVE_MS, ""), PING);
    assert_int_equal(poll_at(HEARD_MS + DG_KEEP_ALIVE_MS + 50, "\x8a\x01x"), 0);
    assert_int_equal(poll_at(HEARD_MS + 2 * DG_KEEP_ALIVE_MS + 50, ""), PING);
    int64_t given_up_ms = HEARD_MS + 2 * DG_KEEP_ALIVE_MS + 50 + DG_ACK_WAIT_MS;
    assert_int_equal(connection->kind->poll(connection, given_up_ms, &received),
                     DG_CONNECTION_UNREACHABLE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fragments_are_joined_however_they_are_cut),
        cmocka_unit_test(a_close_or_a_forbidden_frame_ends_it),
        cmocka_unit_test(a_message_or_a_response_that_is_too_long_ends_it),
        cmocka_unit_test(any_other_answer_is_no_server),
        cmocka_unit_test(only_a_silent_server_is_asked_for_an_answer),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    dg_connection_destroy(connection);
    return failures;
}
