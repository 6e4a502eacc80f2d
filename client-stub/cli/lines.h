/* Reads a text file a line at a time, however an editor saved it. */
#ifndef DG_CLI_LINES_H
#define DG_CLI_LINES_H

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

#endif
