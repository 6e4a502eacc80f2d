/* The bans on accounts. Each account has one row, found by its digest, and the record with the
 * highest version holds. A lifted ban keeps its row, so that an older record cannot bring it back.
 * A ban outlives the erasure of its account, but loses the id and the reason. */
#ifndef DG_SERVER_STORE_ACCOUNT_BAN_RECORDS_H
#define DG_SERVER_STORE_ACCOUNT_BAN_RECORDS_H

#include "proto/ticket.h"
#include "server/base/accounts.h"
#include "server/store/record.h"

enum { ACCOUNT_BAN_CURSOR_BYTES = 49 };

struct account_ban {
    char digest[ACCOUNT_DIGEST_BYTES];
    char account[DG_TICKET_CLAIM_BYTES]; /* Empty once it is lifted or erased. */
    char reason[DG_DATA_BYTES];
    int64_t since_s, until_s; /* Unix times. A ban for good has `until_s` 0. */
    int64_t version;          /* Unix time in ms, or more if that is not above the last. */
    bool lifted;
    /* These are the store's own, and are not in the record. */
    bool holds;     /* It is not lifted, and account_bans_expire has not ended it. */
    int64_t number; /* Rises with each change. */
};

/* Gives the ban its version. The caller frees the record's bytes. */
struct record account_ban_record(struct database *database, struct account_ban ban,
                                 int64_t unix_ms);
bool account_ban_find(struct database *database, const char *digest, struct account_ban *ban);

/* Both fill in up to `capacity` bans, and return how many. The first gives every change after the
 * one with this `number`. The second gives those that hold, oldest first, after a cursor that is
 * empty at first, and moves the cursor past them. */
int32_t account_bans_changed(struct database *database, int64_t number, struct account_ban *bans,
                             int32_t capacity);
int32_t account_bans_list(struct database *database, char cursor[ACCOUNT_BAN_CURSOR_BYTES],
                          struct account_ban *bans, int32_t capacity);

/* The earliest `until_s` of the bans that hold, or 0. */
int64_t account_bans_next_end_s(struct database *database);
/* Ends that ban, if its time has come, and fills it in. */
bool account_bans_expire(const struct transaction *transaction, int64_t unix_s,
                         struct account_ban *ended);
/* Takes the id and the reason out of a ban that was made by `at_ms`. */
void account_ban_erase(const struct transaction *transaction, const char *digest, int64_t at_ms);

/* For the table of kinds. */
record_applier account_ban_apply;
record_writer account_ban_write;

#endif
