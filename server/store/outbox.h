/* What a node has yet to publish, and how far it has read each stream. The outbox holds only ids,
 * since a record is written from the tables when it is sent. A server on its own has no outbox. */
#ifndef DG_SERVER_STORE_OUTBOX_H
#define DG_SERVER_STORE_OUTBOX_H

#include "server/store/record.h"

enum { OUTBOX_COUNT_MAX = 10000 };

struct outbox_entry {
    int64_t number; /* It rises when the same id is added again. */
    enum record_kind kind;
    char id[RECORD_ID_BYTES];
};

/* Start-up only. Returns whether that is a change from the last run, which then forgets the outbox
 * and the streams. */
bool outbox_set_clustered(struct database *database, bool is_clustered);

void outbox_insert(struct database *database, enum record_stream stream, enum record_kind kind,
                   const char *id);
void outbox_remove(struct database *database, enum record_kind kind, const char *id);
void outbox_remove_entry(struct database *database, const struct outbox_entry *entry);
/* Fills in the oldest, and returns how many. */
int32_t outbox_read(struct database *database, enum record_stream stream,
                    struct outbox_entry *entries, int32_t capacity);
/* It stops counting at OUTBOX_COUNT_MAX. */
int32_t outbox_count(struct database *database, enum record_stream stream);

/* The records of which a stream may have a copy that names an erased account. */
void rewrites_insert(struct database *database, enum record_kind kind, const char *id);
void rewrites_remove(struct database *database, const struct outbox_entry *entry);
/* Replaces `entry`, which begins as all zero, with the next. One that is still in the outbox is
 * passed over, since a copy of it may be on its way to the stream. */
bool rewrites_next(struct database *database, struct outbox_entry *entry);
/* It stops counting at OUTBOX_COUNT_MAX. */
int32_t rewrites_count(struct database *database);

/* All zero for a stream that this node has never seen. For one that no node reads, `sequence` is
 * that of the last record that this node published. */
struct stream_mark {
    int64_t generation;         /* A stream gets a higher one whenever it has lost records. */
    int64_t sequence, stamp_ns; /* The broker's number and time for the last one that was read. */
    int64_t current_ms;         /* The Unix time at which the node last had all of it, or 0. */
    /* The first sequence number that was found missing, or 0. A rewritten record keeps its position
     * and comes later, so the order is unknown from there until the stream has been read through.
     */
    int64_t gap;
    int64_t id_stamp; /* Only for a stream that no node reads: stands for the id at `sequence`. */
};

struct stream_mark stream_mark_read(struct database *database, enum record_stream stream);
void stream_mark_write(struct database *database, enum record_stream stream,
                       const struct stream_mark *mark);

#endif
