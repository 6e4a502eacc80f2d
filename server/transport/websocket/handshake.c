#include "server/transport/websocket/handshake.h"

#include <sha1.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

enum { NONCE_BYTES = 16, BASE64 = sodium_base64_VARIANT_ORIGINAL };

static bool has_token(const char *list, const char *token) {
    while (list && *(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");
        if (length == strlen(token) && strncasecmp(list, token, length) == 0) return true;
        list += length;
    }
    return false;
}

static bool is_key(const char *key) {
    uint8_t nonce[NONCE_BYTES];
    size_t length;
    return key &&
           sodium_base642bin(nonce, sizeof nonce, key, strlen(key), NULL, &length, NULL, BASE64) ==
               0 &&
           length == sizeof nonce;
}

enum handshake_fault handshake_check(const struct handshake *handshake) {
    if (!has_token(handshake->upgrade, "websocket") || !has_token(handshake->connection, "upgrade"))
        return HANDSHAKE_NO_UPGRADE;
    if (!has_token(handshake->version, "13")) return HANDSHAKE_BAD_VERSION;
    return is_key(handshake->key) ? HANDSHAKE_OK : HANDSHAKE_BAD_KEY;
}

size_t handshake_answer(const char *key, char answer[HANDSHAKE_ANSWER_BYTES]) {
    static const uint8_t suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    SHA1_CTX hash;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1Init(&hash);
    SHA1Update(&hash, (const uint8_t *)key, strlen(key));
    SHA1Update(&hash, suffix, sizeof suffix - 1);
    SHA1Final(digest, &hash);
    char accept[sodium_base64_ENCODED_LEN(SHA1_DIGEST_LENGTH, BASE64)];
    sodium_bin2base64(accept, sizeof accept, digest, sizeof digest, BASE64);
    return (size_t)snprintf(answer, HANDSHAKE_ANSWER_BYTES,
                            "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                            "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
                            accept);
}
