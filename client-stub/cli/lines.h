/* Reads a text file a line at a time, however an editor saved it. */
#ifndef DG_CLI_LINES_H
#define DG_CLI_LINES_H

#include "proto/problem.h"

#include <stdio.h>

/* Set `file` and `path`, and zero the rest. */
struct lines {
    FILE *file;
    const char *path;
    long number;        /* Of the line last returned. */
    char text[1 << 17]; /* An exported match has lines of up to 64 KiB. */
};

/* The next line that is not blank, without byte order mark or surrounding white space; or NULL.
 * Exits with status 2 if the file cannot be read, is not UTF-8 or has an overlong line. */
char *lines_next(struct lines *lines);

/* As dg_json_parse, but the problem names only the column. */
struct cJSON *lines_parse_json(const char *text, size_t length, struct dg_problem *problem);

#endif
