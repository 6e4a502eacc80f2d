#include "server/store/format.h"

#include <inttypes.h>
#include <unistd.h>

void format_check(struct database *database) {
    struct dg_problem problem;
    int64_t version = database_number(database, "PRAGMA user_version", NULL);
    if (database_number(database, "PRAGMA application_id", NULL) != FORMAT_APPLICATION_ID) {
        dg_problem_set(&problem, "not a Dinger database");
        database_fail(database, &problem);
    } else if (version > FORMAT_VERSION) {
        dg_problem_set(&problem,
                       "schema version %" PRId64 " is newer than this release reads (%d); upgrade "
                       "Dinger",
                       version, FORMAT_VERSION);
        database_fail(database, &problem);
    }
}

bool format_is_at_least(struct database *database, int version) {
    return database_number(database, "PRAGMA user_version", NULL) >= version;
}

/* A server keeps its database in WAL mode, and a backup comes out of it. In SQLite's file format,
 * byte 18 is 2 for WAL mode and 1 otherwise. */
bool format_is_backup(int file) {
    enum { WRITE_VERSION_OFFSET = 18 };
    uint8_t version;
    return pread(file, &version, 1, WRITE_VERSION_OFFSET) == 1 && version == 1;
}

struct database *format_finish_opening(struct database *database, const char *path,
                                       struct dg_problem *problem) {
    if (database && database_end(database, problem)) return database;
    database_close(database);
    dg_problem_in_source(problem, path);
    return NULL;
}
