/* The answers that were given to requests with an Idempotency-Key. Each is kept for a day of the
 * running clock, unless REQUEST_KEYS_MAX newer ones come first.
 *
 * A key that has no answer yet is a claim, which names the node that may run the request. Of
 * several claims, the first in the stream holds. */
#ifndef DG_SERVER_STORE_REQUEST_KEYS_H
#define DG_SERVER_STORE_REQUEST_KEYS_H

#include "server/store/record.h"

enum {
    REQUEST_KEYS_MAX = 500000,
    REQUEST_KEY_KEPT_MS = 24 * 60 * 60 * 1000,
    REQUEST_ANSWER_BYTES = 4096,
};

struct request_key {
    char request[RECORD_ID_BYTES]; /* A digest of what was asked. */
    int32_t status;                /* 0 in a claim. */
    char answer[REQUEST_ANSWER_BYTES];
    char node[3];   /* Of a claim. */
    bool is_placed; /* The claim came from the stream, and so holds. */
};

/* `id` is a digest of the key. The caller frees the record's bytes. */
struct record request_key_record(const char *id, const struct request_key *key);
/* Returns false, and leaves `key` alone, if there is none. */
bool request_key_find(const struct transaction *transaction, const char *id,
                      struct request_key *key);

/* For the table of kinds. */
record_applier request_key_apply;
record_writer request_key_write;

#endif
