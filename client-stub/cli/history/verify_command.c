/* `dinger verify`: checks the order of every stored event, and flies every stored turn again.
 *
 * It reads in many short transactions, because a long one would keep a running server from emptying
 * its log. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/history/recording.h"
#include "client-stub/cli/history/referee.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/terminal.h"
#include "server/base/memory.h"
#include "server/store/archive.h"
#include "server/store/synced.h"
#include "server/store/tables.h"

#include <inttypes.h>
#include <string.h>
#include <uthash.h>

enum { EVENTS_A_READ = 2000 };

struct room_end {
    int64_t room, event, seq;
    UT_hash_handle hh;
};

struct audit {
    bool json;
    int64_t matches, turns, skipped, faults;
    int64_t last_event; /* When the audit began. */
    struct room_end *ends;
    struct referee referee;
};

static void report(struct audit *audit, const struct dg_problem *problem) {
    audit->faults++;
    fprintf(audit->json ? stderr : stdout, "%s\n", problem->text);
}

static void check_event(struct audit *audit, const struct dg_event *event) {
    struct dg_problem problem;
    if (!referee_check(&audit->referee, event, &problem)) report(audit, &problem);
    audit->matches += event->type == DG_EVENT_STARTED;
    if (event->type != DG_EVENT_RESULT) return;
    *(event->as.result.sim_version == DG_SIM_VERSION ? &audit->turns : &audit->skipped) += 1;
}

/* Covers lobbies too. Retention leaves holes, but no event may come twice or skip a number. */
static void check_link(struct audit *audit, const struct chain_link *link) {
    struct room_end *end;
    HASH_FIND(hh, audit->ends, &link->room, sizeof link->room, end);
    if (!end) {
        end = must_allocate(sizeof *end);
        end->room = link->room;
        HASH_ADD(hh, audit->ends, room, sizeof end->room, end);
    } else if (link->previous < end->event || link->event.seq <= end->seq ||
               (link->previous == end->event && link->event.seq != end->seq + 1)) {
        struct dg_problem problem;
        dg_problem_set(&problem,
                       "room %" PRId64 ": event %" PRId64 " does not follow event %" PRId64,
                       link->room, link->event.seq, end->seq);
        report(audit, &problem);
    }
    end->event = link->id;
    end->seq = link->event.seq;
}

static void check_order(struct audit *audit, struct database *database) {
    for (int64_t after = 0, before = -1; after != before;) {
        before = after;
        sqlite3_stmt *row = database_query(
            database, CHAIN_SELECT "WHERE id > ? AND id <= ? ORDER BY id LIMIT ?",
            SQL_VALUES(SQL_INT(after), SQL_INT(audit->last_event), SQL_INT(EVENTS_A_READ)));
        while (database_row(database, row)) {
            struct chain_link link = chain_link_of(row);
            check_link(audit, &link);
            after = link.id;
        }
        recording_end_reading(database);
    }
}

static bool check_events(struct audit *audit, const struct archive_match *match, struct walk *walk,
                         struct dg_problem *problem) {
    static struct dg_event event;
    for (struct chain_link link; walk_next(walk, &link);) {
        const struct store_event *stored = &link.event;
        struct dg_problem cause;
        if (!dg_event_read(&event, DG_DIALECT_BINARY, stored->bytes, stored->length, &cause)) {
            return dg_problem_set(problem, "match %s, event %" PRId64 ": it is damaged: %s",
                                  match->id, stored->seq, cause.text);
        }
        check_event(audit, &event);
    }
    const struct dg_match *folded = &audit->referee.match;
    return match->finish == 0 ||
           (match->team_score == folded->team_score && match->turns == folded->turns) ||
           dg_problem_set(
               problem,
               "match %s: history lists %d points in %d turns, and its events give %d in %d",
               match->id, match->team_score, match->turns, folded->team_score, folded->turns);
}

