#include "proto/buffer.h"

#include <string.h>

void dg_put_byte(struct dg_buffer *out, uint8_t byte) {
    if (out->length < out->capacity) {
        out->bytes[out->length++] = byte;
    } else {
        out->overflowed = true;
    }
}

void dg_put_bytes(struct dg_buffer *out, const void *bytes, size_t length) {
    if (length > out->capacity - out->length) {
        out->overflowed = true;
    } else if (length) {
        memcpy(out->bytes + out->length, bytes, length);
        out->length += length;
    }
}

void dg_put_text(struct dg_buffer *out, const char *text) {
    dg_put_bytes(out, text, strlen(text));
}

void dg_put_varint(struct dg_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) dg_put_byte(out, (uint8_t)(value | 0x80));
    dg_put_byte(out, (uint8_t)value);
}

const uint8_t *dg_take_bytes(struct dg_cursor *in, uint64_t length) {
    if (length > in->left) {
        in->overran = true;
        return NULL;
    }
    const uint8_t *bytes = in->bytes;
    in->bytes += length;
    in->left -= (size_t)length;
    return bytes;
}

uint8_t dg_take_byte(struct dg_cursor *in) {
    const uint8_t *byte = dg_take_bytes(in, 1);
    return byte ? *byte : 0;
}

uint64_t dg_take_varint(struct dg_cursor *in) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = dg_take_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    in->overran = true;
    return 0;
}
