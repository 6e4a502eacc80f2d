/* The table of the kinds of record, and the one way in which records change the store. */
#ifndef DG_SERVER_STORE_RECORDS_H
#define DG_SERVER_STORE_RECORDS_H

#include "server/store/record.h"

struct record_kind_row {
    const char *name; /* In its NATS subject. */
    enum record_stream stream;
    record_applier *apply; /* NULL if it stays in the stream until it is asked for. */
    record_writer *write;
    /* Selects a rising key and the id of each one that the store holds, from the key ?1 on. */
    const char *select_all;
};
extern const struct record_kind_row record_kinds[RECORD_KIND_COUNT];

/* Applies a record that this server has made. In a cluster, it also goes into the outbox. Returns
 * whether it changed the store. */
bool records_add(const struct transaction *transaction, const struct record *record);
/* Puts the id of one that is already in the tables into the outbox, in a cluster. */
void records_publish(struct database *database, enum record_kind kind, const char *id);
/* Applies one from its stream, and takes it out of the outbox unless the store's is newer. Returns
 * false if it is malformed. */
bool records_receive(const struct transaction *transaction, const struct record *record);

/* Puts the next few hundred records of a kind into the outbox, for a stream that has lost them.
 * `key` begins at 0. Returns whether there are more. */
bool records_publish_again(struct database *database, enum record_kind kind, int64_t *key);

#endif
