/* The database's file, tables and format version. */
#ifndef DG_SERVER_STORE_TABLES_H
#define DG_SERVER_STORE_TABLES_H

#include "server/store/database.h"

enum {
    TABLES_VERSION = 2,
    /* A commit writes whole pages, and most commits are one event of about 200 bytes. */
    TABLES_PAGE_BYTES = 2048,
};

/* Makes the folder if need be, and locks it until the descriptor is closed. -1 on failure. */
int tables_lock_folder(const char *folder, struct dg_problem *problem);

/* Both refuse a file that is not Dinger's, or is newer, and leave it as it is. The writer makes the
 * file if need be, and brings an older format up to date. A reader takes any format as it is, needs
 * no right to write, and takes no lock that would hold up a server. */
struct database *tables_open_writer(const char *folder, struct dg_problem *problem);
struct database *tables_open_reader(const char *folder, struct dg_problem *problem);
bool tables_have_version(struct database *database, int version);
/* Whether the open file is a backup that no server has run on. */
bool tables_is_backup(int file);

#endif
