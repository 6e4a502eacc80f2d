/* Room codes, tokens and the digests by which secrets are looked up. */
#ifndef DG_SERVER_CODES_H
#define DG_SERVER_CODES_H

#include "dinger/match.h"

enum { CODE_PREFIX_LENGTH = 2, DIGEST_KEY_BYTES = 16, SECRET_BYTES = 16 };

struct digest {
    uint8_t bytes[16];
};

/* Writes `length` random characters of the codes' alphabet, and a NUL. */
void code_draw(char *text, size_t length);
bool code_is_prefix(const char *text);
/* Undoes letter case, spaces, dashes and look-alikes. False if what is left is not a code. */
bool code_normalize(const char *typed, char code[DG_CODE_BYTES]);

/* Fast and keyed, for tables in memory. */
struct digest digest_keyed(const uint8_t key[DIGEST_KEY_BYTES], const void *bytes, size_t length);
/* One-way, for what is stored. The parts end with NULL, and cannot run into each other. */
struct digest digest_of_texts(const char *const parts[]);

/* Writes the 128 bits as 32 hex digits and a NUL. */
void secret_format(const uint8_t secret[SECRET_BYTES], char *text);

#endif
