/* A field whose form depends on the game may have any game's form. */
#include "server/http/json_schema.h"

#include "proto/games.h"
#include "proto/messages.h"
#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/http/answers.h"

#include <ctype.h>
#include <string.h>

enum { NAME_BYTES = 64 };

static cJSON *typed(const char *type) {
    cJSON *json = must_have(cJSON_CreateObject());
    cJSON_AddStringToObject(json, "type", type);
    return json;
}

static cJSON *list_in(cJSON *object, const char *key) {
    cJSON *list = cJSON_GetObjectItem(object, key);
    return list ? list : must_have(cJSON_AddArrayToObject(object, key));
}

static void add_once(cJSON *list, cJSON *item) {
    const cJSON *held = list->child;
    while (held && !cJSON_Compare(held, item, true)) held = held->next;
    if (held)
        cJSON_Delete(item);
    else
        cJSON_AddItemToArray(list, item);
}

/* Takes both. The first may be NULL. */
static cJSON *either(cJSON *first, cJSON *second) {
    if (!first || cJSON_Compare(first, second, true)) {
        cJSON_Delete(first);
        return second;
    }
    cJSON *choice = first;
    if (!cJSON_HasObjectItem(first, "anyOf")) {
        choice = must_have(cJSON_CreateObject());
        cJSON_AddItemToArray(list_in(choice, "anyOf"), first);
    }
    add_once(list_in(choice, "anyOf"), second);
    return choice;
}

static int32_t form_count(const struct dg_field *field) {
    return field->variant ? DG_GAME_COUNT : 1;
}

/* ---- Values ---- */

static cJSON *of_number(const struct dg_field *field, bool is_input) {
    cJSON *json = typed(field->kind == DG_KIND_INT ? "integer" : "number");
    if (is_input) cJSON_AddNumberToObject(json, "minimum", field->min);
    if (is_input) cJSON_AddNumberToObject(json, "maximum", field->max);
    return json;
}

static cJSON *of_enum(const struct dg_field *field) {
    cJSON *json = typed("string");
    const char *name;
    for (int32_t i = 0; (name = dg_field_enum_name(field, i)); i++)
        add_once(list_in(json, "enum"), cJSON_CreateString(name));
    return json;
}

/* The server counts bytes and JSON Schema characters, so the limit is exact only for ASCII. */
static cJSON *of_text(const struct dg_field *field, bool is_input) {
    cJSON *json = typed("string");
    if (is_input && field->min > 0) cJSON_AddNumberToObject(json, "minLength", field->min);
    if (is_input) cJSON_AddNumberToObject(json, "maxLength", (double)field->size - 1);
    return json;
}

static cJSON *of_hex(const struct dg_field *field) {
    char pattern[NAME_BYTES];
    snprintf(pattern, sizeof pattern, "^[0-9a-fA-F]{%zu}$", 2 * field->size);
    cJSON *json = typed("string");
    cJSON_AddStringToObject(json, "pattern", pattern);
    return json;
}

static cJSON *of_list(const struct dg_field *field, struct json_components *components) {
    cJSON *json = typed("array");
    cJSON_AddItemToObject(json, "items", json_schema_of(field->schema, components));
    if (!components) cJSON_AddNumberToObject(json, "minItems", field->min);
    if (!components) cJSON_AddNumberToObject(json, "maxItems", dg_field_capacity(field));
    return json;
}

static cJSON *of_value(const struct dg_field *field, struct json_components *components) {
    switch (field->kind) {
    case DG_KIND_BOOL:
        return typed("boolean");
    case DG_KIND_INT:
    case DG_KIND_DECIMAL:
        return of_number(field, !components);
    case DG_KIND_ENUM:
        return of_enum(field);
    case DG_KIND_TEXT:
        return of_text(field, !components);
    case DG_KIND_HEX:
    case DG_KIND_WORD:
        return of_hex(field);
    case DG_KIND_LIST:
        return of_list(field, components);
    case DG_KIND_CUSTOM:
        return must_have(cJSON_Parse(answers_custom_form(field->codec)));
    case DG_KIND_OBJECT:
        break;
    }
    cJSON *json = NULL;
    for (int32_t game = 0; game < form_count(field); game++)
        json = either(json, json_schema_of(dg_field_schema(field, game), components));
    return json;
}

