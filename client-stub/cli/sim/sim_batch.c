/* `dinger sim --batch`: one result for each line of JSON, in constant memory. */
#include "client-stub/cli/lines.h"
#include "client-stub/cli/sim/sim_run.h"
#include "client-stub/cli/terminal.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES_MAX = 8192, INPUT_FIELDS_MAX = 32, MISTAKES_TOLD_MAX = 20 };

struct line {
    struct sim_request request;
    char type[16];
    int32_t turn;
};

struct batch {
    const char *source;
    const struct sim_request *base;
    bool with_paths;
    struct sim_run run;

    struct dg_field input_fields[INPUT_FIELDS_MAX];
    struct dg_schema input_schema;

    char text[LINE_BYTES_MAX];
    size_t length; /* Counts on past the end. */
    bool after_return;
    uint64_t lines, inputs, mistakes;
};

/* The wire's description, except that a swing may leave out its zone. */
static void describe_input(struct batch *batch) {
    batch->input_schema = *dg_input_schema(batch->run.setup->game);
    for (size_t i = 0; i < batch->input_schema.count; i++) {
        struct dg_field *field = &batch->input_fields[i];
        *field = batch->input_schema.fields[i];
        if (strcmp(field->name, "zone") == 0) field->flags |= DG_DEFAULTED;
    }
    batch->input_schema.fields = batch->input_fields;
}

/* `type` and `turn` are allowed so that captured messages can be played as they are. */
static bool read_line(const struct batch *batch, const cJSON *json, struct line *line,
                      struct dg_problem *problem) {
    const struct dg_field fields[] = {
        {DG_OBJECT(struct line, request.input, "input", batch->input_schema), .flags = DG_INLINE},
        {DG_OBJECT(struct line, request.traits, "traits", dg_traits_schema), .flags = DG_INLINE},
        {DG_WORD(struct line, request.seed, "seed"), DG_IF(struct line, request.has_seed)},
        {DG_TEXT(struct line, request.data, "data"), DG_IF(struct line, request.has_data),
         .flags = DG_OPAQUE},
        {DG_TEXT(struct line, type, "type"), .flags = DG_DEFAULTED},
        {DG_INT(struct line, turn, "turn", 0, INT32_MAX), .flags = DG_DEFAULTED},
    };
    const struct dg_schema schema = {DG_SCHEMA("line", fields)};
    int32_t game = batch->run.setup->game;
    if (!dg_json_read(&schema, line, game, json, DG_KEYS_STRICT, problem)) return false;
    const char *expected = dg_game(game)->input_name;
    return !line->type[0] || dg_text_equal_caseless(line->type, expected) ||
           dg_problem_set(problem, "type: must be \"%s\" in %s", expected, dg_game_name(game));
}

/* The commonest slip is to leave out --game. */
static bool is_another_games(const cJSON *json, int32_t game, struct dg_problem *problem) {
    for (int32_t other = 0; other < DG_GAME_COUNT && cJSON_IsObject(json); other++) {
        if (other == game || !cJSON_HasObjectItem(json, dg_input_schema(other)->fields[0].name))
            continue;
        dg_problem_set(problem, "this is a %s, which needs --game %s", dg_game(other)->input_name,
                       dg_game_name(other));
        return true;
    }
    return false;
}

static bool play_text(struct batch *batch, const char *text, size_t length,
                      struct dg_problem *problem) {
    cJSON *json = lines_parse_json(text, length, problem);
    if (!json) return false;
    struct line line = {.request = *batch->base};
    line.request.seed += batch->inputs; /* So that equal lines get different draws. */
    bool ok = !is_another_games(json, batch->run.setup->game, problem) &&
              read_line(batch, json, &line, problem);
    cJSON_Delete(json);
    batch->run.request = line.request;
    return ok && sim_run_play(&batch->run, problem);
}

/* A bad line still gets its line of output, so that results stay in step with inputs. */
static void report_mistake(struct batch *batch, const struct dg_problem *problem) {
    char text[8 * DG_PROBLEM_BYTES];
    struct dg_buffer out = DG_BUFFER_ON(text);
    dg_json_put_string(&out, problem->text);
    printf("{\"error\":%.*s,\"line\":%" PRIu64 "}\n", (int)out.length, text, batch->lines);
    if (++batch->mistakes > MISTAKES_TOLD_MAX) return;
    terminal_fail(EXIT_USAGE, "%s: line %" PRIu64 ": %s", batch->source, batch->lines,
                  problem->text);
}

