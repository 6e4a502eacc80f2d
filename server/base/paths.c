#include "server/base/paths.h"

#include "proto/json.h"
#include "proto/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool paths_join(const char *folder, const char *name, char path[PATH_MAX],
                struct dg_problem *problem) {
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ||
           dg_problem_set(problem, "the path is too long: %s", folder);
}

bool paths_default_folder(char folder[PATH_MAX], struct dg_problem *problem) {
    /* The XDG specification says to ignore a relative path. */
    const char *state = getenv("XDG_STATE_HOME");
    if (state && state[0] == '/') return paths_join(state, "dinger", folder, problem);
    const char *home = getenv("HOME");
    if (!home || !home[0]) {
        const struct passwd *user = getpwuid(getuid());
        if (!user) return dg_problem_set(problem, "HOME is not set; name a folder with --data");
        home = user->pw_dir;
    }
    return paths_join(home, ".local/state/dinger", folder, problem);
}

static bool has_server(const char *folder) {
    struct server_info info;
    struct dg_problem ignored;
    return paths_read_server_info(folder, &info, &ignored);
}

bool paths_find_folder(const char *given, char folder[PATH_MAX], struct dg_problem *problem) {
    if (!given || !given[0]) given = getenv("DINGER_DATA");
    if (given && given[0]) {
        dg_text_copy(folder, PATH_MAX, given);
        return true;
    }
    if (!paths_default_folder(folder, problem)) return false;
    bool only_service_exists = access(folder, F_OK) != 0 && access(PATHS_SERVICE_FOLDER, F_OK) == 0;
    if (only_service_exists || (!has_server(folder) && has_server(PATHS_SERVICE_FOLDER)))
        dg_text_copy(folder, PATH_MAX, PATHS_SERVICE_FOLDER);
    return true;
}

enum { USER_BYTES = 64 };

static void name_user(uid_t id, char name[USER_BYTES]) {
    const struct passwd *user = getpwuid(id);
    if (user) {
        dg_text_copy(name, USER_BYTES, user->pw_name);
    } else {
        snprintf(name, USER_BYTES, "%u", id);
    }
}

bool paths_check_access(const char *path, int mode, struct dg_problem *problem) {
    if (access(path, mode) == 0 || errno != EACCES) return true;
    struct stat status;
    if (stat(path, &status) != 0 || status.st_uid == getuid())
        return dg_problem_set(problem, "%s: %s", path, strerror(EACCES));
    char owner[USER_BYTES], user[USER_BYTES];
    name_user(status.st_uid, owner);
    name_user(getuid(), user);
    return dg_problem_set(problem, "%s: %s: its owner is user %s, and this program runs as user %s",
                          path, strerror(EACCES), owner, user);
}

bool paths_fail(const char *path, const char *action, struct dg_problem *problem) {
    dg_problem_set(problem, "cannot %s: %s", action, strerror(errno));
    return dg_problem_in_source(problem, path);
}

bool paths_make_parents(char *path, struct dg_problem *problem) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool made = mkdir(path, S_IRWXU) == 0 || errno == EEXIST ||
                    paths_fail(path, "make the data folder", problem);
        *slash = '/';
        if (!made) return false;
    }
    return true;
}

int paths_lock_folder(const char *folder, struct dg_problem *problem) {
    char inside[PATH_MAX];
    if (!paths_join(folder, "", inside, problem) || !paths_make_parents(inside, problem) ||
        !paths_check_access(folder, R_OK | W_OK, problem))
        return -1;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        paths_fail(folder, "open the data folder", problem);
        return -1;
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
    if (errno == EWOULDBLOCK) {
        dg_problem_set(problem,
                       "another server is using this data folder; give each its own --data");
        dg_problem_in_source(problem, folder);
    } else {
        paths_fail(folder, "lock the data folder", problem);
    }
    close(descriptor);
    return -1;
}

