/* Turns text into a cJSON tree, first refusing what cJSON would accept and then misread. */
#include "proto/json.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cJSON *refuse_at(const char *text, size_t at, const char *cause,
                        struct dg_problem *problem) {
    int line = 1, column = 1;
    for (size_t i = 0; i < at; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + (((uint8_t)text[i] & 0xc0) != 0x80);
    }
    dg_problem_set(problem, "line %d, column %d: %s", line, column, cause);
    return NULL;
}

/* cJSON silently ends a string at \u0000, and at a \u that lacks four hex digits. */
static bool is_whole_escape(const char *digits, size_t length) {
    for (size_t i = 0; i < 4; i++) {
        if (i >= length || !isxdigit((unsigned char)digits[i])) return false;
    }
    return memcmp(digits, "0000", 4) != 0;
}

/* Returns NULL, or the cause with its place in `at`. */
static const char *screen(const char *text, size_t length, size_t *at) {
    *at = dg_text_utf8_prefix(text, length);
    if (*at < length) return "this is not UTF-8 text";
    int depth = 0;
    bool in_string = false;
    for (*at = 0; *at < length; ++*at) {
        char letter = text[*at];
        if (letter == '"') {
            in_string = !in_string;
        } else if (in_string && letter == '\\') {
            ++*at;
            bool is_unicode = *at < length && text[*at] == 'u';
            if (is_unicode && !is_whole_escape(text + *at + 1, length - *at - 1)) {
                return "\\u needs four hex digits, not all zero";
            }
        } else if (!in_string) {
            depth += (letter == '{' || letter == '[') - (letter == '}' || letter == ']');
            if (depth > DG_JSON_DEPTH_MAX) return "JSON is nested more than 16 deep";
        }
    }
    return NULL;
}

static size_t skip_space(const char *text, size_t length, size_t at) {
    while (at < length && isspace((unsigned char)text[at])) at++;
    return at;
}

cJSON *dg_json_parse(const char *text, size_t length, struct dg_problem *problem) {
    size_t at;
    const char *cause = screen(text, length, &at);
    if (cause) return refuse_at(text, at, cause, problem);
    if (skip_space(text, length, 0) == length) return refuse_at(text, 0, "it is empty", problem);

    const char *end = text;
    cJSON *json = cJSON_ParseWithLengthOpts(text, length, &end, false);
    at = (size_t)(end - text);
    if (!json) {
        return refuse_at(text, at,
                         "this is not valid JSON (check commas, quotes and brackets; "
                         "comments are not allowed)",
                         problem);
    }
    at = skip_space(text, length, at);
    if (at == length) return json;
    cJSON_Delete(json);
    return refuse_at(text, at, "more follows the end of the JSON value", problem);
}

cJSON *dg_json_parse_file(const char *path, struct dg_problem *problem) {
    FILE *file = fopen(path, "rb");
    char *text = file ? malloc(DG_JSON_FILE_BYTES_MAX + 1) : NULL;
    size_t length = text ? fread(text, 1, DG_JSON_FILE_BYTES_MAX + 1, file) : 0;
    cJSON *json = NULL;
    if (!text || ferror(file)) {
        dg_problem_set(problem, "%s", strerror(errno));
    } else if (length > DG_JSON_FILE_BYTES_MAX) {
        dg_problem_set(problem, "is larger than %d bytes", DG_JSON_FILE_BYTES_MAX);
    } else {
        json = dg_json_parse(text, length, problem);
    }
    free(text);
    if (file) fclose(file);
    if (!json) dg_problem_in_source(problem, path);
    return json;
}
