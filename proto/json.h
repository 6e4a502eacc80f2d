/* The JSON form of any described struct. `selector` is the game whose schemas the variant fields
 * use, until a field marked DG_SELECTOR names another. */
#ifndef DG_PROTO_JSON_H
#define DG_PROTO_JSON_H

#include "proto/schema.h"

enum { DG_JSON_DEPTH_MAX = 16, DG_JSON_FILE_BYTES_MAX = 1 << 20 };

/* Writers add no closing NUL. */
void dg_json_write(const struct dg_schema *schema, const void *value, int32_t selector,
                   struct dg_buffer *out);
/* Only the fields, for a caller that writes the braces and keys of its own. */
void dg_json_write_fields(const struct dg_schema *schema, const void *value, int32_t selector,
                          struct dg_buffer *out);
/* Writes `"name":`, after a comma unless it is the first in its object. */
void dg_json_put_key(struct dg_buffer *out, const char *name);
void dg_json_put_string(struct dg_buffer *out, const char *text);
/* Writes scaled / 10^decimals exactly, without trailing zeros. */
void dg_json_put_decimal(struct dg_buffer *out, int64_t scaled, int decimals);
/* Each writes a key and its value. */
void dg_json_add_text(struct dg_buffer *out, const char *key, const char *text);
void dg_json_add_number(struct dg_buffer *out, const char *key, int64_t number);

/* Parses one whole document, which need not end in NUL; the caller frees it with cJSON_Delete.
 * On NULL, `problem` gives line and column. */
struct cJSON *dg_json_parse(const char *text, size_t length, struct dg_problem *problem);
/* The same for a file, whose name then begins the problem's text. */
struct cJSON *dg_json_parse_file(const char *path, struct dg_problem *problem);

enum dg_json_keys {
    DG_KEYS_LENIENT, /* Unknown keys come from a newer version, and are skipped. */
    DG_KEYS_STRICT,  /* They are typing mistakes, and are refused with a hint. */
};

/* Fields that the JSON leaves out keep what `value` held. Keys match in any letter case. */
bool dg_json_read(const struct dg_schema *schema, void *value, int32_t selector,
                  const struct cJSON *json, enum dg_json_keys keys, struct dg_problem *problem);
/* The same from a file, whose name then begins the problem's text. */
bool dg_json_read_file(const struct dg_schema *schema, void *value, const char *path,
                       enum dg_json_keys keys, struct dg_problem *problem);

#endif
