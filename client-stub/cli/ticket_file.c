#include "client-stub/cli/ticket_file.h"

#include "client-stub/cli/terminal.h"
#include "proto/text.h"

#include <errno.h>
#include <string.h>

enum { READ_PERIOD_MS = 1000 };

/* Takes the file's first word. Returns NULL, or why it could not. */
static const char *read_ticket(const char *path, char ticket[TICKET_FILE_BYTES]) {
    FILE *file = fopen(path, "re");
    if (!file) return strerror(errno);
    bool has_word = fscanf(file, "%1023s", ticket) == 1;
    fclose(file);
    return has_word ? NULL : "holds no ticket";
}

void ticket_file_open(struct ticket_file *file, struct dg_client_options *options) {
    if (!file->path) return;
    const char *failure = read_ticket(file->path, file->ticket);
    if (failure) terminal_exit(EXIT_USAGE, "%s: %s", file->path, failure);
    options->ticket = file->ticket;
}

void ticket_file_refresh(struct ticket_file *file, struct dg_client *client, int64_t now_ms) {
    if (!file->path || now_ms < file->next_read_ms) return;
    file->next_read_ms = now_ms + READ_PERIOD_MS;
    char ticket[TICKET_FILE_BYTES];
    /* The file may be missing or empty while it is being replaced. */
    if (read_ticket(file->path, ticket) || !strcmp(ticket, file->ticket)) return;
    DG_TEXT_COPY(file->ticket, ticket);
    if (dg_client_set_ticket(client, ticket) != DG_OK)
        terminal_fail(0, "%s: %s", file->path, dg_client_problem(client));
}
