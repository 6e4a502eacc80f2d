/* Output that suits a terminal or a pipe, and messages to the user. */
#ifndef DG_CLI_TERMINAL_H
#define DG_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Bad usage or input. Any other failure is EXIT_FAILURE. */
enum { EXIT_USAGE = 2 };

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW, STYLE_CYAN };

/* Whether a person is watching the stream on something that understands escape codes. */
bool terminal_is_live(FILE *stream);
/* The code that starts a style on standard output; "" in a pipe or under NO_COLOR. */
const char *terminal_style(enum style style);
/* Of standard output; 80 by 24 in a pipe. */
int terminal_columns(void);
int terminal_rows(void);

/* From now on Ctrl-C, SIGTERM and SIGHUP end a wait and set a flag, and do not end the process. */
void terminal_catch_interrupts(void);
bool terminal_interrupted(void);

/* A file to write, or standard output for "-". Both exit with a message if they fail. */
FILE *terminal_open_output(const char *path);
void terminal_close_output(FILE *out, const char *path);

/* Writes "dinger: MESSAGE" as one line on standard error, with control characters made harmless.
 * Returns `status`, so that a command can `return terminal_fail(...)`. */
int terminal_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void terminal_exit(int status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
