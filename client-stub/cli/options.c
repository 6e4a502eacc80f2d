/* Command-line options from a table, which also gives the command its --help. */
#include "client-stub/cli/options.h"

#include "client-stub/cli/terminal.h"
#include "proto/hint.h"
#include "proto/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS_MAX = 64, NAME_BYTES = 64, HELP_COLUMN = 28, CHOICES_TEXT_BYTES = 200 };

static bool is_positional(const struct option_spec *option) {
    return option->name[0] != '-';
}

static void list_choices(const struct option_spec *option, char text[CHOICES_TEXT_BYTES]) {
    text[0] = '\0';
    for (const char *const *choice = option->choices; *choice; choice++) {
        size_t used = strlen(text);
        const char *joint = !used ? "" : choice[1] ? ", " : " or ";
        snprintf(text + used, CHOICES_TEXT_BYTES - used, "%s%s", joint, *choice);
    }
}

static void print_default(const struct option_spec *option) {
    if (option->variable) printf(" [$%s]", option->variable);
    if (option->given || option->required) return;
    if (option->integer && *option->integer) printf(" (default %d)", *option->integer);
    if (option->number && *option->number != 0) printf(" (default %g)", *option->number);
    if (option->choice) printf(" (default %s)", option->choices[*option->choice]);
    if (option->text && *option->text) printf(" (default %s)", *option->text);
}

static void print_help(const struct command_spec *command) {
    printf("Usage: dinger %s\n\n%s\n\n", command->usage, command->about);
    for (const struct option_spec *option = command->options; option->name; option++) {
        int width = printf("  %s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", option->help);
        if (option->choice) {
            char choices[CHOICES_TEXT_BYTES];
            list_choices(option, choices);
            printf(": %s", choices);
        }
        print_default(option);
        putchar('\n');
    }
    printf("  %-*s%s\n", HELP_COLUMN - 2, "--help", "show this text");
}

static double read_number(const struct option_spec *option, const char *source, const char *text) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        terminal_exit(EXIT_USAGE, "%s: \"%s\" is not a number", source, text);
    if (option->integer && value != floor(value))
        terminal_exit(EXIT_USAGE, "%s: %s is not a whole number", source, text);
    if (value < option->min || value > option->max)
        terminal_exit(EXIT_USAGE, "%s: %s is outside %.15g to %.15g", source, text, option->min,
                      option->max);
    return value;
}

static int32_t read_choice(const struct option_spec *option, const char *source, const char *text) {
    for (int32_t i = 0; option->choices[i]; i++)
        if (dg_text_equal_caseless(text, option->choices[i])) return i;
    char choices[CHOICES_TEXT_BYTES];
    list_choices(option, choices);
    terminal_exit(EXIT_USAGE, "%s: \"%s\" is not %s", source, text, choices);
}

/* `source` names where the text came from: the option or its variable. */
static void store(const struct option_spec *option, const char *source, const char *text) {
    if (option->given) *option->given = true;
    if (option->flag) *option->flag = true;
    if (option->integer) *option->integer = (int32_t)read_number(option, source, text);
    if (option->number) *option->number = read_number(option, source, text);
    if (option->choice) *option->choice = read_choice(option, source, text);
    if (option->text) *option->text = text;
    if (!option->texts) return;
    if (option->texts->count == OPTION_TEXTS_MAX)
        terminal_exit(EXIT_USAGE, "%s: more than %d were given", source, OPTION_TEXTS_MAX);
    option->texts->items[option->texts->count++] = text;
}

static const struct option_spec *find_named(const struct command_spec *command, const char *word) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    struct dg_hint hint = {name, .full_list = "--help"};
    for (const struct option_spec *option = command->options; option->name; option++) {
        if (!strcmp(option->name, name)) return option;
        if (!is_positional(option)) dg_hint_consider(&hint, option->name);
    }
    terminal_exit(EXIT_USAGE, "unknown option %s; %s", name, dg_hint_text(&hint));
}

static const struct option_spec *find_positional(const struct command_spec *command,
                                                 const bool *seen, const char *word) {
    for (const struct option_spec *option = command->options; option->name; option++)
        if (is_positional(option) && (option->texts || !seen[option - command->options]))
            return option;
    terminal_exit(EXIT_USAGE, "unexpected argument \"%s\"; usage: dinger %s", word, command->usage);
}

/* Moves `*word` on if the value is the next word. */
static const char *take_value(const struct option_spec *option, char ***word) {
    const char *equals = strchr(**word, '=');
    if (option->flag && equals) terminal_exit(EXIT_USAGE, "%s takes no value", option->name);
    if (option->flag) return "";
    if (equals) return equals + 1;
    const char *value = *++*word;
    if (!value || !strncmp(value, "--", 2))
        terminal_exit(EXIT_USAGE, "%s needs a value", option->name);
    return value;
}

static void fill_in_unseen(const struct command_spec *command, const bool *seen) {
    for (const struct option_spec *option = command->options; option->name; option++) {
        if (seen[option - command->options]) continue;
        const char *value = option->variable ? getenv(option->variable) : NULL;
        if (value && *value)
            store(option, option->variable, value);
        else if (option->required)
            terminal_exit(EXIT_USAGE, "%s is missing; usage: dinger %s", option->name,
                          command->usage);
    }
}

void options_parse(const struct command_spec *command, int argc, char **argv) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") != 0 && strcmp(argv[i], "-h") != 0) continue;
        print_help(command);
        exit(EXIT_SUCCESS);
    }
    bool seen[OPTIONS_MAX] = {false};
    bool options_ended = false;
    for (char **word = argv + 1; word < argv + argc; word++) {
        bool named = !options_ended && (*word)[0] == '-' && (*word)[1];
        if (named && !strcmp(*word, "--")) {
            options_ended = true;
            continue;
        }
        const struct option_spec *option =
            named ? find_named(command, *word) : find_positional(command, seen, *word);
        store(option, option->name, named ? take_value(option, &word) : *word);
        seen[option - command->options] = true;
    }
    fill_in_unseen(command, seen);
}
