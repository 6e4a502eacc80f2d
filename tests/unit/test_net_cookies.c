/* The handshake, and what senders without a link can and cannot do. */
#include "tests/support/net_rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { LINKS_MAX = 2, CONNECT_BYTES = 52 };

static int set_up(void **state) {
    *state = rig_create(LINKS_MAX, 1000000);
    return 0;
}

static int tear_down(void **state) {
    rig_destroy(*state);
    return 0;
}

static struct rig_client *send_connect(struct rig *rig) {
    struct rig_client *client = rig_add(rig, "192.0.2.1");
    rig_dial(rig, client);
    rig_run(rig, 1);
    assert_int_equal(client->last_sent.length, CONNECT_BYTES);
    return client;
}

/* Returns the client's answer to the server's cookie, which the server does not get. */
static struct rig_datagram withhold_echo(struct rig *rig, struct rig_client *client) {
    client->lose_up = 1;
    rig_run(rig, 1);
    assert_true(client->connected);
    assert_null(client->link);
    return client->last_sent;
}

static void replay(struct rig *rig, const struct rig_client *from,
                   const struct rig_datagram *packet) {
    rig_inject(rig, &from->address, packet->bytes, packet->length);
}

static void an_unproved_address_gets_less_than_it_sent(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = send_connect(rig);
    client->frozen = true;
    rig_run(rig, 60000);
    assert_int_equal(client->datagrams_down, 1);
    assert_true(client->last_received.length < CONNECT_BYTES);
    assert_int_equal(net_stats(rig->net)->links, 0);
}

static void only_the_exact_echo_from_the_same_address_opens_a_link(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = send_connect(rig), *other = rig_add(rig, "192.0.2.1");
    struct rig_datagram echo = withhold_echo(rig, client);
    size_t cookie_at = (echo.bytes[0] & 0x80 ? 4 : 2) + 4;
    for (size_t bit = 0; bit < 32; bit++) {
        struct rig_datagram guess = echo;
        guess.bytes[cookie_at + bit / 8] ^= (uint8_t)(1 << bit % 8);
        replay(rig, client, &guess);
    }
    replay(rig, other, &echo);
    assert_int_equal(net_stats(rig->net)->links, 0);
    replay(rig, client, &echo);
    assert_int_equal(client->opened_count, 1);
}

static void a_cookie_expires(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = send_connect(rig);
    struct rig_datagram echo = withhold_echo(rig, client);
    rig->now_ms += 8000;
    replay(rig, client, &echo);
    assert_int_equal(client->opened_count, 0);
}

static void a_lost_echo_is_asked_for_again(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = send_connect(rig);
    withhold_echo(rig, client);
    rig_say(client, "hello");
    rig_run(rig, 1000);
    assert_string_equal(client->said.bytes, "hello");
}

static void copies_of_a_handshake_change_nothing(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = send_connect(rig);
    struct rig_datagram connect = client->last_sent, echo = withhold_echo(rig, client);
    replay(rig, client, &echo);
    replay(rig, client, &echo);
    replay(rig, client, &connect);
    rig_say(client, "still here");
    rig_run(rig, 100);
    assert_int_equal(client->opened_count, 1);
    assert_string_equal(client->said.bytes, "still here");
}

static void a_late_echo_does_not_revive_its_connection(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = send_connect(rig);
    struct rig_datagram echo = withhold_echo(rig, client);
    replay(rig, client, &echo);
    enet_peer_disconnect(client->peer, 0);
    rig_run(rig, 5);
    replay(rig, client, &echo);
    assert_int_equal(client->opened_count, 1);
}

static void a_new_connection_from_the_same_port_replaces_the_old(void **state) {
    struct rig *rig = *state;
    rig_connect(rig, "192.0.2.9");
    struct rig_client *client = send_connect(rig);
    struct rig_datagram old_echo = withhold_echo(rig, client);
    replay(rig, client, &old_echo);
    connection_send(client->link, (const uint8_t *)"old", 3);
    rig_dial(rig, client);
    rig_run(rig, 5);
    replay(rig, client, &old_echo);
    rig_say(client, "new");
    rig_run(rig, 1000);
    assert_int_equal(client->opened_count, 2);
    assert_int_equal(client->closed_reason, DG_TIMED_OUT);
    assert_string_equal(client->said.bytes, "new");
    assert_int_equal(client->heard.count, 0);
}

