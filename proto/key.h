/* X25519 keys and their text form. Call sodium_init first. */
#ifndef DG_PROTO_KEY_H
#define DG_PROTO_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DG_KEY_BYTES = 32, DG_KEY_TEXT_BYTES = 2 * DG_KEY_BYTES + 1 };

struct dg_key_pair {
    uint8_t secret[DG_KEY_BYTES];
    uint8_t public_key[DG_KEY_BYTES];
};

/* From the system's random source. */
void dg_key_generate(struct dg_key_pair *pair);
void dg_key_from_secret(struct dg_key_pair *pair, const uint8_t secret[DG_KEY_BYTES]);
/* 64 lower-case hexadecimal digits. */
void dg_key_format(const uint8_t key[DG_KEY_BYTES], char text[DG_KEY_TEXT_BYTES]);
/* Takes either letter case, and ignores white space around the digits. */
bool dg_key_parse(const char *text, uint8_t key[DG_KEY_BYTES]);

#endif
