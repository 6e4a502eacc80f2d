/* A small file beside the database that says how far the database has been synced. SQLite treats a
 * damaged write-ahead log as one that ends at the damage, and an empty file as a new database, so
 * only this marker can show that data was lost. */
#ifndef DG_SERVER_STORE_SYNC_MARKER_H
#define DG_SERVER_STORE_SYNC_MARKER_H

#include "server/base/paths.h"

struct database;

struct sync_marker {
    int64_t syncs; /* A copy of `node.syncs`; 0 if nothing is known. */
    int64_t last_finish;
    int64_t unix_ms;
};

/* Call it before this process opens the database. A restored backup is behind on purpose, so
 * `syncs` is then 0. Fails for a backup that has another database's log beside it. */
bool sync_marker_read(const char *folder, struct sync_marker *marker, struct dg_problem *problem);
/* False, with what was lost, if the database is behind the marker. */
bool sync_marker_is_reached(const struct sync_marker *marker, struct database *database,
                            struct dg_problem *loss);

/* Durably replaces the marker. Returns a descriptor for sync_marker_update, or -1. */
int sync_marker_begin(const char *folder, const struct sync_marker *marker,
                      struct dg_problem *problem);
/* Overwrites the marker in place, so it needs no free space. It does not sync the file, since a
 * marker that is out of date cannot raise a false alarm. */
bool sync_marker_update(int file, const struct sync_marker *marker, struct dg_problem *problem);

#endif
