#include "server/store/tables.h"

#include "server/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x44696e67 }; /* "Ding" */

static const char TABLES[] =
    /* One row. `probe` is scratch space, for testing the disk. */
    "CREATE TABLE node (epoch INTEGER NOT NULL, prefix TEXT NOT NULL,"
    "  last_closed_room INTEGER NOT NULL, probe BLOB);"
    "INSERT INTO node VALUES (0, '', 0, NULL);"

    /* All rooms' events in the order of their commits. `previous` is the id of the same room's
     * event before, or 0; an index by room would double the pages that a commit writes. */
    "CREATE TABLE events (id INTEGER PRIMARY KEY, room INTEGER NOT NULL,"
    "  previous INTEGER NOT NULL, seq INTEGER NOT NULL, at_ms INTEGER NOT NULL,"
    "  epoch INTEGER NOT NULL, bytes BLOB NOT NULL);"

    /* Live rooms. journal.c says when `last_event` may lag. */
    "CREATE TABLE rooms (id INTEGER PRIMARY KEY, last_event INTEGER NOT NULL,"
    "  record_seq INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE TABLE accounts (room INTEGER, player INTEGER, account TEXT NOT NULL,"
    "  PRIMARY KEY (room, player)) WITHOUT ROWID;"

    /* The columns from `finish` on are NULL until the match ends. */
    "CREATE TABLE matches (first_event INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "  room INTEGER NOT NULL, started_ms INTEGER NOT NULL, game TEXT NOT NULL, park TEXT NOT NULL,"
    "  rules BLOB NOT NULL, public INTEGER NOT NULL, ranked INTEGER NOT NULL,"
    "  load INTEGER NOT NULL, client_judged INTEGER NOT NULL, finish INTEGER, last_event INTEGER,"
    "  ended_ms INTEGER, reason TEXT, team_score INTEGER, turns INTEGER);"
    "CREATE INDEX matches_running ON matches (room) WHERE finish IS NULL;"
    "CREATE INDEX matches_by_age ON matches (load, ended_ms) WHERE ended_ms IS NOT NULL;"
    "CREATE INDEX matches_finished ON matches (finish) WHERE finish > 0 AND NOT load;"
    "CREATE INDEX matches_public ON matches (finish) WHERE finish > 0 AND public;"
    "CREATE INDEX teams_by_game ON matches (game, team_score DESC, ended_ms)"
    "  WHERE ranked AND turns > 0;"
    "CREATE INDEX teams_by_park ON matches (game, park, team_score DESC, ended_ms)"
    "  WHERE ranked AND turns > 0;"

    /* Everyone who took part in a finished match; `match` is its `first_event`. */
    "CREATE TABLE players (match INTEGER, player INTEGER, name TEXT NOT NULL, data TEXT NOT NULL,"
    "  account TEXT, score INTEGER NOT NULL, turns INTEGER NOT NULL, successes INTEGER NOT NULL,"
    "  longest_ft REAL NOT NULL, left_early INTEGER NOT NULL,"
    "  PRIMARY KEY (match, player)) WITHOUT ROWID;"
    /* Each player's longest success in a ranked match. */
    "CREATE TABLE longest (match INTEGER, player INTEGER, game TEXT NOT NULL, park TEXT NOT NULL,"
    "  ended_ms INTEGER NOT NULL, distance_ft REAL NOT NULL, turn INTEGER NOT NULL,"
    "  PRIMARY KEY (match, player)) WITHOUT ROWID;"
    "CREATE INDEX longest_by_game ON longest (game, distance_ft DESC, ended_ms);"
    "CREATE INDEX longest_by_park ON longest (game, park, distance_ft DESC, ended_ms);"

    /* Runs of events that await deletion, each named by its last. */
    "CREATE TABLE litter (due_ms INTEGER, event INTEGER,"
    "  PRIMARY KEY (due_ms, event)) WITHOUT ROWID;";

static bool refuse(const char *path, const char *action, struct dg_problem *problem) {
    dg_problem_set(problem, "cannot %s: %s", action, strerror(errno));
    return dg_problem_in_source(problem, path);
}

static bool make_folders(const char *folder, struct dg_problem *problem) {
    char path[PATH_MAX];
    if (!paths_join(folder, "", path, problem)) return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST) {
            return refuse(path, "make the data folder", problem);
        }
        *slash = '/';
    }
    return true;
}

int tables_lock_folder(const char *folder, struct dg_problem *problem) {
    if (!make_folders(folder, problem)) return -1;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        refuse(folder, "open the data folder", problem);
        return -1;
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
    if (errno == EWOULDBLOCK) {
        dg_problem_set(problem,
                       "another server is using this data folder; give each its own --data");
        dg_problem_in_source(problem, folder);
    } else {
        refuse(folder, "lock the data folder", problem);
    }
    close(descriptor);
    return -1;
}

/* SQLite gives a new log the database's mode, but a restored copy may have come with any. */
static bool make_private(const char *path, struct dg_problem *problem) {
    /* Only a new file is opened here, since closing any descriptor drops SQLite's locks. */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 && errno != EEXIST) return refuse(path, "make the database", problem);
    if (file >= 0) close(file);
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char name[PATH_MAX + 8];
        snprintf(name, sizeof name, "%s%s", path, suffixes[i]);
        struct stat status;
        if (stat(name, &status) != 0 || !(status.st_mode & (S_IRWXG | S_IRWXO))) continue;
        if (chmod(name, status.st_mode & S_IRWXU) != 0) {
            return refuse(name, "make it private", problem);
        }
    }
    return true;
}

static void check_format(struct database *database) {
    struct dg_problem problem;
    int64_t version = database_number(database, "PRAGMA user_version", NULL);
    if (database_number(database, "PRAGMA application_id", NULL) != APPLICATION_ID) {
        dg_problem_set(&problem, "not a Dinger database");
        database_fail(database, &problem);
    } else if (version > TABLES_VERSION) {
        dg_problem_set(&problem,
                       "schema version %" PRId64 " is newer than this release reads (%d); upgrade "
                       "Dinger",
                       version, TABLES_VERSION);
        database_fail(database, &problem);
    }
}

static void create_tables(struct database *database) {
    char *script = sqlite3_mprintf("PRAGMA page_size = %d; PRAGMA journal_mode = WAL; BEGIN; %s"
                                   "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                                   TABLES_PAGE_BYTES, TABLES, APPLICATION_ID, TABLES_VERSION);
    database_script(database, script);
    sqlite3_free(script);
}

static struct database *open_checked(const char *path, bool writable, struct dg_problem *problem) {
    struct database *database = database_open(path, writable, problem);
    if (database) {
        if (writable &&
            database_number(database, "SELECT count(*) FROM sqlite_schema", NULL) == 0) {
            create_tables(database);
        }
        check_format(database);
        /* A backup comes out of WAL mode. */
        if (writable) database_script(database, "PRAGMA journal_mode = WAL");
        if (database_end(database, problem)) return database;
    }
    database_close(database);
    dg_problem_in_source(problem, path);
    return NULL;
}

struct database *tables_open_writer(const char *folder, struct dg_problem *problem) {
    char path[PATH_MAX];
    if (!paths_join(folder, DATABASE_FILE, path, problem)) return NULL;
    return make_private(path, problem) ? open_checked(path, true, problem) : NULL;
}

struct database *tables_open_reader(const char *folder, struct dg_problem *problem) {
    char path[PATH_MAX];
    if (!paths_join(folder, DATABASE_FILE, path, problem)) return NULL;
    return open_checked(path, false, problem);
}
