/* Checks that the write-ahead log still holds what SQLite wrote to it. SQLite checks a log only
 * when it first opens it. After that it trusts its index, the -shm file, and a checkpoint copies
 * whatever the log has at each place, even the zeros that a cut leaves once later writes regrow the
 * file. */
#ifndef DG_SERVER_STORE_LOG_CHECK_H
#define DG_SERVER_STORE_LOG_CHECK_H

#include <stdbool.h>

/* Takes open descriptors and no lock, and any thread may call it while commits go on. A log that
 * has all been copied, or that SQLite restarts meanwhile, passes. With `every_page` it tests the
 * checksum of each page; otherwise it reads only the log's header and its last byte. */
bool log_check(int log_file, int index_file, bool every_page);

#endif
