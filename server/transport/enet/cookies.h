/* The gate deals with senders who have no link. It answers a CONNECT with a cookie, as TCP's SYN
 * cookies do, and keeps nothing that a flood could fill. A stock client echoes the cookie when it
 * acknowledges the answer, which proves that it receives what is sent to its address. */
#ifndef DG_SERVER_GATE_H
#define DG_SERVER_GATE_H

#include "server/transport/enet/outbox.h"

#include <sodium.h>

enum { GATE_NOTES = 1 << 15 };

/* A recent handshake. Any newer one may overwrite it, since only a client whose echo was lost or
 * duplicated depends on it. */
struct gate_note {
    uint32_t fingerprint, at_ms;
    uint16_t tag;
    uint8_t traits;
    enum { NOTE_UNUSED, NOTE_AWAITED, NOTE_SPENT } state : 8;
};

struct gate {
    struct outbox *outbox;
    uint8_t route_key[crypto_shorthash_KEYBYTES], cookie_key[crypto_shorthash_KEYBYTES];
    int64_t resets_paid_until_us;
    struct gate_note notes[GATE_NOTES];
};

/* A datagram that has passed the filter. */
struct arrival {
    struct far_end from;
    uint64_t route_hash;
    int64_t now_ms;
    struct frame frame;
};

/* The gate must be all zero. */
void gate_init(struct gate *gate, const uint8_t secret[32], struct outbox *outbox);
uint64_t gate_hash_route(const struct gate *gate, const struct route *route);
/* Fills in `from` and `route_hash`. */
void gate_identify(const struct gate *gate, const struct datagram *datagram,
                   struct arrival *arrival);

/* In these, `holder` is the link that already has the route, or NULL. */
void gate_answer_connect(struct gate *gate, struct arrival *arrival, const struct far_end *holder);
/* If the datagram echoes a cookie, completes `from` and returns the connection's MTU; else 0. */
uint32_t gate_admit(struct gate *gate, struct arrival *arrival, const struct far_end *holder);
/* Asks again for an echo that was lost, or tells the sender that its connection is unknown. */
void gate_answer_stranger(struct gate *gate, struct arrival *arrival, const struct far_end *holder);

#endif
