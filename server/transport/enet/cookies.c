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
    NOTE_LIFE_MS = 10000,
    RESET_COST_US = 50,
    RESET_BURST_US = 100000,
};

_Static_assert(sizeof(struct route) == 20, "routes are hashed and compared as bytes");

void gate_init(struct gate *gate, const uint8_t secret[32], struct outbox *outbox) {
    gate->outbox = outbox;
    memcpy(gate->route_key, secret, sizeof gate->route_key);
    memcpy(gate->cookie_key, secret + sizeof gate->route_key, sizeof gate->cookie_key);
}

static uint64_t keyed_hash(const uint8_t *key, const void *bytes, size_t length) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, bytes, length, key);
    return hash;
}

uint64_t gate_hash_route(const struct gate *gate, const struct route *route) {
    return keyed_hash(gate->route_key, route, sizeof *route);
}

void gate_identify(const struct gate *gate, const struct datagram *datagram,
                   struct arrival *arrival) {
    const struct frame *frame = &arrival->frame;
    uint16_t slot = frame->tag & ENET_PROTOCOL_MAXIMUM_PEER_ID;
    if (slot == ENET_PROTOCOL_MAXIMUM_PEER_ID) {
        slot &= ntohs(frame->commands[0].fields->connect.outgoingPeerID);
    } else if (slot >= FIRST_ALIAS_ID) {
        slot = 0;
    }
    arrival->from =
        (struct far_end){{datagram->remote, slot}, datagram->local, frame->tag, frame->time_flag};
    arrival->route_hash = gate_hash_route(gate, &arrival->from.route);
}

static uint8_t session_of(uint16_t tag) {
    return (uint8_t)(tag >> ENET_PROTOCOL_HEADER_SESSION_SHIFT);
}

static uint8_t session_after(uint8_t session) {
    return (session + 1) & session_of(TAG_MASK);
}

static uint32_t cookie_for(const struct gate *gate, const struct arrival *arrival, uint8_t traits,
                           int64_t at_ms) {
    uint64_t facts[] = {arrival->route_hash, (uint64_t)arrival->from.tag << 8 | traits,
                        (uint64_t)(at_ms / COOKIE_PERIOD_MS)};
    uint32_t hash = (uint32_t)keyed_hash(gate->cookie_key, facts, sizeof facts);
    return (hash & ~(uint32_t)TRAITS_MASK) | traits;
}

/* A client acknowledges a command with its sequence number and sent time, and checks neither. */
static void send_with_cookie(struct gate *gate, const struct arrival *arrival, uint8_t traits,
                             ENetProtocolCommand type, ENetProtocol *command) {
    uint32_t cookie = cookie_for(gate, arrival, traits, arrival->now_ms);
    command->header = (ENetProtocolCommandHeader){type | ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE,
                                                  CONTROL_CHANNEL, htons(cookie >> 16)};
    outbox_add_command(gate->outbox, &arrival->from, command, (uint16_t)cookie);
}

static void write_note(struct gate *gate, const struct arrival *arrival, uint8_t traits,
                       bool spent) {
    gate->notes[arrival->route_hash % GATE_NOTES] =
        (struct gate_note){(uint32_t)(arrival->route_hash >> 32), (uint32_t)arrival->now_ms,
                           arrival->from.tag, traits, spent ? NOTE_SPENT : NOTE_AWAITED};
}

static struct gate_note read_note(const struct gate *gate, const struct arrival *arrival) {
    struct gate_note note = gate->notes[arrival->route_hash % GATE_NOTES];
    bool is_current = note.fingerprint == arrival->route_hash >> 32 &&
                      (uint32_t)arrival->now_ms - note.at_ms < NOTE_LIFE_MS;
    return is_current ? note : (struct gate_note){.state = NOTE_UNUSED};
}

/* A repeated CONNECT gets the same tag. The session differs from the last connection's, so that
 * the client ignores what is still on its way to that one. */
static uint16_t choose_tag(const struct gate *gate, const struct arrival *arrival,
                           const ENetProtocolConnect *connect, const struct far_end *holder) {
    uint64_t facts[] = {arrival->route_hash, connect->connectID};
    uint64_t hash = keyed_hash(gate->cookie_key, facts, sizeof facts);
    uint8_t last_session = holder ? session_of(holder->tag) : connect->incomingSessionID;
    if (last_session == NO_SESSION) last_session = (uint8_t)(hash >> 56);
    uint16_t slot = arrival->from.route.slot;
    return (uint16_t)(session_after(last_session) << ENET_PROTOCOL_HEADER_SESSION_SHIFT |
                      (slot ? slot : FIRST_ALIAS_ID + hash % ALIAS_IDS));
}

