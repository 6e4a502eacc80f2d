/* Noise_NX_25519_ChaChaPoly_SHA256, as revision 34 of the Noise Protocol Framework defines it:
 *
 *     -> e
 *     <- e, ee, s, es
 *
 * The initiator is anonymous, and learns the responder's static key. */
#ifndef DG_PROTO_NOISE_H
#define DG_PROTO_NOISE_H

#include "proto/key.h"

enum {
    DG_NOISE_HASH_BYTES = 32,
    DG_NOISE_TAG_BYTES = 16,
    /* What each handshake message adds to its payload. */
    DG_NOISE_FIRST_BYTES = DG_KEY_BYTES,
    DG_NOISE_SECOND_BYTES = 2 * (DG_KEY_BYTES + DG_NOISE_TAG_BYTES),
};

/* The specification's SymmetricState. NX uses each handshake key once, so no nonce is kept. */
struct dg_noise {
    uint8_t chaining_key[DG_NOISE_HASH_BYTES], hash[DG_NOISE_HASH_BYTES], key[DG_KEY_BYTES];
};

/* Both sides begin here. The first message is all in clear: the initiator's ephemeral public key
 * and then the payload, `first_length` in all. */
void dg_noise_begin(struct dg_noise *noise, const uint8_t *prologue, size_t prologue_length,
                    const uint8_t *first, size_t first_length);
/* False if the initiator's key is of low order. */
bool dg_noise_write_second(struct dg_noise *noise, const uint8_t initiator_key[DG_KEY_BYTES],
                           const struct dg_key_pair *ephemeral, const struct dg_key_pair *identity,
                           const uint8_t *payload, size_t payload_length, uint8_t *second);
bool dg_noise_read_second(struct dg_noise *noise, const struct dg_key_pair *ephemeral,
                          const uint8_t *second, size_t length, uint8_t responder_key[DG_KEY_BYTES],
                          uint8_t *payload);
/* Gives the key with which each side sends. */
void dg_noise_split(const struct dg_noise *noise, uint8_t initiator_key[DG_KEY_BYTES],
                    uint8_t responder_key[DG_KEY_BYTES]);

/* Transport messages. */
void dg_noise_encrypt(const uint8_t key[DG_KEY_BYTES], uint64_t nonce, const uint8_t *plain,
                      size_t length, uint8_t *sealed);
bool dg_noise_decrypt(const uint8_t key[DG_KEY_BYTES], uint64_t nonce, const uint8_t *sealed,
                      size_t length, uint8_t *plain);

#endif
