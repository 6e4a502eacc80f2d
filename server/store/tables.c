#include "server/store/tables.h"

#include "server/base/accounts.h"
#include "server/store/board_rows.h"
#include "server/store/match_stats.h"
#include "server/store/page_wipe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char FORMAT_1[] =
    /* One row. `probe` is scratch space, for testing the disk. */
    "CREATE TABLE node (epoch INTEGER NOT NULL, prefix TEXT NOT NULL,"
    "  last_closed_room INTEGER NOT NULL, probe BLOB);"
    "INSERT INTO node VALUES (0, '', 0, NULL);"

    /* All rooms' events in the order of their commits. `previous` is the id of the same room's
     * event before, or 0; an index by room would double the pages that a commit writes. */
    "CREATE TABLE events (id INTEGER PRIMARY KEY, room INTEGER NOT NULL,"
    "  previous INTEGER NOT NULL, seq INTEGER NOT NULL, at_ms INTEGER NOT NULL,"
    "  epoch INTEGER NOT NULL, bytes BLOB NOT NULL);"

    /* Live rooms, with their snapshots in `record`. commit_log.c says when `last_event` may lag. */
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

    /* Pending deletes: runs of events that await deletion, each given by the id of its last. */
    "CREATE TABLE litter (due_ms INTEGER, event INTEGER,"
    "  PRIMARY KEY (due_ms, event)) WITHOUT ROWID;";

