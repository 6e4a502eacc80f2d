/* The table of the kinds of record, and the one way in which records change the store. */
#ifndef DG_SERVER_STORE_RECORDS_H
#define DG_SERVER_STORE_RECORDS_H

#include "server/store/record.h"

/* Applies a record that this server has made. */
void records_add(const struct transaction *transaction, const struct record *record);

#endif
