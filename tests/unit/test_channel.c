/* Noise, and Dinger's framing of it. */
#include "proto/channel.h"
#include "proto/json.h"
#include "proto/noise.h"

#include <cjson/cJSON.h>
#include <setjmp.h>
#include <sodium.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* The NX entry of the cacophony project's vectors, which is kept outside the project. */
#define VECTOR_PATH "../shared/data/noise-nx-vector.json"

struct bytes {
    size_t length;
    uint8_t at[256];
};

static struct bytes from_hex(const char *hex) {
    struct bytes bytes = {0};
    assert_int_equal(
        sodium_hex2bin(bytes.at, sizeof bytes.at, hex, strlen(hex), NULL, &bytes.length, NULL), 0);
    return bytes;
}

static struct bytes field(const cJSON *object, const char *name) {
    return from_hex(cJSON_GetStringValue(cJSON_GetObjectItem(object, name)));
}

static struct dg_key_pair pair_in(const cJSON *vector, const char *name) {
    struct dg_key_pair pair;
    struct bytes secret = field(vector, name);
    dg_key_from_secret(&pair, secret.at);
    return pair;
}

static void check_transport_messages(const cJSON *message, const struct dg_noise *noise) {
    uint8_t keys[2][DG_KEY_BYTES], out[256];
    dg_noise_split(noise, keys[0], keys[1]);
    uint64_t count = 0;
    for (; message; message = message->next, count++) {
        struct bytes plain = field(message, "payload"), sealed = field(message, "ciphertext");
        dg_noise_encrypt(keys[count % 2], count / 2, plain.at, plain.length, out);
        assert_memory_equal(out, sealed.at, sealed.length);
        assert_true(dg_noise_decrypt(keys[count % 2], count / 2, sealed.at, sealed.length, out));
        assert_memory_equal(out, plain.at, plain.length);
    }
    assert_int_equal(count, 4);
}

static void noise_matches_the_public_vector(void **state) {
    (void)state;
    if (access(VECTOR_PATH, R_OK) != 0) skip();
    cJSON *file = dg_json_parse_file(VECTOR_PATH, &(struct dg_problem){0});
    const cJSON *vector = file->child, *messages = cJSON_GetObjectItem(vector, "messages")->child;
    struct dg_key_pair caller = pair_in(vector, "init_ephemeral"),
                       ephemeral = pair_in(vector, "resp_ephemeral"),
                       identity = pair_in(vector, "resp_static");
    struct bytes prologue = field(vector, "init_prologue"), first = field(messages, "ciphertext"),
                 second = field(messages->next, "ciphertext"),
                 payload = field(messages->next, "payload"), hash = field(vector, "handshake_hash");
    assert_memory_equal(first.at, caller.public_key, DG_KEY_BYTES);

    struct dg_noise initiator, responder;
    dg_noise_begin(&initiator, prologue.at, prologue.length, first.at, first.length);
    responder = initiator;
    uint8_t out[256], key[DG_KEY_BYTES];
    assert_true(dg_noise_write_second(&responder, first.at, &ephemeral, &identity, payload.at,
                                      payload.length, out));
    assert_memory_equal(out, second.at, second.length);
    assert_true(dg_noise_read_second(&initiator, &caller, second.at, second.length, key, out));
    assert_memory_equal(key, identity.public_key, DG_KEY_BYTES);
    assert_memory_equal(out, payload.at, payload.length);
    assert_memory_equal(initiator.hash, hash.at, hash.length);
    assert_memory_equal(&initiator, &responder, sizeof initiator);
    check_transport_messages(messages->next->next, &initiator);
    cJSON_Delete(file);
}

struct talk {
    struct dg_key_pair identity;
    struct dg_greeting greeting;
    struct dg_channel client, server;
    uint8_t hello[DG_HELLO_BYTES], reply[DG_HELLO_REPLY_BYTES], learnt_key[DG_KEY_BYTES];
};

