/* Bounded writing and reading of bytes. Running off the end sets a flag that stays set, so a
 * caller checks once, after its last call. */
#ifndef DG_PROTO_BUFFER_H
#define DG_PROTO_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dg_buffer {
    uint8_t *bytes;
    size_t capacity, length;
    bool overflowed;
};
#define DG_BUFFER_ON(array) ((struct dg_buffer){(uint8_t *)(array), sizeof(array), 0, false})

void dg_put_byte(struct dg_buffer *out, uint8_t byte);
void dg_put_bytes(struct dg_buffer *out, const void *bytes, size_t length);
void dg_put_text(struct dg_buffer *out, const char *text);
/* Seven bits a byte, lowest first; the top bit says that more follow. */
void dg_put_varint(struct dg_buffer *out, uint64_t value);

struct dg_cursor {
    const uint8_t *bytes;
    size_t left;
    bool overran;
};

/* Each advances the cursor. If too few bytes are left, it sets `overran` and returns NULL or 0. */
const uint8_t *dg_take_bytes(struct dg_cursor *in, uint64_t length);
uint8_t dg_take_byte(struct dg_cursor *in);
uint64_t dg_take_varint(struct dg_cursor *in);

#endif
