/* `dinger verify`: checks the order of every stored event, and flies every stored turn again.
 *
 * It reads in many short transactions, because a long one would keep a running server from emptying
 * its log. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/history/recording.h"
#include "client-stub/cli/history/verifier.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/terminal.h"
#include "server/base/memory.h"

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
    struct verifier verifier;
};

static void report(void *context, const struct dg_problem *problem) {
    struct audit *audit = context;
    audit->faults++;
    fprintf(audit->json ? stderr : stdout, "%s\n", problem->text);
}

static void check_event(struct audit *audit, const struct dg_event *event) {
    struct dg_problem problem;
    if (!verifier_check(&audit->verifier, event, &problem)) report(audit, &problem);
    audit->matches += event->type == DG_EVENT_STARTED;
    if (event->type != DG_EVENT_RESULT) return;
    *(event->as.result.sim_version == DG_SIM_VERSION ? &audit->turns : &audit->skipped) += 1;
}

/* Covers lobbies too. Retention leaves holes, but no event may come twice or skip a number. */
static void check_row(struct audit *audit, const struct event_row *row) {
    struct dg_problem problem;
    if (!event_row_check(row, &problem)) report(audit, &problem);
    struct room_end *end;
    HASH_FIND(hh, audit->ends, &row->room, sizeof row->room, end);
    if (!end) {
        end = must_allocate(sizeof *end);
        end->room = row->room;
        HASH_ADD(hh, audit->ends, room, sizeof end->room, end);
    } else if (row->previous < end->event || row->event.seq <= end->seq ||
               (row->previous == end->event && row->event.seq != end->seq + 1)) {
        dg_problem_set(&problem,
                       "room %" PRId64 ": event %" PRId64 " does not follow event %" PRId64,
                       row->room, row->event.seq, end->seq);
        report(audit, &problem);
    }
    end->event = row->id;
    end->seq = row->event.seq;
}

static void check_order(struct audit *audit, struct database *database) {
    for (int64_t after = 0, before = -1; after != before;) {
        before = after;
        store_rows *rows = event_rows_between(database, after, audit->last_event, EVENTS_A_READ);
        for (struct event_row row; event_rows_next(database, rows, &row);) {
            check_row(audit, &row);
            after = row.id;
        }
        recording_end_reading(database);
    }
}

static bool check_events(struct audit *audit, const struct stored_match *match,
                         struct event_cursor *cursor, struct dg_problem *problem) {
    static struct dg_event event;
    for (struct event_row row; event_cursor_next(cursor, &row);) {
        const struct store_event *stored = &row.event;
        struct dg_problem cause;
        if (!event_row_check(&row, &cause) ||
            !dg_event_read(&event, DG_DIALECT_BINARY, stored->bytes, stored->length, &cause)) {
            return dg_problem_set(problem, "match %s, event %" PRId64 ": it is damaged: %s",
                                  match->id, stored->seq, cause.text);
        }
        check_event(audit, &event);
    }
    const struct dg_match *folded = &audit->verifier.match;
    return match->finish == 0 ||
           (match->team_score == folded->team_score && match->turns == folded->turns) ||
           dg_problem_set(
               problem,
               "match %s: history lists %d points in %d turns, and its events give %d in %d",
               match->id, match->team_score, match->turns, folded->team_score, folded->turns);
}

static void check_match(struct audit *audit, struct database *database,
                        const struct stored_match *match) {
    struct room_end *end;
    HASH_FIND(hh, audit->ends, &match->room, sizeof match->room, end);
    int64_t last_event = match->finish == 0 && end ? end->event : match->last_event;
    memset(&audit->verifier, 0, sizeof audit->verifier);
    struct event_cursor cursor;
    struct dg_problem problem;
    bool whole = event_cursor_open(&cursor, database, match->first_event, last_event) ||
                 dg_problem_set(&problem, "match %s: some of its events are missing", match->id);
    if (!whole || !check_events(audit, match, &cursor, &problem)) report(audit, &problem);
    event_cursor_close(&cursor);
}

/* Returns false if no match follows the one whose first event is `*after`. */
static bool check_next_match(struct audit *audit, struct database *database, int64_t *after) {
    struct stored_match match;
    reader_begin(database);
    store_rows *row = reader_matches(database, MATCHES_BETWEEN, *after, audit->last_event);
    bool found = reader_next_match(database, row, &match);
    if (found) check_match(audit, database, &match);
    recording_end_reading(database);
    if (found) *after = match.first_event;
    return found;
}

static void check_store(struct audit *audit, const char *given_folder) {
    char folder[PATH_MAX];
    recording_find_folder(given_folder, folder);
    /* The marker is read first, since a running server updates it only after the database. */
    struct sync_marker marker = {0};
    struct dg_problem problem;
    bool has_marker = sync_marker_read(folder, &marker, &problem);
    struct database *database = recording_open_store(folder);
    if (!has_marker) report(audit, &problem);
    if (!sync_marker_is_reached(&marker, database, &problem)) report(audit, &problem);
    reader_list_damage(database, report, audit);
    audit->last_event = reader_newest_event(database);
    check_order(audit, database);
    for (int64_t after = 0; check_next_match(audit, database, &after);) continue;
    reader_close(database);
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
        "Simulates every stored turn again from its seed, checks each match's order and\n"
        "sums, and names what differs. Exits with 1 if anything does. The server may be\n"
        "running.";
    options_parse("verify [MATCH] [options]", about, options, argc, argv);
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
