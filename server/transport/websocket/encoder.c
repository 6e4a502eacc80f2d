#include "server/transport/websocket/encoder.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"

#include <stdbool.h>
#include <string.h>

enum { TURN_BYTES = 256 << 10, HEADER_BYTES_MAX = 10 };

struct encoder {
    wslay_frame_context_ptr frames;
    struct unsent *overflow; /* Where the present frame goes if the turn's buffer is full. */
    size_t used_bytes;
    struct unsent text; /* The latest text frame in the buffer. */
    size_t text_payload_bytes;
    uint8_t bytes[TURN_BYTES];
};

void unsent_add(struct unsent *unsent, const void *bytes, size_t length) {
    size_t total = unsent->length + length;
    if (!unsent->own || (size_t)(unsent->bytes - unsent->own) + total > unsent->own_capacity) {
        unsent->own_capacity = total + total / 2;
        uint8_t *own = must_resize(NULL, unsent->own_capacity);
        if (unsent->length) memcpy(own, unsent->bytes, unsent->length);
        free(unsent->own);
        unsent->bytes = unsent->own = own;
    }
    memcpy(unsent->own + (unsent->bytes - unsent->own) + unsent->length, bytes, length);
    unsent->length = total;
}

void unsent_remove(struct unsent *unsent, size_t length) {
    assert(length <= unsent->length);
    struct unsent before = *unsent;
    if (length < before.length && before.own) {
        unsent->bytes += length;
        unsent->length -= length;
        return;
    }
    *unsent = (struct unsent){0};
    if (length < before.length) unsent_add(unsent, before.bytes + length, before.length - length);
    free(before.own);
}

static ssize_t take_output(const uint8_t *bytes, size_t length, int flags, void *context) {
    (void)flags;
    struct encoder *encoder = context;
    if (encoder->overflow) {
        unsent_add(encoder->overflow, bytes, length);
    } else {
        memcpy(encoder->bytes + encoder->used_bytes, bytes, length);
        encoder->used_bytes += length;
    }
    return (ssize_t)length;
}

struct encoder *encoder_create(void) {
    struct encoder *encoder = must_allocate(sizeof *encoder);
    wslay_frame_context_init(&encoder->frames, &(struct wslay_frame_callbacks){take_output},
                             encoder);
    must_have(encoder->frames);
    return encoder;
}

void encoder_destroy(struct encoder *encoder) {
    wslay_frame_context_free(encoder->frames);
    free(encoder);
}

static bool is_latest_text(const struct encoder *encoder, const uint8_t *payload, size_t length) {
    const struct unsent *text = &encoder->text;
    return text->length && encoder->text_payload_bytes == length &&
           memcmp(text->bytes + text->length - length, payload, length) == 0;
}

static void add_from_buffer(struct unsent *unsent, struct unsent frame) {
    if (!unsent->length)
        *unsent = frame;
    else if (!unsent->own && unsent->bytes + unsent->length == frame.bytes)
        unsent->length += frame.length;
    else
        unsent_add(unsent, frame.bytes, frame.length);
}

void encoder_add(struct encoder *encoder, struct unsent *unsent, enum wslay_opcode opcode,
                 const uint8_t *payload, size_t length) {
    if (opcode == WSLAY_TEXT_FRAME && is_latest_text(encoder, payload, length)) {
        add_from_buffer(unsent, encoder->text);
        return;
    }
    size_t start = encoder->used_bytes;
    bool fits = start + HEADER_BYTES_MAX + length <= TURN_BYTES;
    encoder->overflow = fits ? NULL : unsent;
    ssize_t framed =
        wslay_frame_send(encoder->frames, &(struct wslay_frame_iocb){.fin = 1,
                                                                     .opcode = (uint8_t)opcode,
                                                                     .payload_length = length,
                                                                     .data = payload,
                                                                     .data_length = length});
    assert(framed == (ssize_t)length);
    if (!fits) return;
    struct unsent frame = {encoder->bytes + start, encoder->used_bytes - start};
    add_from_buffer(unsent, frame);
    if (opcode != WSLAY_TEXT_FRAME) return;
    encoder->text = frame;
    encoder->text_payload_bytes = length;
}

void encoder_reset(struct encoder *encoder) {
    encoder->used_bytes = encoder->text.length = 0;
}
