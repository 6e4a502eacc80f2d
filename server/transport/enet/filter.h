/* The filter: checks a datagram's shape and finds its commands, before anything else reads it. */
#ifndef DG_SERVER_FILTER_H
#define DG_SERVER_FILTER_H

#include "server/transport/enet/net.h"

#include <enet/enet.h>

enum {
    /* A header's first 16 bits are two flags and a tag: the receiver's session and peer id. */
    TAG_MASK = ENET_PROTOCOL_HEADER_SESSION_MASK | ENET_PROTOCOL_MAXIMUM_PEER_ID,
    /* ENet-CSharp marks the sent time with the bit that ENet uses for compression. */
    CSHARP_FLAG_SENT_TIME = ENET_PROTOCOL_HEADER_FLAG_COMPRESSED,
    CONTROL_CHANNEL = 0xff,
};

struct frame_command {
    const ENetProtocol *fields; /* Inside the datagram, in network order. */
    uint16_t fixed_bytes, payload_bytes;
    uint8_t type;
};

struct frame {
    uint16_t tag;
    uint16_t time_flag; /* ENet's, ENet-CSharp's, or 0 if there is no sent time. */
    uint16_t sent_time; /* In network order. */
    bool wants_acknowledgement;
    int32_t command_count; /* At least 1. A CONNECT is always alone. */
    struct frame_command commands[ENET_PROTOCOL_MAXIMUM_PACKET_COMMANDS];
};

/* False for anything that a stock client, with one channel and no compression, would not send. */
bool filter_datagram(const struct datagram *datagram, struct frame *frame);

static inline const uint8_t *frame_payload(const struct frame_command *command) {
    return (const uint8_t *)command->fields + command->fixed_bytes;
}

#endif
