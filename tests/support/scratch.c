/* A temporary folder for one test. */
#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static void give_up(const char *path) {
    perror(path);
    abort();
}

void scratch_create(char path[SCRATCH_PATH_BYTES]) {
    const char *parent = getenv("TMPDIR");
    snprintf(path, SCRATCH_PATH_BYTES, "%s/dinger-test-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(path)) give_up(path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void scratch_remove(const char *path) {
    if (nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0) give_up(path);
}
