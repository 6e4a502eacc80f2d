#include "client-stub/cli/lines.h"

#include "client-stub/cli/terminal.h"
#include "proto/json.h"
#include "proto/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void lines_open(struct lines *lines, const char *name) {
    bool is_input = strcmp(name, "-") == 0;
    lines->path = is_input ? "standard input" : name;
    lines->descriptor = is_input ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC);
    lines->number = lines->taken = lines->filled = lines->ending = 0;
    lines->length = 0;
    if (lines->descriptor < 0) terminal_exit(EXIT_USAGE, "%s: %s", lines->path, strerror(errno));
}

void lines_close(const struct lines *lines) {
    if (lines->descriptor != STDIN_FILENO) close(lines->descriptor);
}

static int take_byte(struct lines *lines) {
    if (lines->taken < lines->filled) return lines->block[lines->taken++];
    /* This lets a program send a line and wait for its result. */
    fflush(stdout);
    lines->filled = read(lines->descriptor, lines->block, sizeof lines->block);
    if (lines->filled < 0) terminal_exit(EXIT_USAGE, "%s: %s", lines->path, strerror(errno));
    lines->taken = 1;
    return lines->filled ? lines->block[0] : EOF;
}

bool lines_read(struct lines *lines) {
    int byte = lines->ending == EOF ? EOF : take_byte(lines);
    if (byte == '\n' && lines->ending == '\r') byte = take_byte(lines);
    lines->number += lines->length < sizeof lines->text;
    for (lines->length = 0; byte != EOF && byte != '\n' && byte != '\r'; byte = take_byte(lines)) {
        lines->text[lines->length++] = (char)byte;
        if (lines->length == sizeof lines->text) break;
    }
    lines->ending = byte;
    return lines->length || byte != EOF;
}

char *lines_next(struct lines *lines) {
    while (lines_read(lines)) {
        size_t length = lines->length;
        if (length == sizeof lines->text)
            terminal_exit(EXIT_USAGE, "%s: line %ld: longer than %zu bytes", lines->path,
                          lines->number, length - 1);
        if (!dg_text_is_utf8(lines->text, length))
            terminal_exit(EXIT_USAGE, "%s: line %ld: not UTF-8; save the file as UTF-8",
                          lines->path, lines->number);
        while (length && strchr(" \t", lines->text[length - 1])) length--;
        lines->text[length] = '\0';
        char *line = lines->text;
        if (!strncmp(line, BYTE_ORDER_MARK, 3)) line += 3;
        line += strspn(line, " \t");
        if (*line) return line;
    }
    return NULL;
}

struct cJSON *lines_parse_json(const char *text, size_t length, struct dg_problem *problem) {
    struct cJSON *json = dg_json_parse(text, length, problem);
    /* The parser saw this line as the first of its own document. */
    const char *column = json ? NULL : strstr(problem->text, "column");
    if (column) dg_problem_set(problem, "%s", column);
    return json;
}
