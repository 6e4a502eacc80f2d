/* Writes JSON straight from a description. cJSON would allocate a node for each value, and does not
 * print every decimal so that it reads back the same. */
#include "proto/json.h"

static void put_hex_byte(struct dg_buffer *out, uint8_t byte) {
    dg_put_byte(out, (uint8_t)"0123456789abcdef"[byte >> 4]);
    dg_put_byte(out, (uint8_t)"0123456789abcdef"[byte & 15]);
}

void dg_json_put_string(struct dg_buffer *out, const char *text) {
    dg_put_byte(out, '"');
    for (; *text; text++) {
        uint8_t byte = (uint8_t)*text;
        if (byte < 0x20 || byte == 0x7f) {
            dg_put_text(out, "\\u00");
            put_hex_byte(out, byte);
            continue;
        }
        if (byte == '"' || byte == '\\') dg_put_byte(out, '\\');
        dg_put_byte(out, byte);
    }
    dg_put_byte(out, '"');
}

void dg_json_put_key(struct dg_buffer *out, const char *name) {
    if (out->length && out->bytes[out->length - 1] != '{') dg_put_byte(out, ',');
    dg_put_byte(out, '"');
    dg_put_text(out, name);
    dg_put_bytes(out, "\":", 2);
}

void dg_json_put_decimal(struct dg_buffer *out, int64_t scaled, int decimals) {
    uint64_t rest = scaled < 0 ? 0 - (uint64_t)scaled : (uint64_t)scaled;
    for (; decimals > 0 && rest % 10 == 0; decimals--) rest /= 10;
    char digits[48];
    char *first = digits + sizeof digits;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
        if (--decimals == 0) *--first = '.';
    } while (rest || decimals >= 0);
    if (scaled < 0) *--first = '-';
    dg_put_bytes(out, first, (size_t)(digits + sizeof digits - first));
}

void dg_json_add_text(struct dg_buffer *out, const char *key, const char *text) {
    dg_json_put_key(out, key);
    dg_json_put_string(out, text);
}

void dg_json_add_number(struct dg_buffer *out, const char *key, int64_t number) {
    dg_json_put_key(out, key);
    dg_json_put_decimal(out, number, 0);
}

static void write_fields(const struct dg_schema *schema, const char *parent, int32_t *selector,
                         struct dg_buffer *out);
static void write_value(const struct dg_field *field, const char *parent, int32_t *selector,
                        struct dg_buffer *out);

static void write_object(const struct dg_schema *schema, const char *value, int32_t *selector,
                         struct dg_buffer *out) {
    if (schema->count == 1 && !schema->fields[0].name) {
        write_value(schema->fields, value, selector, out);
        return;
    }
    dg_put_byte(out, '{');
    write_fields(schema, value, selector, out);
    dg_put_byte(out, '}');
}

static int32_t list_count(const struct dg_field *field, const char *parent) {
    return *(const int32_t *)(parent + field->count_offset);
}

static void write_value(const struct dg_field *field, const char *parent, int32_t *selector,
                        struct dg_buffer *out) {
    const char *value = parent + field->offset;
    switch (field->kind) {
    case DG_KIND_BOOL:
        dg_put_text(out, *(const bool *)value ? "true" : "false");
        break;
    case DG_KIND_INT:
    case DG_KIND_DECIMAL:
        dg_json_put_decimal(out, dg_field_get_number(field, value), field->decimals);
        break;
    case DG_KIND_ENUM: {
        const char *name = dg_field_enum_name(field, *(const int32_t *)value);
        dg_json_put_string(out, name ? name : "unknown");
        break;
    }
    case DG_KIND_TEXT:
        dg_json_put_string(out, value);
        break;
    case DG_KIND_HEX:
        dg_put_byte(out, '"');
        for (size_t i = 0; i < field->size; i++) put_hex_byte(out, (uint8_t)value[i]);
        dg_put_byte(out, '"');
        break;
    case DG_KIND_WORD:
        dg_put_byte(out, '"');
        for (int i = 7; i >= 0; i--)
            put_hex_byte(out, (uint8_t)(*(const uint64_t *)value >> 8 * i));
        dg_put_byte(out, '"');
        break;
    case DG_KIND_OBJECT:
        write_object(dg_field_schema(field, *selector), value, selector, out);
        break;
    case DG_KIND_LIST:
        dg_put_byte(out, '[');
        for (int32_t i = 0; i < list_count(field, parent); i++) {
            if (i) dg_put_byte(out, ',');
            write_object(field->schema, value + (size_t)i * field->item_size, selector, out);
        }
        dg_put_byte(out, ']');
        break;
    case DG_KIND_CUSTOM:
        field->codec->write_json(value, out);
        break;
    }
}

static bool is_empty(const struct dg_field *field, const char *parent) {
    const char *value = parent + field->offset;
    if (field->kind == DG_KIND_LIST) return !list_count(field, parent);
    if (field->kind == DG_KIND_TEXT) return !*value;
    if (field->kind == DG_KIND_DECIMAL) return !dg_field_get_number(field, value);
    for (size_t i = 0; i < field->size; i++) {
        if (value[i]) return false;
    }
    return true;
}

static void write_fields(const struct dg_schema *schema, const char *parent, int32_t *selector,
                         struct dg_buffer *out) {
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        if (field->flags & DG_SELECTOR) *selector = *(const int32_t *)(parent + field->offset);
        if (field->flags & DG_BINARY_ONLY) continue;
        if (!dg_field_present(field, parent)) {
            if (!(field->flags & DG_NULLABLE)) continue;
            dg_json_put_key(out, field->name);
            dg_put_text(out, "null");
        } else if (field->flags & DG_INLINE) {
            write_fields(dg_field_schema(field, *selector), parent + field->offset, selector, out);
        } else if (!(field->flags & DG_QUIET) || !is_empty(field, parent)) {
            dg_json_put_key(out, field->name);
            write_value(field, parent, selector, out);
        }
    }
}

void dg_json_write(const struct dg_schema *schema, const void *value, int32_t selector,
                   struct dg_buffer *out) {
    write_object(schema, value, &selector, out);
}

void dg_json_write_fields(const struct dg_schema *schema, const void *value, int32_t selector,
                          struct dg_buffer *out) {
    write_fields(schema, value, &selector, out);
}
