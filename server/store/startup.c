#include "server/store/startup.h"

#include "server/base/log.h"
#include "server/store/synced.h"
#include "server/store/tables.h"

#include <inttypes.h>
#include <sodium.h>

/* A power cut can take back finishes that a backend has seen. Skipping more numbers than that keeps
 * later matches ahead of its cursor, and leaves room below 10^15 for a billion starts. */
enum { FINISHES_SKIPPED_A_START = 1000000 };

static void report_damage(struct store *store, const struct synced *synced) {
    struct database *database = store->journal.database;
    int64_t earlier = database_number(database, "SELECT count(*) FROM damage", NULL);
    if (earlier > 0) {
        log_line(LOG_LEVEL_WARNING, "storage_damaged", 0, 0,
                 "earlier starts found damage in %s (cases: %" PRId64 "); `dinger verify` lists it",
                 store->options.folder, earlier);
    }
    struct dg_problem loss;
    if (synced_is_reached(synced, database, &loss)) return;
    log_line(LOG_LEVEL_ERROR, "storage_behind", 0, 0, "%s: %s; what is left is served",
             store->options.folder, loss.text);
    database_run(database, "INSERT INTO damage (unix_ms, text) VALUES (?, ?)",
                 SQL_VALUES(SQL_INT(clock_read_ms(CLOCK_REALTIME)), SQL_TEXT(loss.text)));
}

/* At random, because a count would repeat itself after a restore. */
static int32_t draw_epoch(int32_t previous) {
    int32_t epoch = previous;
    while (epoch == previous) epoch = 1 + (int32_t)randombytes_uniform(INT32_MAX);
    return epoch;
}

static void begin_epoch(struct store *store, const struct synced *synced) {
    struct database *database = store->journal.database;
    store->previous_epoch = (int32_t)database_number(database, "SELECT epoch FROM node", NULL);
    store->epoch = draw_epoch(store->previous_epoch);
    /* The running clock starts from the newest date that it must follow on from. */
    database_run(database,
                 "UPDATE node SET epoch = ?1, syncs = max(syncs, ?2),"
                 " last_finish = max(last_finish, ?3) + ?4, running_ms = ifnull(running_ms,"
                 " (SELECT min(?5, ifnull(max(ended_ms), ?5)) FROM matches))",
                 SQL_VALUES(SQL_INT(store->epoch), SQL_INT(synced->syncs),
                            SQL_INT(synced->last_finish), SQL_INT(FINISHES_SKIPPED_A_START),
                            SQL_INT(clock_read_ms(CLOCK_REALTIME))));
    sqlite3_stmt *row = database_query(
        database,
        "SELECT prefix, max(last_closed_room, (SELECT ifnull(max(id), 0) FROM rooms)), running_ms"
        " FROM node",
        NULL);
    if (!database_row(database, row)) return;
    DATABASE_COPY_TEXT(row, 0, store->prefix);
    store->first_free_room_id = sqlite3_column_int64(row, 1) + 1;
    store->journal.running_offset_ms =
        sqlite3_column_int64(row, 2) - clock_read_ms(CLOCK_MONOTONIC);
}

bool startup_open(struct store *store, struct dg_problem *problem) {
    const char *folder = store->options.folder;
    if (sodium_init() < 0) return dg_problem_set(problem, "libsodium could not start");
    store->folder = tables_lock_folder(folder, problem);
    if (store->folder < 0) return false;
    store->journal.is_simulated = !store->options.wake;
    struct synced synced = {0};
    if (store->options.wake) {
        if (!synced_read(folder, &synced, problem)) return false;
        /* Before the open, after which a restored backup cannot be told from a loss. */
        store->synced_file = synced_begin(folder, &synced, problem);
        if (store->synced_file < 0) return false;
    }
    struct database *database = store->journal.database = tables_open_writer(folder, problem);
    if (!database) return false;
    /* Debian's SQLite zeroes freed pages by default, which doubles the writes of a deletion. */
    database_script(database, "PRAGMA secure_delete = FAST");
    database_script(database,
                    store->options.wake ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF");
    database_begin_writing(database);
    report_damage(store, &synced);
    begin_epoch(store, &synced);
    if (!database_end(database, problem) || !journal_load(&store->journal, problem) ||
        !journal_count_backlog(&store->journal, problem)) {
        return dg_problem_in_source(problem, folder);
    }
    return true;
}
