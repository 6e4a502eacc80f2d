/* When SQLite moves rows between pages, it can leave old copies in a page's unused middle, which
 * `secure_delete` never reaches. This zeroes that part of each page on its way to the database's
 * file. The write-ahead log and the connection's cache have the pages as they were. */
#ifndef DG_SERVER_STORE_PAGE_WIPE_H
#define DG_SERVER_STORE_PAGE_WIPE_H

#include <sqlite3.h>

struct page_wipe {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
};

/* For a connection that has just been opened. `wipe` must outlive it. */
void page_wipe_install(struct page_wipe *wipe, sqlite3 *handle);
/* Wipes the pages that the file has already, and returns SQLite's code. No checkpoint may run
 * meanwhile. A write that is cut short does no harm, since it changes no byte that is in use. */
int page_wipe_all(sqlite3 *handle, int page_bytes);

#endif