static uint32_t mtu_of(uint8_t traits) {
    return traits & TRAIT_SMALL_MTU ? ENET_PROTOCOL_MINIMUM_MTU : NET_DATAGRAM_BYTES_MAX;
}

void gate_answer_connect(struct gate *gate, struct arrival *arrival, const struct far_end *holder) {
    if (arrival->from.route.slot >= FIRST_ALIAS_ID) {
        gate->outbox->stats->dropped_over_limit++;
        outbox_add_disconnect(gate->outbox, &arrival->from, DG_SERVER_FULL);
        return;
    }
    const ENetProtocolConnect *connect = &arrival->frame.commands[0].fields->connect;
    uint8_t traits = (arrival->from.time_flag == CSHARP_FLAG_SENT_TIME ? TRAIT_CSHARP : 0) |
                     (ntohl(connect->mtu) < NET_DATAGRAM_BYTES_MAX ? TRAIT_SMALL_MTU : 0);
    uint16_t tag = arrival->from.tag = choose_tag(gate, arrival, connect, holder);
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
    send_with_cookie(gate, arrival, traits, ENET_PROTOCOL_COMMAND_VERIFY_CONNECT, &verify);
    write_note(gate, arrival, traits, false);
}

uint32_t gate_admit(struct gate *gate, struct arrival *arrival, const struct far_end *holder) {
    /* ENet puts acknowledgements first. Reading only one allows one guess a datagram. */
    const struct frame_command *first = &arrival->frame.commands[0];
    if (first->type != ENET_PROTOCOL_COMMAND_ACKNOWLEDGE) return 0;
    const ENetProtocolAcknowledge *echo = &first->fields->acknowledge;
    uint32_t cookie =
        (uint32_t)ntohs(echo->receivedReliableSequenceNumber) << 16 | ntohs(echo->receivedSentTime);
    uint8_t traits = cookie & TRAITS_MASK;
    if (cookie != cookie_for(gate, arrival, traits, arrival->now_ms) &&
        cookie != cookie_for(gate, arrival, traits, arrival->now_ms - COOKIE_PERIOD_MS)) {
        return 0;
    }
    /* A late copy of an echo must neither oust a newer connection nor revive its own. */
    uint16_t tag = arrival->from.tag;
    if (holder && session_of(tag) != session_after(session_of(holder->tag))) return 0;
    struct gate_note note = read_note(gate, arrival);
    if (note.state == NOTE_SPENT && note.tag == tag) return 0;

    write_note(gate, arrival, traits, true);
    arrival->from.time_flag =
        traits & TRAIT_CSHARP ? CSHARP_FLAG_SENT_TIME : ENET_PROTOCOL_HEADER_FLAG_SENT_TIME;
    return mtu_of(traits);
}

static bool afford_reset(struct gate *gate, int64_t now_ms) {
    int64_t now_us = now_ms * 1000;
    if (gate->resets_paid_until_us < now_us) gate->resets_paid_until_us = now_us;
    if (gate->resets_paid_until_us - now_us >= RESET_BURST_US) return false;
    gate->resets_paid_until_us += RESET_COST_US;
    return true;
}

void gate_answer_stranger(struct gate *gate, struct arrival *arrival,
                          const struct far_end *holder) {
    gate->outbox->stats->dropped_unknown_sender++;
    /* A reset asks for no answer, so two servers cannot be set talking to each other. */
    if (!arrival->frame.wants_acknowledgement) return;
    /* The live client would obey a reset in its session, whoever had provoked it. */
    if (holder && session_of(holder->tag) == session_of(arrival->from.tag)) return;

    struct gate_note note = read_note(gate, arrival);
    if (note.state != NOTE_AWAITED) {
        if (afford_reset(gate, arrival->now_ms)) {
            outbox_add_disconnect(gate->outbox, &arrival->from, DG_RESET);
        }
    } else if (note.tag == arrival->from.tag) {
        ENetProtocol ping;
        send_with_cookie(gate, arrival, note.traits, ENET_PROTOCOL_COMMAND_PING, &ping);
        write_note(gate, arrival, note.traits, false);
    }
}
