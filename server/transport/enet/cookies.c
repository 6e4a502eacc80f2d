#include "server/transport/enet/cookies.h"

#include <string.h>

enum {
    /* We choose the peer id that a client puts in its datagrams. It must tell us the client's own
     * slot, even after a restart, so that a reset can be addressed. Nearly every client uses slot
     * 0, so the ids from here up all mean that slot, and its tag is hard to guess. */
    FIRST_ALIAS_ID = 3072,
    ALIAS_IDS = ENET_PROTOCOL_MAXIMUM_PEER_ID - FIRST_ALIAS_ID,
    NO_SESSION = 0xff,

    /* What a cookie remembers of the CONNECT, in its lowest bits. */
    TRAIT_CSHARP = 1,
    TRAIT_SMALL_MTU = 2,
    TRAITS_MASK = 3,

    COOKIE_PERIOD_MS = 4000, /* A cookie is good in its own period and the next. */
    HANDSHAKE_LIFE_MS = 10000,
};

static const struct rate reset_rate = {.per_second = 20000, .burst = 2000};

_Static_assert(sizeof(struct route) == 20, "routes are hashed and compared as bytes");

void cookies_init(struct cookies *cookies, const uint8_t secret[32], struct outbox *outbox) {
    cookies->outbox = outbox;
    memcpy(cookies->route_key, secret, sizeof cookies->route_key);
    memcpy(cookies->cookie_key, secret + sizeof cookies->route_key, sizeof cookies->cookie_key);
}

static uint64_t keyed_hash(const uint8_t *key, const void *bytes, size_t length) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, bytes, length, key);
    return hash;
}

uint64_t cookies_hash_route(const struct cookies *cookies, const struct route *route) {
    return keyed_hash(cookies->route_key, route, sizeof *route);
}

void cookies_identify(const struct cookies *cookies, const struct datagram *datagram,
                      struct arrival *arrival) {
    const struct frame *frame = &arrival->frame;
    uint16_t slot = frame->tag & ENET_PROTOCOL_MAXIMUM_PEER_ID;
    if (slot == ENET_PROTOCOL_MAXIMUM_PEER_ID) {
        slot &= ntohs(frame->commands[0].fields->connect.outgoingPeerID);
    } else if (slot >= FIRST_ALIAS_ID) {
        slot = 0;
    }
    arrival->from =
        (struct endpoint){{datagram->remote, slot}, datagram->local, frame->tag, frame->time_flag};
    arrival->route_hash = cookies_hash_route(cookies, &arrival->from.route);
}

static uint8_t session_of(uint16_t tag) {
    return (uint8_t)(tag >> ENET_PROTOCOL_HEADER_SESSION_SHIFT);
}

static uint8_t session_after(uint8_t session) {
    return (session + 1) & session_of(TAG_MASK);
}

static uint32_t cookie_for(const struct cookies *cookies, const struct arrival *arrival,
                           uint8_t traits, int64_t at_ms) {
    uint64_t facts[] = {arrival->route_hash, (uint64_t)arrival->from.tag << 8 | traits,
                        (uint64_t)(at_ms / COOKIE_PERIOD_MS)};
    uint32_t hash = (uint32_t)keyed_hash(cookies->cookie_key, facts, sizeof facts);
    return (hash & ~(uint32_t)TRAITS_MASK) | traits;
}

/* The cookie travels as the command's sequence number and sent time, because a client copies both
 * into its acknowledgement and checks neither. */
static void send_with_cookie(struct cookies *cookies, const struct arrival *arrival, uint8_t traits,
                             ENetProtocolCommand type, ENetProtocol *command) {
    uint32_t cookie = cookie_for(cookies, arrival, traits, arrival->now_ms);
    command->header = (ENetProtocolCommandHeader){type | ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE,
                                                  CONTROL_CHANNEL, htons(cookie >> 16)};
    outbox_add_command(cookies->outbox, &arrival->from, command, (uint16_t)cookie);
}

static void remember_handshake(struct cookies *cookies, const struct arrival *arrival,
                               uint8_t traits, bool spent) {
    cookies->handshakes[arrival->route_hash % RECENT_HANDSHAKES] =
        (struct handshake){(uint32_t)(arrival->route_hash >> 32), (uint32_t)arrival->now_ms,
                           arrival->from.tag, traits, spent ? HANDSHAKE_SPENT : HANDSHAKE_AWAITED};
}

static struct handshake recall_handshake(const struct cookies *cookies,
                                         const struct arrival *arrival) {
    struct handshake handshake = cookies->handshakes[arrival->route_hash % RECENT_HANDSHAKES];
    bool is_current = handshake.fingerprint == arrival->route_hash >> 32 &&
                      (uint32_t)arrival->now_ms - handshake.at_ms < HANDSHAKE_LIFE_MS;
    return is_current ? handshake : (struct handshake){.state = HANDSHAKE_UNUSED};
}

/* A repeated CONNECT gets the same tag. The session differs from the last connection's, so that
 * the client ignores what is still on its way to that one. */
