/* Fields follow each other in order, with no names. Numbers are zigzag varints; text, objects and
 * list items begin with their length, so a reader can skip what a newer writer added. */
#include "proto/binary.h"

#include <string.h>

static void write_fields(const struct dg_schema *schema, const char *parent, int32_t *selector,
                         struct dg_buffer *out);

static void write_object(const struct dg_schema *schema, const char *value, int32_t *selector,
                         struct dg_buffer *out) {
    /* Most objects are short, so one byte is kept for the length and widened only if need be. */
    dg_put_byte(out, 0);
    size_t start = out->length;
    write_fields(schema, value, selector, out);
    size_t length = out->length - start;

    uint8_t bytes[10];
    struct dg_buffer prefix = DG_BUFFER_ON(bytes);
    dg_put_varint(&prefix, length);
    dg_put_bytes(out, bytes, prefix.length - 1);
    if (out->overflowed) return;
    if (prefix.length > 1) {
        memmove(out->bytes + start - 1 + prefix.length, out->bytes + start, length);
    }
    memcpy(out->bytes + start - 1, bytes, prefix.length);
}

static void write_field(const struct dg_field *field, const char *parent, int32_t *selector,
                        struct dg_buffer *out) {
    const char *value = parent + field->offset;
    switch (field->kind) {
    case DG_KIND_BOOL:
        dg_put_byte(out, *(const bool *)value);
        break;
    case DG_KIND_ENUM:
        if (field->flags & DG_SELECTOR) *selector = *(const int32_t *)value;
        dg_put_varint(out, (uint64_t)dg_field_get_number(field, value));
        break;
    case DG_KIND_INT:
    case DG_KIND_DECIMAL: {
        int64_t number = dg_field_get_number(field, value);
        dg_put_varint(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
        break;
    }
    case DG_KIND_TEXT:
        dg_put_varint(out, strlen(value));
        dg_put_text(out, value);
        break;
    case DG_KIND_HEX:
        dg_put_bytes(out, value, field->size);
        break;
    case DG_KIND_WORD:
        for (int i = 0; i < 8; i++) dg_put_byte(out, (uint8_t)(*(const uint64_t *)value >> 8 * i));
        break;
    case DG_KIND_OBJECT:
        write_object(dg_field_schema(field, *selector), value, selector, out);
        break;
    case DG_KIND_LIST: {
        int32_t count = *(const int32_t *)(parent + field->count_offset);
        dg_put_varint(out, (uint64_t)count);
        for (int32_t i = 0; i < count; i++) {
            write_object(field->schema, value + (size_t)i * field->item_size, selector, out);
        }
        break;
    }
    case DG_KIND_CUSTOM:
        field->codec->write_binary(value, out);
        break;
    }
}

static void write_fields(const struct dg_schema *schema, const char *parent, int32_t *selector,
                         struct dg_buffer *out) {
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        bool present = dg_field_present(field, parent);
        if (field->presence) dg_put_byte(out, present);
        if (present) write_field(field, parent, selector, out);
    }
}

void dg_binary_write(const struct dg_schema *schema, const void *value, int32_t selector,
                     struct dg_buffer *out) {
    write_fields(schema, value, &selector, out);
}

struct reader {
    int32_t selector;
    struct dg_problem *problem;
};

static bool read_fields(struct reader *reader, const struct dg_schema *schema, char *parent,
                        struct dg_cursor *in);

static bool cut_short(struct reader *reader) {
    return dg_problem_set(reader->problem, "is cut short");
}

static bool read_object(struct reader *reader, const struct dg_schema *schema, char *value,
                        struct dg_cursor *in) {
    uint64_t length = dg_take_varint(in);
    struct dg_cursor inside = {dg_take_bytes(in, length), (size_t)length, false};
    return in->overran ? cut_short(reader) : read_fields(reader, schema, value, &inside);
}

static bool read_list(struct reader *reader, const struct dg_field *field, char *parent,
                      struct dg_cursor *in) {
    uint64_t count = dg_take_varint(in);
    if (!dg_field_check_count(field, count, reader->problem)) return false;
    *(int32_t *)(parent + field->count_offset) = (int32_t)count;
    for (size_t i = 0; i < count; i++) {
        char *item = parent + field->offset + i * field->item_size;
        memset(item, 0, field->item_size);
        if (!read_object(reader, field->schema, item, in)) {
            return dg_problem_in_item(reader->problem, (int32_t)i);
        }
    }
    return true;
}

static bool read_number(struct reader *reader, const struct dg_field *field, char *value,
                        struct dg_cursor *in) {
    uint64_t raw = dg_take_varint(in);
    if (field->kind == DG_KIND_INT || field->kind == DG_KIND_DECIMAL) {
        raw = raw & 1 ? ~(raw >> 1) : raw >> 1;
    }
    if (!dg_field_set_number(field, value, (int64_t)raw, reader->problem)) return false;
    if (field->flags & DG_SELECTOR) reader->selector = *(int32_t *)value;
    return true;
}

static bool read_field(struct reader *reader, const struct dg_field *field, char *parent,
                       struct dg_cursor *in) {
    char *value = parent + field->offset;
    switch (field->kind) {
    case DG_KIND_TEXT: {
        uint64_t length = dg_take_varint(in);
        const char *text = (const char *)dg_take_bytes(in, length);
        return text && dg_field_set_text(field, value, text, (size_t)length, reader->problem);
    }
    case DG_KIND_HEX: {
        const uint8_t *bytes = dg_take_bytes(in, field->size);
        if (bytes) memcpy(value, bytes, field->size);
        return true;
    }
    case DG_KIND_WORD: {
        uint64_t word = 0;
        for (int i = 0; i < 8; i++) word |= (uint64_t)dg_take_byte(in) << 8 * i;
        *(uint64_t *)value = word;
        return true;
    }
    case DG_KIND_OBJECT:
        return read_object(reader, dg_field_schema(field, reader->selector), value, in);
    case DG_KIND_LIST:
        return read_list(reader, field, parent, in);
    case DG_KIND_CUSTOM:
        return field->codec->read_binary(value, in, reader->problem);
    default:
        return read_number(reader, field, value, in);
    }
}

static bool read_fields(struct reader *reader, const struct dg_schema *schema, char *parent,
                        struct dg_cursor *in) {
    if (schema->preset) schema->preset(parent);
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        bool optional = field->presence || (field->flags & (DG_DEFAULTED | DG_QUIET));
        if (!in->left && optional) continue;
        if (field->presence) {
            bool present = dg_take_byte(in) != 0;
            *((bool *)parent + field->presence - 1) = present;
            if (!present) continue;
        }
        bool ok = read_field(reader, field, parent, in);
        if (in->overran) ok = cut_short(reader);
        if (ok && field->then_preset) field->then_preset(parent);
        if (ok) continue;
        bool named = field->name && !(field->flags & DG_INLINE);
        return named ? dg_problem_in_field(reader->problem, field->name) : false;
    }
    return true;
}

bool dg_binary_read(const struct dg_schema *schema, void *value, int32_t selector,
                    const uint8_t *bytes, size_t length, struct dg_problem *problem) {
    struct reader reader = {selector, problem};
    struct dg_cursor in = {bytes, length, false};
    return read_fields(&reader, schema, value, &in);
}
