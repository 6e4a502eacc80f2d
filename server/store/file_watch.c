#include "server/store/file_watch.h"

#include "server/store/format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool find(const struct watched_file *file, struct stat *status, struct dg_problem *problem) {
    return stat(file->path, status) == 0 ||
           dg_problem_set(problem, "%s is gone (%s)", file->path, strerror(errno));
}

static bool note(struct watched_file *file, const char *folder, const char *name,
                 struct dg_problem *problem) {
    struct stat status;
    if (!paths_join(folder, name, file->path, problem) || !find(file, &status, problem))
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

bool file_watch_begin(struct file_watch *watch, const char *folder, struct dg_problem *problem) {
    if (!note(&watch->database, folder, PATHS_DATABASE, problem) ||
        !note(&watch->log, folder, PATHS_DATABASE_LOG, problem)) {
        return false;
    }
    watch->database_file = open(watch->database.path, O_RDONLY | O_CLOEXEC);
    if (watch->database_file < 0)
        return dg_problem_set(problem, "%s: %s", watch->database.path, strerror(errno));
    return file_watch_check(watch, problem);
}

void file_watch_end(struct file_watch *watch) {
    if (watch->database_file >= 0) close(watch->database_file);
}

bool file_watch_check_quickly(const struct file_watch *watch) {
    struct stat status;
    return fstat(watch->database_file, &status) == 0 && status.st_nlink > 0 &&
           status.st_size >= watch->database_bytes;
}

static bool is_same(const struct watched_file *file, struct stat *status,
                    struct dg_problem *problem) {
    if (!find(file, status, problem)) return false;
    return (status->st_dev == file->device && status->st_ino == file->inode) ||
           dg_problem_set(problem, "%s has been replaced by another file", file->path);
}

bool file_watch_check(struct file_watch *watch, struct dg_problem *problem) {
    struct stat status;
    off_t known_bytes = watch->database_bytes;
    if (!is_same(&watch->database, &status, problem)) return false;
    if (status.st_size > known_bytes) watch->database_bytes = status.st_size;
    if (status.st_size < known_bytes) watch->overwritten = true;
    int64_t modified_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    if (atomic_exchange(&watch->modified_ns, modified_ns) != modified_ns &&
        format_is_backup(watch->database_file)) {
        watch->overwritten = true;
    }
    if (watch->overwritten) {
        return dg_problem_set(problem, "%s has been emptied or overwritten", watch->database.path);
    }
    return is_same(&watch->log, &status, problem);
}
