#include "server/base/codes.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

/* Crockford's base 32, which has no I, L, O or U to mistake for another character. */
static const char alphabet[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

void code_draw(char *text, size_t length) {
    randombytes_buf(text, length);
    for (size_t i = 0; i < length; i++) text[i] = alphabet[(uint8_t)text[i] % 32];
    text[length] = '\0';
}

bool code_is_prefix(const char *text) {
    return strspn(text, alphabet) == CODE_PREFIX_LENGTH && !text[CODE_PREFIX_LENGTH];
}

bool code_normalize(const char *typed, char code[DG_CODE_BYTES]) {
    size_t length = 0;
    for (; *typed; typed++) {
        int letter = toupper((unsigned char)*typed);
        if (letter == ' ' || letter == '-') continue;
        if (letter == 'O') letter = '0';
        if (letter == 'I' || letter == 'L') letter = '1';
        if (length == DG_CODE_BYTES - 1 || !strchr(alphabet, letter)) return false;
        code[length++] = (char)letter;
    }
    code[length] = '\0';
    return length == DG_CODE_BYTES - 1;
}

struct digest digest_keyed(const uint8_t key[DIGEST_KEY_BYTES], const void *bytes, size_t length) {
    struct digest digest;
    crypto_shorthash_siphashx24(digest.bytes, bytes, length, key);
    return digest;
}

struct digest digest_of_texts(const char *const parts[]) {
    struct digest digest;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof digest.bytes);
    for (; *parts; parts++) {
        crypto_generichash_update(&state, (const uint8_t *)*parts, strlen(*parts) + 1);
    }
    crypto_generichash_final(&state, digest.bytes, sizeof digest.bytes);
    return digest;
}

void secret_format(const uint8_t secret[SECRET_BYTES], char *text) {
    sodium_bin2hex(text, 2 * SECRET_BYTES + 1, secret, SECRET_BYTES);
}
