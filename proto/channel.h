/* The encrypted channel: Dinger's framing of Noise_NX_25519_ChaChaPoly_SHA256, laid out byte by
 * byte in docs/transport.md. Randomness is an argument. Call sodium_init first. */
#ifndef DG_PROTO_CHANNEL_H
#define DG_PROTO_CHANNEL_H

#include "proto/key.h"

/* Begins an unreliable datagram. To ENet it is a compressed datagram for slot 4094, which it
 * ignores. */
#define DG_UNRELIABLE_PREFIX "\xff\xfe"

enum {
    DG_HELLO_MARK = 0xd1, /* The hello's first byte. */
    DG_HELLO_BYTES = 35,
    DG_HELLO_REPLY_BYTES = 96,
    DG_SEAL_OVERHEAD_BYTES = 16,
    DG_UNRELIABLE_PREFIX_BYTES = 2,
    DG_UNRELIABLE_OVERHEAD_BYTES = 20, /* Without the prefix. */
    DG_RELAY_OVERHEAD_BYTES = 24,
};

struct dg_channel {
    uint8_t send_key[DG_KEY_BYTES], receive_key[DG_KEY_BYTES];
    uint64_t sent_count, received_count;
    uint32_t loose_count; /* The last that the server sent, or that the client accepted. */
    uint32_t relays_sent, last_relay_opened;
};

/* What a client keeps between its hello and the reply. */
struct dg_greeting {
    struct dg_key_pair ephemeral;
    uint16_t version;
};

/* The client's first message. */
void dg_channel_greet(struct dg_greeting *greeting, uint16_t version,
                      const uint8_t random[DG_KEY_BYTES], uint8_t hello[DG_HELLO_BYTES]);
/* The version that a hello asks for, or -1 if it is no hello. Does no cryptography. A hello of
 * another version may have any length. */
int32_t dg_hello_version(const uint8_t *hello, size_t length);
/* The server's answer, sent as it is. False if the hello is malformed. */
bool dg_channel_accept(struct dg_channel *channel, const struct dg_key_pair *server,
                       const uint8_t random[DG_KEY_BYTES], const uint8_t *hello, size_t length,
                       uint8_t reply[DG_HELLO_REPLY_BYTES]);
/* The client's last step, which wipes the greeting. False if the reply is not genuine. The caller
 * checks `server_key` against its pins before it sends anything. */
bool dg_channel_finish(struct dg_channel *channel, struct dg_greeting *greeting,
                       const uint8_t *reply, size_t length, uint8_t server_key[DG_KEY_BYTES]);

/* Reliable messages, which must be opened in the order of sealing. `sealed` takes `length` +
 * DG_SEAL_OVERHEAD_BYTES, which is returned. The two buffers may be the same one. */
size_t dg_channel_seal(struct dg_channel *channel, const uint8_t *plain, size_t length,
                       uint8_t *sealed);
/* `plain` takes `length` - DG_SEAL_OVERHEAD_BYTES. False, with the channel unchanged, if the
 * message is short, altered, replayed or out of order. */
bool dg_channel_open(struct dg_channel *channel, const uint8_t *sealed, size_t length,
                     uint8_t *plain);

/* Unreliable messages go from server to client only, and may be lost. `sealed` is what follows the
 * prefix, and does not overlap `plain`. Returns `length` + DG_UNRELIABLE_OVERHEAD_BYTES; or 0 once
 * 2^32 - 1 have been sent, after which the channel has only reliable messages. */
size_t dg_channel_seal_unreliable(struct dg_channel *channel, const uint8_t *plain, size_t length,
                                  uint8_t *sealed);
/* `plain` takes `length` - DG_UNRELIABLE_OVERHEAD_BYTES. False, with the channel unchanged, if the
 * message is short, altered, or no newer than one already accepted. */
bool dg_channel_open_unreliable(struct dg_channel *channel, const uint8_t *sealed, size_t length,
                                uint8_t *plain);

/* Relays go either way, and may be lost. They have a counter of their own, so that one which
 * overtakes a result does not make that result look like a replay. These two are like the two
 * above, with DG_RELAY_OVERHEAD_BYTES. Neither kind opens as the other. */
size_t dg_channel_seal_relay(struct dg_channel *channel, const uint8_t *plain, size_t length,
                             uint8_t *sealed);
bool dg_channel_open_relay(struct dg_channel *channel, const uint8_t *sealed, size_t length,
                           uint8_t *plain);

#endif
