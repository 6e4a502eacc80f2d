#include "server/store/file_watch.h"

#include "server/store/format.h"
#include "server/store/log_check.h"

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

static bool open_file(const char *path, int *file, struct dg_problem *problem) {
    *file = open(path, O_RDONLY | O_CLOEXEC);
    return *file >= 0 || dg_problem_set(problem, "%s: %s", path, strerror(errno));
}

bool file_watch_begin(struct file_watch *watch, const char *folder, struct dg_problem *problem) {
    char index[PATH_MAX];
    return note(&watch->database, folder, PATHS_DATABASE, problem) &&
           note(&watch->log, folder, PATHS_DATABASE_LOG, problem) &&
           paths_join(folder, PATHS_DATABASE "-shm", index, problem) &&
           open_file(watch->database.path, &watch->database_file, problem) &&
           open_file(watch->log.path, &watch->log_file, problem) &&
           open_file(index, &watch->index_file, problem) && file_watch_check(watch, problem);
}

void file_watch_end(struct file_watch *watch) {
    if (watch->database_file >= 0) close(watch->database_file);
    if (watch->log_file >= 0) close(watch->log_file);
    if (watch->index_file >= 0) close(watch->index_file);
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
    if (!log_check(watch->log_file, watch->index_file, false)) watch->log_damaged = true;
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
    if (watch->log_damaged) {
        return dg_problem_set(problem, "%s has been cut short or overwritten; restart the server",
                              watch->log.path);
    }
    return is_same(&watch->log, &status, problem);
}

bool file_watch_allows_checkpoint(struct file_watch *watch, bool reads_log) {
    if (reads_log && !watch->log_damaged && !log_check(watch->log_file, watch->index_file, true))
        watch->log_damaged = true;
    struct dg_problem problem;
    file_watch_check(watch, &problem);
    return !watch->overwritten && !watch->log_damaged;
}
