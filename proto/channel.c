#include "proto/channel.h"

#include "proto/noise.h"

#include <sodium.h>
#include <string.h>

enum { HELLO_HEADER_BYTES = 3, LOOSE_COUNTER_BYTES = 4 };
/* No connection lives to send 2^63 reliable messages, so no two kinds share a nonce. */
#define FIRST_LOOSE_NONCE (UINT64_C(1) << 63)
#define FIRST_RELAY_NONCE (FIRST_LOOSE_NONCE + (UINT64_C(1) << 32))

/* Where other unreliable messages have their counter, which is never 0. */
static const uint8_t relay_mark[DG_RELAY_OVERHEAD_BYTES - DG_UNRELIABLE_OVERHEAD_BYTES];

_Static_assert(DG_HELLO_BYTES == HELLO_HEADER_BYTES + DG_NOISE_FIRST_BYTES, "no payload");
_Static_assert(DG_HELLO_REPLY_BYTES - DG_NOISE_SECOND_BYTES == 0, "no payload");
_Static_assert(DG_UNRELIABLE_OVERHEAD_BYTES == LOOSE_COUNTER_BYTES + DG_NOISE_TAG_BYTES, "one tag");

static void write_hello(const struct dg_greeting *greeting, uint8_t hello[DG_HELLO_BYTES]) {
    hello[0] = DG_HELLO_MARK;
    hello[1] = (uint8_t)greeting->version;
    hello[2] = (uint8_t)(greeting->version >> 8);
    memcpy(hello + HELLO_HEADER_BYTES, greeting->ephemeral.public_key, DG_KEY_BYTES);
}

/* The hello's header is in the prologue, so a version altered on the way fails the handshake. */
static void begin(struct dg_noise *noise, const uint8_t hello[DG_HELLO_BYTES]) {
    const uint8_t prologue[] = {'d', 'i', 'n', 'g', 'e', 'r', hello[0], hello[1], hello[2]};
    dg_noise_begin(noise, prologue, sizeof prologue, hello + HELLO_HEADER_BYTES, DG_KEY_BYTES);
}

void dg_channel_greet(struct dg_greeting *greeting, uint16_t version,
                      const uint8_t random[DG_KEY_BYTES], uint8_t hello[DG_HELLO_BYTES]) {
    greeting->version = version;
    dg_key_from_secret(&greeting->ephemeral, random);
    write_hello(greeting, hello);
}

int32_t dg_hello_version(const uint8_t *hello, size_t length) {
    if (length < HELLO_HEADER_BYTES || hello[0] != DG_HELLO_MARK) return -1;
    return hello[1] | hello[2] << 8;
}

bool dg_channel_accept(struct dg_channel *channel, const struct dg_key_pair *server,
                       const uint8_t random[DG_KEY_BYTES], const uint8_t *hello, size_t length,
                       uint8_t reply[DG_HELLO_REPLY_BYTES]) {
    if (length != DG_HELLO_BYTES || dg_hello_version(hello, length) < 0) return false;
    struct dg_key_pair ephemeral;
    dg_key_from_secret(&ephemeral, random);
    struct dg_noise noise;
    begin(&noise, hello);
    bool accepted = dg_noise_write_second(&noise, hello + HELLO_HEADER_BYTES, &ephemeral, server,
                                          NULL, 0, reply);
    *channel = (struct dg_channel){0};
    if (accepted) dg_noise_split(&noise, channel->receive_key, channel->send_key);
    sodium_memzero(&ephemeral, sizeof ephemeral);
    sodium_memzero(&noise, sizeof noise);
    return accepted;
}

