#include "client-stub/cli/options.h"

#include "client-stub/cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 28 };

static void print_default(const struct option_spec *option) {
    if (option->variable) printf(" [$%s]", option->variable);
    if (option->given || option->required) return;
    if (option->integer && *option->integer) printf(" (default %d)", *option->integer);
    if (option->number && *option->number != 0) printf(" (default %g)", *option->number);
    if (option->choice) printf(" (default %s)", option->choices[*option->choice]);
    if (option->text && *option->text) printf(" (default %s)", *option->text);
}

static void print_options(const struct option_spec *options) {
    for (const struct option_spec *option = options; option->name; option++) {
        int width = printf("  %s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", option->help);
        if (option->choice) {
            char choices[OPTION_CHOICES_BYTES];
            option_list_choices(option, choices);
            printf(": %s", choices);
        }
        print_default(option);
        putchar('\n');
    }
    printf("  %-*s%s\n", HELP_COLUMN - 2, "--help", "show this text");
}

void options_parse(const char *usage, const char *about, const struct option_spec *options,
                   int argc, char **argv) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") != 0 && strcmp(argv[i], "-h") != 0) continue;
        printf("Usage: dinger %s\n\n%s\n\n", usage, about);
        print_options(options);
        exit(EXIT_SUCCESS);
    }
    struct option_parser parser = {options, "--help", usage};
    struct dg_problem problem;
    if (!options_read(&parser, argc, argv, &problem)) terminal_exit(EXIT_USAGE, "%s", problem.text);
}

const char *const *room_options_games(void) {
    static const char *names[DG_GAME_COUNT + 1];
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) names[game] = dg_game(game)->name;
    return names;
}

void room_options_apply(const struct room_options *given, struct dg_room_options *room) {
    dg_room_options_default(room);
    room->game = given->game;
    room->park = given->park;
    if (given->outs) room->rules.outs = given->outs;
    if (given->seat_hold_ms) room->rules.seat_hold_ms = given->seat_hold_ms;
    room->tag = given->tag;
}

struct dg_room_query room_options_query(const struct room_options *given, int32_t seats) {
    return (struct dg_room_query){given->park, given->tag, .game = given->game, .seats = seats};
}
