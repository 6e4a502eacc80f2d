/* The form of every message between nodes: a described head, with its length first, and then any
 * bytes. */
#ifndef DG_SERVER_FRAME_H
#define DG_SERVER_FRAME_H

#include "proto/schema.h"

/* The number is the version of what travels on them, whose schemas only grow at their ends. */
#define SUBJECT_HEARTBEATS "dinger.1.cards"
#define SUBJECT_NODE "dinger.1.node."
#define SUBJECT_ROOM "dinger.1.room."

void frame_write_head(const struct dg_schema *schema, const void *head, struct dg_buffer *out);
/* Leaves the cursor at the body. */
bool frame_read_head(const struct dg_schema *schema, void *head, struct dg_cursor *in);

#endif