static const uint8_t *filled_with(uint8_t byte) {
    static uint8_t secret[DG_KEY_BYTES];
    return memset(secret, byte, sizeof secret);
}

static struct talk greet(void) {
    struct talk talk;
    dg_key_from_secret(&talk.identity, filled_with(1));
    dg_channel_greet(&talk.greeting, 1, filled_with(2), talk.hello);
    return talk;
}

static bool accept_hello(struct talk *talk, size_t length) {
    return dg_channel_accept(&talk->server, &talk->identity, filled_with(3), talk->hello, length,
                             talk->reply);
}

static bool finish(struct talk *talk) {
    return dg_channel_finish(&talk->client, &talk->greeting, talk->reply, sizeof talk->reply,
                             talk->learnt_key);
}

static struct talk established(void) {
    struct talk talk = greet();
    assert_true(accept_hello(&talk, DG_HELLO_BYTES) && finish(&talk));
    return talk;
}

static void assert_hex(const uint8_t *bytes, size_t length, const char *expected) {
    char hex[512];
    assert_string_equal(sodium_bin2hex(hex, sizeof hex, bytes, length), expected);
}

/* Another implementation, Dissononce, gives these bytes. A change is a new protocol version. */
static void the_transcript_keeps_its_bytes(void **state) {
    (void)state;
    struct talk talk = established();
    const uint8_t *hi = (const uint8_t *)"hi";
    uint8_t out[32];
    assert_hex(talk.hello, sizeof talk.hello,
               "d10100ce8d3ad1ccb633ec7b70c17814a5c76ecd029685050d344745ba05870e587d59");
    assert_hex(talk.reply, sizeof talk.reply,
               "5dfedd3b6bd47f6fa28ee15d969d5bb0ea53774d488bdaf9df1c6e0124b3ef22"
               "efc565b27283276274ff2b4af7ad1325475872a4c7b039a5cbd2dc7c71b9ab3a"
               "40d31c3e5b9b2b497b6f0f2978f5913e2413ed470382d6b096826db261d24c66");
    assert_memory_equal(talk.learnt_key, talk.identity.public_key, DG_KEY_BYTES);
    assert_hex(out, dg_channel_seal(&talk.client, hi, 2, out),
               "e28fdf80f4a9b158d37bb3a4da11540d78fc");
    assert_hex(out, dg_channel_seal(&talk.server, hi, 2, out),
               "6df92a2e546a9d6277ee094835fd15ae5977");
    assert_hex(out, dg_channel_seal_unreliable(&talk.server, hi, 2, out),
               "010000000508e953a2fb69101b8b3704a1eb949510d1");
}

static void any_altered_byte_fails_the_handshake(void **state) {
    (void)state;
    for (size_t i = 0; i < DG_HELLO_BYTES + DG_HELLO_REPLY_BYTES; i++) {
        struct talk talk = greet();
        if (i < DG_HELLO_BYTES) talk.hello[i] ^= 1;
        bool accepted = accept_hello(&talk, DG_HELLO_BYTES);
        if (i >= DG_HELLO_BYTES) talk.reply[i - DG_HELLO_BYTES] ^= 1;
        assert_false(accepted && finish(&talk));
    }
}

static void a_malformed_hello_is_refused(void **state) {
    (void)state;
    struct talk talk = greet();
    assert_int_equal(dg_hello_version((uint8_t[]){DG_HELLO_MARK, 1, 2}, 3), 513);
    assert_int_equal(dg_hello_version(talk.hello, 2), -1);
    assert_int_equal(dg_hello_version((const uint8_t *)"{\"t", 3), -1);
    assert_false(accept_hello(&talk, DG_HELLO_BYTES - 1));
    memset(talk.hello + 3, 0, DG_KEY_BYTES); /* A point of low order. */
    assert_false(accept_hello(&talk, DG_HELLO_BYTES));
}

