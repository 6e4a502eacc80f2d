#include "server/cluster/publisher.h"

#include "proto/text.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/outbox.h"
#include "server/store/reader.h"
#include "server/store/records.h"

enum { BATCH_RECORDS = 64 };

struct publisher {
    struct jetstream *jetstream;
    struct store *store;
    enum record_stream stream;
    struct database *reader; /* Its own, so that writing out a long match holds up no commit. */
    uint8_t *bytes;

    struct thread thread; /* Its lock guards the rest. */
    bool is_allowed, has_work;
    uint32_t resets;
    int64_t sequence_read, acknowledged;
};

struct batch {
    struct outbox_entry entries[BATCH_RECORDS];
    bool is_done[BATCH_RECORDS], has_done; /* These leave the outbox without being read back. */
    int32_t count;
    int64_t acknowledged;
    enum record_stream stream;
    struct stream_mark mark; /* Of a stream that no node reads. */
};

enum outcome { SENT, NOT_SENT, UNSENDABLE };

static enum outcome write_part(struct publisher *publisher, struct record *record,
                               int64_t *resume) {
    struct transaction transaction = {publisher->reader, store_running_ms(publisher->store)};
    struct dg_buffer out = {publisher->bytes, RECORD_BYTES_MAX};
    struct dg_problem problem = {"it is too long"};
    reader_begin(publisher->reader);
    bool exists = record_kinds[record->kind].write(&transaction, record->id, resume, &out);
    record->length = out.length;
    if (reader_end(publisher->reader, &problem) && !out.overflowed) {
        if (!exists) return UNSENDABLE;
        if (jetstream_can_carry(record)) return SENT;
        /* It would never be read back, and so would be sent again without end. */
        dg_problem_set(&problem, "it is empty, or its id is damaged");
    }
    log_line(LOG_LEVEL_ERROR, "record_unreadable", 0, 0, "a record for %s is left out: %s",
             jetstream_name(publisher->stream), problem.text);
    return UNSENDABLE;
}

static enum outcome send_record(struct publisher *publisher, const struct outbox_entry *entry,
                                int64_t *acknowledged) {
    struct record record = {entry->kind, .bytes = publisher->bytes};
    DG_TEXT_COPY(record.id, entry->id);
    for (int64_t resume = 0, part = 0; part == 0 || resume; part++) {
        if (write_part(publisher, &record, &resume) == UNSENDABLE) return UNSENDABLE;
        struct dg_problem problem;
        int64_t sequence =
            jetstream_publish(publisher->jetstream, &record, (int32_t)part, 0, &problem);
        if (problem.text[0])
            log_line(LOG_LEVEL_ERROR, "stream_failed", 0, 0, "cannot publish to %s: %s",
                     jetstream_name(publisher->stream), problem.text);
        if (!sequence) return NOT_SENT;
        *acknowledged = sequence;
    }
    return SENT;
}

static void remove_done(const struct transaction *transaction, void *context) {
    const struct batch *batch = context;
    for (int32_t i = 0; i < batch->count; i++)
        if (batch->is_done[i]) outbox_remove_entry(transaction->database, &batch->entries[i]);
    if (batch->mark.sequence &&
        batch->mark.generation == stream_mark_read(transaction->database, batch->stream).generation)
        stream_mark_write(transaction->database, batch->stream, &batch->mark);
}

