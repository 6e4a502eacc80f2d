#include "client-stub/cli/lines.h"

#include "client-stub/cli/terminal.h"
#include "proto/json.h"
#include "proto/text.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static size_t read_line(struct lines *lines) {
    size_t length = 0;
    lines->number++;
    for (int byte; (byte = getc_unlocked(lines->file)) != EOF && byte != '\n';) {
        if (byte == '\r') {
            int following = getc_unlocked(lines->file);
            if (following != '\n') ungetc(following, lines->file);
            break;
        }
        if (length == sizeof lines->text - 1)
            terminal_exit(EXIT_USAGE, "%s: line %ld: longer than %zu bytes", lines->path,
                          lines->number, length);
        lines->text[length++] = (char)byte;
    }
    if (ferror(lines->file)) terminal_exit(EXIT_USAGE, "%s: %s", lines->path, strerror(errno));
    if (memchr(lines->text, 0, length) || !dg_text_is_utf8(lines->text, length))
        terminal_exit(EXIT_USAGE, "%s: line %ld: not UTF-8; save the file as UTF-8", lines->path,
                      lines->number);
    return length;
}

char *lines_next(struct lines *lines) {
    while (!feof(lines->file)) {
        size_t length = read_line(lines);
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
