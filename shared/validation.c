#include "shared/validation.h"

#include "shared/exact.h"

bool dg_invalid(struct dg_objection *error, const char *field, const char *reason) {
    *error = (struct dg_objection){.field = field, .reason = reason, .index = -1};
    return false;
}

bool dg_invalid_item(struct dg_objection *error, int32_t index) {
    error->index = index;
    return false;
}

bool dg_require_range(struct dg_objection *error, const char *field, const char *reason,
                      double value, double min, double max) {
    if (value >= min && value <= max) return true;
    *error = (struct dg_objection){field, reason ? reason : "is out of range", -1, true, min, max};
    return false;
}

static double decimal_to_check(const struct dg_field *field, double value) {
    if (!(field->flags & DG_ROUND_FIRST)) return value;
    return field->decimals == 2 ? dg_hundredths(value) : dg_thousandths(value);
}

static int32_t last_enumerator(const struct dg_field *field) {
    int32_t last = 0;
    while (field->names[last + 1]) last++;
    return last;
}

static bool check_fields(const struct dg_schema *schema, const char *parent, const char *outer_name,
                         struct dg_objection *error);

static bool check_list(const struct dg_field *field, const char *parent, const char *name,
                       struct dg_objection *error) {
    int32_t count = *(const int32_t *)(parent + field->count_offset);
    size_t capacity = field->size / field->item_size;
    if (!dg_require_range(error, name, "has too few or too many items", count, field->min,
                          (double)capacity)) {
        return false;
    }
    for (int32_t i = 0; i < count; i++) {
        const char *item = parent + field->offset + (size_t)i * field->item_size;
        if (!check_fields(field->schema, item, name, error)) return dg_invalid_item(error, i);
    }
    return true;
}

static bool check_field(const struct dg_field *field, const char *parent, const char *outer_name,
                        struct dg_objection *error) {
    const char *value = parent + field->offset;
    const char *own_name = field->path ? field->path : field->name;
    bool has_own_name = field->path || !outer_name;
    const char *name = has_own_name ? own_name : outer_name;
    const char *reason = has_own_name ? NULL : field->out_of_range;
    switch (field->kind) {
    case DG_KIND_INT:
        return dg_require_range(error, name, reason, *(const int32_t *)value, field->min,
                                field->max);
    case DG_KIND_DECIMAL:
        return dg_require_range(error, name, reason,
                                decimal_to_check(field, *(const double *)value), field->min,
                                field->max);
    case DG_KIND_ENUM:
        return dg_require_range(error, name, reason, *(const int32_t *)value, 0,
                                last_enumerator(field));
    case DG_KIND_TEXT:
        return dg_require_range(error, name, "has too few or too many bytes in its name",
                                (double)dg_name_length(value), field->min, DG_PLACE_NAME_BYTES - 1);
    case DG_KIND_OBJECT:
        return check_fields(field->schema, value, name, error);
    case DG_KIND_LIST:
        return check_list(field, parent, name, error);
    default:
        return true;
    }
}

static bool check_fields(const struct dg_schema *schema, const char *parent, const char *outer_name,
                         struct dg_objection *error) {
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        if (field->presence && !*(const bool *)(parent + field->presence - 1)) continue;
        if (!check_field(field, parent, outer_name, error)) return false;
    }
    return true;
}

bool dg_validate(const struct dg_schema *schema, const void *value, struct dg_objection *error) {
    return check_fields(schema, value, NULL, error);
}
