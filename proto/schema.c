/* Reaches and checks one described field. Both codecs validate through here. */
#include "proto/schema.h"

#include "proto/text.h"

#include <math.h>
#include <string.h>

int64_t dg_power_of_ten(int decimals) {
    int64_t power = 1;
    while (decimals-- > 0) power *= 10;
    return power;
}

const struct dg_schema *dg_field_schema(const struct dg_field *field, int32_t selector) {
    return field->variant ? field->variant(selector) : field->schema;
}

const char *dg_field_enum_name(const struct dg_field *field, int32_t value) {
    if (value < 0) return NULL;
    if (field->name_of) return field->name_of(value);
    for (int32_t i = 0; i < value; i++) {
        if (!field->names[i]) return NULL;
    }
    return field->names[value];
}

int32_t dg_field_capacity(const struct dg_field *field) {
    return (int32_t)(field->size / field->item_size);
}

bool dg_field_present(const struct dg_field *field, const void *parent) {
    return !field->presence || *((const bool *)parent + field->presence - 1);
}

int64_t dg_field_get_number(const struct dg_field *field, const void *value) {
    if (field->kind == DG_KIND_BOOL) return *(const bool *)value;
    if (field->kind == DG_KIND_DECIMAL) {
        return llround(*(const double *)value * (double)dg_power_of_ten(field->decimals));
    }
    return field->size == sizeof(int64_t) ? *(const int64_t *)value : *(const int32_t *)value;
}

bool dg_field_refuse_number(const struct dg_field *field, double number,
                            struct dg_problem *problem) {
    return dg_problem_set(problem, "%.15g is outside %.15g to %.15g", number, field->min,
                          field->max);
}

static bool set_enum(const struct dg_field *field, int32_t *value, int64_t number,
                     struct dg_problem *problem) {
    bool known = number >= 0 && number <= INT32_MAX && dg_field_enum_name(field, (int32_t)number);
    if (!known && !(field->flags & DG_GROWING)) {
        return dg_problem_set(problem, "%.0f is not one of its values", (double)number);
    }
    *value = known ? (int32_t)number : (int32_t)field->max;
    return true;
}

bool dg_field_set_number(const struct dg_field *field, void *value, int64_t scaled,
                         struct dg_problem *problem) {
    if (field->kind == DG_KIND_ENUM) return set_enum(field, value, scaled, problem);
    if (field->kind == DG_KIND_BOOL) {
        *(bool *)value = scaled != 0;
        return true;
    }
    double number = (double)scaled / (double)dg_power_of_ten(field->decimals);
    if (number < field->min || number > field->max) {
        return dg_field_refuse_number(field, number, problem);
    }
    if (field->kind == DG_KIND_DECIMAL) {
        *(double *)value = number;
    } else if (field->size == sizeof(int64_t)) {
        *(int64_t *)value = scaled;
    } else {
        *(int32_t *)value = (int32_t)scaled;
    }
    return true;
}

bool dg_field_set_text(const struct dg_field *field, void *value, const char *text, size_t length,
                       struct dg_problem *problem) {
    if (length >= field->size) {
        return dg_problem_set(problem, "is longer than %d bytes", (int)field->size - 1);
    }
    bool left_out = !length && (field->flags & DG_QUIET);
    if ((double)length < field->min && !left_out) {
        return length ? dg_problem_set(problem, "is shorter than %d bytes", (int)field->min)
                      : dg_problem_set(problem, "is empty");
    }
    if (!dg_text_is_utf8(text, length)) return dg_problem_set(problem, "is not valid UTF-8");
    if (!(field->flags & DG_OPAQUE) && !dg_text_is_printable(text, length)) {
        return dg_problem_set(problem, "holds a control character");
    }
    memcpy(value, text, length);
    memset((char *)value + length, 0, field->size - length);
    return true;
}

bool dg_field_check_count(const struct dg_field *field, uint64_t count,
                          struct dg_problem *problem) {
    if ((double)count >= field->min && count <= (uint64_t)dg_field_capacity(field)) return true;
    return dg_problem_set(problem, "has %.0f items, and must have %d to %d", (double)count,
                          (int)field->min, (int)dg_field_capacity(field));
}
