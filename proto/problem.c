#include "proto/problem.h"

#include "proto/text.h"

#include <stdarg.h>
#include <stdio.h>

DG_FORMATS(2, 0)
static void set(struct dg_problem *problem, const char *format, va_list arguments) {
    /* Formatted aside, because an argument may be the problem's own text. */
    char text[2 * DG_PROBLEM_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    dg_text_make_printable(text);
    DG_TEXT_COPY(problem->text, text);
    problem->has_path = false;
}

bool dg_problem_set(struct dg_problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set(problem, format, arguments);
    va_end(arguments);
    return false;
}

enum dg_error dg_refuse(struct dg_problem *problem, enum dg_error code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set(problem, format, arguments);
    va_end(arguments);
    return code;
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
