/* Connect cookies, for senders who have no link. As with TCP's SYN cookies, a CONNECT is answered
 * with a cookie, and nothing is kept that a flood could fill. A stock client echoes the cookie when
 * it acknowledges the answer, which proves that it receives what is sent to its address. */
#ifndef DG_SERVER_COOKIES_H
#define DG_SERVER_COOKIES_H

#include "server/base/bucket.h"
#include "server/transport/enet/outbox.h"

#include <sodium.h>

enum { RECENT_HANDSHAKES = 1 << 15 };

/* A recent handshake. Any newer one may overwrite it, since only a client whose echo was lost or
 * duplicated depends on it. */
struct handshake {
    uint32_t fingerprint, at_ms;
    uint16_t tag;
    uint8_t traits;
    enum { HANDSHAKE_UNUSED, HANDSHAKE_AWAITED, HANDSHAKE_SPENT } state : 8;
};

struct cookies {
    struct outbox *outbox;
    uint8_t route_key[crypto_shorthash_KEYBYTES], cookie_key[crypto_shorthash_KEYBYTES];
    struct bucket resets;
    struct handshake handshakes[RECENT_HANDSHAKES];
};

/* A datagram that has passed the filter. */
struct arrival {
    struct endpoint from;
    uint64_t route_hash;
    int64_t now_ms;
    struct frame frame;
};

/* `cookies` must be all zero, and the outbox must outlive it. */
void cookies_init(struct cookies *cookies, const uint8_t secret[32], struct outbox *outbox);
uint64_t cookies_hash_route(const struct cookies *cookies, const struct route *route);
/* Fills in `from` and `route_hash`. */
void cookies_identify(const struct cookies *cookies, const struct datagram *datagram,
                      struct arrival *arrival);

/* In these, `existing` is the endpoint of the link that already has the route, or NULL. */
void cookies_answer_connect(struct cookies *cookies, struct arrival *arrival,
                            const struct endpoint *existing);
/* If the datagram echoes a cookie, completes `from` and returns the connection's MTU; else 0. */
uint32_t cookies_verify(struct cookies *cookies, struct arrival *arrival,
                        const struct endpoint *existing);
/* Asks again for an echo that was lost, or tells the sender that its connection is unknown. */
void cookies_answer_unknown(struct cookies *cookies, struct arrival *arrival,
                            const struct endpoint *existing);

#endif
