#include "proto/problem.h"

#include "proto/text.h"

#include <stdarg.h>
#include <stdio.h>

bool dg_problem_set(struct dg_problem *problem, const char *format, ...) {
    /* Formatted aside, because an argument may be the problem's own text. */
    char text[2 * DG_PROBLEM_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dg_text_make_printable(text);
    DG_TEXT_COPY(problem->text, text);
    problem->has_path = false;
    return false;
}

bool dg_problem_in_field(struct dg_problem *problem, const char *name) {
    const char *joint = !problem->has_path ? ": " : problem->text[0] == '[' ? "" : ".";
    dg_problem_set(problem, "%s%s%s", name, joint, problem->text);
    problem->has_path = true;
    return false;
}

bool dg_problem_in_item(struct dg_problem *problem, int32_t index) {
    char name[16];
    snprintf(name, sizeof name, "[%d]", (int)index);
    return dg_problem_in_field(problem, name);
}

bool dg_problem_in_source(struct dg_problem *problem, const char *source) {
    return dg_problem_set(problem, "%s: %s", source, problem->text);
}

bool dg_problem_from_validation_error(struct dg_problem *problem,
                                      const struct dg_objection *invalid) {
    if (invalid->has_range) {
        dg_problem_set(problem, "%s, %.15g to %.15g", invalid->reason, invalid->min, invalid->max);
    } else {
        dg_problem_set(problem, "%s", invalid->reason);
    }
    if (invalid->index >= 0) dg_problem_in_item(problem, invalid->index);
    return invalid->field ? dg_problem_in_field(problem, invalid->field) : false;
}
