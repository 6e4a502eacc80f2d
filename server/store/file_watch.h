/* Checks that the open database is still the one that the next start would open. This is needed
 * because writes to a file that was deleted, renamed or replaced go on succeeding. */
#ifndef DG_SERVER_STORE_FILE_WATCH_H
#define DG_SERVER_STORE_FILE_WATCH_H

#include "proto/problem.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>

struct watched_file {
    char path[PATH_MAX];
    dev_t device;
    ino_t inode;
};

struct file_watch {
    struct watched_file database, log;
    /* Close these after SQLite, because closing them drops SQLite's locks. */
    int database_file, log_file, index_file;
    _Atomic int64_t modified_ns;  /* When the database's header was last read. */
    _Atomic off_t database_bytes; /* The largest size seen. Dinger never shrinks the file. */
    atomic_bool overwritten;      /* Once set it stays set, and the file is left alone. */
    atomic_bool log_damaged;      /* Likewise. */
};

/* Notes which files are there, once the database is open. */
bool file_watch_begin(struct file_watch *watch, const char *folder, struct dg_problem *problem);
void file_watch_end(struct file_watch *watch);
/* Much cheaper than the full check. Returns false if the database was deleted, replaced or
 * emptied, but misses a rename and any change to the log. */
bool file_watch_check_quickly(const struct file_watch *watch);
/* Returns false, with the cause, if either file has gone or changed. Any thread may call it. */
bool file_watch_check(struct file_watch *watch, struct dg_problem *problem);
/* Returns whether the log may be copied into the database. If not, file_watch_check gives the
 * cause. With `reads_log` it tests every page of the log, which is too slow for the event loop. */
bool file_watch_allows_checkpoint(struct file_watch *watch, bool reads_log);

#endif
