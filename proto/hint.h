/* What to tell someone who typed an unknown name: the one they nearly typed, or else the choices.
 */
#ifndef DG_PROTO_HINT_H
#define DG_PROTO_HINT_H

#include <stdbool.h>

enum { DG_HINT_NAME_BYTES = 72, DG_HINT_CHOICES_BYTES = 192 };

/* Set the first three, and zero the rest. */
struct dg_hint {
    const char *typed;
    bool is_quoted;
    const char *full_list; /* Such as "--help", for when the choices do not fit; or NULL. */

    char nearest[DG_HINT_NAME_BYTES], completion[DG_HINT_NAME_BYTES];
    int nearest_edits, completions, choices_omitted;
    char choices[DG_HINT_CHOICES_BYTES];
    char text[DG_HINT_CHOICES_BYTES + 64];
};

/* Call it for each name that would have been right. */
void dg_hint_consider(struct dg_hint *hint, const char *name);
/* Reads like `did you mean outs?` or `the choices are outs, seats`. It lasts as long as `hint`. */
const char *dg_hint_text(struct dg_hint *hint);

#endif
