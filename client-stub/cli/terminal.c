#include "client-stub/cli/terminal.h"

#include "proto/text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool terminal_is_live(FILE *stream) {
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && !strcmp(kind, "dumb"));
}

const char *terminal_style(enum style style) {
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m",   [STYLE_BOLD] = "\033[0;1m",   [STYLE_DIM] = "\033[0;2m",
        [STYLE_RED] = "\033[0;31m",  [STYLE_GREEN] = "\033[0;32m", [STYLE_YELLOW] = "\033[0;33m",
        [STYLE_CYAN] = "\033[0;36m",
    };
    static bool decided, styled;
    if (!decided) {
        const char *refused = getenv("NO_COLOR");
        styled = terminal_is_live(stdout) && !(refused && *refused);
        decided = true;
    }
    return styled ? codes[style] : "";
}

static struct winsize window_size(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row) return size;
    return (struct winsize){.ws_row = 24, .ws_col = 80};
}

int terminal_columns(void) {
    return window_size().ws_col;
}

int terminal_rows(void) {
    return window_size().ws_row;
}

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number) {
    interrupted = signal_number;
}

void terminal_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

bool terminal_interrupted(void) {
    return interrupted;
}

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list arguments) {
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    dg_text_make_printable(text);
    fflush(stdout);
    fprintf(stderr, "dinger: %s\n", text);
}

int terminal_fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return status;
}

void terminal_exit(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    exit(status);
}

FILE *terminal_open_output(const char *path) {
    FILE *out = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    if (!out) terminal_exit(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    return out;
}

void terminal_close_output(FILE *out, const char *path) {
    if (out == stdout) return;
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed) terminal_exit(EXIT_FAILURE, "%s: %s", path, strerror(errno));
}
