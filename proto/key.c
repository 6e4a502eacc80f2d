#include "proto/key.h"

#include <sodium.h>
#include <string.h>

void dg_key_generate(struct dg_key_pair *pair) {
    randombytes_buf(pair->secret, sizeof pair->secret);
    dg_key_from_secret(pair, pair->secret);
}

void dg_key_from_secret(struct dg_key_pair *pair, const uint8_t secret[DG_KEY_BYTES]) {
    memmove(pair->secret, secret, DG_KEY_BYTES);
    crypto_scalarmult_curve25519_base(pair->public_key, pair->secret);
}

void dg_key_format(const uint8_t key[DG_KEY_BYTES], char text[DG_KEY_TEXT_BYTES]) {
    sodium_bin2hex(text, DG_KEY_TEXT_BYTES, key, DG_KEY_BYTES);
}

bool dg_key_parse(const char *text, uint8_t key[DG_KEY_BYTES]) {
    size_t length = 0;
    return sodium_hex2bin(key, DG_KEY_BYTES, text, strlen(text), " \t\r\n", &length, NULL) == 0 &&
           length == DG_KEY_BYTES;
}
