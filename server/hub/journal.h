/* A room's latest events, kept encoded for members who are catching up. */
#ifndef DG_SERVER_HUB_JOURNAL_H
#define DG_SERVER_HUB_JOURNAL_H

#include "server/member.h"

enum {
    JOURNAL_EVENTS_MAX = 256,
    JOURNAL_BYTES_MAX = 64 * 1024,
};

/* All zero is empty. */
struct journal {
    struct post **ring;
    uint32_t capacity, first, count;
    size_t bytes;
    int32_t epoch_before;  /* Of the event before the first. */
    int64_t hold_until_ms; /* Until then, no event is dropped for its age: someone may return. */
};

/* Takes the post, whose `seq` follows the last. Drops events from before `oldest_ms`. */
void journal_append(struct journal *journal, struct post *post, int64_t oldest_ms);
/* Never shortens a hold. */
void journal_hold(struct journal *journal, int64_t until_ms);
/* NULL if it is not kept. */
struct post *journal_find(const struct journal *journal, int64_t seq);
/* From 0, the oldest. */
struct post *journal_at(const struct journal *journal, uint32_t index);
/* Whether what a client saw up to `position` is this room's true past, and all after it is kept. */
bool journal_continues(const struct journal *journal, const struct dg_position *position,
                       int32_t epoch, int32_t previous_epoch);
void journal_clear(struct journal *journal);

#endif