/* The first line that is not blank shows whether the rest are worth reading. */
static void require_json_lines(const struct batch *batch, const char *text, size_t length) {
    while (isspace((unsigned char)text[length - 1])) length--;
    const char *format = NULL;
    if (text[0] == '[')
        format = "a JSON array, which jq -c '.[]' converts";
    else if (text[0] == '{' && length == 1)
        format = "JSON spread over several lines, which jq -c . converts";
    else if (text[0] != '{')
        format = "CSV or other plain text";
    if (format)
        terminal_exit(EXIT_USAGE, "%s: this is %s; --batch reads JSON Lines, one object a line",
                      batch->source, format);
}

static void finish_line(struct batch *batch) {
    const char *text = batch->text;
    size_t length = batch->length;
    batch->length = 0;
    batch->lines++;

    /* On any line, since files that each begin with a byte-order mark get joined. */
    size_t start = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, used = start;
    size_t kept = length < LINE_BYTES_MAX ? length : LINE_BYTES_MAX;
    while (used < kept && isspace((unsigned char)text[used])) used++;
    if (used == length) return;
    if (batch->inputs == 0 && used < kept) require_json_lines(batch, text + used, kept - used);

    struct dg_problem problem;
    bool ok;
    if (length > LINE_BYTES_MAX) {
        ok = dg_problem_set(&problem, "is longer than %d bytes", LINE_BYTES_MAX);
    } else {
        ok = text[used] == '['
                 ? dg_problem_set(&problem,
                                  "this is a list; give one object a line, as jq -c '.[]' does")
                 : play_text(batch, text + start, length - start, &problem);
    }
    batch->inputs++;
    if (ok) {
        sim_run_print_json(&batch->run, batch->with_paths);
    } else {
        report_mistake(batch, &problem);
    }
}

/* A line ends with LF, CRLF or CR. */
static void take_byte(struct batch *batch, char byte) {
    bool ends_crlf = byte == '\n' && batch->after_return;
    batch->after_return = byte == '\r';
    if (byte == '\n' || byte == '\r') {
        if (!ends_crlf) finish_line(batch);
        return;
    }
    if (batch->length < LINE_BYTES_MAX) batch->text[batch->length] = byte;
    batch->length++;
}

static int play_stream(struct batch *batch, int descriptor) {
    static char block[1 << 16];
    /* Flushing before each read lets a program send a line and wait for its result. */
    while (fflush(stdout) == 0) {
        ssize_t count = read(descriptor, block, sizeof block);
        if (count < 0) return terminal_fail(EXIT_USAGE, "%s: %s", batch->source, strerror(errno));
        if (count == 0) break;
        if (batch->lines == 0 && memchr(block, 0, count < 4 ? (size_t)count : 4)) {
            return terminal_fail(EXIT_USAGE, "%s: this is UTF-16 or binary; save it as UTF-8",
                                 batch->source);
        }
        for (ssize_t i = 0; i < count; i++) take_byte(batch, block[i]);
    }
    if (ferror(stdout)) return EXIT_FAILURE;
    if (batch->length > 0) finish_line(batch);
    if (batch->mistakes > MISTAKES_TOLD_MAX) {
        terminal_fail(EXIT_USAGE, "%s: %" PRIu64 " lines were refused in all", batch->source,
                      batch->mistakes);
    }
    return batch->mistakes ? EXIT_USAGE : EXIT_SUCCESS;
}

int sim_batch(const char *path, const struct dg_setup *setup, const struct sim_request *base,
              bool with_paths) {
    static struct batch batch;
    bool is_standard_input = strcmp(path, "-") == 0;
    int descriptor = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return terminal_fail(EXIT_USAGE, "%s: %s", path, strerror(errno));
    batch.source = is_standard_input ? "standard input" : path;
    batch.base = base;
    batch.with_paths = with_paths;
    batch.run.setup = setup;
    describe_input(&batch);
    int status = play_stream(&batch, descriptor);
    if (!is_standard_input) close(descriptor);
    return status;
}
