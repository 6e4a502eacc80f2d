#include "proto/hint.h"

#include "proto/text.h"

#include <stdio.h>
#include <string.h>

enum { ONE_EDIT_LETTERS_MIN = 3, TWO_EDITS_LETTERS_MIN = 8, COMPLETED_LETTERS_MIN = 4 };

static bool swaps_two_neighbours(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return a[0] && b[0] && a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0;
}

static void add_choice(struct dg_hint *hint, const char *name) {
    size_t used = strlen(hint->choices), space = sizeof hint->choices - used;
    if (hint->choices_omitted || strlen(", ") + strlen(name) >= space)
        hint->choices_omitted++;
    else
        snprintf(hint->choices + used, space, "%s%s", used ? ", " : "", name);
}

void dg_hint_consider(struct dg_hint *hint, const char *name) {
    add_choice(hint, name);
    /* An option's dashes make it no more like another. */
    const char *typed = hint->typed + strspn(hint->typed, "-"), *bare = name + strspn(name, "-");
    if (strlen(typed) >= COMPLETED_LETTERS_MIN && strncmp(typed, bare, strlen(typed)) == 0) {
        hint->completions++;
        DG_TEXT_COPY(hint->completion, name);
    }
    size_t letters = strlen(bare);
    int edits_max = (letters >= ONE_EDIT_LETTERS_MIN) + (letters >= TWO_EDITS_LETTERS_MIN);
    int edits = swaps_two_neighbours(typed, bare) ? 1 : dg_text_distance(typed, bare);
    if (edits > edits_max || (hint->nearest[0] && edits >= hint->nearest_edits)) return;
    hint->nearest_edits = edits;
    DG_TEXT_COPY(hint->nearest, name);
}

const char *dg_hint_text(struct dg_hint *hint) {
    const char *quote = hint->is_quoted ? "\"" : "";
    if (hint->nearest[0] || hint->completions == 1)
        snprintf(hint->text, sizeof hint->text, "did you mean %s%s%s?", quote,
                 hint->nearest[0] ? hint->nearest : hint->completion, quote);
    else if (!hint->choices[0])
        DG_TEXT_COPY(hint->text, "none is expected here");
    else if (!hint->choices_omitted)
        snprintf(hint->text, sizeof hint->text, "the choices are %s", hint->choices);
    else if (hint->full_list)
        snprintf(hint->text, sizeof hint->text, "%s lists the choices", hint->full_list);
    else
        snprintf(hint->text, sizeof hint->text, "the choices are %s and %d more", hint->choices,
                 hint->choices_omitted);
    return hint->text;
}
