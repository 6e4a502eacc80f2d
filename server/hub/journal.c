#include "server/hub/journal.h"

#include "server/memory.h"

/* However old, these are kept: a quiet room's last few events cost little. */
enum { EVENTS_ALWAYS_KEPT = 4 };

struct post *journal_at(const struct journal *journal, uint32_t index) {
    return journal->ring[(journal->first + index) & (journal->capacity - 1)];
}

struct post *journal_find(const struct journal *journal, int64_t seq) {
    if (!journal->count) return NULL;
    int64_t index = seq - journal_at(journal, 0)->seq;
    return index >= 0 && index < journal->count ? journal_at(journal, (uint32_t)index) : NULL;
}

static void drop_oldest(struct journal *journal) {
    struct post *post = journal_at(journal, 0);
    journal->epoch_before = post->epoch;
    journal->bytes -= post->length;
    journal->first++;
    journal->count--;
    free(post);
}

static void grow(struct journal *journal) {
    uint32_t capacity = journal->capacity ? journal->capacity * 2 : 16;
    struct post **ring = must_allocate(capacity * sizeof(struct post *));
    for (uint32_t i = 0; i < journal->count; i++) ring[i] = journal_at(journal, i);
    free(journal->ring);
    journal->ring = ring;
    journal->capacity = capacity;
    journal->first = 0;
}

void journal_append(struct journal *journal, struct post *post, int64_t oldest_ms) {
    if (!journal->count) journal->epoch_before = post->epoch;
    bool held = post->at_ms < journal->hold_until_ms;
    while (journal->count >= EVENTS_ALWAYS_KEPT &&
           (journal->count == JOURNAL_EVENTS_MAX ||
            journal->bytes + post->length > JOURNAL_BYTES_MAX ||
            (!held && journal_at(journal, 0)->at_ms < oldest_ms))) {
        drop_oldest(journal);
    }
    if (journal->count == journal->capacity) grow(journal);
    journal->ring[(journal->first + journal->count++) & (journal->capacity - 1)] = post;
    journal->bytes += post->length;
}

void journal_hold(struct journal *journal, int64_t until_ms) {
    if (until_ms > journal->hold_until_ms) journal->hold_until_ms = until_ms;
}

/* A power cut or a restore takes events away, and a later epoch then reuses their numbers. So the
 * client's past is ours only if its epoch made its last event here, or went on from that event. */
bool journal_continues(const struct journal *journal, const struct dg_position *position,
                       int32_t epoch, int32_t previous_epoch) {
    const struct post *seen = journal_find(journal, position->seq);
    const struct post *following = journal_find(journal, position->seq + 1);
    if (!seen && !following) return false;
    int32_t made_in = seen ? seen->epoch : journal->epoch_before;
    if (position->epoch == epoch || position->epoch == made_in) return true;
    if (position->epoch == previous_epoch) return made_in != epoch;
    while (following && following->epoch != position->epoch) {
        following = journal_find(journal, following->seq + 1);
    }
    return following != NULL;
}

void journal_clear(struct journal *journal) {
    while (journal->count) drop_oldest(journal);
    free(journal->ring);
    *journal = (struct journal){0};
}
