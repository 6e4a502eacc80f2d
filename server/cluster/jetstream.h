/* The streams on the broker. They have a connection of their own, so that catching up never delays
 * a live room. Any thread may call these, and all but the last two may block. */
#ifndef DG_SERVER_CLUSTER_JETSTREAM_H
#define DG_SERVER_CLUSTER_JETSTREAM_H

#include "server/cluster/broker.h"
#include "server/store/record.h"

struct jetstream;

/* It connects when it is first used. NULL if a setting is wrong. */
struct jetstream *jetstream_create(const struct broker_settings *settings, int32_t retention_days,
                                   struct dg_problem *problem);
/* Makes every call fail at once, those that are waiting too. */
void jetstream_close(struct jetstream *jetstream);
/* After it is closed, and no thread uses it. */
void jetstream_destroy(struct jetstream *jetstream);

struct stream_state {
    int64_t generation; /* A record's position is this plus its sequence number. */
    int64_t last_sequence;
    bool is_empty;
    bool was_missing; /* This alone is also set on failure. */
};

struct stream_wishes {
    int64_t generation; /* For a stream that must be made. */
    bool is_created;    /* Makes the stream if there is none. */
    bool is_renewed;    /* Gives an existing one that generation, because it has lost records. */
    bool is_adjusted;   /* Brings its retention and its number of replicas up to date. */
};

/* Reads the stream's state. On failure, `problem` is empty
 * if the broker is merely away. */
bool jetstream_look(struct jetstream *jetstream, enum record_stream stream,
                    const struct stream_wishes *wishes, struct stream_state *state,
                    struct dg_problem *problem);
/* Returns the sequence number that the broker gave it, or 0. Unless `replaces` is 0, it is taken
 * only if that is still the sequence number of the part's newest copy. */
int64_t jetstream_publish(struct jetstream *jetstream, const struct record *record, int32_t part,
                          int64_t replaces, struct dg_problem *problem);
/* Gives the record, which has its kind and id, the bytes of the newest copy of one part. The caller
 * frees them. With no copy, they are NULL and `sequence` is 0. False if the broker did not say. */
bool jetstream_fetch(struct jetstream *jetstream, struct record *record, int32_t part,
                     int64_t *sequence);
/* Has the broker overwrite every copy of the part that is older than this sequence number. */
bool jetstream_erase_before(struct jetstream *jetstream, const struct record *record, int32_t part,
                            int64_t sequence, struct dg_problem *problem);
/* Whether the stream's leader says that it has no record with this sequence number. */
bool jetstream_has_deleted(struct jetstream *jetstream, enum record_stream stream,
                           int64_t sequence);
/* A number that stands for a record's id. */
int64_t jetstream_stamp(const char *id);
/* Tells whether a record with another stamp has this sequence number. False if there is no answer.
 */
bool jetstream_check(struct jetstream *jetstream, enum record_stream stream, int64_t sequence,
                     int64_t stamp, bool *is_replaced);
/* Subscribes from this sequence number on. The caller destroys the result, which may be NULL. */
natsSubscription *jetstream_subscribe(struct jetstream *jetstream, enum record_stream stream,
                                      int64_t sequence);

/* False for a record that every reader would skip, for its id or for being empty. */
bool jetstream_can_carry(const struct record *record);
/* Fills in all but the position. The bytes are the message's. Returns false unless it is of a kind
 * that this release applies from that stream. */
bool jetstream_read_record(natsMsg *message, enum record_stream stream, struct record *record);
const char *jetstream_name(enum record_stream stream);

#endif