static void a_forger_without_the_tag_cannot_end_a_link(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    unsigned tag = (client->last_sent.bytes[0] << 8 | client->last_sent.bytes[1]) & 0x3fff;
    for (unsigned guess = 0; guess < 0x4000; guess++) {
        uint8_t disconnect[] = {0x80 | guess >> 8, guess, 0, 0, 0x84, 0xff, 0, 9, 0, 0, 0, 0};
        if (guess != tag) rig_inject(rig, &client->address, disconnect, sizeof disconnect);
        if (guess % 128 == 0) rig_run(rig, 10);
    }
    rig_run(rig, 10);
    assert_true(client->connected);
    assert_non_null(client->link);
}

static void a_restarted_server_resets_every_kind_of_client(void **state) {
    struct rig *rig = *state;
    struct rig_client *csharp = rig_add(rig, "192.0.2.1"), *second_slot = rig_add(rig, "::1");
    csharp->csharp = true;
    rig_dial(rig, csharp);
    rig_dial(rig, second_slot);
    enet_host_connect(second_slot->host, &second_slot->peer->address, 1, 0);
    enet_peer_reset(second_slot->peer);
    rig_run(rig, 5);
    assert_true(csharp->connected && second_slot->connected);
    rig_restart_server(rig);
    rig_run(rig, 510);
    assert_int_equal(csharp->reason, DG_RESET);
    assert_int_equal(second_slot->reason, DG_RESET);
}

static void resets_are_rate_limited_and_never_answered(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_add(rig, "192.0.2.1");
    const uint8_t ping[] = {0x80, 0, 0, 0, 0x85, 0xff, 0, 1};
    rig_inject(rig, &client->address, ping, sizeof ping);
    assert_int_equal(client->last_received.length, 10);
    replay(rig, client, &client->last_received);
    assert_int_equal(client->datagrams_down, 1);

    client->lose_down = INT32_MAX;
    for (int i = 0; i < 5000; i++) rig_inject(rig, &client->address, ping, sizeof ping);
    assert_int_equal(client->datagrams_down, 2000);
}

static void a_full_server_says_so_until_a_link_closes(void **state) {
    struct rig *rig = *state;
    struct rig_client *first = rig_connect(rig, "192.0.2.1"), *late = send_connect(rig);
    late->frozen = true;
    rig_connect(rig, "192.0.2.2");
    late->frozen = false;
    struct rig_client *extra = rig_connect(rig, "192.0.2.3");
    assert_int_equal(late->reason, DG_SERVER_FULL);
    assert_int_equal(extra->reason, DG_SERVER_FULL);

    first->frozen = true;
    connection_close(first->link, DG_KICKED);
    rig_dial(rig, extra);
    rig_run(rig, 5);
    assert_non_null(extra->link);
    assert_int_equal(net_stats(rig->net)->links, LINKS_MAX);
}

static void a_flood_in_mid_handshake_keeps_nobody_out(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = send_connect(rig);
    struct address forged = client->address;
    for (uint32_t i = 0; i < 200000; i++) {
        memcpy(forged.ip.bytes, &(uint32_t){i + 1}, sizeof i);
        rig_inject(rig, &forged, client->last_sent.bytes, CONNECT_BYTES);
    }
    rig_run(rig, 1);
    assert_non_null(client->link);
    assert_int_equal(net_stats(rig->net)->links, 1);
}

static void a_small_mtu_is_respected(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_add(rig, "192.0.2.1");
    rig_dial(rig, client);
    enet_peer_reset(client->peer);
    client->host->mtu = 900;
    enet_peer_reset(client->peer);
    enet_host_connect(client->host, &(ENetAddress){1, 1}, 1, 0);
    rig_run(rig, 5);
    connection_send(client->link, (uint8_t[3000]){0}, 3000);
    rig_run(rig, 5);
    assert_int_equal(client->heard.length, 3000);
    assert_in_range(rig->longest_datagram, 1, 900);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(an_unproved_address_gets_less_than_it_sent),
        TEST(only_the_exact_echo_from_the_same_address_opens_a_link),
        TEST(a_cookie_expires),
        TEST(a_lost_echo_is_asked_for_again),
        TEST(copies_of_a_handshake_change_nothing),
        TEST(a_late_echo_does_not_revive_its_connection),
        TEST(a_new_connection_from_the_same_port_replaces_the_old),
        TEST(a_forger_without_the_tag_cannot_end_a_link),
        TEST(a_restarted_server_resets_every_kind_of_client),
        TEST(resets_are_rate_limited_and_never_answered),
        TEST(a_full_server_says_so_until_a_link_closes),
        TEST(a_flood_in_mid_handshake_keeps_nobody_out),
        TEST(a_small_mtu_is_respected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
