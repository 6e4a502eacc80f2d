/* Links, against stock ENet clients. */
#include "proto/channel.h"
#include "tests/support/net_rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static int set_up(void **state) {
    *state = rig_create(RIG_CLIENTS_MAX, 1000000);
    return 0;
}

static int tear_down(void **state) {
    rig_destroy(*state);
    return 0;
}

static void tell(struct rig_client *client, const char *text) {
    connection_send(client->link, (const uint8_t *)text, strlen(text));
}

/* Like libdinger, which pings far less often than ENet would. */
static struct rig_client *connect_quietly(struct rig *rig) {
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    enet_peer_ping_interval(client->peer, 9000);
    rig_run(rig, 1500);
    return client;
}

static void messages_cross_for_every_kind_of_client(void **state) {
    struct rig *rig = *state;
    rig->echoes = true;
    struct rig_client *clients[] = {rig_add(rig, "192.0.2.1"), rig_add(rig, "2001:db8::1"),
                                    rig_add(rig, "192.0.2.1")};
    clients[2]->csharp = true;
    for (int i = 0; i < 3; i++) rig_dial(rig, clients[i]);
    rig_run(rig, 5);
    for (int i = 0; i < 3; i++) {
        char text[] = {(char)('a' + i), '\0'};
        rig_say(clients[i], text);
        rig_run(rig, 5);
        assert_string_equal(clients[i]->said.bytes, text);
        assert_string_equal(clients[i]->heard.bytes, text);
    }
}

static void one_client_host_may_hold_two_connections(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    struct connection *first = client->link;
    enet_host_connect(client->host, &client->peer->address, 1, 0);
    rig_run(rig, 5);
    connection_send(first, (const uint8_t *)"a", 1);
    tell(client, "b");
    rig_run(rig, 5);
    assert_int_equal(net_stats(rig->net)->links, 2);
    assert_string_equal(client->heard.bytes, "ab");
}

static void order_survives_loss_and_the_wrap_of_the_clock(void **state) {
    rig_destroy(*state);
    struct rig *rig = *state = rig_create(1, (INT64_C(1) << 32) - 2000);
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    rig->echoes = true;
    rig->loss_percent = 20;
    char all[2000] = "";
    for (int i = 0; i < 400; i++) {
        char *text = all + strlen(all);
        snprintf(text, 16, "%d,", i);
        rig_say(client, text);
        rig_run(rig, 10);
    }
    rig_run(rig, 15000);
    assert_string_equal(client->heard.bytes, all);
    assert_int_equal(connection_backlog_bytes(client->link), 0);
}

static void a_long_message_travels_in_small_datagrams(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    static uint8_t message[60000];
    for (size_t i = 0; i < sizeof message; i++) message[i] = (uint8_t)(i % 251);
    connection_send(client->link, message, sizeof message);
    connection_send(client->link, message, sizeof message);
    assert_int_equal(connection_backlog_bytes(client->link), 2 * sizeof message);
    rig_run(rig, 20);
    assert_int_equal(client->heard.count, 2);
    assert_memory_equal(client->heard.bytes, message, sizeof message);
    assert_int_equal(rig->longest_datagram, NET_DATAGRAM_BYTES_MAX);
}

static void a_fragmented_message_is_reported_once_and_never_kept(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    char text[1174] = "";
    memset(text, 'x', sizeof text - 2);
    rig_say(client, text);
    text[sizeof text - 2] = 'x';
    rig_say(client, text);
    rig_run(rig, 100);
    assert_int_equal(client->said.length, 1172);
    assert_int_equal(client->oversized_count, 1);
    assert_int_equal(rig->longest_datagram, NET_DATAGRAM_BYTES_MAX);

    tell(client, "too large");
    connection_close(client->link, DG_TOO_LARGE);
    rig_run(rig, 10);
    assert_string_equal(client->heard.bytes, "too large");
    assert_int_equal(client->reason, DG_TOO_LARGE);
}

