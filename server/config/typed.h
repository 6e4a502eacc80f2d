/* Fields whose values arrive as bare text: flags, variables and a URL's parameters. */
#ifndef DG_SERVER_TYPED_H
#define DG_SERVER_TYPED_H

#include "proto/schema.h"

/* Sets one field of `parent`, as if from JSON. The problem does not name the field. */
bool typed_read_json(const struct dg_field *field, void *parent, const struct cJSON *json,
                     struct dg_problem *problem);
/* The same, from text. */
bool typed_read(const struct dg_field *field, void *parent, const char *text,
                struct dg_problem *problem);

#endif