static const char FORMAT_2[] =
    /* `epoch` is drawn at random, so the backend's cursor has a count of its own; in format 1 each
     * epoch had a billion finishes. `syncs` is compared with the file that sync_marker.h describes.
     * `running_ms` is the clock that retention.h describes. */
    "ALTER TABLE node ADD last_finish INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE node ADD syncs INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE node ADD running_ms INTEGER;"
    "UPDATE node SET last_finish = (epoch + 1) * 1000000000;"

    /* event_rows.h says what these cover. Rows that format 1 wrote have none. */
    "ALTER TABLE events ADD checksum INTEGER;"
    "ALTER TABLE rooms ADD checksum INTEGER;"
    /* The newest event on a damaged page for which a start has set rooms aside. */
    "ALTER TABLE node ADD unreadable_event INTEGER NOT NULL DEFAULT 0;"

    /* How far the wall clock was ahead of the running clock when the match ended. */
    "ALTER TABLE matches ADD wall_lead_ms INTEGER NOT NULL DEFAULT 0;"
    "DROP INDEX matches_by_age;"
    "CREATE INDEX matches_by_age ON matches (load, ended_ms - wall_lead_ms)"
    "  WHERE ended_ms IS NOT NULL;"

    /* `unranked` is NULL for a match that began in format 1, which kept no reason. */
    "ALTER TABLE matches ADD room_data TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE matches ADD unranked TEXT;"
    "ALTER TABLE players ADD namesake INTEGER NOT NULL DEFAULT 0;"

    /* match_records.h describes these two. `node` is NULL for this node's own matches. */
    "ALTER TABLE matches ADD node TEXT;"
    "ALTER TABLE matches ADD placed INTEGER NOT NULL DEFAULT 0;"

    /* board_rows.c makes the boards' own tables. `board` is empty for the main one, and `perfects`
     * is NULL for a match that ended in format 1. unrank_records.h describes `unrankings`. */
    "ALTER TABLE matches ADD board TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE players ADD perfects INTEGER;"
    "ALTER TABLE players ADD erased INTEGER NOT NULL DEFAULT 0;"
    "DROP INDEX teams_by_game; DROP INDEX teams_by_park;"
    "DROP INDEX longest_by_game; DROP INDEX longest_by_park;"
    "CREATE INDEX parks_by_board ON matches (board, game, park) WHERE ranked AND turns > 0;"
    "CREATE TABLE unrankings (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE);"

    /* outbox.h describes these. `clustered` is whether the last run was a node of a cluster. */
    "ALTER TABLE node ADD clustered INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE outbox (number INTEGER PRIMARY KEY, stream INTEGER NOT NULL,"
    "  kind INTEGER NOT NULL, id TEXT NOT NULL, UNIQUE (kind, id));"
    "CREATE INDEX outbox_by_stream ON outbox (stream);"
    "CREATE TABLE streams (stream INTEGER PRIMARY KEY, generation INTEGER NOT NULL,"
    "  sequence INTEGER NOT NULL, stamp_ns INTEGER NOT NULL, current_ms INTEGER NOT NULL,"
    "  kinds INTEGER NOT NULL, gap INTEGER NOT NULL, id_stamp INTEGER NOT NULL);"

    /* ban_records.h describes these. */
    "CREATE TABLE bans (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "  address TEXT NOT NULL, reason TEXT NOT NULL, since_s INTEGER NOT NULL,"
    "  version INTEGER NOT NULL, lifted INTEGER NOT NULL);"

    /* account_ban_records.h describes these. `id` is the account's digest. */
    "CREATE TABLE account_bans (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "  account TEXT NOT NULL, reason TEXT NOT NULL, since_s INTEGER NOT NULL,"
    "  until_s INTEGER NOT NULL, version INTEGER NOT NULL, lifted INTEGER NOT NULL,"
    "  holds INTEGER NOT NULL);"
    "CREATE INDEX account_bans_in_order ON account_bans (version, id) WHERE holds;"
    "CREATE INDEX account_bans_by_end ON account_bans (until_s) WHERE holds AND until_s;"

    /* appearances.h describes these. */
    "ALTER TABLE accounts ADD key INTEGER;"
    "ALTER TABLE accounts ADD since_ms INTEGER NOT NULL DEFAULT 0;"
    "UPDATE accounts SET key = account_key(account);"
    "CREATE INDEX accounts_by_key ON accounts (key);"
    "CREATE TABLE appearances (match INTEGER, player INTEGER, key INTEGER,"
    "  since_ms INTEGER NOT NULL, PRIMARY KEY (match, player)) WITHOUT ROWID;"
    "INSERT INTO appearances SELECT match, player, account_key(account), 0 FROM players"
    "  WHERE account NOTNULL;"
    "CREATE INDEX appearances_by_key ON appearances (key, since_ms) WHERE key NOTNULL;"

    /* erasure.h describes the first two, and outbox.h the third. */
    "CREATE TABLE erasures (number INTEGER PRIMARY KEY, id TEXT NOT NULL,"
    "  key INTEGER NOT NULL UNIQUE, at_ms INTEGER NOT NULL, stage INTEGER NOT NULL,"
    "  litter_ms INTEGER NOT NULL);"
    "CREATE INDEX erasures_pending ON erasures (stage) WHERE stage > 0;"
    "CREATE TABLE erasing_runs (event INTEGER, player INTEGER, room INTEGER NOT NULL,"
    "  PRIMARY KEY (event, player)) WITHOUT ROWID;"
    "CREATE TABLE rewrites (number INTEGER PRIMARY KEY, kind INTEGER NOT NULL,"
    "  id TEXT NOT NULL, UNIQUE (kind, id));"

    /* request_keys.h describes these. */
    "CREATE TABLE request_keys (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "  running_ms INTEGER NOT NULL, request TEXT NOT NULL, status INTEGER NOT NULL,"
    "  answer TEXT NOT NULL, node TEXT NOT NULL, placed INTEGER NOT NULL);"

    /* webhook_outbox.h describes these. */
    "ALTER TABLE node ADD has_webhook INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE webhooks (number INTEGER PRIMARY KEY, type INTEGER NOT NULL,"
    "  subject TEXT NOT NULL, room_data TEXT NOT NULL, unix_ms INTEGER NOT NULL,"
    "  running_ms INTEGER NOT NULL, due_ms INTEGER NOT NULL DEFAULT 0,"
    "  failures INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX webhooks_by_due ON webhooks (due_ms);"

    /* A running match's stats up to `counted_event`. That is 0 for one that began in format 1,
     * until a start has counted it. */
    "CREATE TABLE tallies (match INTEGER PRIMARY KEY, counted_event INTEGER NOT NULL,"
    "  team_score INTEGER NOT NULL, turns INTEGER NOT NULL);"
    "INSERT INTO tallies SELECT first_event, 0, 0, 0 FROM matches WHERE finish IS NULL;"
    "CREATE TABLE tally_lines (match INTEGER, left_early INTEGER, player INTEGER,"
    "  name TEXT NOT NULL, data TEXT NOT NULL, score INTEGER NOT NULL, turns INTEGER NOT NULL,"
    "  successes INTEGER NOT NULL, longest_ft REAL NOT NULL, longest_turn INTEGER NOT NULL,"
    "  namesake INTEGER NOT NULL, perfects INTEGER NOT NULL,"
    "  PRIMARY KEY (match, left_early, player)) WITHOUT ROWID;"

    /* What starts have found, until the operator deletes it. For a room that was set aside, the
     * columns from `room` on are its row of `rooms`. */
    "CREATE TABLE damage (unix_ms INTEGER NOT NULL, text TEXT NOT NULL, room INTEGER,"
    "  last_event INTEGER, record_seq INTEGER, record BLOB);";

