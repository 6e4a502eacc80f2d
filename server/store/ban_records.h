/* The bans on addresses. Each range has one row, and the record with the highest version holds. A
 * lifted ban keeps its row, so that an older record cannot bring it back. */
#ifndef DG_SERVER_STORE_BAN_RECORDS_H
#define DG_SERVER_STORE_BAN_RECORDS_H

#include "dinger/match.h"
#include "server/base/address.h"
#include "server/store/record.h"

struct ban {
    char address[ADDRESS_TEXT_BYTES]; /* Or a range. */
    char reason[DG_DATA_BYTES];
    int64_t since_s;
    int64_t version; /* Unix time in ms, or more if that is not above every known version. */
    bool lifted;
};

/* The address must be valid. The caller frees the record's bytes. */
struct record ban_record(const struct ban *ban);
/* The same for every spelling of one range. False if the address is not one. */
bool ban_id(const char *address, char id[RECORD_ID_BYTES]);

/* Fills in the bans that hold, oldest first, and returns how many. */
int32_t ban_records_read(struct database *database, struct ban *bans, int32_t capacity);
int64_t ban_records_newest_version(struct database *database);

/* For the table of kinds. */
record_applier ban_apply;
record_writer ban_write;

#endif
