/* `dinger sim --batch`: one result for each line of JSON, in constant memory. */
#include "client-stub/cli/lines.h"
#include "client-stub/cli/sim/sim_run.h"
#include "client-stub/cli/terminal.h"
#include "proto/games.h"
#include "proto/json.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES_MAX = 8192, INPUT_FIELDS_MAX = 32, MISTAKES_TOLD_MAX = 20 };

struct line {
    struct sim_request request;
    char type[16];
    int32_t turn;
};

struct batch {
    struct lines lines;
    const struct sim_request *base;
    bool with_paths;
    struct sim_run run;

    struct dg_field input_fields[INPUT_FIELDS_MAX];
    struct dg_schema input_schema;

    uint64_t inputs, mistakes;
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
    printf("{\"error\":%.*s,\"line\":%ld}\n", (int)out.length, text, batch->lines.number);
    if (++batch->mistakes > MISTAKES_TOLD_MAX) return;
    terminal_fail(EXIT_USAGE, "%s: line %ld: %s", batch->lines.path, batch->lines.number,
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
                      batch->lines.path, format);
}

static void play_line(struct batch *batch) {
    const char *text = batch->lines.text;
    size_t length = batch->lines.length;
    /* UTF-16's byte-order mark may be alone on its line, and no UTF-8 has its first byte. */
    if (batch->inputs == 0 && length &&
        (*text == '\xff' || memchr(text, 0, length < 4 ? length : 4)))
        terminal_exit(EXIT_USAGE, "%s: this is UTF-16 or binary; save it as UTF-8",
                      batch->lines.path);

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

int sim_batch(const char *path, const struct dg_setup *setup, const struct sim_request *base,
              bool with_paths) {
    static struct batch batch;
    struct lines *lines = &batch.lines;
    lines_open(lines, path);
    batch.base = base;
    batch.with_paths = with_paths;
    batch.run.setup = setup;
    describe_input(&batch);
    while (!ferror(stdout) && lines_read(lines)) {
        play_line(&batch);
        while (lines->length == sizeof lines->text) lines_read(lines); /* Skips the rest of it. */
    }
    lines_close(lines);
    if (batch.mistakes > MISTAKES_TOLD_MAX)
        terminal_fail(0, "%s: %" PRIu64 " lines were refused in all", lines->path, batch.mistakes);
    return batch.mistakes ? EXIT_USAGE : EXIT_SUCCESS;
}
