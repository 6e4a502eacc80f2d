/* Erases an account from the store, a little at a time.
 *
 * An erasure is a record: the account's digest and a time. It is kept for ever, so that whatever
 * turns up later from before that time is erased too. The work that is left is all in the tables,
 * so it goes on after a crash. `erasing_runs` holds the runs of events that are yet to be
 * rewritten. */
#ifndef DG_SERVER_STORE_ERASURE_H
#define DG_SERVER_STORE_ERASURE_H

#include "server/store/record.h"

enum { ERASURE_SEATS_MAX = 16 };

/* The record that erases all that the account with this digest has done so far. The caller frees
 * its bytes. */
struct record erasure_record(struct database *database, const char *digest, int64_t unix_ms);
/* How many erasures are not done. */
int32_t erasure_count_pending(struct database *database);

/* What the caller must do before the next step. */
struct erasure_need {
    enum {
        ERASURE_NEEDS_NOTHING, /* None is pending. */
        ERASURE_NEEDS_STEP,
        ERASURE_NEEDS_ROOMS,     /* Each of these rooms must commit an `erased_player`. */
        ERASURE_NEEDS_EMPTY_LOG, /* Have the store empty its log, and then call erasure_finish. */
    } kind;
    int32_t seat_count;
    struct erased_seat {
        int64_t room;
        int32_t player;
    } seats[ERASURE_SEATS_MAX];
};

/* Works for about two milliseconds. */
void erasure_step(const struct transaction *transaction, struct erasure_need *need);
/* Returns how many erasures that has finished. */
int32_t erasure_finish(struct database *database);

/* For the table of kinds. */
record_applier erasure_apply;
record_writer erasure_write;

#endif
