/* A record is one fact that every node of a cluster must come to hold, such as a ban. It is applied
 * to the store by its id, so applying it again changes nothing. */
#ifndef DG_SERVER_STORE_RECORD_H
#define DG_SERVER_STORE_RECORD_H

#include "proto/buffer.h"

enum { RECORD_ID_BYTES = 33 };

/* Each is a row of the table in records.c. */
enum record_kind { RECORD_REQUEST_KEY, RECORD_KIND_COUNT };

struct record {
    enum record_kind kind;
    char id[RECORD_ID_BYTES]; /* Hex digits. */
    uint8_t *bytes;           /* Whoever made the record frees these. */
    size_t length;
};

/* The store, within a transaction. */
struct transaction {
    struct database *database;
    int64_t running_ms; /* The clock of retention.h. */
};

enum record_outcome {
    RECORD_NEW,   /* It changed the store. */
    RECORD_KNOWN, /* The store already held just this. */
    RECORD_MALFORMED,
};

#endif
