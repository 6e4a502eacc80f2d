/* The data folder and its small files, by which commands find a server on the same machine. */
#ifndef DG_SERVER_PATHS_H
#define DG_SERVER_PATHS_H

#include "proto/key.h"
#include "proto/problem.h"

#include <limits.h>

#define PATHS_SERVICE_FOLDER "/var/lib/dinger"
#define PATHS_ADMIN_TOKEN "admin.token"
#define PATHS_BANS "bans.json"
#define PATHS_DATABASE "dinger.db"
#define PATHS_DATABASE_LOG PATHS_DATABASE "-wal"
#define PATHS_KEY "server.key"
#define PATHS_SERVER_INFO "server.json"

enum { PATHS_ADDRESS_BYTES = 64, PATHS_SECRET_BYTES = 513 };

/* `dinger` under $XDG_STATE_HOME, or else under ~/.local/state. */
bool paths_default_folder(char folder[PATH_MAX], struct dg_problem *problem);
/* The folder that a command should use: `given` unless it is NULL or empty, then $DINGER_DATA, then
 * the default folder. The system service's folder takes the default's place if it is the only one
 * of the two that exists, or the only one with a running server. */
bool paths_find_folder(const char *given, char folder[PATH_MAX], struct dg_problem *problem);
bool paths_join(const char *folder, const char *name, char path[PATH_MAX],
                struct dg_problem *problem);

/* `mode` is as for access(2). Fails only if the file exists and this user may not use it. If
 * another user owns the file, the problem names that user. */
bool paths_check_access(const char *path, int mode, struct dg_problem *problem);

/* Sets the problem to "PATH: cannot ACTION: " and the text of errno. Returns false. */
bool paths_fail(const char *path, const char *action, struct dg_problem *problem);
/* Makes the folders above a file. `path` is changed only during the call. */
bool paths_make_parents(char *path, struct dg_problem *problem);
/* Makes the folder if need be, and locks it until the caller closes the descriptor that is
 * returned. Returns -1 on failure. */
int paths_lock_folder(const char *folder, struct dg_problem *problem);

/* Writes a file that only its owner can read, whole or not at all. `place` is rename, which
 * replaces any file of that name, or link, which never does. */
bool paths_place_file(const char *path, const void *bytes, size_t length,
                      int (*place)(const char *draft, const char *path),
                      struct dg_problem *problem);
/* The same with rename. */
bool paths_write_file(const char *folder, const char *name, const void *bytes, size_t length,
                      struct dg_problem *problem);
/* Both accept one line of text, and drop any byte order mark or white space that an editor added.
 * The problem never quotes the secret. */
bool paths_take_secret(const char *text, size_t length, char secret[PATHS_SECRET_BYTES],
                       struct dg_problem *problem);
bool paths_read_secret(const char *path, char secret[PATHS_SECRET_BYTES],
                       struct dg_problem *problem);

/* What a running server says of itself. Addresses are HOST:PORT, as dialled from this machine. */
struct server_info {
    int32_t pid;
    char game[PATHS_ADDRESS_BYTES], web[PATHS_ADDRESS_BYTES], admin[PATHS_ADDRESS_BYTES];
    char key[DG_KEY_TEXT_BYTES];
};

bool paths_write_server_info(const char *folder, const struct server_info *info,
                             struct dg_problem *problem);
/* Fails if the server that wrote it is gone, since its ports may now be another program's. */
bool paths_read_server_info(const char *folder, struct server_info *info,
                            struct dg_problem *problem);
void paths_remove_server_info(const char *folder);

#endif