/* Each makes its format from the one before. A released step never changes: add another. */
static const char *const FORMAT_STEPS[] = {FORMAT_1, FORMAT_2};
_Static_assert(sizeof FORMAT_STEPS / sizeof *FORMAT_STEPS == FORMAT_VERSION, "a step a format");

/* SQLite gives a new log the database's mode, but a restored copy may have come with any. */
static bool make_private(const char *path, struct dg_problem *problem) {
    /* Only a new file is opened here, since closing any descriptor drops SQLite's locks. */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 && errno != EEXIST) return paths_fail(path, "make the database", problem);
    if (file >= 0) close(file);
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char name[PATH_MAX + 8];
        snprintf(name, sizeof name, "%s%s", path, suffixes[i]);
        if (!paths_check_access(name, R_OK | W_OK, problem)) return false;
        struct stat status;
        if (stat(name, &status) != 0 || !(status.st_mode & (S_IRWXG | S_IRWXO))) continue;
        if (chmod(name, status.st_mode & S_IRWXU) != 0) {
            return paths_fail(name, "make it private", problem);
        }
    }
    return true;
}

static void call_account_key(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count;
    const char *account = (const char *)sqlite3_value_text(arguments[0]);
    sqlite3_result_int64(call, account ? account_key(account) : 0);
}

/* Format 1 left deleted rows on its free pages, where no erasure would find them. Using each of
 * those pages once overwrites it. */
static void overwrite_free_pages(struct database *database) {
    enum { PAGES_A_ROW = 1024 };
    database_script(database, "CREATE TABLE filler (zeros BLOB)");
    for (int64_t pages; (pages = database_number(database, "PRAGMA freelist_count", NULL)) > 0;) {
        database_run(database, "INSERT INTO filler VALUES (zeroblob(min(?, ?) * ?))",
                     SQL_VALUES(SQL_INT(pages), SQL_INT(PAGES_A_ROW), SQL_INT(FORMAT_PAGE_BYTES)));
    }
    database_script(database, "DROP TABLE filler");
}

/* It also left old copies of rows on the pages that are in use. */
static void wipe_used_pages(struct database *database) {
    int page_bytes = (int)database_number(database, "PRAGMA page_size", NULL);
    if (database_ok(database))
        database_check(database, page_wipe_all(database_handle(database), page_bytes));
}

/* All steps share one transaction, so a crash or a full disk leaves the format as it was. */
static void prepare_for_writing(struct database *database) {
    bool is_new = database_number(database, "SELECT count(*) FROM sqlite_schema", NULL) == 0;
    if (is_new) {
        database_set_pragma(database, "page_size", FORMAT_PAGE_BYTES);
    } else {
        format_check(database);
    }
    /* A backup comes out of WAL mode. */
    database_script(database, "PRAGMA journal_mode = WAL");
    /* Whatever is deleted may be of an account that is erased later. */
    database_script(database, "PRAGMA secure_delete = ON");
    if (!is_new && format_is_at_least(database, FORMAT_VERSION)) return;
    database_check(database,
                   sqlite3_create_function(database_handle(database), "account_key", 1, SQLITE_UTF8,
                                           NULL, call_account_key, NULL, NULL));
    database_begin_writing(database);
    if (!is_new) {
        wipe_used_pages(database);
        overwrite_free_pages(database);
    }
    for (int step = 0; step < FORMAT_VERSION; step++) {
        if (is_new || !format_is_at_least(database, step + 1))
            database_script(database, FORMAT_STEPS[step]);
    }
    if (is_new || !format_is_at_least(database, 2)) {
        match_stats_merge_accounts(database, 0, INT64_MAX);
        board_rows_create(database);
    }
    database_set_pragma(database, "application_id", FORMAT_APPLICATION_ID);
    database_set_pragma(database, "user_version", FORMAT_VERSION);
}

struct database *tables_open_writer(const char *folder, struct dg_problem *problem) {
    char path[PATH_MAX];
    if (!paths_join(folder, PATHS_DATABASE, path, problem) || !make_private(path, problem))
        return NULL;
    struct database *database = database_open(path, true, problem);
    if (database) prepare_for_writing(database);
    return format_finish_opening(database, path, problem);
}
