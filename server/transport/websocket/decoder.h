/* Turns a client's bytes into whole messages and control frames, as RFC 6455 allows them. wslay
 * parses the frames. NULL is a decoder between messages, so a quiet connection pays nothing. */
#ifndef DG_SERVER_DECODER_H
#define DG_SERVER_DECODER_H

#include "proto/buffer.h"

struct decoder;

struct decoded {
    enum decoded_kind {
        DECODED_NOTHING, /* The input is used up. */
        DECODED_FRAGMENT,
        DECODED_MESSAGE,
        DECODED_PING,
        DECODED_PONG,
        DECODED_CLOSE,
        DECODED_FAILURE, /* Nothing more can be decoded. */
    } kind;
    uint16_t code;        /* The close code that answers a close or a failure; 0 for none. */
    const uint8_t *bytes; /* Of a message or a ping. They last until the next call. */
    size_t length;
};

/* Gives the next frame. Call it until it gives nothing, since it takes input ahead. */
struct decoded decoder_next(struct decoder **decoder, struct dg_cursor *input);
void decoder_free(struct decoder **decoder);

#endif