static uint16_t choose_tag(const struct cookies *cookies, const struct arrival *arrival,
                           const ENetProtocolConnect *connect, const struct endpoint *existing) {
    uint64_t facts[] = {arrival->route_hash, connect->connectID};
    uint64_t hash = keyed_hash(cookies->cookie_key, facts, sizeof facts);
    uint8_t last_session = existing ? session_of(existing->tag) : connect->incomingSessionID;
    if (last_session == NO_SESSION) last_session = (uint8_t)(hash >> 56);
    uint16_t slot = arrival->from.route.slot;
    return (uint16_t)(session_after(last_session) << ENET_PROTOCOL_HEADER_SESSION_SHIFT |
                      (slot ? slot : FIRST_ALIAS_ID + hash % ALIAS_IDS));
}

static uint32_t mtu_of(uint8_t traits) {
    return traits & TRAIT_SMALL_MTU ? ENET_PROTOCOL_MINIMUM_MTU : NET_DATAGRAM_BYTES_MAX;
}

void cookies_answer_connect(struct cookies *cookies, struct arrival *arrival,
                            const struct endpoint *existing) {
    if (arrival->from.route.slot >= FIRST_ALIAS_ID) {
        cookies->outbox->stats->dropped_over_limit++;
        outbox_add_disconnect(cookies->outbox, &arrival->from, DG_SERVER_FULL);
        return;
    }
    const ENetProtocolConnect *connect = &arrival->frame.commands[0].fields->connect;
    uint8_t traits = (arrival->from.time_flag == CSHARP_FLAG_SENT_TIME ? TRAIT_CSHARP : 0) |
                     (ntohl(connect->mtu) < NET_DATAGRAM_BYTES_MAX ? TRAIT_SMALL_MTU : 0);
    uint16_t tag = arrival->from.tag = choose_tag(cookies, arrival, connect, existing);
    ENetProtocol verify = {.verifyConnect = {
                               .outgoingPeerID = htons(tag & ENET_PROTOCOL_MAXIMUM_PEER_ID),
                               .incomingSessionID = session_of(tag),
                               .outgoingSessionID = session_of(tag),
                               .mtu = htonl(mtu_of(traits)),
                               .windowSize = htonl(ENET_PROTOCOL_MAXIMUM_WINDOW_SIZE),
                               .channelCount = htonl(1),
                               .packetThrottleInterval = connect->packetThrottleInterval,
                               .packetThrottleAcceleration = connect->packetThrottleAcceleration,
                               .packetThrottleDeceleration = connect->packetThrottleDeceleration,
                               .connectID = connect->connectID,
                           }};
    send_with_cookie(cookies, arrival, traits, ENET_PROTOCOL_COMMAND_VERIFY_CONNECT, &verify);
    remember_handshake(cookies, arrival, traits, false);
}

uint32_t cookies_verify(struct cookies *cookies, struct arrival *arrival,
                        const struct endpoint *existing) {
    /* ENet puts acknowledgements first. Reading only one allows one guess a datagram. */
    const struct frame_command *first = &arrival->frame.commands[0];
    if (first->type != ENET_PROTOCOL_COMMAND_ACKNOWLEDGE) return 0;
    const ENetProtocolAcknowledge *echo = &first->fields->acknowledge;
    uint32_t cookie =
        (uint32_t)ntohs(echo->receivedReliableSequenceNumber) << 16 | ntohs(echo->receivedSentTime);
    uint8_t traits = cookie & TRAITS_MASK;
    if (cookie != cookie_for(cookies, arrival, traits, arrival->now_ms) &&
        cookie != cookie_for(cookies, arrival, traits, arrival->now_ms - COOKIE_PERIOD_MS)) {
        return 0;
    }
    /* A late copy of an echo must neither replace a newer connection nor revive its own. */
    uint16_t tag = arrival->from.tag;
    if (existing && session_of(tag) != session_after(session_of(existing->tag))) return 0;
    struct handshake handshake = recall_handshake(cookies, arrival);
    if (handshake.state == HANDSHAKE_SPENT && handshake.tag == tag) return 0;

    remember_handshake(cookies, arrival, traits, true);
    arrival->from.time_flag =
        traits & TRAIT_CSHARP ? CSHARP_FLAG_SENT_TIME : ENET_PROTOCOL_HEADER_FLAG_SENT_TIME;
    return mtu_of(traits);
}

void cookies_answer_unknown(struct cookies *cookies, struct arrival *arrival,
                            const struct endpoint *existing) {
    cookies->outbox->stats->dropped_unknown_sender++;
    /* A reset asks for no answer, so two servers cannot be set talking to each other. */
    if (!arrival->frame.wants_acknowledgement) return;
    /* The live client would obey a reset in its session, whoever had provoked it. */
    if (existing && session_of(existing->tag) == session_of(arrival->from.tag)) return;

    struct handshake handshake = recall_handshake(cookies, arrival);
    if (handshake.state != HANDSHAKE_AWAITED) {
        if (bucket_take(&cookies->resets, reset_rate, arrival->now_ms)) {
            outbox_add_disconnect(cookies->outbox, &arrival->from, DG_RESET);
        }
    } else if (handshake.tag == arrival->from.tag) {
        ENetProtocol ping;
        send_with_cookie(cookies, arrival, handshake.traits, ENET_PROTOCOL_COMMAND_PING, &ping);
        remember_handshake(cookies, arrival, handshake.traits, false);
    }
}
