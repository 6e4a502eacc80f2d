/* The binary form of any described struct. `selector` picks variants until a field does. */
#ifndef DG_PROTO_BINARY_H
#define DG_PROTO_BINARY_H

#include "proto/schema.h"

void dg_binary_write(const struct dg_schema *schema, const void *value, int32_t selector,
                     struct dg_buffer *out);

/* Reads to the end of the bytes. Any after the last known field are a newer writer's, and are
 * skipped; optional and defaulted fields missing at the end keep what `value` held. */
bool dg_binary_read(const struct dg_schema *schema, void *value, int32_t selector,
                    const uint8_t *bytes, size_t length, struct dg_problem *problem);

#endif