static void check_match(struct audit *audit, struct database *database,
                        const struct archive_match *match) {
    struct room_end *end;
    HASH_FIND(hh, audit->ends, &match->room, sizeof match->room, end);
    int64_t last_event = match->finish == 0 && end ? end->event : match->last_event;
    memset(&audit->referee, 0, sizeof audit->referee);
    struct walk walk;
    struct dg_problem problem;
    bool whole = walk_begin(&walk, database, match->first_event, last_event) ||
                 dg_problem_set(&problem, "match %s: some of its events are missing", match->id);
    if (!whole || !check_events(audit, match, &walk, &problem)) report(audit, &problem);
    walk_end(&walk);
}

/* Returns false if no match follows the one whose first event is `*after`. */
static bool check_next_match(struct audit *audit, struct database *database, int64_t *after) {
    struct archive_match match;
    database_begin(database);
    sqlite3_stmt *row = database_query(
        database, ARCHIVE_SELECT "WHERE first_event > ? AND first_event <= ? ORDER BY first_event",
        SQL_VALUES(SQL_INT(*after), SQL_INT(audit->last_event)));
    bool found = archive_next_match(database, row, &match);
    if (found) check_match(audit, database, &match);
    recording_end_reading(database);
    if (found) *after = match.first_event;
    return found;
}

/* What a server's start has found, and what the next would find. */
static void check_damage(struct audit *audit, struct database *database,
                         const struct synced *synced) {
    struct dg_problem problem;
    if (!synced_is_reached(synced, database, &problem)) report(audit, &problem);
    if (!tables_have_version(database, 2)) return;
    sqlite3_stmt *row = database_query(database, "SELECT text FROM damage", NULL);
    while (database_row(database, row)) {
        DATABASE_COPY_TEXT(row, 0, problem.text);
        report(audit, &problem);
    }
}

static void check_store(struct audit *audit, const char *given_folder) {
    char folder[PATH_MAX];
    recording_find_folder(given_folder, folder);
    /* The note is read first, since a running server moves it on only after the database. */
    struct synced synced = {0};
    struct dg_problem problem;
    bool has_note = synced_read(folder, &synced, &problem);
    struct database *database = recording_open_store(folder);
    if (!has_note) report(audit, &problem);
    check_damage(audit, database, &synced);
    audit->last_event = database_number(database, "SELECT max(id) FROM events", NULL);
    check_order(audit, database);
    for (int64_t after = 0; check_next_match(audit, database, &after);) continue;
    database_close(database);
}

static void check_recording(struct audit *audit, const char *name, const char *folder) {
    static struct recording recording;
    static struct dg_event event;
    recording_load(name, folder, &recording);
    while (recording_next(&recording, &event)) check_event(audit, &event);
}

int verify_command(int argc, char **argv) {
    static struct audit audit;
    const char *name = NULL, *folder = NULL;
    const struct option_spec options[] = {
        {"MATCH", NULL, "only this match or exported file", .text = &name},
        RECORDING_DATA_OPTION(&folder),
        {"--json", NULL, "print the totals as JSON, and faults on standard error",
         .flag = &audit.json},
        {0},
    };
    const char *about =
        "Simulates every stored turn again, checks each match's order and sums, and "
        "names\nwhat differs. Exits with 1 if anything does. The server may be "
        "running.";
    options_parse(&(struct command_spec){"verify [MATCH] [options]", about, options}, argc, argv);
    if (name) {
        check_recording(&audit, name, folder);
    } else {
        check_store(&audit, folder);
    }
    if (audit.json) {
        printf("{\"matches\":%" PRId64 ",\"turns\":%" PRId64 ",\"skipped\":%" PRId64
               ",\"faults\":%" PRId64 "}\n",
               audit.matches, audit.turns, audit.skipped, audit.faults);
    } else {
        printf("%s. Matches: %" PRId64 ". Turns checked: %" PRId64
               ". Turns of another simulation version, skipped: %" PRId64 ". Faults: %" PRId64
               ".\n",
               audit.faults > 0 ? "FAILED" : "OK", audit.matches, audit.turns, audit.skipped,
               audit.faults);
    }
    return audit.faults > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
