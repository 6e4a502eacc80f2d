/* That an admin has taken a match off the boards and the public lists, for good. The record has the
 * match's id and one unused byte. It may come before the match's own. */
#ifndef DG_SERVER_STORE_UNRANK_RECORDS_H
#define DG_SERVER_STORE_UNRANK_RECORDS_H

#include "server/store/record.h"

/* Marks the match's row, if the store has such a record for it. It must not be on the boards. */
void unrank_records_mark(struct database *database, int64_t first_event);

/* For the table of kinds. */
record_applier unrank_apply;
record_writer unrank_write;

#endif
