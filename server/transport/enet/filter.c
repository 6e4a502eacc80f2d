#include "server/transport/enet/filter.h"

#include "proto/buffer.h"

#include <string.h>

static bool take_header(struct dg_cursor *in, struct frame *frame) {
    const uint8_t *first = dg_take_bytes(in, 2);
    if (!first) return false;
    uint16_t bits = (uint16_t)(first[0] << 8 | first[1]);
    frame->tag = bits & TAG_MASK;
    frame->time_flag = bits & ENET_PROTOCOL_HEADER_FLAG_MASK;
    frame->sent_time = 0;
    if (!frame->time_flag) return true;
    const uint8_t *sent_time = dg_take_bytes(in, sizeof frame->sent_time);
    if (!sent_time || frame->time_flag == ENET_PROTOCOL_HEADER_FLAG_MASK) return false;
    memcpy(&frame->sent_time, sent_time, sizeof frame->sent_time);
    return true;
}

/* The length of what follows a command's fixed part, or -1 if no client sends such a command. */
static int32_t payload_length(uint8_t type, const ENetProtocol *fields) {
    uint8_t channel = fields->header.channelID;
    switch (type) {
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
        return channel == 0 || channel == CONTROL_CHANNEL ? 0 : -1;
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE:
        return channel == 0 ? ntohs(fields->sendReliable.dataLength) : -1;
    case ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE:
    case ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED:
    case ENET_PROTOCOL_COMMAND_SEND_FRAGMENT:
    case ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT:
        /* All four hold the length at the same offset. */
        return channel == 0 ? ntohs(fields->sendUnreliable.dataLength) : -1;
    case ENET_PROTOCOL_COMMAND_VERIFY_CONNECT:
        return -1;
    default:
        return channel == CONTROL_CHANNEL ? 0 : -1;
    }
}

static bool take_command(struct dg_cursor *in, struct frame_command *command) {
    uint8_t type = in->bytes[0] & ENET_PROTOCOL_COMMAND_MASK;
    if (type == ENET_PROTOCOL_COMMAND_NONE || type >= ENET_PROTOCOL_COMMAND_COUNT) return false;
    size_t fixed_bytes = enet_protocol_command_size(type);
    const ENetProtocol *fields = (const ENetProtocol *)dg_take_bytes(in, fixed_bytes);
    if (!fields) return false;
    int32_t payload_bytes = payload_length(type, fields);
    *command = (struct frame_command){fields, (uint16_t)fixed_bytes, (uint16_t)payload_bytes, type};
    return payload_bytes >= 0 && dg_take_bytes(in, (uint64_t)payload_bytes);
}

bool filter_datagram(const struct datagram *datagram, struct frame *frame) {
    /* The kernel would refuse a reply to port 0. */
    if (datagram->length > NET_DATAGRAM_BYTES_MAX || datagram->remote.port == 0) return false;
    struct dg_cursor in = {datagram->bytes, datagram->length};
    if (!take_header(&in, frame) || !in.left) return false;

    bool has_no_peer = (~frame->tag & ENET_PROTOCOL_MAXIMUM_PEER_ID) == 0;
    int32_t count_max = has_no_peer ? 1 : ENET_PROTOCOL_MAXIMUM_PACKET_COMMANDS;
    frame->wants_acknowledgement = false;
    for (frame->command_count = 0; in.left; frame->command_count++) {
        struct frame_command *command = &frame->commands[frame->command_count];
        if (frame->command_count == count_max || !take_command(&in, command)) return false;
        if (has_no_peer != (command->type == ENET_PROTOCOL_COMMAND_CONNECT)) return false;
        if (command->fields->header.command & ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE) {
            frame->wants_acknowledgement = true;
        }
    }
    return frame->wants_acknowledgement ? frame->time_flag != 0 : !has_no_peer;
}
