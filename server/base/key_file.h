/* Files that hold a server's secret key, as text. */
#ifndef DG_SERVER_KEY_FILE_H
#define DG_SERVER_KEY_FILE_H

#include "proto/key.h"
#include "proto/problem.h"

/* Each problem names the path, and never quotes the file. */
bool key_file_read(const char *path, struct dg_key_pair *pair, struct dg_problem *problem);
/* Makes a new file that only its owner can read, and syncs it. Never replaces one. */
bool key_file_write(const char *path, const struct dg_key_pair *pair, struct dg_problem *problem);
/* Reads the file; if there is none, generates a key and writes it there. */
bool key_file_read_or_create(const char *path, struct dg_key_pair *pair,
                             struct dg_problem *problem);

#endif
