/* Frames what the server sends, and holds it until a socket takes it. One turn's frames lie in one
 * buffer, where connections that are sent the same text share a frame. A connection has memory of
 * its own only while it is behind. */
#ifndef DG_SERVER_ENCODER_H
#define DG_SERVER_ENCODER_H

#include <stddef.h>
#include <stdint.h>
#include <wslay/wslay.h>

struct encoder;

/* What one connection has still to send. All zero is empty. */
struct unsent {
    const uint8_t *bytes;
    size_t length;
    uint8_t *own; /* NULL while the bytes lie in the encoder. */
    size_t own_capacity;
};

struct encoder *encoder_create(void);
void encoder_destroy(struct encoder *encoder);
/* Adds one whole frame. */
void encoder_add(struct encoder *encoder, struct unsent *unsent, enum wslay_opcode opcode,
                 const uint8_t *payload, size_t length);
/* Ends a turn. Every `unsent` that was added to must have been through unsent_remove since. */
void encoder_reset(struct encoder *encoder);

/* Adds bytes as they are. */
void unsent_add(struct unsent *unsent, const void *bytes, size_t length);
/* Removes the first `length` bytes, and takes any others out of the encoder. */
void unsent_remove(struct unsent *unsent, size_t length);

#endif
