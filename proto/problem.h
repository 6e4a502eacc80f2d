/* An error message about some input: where the fault is, and what it is. */
#ifndef DG_PROTO_PROBLEM_H
#define DG_PROTO_PROBLEM_H

#include "dinger/base.h"

enum { DG_PROBLEM_BYTES = 320 };

/* Reads like `wall[2].height_ft: 900 is outside 0 to 200`. Always valid UTF-8 with no control
 * characters, whatever input it quotes. */
struct dg_problem {
    char text[DG_PROBLEM_BYTES];
    bool has_path; /* The text begins with a field's path. */
};

#ifdef __GNUC__
#define DG_FORMATS(text, first) __attribute__((format(printf, text, first)))
#else
#define DG_FORMATS(text, first)
#endif

/* Sets the problem, and returns `code`. */
enum dg_error dg_refuse(struct dg_problem *problem, enum dg_error code, const char *format, ...)
    DG_FORMATS(3, 4);
/* Each returns false, so that a reader can `return dg_problem_set(...)`. */
bool dg_problem_set(struct dg_problem *problem, const char *format, ...) DG_FORMATS(2, 3);
/* Puts a field's name, or a list's index, ahead of the path so far. */
bool dg_problem_in_field(struct dg_problem *problem, const char *name);
bool dg_problem_in_item(struct dg_problem *problem, int32_t index);
/* Puts a file's name or the like ahead of the whole text. */
bool dg_problem_in_source(struct dg_problem *problem, const char *source);
bool dg_problem_from_validation_error(struct dg_problem *problem,
                                      const struct dg_objection *invalid);

#endif
