/* Creates the database's tables, and migrates those of older formats. */
#ifndef DG_SERVER_STORE_TABLES_H
#define DG_SERVER_STORE_TABLES_H

#include "server/store/format.h"

/* Makes the file if need be, and brings an older format up to date. A file that is not Dinger's, or
 * is newer, is refused and left as it is. The caller closes the result, which is NULL on failure.
 */
struct database *tables_open_writer(const char *folder, struct dg_problem *problem);

#endif
