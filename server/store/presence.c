#include "server/store/presence.h"

#include "server/base/paths.h"
#include "server/store/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool find(const struct presence_file *file, struct stat *status,
                 struct dg_problem *problem) {
    return stat(file->path, status) == 0 ||
           dg_problem_set(problem, "%s is gone (%s)", file->path, strerror(errno));
}

static bool note(struct presence_file *file, const char *folder, const char *name,
                 struct dg_problem *problem) {
    struct stat status;
    if (!paths_join(folder, name, file->path, problem) || !find(file, &status, problem))
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

bool presence_begin(struct presence *presence, const char *folder, struct dg_problem *problem) {
    if (!note(&presence->database, folder, DATABASE_FILE, problem) ||
        !note(&presence->log, folder, DATABASE_LOG_FILE, problem)) {
        return false;
    }
    presence->database_file = open(presence->database.path, O_RDONLY | O_CLOEXEC);
    if (presence->database_file < 0)
        return dg_problem_set(problem, "%s: %s", presence->database.path, strerror(errno));
    return presence_check(presence, problem);
}

void presence_end(struct presence *presence) {
    if (presence->database_file >= 0) close(presence->database_file);
}

bool presence_glance(const struct presence *presence) {
    struct stat status;
    return fstat(presence->database_file, &status) == 0 && status.st_nlink > 0 &&
           status.st_size >= presence->database_bytes;
}

static bool is_same(const struct presence_file *file, struct stat *status,
                    struct dg_problem *problem) {
    if (!find(file, status, problem)) return false;
    return (status->st_dev == file->device && status->st_ino == file->inode) ||
           dg_problem_set(problem, "%s has been replaced by another file", file->path);
}

bool presence_check(struct presence *presence, struct dg_problem *problem) {
    struct stat status;
    off_t known_bytes = presence->database_bytes;
    if (!is_same(&presence->database, &status, problem)) return false;
    if (status.st_size > known_bytes) presence->database_bytes = status.st_size;
    if (status.st_size < known_bytes) presence->overwritten = true;
    int64_t modified_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    if (atomic_exchange(&presence->modified_ns, modified_ns) != modified_ns &&
        tables_is_backup(presence->database_file)) {
        presence->overwritten = true;
    }
    if (presence->overwritten) {
        return dg_problem_set(problem, "%s has been emptied or overwritten",
                              presence->database.path);
    }
    return is_same(&presence->log, &status, problem);
}
