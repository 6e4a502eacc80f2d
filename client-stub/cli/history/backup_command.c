/* `dinger backup`: a consistent copy of a running server's database. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/history/recording.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int backup_command(int argc, char **argv) {
    const char *path = NULL, *folder = NULL;
    const struct option_spec options[] = {
        {"FILE", NULL, "the copy to make; it must not exist", .text = &path, .required = true},
        RECORDING_DATA_OPTION(&folder),
        {0},
    };
    const char *about =
        "Copies the database as it is at one moment; the server may be running. To\n"
        "restore it, stop the server, move " PATHS_DATABASE "* away, and put the copy\n"
        "there as " PATHS_DATABASE ", with the folder's owner.";
    options_parse("backup FILE [options]", about, options, argc, argv);

    struct database *database = recording_open_store(folder);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0) terminal_exit(EXIT_USAGE, "%s: %s", path, strerror(errno));
    struct dg_problem problem;
    bool copied = reader_back_up(database, path, &problem) &&
                  (fsync(file) == 0 || dg_problem_set(&problem, "%s", strerror(errno)));
    reader_close(database);
    close(file);
    if (copied) return EXIT_SUCCESS;
    unlink(path);
    return terminal_fail(EXIT_FAILURE, "%s: %s", path, problem.text);
}
