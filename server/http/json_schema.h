/* Turns field descriptions into JSON Schema 2020-12, for OpenAPI. The caller owns each result. */
#ifndef DG_SERVER_JSON_SCHEMA_H
#define DG_SERVER_JSON_SCHEMA_H

#include "proto/schema.h"

#include <cjson/cJSON.h>

enum { JSON_SCHEMA_COMPONENTS_MAX = 256 };

/* The objects that answers refer to by name. */
struct json_components {
    cJSON *schemas; /* It becomes #/components/schemas. */
    int32_t count;
    struct json_component {
        const struct dg_schema *schema;
        const char *name;
    } items[JSON_SCHEMA_COMPONENTS_MAX];
};

/* With `components`, these describe what the server writes, which may gain keys. With NULL, they
 * describe what it reads: that has limits, and no other keys. */
cJSON *json_schema_of(const struct dg_schema *schema, struct json_components *components);
cJSON *json_schema_of_field(const struct dg_field *field, struct json_components *components);
/* Adds the component "Event", to which a match's events refer. */
void json_schema_add_events(struct json_components *components);

#endif