cJSON *json_schema_of_field(const struct dg_field *field, struct json_components *components) {
    cJSON *json = of_value(field, components);
    if (field->flags & DG_NULLABLE) json = either(json, typed("null"));
    if (field->doc) cJSON_AddStringToObject(json, "description", field->doc);
    return json;
}

/* ---- Objects ---- */

static bool is_required(const struct dg_field *field, bool is_input) {
    if (field->presence) return !is_input && (field->flags & DG_NULLABLE);
    return !(field->flags & (is_input ? DG_QUIET | DG_DEFAULTED : DG_QUIET));
}

static void add_property(cJSON *object, const char *name, cJSON *json, bool is_needed) {
    cJSON *properties = cJSON_GetObjectItem(object, "properties");
    cJSON_AddItemToObject(properties, name,
                          either(cJSON_DetachItemFromObject(properties, name), json));
    if (is_needed) add_once(list_in(object, "required"), cJSON_CreateString(name));
}

static void add_fields(cJSON *object, const struct dg_schema *schema, bool is_certain,
                       struct json_components *components) {
    for (size_t i = 0; i < schema->count; i++) {
        const struct dg_field *field = &schema->fields[i];
        if (field->flags & DG_BINARY_ONLY) continue;
        bool is_needed = is_certain && is_required(field, !components);
        if (!(field->flags & DG_INLINE)) {
            add_property(object, field->name, json_schema_of_field(field, components), is_needed);
            continue;
        }
        for (int32_t game = 0; game < form_count(field); game++)
            add_fields(object, dg_field_schema(field, game), is_needed && !field->variant,
                       components);
    }
}

static cJSON *of_object(const struct dg_schema *schema, struct json_components *components) {
    cJSON *json = typed("object");
    cJSON_AddObjectToObject(json, "properties");
    add_fields(json, schema, true, components);
    if (!components) cJSON_AddFalseToObject(json, "additionalProperties");
    return json;
}

/* "listed room" becomes ListedRoom, with a number after it if that is taken. Returns the name. */
static const char *add_component(struct json_components *components, const char *title,
                                 cJSON *json) {
    char name[NAME_BYTES] = "";
    size_t length = 0;
    for (size_t i = 0; title[i] && length < NAME_BYTES / 2; i++) {
        int letter = (unsigned char)title[i];
        bool begins_word = i == 0 || !isalnum((unsigned char)title[i - 1]);
        if (isalnum(letter)) name[length++] = (char)(begins_word ? toupper(letter) : letter);
    }
    for (int number = 2; cJSON_HasObjectItem(components->schemas, name); number++)
        snprintf(name + length, sizeof name - length, "%d", number);
    cJSON_AddItemToObject(components->schemas, name, json);
    return json->string;
}

static cJSON *refer_to(const char *name) {
    char pointer[2 * NAME_BYTES];
    snprintf(pointer, sizeof pointer, "#/components/schemas/%s", name);
    cJSON *json = must_have(cJSON_CreateObject());
    cJSON_AddStringToObject(json, "$ref", pointer);
    return json;
}

cJSON *json_schema_of(const struct dg_schema *schema, struct json_components *components) {
    if (schema->count == 1 && !schema->fields[0].name)
        return json_schema_of_field(schema->fields, components);
    if (!components) return of_object(schema, NULL);
    for (int32_t i = 0; i < components->count; i++)
        if (components->items[i].schema == schema) return refer_to(components->items[i].name);
    const char *name = add_component(components, schema->name, of_object(schema, components));
    assert(components->count < JSON_SCHEMA_COMPONENTS_MAX);
    components->items[components->count++] = (struct json_component){schema, name};
    return refer_to(name);
}

void json_schema_add_events(struct json_components *components) {
    cJSON *any = must_have(cJSON_AddObjectToObject(components->schemas, "Event"));
    for (const struct dg_message_kind *kind = dg_reply_kinds; kind->name; kind++) {
        if (kind->type < DG_EVENT_ROSTER) continue;
        cJSON *event = of_object(kind->schema, components), *type = typed("string");
        cJSON_AddStringToObject(type, "const", kind->name);
        add_property(event, "type", type, true);
        cJSON_AddStringToObject(event, "description", kind->doc);
        char title[NAME_BYTES];
        snprintf(title, sizeof title, "%s event", kind->name);
        cJSON_AddItemToArray(list_in(any, "oneOf"),
                             refer_to(add_component(components, title, event)));
    }
}
