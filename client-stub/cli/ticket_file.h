/* A ticket that another program keeps fresh, so that a long session's matches stay ranked. */
#ifndef DG_CLI_TICKET_FILE_H
#define DG_CLI_TICKET_FILE_H

#include "dinger/client.h"

/* More than any ticket, so that the library refuses an overlong one and none is cut short. */
enum { TICKET_FILE_BYTES = 1024 };

/* Zero it, and let the option set `path`. With no path, the functions do nothing. */
struct ticket_file {
    const char *path;
    char ticket[TICKET_FILE_BYTES];
    int64_t next_read_ms;
};

/* clang-format off */
#define TICKET_FILE_OPTION(file) \
    {"--ticket-file", "FILE", "holds the ticket, and is read again as it changes", \
     .text = &(file).path}
/* clang-format on */

/* Sets the options' ticket, which then points into `file`. Exits if it cannot be read. */
void ticket_file_open(struct ticket_file *file, struct dg_client_options *options);
/* Call it often. Gives the client the file's ticket if that has changed. */
void ticket_file_refresh(struct ticket_file *file, struct dg_client *client, int64_t now_ms);

#endif
