/* The opening handshake of RFC 6455, section 4.2, on headers that something else has parsed. */
#ifndef DG_SERVER_HANDSHAKE_H
#define DG_SERVER_HANDSHAKE_H

#include <stdbool.h>
#include <stddef.h>

enum { HANDSHAKE_ANSWER_BYTES = 160 };

/* The values of Upgrade, Connection, Sec-WebSocket-Version and Sec-WebSocket-Key, or NULL. */
struct handshake {
    const char *upgrade, *connection, *version, *key;
};

enum handshake_fault {
    HANDSHAKE_OK,
    HANDSHAKE_NO_UPGRADE,
    HANDSHAKE_BAD_VERSION,
    HANDSHAKE_BAD_KEY,
};

enum handshake_fault handshake_check(const struct handshake *handshake);
/* Writes the whole 101 response to a key that passed the check, and returns its length. It agrees
 * to no extension or subprotocol. */
size_t handshake_answer(const char *key, char answer[HANDSHAKE_ANSWER_BYTES]);

#endif
