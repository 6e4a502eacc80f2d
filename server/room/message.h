/* A message from the server, encoded once however many it goes to. Whoever makes one frees it,
 * unless they hand it to a function that takes it. For the loop's thread only. */
#ifndef DG_SERVER_MESSAGE_H
#define DG_SERVER_MESSAGE_H

#include "proto/messages.h"

struct message {
    uint64_t serial; /* Rises with each message that is made. */
    int64_t seq;     /* Of an event, or of the last event that a `joined` includes; otherwise -1. */
    /* The rest are an event's. */
    int64_t at_ms;
    int32_t epoch;               /* In which it was made. */
    int32_t turn, player;        /* Of the input that a result answers; otherwise 0. */
    int32_t landing_ms, path_ms; /* Of a result's ball; otherwise 0. */
    bool opens_turn;             /* It is a result, and play goes on. */
    bool may_be_unreliable;      /* A later event or a `mark` will show its loss. */
    uint16_t length;
    uint8_t bytes[]; /* The binary dialect. The first is the type. */
};

/* `body` is the member of dg_reply's union that goes with `type`. */
struct message *message_create(int32_t type, const void *body);
/* With `text`, or if that is empty, the code's own. `request` and `turn` may be 0. */
struct message *message_of_error(enum dg_error code, const char *text, int32_t request,
                                 int32_t turn);
/* Decodes an event into `event`, and keeps a copy of its bytes. NULL if they are no event. */
struct message *message_read_event(const uint8_t *bytes, size_t length, int32_t epoch,
                                   struct dg_event *event, struct dg_problem *problem);
uint64_t message_last_serial(void);

/* The message in the JSON dialect, with no newline in it. It lasts until the next call. */
const char *message_json(const struct message *message, size_t *length);

#endif
