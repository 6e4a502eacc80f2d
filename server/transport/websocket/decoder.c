#include "server/transport/websocket/decoder.h"

#include "proto/messages.h"
#include "server/base/memory.h"

#include <string.h>
#include <unistr.h>
#include <wslay/wslay.h>

enum { CONTROL_BYTES_MAX = 125, SHORT_HEADER_BYTES = 6, LONG_HEADER_BYTES = 8 };

struct decoder {
    wslay_frame_context_ptr frames;
    struct dg_cursor *input;
    size_t held_bytes;  /* Given to wslay, and not part of a finished frame. */
    size_t frame_bytes; /* Of the present frame's payload, so far. */
    size_t message_bytes;
    uint8_t opcode; /* Of the message whose fragments are arriving, or 0. */
    uint8_t control[CONTROL_BYTES_MAX];
    uint8_t message[DG_REQUEST_BYTES_MAX]; /* As on ENet, so a client can use either. */
};

static ssize_t give_input(uint8_t *buffer, size_t capacity, int flags, void *context) {
    (void)flags;
    struct decoder *decoder = context;
    size_t length = decoder->input->left < capacity ? decoder->input->left : capacity;
    if (length) memcpy(buffer, dg_take_bytes(decoder->input, length), length);
    decoder->held_bytes += length;
    return (ssize_t)length;
}

static struct decoder *decoder_create(void) {
    struct decoder *decoder = must_allocate(sizeof *decoder);
    wslay_frame_context_init(&decoder->frames,
                             &(struct wslay_frame_callbacks){.recv_callback = give_input}, decoder);
    must_have(decoder->frames);
    return decoder;
}

void decoder_free(struct decoder **decoder) {
    if (*decoder) wslay_frame_context_free((*decoder)->frames);
    free(*decoder);
    *decoder = NULL;
}

static struct decoded failure(enum wslay_status_code code) {
    return (struct decoded){DECODED_FAILURE, (uint16_t)code};
}

static bool is_utf8(const uint8_t *bytes, size_t length) {
    return u8_check(bytes, length) == NULL;
}

/* Section 7.4, and the codes up to 1014 that have been registered since. */
static bool may_be_sent(uint16_t code) {
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
           (code >= 3000 && code <= 4999);
}

static struct decoded decode_close(const uint8_t *bytes, size_t length) {
    if (length == 0) return (struct decoded){DECODED_CLOSE};
    uint16_t code = length < 2 ? 0 : (uint16_t)(bytes[0] << 8 | bytes[1]);
    if (!may_be_sent(code)) return failure(WSLAY_CODE_PROTOCOL_ERROR);
    if (!is_utf8(bytes + 2, length - 2)) return failure(WSLAY_CODE_INVALID_FRAME_PAYLOAD_DATA);
    return (struct decoded){DECODED_CLOSE, code};
}

/* wslay has already refused lengths that are spelt wrongly, and control frames that are long or
 * fragmented. */
static bool is_allowed(const struct decoder *decoder, const struct wslay_frame_iocb *frame) {
    if (!frame->mask || frame->rsv) return false;
    if (wslay_is_ctrl_frame(frame->opcode)) return frame->opcode <= WSLAY_PONG;
    return frame->opcode <= WSLAY_BINARY_FRAME &&
           (frame->opcode == WSLAY_CONTINUATION_FRAME) == (decoder->opcode != 0);
}

static struct decoded finish_frame(struct decoder *decoder, const struct wslay_frame_iocb *frame) {
    size_t length = decoder->frame_bytes;
    decoder->frame_bytes = 0;
    decoder->held_bytes -=
        length + (length <= CONTROL_BYTES_MAX ? SHORT_HEADER_BYTES : LONG_HEADER_BYTES);
    if (frame->opcode == WSLAY_CONNECTION_CLOSE) return decode_close(decoder->control, length);
    if (frame->opcode == WSLAY_PONG) return (struct decoded){DECODED_PONG};
    if (frame->opcode == WSLAY_PING)
        return (struct decoded){DECODED_PING, 0, decoder->control, length};

    if (!decoder->opcode) decoder->opcode = frame->opcode;
    decoder->message_bytes += length;
    if (!frame->fin) return (struct decoded){DECODED_FRAGMENT};
    struct decoded message = {DECODED_MESSAGE, 0, decoder->message, decoder->message_bytes};
    if (decoder->opcode == WSLAY_TEXT_FRAME && !is_utf8(message.bytes, message.length))
        return failure(WSLAY_CODE_INVALID_FRAME_PAYLOAD_DATA);
    decoder->opcode = 0;
    decoder->message_bytes = 0;
    return message;
}

static struct decoded decode_frame(struct decoder *decoder) {
    struct wslay_frame_iocb frame;
    do {
        ssize_t result = wslay_frame_recv(decoder->frames, &frame);
        if (result == WSLAY_ERR_WANT_READ) return (struct decoded){DECODED_NOTHING};
        if (result < 0 || !is_allowed(decoder, &frame)) return failure(WSLAY_CODE_PROTOCOL_ERROR);
        bool is_control = wslay_is_ctrl_frame(frame.opcode);
        if (!is_control && frame.payload_length > sizeof decoder->message - decoder->message_bytes)
            return failure(WSLAY_CODE_MESSAGE_TOO_BIG);
        uint8_t *payload =
            is_control ? decoder->control : decoder->message + decoder->message_bytes;
        memcpy(payload + decoder->frame_bytes, frame.data, frame.data_length);
        decoder->frame_bytes += frame.data_length;
    } while (decoder->frame_bytes < frame.payload_length);
    return finish_frame(decoder, &frame);
}

struct decoded decoder_next(struct decoder **decoder, struct dg_cursor *input) {
    if (!*decoder) *decoder = decoder_create();
    (*decoder)->input = input;
    struct decoded decoded = decode_frame(*decoder);
    if (decoded.kind == DECODED_NOTHING && !(*decoder)->held_bytes && !(*decoder)->opcode)
        decoder_free(decoder);
    return decoded;
}
