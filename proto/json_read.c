/* Fills in a described struct from a cJSON tree, checking every type and range. */
#include "proto/hint.h"
#include "proto/json.h"
#include "proto/text.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <sodium.h>
#include <string.h>

struct reader {
    int32_t selector;
    bool strict;
    bool found_one_missing;
    struct dg_problem *problem;
};

/* Finds `key` among a schema's keys. A `hint`, if given, is told of those that it is not. */
static bool has_key(const struct dg_schema *schema, int32_t selector, const char *key,
                    struct dg_hint *hint) {
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        if (field->flags & DG_BINARY_ONLY) continue;
        if (field->flags & DG_INLINE) {
            if (has_key(dg_field_schema(field, selector), selector, key, hint)) return true;
        } else if (dg_text_equal_caseless(field->name, key)) {
            return true;
        } else if (hint) {
            dg_hint_consider(hint, field->name);
        }
    }
    return false;
}

static bool check_keys(struct reader *reader, const struct dg_schema *schema, const cJSON *json) {
    for (const cJSON *item = json->child; item; item = item->next) {
        if (has_key(schema, reader->selector, item->string, NULL)) continue;
        struct dg_hint hint = {item->string, .is_quoted = true};
        has_key(schema, reader->selector, item->string, &hint);
        return dg_problem_set(reader->problem, "unknown key \"%.64s\"; %s", item->string,
                              dg_hint_text(&hint));
    }
    return true;
}

static bool read_number(const struct dg_field *field, void *value, const cJSON *json,
                        struct dg_problem *problem) {
    if (!cJSON_IsNumber(json)) return dg_problem_set(problem, "must be a number");
    double number = json->valuedouble;
    double scaled = number * (double)dg_power_of_ten(field->decimals);
    if (!(fabs(scaled) <= DG_INT_MAX)) return dg_field_refuse_number(field, number, problem);
    if (field->kind == DG_KIND_INT && number != floor(number)) {
        return dg_problem_set(problem, "%.15g is not a whole number", number);
    }
    return dg_field_set_number(field, value, llround(scaled), problem);
}

static bool read_enum(const struct dg_field *field, int32_t *value, const cJSON *json,
                      struct dg_problem *problem) {
    const char *given = cJSON_GetStringValue(json), *name;
    for (int32_t i = 0; given && (name = dg_field_enum_name(field, i)); i++) {
        if (dg_text_equal_caseless(name, given))
            return dg_field_set_number(field, value, i, problem);
    }
    if (given && (field->flags & DG_GROWING)) return dg_field_set_number(field, value, -1, problem);
    if (given) {
        dg_problem_set(problem, "\"%.32s\" is not one of", given);
    } else {
        dg_problem_set(problem, "must be a string, one of");
    }
    for (int32_t i = 0; (name = dg_field_enum_name(field, i)); i++) {
        dg_problem_set(problem, "%s%s %s", problem->text, i ? "," : "", name);
    }
    return false;
}

static bool read_hex(uint8_t *bytes, size_t size, const cJSON *json, struct dg_problem *problem) {
    const char *text = cJSON_GetStringValue(json);
    if (text && strlen(text) == 2 * size &&
        sodium_hex2bin(bytes, size, text, 2 * size, NULL, NULL, NULL) == 0) {
        return true;
    }
    return dg_problem_set(problem, "must be a string of %d hex digits", 2 * (int)size);
}

static bool read_word(uint64_t *word, const cJSON *json, struct dg_problem *problem) {
    uint8_t bytes[8] = {0};
    if (!read_hex(bytes, sizeof bytes, json, problem)) return false;
    *word = 0;
    for (size_t i = 0; i < sizeof bytes; i++) *word = *word << 8 | bytes[i];
    return true;
}

static bool read_object(struct reader *reader, const struct dg_schema *schema, char *value,
                        const cJSON *json, bool closed);

static bool read_list(struct reader *reader, const struct dg_field *field, char *parent,
                      const cJSON *json) {
    if (!cJSON_IsArray(json)) return dg_problem_set(reader->problem, "must be a list");
    int32_t count = cJSON_GetArraySize(json), index = 0;
    if (!dg_field_check_count(field, (uint64_t)count, reader->problem)) return false;
    *(int32_t *)(parent + field->count_offset) = count;
    for (const cJSON *given = json->child; given; given = given->next, index++) {
        char *item = parent + field->offset + (size_t)index * field->item_size;
        memset(item, 0, field->item_size);
        if (!read_object(reader, field->schema, item, given, false)) {
            return dg_problem_in_item(reader->problem, index);
        }
    }
    return true;
}

