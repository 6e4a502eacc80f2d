#include "proto/noise.h"

#include <sodium.h>
#include <string.h>

static const char protocol_name[] = "Noise_NX_25519_ChaChaPoly_SHA256";
_Static_assert(sizeof protocol_name - 1 == DG_NOISE_HASH_BYTES, "the name is the first hash");

struct nonce {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
};

/* 32 zero bits, then the counter in little-endian order. */
static struct nonce nonce_of(uint64_t counter) {
    struct nonce nonce = {{0}};
    for (int i = 0; i < 8; i++) nonce.bytes[4 + i] = (uint8_t)(counter >> 8 * i);
    return nonce;
}

/* `hash` is the associated data during the handshake, and NULL after it. */
static void seal(const uint8_t *key, uint64_t counter, const uint8_t *hash, const uint8_t *plain,
                 size_t length, uint8_t *sealed) {
    struct nonce nonce = nonce_of(counter);
    crypto_aead_chacha20poly1305_ietf_encrypt(
        sealed, NULL, plain, length, hash, hash ? DG_NOISE_HASH_BYTES : 0, NULL, nonce.bytes, key);
}

static bool unseal(const uint8_t *key, uint64_t counter, const uint8_t *hash, const uint8_t *sealed,
                   size_t length, uint8_t *plain) {
    struct nonce nonce = nonce_of(counter);
    return crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, sealed, length, hash,
                                                     hash ? DG_NOISE_HASH_BYTES : 0, nonce.bytes,
                                                     key) == 0;
}

void dg_noise_encrypt(const uint8_t key[DG_KEY_BYTES], uint64_t nonce, const uint8_t *plain,
                      size_t length, uint8_t *sealed) {
    seal(key, nonce, NULL, plain, length, sealed);
}

bool dg_noise_decrypt(const uint8_t key[DG_KEY_BYTES], uint64_t nonce, const uint8_t *sealed,
                      size_t length, uint8_t *plain) {
    return unseal(key, nonce, NULL, sealed, length, plain);
}

/* HKDF with two outputs. The first may replace the chaining key. */
static void derive(const uint8_t *chaining_key, const uint8_t *material, size_t length,
                   uint8_t *first, uint8_t *second) {
    uint8_t key[DG_NOISE_HASH_BYTES], input[DG_NOISE_HASH_BYTES + 1] = {1};
    crypto_auth_hmacsha256(key, material, length, chaining_key);
    crypto_auth_hmacsha256(first, input, 1, key);
    memcpy(input, first, DG_NOISE_HASH_BYTES);
    input[DG_NOISE_HASH_BYTES] = 2;
    crypto_auth_hmacsha256(second, input, sizeof input, key);
    sodium_memzero(key, sizeof key);
    sodium_memzero(input, sizeof input);
}

static void mix_hash(struct dg_noise *noise, const uint8_t *bytes, size_t length) {
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, noise->hash, sizeof noise->hash);
    crypto_hash_sha256_update(&state, bytes, length);
    crypto_hash_sha256_final(&state, noise->hash);
}

/* MixKey(DH(ours, theirs)) */
static bool mix_agreement(struct dg_noise *noise, const struct dg_key_pair *ours,
                          const uint8_t *theirs) {
    uint8_t shared[DG_KEY_BYTES];
    if (crypto_scalarmult_curve25519(shared, ours->secret, theirs) != 0) return false;
    derive(noise->chaining_key, shared, sizeof shared, noise->chaining_key, noise->key);
    sodium_memzero(shared, sizeof shared);
    return true;
}

static void encrypt_and_hash(struct dg_noise *noise, const uint8_t *plain, size_t length,
                             uint8_t *sealed) {
    seal(noise->key, 0, noise->hash, plain, length, sealed);
    mix_hash(noise, sealed, length + DG_NOISE_TAG_BYTES);
}

static bool decrypt_and_hash(struct dg_noise *noise, const uint8_t *sealed, size_t length,
                             uint8_t *plain) {
    if (!unseal(noise->key, 0, noise->hash, sealed, length, plain)) return false;
    mix_hash(noise, sealed, length);
    return true;
}

void dg_noise_begin(struct dg_noise *noise, const uint8_t *prologue, size_t prologue_length,
                    const uint8_t *first, size_t first_length) {
    memcpy(noise->hash, protocol_name, sizeof noise->hash);
    memcpy(noise->chaining_key, noise->hash, sizeof noise->chaining_key);
    mix_hash(noise, prologue, prologue_length);
    mix_hash(noise, first, DG_KEY_BYTES);
    mix_hash(noise, first + DG_KEY_BYTES, first_length - DG_KEY_BYTES);
}

/* Where the parts of the second message begin. */
enum { IDENTITY_AT = DG_KEY_BYTES, PAYLOAD_AT = IDENTITY_AT + DG_KEY_BYTES + DG_NOISE_TAG_BYTES };

bool dg_noise_write_second(struct dg_noise *noise, const uint8_t initiator_key[DG_KEY_BYTES],
                           const struct dg_key_pair *ephemeral, const struct dg_key_pair *identity,
                           const uint8_t *payload, size_t payload_length, uint8_t *second) {
    memcpy(second, ephemeral->public_key, DG_KEY_BYTES);
    mix_hash(noise, second, DG_KEY_BYTES);
    if (!mix_agreement(noise, ephemeral, initiator_key)) return false;
    encrypt_and_hash(noise, identity->public_key, DG_KEY_BYTES, second + IDENTITY_AT);
    if (!mix_agreement(noise, identity, initiator_key)) return false;
    encrypt_and_hash(noise, payload, payload_length, second + PAYLOAD_AT);
    return true;
}

bool dg_noise_read_second(struct dg_noise *noise, const struct dg_key_pair *ephemeral,
                          const uint8_t *second, size_t length, uint8_t responder_key[DG_KEY_BYTES],
                          uint8_t *payload) {
    if (length < DG_NOISE_SECOND_BYTES) return false;
    mix_hash(noise, second, DG_KEY_BYTES);
    return mix_agreement(noise, ephemeral, second) &&
           decrypt_and_hash(noise, second + IDENTITY_AT, PAYLOAD_AT - IDENTITY_AT, responder_key) &&
           mix_agreement(noise, ephemeral, responder_key) &&
           decrypt_and_hash(noise, second + PAYLOAD_AT, length - PAYLOAD_AT, payload);
}

void dg_noise_split(const struct dg_noise *noise, uint8_t initiator_key[DG_KEY_BYTES],
                    uint8_t responder_key[DG_KEY_BYTES]) {
    derive(noise->chaining_key, (const uint8_t *)"", 0, initiator_key, responder_key);
}