static bool send_batch(struct publisher *publisher, struct batch *batch) {
    struct dg_problem problem;
    batch->count = outbox_read(publisher->reader, publisher->stream, batch->entries, BATCH_RECORDS);
    batch->stream = publisher->stream;
    batch->mark.generation = stream_mark_read(publisher->reader, batch->stream).generation;
    bool works = reader_end(publisher->reader, &problem);
    for (int32_t i = 0; works && i < batch->count; i++) {
        const struct outbox_entry *entry = &batch->entries[i];
        enum outcome outcome = send_record(publisher, entry, &batch->acknowledged);
        works = outcome != NOT_SENT;
        batch->is_done[i] = outcome == UNSENDABLE || (works && !record_kinds[entry->kind].apply);
        batch->has_done |= batch->is_done[i];
        if (outcome == SENT && batch->is_done[i])
            batch->mark = (struct stream_mark){batch->mark.generation, batch->acknowledged,
                                               .current_ms = clock_read_ms(CLOCK_REALTIME),
                                               .id_stamp = jetstream_stamp(entry->id)};
    }
    struct store_work removal = {remove_done, batch, .writes = true};
    return (!batch->has_done || store_transact(publisher->store, removal, &problem)) && works;
}

static bool may_send(const struct publisher *publisher) {
    return publisher->is_allowed && publisher->has_work &&
           publisher->sequence_read >= publisher->acknowledged;
}

static void *run(void *context) {
    struct publisher *publisher = context;
    pthread_mutex_lock(&publisher->thread.lock);
    while (!publisher->thread.stops) {
        if (!may_send(publisher)) {
            thread_wait(&publisher->thread, INT64_MAX);
            continue;
        }
        uint32_t resets = publisher->resets;
        publisher->has_work = false;
        pthread_mutex_unlock(&publisher->thread.lock);
        struct batch batch = {0};
        bool works = send_batch(publisher, &batch);
        pthread_mutex_lock(&publisher->thread.lock);
        publisher->has_work |= batch.count > 0 || !works;
        publisher->is_allowed &= works;
        if (resets == publisher->resets && batch.acknowledged > publisher->acknowledged)
            publisher->acknowledged = batch.acknowledged;
    }
    pthread_mutex_unlock(&publisher->thread.lock);
    return NULL;
}

struct publisher *publisher_start(struct jetstream *jetstream, struct store *store,
                                  enum record_stream stream, struct dg_problem *problem) {
    struct database *reader = reader_open(store_folder(store), problem);
    if (!reader) return NULL;
    struct publisher *publisher = must_allocate(sizeof *publisher);
    *publisher = (struct publisher){
        jetstream, store, stream, reader, must_resize(NULL, RECORD_BYTES_MAX), .has_work = true};
    publisher->thread = THREAD_UNSTARTED;
    thread_start(&publisher->thread, "stream-publish", run, publisher);
    return publisher;
}

void publisher_stop(struct publisher *publisher) {
    thread_stop(&publisher->thread);
    reader_close(publisher->reader);
    free(publisher->bytes);
    free(publisher);
}

static void unlock_and_wake(struct publisher *publisher) {
    if (may_send(publisher)) pthread_cond_signal(&publisher->thread.called);
    pthread_mutex_unlock(&publisher->thread.lock);
}

void publisher_notice(struct publisher *publisher) {
    pthread_mutex_lock(&publisher->thread.lock);
    publisher->has_work = true;
    unlock_and_wake(publisher);
}

void publisher_allow(struct publisher *publisher, int64_t sequence_read) {
    pthread_mutex_lock(&publisher->thread.lock);
    publisher->is_allowed = true;
    publisher->sequence_read = sequence_read;
    unlock_and_wake(publisher);
}

void publisher_hold(struct publisher *publisher) {
    pthread_mutex_lock(&publisher->thread.lock);
    publisher->is_allowed = false;
    pthread_mutex_unlock(&publisher->thread.lock);
}

void publisher_reset(struct publisher *publisher) {
    pthread_mutex_lock(&publisher->thread.lock);
    publisher->is_allowed = false;
    publisher->has_work = true;
    publisher->resets++;
    publisher->acknowledged = 0;
    pthread_mutex_unlock(&publisher->thread.lock);
}

int64_t publisher_acknowledged(struct publisher *publisher) {
    pthread_mutex_lock(&publisher->thread.lock);
    int64_t acknowledged = publisher->acknowledged;
    pthread_mutex_unlock(&publisher->thread.lock);
    return acknowledged;
}
