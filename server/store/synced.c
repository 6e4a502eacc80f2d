#include "server/store/synced.h"

#include "proto/json.h"
#include "server/base/paths.h"
#include "server/store/tables.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Padded to one length within a disk's sector, so that an update replaces all of it at once. */
enum { NOTE_BYTES = 128 };

static const struct dg_field note_fields[] = {
    {DG_INT(struct synced, syncs, "syncs", 0, DG_INT_MAX)},
    {DG_INT(struct synced, last_finish, "last_finish", 0, DG_INT_MAX)},
    {DG_INT(struct synced, unix_ms, "unix_ms", 0, DG_INT_MAX)},
};
static const struct dg_schema note_schema = {DG_SCHEMA("synced", note_fields)};

static bool is_backup(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool found = tables_is_backup(file);
    close(file);
    return found;
}

bool synced_read(const char *folder, struct synced *synced, struct dg_problem *problem) {
    char note[PATH_MAX], database[PATH_MAX], log[PATH_MAX];
    if (!paths_join(folder, SYNCED_FILE, note, problem) ||
        !paths_join(folder, DATABASE_FILE, database, problem) ||
        !paths_join(folder, DATABASE_LOG_FILE, log, problem) ||
        !paths_check_access(note, R_OK, problem)) {
        return false;
    }
    /* A note that is missing or damaged says nothing against the database. */
    struct dg_problem ignored;
    cJSON *json = dg_json_parse_file(note, &ignored);
    if (!json || !dg_json_read(&note_schema, synced, 0, json, DG_KEYS_LENIENT, &ignored))
        *synced = (struct synced){0};
    cJSON_Delete(json);
    if (!is_backup(database)) return true;
    synced->syncs = 0;
    struct stat status;
    return stat(log, &status) != 0 || status.st_size == 0 ||
           dg_problem_set(problem,
                          "%s is a backup, and the log of another database would damage it; move "
                          "%s and " DATABASE_FILE "-shm away",
                          database, DATABASE_LOG_FILE);
}

bool synced_is_reached(const struct synced *synced, struct database *database,
                       struct dg_problem *loss) {
    int64_t syncs = tables_have_version(database, 2)
                        ? database_number(database, "SELECT syncs FROM node", NULL)
                        : 0;
    if (syncs >= synced->syncs || !database_ok(database)) return true;
    char when[32] = "";
    struct tm utc;
    if (gmtime_r(&(time_t){synced->unix_ms / 1000}, &utc))
        strftime(when, sizeof when, "%F %T", &utc);
    return dg_problem_set(loss,
                          "stored data was lost: the database is behind what was synced at %s UTC "
                          "(it has %" PRId64 " of %" PRId64 " syncs), so " DATABASE_FILE
                          " or its log was damaged, emptied or removed",
                          when, syncs, synced->syncs);
}

static void format_note(const struct synced *synced, char text[NOTE_BYTES]) {
    memset(text, ' ', NOTE_BYTES);
    text[NOTE_BYTES - 1] = '\n';
    struct dg_buffer out = {(uint8_t *)text, NOTE_BYTES - 1, 0, false};
    dg_json_write(&note_schema, synced, 0, &out);
}

int synced_begin(const char *folder, const struct synced *synced, struct dg_problem *problem) {
    char text[NOTE_BYTES], path[PATH_MAX];
    format_note(synced, text);
    if (!paths_join(folder, SYNCED_FILE, path, problem) ||
        !paths_write_file(folder, SYNCED_FILE, text, sizeof text, problem)) {
        return -1;
    }
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) dg_problem_set(problem, "%s: %s", path, strerror(errno));
    return file;
}

bool synced_update(int file, const struct synced *synced, struct dg_problem *problem) {
    char text[NOTE_BYTES];
    format_note(synced, text);
    return pwrite(file, text, sizeof text, 0) == NOTE_BYTES ||
           dg_problem_set(problem, SYNCED_FILE ": %s", strerror(errno));
}