bool dg_channel_finish(struct dg_channel *channel, struct dg_greeting *greeting,
                       const uint8_t *reply, size_t length, uint8_t server_key[DG_KEY_BYTES]) {
    uint8_t hello[DG_HELLO_BYTES];
    write_hello(greeting, hello);
    struct dg_noise noise;
    begin(&noise, hello);
    bool genuine =
        length == DG_HELLO_REPLY_BYTES &&
        dg_noise_read_second(&noise, &greeting->ephemeral, reply, length, server_key, NULL);
    *channel = (struct dg_channel){0};
    if (genuine) dg_noise_split(&noise, channel->send_key, channel->receive_key);
    sodium_memzero(greeting, sizeof *greeting);
    sodium_memzero(&noise, sizeof noise);
    return genuine;
}

size_t dg_channel_seal(struct dg_channel *channel, const uint8_t *plain, size_t length,
                       uint8_t *sealed) {
    dg_noise_encrypt(channel->send_key, channel->sent_count++, plain, length, sealed);
    return length + DG_SEAL_OVERHEAD_BYTES;
}

bool dg_channel_open(struct dg_channel *channel, const uint8_t *sealed, size_t length,
                     uint8_t *plain) {
    if (!dg_noise_decrypt(channel->receive_key, channel->received_count, sealed, length, plain)) {
        return false;
    }
    channel->received_count++;
    return true;
}

static size_t seal_counted(const uint8_t *key, uint64_t first_nonce, uint32_t *last_count,
                           const uint8_t *plain, size_t length, uint8_t *sealed) {
    if (*last_count == UINT32_MAX) return 0;
    uint32_t count = ++*last_count;
    for (int i = 0; i < LOOSE_COUNTER_BYTES; i++) sealed[i] = (uint8_t)(count >> 8 * i);
    dg_noise_encrypt(key, first_nonce + count, plain, length, sealed + LOOSE_COUNTER_BYTES);
    return length + DG_UNRELIABLE_OVERHEAD_BYTES;
}

static bool open_counted(const uint8_t *key, uint64_t first_nonce, uint32_t *last_count,
                         const uint8_t *sealed, size_t length, uint8_t *plain) {
    if (length < DG_UNRELIABLE_OVERHEAD_BYTES) return false;
    uint32_t count = 0;
    for (int i = 0; i < LOOSE_COUNTER_BYTES; i++) count |= (uint32_t)sealed[i] << 8 * i;
    if (count <= *last_count ||
        !dg_noise_decrypt(key, first_nonce + count, sealed + LOOSE_COUNTER_BYTES,
                          length - LOOSE_COUNTER_BYTES, plain)) {
        return false;
    }
    *last_count = count;
    return true;
}

size_t dg_channel_seal_unreliable(struct dg_channel *channel, const uint8_t *plain, size_t length,
                                  uint8_t *sealed) {
    return seal_counted(channel->send_key, FIRST_LOOSE_NONCE, &channel->loose_count, plain, length,
                        sealed);
}

bool dg_channel_open_unreliable(struct dg_channel *channel, const uint8_t *sealed, size_t length,
                                uint8_t *plain) {
    return open_counted(channel->receive_key, FIRST_LOOSE_NONCE, &channel->loose_count, sealed,
                        length, plain);
}

size_t dg_channel_seal_relay(struct dg_channel *channel, const uint8_t *plain, size_t length,
                             uint8_t *sealed) {
    memcpy(sealed, relay_mark, sizeof relay_mark);
    size_t counted = seal_counted(channel->send_key, FIRST_RELAY_NONCE, &channel->relays_sent,
                                  plain, length, sealed + sizeof relay_mark);
    return counted ? sizeof relay_mark + counted : 0;
}

bool dg_channel_open_relay(struct dg_channel *channel, const uint8_t *sealed, size_t length,
                           uint8_t *plain) {
    return length >= sizeof relay_mark && !memcmp(sealed, relay_mark, sizeof relay_mark) &&
           open_counted(channel->receive_key, FIRST_RELAY_NONCE, &channel->last_relay_opened,
                        sealed + sizeof relay_mark, length - sizeof relay_mark, plain);
}
