/* The data folder and its small files, by which commands find a server on the same machine. */
#ifndef DG_SERVER_PATHS_H
#define DG_SERVER_PATHS_H

#include "proto/key.h"
#include "proto/problem.h"

#include <limits.h>

#define PATHS_SERVICE_FOLDER "/var/lib/dinger"
#define PATHS_ADMIN_TOKEN "admin.token"
#define PATHS_BANS "bans.json"
#define PATHS_CARD "server.json"
#define PATHS_KEY "server.key"

enum { PATHS_ADDRESS_BYTES = 64, PATHS_SECRET_BYTES = 513 };

/* `dinger` under $XDG_STATE_HOME, or else under ~/.local/state. */
bool paths_default_folder(char folder[PATH_MAX], struct dg_problem *problem);
/* For a command: `given` unless it is NULL or empty, then $DINGER_DATA, then the default folder;
 * but the system service's if a server runs only there, or only that folder exists. */
bool paths_find_folder(const char *given, char folder[PATH_MAX], struct dg_problem *problem);
bool paths_join(const char *folder, const char *name, char path[PATH_MAX],
                struct dg_problem *problem);

/* `mode` is as for access(2). Fails only if the file is there and this user may not use it, and
 * names its owner if that is another. */
bool paths_check_access(const char *path, int mode, struct dg_problem *problem);

/* Replaces a file, whole or not at all, with one that only its owner can read. */
bool paths_write_file(const char *folder, const char *name, const void *bytes, size_t length,
                      struct dg_problem *problem);
/* One line of text, without the byte order mark or white space that an editor may add. The
 * problem never quotes it. */
bool paths_take_secret(const char *text, size_t length, char secret[PATHS_SECRET_BYTES],
                       struct dg_problem *problem);
bool paths_read_secret(const char *path, char secret[PATHS_SECRET_BYTES],
                       struct dg_problem *problem);

/* What a running server says of itself. Addresses are HOST:PORT, as dialled from this machine. */
struct paths_card {
    int32_t pid;
    char game[PATHS_ADDRESS_BYTES], web[PATHS_ADDRESS_BYTES], admin[PATHS_ADDRESS_BYTES];
    char key[DG_KEY_TEXT_BYTES];
};

bool paths_write_card(const char *folder, const struct paths_card *card,
                      struct dg_problem *problem);
/* Fails if the server that wrote it is gone, since its ports may now be another program's. */
bool paths_read_card(const char *folder, struct paths_card *card, struct dg_problem *problem);
void paths_remove_card(const char *folder);

#endif