static bool read_value(struct reader *reader, const struct dg_field *field, char *parent,
                       const cJSON *json) {
    void *value = parent + field->offset;
    struct dg_problem *problem = reader->problem;
    switch (field->kind) {
    case DG_KIND_BOOL:
        if (!cJSON_IsBool(json)) return dg_problem_set(problem, "must be true or false");
        return dg_field_set_number(field, value, cJSON_IsTrue(json), problem);
    case DG_KIND_INT:
    case DG_KIND_DECIMAL:
        return read_number(field, value, json, problem);
    case DG_KIND_ENUM:
        return read_enum(field, value, json, problem);
    case DG_KIND_TEXT:
        if (!cJSON_IsString(json)) return dg_problem_set(problem, "must be a string");
        return dg_field_set_text(field, value, json->valuestring, strlen(json->valuestring),
                                 problem);
    case DG_KIND_HEX:
        return read_hex(value, field->size, json, problem);
    case DG_KIND_WORD:
        return read_word(value, json, problem);
    case DG_KIND_OBJECT:
        return read_object(reader, dg_field_schema(field, reader->selector), value, json,
                           field->flags & DG_CLOSED);
    case DG_KIND_LIST:
        return read_list(reader, field, parent, json);
    default:
        return field->codec->read_json(value, json, problem);
    }
}

static void set_presence(const struct dg_field *field, char *parent, bool present) {
    if (field->presence) *((bool *)parent + field->presence - 1) = present;
}

static bool read_keyed(struct reader *reader, const struct dg_field *field, char *parent,
                       const cJSON *object) {
    const cJSON *given = NULL;
    for (const cJSON *item = object->child; item; item = item->next) {
        if (!dg_text_equal_caseless(item->string, field->name)) continue;
        if (given) return dg_problem_set(reader->problem, "is given twice");
        given = item;
    }
    if (given && !cJSON_IsNull(given)) {
        set_presence(field, parent, true);
        return read_value(reader, field, parent, given);
    }
    if (given) set_presence(field, parent, false);
    if (field->presence || (field->flags & (DG_DEFAULTED | DG_QUIET))) return true;
    reader->found_one_missing = true;
    return dg_problem_set(reader->problem, "is missing");
}

static bool read_fields(struct reader *reader, const struct dg_schema *schema, char *parent,
                        const cJSON *object);

static bool read_inline(struct reader *reader, const struct dg_field *field, char *parent,
                        const cJSON *object) {
    const struct dg_schema *schema = dg_field_schema(field, reader->selector);
    bool present = !field->presence;
    for (const cJSON *item = object->child; item && !present; item = item->next) {
        present = has_key(schema, reader->selector, item->string, NULL);
    }
    if (!present) return true;
    set_presence(field, parent, true);
    return read_fields(reader, schema, parent + field->offset, object);
}

static bool read_fields(struct reader *reader, const struct dg_schema *schema, char *parent,
                        const cJSON *object) {
    if (schema->preset) schema->preset(parent);
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        if (field->flags & DG_INLINE) {
            if (!read_inline(reader, field, parent, object)) return false;
        } else if (!(field->flags & DG_BINARY_ONLY) && !read_keyed(reader, field, parent, object)) {
            return dg_problem_in_field(reader->problem, field->name);
        }
        if (field->then_preset) field->then_preset(parent);
        if (field->flags & DG_SELECTOR) reader->selector = *(int32_t *)(parent + field->offset);
    }
    return true;
}

static bool read_object(struct reader *reader, const struct dg_schema *schema, char *value,
                        const cJSON *json, bool closed) {
    if (schema->count == 1 && !schema->fields[0].name) {
        return read_value(reader, schema->fields, value, json);
    }
    if (!cJSON_IsObject(json)) return dg_problem_set(reader->problem, "must be an object");
    bool ok = read_fields(reader, schema, value, json);
    /* A missing key is most often a misspelt one, and the misspelling is the better report. */
    bool worth_checking = (reader->strict || closed) && (ok || reader->found_one_missing);
    reader->found_one_missing = false;
    return (!worth_checking || check_keys(reader, schema, json)) && ok;
}

bool dg_json_read(const struct dg_schema *schema, void *value, int32_t selector, const cJSON *json,
                  enum dg_json_keys keys, struct dg_problem *problem) {
    struct reader reader = {selector, keys == DG_KEYS_STRICT, false, problem};
    return read_object(&reader, schema, value, json, false);
}

bool dg_json_read_file(const struct dg_schema *schema, void *value, const char *path,
                       enum dg_json_keys keys, struct dg_problem *problem) {
    cJSON *json = dg_json_parse_file(path, problem);
    if (!json) return false;
    bool read = dg_json_read(schema, value, 0, json, keys, problem);
    cJSON_Delete(json);
    return read || dg_problem_in_source(problem, path);
}
