/* What surrounds a message's fields in each dialect. */
#include "proto/binary.h"
#include "proto/json.h"
#include "proto/message_parts.h"
#include "proto/text.h"

#include <cjson/cJSON.h>

const struct dg_message_kind *dg_kind_of_type(const struct dg_message_kind *kinds, int32_t type) {
    while (kinds->name && kinds->type != type) kinds++;
    return kinds->name ? kinds : NULL;
}

const struct dg_message_kind *dg_kind_named(const struct dg_message_kind *kinds, const char *name) {
    while (kinds->name && !dg_text_equal_caseless(kinds->name, name)) kinds++;
    return kinds->name ? kinds : NULL;
}

void dg_envelope_write(const struct dg_message_kind *kind, const char *name, const void *message,
                       enum dg_dialect dialect, struct dg_buffer *out) {
    if (dialect == DG_DIALECT_BINARY) {
        dg_put_byte(out, (uint8_t)kind->type);
        dg_binary_write(kind->schema, message, 0, out);
        return;
    }
    dg_put_text(out, "{\"type\":");
    dg_json_put_string(out, name);
    dg_json_write_fields(kind->schema, message, 0, out);
    dg_put_byte(out, '}');
}

cJSON *dg_envelope_parse(const uint8_t *bytes, size_t length, const char **name,
                         struct dg_problem *problem) {
    cJSON *json = dg_json_parse((const char *)bytes, length, problem);
    if (!json) return NULL;
    *name = cJSON_GetStringValue(cJSON_GetObjectItem(json, "type"));
    if (*name) return json;
    cJSON_Delete(json);
    dg_problem_set(problem, "a message must be an object with a string \"type\"");
    return NULL;
}
