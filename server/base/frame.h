/* The form of records, and of messages between nodes: a described head, with its length first, and
 * then any bytes. */
#ifndef DG_SERVER_FRAME_H
#define DG_SERVER_FRAME_H

#include "proto/schema.h"

void frame_write_head(const struct dg_schema *schema, const void *head, struct dg_buffer *out);
/* Leaves the cursor at the body. */
bool frame_read_head(const struct dg_schema *schema, void *head, struct dg_cursor *in);

#endif
