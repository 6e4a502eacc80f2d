/* The binary form of any described struct. `selector` is the game whose schemas the variant fields
 * use, until a field marked DG_SELECTOR names another. */
#ifndef DG_PROTO_BINARY_H
#define DG_PROTO_BINARY_H

#include "proto/schema.h"

void dg_binary_write(const struct dg_schema *schema, const void *value, int32_t selector,
                     struct dg_buffer *out);

/* Bytes after the last known field come from a newer version, and are skipped. If the bytes end
 * early, the remaining fields must be optional or defaulted, and keep what `value` held. */
bool dg_binary_read(const struct dg_schema *schema, void *value, int32_t selector,
                    const uint8_t *bytes, size_t length, struct dg_problem *problem);

#endif
