#include "server/transport/enet/outbox.h"

#include "server/base/assertion.h"

#include <string.h>

void outbox_flush(struct outbox *outbox) {
    if (!outbox->count) return;
    outbox->stats->datagrams_out += outbox->count;
    outbox->stats->bytes_out += outbox->used_bytes;
    outbox->output.send(outbox->output.context, outbox->datagrams, outbox->count);
    outbox->count = outbox->used_bytes = 0;
}

uint8_t *outbox_add(struct outbox *outbox, const struct endpoint *to, size_t length) {
    assert(length <= NET_DATAGRAM_BYTES_MAX);
    if (outbox->count == OUTBOX_DATAGRAMS) outbox_flush(outbox);
    uint8_t *bytes = outbox->bytes + outbox->used_bytes;
    outbox->used_bytes += length;
    outbox->datagrams[outbox->count++] =
        (struct datagram){to->route.address, to->local, bytes, length};
    return bytes;
}

size_t outbox_add_enet(struct outbox *outbox, const struct endpoint *to, const struct iovec *pieces,
                       size_t piece_count) {
    size_t length = 0;
    for (size_t i = 0; i < piece_count; i++) length += pieces[i].iov_len;
    uint8_t *bytes = outbox_add(outbox, to, length), *end = bytes;
    for (size_t i = 0; i < piece_count; i++) {
        if (pieces[i].iov_len) end = mempcpy(end, pieces[i].iov_base, pieces[i].iov_len);
    }
    bool has_time = pieces[0].iov_len == sizeof(ENetProtocolHeader);
    uint16_t bits = htons(to->route.slot | (to->tag & ENET_PROTOCOL_HEADER_SESSION_MASK) |
                          (has_time ? to->time_flag : 0));
    memcpy(bytes, &bits, sizeof bits);
    return length;
}

void outbox_add_command(struct outbox *outbox, const struct endpoint *to, ENetProtocol *command,
                        uint16_t sent_time) {
    ENetProtocolHeader header = {.sentTime = htons(sent_time)};
    bool has_time = command->header.command & ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE;
    struct iovec pieces[] = {{&header, has_time ? sizeof header : sizeof header.peerID},
                             {command, enet_protocol_command_size(command->header.command)}};
    outbox_add_enet(outbox, to, pieces, 2);
}

void outbox_add_disconnect(struct outbox *outbox, const struct endpoint *to, enum dg_error reason) {
    uint8_t type = ENET_PROTOCOL_COMMAND_DISCONNECT | ENET_PROTOCOL_COMMAND_FLAG_UNSEQUENCED;
    ENetProtocol command = {.disconnect = {{type, CONTROL_CHANNEL}, htonl(reason)}};
    outbox_add_command(outbox, to, &command, 0);
}
