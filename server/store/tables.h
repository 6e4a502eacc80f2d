/* The database's file, tables and format version. */
#ifndef DG_SERVER_STORE_TABLES_H
#define DG_SERVER_STORE_TABLES_H

#include "server/store/database.h"

enum {
    TABLES_VERSION = 1,
    /* A commit writes whole pages, and most commits are one event of about 200 bytes. */
    TABLES_PAGE_BYTES = 2048,
};

/* Makes the folder if need be, and locks it until the descriptor is closed. -1 on failure. */
int tables_lock_folder(const char *folder, struct dg_problem *problem);

/* Both refuse a file that is not Dinger's, or is newer, and leave it as it is. The writer makes the
 * file if need be. A reader takes no lock that would hold up a server. */
struct database *tables_open_writer(const char *folder, struct dg_problem *problem);
struct database *tables_open_reader(const char *folder, struct dg_problem *problem);

#endif
