/* A record is one fact that every node of a cluster must come to hold, such as a ban. It is applied
 * to the store by its id. Records may arrive twice and in any order, and must give the same tables
 * all the same. */
#ifndef DG_SERVER_STORE_RECORD_H
#define DG_SERVER_STORE_RECORD_H

#include "proto/text.h"
#include "server/base/frame.h"
#include "server/base/memory.h"

enum { RECORD_ID_BYTES = 33, RECORD_BYTES_MAX = 1000000 };

/* The numbers of both enums are stored, so new ones go last. */
enum record_stream { STREAM_MODERATION, STREAM_MATCHES, STREAM_EVENTS, STREAM_KEYS, STREAM_COUNT };
/* Each is a row of the table in records.c. */
enum record_kind {
    RECORD_REQUEST_KEY,
    RECORD_BAN,
    RECORD_MATCH,
    RECORD_EVENTS,
    RECORD_UNRANK,
    RECORD_ACCOUNT_BAN,
    RECORD_ERASURE,
    RECORD_KIND_COUNT,
};

struct record {
    enum record_kind kind;
    char id[RECORD_ID_BYTES]; /* Hex digits. */
    uint8_t *bytes;           /* Whoever made the record frees these. */
    size_t length;
    int64_t position; /* Its place in its stream, or 0 if it did not come from there. */
};

/* A record whose bytes are one described struct of `size` bytes. */
static inline struct record record_create(enum record_kind kind, const char *id,
                                          const struct dg_schema *schema, const void *value,
                                          size_t size) {
    struct dg_buffer out = {must_allocate(2 * size), 2 * size};
    frame_write_head(schema, value, &out);
    struct record record = {kind, .bytes = out.bytes, out.length};
    DG_TEXT_COPY(record.id, id);
    return record;
}

/* The store, within a transaction. */
struct transaction {
    struct database *database;
    int64_t running_ms;     /* The clock of retention.h. */
    int32_t retention_days; /* Set by store_transact. With 0, every match is kept. */
    bool is_catching_up;    /* Matches that arrive join the backlog of board_backlog.h. */
};

enum record_outcome {
    RECORD_NEW,      /* It changed the store. */
    RECORD_KNOWN,    /* The store already held as much. */
    RECORD_OUTDATED, /* The store holds something that replaces it. */
    RECORD_MALFORMED,
};

/* What each kind of record supplies. */
typedef enum record_outcome record_applier(const struct transaction *transaction,
                                           const struct record *record);
/* Writes the record as the tables now have it, or returns false if they do not. A long one comes in
 * parts: `resume` is 0 for the first, and is left 0 by the last. */
typedef bool record_writer(const struct transaction *transaction, const char *id, int64_t *resume,
                           struct dg_buffer *out);

#endif
