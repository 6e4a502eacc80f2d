#include "server/base/key_file.h"

#include "server/base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

bool key_file_read(const char *path, struct dg_key_pair *pair, struct dg_problem *problem) {
    char text[PATHS_SECRET_BYTES];
    if (!paths_read_secret(path, text, problem)) return false;
    bool parsed = dg_key_parse(text, pair->secret);
    sodium_memzero(text, sizeof text);
    if (!parsed) {
        return dg_problem_set(problem,
                              "%s: must hold 64 hexadecimal digits, as `dinger keygen` "
                              "writes them",
                              path);
    }
    dg_key_from_secret(pair, pair->secret);
    return true;
}

/* Clients pin the key, so its name must survive a power cut too. */
static void sync_folder_of(const char *path) {
    int folder = open(dirname(strdupa(path)), O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

bool key_file_write(const char *path, const struct dg_key_pair *pair, struct dg_problem *problem) {
    char line[DG_KEY_TEXT_BYTES];
    dg_key_format(pair->secret, line);
    line[sizeof line - 1] = '\n';
    bool written = paths_place_file(path, line, sizeof line, link, problem);
    sodium_memzero(line, sizeof line);
    if (written) sync_folder_of(path);
    return written;
}

bool key_file_read_or_create(const char *path, struct dg_key_pair *pair,
                             struct dg_problem *problem) {
    if (access(path, F_OK) == 0 || errno != ENOENT) return key_file_read(path, pair, problem);
    dg_key_generate(pair);
    return key_file_write(path, pair, problem);
}
