#include "client-stub/cli/history/recording.h"

#include "client-stub/cli/lines.h"
#include "client-stub/cli/terminal.h"
#include "proto/json.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_FORMAT = 1, FILE_BYTES_MAX = 256 << 20 };

void recording_find_folder(const char *folder, char found[PATH_MAX]) {
    struct dg_problem problem;
    if (!paths_find_folder(folder, found, &problem)) terminal_exit(EXIT_USAGE, "%s", problem.text);
}

struct database *recording_open_store(const char *folder) {
    char found[PATH_MAX], path[PATH_MAX];
    struct dg_problem problem;
    recording_find_folder(folder, found);
    if (!paths_join(found, PATHS_DATABASE, path, &problem))
        terminal_exit(EXIT_USAGE, "%s", problem.text);
    if (access(path, R_OK) != 0) {
        terminal_exit(EXIT_USAGE, "%s: %s; %s", path, strerror(errno),
                      errno == EACCES ? "only the server's user may read it"
                                      : "--data names the server's data folder");
    }
    struct database *database = reader_open(found, &problem);
    if (!database) terminal_exit(EXIT_FAILURE, "%s", problem.text);
    return database;
}

void recording_end_reading(struct database *database) {
    struct dg_problem problem;
    if (reader_end(database, &problem)) return;
    terminal_exit(EXIT_FAILURE, "%s: %s", reader_path(database), problem.text);
}

/* ---- From the store ---- */

static void load_stored(const char *name, const char *folder, struct recording *recording) {
    struct database *database = recording_open_store(folder);
    reader_begin(database);
    store_rows *rows = dg_text_equal_caseless(name, "last")
                           ? reader_matches(database, MATCH_BEFORE, INT64_MAX, false)
                           : reader_matches_by_id(database, name, true);
    struct stored_match match, other;
    bool found = reader_next_match(database, rows, &match);
    bool ambiguous = found && reader_next_match(database, rows, &other);
    if (found && !ambiguous && match.first_event < 0) {
        terminal_exit(
            EXIT_FAILURE,
            "match %s was played on node %s; any node gives its events at /api/matches/ID",
            match.id, match.node);
    }
    if (found && !ambiguous) {
        recording->last_event = reader_last_event(database, &match);
        if (!event_cursor_open(&recording->cursor, database, match.first_event,
                               recording->last_event))
            reader_fail_missing_events(database, &match);
    }
    recording_end_reading(database);
    if (!found) {
        terminal_exit(EXIT_USAGE, "no stored match is called %s; `dinger matches` lists them",
                      name);
    }
    if (ambiguous) terminal_exit(EXIT_USAGE, "more than one match's id begins with %s", name);
}

/* ---- From a file ---- */

static _Noreturn void refuse_line(const struct lines *lines, const char *cause) {
    /* The parser counts lines too, and was given just this one. */
    static const char first_line[] = "line 1, ";
    if (strncmp(cause, first_line, strlen(first_line)) == 0) cause += strlen(first_line);
    terminal_exit(EXIT_USAGE, "%s: line %ld: %s", lines->path, lines->number, cause);
}

static void check_header(const struct lines *lines, const char *line) {
    struct dg_problem problem;
    cJSON *json = dg_json_parse(line, strlen(line), &problem);
    bool is_newer = cJSON_GetNumberValue(cJSON_GetObjectItem(json, "format")) > FILE_FORMAT;
    cJSON_Delete(json);
    if (is_newer) refuse_line(lines, "the file's format is newer than this release reads");
}

/* Lines that are not events are passed over, so the output of `dinger watch --json` serves too. */
static void add_line(const struct lines *lines, const char *line, struct event_list *list) {
    static struct dg_reply reply;
    struct dg_problem problem;
    struct store_event event = {.bytes = (const uint8_t *)line, .length = strlen(line)};
    if (!dg_reply_read(&reply, DG_DIALECT_JSON, event.bytes, event.length, &problem)) {
        refuse_line(lines, problem.text);
    }
    if (reply.type == DG_REPLY_UNKNOWN) check_header(lines, line);
    if (reply.type < DG_EVENT_ROSTER) return;
    if (list->count == 0 && reply.type != DG_EVENT_STARTED) return;
    event.seq = reply.as.event.seq;
    int64_t due = list->count > 0 ? list->rows[list->count - 1].event.seq + 1 : event.seq;
    if (event.seq != due) {
        dg_problem_set(&problem, "seq is %" PRId64 " where %" PRId64 " is due", event.seq, due);
        refuse_line(lines, problem.text);
    }
    event_list_add(list, &(struct event_row){.event = event});
}

static void load_file(const char *name, struct recording *recording) {
    static struct lines lines;
    lines_open(&lines, name);
    size_t bytes = 0;
    for (const char *line = lines_next(&lines); line; line = lines_next(&lines)) {
        bytes += strlen(line);
        if (bytes > FILE_BYTES_MAX) refuse_line(&lines, "the file is larger than 256 MiB");
        add_line(&lines, line, &recording->lines);
    }
    lines_close(&lines);
    if (recording->lines.count == 0) {
        terminal_exit(EXIT_USAGE, "%s: holds no match: no line is a `started` event", lines.path);
    }
}

void recording_load(const char *name, const char *folder, struct recording *recording) {
    bool is_file = strcmp(name, "-") == 0 || strpbrk(name, "./") || access(name, F_OK) == 0;
    *recording = (struct recording){0};
    if (is_file) {
        load_file(name, recording);
    } else {
        load_stored(name, folder, recording);
    }
}

static void decode(const struct store_event *stored, enum dg_dialect dialect,
                   struct dg_event *event) {
    struct dg_problem problem;
    if (dg_event_read(event, dialect, stored->bytes, stored->length, &problem)) return;
    terminal_exit(EXIT_FAILURE, "event %" PRId64 " is damaged: %s", stored->seq, problem.text);
}

static bool next_stored(struct recording *recording, struct dg_event *event) {
    if (recording->read_event == recording->last_event) return false;
    struct event_row row;
    reader_begin(recording->cursor.database);
    bool found = event_cursor_next(&recording->cursor, &row);
    struct dg_problem problem;
    if (found && !event_row_check(&row, &problem)) terminal_exit(EXIT_FAILURE, "%s", problem.text);
    if (found) decode(&row.event, DG_DIALECT_BINARY, event);
    recording_end_reading(recording->cursor.database);
    if (!found) terminal_exit(EXIT_FAILURE, "the match was deleted while it was being read");
    recording->read_event = row.id;
    return true;
}

bool recording_next(struct recording *recording, struct dg_event *event) {
    if (recording->cursor.database) return next_stored(recording, event);
    if (recording->lines_read == recording->lines.count) return false;
    decode(&recording->lines.rows[recording->lines_read++].event, DG_DIALECT_JSON, event);
    return true;
}

void recording_put_header(FILE *out) {
    fprintf(out, "{\"type\":\"replay\",\"format\":%d}\n", FILE_FORMAT);
}
