#include "server/cluster/rewriter.h"

#include "proto/text.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/threads.h"
#include "server/store/match_records.h"
#include "server/store/outbox.h"
#include "server/store/reader.h"
#include "server/store/records.h"

#include <string.h>

enum { LOOK_EVERY_MS = 1000 };

struct rewriter {
    struct jetstream *jetstream;
    struct store *store;
    struct database *reader;
    uint8_t *bytes;
    struct thread thread;
};

/* One part of a record, as the stream has it last. */
struct copy {
    struct record record;
    int32_t part;
    int64_t sequence; /* 0 if there is none. */
};

/* Writes what the stream should have, or nothing if this node cannot tell. Returns false if it is
 * too early: the tables may replace only a copy that has been applied to them. */
static bool write_replacement(struct rewriter *rewriter, const struct copy *copy,
                              struct dg_buffer *out) {
    const struct record *record = &copy->record;
    const struct record_kind_row *kind = &record_kinds[record->kind];
    struct transaction transaction = {rewriter->reader, store_running_ms(rewriter->store)};
    reader_begin(rewriter->reader);
    bool is_early =
        kind->apply && stream_mark_read(rewriter->reader, kind->stream).sequence < copy->sequence;
    bool is_written =
        kind->apply ? kind->write(&transaction, record->id, &(int64_t){0}, out)
                    : match_part_rewrite(rewriter->reader, record->id,
                                         (struct dg_cursor){record->bytes, record->length}, out);
    if (!is_written || out->overflowed) out->length = 0;
    struct dg_problem problem;
    return reader_end(rewriter->reader, &problem) && !is_early;
}

/* The stream is never without a copy. Of two nodes that replace one at once, one tries again. */
static bool replace(struct rewriter *rewriter, const struct copy *copy,
                    struct dg_problem *problem) {
    struct jetstream *jetstream = rewriter->jetstream;
    struct dg_buffer out = {rewriter->bytes, RECORD_BYTES_MAX};
    if (!write_replacement(rewriter, copy, &out)) return false;
    if (!out.length) return true;
    struct record record = copy->record;
    int64_t sequence = copy->sequence;
    if (out.length != record.length || memcmp(out.bytes, record.bytes, out.length) != 0) {
        /* The stream of events keeps two copies, and would drop a third without overwriting it. */
        if (record.kind == RECORD_EVENTS &&
            !jetstream_erase_before(jetstream, &record, copy->part, sequence, problem))
            return false;
        record.bytes = out.bytes;
        record.length = out.length;
        sequence = jetstream_publish(jetstream, &record, copy->part, sequence, problem);
    }
    return sequence && jetstream_erase_before(jetstream, &record, copy->part, sequence, problem);
}

/* Returns false if it must be tried again. */
static bool rewrite(struct rewriter *rewriter, const struct outbox_entry *entry) {
    struct copy copy = {{entry->kind}};
    DG_TEXT_COPY(copy.record.id, entry->id);
    struct dg_problem problem = {""};
    bool works;
    do {
        works = jetstream_fetch(rewriter->jetstream, &copy.record, copy.part, &copy.sequence) &&
                (!copy.sequence || replace(rewriter, &copy, &problem));
        free(copy.record.bytes);
        copy.part++;
    } while (works && copy.sequence && entry->kind == RECORD_EVENTS);
    if (problem.text[0])
        log_line(LOG_LEVEL_ERROR, "stream_failed", 0, 0, "cannot erase from %s: %s",
                 jetstream_name(record_kinds[entry->kind].stream), problem.text);
    return works;
}

static void remove_entry(const struct transaction *transaction, void *context) {
    rewrites_remove(transaction->database, context);
}

/* Returns false at the end of the queue. */
static bool rewrite_next(struct rewriter *rewriter, struct outbox_entry *entry) {
    struct dg_problem problem;
    bool is_found = rewrites_next(rewriter->reader, entry);
    if (!reader_end(rewriter->reader, &problem) || !is_found) return false;
    if (rewrite(rewriter, entry))
        store_transact(rewriter->store, (struct store_work){remove_entry, entry, .writes = true},
                       &problem);
    return true;
}

static void *run(void *context) {
    struct rewriter *rewriter = context;
    struct outbox_entry entry = {0};
    for (bool has_more = true; thread_pause(&rewriter->thread, has_more ? 0 : LOOK_EVERY_MS);) {
        has_more = rewrite_next(rewriter, &entry);
        if (!has_more) entry.number = 0;
    }
    return NULL;
}

struct rewriter *rewriter_start(struct jetstream *jetstream, struct store *store,
                                struct dg_problem *problem) {
    struct database *reader = reader_open(store_folder(store), problem);
    if (!reader) return NULL;
    struct rewriter *rewriter = must_allocate(sizeof *rewriter);
    *rewriter = (struct rewriter){jetstream, store, reader, must_resize(NULL, RECORD_BYTES_MAX)};
    rewriter->thread = THREAD_UNSTARTED;
    thread_start(&rewriter->thread, "stream-rewrite", run, rewriter);
    return rewriter;
}

void rewriter_stop(struct rewriter *rewriter) {
    if (!rewriter) return;
    thread_stop(&rewriter->thread);
    reader_close(rewriter->reader);
    free(rewriter->bytes);
    free(rewriter);
}
