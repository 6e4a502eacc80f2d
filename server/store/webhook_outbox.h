/* The webhooks that await delivery. Each is added in the transaction that stores its fact, by the
 * node on which that happened. A match's holds only the match's id, and its body is written from
 * the tables at each attempt, so it never carries what has been erased since. */
#ifndef DG_SERVER_STORE_WEBHOOK_OUTBOX_H
#define DG_SERVER_STORE_WEBHOOK_OUTBOX_H

#include "proto/messages.h"
#include "server/store/record.h"

enum { WEBHOOKS_MAX = 1000000, WEBHOOK_KEPT_MS = 7 * 24 * 60 * 60 * 1000, WEBHOOK_ID_BYTES = 96 };

/* The numbers are stored, so new ones go last. */
enum webhook_type {
    WEBHOOK_MATCH_ENDED,
    WEBHOOK_MATCH_UNRANKED,
    WEBHOOK_ROOM_CLOSED,
    WEBHOOK_TYPE_COUNT
};
extern const char *const webhook_type_names[WEBHOOK_TYPE_COUNT];

struct webhook {
    int64_t number;
    enum webhook_type type;
    char id[WEBHOOK_ID_BYTES];     /* The same at every attempt, and on every node. */
    char subject[RECORD_ID_BYTES]; /* A match's id, or a room's. */
    char room_data[DG_DATA_BYTES]; /* Of a closed room, which has no other row. */
    int64_t unix_ms, due_ms;       /* The second is on the running clock. */
    int32_t failures;
};
extern const struct dg_schema closed_room_schema; /* The `data` of room.closed. */

/* Start-up only. While they are off nothing is added, and what is already there stays. */
void webhook_outbox_enable(struct database *database, bool is_enabled);
/* Does nothing for a load test's match. */
void webhook_outbox_add_match(const struct transaction *transaction, enum webhook_type type,
                              const char *match, int64_t unix_ms);
void webhook_outbox_add_room(const struct transaction *transaction, int64_t room,
                             const char *room_data, int64_t unix_ms);

/* Fills in those that are due soonest, and returns how many. New ones come first, in order. */
int32_t webhook_outbox_read(struct database *database, struct webhook *webhooks, int32_t capacity);
/* The caller frees it. NULL if its match has been deleted, or the database has an error. */
char *webhook_outbox_body(struct database *database, const struct webhook *webhook);

/* All zero is what has counted nothing yet. */
struct webhook_backlog {
    int64_t count;
    int64_t oldest_ms; /* When the oldest was added, on the running clock. */
    int64_t newest_number;
};
/* Adds those that are new since it was last called, so its cost does not grow with the backlog.
 * Numbers can be used again. So a transaction that deletes any must call it both before and after,
 * and take what it deleted off `count`. */
void webhook_outbox_count(struct database *database, struct webhook_backlog *backlog);

/* Returns how many it deleted. */
int32_t webhook_outbox_remove(struct database *database, const struct webhook *webhook);
/* Counts a failure, and stores the webhook's `due_ms`. */
void webhook_outbox_postpone(struct database *database, const struct webhook *webhook);
/* Each of these changes a few hundred at most, and returns how many. The first makes postponed
 * ones due. The second deletes those older than WEBHOOK_KEPT_MS, and the oldest `excess`. */
int32_t webhook_outbox_make_due(const struct transaction *transaction);
int32_t webhook_outbox_trim(const struct transaction *transaction, int64_t excess);

#endif
