#include "server/cluster/replication.h"

#include "proto/text.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/cluster/rewriter.h"

enum { BANS_WAIT_MS = 5000, BANS_CHECK_EVERY_MS = 5 };

struct replication {
    struct jetstream *jetstream;
    struct store *store;
    struct follower *followers[STREAM_COUNT];
    struct rewriter *rewriter;
    uint32_t changes_noticed;
    atomic_int rank;
    _Atomic int64_t bans_position;
};

static void await_bans(const struct replication *replication) {
    int64_t end_ms = clock_read_ms(CLOCK_MONOTONIC) + BANS_WAIT_MS;
    while (!follower_status(replication->followers[STREAM_MODERATION]).is_current &&
           clock_read_ms(CLOCK_MONOTONIC) < end_ms)
        nats_Sleep(BANS_CHECK_EVERY_MS);
}

struct replication *replication_start(const struct bus_options *options, struct store *store,
                                      int32_t retention_days, const struct nodes *nodes,
                                      struct dg_problem *problem) {
    struct jetstream *jetstream = jetstream_create(&options->broker, retention_days, problem);
    if (!jetstream) return NULL;
    struct replication *replication = must_allocate(sizeof *replication);
    *replication = (struct replication){jetstream, store};
    replication_note_nodes(replication, nodes);
    for (enum record_stream stream = 0; stream < STREAM_COUNT; stream++) {
        /* The loop keeps nothing of the matches in memory. */
        struct follower_options each = {
            jetstream,        store,
            stream,           stream == STREAM_MATCHES ? NULL : options->wake,
            options->context, &replication->rank};
        if (stream == STREAM_MODERATION) each.others_position = &replication->bans_position;
        if (stream == STREAM_MATCHES || stream == STREAM_EVENTS)
            each.awaited = replication->followers[STREAM_MODERATION];
        replication->followers[stream] = follower_start(&each, problem);
        if (!replication->followers[stream]) break;
    }
    if (replication->followers[STREAM_COUNT - 1])
        replication->rewriter = rewriter_start(jetstream, store, problem);
    if (!replication->rewriter) {
        replication_stop(replication);
        replication_destroy(replication);
        return NULL;
    }
    if (bus_is_connected(nodes->bus)) await_bans(replication);
    return replication;
}

void replication_stop(struct replication *replication) {
    jetstream_close(replication->jetstream);
    rewriter_stop(replication->rewriter);
    replication->rewriter = NULL;
    /* The last first, since a follower may be waiting for an earlier one. */
    for (int stream = STREAM_COUNT - 1; stream >= 0; stream--) {
        follower_stop(replication->followers[stream]);
        replication->followers[stream] = NULL;
    }
}

void replication_destroy(struct replication *replication) {
    if (replication) jetstream_destroy(replication->jetstream);
    free(replication);
}

void replication_note_nodes(struct replication *replication, const struct nodes *nodes) {
    replication->rank = nodes_rank(nodes);
    replication->bans_position = nodes_bans_position(nodes);
}

void replication_advance(struct replication *replication) {
    uint32_t changes = store_history_changes(replication->store);
    if (changes == replication->changes_noticed) return;
    replication->changes_noticed = changes;
    for (enum record_stream stream = 0; stream < STREAM_COUNT; stream++)
        publisher_notice(follower_publisher(replication->followers[stream]));
}

const struct follower *replication_follower(const struct replication *replication,
                                            enum record_stream stream) {
    return replication->followers[stream];
}

uint8_t *replication_fetch_events(void *context, const char *match, int32_t part, size_t *length) {
    const struct replication *replication = context;
    struct record record = {RECORD_EVENTS};
    int64_t sequence;
    DG_TEXT_COPY(record.id, match);
    jetstream_fetch(replication->jetstream, &record, part, &sequence);
    *length = record.length;
    return record.bytes;
}
