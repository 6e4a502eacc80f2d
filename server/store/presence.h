/* Whether the open database is still the one that the next start would open. Writes to a file that
 * was deleted, renamed or replaced go on succeeding. */
#ifndef DG_SERVER_STORE_PRESENCE_H
#define DG_SERVER_STORE_PRESENCE_H

#include "proto/problem.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>

struct presence_file {
    char path[PATH_MAX];
    dev_t device;
    ino_t inode;
};

struct presence {
    struct presence_file database, log;
    int database_file;            /* Closing it drops SQLite's locks, so it outlives them. */
    _Atomic int64_t modified_ns;  /* When the database's header was last read. */
    _Atomic off_t database_bytes; /* The most that it has had, for Dinger never shrinks it. */
    atomic_bool overwritten;      /* For good: the file is another program's to keep. */
};

/* Notes which files are there, once the database is open. */
bool presence_begin(struct presence *presence, const char *folder, struct dg_problem *problem);
void presence_end(struct presence *presence);
/* A fraction of the check's cost. It sees that the database was deleted, replaced or emptied, but
 * not a rename, nor what became of the log. */
bool presence_glance(const struct presence *presence);
/* For any thread. */
bool presence_check(struct presence *presence, struct dg_problem *problem);

#endif
