/* The `dinger` command: picks a subcommand and runs it. */
#include "client-stub/cli/commands.h"
#include "client-stub/cli/options.h"
#include "client-stub/cli/terminal.h"
#include "proto/hint.h"
#include "proto/messages.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define COMMAND_ROW(name, summary) {#name, summary, name##_command},
static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {COMMANDS(COMMAND_ROW)};

int version_command(int argc, char **argv) {
    const struct option_spec options[] = {{0}};
    options_parse("version", "Prints the version.", options, argc, argv);
    printf("dinger %s (protocol %d, simulation %d)\n", DG_VERSION, DG_PROTOCOL, DG_SIM_VERSION);
    return EXIT_SUCCESS;
}

static void print_commands(FILE *out) {
    fputs("Usage: dinger COMMAND [options]\n\n", out);
    for (size_t i = 0; i < DG_COUNT_OF(commands); i++)
        fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`dinger COMMAND --help` lists a command's options.\n", out);
}

static int run(int argc, char **argv) {
    const char *name = strcmp(argv[0], "--version") ? argv[0] : "version";
    struct dg_hint hint = {name, .full_list = "--help"};
    for (size_t i = 0; i < DG_COUNT_OF(commands); i++) {
        if (!strcmp(name, commands[i].name)) return commands[i].run(argc, argv);
        dg_hint_consider(&hint, commands[i].name);
    }
    return terminal_fail(EXIT_USAGE, "unknown command %s; %s", name, dg_hint_text(&hint));
}

static int help(char *command) {
    if (command) return run(2, (char *[]){command, "--help", NULL});
    print_commands(stdout);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_commands(stderr);
        return EXIT_USAGE;
    }
    if (sodium_init() < 0) return terminal_fail(EXIT_FAILURE, "libsodium could not start");
    bool wants_help =
        !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    int status = wants_help ? help(argv[2]) : run(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return terminal_fail(EXIT_FAILURE, "standard output could not be written");
    return status;
}
