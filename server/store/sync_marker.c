#include "server/store/sync_marker.h"

#include "proto/json.h"
#include "server/store/format.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MARKER_FILE "dinger.synced"

/* Padded to one length within a disk's sector, so that an update replaces all of it at once. */
enum { MARKER_BYTES = 128 };

static const struct dg_field marker_fields[] = {
    {DG_INT(struct sync_marker, syncs, "syncs", 0, DG_INT_MAX)},
    {DG_INT(struct sync_marker, last_finish, "last_finish", 0, DG_INT_MAX)},
    {DG_INT(struct sync_marker, unix_ms, "unix_ms", 0, DG_INT_MAX)},
};
static const struct dg_schema marker_schema = {DG_SCHEMA("synced", marker_fields)};

static bool is_backup(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool found = format_is_backup(file);
    close(file);
    return found;
}

bool sync_marker_read(const char *folder, struct sync_marker *marker, struct dg_problem *problem) {
    char path[PATH_MAX], database[PATH_MAX], log[PATH_MAX];
    if (!paths_join(folder, MARKER_FILE, path, problem) ||
        !paths_join(folder, PATHS_DATABASE, database, problem) ||
        !paths_join(folder, PATHS_DATABASE_LOG, log, problem) ||
        !paths_check_access(path, R_OK, problem)) {
        return false;
    }
    /* A missing or damaged marker is no evidence that the database lost anything. */
    struct dg_problem ignored;
    cJSON *json = dg_json_parse_file(path, &ignored);
    if (!json || !dg_json_read(&marker_schema, marker, 0, json, DG_KEYS_LENIENT, &ignored))
        *marker = (struct sync_marker){0};
    cJSON_Delete(json);
    if (!is_backup(database)) return true;
    marker->syncs = 0;
    struct stat status;
    return stat(log, &status) != 0 || status.st_size == 0 ||
           dg_problem_set(problem,
                          "%s is a backup, and the log of another database would damage it; move "
                          "%s and " PATHS_DATABASE "-shm away",
                          database, PATHS_DATABASE_LOG);
}

bool sync_marker_is_reached(const struct sync_marker *marker, struct database *database,
                            struct dg_problem *loss) {
    int64_t syncs = format_is_at_least(database, 2)
                        ? database_number(database, "SELECT syncs FROM node", NULL)
                        : 0;
    if (syncs >= marker->syncs || !database_ok(database)) return true;
    char when[32] = "";
    struct tm utc;
    if (gmtime_r(&(time_t){marker->unix_ms / 1000}, &utc))
        strftime(when, sizeof when, "%F %T", &utc);
    return dg_problem_set(loss,
                          "stored data was lost: the database is behind what was synced at %s UTC "
                          "(it has %" PRId64 " of %" PRId64 " syncs), so " PATHS_DATABASE
                          " or its log was damaged, emptied or removed",
                          when, syncs, marker->syncs);
}

static void format_marker(const struct sync_marker *marker, char text[MARKER_BYTES]) {
    memset(text, ' ', MARKER_BYTES);
    text[MARKER_BYTES - 1] = '\n';
    struct dg_buffer out = {(uint8_t *)text, MARKER_BYTES - 1, 0, false};
    dg_json_write(&marker_schema, marker, 0, &out);
}

int sync_marker_begin(const char *folder, const struct sync_marker *marker,
                      struct dg_problem *problem) {
    char text[MARKER_BYTES], path[PATH_MAX];
    format_marker(marker, text);
    if (!paths_join(folder, MARKER_FILE, path, problem) ||
        !paths_write_file(folder, MARKER_FILE, text, sizeof text, problem)) {
        return -1;
    }
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) dg_problem_set(problem, "%s: %s", path, strerror(errno));
    return file;
}

bool sync_marker_update(int file, const struct sync_marker *marker, struct dg_problem *problem) {
    char text[MARKER_BYTES];
    format_marker(marker, text);
    return pwrite(file, text, sizeof text, 0) == MARKER_BYTES ||
           dg_problem_set(problem, MARKER_FILE ": %s", strerror(errno));
}
