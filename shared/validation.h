/* Checks values, and fills in a validation error: the public `struct dg_objection`. Each function
 * returns true if the value is valid, so checks chain with &&. Strings must be constants. */
#ifndef DG_SHARED_VALIDATION_H
#define DG_SHARED_VALIDATION_H

#include "dinger/flight.h"
#include "shared/fields.h"

#include <string.h>

/* Always returns false. */
bool dg_invalid(struct dg_objection *error, const char *field, const char *reason);

/* Adds to an error which item of a list it is about. Always returns false. */
bool dg_invalid_item(struct dg_objection *error, int32_t index);

/* A NaN is outside every range. A NULL `reason` stands for "is out of range". */
bool dg_require_range(struct dg_objection *error, const char *field, const char *reason,
                      double value, double min, double max);

/* Checks every number, enum, name and list length in `value` against its description. A program may
 * fill in the structs itself, so the codecs' checks are not enough. The description must be of a
 * game's own struct: its integers are int32_t, its enums have `names`, its texts are the names of
 * places or targets, and it has no variant. */
bool dg_validate(const struct dg_schema *schema, const void *value, struct dg_objection *error);

/* DG_PLACE_NAME_BYTES if the name has no closing NUL. The simulation does not call strlen. */
static inline size_t dg_name_length(const char *name) {
    size_t length = 0;
    while (length < DG_PLACE_NAME_BYTES && name[length]) length++;
    return length;
}

static inline bool dg_names_equal(const char *a, const char *b) {
    size_t length = dg_name_length(a);
    return length == dg_name_length(b) && memcmp(a, b, length) == 0;
}

/* Fills all DG_PLACE_NAME_BYTES of `to`. Returns false if the name is empty. */
static inline bool dg_name_copy(char *to, const char *from) {
    memset(to, 0, DG_PLACE_NAME_BYTES);
    memcpy(to, from, dg_name_length(from));
    return to[0] != '\0';
}

#endif
