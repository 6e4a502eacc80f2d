/* Recognises a Dinger database and its format version. Readers and the writer share this. */
#ifndef DG_SERVER_STORE_FORMAT_H
#define DG_SERVER_STORE_FORMAT_H

#include "server/store/database.h"

enum {
    FORMAT_APPLICATION_ID = 0x44696e67, /* "Ding" */
    FORMAT_VERSION = 2,
    /* A commit writes whole pages, and most commits are one event of about 200 bytes. */
    FORMAT_PAGE_BYTES = 2048,
    /* How many of the newest events a start-up scans. Stored data relies on it never shrinking. */
    FORMAT_TAIL_EVENTS = 100000,
};

/* A match whose `finish` is above this awaits its place in a cluster's order. */
#define FORMAT_UNPLACED (INT64_C(1) << 60)

/* Fails the database if it is not Dinger's, or is newer than this release. */
void format_check(struct database *database);
/* Returns the database if it has had no error. Otherwise it closes it, names `path` in the problem
 * and returns NULL. `database` may be NULL, with the problem already set. */
struct database *format_finish_opening(struct database *database, const char *path,
                                       struct dg_problem *problem);
bool format_is_at_least(struct database *database, int version);
/* Whether the open file is a backup that no server has run on. */
bool format_is_backup(int file);

#endif
