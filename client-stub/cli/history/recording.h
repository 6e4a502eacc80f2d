/* Finds a match's events, in the data folder or in a JSON Lines file. What cannot be read ends the
 * command with a message. */
#ifndef DG_CLI_HISTORY_RECORDING_H
#define DG_CLI_HISTORY_RECORDING_H

#include "proto/messages.h"
#include "server/store/reader.h"

#include <limits.h>
#include <stdio.h>

#define RECORDING_DATA_OPTION(target)                                                              \
    {"--data", "DIR", "the server's data folder; its default if left out", .text = (target)}

/* Begins with a `started`. A stored match is read one event at a time, whatever its length. */
struct recording {
    struct event_cursor cursor; /* Of a stored match; for a file, its `database` is NULL. */
    int64_t last_event, read_event;
    struct event_list lines; /* Of a file. */
    size_t lines_read;
};

/* `folder` is NULL for the default. */
void recording_find_folder(const char *folder, char found[PATH_MAX]);
struct database *recording_open_store(const char *folder);
/* Ends the transaction. If any read in it failed, the command exits with a message. */
void recording_end_reading(struct database *database);

/* `name` is a file, `-`, a match's id or its first few characters, or `last`. */
void recording_load(const char *name, const char *folder, struct recording *recording);
/* False after the last. No read of the store stays open between calls. */
bool recording_next(struct recording *recording, struct dg_event *event);

/* A file is a header line, and then a line for each event. */
void recording_put_header(FILE *out);

#endif
