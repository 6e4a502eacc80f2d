/* A temporary folder for one test. Both calls abort if they fail. */
#ifndef DG_TESTS_SCRATCH_H
#define DG_TESTS_SCRATCH_H

enum { SCRATCH_PATH_BYTES = 512 };

void scratch_create(char path[SCRATCH_PATH_BYTES]);
/* With all that it holds. */
void scratch_remove(const char *path);

#endif
