/* Reads a text file a line at a time, however an editor saved it. */
#ifndef DG_CLI_LINES_H
#define DG_CLI_LINES_H

#include "proto/problem.h"

#include <sys/types.h>

/* Set `descriptor` and `path`, and zero the rest; or use lines_open. */
struct lines {
    int descriptor;
    const char *path;
    long number; /* Of the line last read. */
    size_t length;
    char text[1 << 17]; /* An exported match has lines of up to 64 KiB. */

    int ending; /* The byte that ended the last line, or EOF. */
    ssize_t taken, filled;
    unsigned char block[1 << 16];
};

/* Begins a file, or standard input if `name` is "-". Exits if it cannot be opened. */
void lines_open(struct lines *lines, const char *name);
void lines_close(const struct lines *lines);
/* Puts the next line in `text` as it is, without its LF, CRLF or CR. If it fills `text`, the next
 * call goes on with the same line. False at the end. Exits if the file cannot be read. */
bool lines_read(struct lines *lines);
/* The next line that is not blank, without byte order mark or surrounding white space; or NULL.
 * Exits with status 2 if the file cannot be read, is not UTF-8 or has an overlong line. */
char *lines_next(struct lines *lines);

/* As dg_json_parse, but the problem names only the column. */
struct cJSON *lines_parse_json(const char *text, size_t length, struct dg_problem *problem);

#endif