static void reliable_messages_open_once_and_in_order(void **state) {
    (void)state;
    struct talk talk = established();
    uint8_t first[17] = "a", second[17] = "b", plain[1];
    dg_channel_seal(&talk.client, first, 1, first);
    dg_channel_seal(&talk.client, second, 1, second);
    assert_false(dg_channel_open(&talk.client, first, 17, plain));
    assert_false(dg_channel_open(&talk.server, second, 17, plain));
    assert_false(dg_channel_open(&talk.server, first, 15, plain));
    assert_true(dg_channel_open(&talk.server, first, 17, plain));
    assert_false(dg_channel_open(&talk.server, first, 17, plain));
    assert_true(dg_channel_open(&talk.server, second, 17, second));
    assert_int_equal(second[0], 'b');
}

static void loose_messages_may_be_lost_but_not_replayed(void **state) {
    (void)state;
    struct talk talk = established();
    uint8_t sealed[3][21], plain[1];
    for (uint8_t i = 0; i < 3; i++) dg_channel_seal_unreliable(&talk.server, &i, 1, sealed[i]);
    assert_true(dg_channel_open_unreliable(&talk.client, sealed[1], 21, plain));
    assert_false(dg_channel_open_unreliable(&talk.client, sealed[1], 21, plain));
    assert_false(dg_channel_open_unreliable(&talk.client, sealed[0], 21, plain));
    sealed[0][3] = 0x7f; /* A forged counter must not push the true ones out. */
    assert_false(dg_channel_open_unreliable(&talk.client, sealed[0], 21, plain));
    assert_true(dg_channel_open_unreliable(&talk.client, sealed[2], 21, plain));
    assert_int_equal(plain[0], 2);

    talk.server.loose_count = UINT32_MAX;
    assert_int_equal(dg_channel_seal_unreliable(&talk.server, plain, 1, sealed[0]), 0);
}

static void relays_go_both_ways_once_and_displace_nothing(void **state) {
    (void)state;
    struct talk talk = established();
    uint8_t up[2][25], down[25], result[21], plain[8];
    for (uint8_t i = 0; i < 2; i++) dg_channel_seal_relay(&talk.client, &i, 1, up[i]);
    assert_false(dg_channel_open_relay(&talk.client, up[1], 25, plain));
    for (size_t i = 0; i < 25; i++) {
        up[1][i] ^= 1;
        assert_false(dg_channel_open_relay(&talk.server, up[1], 25, plain));
        assert_false(dg_channel_open_relay(&talk.server, up[0], i, plain));
        up[1][i] ^= 1;
    }
    assert_true(dg_channel_open_relay(&talk.server, up[1], 25, plain));
    assert_false(dg_channel_open_relay(&talk.server, up[1], 25, plain));
    assert_false(dg_channel_open_relay(&talk.server, up[0], 25, plain));

    dg_channel_seal_unreliable(&talk.server, plain, 1, result);
    dg_channel_seal_relay(&talk.server, plain, 1, down);
    assert_false(dg_channel_open_unreliable(&talk.client, down, 25, plain));
    assert_false(dg_channel_open_unreliable(&talk.client, down + 4, 21, plain));
    assert_true(dg_channel_open_relay(&talk.client, down, 25, plain));
    assert_true(dg_channel_open_unreliable(&talk.client, result, 21, plain));

    talk.client.relays_sent = UINT32_MAX;
    assert_int_equal(dg_channel_seal_relay(&talk.client, plain, 1, up[0]), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_matches_the_public_vector),
        cmocka_unit_test(the_transcript_keeps_its_bytes),
        cmocka_unit_test(any_altered_byte_fails_the_handshake),
        cmocka_unit_test(a_malformed_hello_is_refused),
        cmocka_unit_test(reliable_messages_open_once_and_in_order),
        cmocka_unit_test(loose_messages_may_be_lost_but_not_replayed),
        cmocka_unit_test(relays_go_both_ways_once_and_displace_nothing),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
