/* A note, outside the database, of how far the database is known to have been synced. SQLite takes
 * a damaged write-ahead log for one that ends there, and an empty file for a new database, so only
 * such a note can show that something was lost. */
#ifndef DG_SERVER_STORE_SYNCED_H
#define DG_SERVER_STORE_SYNCED_H

#include "server/store/database.h"

#define SYNCED_FILE "dinger.synced"

struct synced {
    int64_t syncs; /* As `node` had it; 0 if nothing is known. */
    int64_t last_finish;
    int64_t unix_ms;
};

/* Call it before this process opens the database. A restored backup is behind on purpose, so for
 * one `syncs` is 0. Fails for a backup that has another database's log beside it. */
bool synced_read(const char *folder, struct synced *synced, struct dg_problem *problem);
/* False, with what was lost, if the database is behind the note. */
bool synced_is_reached(const struct synced *synced, struct database *database,
                       struct dg_problem *loss);

/* Durably replaces the note. Returns a descriptor for synced_update, or -1. */
int synced_begin(const char *folder, const struct synced *synced, struct dg_problem *problem);
/* In place, so it needs no free space. It is not synced: a note that lags raises no false alarm. */
bool synced_update(int file, const struct synced *synced, struct dg_problem *problem);

#endif
