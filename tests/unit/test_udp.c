/* The real socket, on loopback. */
#include "server/transport/enet/udp.h"

#include <errno.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

static uv_loop_t loop;
static struct udp *udp;
static size_t received_count;
static struct datagram last;

/* Loopback never fills a send buffer, so this plays one that takes only so many more. */
static unsigned send_space;

int sendmmsg(int fd, struct mmsghdr *vmessages, unsigned vlen, int flags) {
    errno = EAGAIN;
    if (!send_space) return -1;
    long sent = syscall(SYS_sendmmsg, fd, vmessages, vlen < send_space ? vlen : send_space, flags);
    if (sent > 0) send_space -= (unsigned)sent;
    return (int)sent;
}

static void on_received(void *context, struct datagram *datagrams, size_t count) {
    (void)context;
    received_count += count;
    last = datagrams[count - 1];
}

static struct address at(const char *ip, uint16_t port) {
    struct address address = {.port = port};
    assert_true(ip_parse(ip, &address.ip));
    return address;
}

static int set_up(void **state) {
    (void)state;
    received_count = 0;
    send_space = UINT_MAX;
    return uv_loop_init(&loop);
}

static int tear_down(void **state) {
    (void)state;
    udp_close(udp);
    uv_run(&loop, UV_RUN_DEFAULT);
    return uv_loop_close(&loop);
}

static struct udp *listen_at(struct address address, struct dg_problem *problem) {
    return udp_open(&loop, &address, (struct udp_receiver){NULL, on_received}, problem);
}

/* A connected socket hears only the address that it dialled. -1 if the machine lacks the family. */
static int dial(const char *ip) {
    struct address address = at(ip, udp_status(udp)->bound.port);
    int family = ip_is_v4(&address.ip) ? AF_INET : AF_INET6, client = socket(family, SOCK_DGRAM, 0);
    struct sockaddr_storage storage;
    size_t length = address_to_socket(&address, family, (struct sockaddr *)&storage);
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){5}, sizeof(struct timeval));
    if (connect(client, (struct sockaddr *)&storage, (socklen_t)length) == 0) return client;
    close(client);
    return -1;
}

static void send_and_await(int client, size_t length) {
    assert_int_equal(send(client, (char[4000]){0}, length, 0), length);
    for (size_t before = received_count; received_count == before;) uv_run(&loop, UV_RUN_ONCE);
}

static void reply(uint16_t port, uint8_t byte) {
    struct datagram datagram = {{last.remote.ip, port}, last.local, &byte, 1};
    udp_output(udp).send(udp, &datagram, 1);
}

static void assert_hears(int client, uint8_t expected) {
    uint8_t byte = 0;
    assert_int_equal(recv(client, &byte, 1, 0), 1);
    assert_int_equal(byte, expected);
}

static void a_wildcard_answers_from_the_address_that_was_dialled(void **state) {
    (void)state;
    udp = listen_at(at("0.0.0.0", 0), &(struct dg_problem){0});
    const char *ips[] = {"127.0.0.1", "127.0.0.2", "::1"};
    for (uint8_t i = 0; i < 3; i++) {
        int client = dial(ips[i]);
        if (client < 0) skip();
        send_and_await(client, 1);
        reply(last.remote.port, i);
        assert_hears(client, i);
        close(client);
    }
}

static void a_port_in_use_is_named(void **state) {
    (void)state;
    struct dg_problem problem;
    udp = listen_at(at("127.0.0.1", 0), &problem);
    assert_null(listen_at(udp_status(udp)->bound, &problem));
    assert_non_null(strstr(problem.text, "cannot listen on UDP 127.0.0.1:"));
    assert_non_null(strstr(problem.text, "in use"));
}

static void empty_and_long_datagrams_show_what_they_are(void **state) {
    (void)state;
    udp = listen_at(at("127.0.0.1", 0), &(struct dg_problem){0});
    int client = dial("127.0.0.1");
    send_and_await(client, 0);
    assert_int_equal(last.length, 0);
    send_and_await(client, 4000);
    assert_true(last.length > NET_DATAGRAM_BYTES_MAX);
    close(client);
}

static void nothing_is_lost_to_a_full_buffer_or_a_bad_destination(void **state) {
    (void)state;
    udp = listen_at(at("127.0.0.1", 0), &(struct dg_problem){0});
    int client = dial("127.0.0.1");
    send_and_await(client, 1);
    send_space = 10;
    for (uint8_t i = 0; i < 150; i++) reply(i == 20 ? 0 : last.remote.port, i);
    assert_true(udp_output(udp).backed_up(udp));
    send_space = UINT_MAX;
    reply(last.remote.port, 150);
    while (udp_status(udp)->waiting_bytes) uv_run(&loop, UV_RUN_ONCE);
    for (uint8_t i = 0; i <= 150; i++) {
        if (i != 20) assert_hears(client, i);
    }
    assert_int_equal(udp_status(udp)->send_failures, 1);
    close(client);
}

static void receipts_wait_for_a_message_or_a_timer_and_are_not_overtaken(void **state) {
    (void)state;
    static const uint8_t acknowledgement[10] = {0, 0, 1}, ping[8] = {0x80, 0, 0, 0, 0x85, 0xff};
    static const uint8_t disconnect[10] = {0, 0, 0x44, 0xff};
    udp = listen_at(at("0.0.0.0", 0), &(struct dg_problem){0});
    udp_set_watch(udp, UDP_WATCH_MESSAGES);
    int client = dial("127.0.0.2");
    send_and_await(client, 1);
    /* The loop's backend is readable exactly when a datagram would wake it. */
    struct pollfd wakes = {uv_backend_fd(&loop), POLLIN};
    send(client, acknowledgement, sizeof acknowledgement, 0);
    send(client, ping, sizeof ping, 0);
    assert_int_equal(poll(&wakes, 1, 0), 0);
    send(client, disconnect, sizeof disconnect, 0);
    assert_int_equal(poll(&wakes, 1, 5000), 1);
    udp_read(udp);
    assert_int_equal(received_count, 4);
    assert_memory_equal(last.bytes, disconnect, sizeof disconnect);

    send(client, ping, sizeof ping, 0);
    while (received_count < 5) uv_run(&loop, UV_RUN_ONCE);
    reply(last.remote.port, 1);
    assert_hears(client, 1);

    /* Once a read finds nothing, no timer runs, so a receipt must wake the loop itself. */
    udp_read(udp);
    uv_run(&loop, UV_RUN_NOWAIT);
    assert_int_equal(uv_backend_timeout(&loop), -1);
    send(client, ping, sizeof ping, 0);
    assert_int_equal(poll(&wakes, 1, 5000), 1);
    close(client);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_wildcard_answers_from_the_address_that_was_dialled),
        TEST(receipts_wait_for_a_message_or_a_timer_and_are_not_overtaken),
        TEST(a_port_in_use_is_named),
        TEST(empty_and_long_datagrams_show_what_they_are),
        TEST(nothing_is_lost_to_a_full_buffer_or_a_bad_destination),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
