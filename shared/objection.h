/* Filling in a refusal. Each function returns whether all is well, so checks chain with &&. */
#ifndef DG_SHARED_OBJECTION_H
#define DG_SHARED_OBJECTION_H

#include "dinger/flight.h"

static inline bool dg_object(struct dg_objection *objection, const char *field,
                             const char *reason) {
    *objection = (struct dg_objection){.field = field, .reason = reason, .index = -1};
    return false;
}

/* Says which item of a list the objection just made is about. */
static inline bool dg_object_in_item(struct dg_objection *objection, int32_t index) {
    objection->index = index;
    return false;
}

/* A NaN is outside every range. */
static inline bool dg_require_range(struct dg_objection *objection, const char *field,
                                    const char *reason, double value, double min, double max) {
    if (value >= min && value <= max) return true;
    *objection = (struct dg_objection){field, reason, -1, true, min, max};
    return false;
}

static inline bool dg_require(struct dg_objection *objection, const char *field, double value,
                              double min, double max) {
    return dg_require_range(objection, field, "is out of range", value, min, max);
}

/* DG_PLACE_NAME_BYTES if it has no end. The simulation calls no string function of libc. */
static inline size_t dg_name_length(const char *name) {
    size_t length = 0;
    while (length < DG_PLACE_NAME_BYTES && name[length]) length++;
    return length;
}

static inline bool dg_require_name(struct dg_objection *objection, const char *field,
                                   const char name[DG_PLACE_NAME_BYTES]) {
    return dg_require_range(objection, field, "has too few or too many bytes in its name",
                            (double)dg_name_length(name), 1, DG_PLACE_NAME_BYTES - 1);
}

#endif