static void empty_and_unreliable_messages_are_delivered(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    rig_say(client, "");
    enet_peer_send(client->peer, 0, enet_packet_create("a", 1, 0));
    enet_peer_send(client->peer, 0, enet_packet_create("b", 1, ENET_PACKET_FLAG_UNSEQUENCED));
    rig_run(rig, 5);
    assert_int_equal(client->said.count, 3);
    assert_string_equal(client->said.bytes, "ab");
}

static void little_may_wait_behind_a_missing_message(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    char text[1001] = "";
    memset(text, 'x', sizeof text - 1);
    client->lose_up = 1;
    for (int i = 0; i < 50; i++) rig_say(client, text);
    rig_run(rig, 1);
    assert_int_equal(client->said.count, 0);
    assert_int_equal(net_stats(rig->net)->dropped_over_limit, 45);
    rig_run(rig, 3000);
    assert_int_equal(client->said.count, 50);
}

static void the_server_only_answers_an_idle_client(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    client->datagrams_down = 0;
    rig_connect(rig, "192.0.2.2");
    rig_run(rig, 60000);
    assert_true(client->connected);
    assert_int_equal(client->datagrams_down, 60000 / 9000);
}

static void a_prompt_reply_carries_the_acknowledgement(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    client->datagrams_down = 0;
    rig_say(client, "swing");
    rig_run(rig, 1);
    tell(client, "result");
    rig_run(rig, 1000);
    assert_int_equal(client->datagrams_down, 1);

    rig_say(client, "no reply");
    rig_run(rig, 3);
    assert_int_equal(client->datagrams_down, 2);
}

static void a_late_acknowledgement_causes_no_repeat(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    for (int i = 0; i < 50; i++) {
        tell(client, "quick");
        rig_run(rig, 2);
    }
    client->datagrams_down = 0;
    client->frozen = true;
    tell(client, "slow");
    rig_run(rig, 190);
    assert_int_equal(client->datagrams_down, 1);
    rig_run(rig, 20);
    assert_int_equal(client->datagrams_down, 2);
}

static void a_frozen_client_keeps_its_link_and_recovers_quickly(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    client->frozen = true;
    tell(client, "a");
    rig_run(rig, 15000);
    client->frozen = false;
    rig_run(rig, 5);
    client->lose_down = 1;
    tell(client, "b");
    rig_run(rig, 2010);
    assert_string_equal(client->heard.bytes, "ab");
    assert_int_equal(client->closed_reason, RIG_NO_REASON);
}

static void a_silent_client_times_out(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_connect(rig, "192.0.2.1"), *other = rig_connect(rig, "::1");
    client->frozen = true;
    rig_run(rig, RIG_SILENCE_MS - 20);
    assert_non_null(client->link);
    rig_run(rig, 20);
    assert_int_equal(client->closed_reason, DG_TIMED_OUT);
    assert_non_null(other->link);
    assert_int_equal(net_stats(rig->net)->links, 1);
}

static void a_message_just_before_a_disconnect_arrives(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = rig_connect(rig, "192.0.2.1");
    rig_say(client, "bye");
    enet_host_flush(client->host);
    enet_peer_disconnect(client->peer, 0);
    rig_run(rig, 5);
    assert_string_equal(client->said.bytes, "bye");
    assert_int_equal(client->closed_reason, DG_LEFT);
    assert_int_equal(client->reason, DG_OK);
    assert_int_equal(net_advance(rig->net, rig->now_ms), INT64_MAX);
}

