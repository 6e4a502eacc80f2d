/* Finds a match's events, in the data folder or in a JSON Lines file. What cannot be read ends the
 * command with a message. */
#ifndef DG_CLI_HISTORY_RECORDING_H
#define DG_CLI_HISTORY_RECORDING_H

#include "proto/messages.h"
#include "server/store/chain.h"

#include <stdio.h>

#define RECORDING_DATA_OPTION(target)                                                              \
    { "--data", "DIR", "the server's data folder; its default if left out", .text = (target) }

/* Begins with a `started`. */
struct recording {
    struct chain chain;
    enum dg_dialect dialect;
};

/* `folder` is NULL for the default. */
struct database *recording_open_store(const char *folder);
/* Ends the transaction, or else the command. */
void recording_end_reading(struct database *database);

/* `name` is a file, `-`, a match's id or its first few characters, or `last`. */
void recording_load(const char *name, const char *folder, struct recording *recording);
/* `index` counts from the first event. */
void recording_event(const struct recording *recording, size_t index, struct dg_event *event);

/* A file is this line, then each event and a newline. */
void recording_put_header(FILE *out);
void recording_put_event(const struct recording *recording, size_t index, FILE *out);

#endif
