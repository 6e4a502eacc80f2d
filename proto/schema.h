/* What the binary and JSON codecs share: reading, checking and setting one described field. */
#ifndef DG_PROTO_SCHEMA_H
#define DG_PROTO_SCHEMA_H

#include "proto/buffer.h"
#include "proto/problem.h"
#include "shared/fields.h"

struct cJSON;

/* For a value with a form of its own, such as the compact path. Readers return false, with the
 * cause in `problem`. */
struct dg_custom_codec {
    const char *type_name; /* What help text calls the value, such as "HOST:PORT". */
    void (*write_binary)(const void *value, struct dg_buffer *out);
    bool (*read_binary)(void *value, struct dg_cursor *in, struct dg_problem *problem);
    void (*write_json)(const void *value, struct dg_buffer *out);
    bool (*read_json)(void *value, const struct cJSON *json, struct dg_problem *problem);
};

/* The largest integer that a JSON number carries safely through any parser. */
#define DG_INT_MAX 999999999999999.0

/* The schema of an object or of a list's item. `selector` chooses it if the field is a variant. */
const struct dg_schema *dg_field_schema(const struct dg_field *field, int32_t selector);
/* NULL if `value` is not one of the enum's. */
const char *dg_field_enum_name(const struct dg_field *field, int32_t value);
/* The most items that a list can hold. */
int32_t dg_field_capacity(const struct dg_field *field);
/* False only for an optional field whose flag in `parent` is clear. */
bool dg_field_present(const struct dg_field *field, const void *parent);
/* A number as the integer that is sent: with two decimal places, 1.25 is 125. */
int64_t dg_field_get_number(const struct dg_field *field, const void *value);

/* These return false, with the cause in `problem`, for what the description does not allow. */
bool dg_field_set_number(const struct dg_field *field, void *value, int64_t scaled,
                         struct dg_problem *problem);
bool dg_field_set_text(const struct dg_field *field, void *value, const char *text, size_t length,
                       struct dg_problem *problem);
bool dg_field_check_count(const struct dg_field *field, uint64_t count, struct dg_problem *problem);
/* Says that `number` is outside the field's range, and returns false. */
bool dg_field_refuse_number(const struct dg_field *field, double number,
                            struct dg_problem *problem);
int64_t dg_power_of_ten(int decimals);

#endif