static void the_last_message_and_the_reason_survive_loss(void **state) {
    struct rig *rig = *state;
    while (rig->client_count < RIG_CLIENTS_MAX) rig_connect(rig, "192.0.2.1");
    rig->loss_percent = 30;
    for (int32_t i = 0; i < rig->client_count; i++) {
        /* Or some would give the server up first, as ENet does after 5 s on a fast path. */
        enet_peer_timeout(rig->clients[i]->peer, 0, 30000, 30000);
        tell(rig->clients[i], "kicked");
        connection_close(rig->clients[i]->link, DG_KICKED);
    }
    rig_run(rig, 8010);
    for (int32_t i = 0; i < rig->client_count; i++) {
        assert_string_equal(rig->clients[i]->heard.bytes, "kicked");
        assert_int_equal(rig->clients[i]->reason, DG_KICKED);
        assert_int_equal(rig->clients[i]->closed_reason, RIG_NO_REASON);
    }
    assert_int_equal(net_stats(rig->net)->links, 0);
}

static void a_client_that_never_answers_cannot_delay_its_close(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    client->frozen = true;
    tell(client, "unread");
    connection_close(client->link, DG_TOO_SLOW);
    rig_run(rig, 4001);
    assert_int_equal(net_stats(rig->net)->links, 0);
    client->frozen = false;
    rig_run(rig, 9100);
    assert_string_equal(client->heard.bytes, "unread");
    assert_int_equal(client->reason, DG_RESET);
}

static void whoever_dials_from_a_dead_links_port_is_not_sent_its_disconnect(void **state) {
    struct rig *rig = *state;
    for (int64_t wait_ms = 3900; wait_ms < 4400; wait_ms += 50) {
        struct rig_client *client = connect_quietly(rig);
        client->lose_down = INT32_MAX;
        tell(client, "replaced");
        connection_close(client->link, DG_REPLACED);
        rig_run(rig, wait_ms);
        client->lose_down = 0;
        client->lose_up = 1;
        rig_dial(rig, client);
        rig_run(rig, 2000);
        assert_int_equal(client->reason, RIG_NO_REASON);
        assert_true(client->connected);
    }
}

static void an_unreliable_datagram_follows_earlier_messages_and_enet_ignores_it(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    tell(client, "first");
    connection_send_unreliably(client->link, (const uint8_t *)"lossy", 5);
    rig_run(rig, 1);
    assert_int_equal(client->last_received.length, 7);
    assert_memory_equal(client->last_received.bytes, DG_UNRELIABLE_PREFIX "lossy", 7);
    assert_string_equal(client->heard.bytes, "first");
    assert_true(client->connected);
}

static void a_fan_out_pauses_until_answered_or_a_moment_passes(void **state) {
    struct rig *rig = *state;
    struct rig_client *client = connect_quietly(rig);
    for (int frozen = 0; frozen < 2; frozen++) {
        client->frozen = frozen;
        int sent = 0;
        for (; !net_congested(rig->net); sent++) tell(client, "x");
        assert_in_range(sent, 1000, 1024);
        assert_int_equal(net_advance(rig->net, rig->now_ms), rig->now_ms + 1);
        rig_run(rig, frozen ? 11 : 1);
        assert_false(net_congested(rig->net));
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(messages_cross_for_every_kind_of_client),
        TEST(one_client_host_may_hold_two_connections),
        TEST(order_survives_loss_and_the_wrap_of_the_clock),
        TEST(a_long_message_travels_in_small_datagrams),
        TEST(a_fragmented_message_is_reported_once_and_never_kept),
        TEST(empty_and_unreliable_messages_are_delivered),
        TEST(little_may_wait_behind_a_missing_message),
        TEST(the_server_only_answers_an_idle_client),
        TEST(a_prompt_reply_carries_the_acknowledgement),
        TEST(a_late_acknowledgement_causes_no_repeat),
        TEST(a_frozen_client_keeps_its_link_and_recovers_quickly),
        TEST(a_silent_client_times_out),
        TEST(a_message_just_before_a_disconnect_arrives),
        TEST(the_last_message_and_the_reason_survive_loss),
        TEST(a_client_that_never_answers_cannot_delay_its_close),
        TEST(whoever_dials_from_a_dead_links_port_is_not_sent_its_disconnect),
        TEST(an_unreliable_datagram_follows_earlier_messages_and_enet_ignores_it),
        TEST(a_fan_out_pauses_until_answered_or_a_moment_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
