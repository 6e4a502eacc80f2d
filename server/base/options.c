#include "server/base/options.h"

#include "proto/hint.h"
#include "proto/text.h"
#include "server/base/assertion.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 64 };

static bool is_positional(const struct option_spec *option) {
    return option->name[0] != '-';
}

void option_list_choices(const struct option_spec *option, char text[OPTION_CHOICES_BYTES]) {
    text[0] = '\0';
    for (const char *const *choice = option->choices; *choice; choice++) {
        size_t used = strlen(text);
        const char *joint = !used ? "" : choice[1] ? ", " : " or ";
        snprintf(text + used, OPTION_CHOICES_BYTES - used, "%s%s", joint, *choice);
    }
}

static bool store_number(const struct option_spec *option, const char *text,
                         struct dg_problem *problem) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        return dg_problem_set(problem, "\"%s\" is not a number", text);
    if (option->integer && value != floor(value))
        return dg_problem_set(problem, "%s is not a whole number", text);
    if (value < option->min || value > option->max)
        return dg_problem_set(problem, "%s is outside %.15g to %.15g", text, option->min,
                              option->max);
    if (option->integer) *option->integer = (int32_t)value;
    if (option->number) *option->number = value;
    return true;
}

static bool store_choice(const struct option_spec *option, const char *text,
                         struct dg_problem *problem) {
    for (*option->choice = 0; option->choices[*option->choice]; ++*option->choice)
        if (dg_text_equal_caseless(text, option->choices[*option->choice])) return true;
    char choices[OPTION_CHOICES_BYTES];
    option_list_choices(option, choices);
    return dg_problem_set(problem, "\"%s\" is not %s", text, choices);
}

static bool store(const struct option_parser *parser, const struct option_spec *option,
                  const char *text, struct dg_problem *problem) {
    if (option->given) *option->given = true;
    if (option->flag) *option->flag = true;
    if (option->text) *option->text = text;
    if (option->copy && snprintf(option->copy, (size_t)option->max, "%s", text) >= option->max)
        return dg_problem_set(problem, "is longer than %.0f bytes", option->max - 1);
    if (option->integer || option->number) return store_number(option, text, problem);
    if (option->choice) return store_choice(option, text, problem);
    if (option->read) return option->read(parser->context, option->data, text, problem);
    if (!option->texts) return true;
    if (option->texts->count == OPTION_TEXTS_MAX)
        return dg_problem_set(problem, "more than %d were given", OPTION_TEXTS_MAX);
    option->texts->items[option->texts->count++] = text;
    return true;
}

/* Reads the option at `**word`, and moves `*word` on if its value is the next word. */
static bool read_named(const struct option_parser *parser, char ***word, char **end, bool *seen,
                       struct dg_problem *problem) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(**word, "="), **word);
    if (name[0] != '-')
        return dg_problem_set(problem, "\"%s\" is not an option; see %s", name, parser->help);
    struct dg_hint hint = {name, .full_list = parser->help};
    const struct option_spec *option = parser->options;
    for (; option->name && strcmp(option->name, **word) != 0; option++) {
        if ((option->ignores_case ? strcasecmp(option->name, name) : strcmp(option->name, name)) ==
            0)
            break;
        if (!is_positional(option) && !option->is_hidden) dg_hint_consider(&hint, option->name);
    }
    if (!option->name)
        return dg_problem_set(problem, "unknown option %s; %s", name, dg_hint_text(&hint));
    seen[option - parser->options] = true;

    const char *rest = **word + strlen(option->name), *text = *rest ? rest + 1 : option->implied;
    if (option->flag && *rest) return dg_problem_set(problem, "%s takes no value", name);
    if (option->flag) text = "";
    if (!text && (*word + 1 == end || strncmp((*word)[1], "--", 2) == 0))
        return dg_problem_set(problem, "%s needs a value", name);
    if (!text) text = *++*word;
    return store(parser, option, text, problem) || dg_problem_in_source(problem, name);
}

static bool read_positional(const struct option_parser *parser, const char *word, bool *seen,
                            struct dg_problem *problem) {
    for (const struct option_spec *option = parser->options; option->name; option++, seen++) {
        if (!is_positional(option) || (*seen && !option->texts)) continue;
        *seen = true;
        return store(parser, option, word, problem) || dg_problem_in_source(problem, option->name);
    }
    return dg_problem_set(problem, "unexpected argument \"%s\"; usage: dinger %s", word,
                          parser->usage);
}

static bool read_unseen(const struct option_parser *parser, const struct option_spec *option,
                        struct dg_problem *problem) {
    const char *value = option->variable ? getenv(option->variable) : NULL;
    if (value && *value)
        return store(parser, option, value, problem) ||
               dg_problem_in_source(problem, option->variable);
    return !option->required ||
           dg_problem_set(problem, "%s is missing; usage: dinger %s", option->name, parser->usage);
}

bool options_read(const struct option_parser *parser, int argc, char **argv,
                  struct dg_problem *problem) {
    size_t count = 0;
    while (parser->options[count].name) count++;
    assert(count <= OPTIONS_MAX);
    bool seen[OPTIONS_MAX] = {false}, options_ended = false, read = true;
    for (char **word = argv + 1, **end = argv + argc; read && word < end; word++) {
        if (parser->usage && (options_ended || (*word)[0] != '-' || !(*word)[1]))
            read = read_positional(parser, *word, seen, problem);
        else if (parser->usage && strcmp(*word, "--") == 0)
            options_ended = true;
        else
            read = read_named(parser, &word, end, seen, problem);
    }
    for (size_t i = 0; read && i < count; i++)
        read = seen[i] || read_unseen(parser, &parser->options[i], problem);
    return read;
}