static bool write_and_sync(int descriptor, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, length - done);
        if (written < 0) return false;
        done += (size_t)written;
    }
    return fsync(descriptor) == 0;
}

bool paths_place_file(const char *path, const void *bytes, size_t length,
                      int (*place)(const char *draft, const char *path),
                      struct dg_problem *problem) {
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0) return dg_problem_set(problem, "%s: %s", path, strerror(errno));
    bool written = write_and_sync(descriptor, bytes, length) && place(draft, path) == 0;
    if (!written) dg_problem_set(problem, "%s: %s", path, strerror(errno));
    close(descriptor);
    unlink(draft);
    return written;
}

bool paths_write_file(const char *folder, const char *name, const void *bytes, size_t length,
                      struct dg_problem *problem) {
    char path[PATH_MAX];
    return paths_join(folder, name, path, problem) &&
           paths_place_file(path, bytes, length, rename, problem);
}

bool paths_take_secret(const char *text, size_t length, char secret[PATHS_SECRET_BYTES],
                       struct dg_problem *problem) {
    if (length >= PATHS_SECRET_BYTES)
        return dg_problem_set(problem, "is longer than %d bytes", PATHS_SECRET_BYTES - 1);
    size_t start = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0, end = length;
    while (start < end && isspace((unsigned char)text[start])) start++;
    while (start < end && isspace((unsigned char)text[end - 1])) end--;
    if (start == end || !dg_text_is_printable(text + start, end - start))
        return dg_problem_set(problem, "must hold one line of UTF-8 text");
    memcpy(secret, text + start, end - start);
    secret[end - start] = '\0';
    return true;
}

bool paths_read_secret(const char *path, char secret[PATHS_SECRET_BYTES],
                       struct dg_problem *problem) {
    if (!paths_check_access(path, R_OK, problem)) return false;
    FILE *file = fopen(path, "re");
    if (!file) return dg_problem_set(problem, "%s: %s", path, strerror(errno));
    char text[PATHS_SECRET_BYTES];
    size_t length = fread(text, 1, sizeof text, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure) return dg_problem_set(problem, "%s: %s", path, strerror(failure));
    return paths_take_secret(text, length, secret, problem) || dg_problem_in_source(problem, path);
}

static const struct dg_field info_fields[] = {
    {DG_INT(struct server_info, pid, "pid", 1, INT32_MAX)},
    {DG_TEXT(struct server_info, game, "game")},
    {DG_TEXT(struct server_info, web, "web")},
    {DG_TEXT(struct server_info, admin, "admin")},
    {DG_TEXT(struct server_info, key, "key")},
};
static const struct dg_schema info_schema = {DG_SCHEMA("server", info_fields)};

bool paths_write_server_info(const char *folder, const struct server_info *info,
                             struct dg_problem *problem) {
    char text[2 * sizeof *info];
    struct dg_buffer out = DG_BUFFER_ON(text);
    dg_json_write(&info_schema, info, 0, &out);
    dg_put_byte(&out, '\n');
    return paths_write_file(folder, PATHS_SERVER_INFO, text, out.length, problem);
}

bool paths_read_server_info(const char *folder, struct server_info *info,
                            struct dg_problem *problem) {
    char path[PATH_MAX];
    if (!paths_join(folder, PATHS_SERVER_INFO, path, problem)) return false;
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return dg_problem_set(problem, "no server is running on %s", folder);
    if (!dg_json_read_file(&info_schema, info, path, DG_KEYS_LENIENT, problem)) return false;
    if (kill(info->pid, 0) != 0 && errno == ESRCH)
        return dg_problem_set(problem, "the server on %s is no longer running", folder);
    return true;
}

void paths_remove_server_info(const char *folder) {
    char path[PATH_MAX];
    struct dg_problem ignored;
    if (paths_join(folder, PATHS_SERVER_INFO, path, &ignored)) unlink(path);
}
