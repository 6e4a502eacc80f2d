/* Prints docs/messages.md from the descriptions that the codecs use. */
#include "proto/games.h"
#include "proto/messages.h"

#include <stdio.h>
#include <string.h>

enum { PARTS_MAX = 64 };

/* The objects that some table has mentioned, each to be given a table of its own. */
struct parts {
    const struct dg_schema *schemas[PARTS_MAX];
    int count;
};

static void print_part_name(struct parts *parts, const struct dg_schema *schema) {
    int i = 0;
    while (i < parts->count && parts->schemas[i] != schema) i++;
    if (i == parts->count && i < PARTS_MAX) parts->schemas[parts->count++] = schema;
    printf("*%s*", schema->name);
}

static void print_range(const struct dg_field *field) {
    if (field->max < INT32_MAX) printf(", %.15g to %.15g", field->min, field->max);
    if (field->decimals) printf(", %d places", field->decimals);
}

static void print_type(struct parts *parts, const struct dg_field *field) {
    const char *name;
    switch (field->kind) {
    case DG_KIND_BOOL:
        printf("boolean");
        break;
    case DG_KIND_INT:
    case DG_KIND_DECIMAL:
        printf("%s", field->kind == DG_KIND_INT ? "integer" : "decimal");
        print_range(field);
        break;
    case DG_KIND_ENUM:
        if (field->max == DG_ERROR_COUNT) printf("an [error code](#error-codes)");
        for (int32_t i = 0; field->max != DG_ERROR_COUNT && (name = dg_field_enum_name(field, i));
             i++) {
            printf("%s`%s`", i ? ", " : "", name);
        }
        break;
    case DG_KIND_TEXT:
        printf("text, up to %zu bytes", field->size - 1);
        break;
    case DG_KIND_HEX:
    case DG_KIND_WORD:
        printf("%s of %zu bytes", field->kind == DG_KIND_HEX ? "hex" : "word", field->size);
        break;
    case DG_KIND_OBJECT:
        for (int32_t game = 0; game < (field->variant ? DG_GAME_COUNT : 1); game++) {
            printf("%s", game ? " or " : "");
            print_part_name(parts, dg_field_schema(field, game));
        }
        break;
    case DG_KIND_LIST:
        printf("list of up to %d: ", dg_field_capacity(field));
        if (field->schema->fields[0].name) {
            print_part_name(parts, field->schema);
        } else {
            print_type(parts, field->schema->fields);
        }
        break;
    case DG_KIND_CUSTOM:
        printf("[compact path](compact-path.md)");
        break;
    }
}

static const char *presence_of(const struct dg_field *field) {
    if (field->flags & DG_BINARY_ONLY) return "binary only";
    if (field->presence) return field->flags & DG_NULLABLE ? "nullable" : "optional";
    return field->flags & (DG_DEFAULTED | DG_QUIET) ? "defaulted" : "";
}

static void print_table(struct parts *parts, const struct dg_schema *schema) {
    if (!schema->count) return;
    printf("\n| Field | Type | Presence | Meaning |\n|---|---|---|---|\n");
    for (const struct dg_field *field = schema->fields; field < schema->fields + schema->count;
         field++) {
        if (field->flags & DG_INLINE) {
            printf("| … | ");
        } else {
            printf("| `%s` | ", field->name);
        }
        print_type(parts, field);
        printf(" | %s | %s |\n", presence_of(field), field->doc ? field->doc : "");
    }
}

static void print_kinds(struct parts *parts, const char *title,
                        const struct dg_message_kind *kind) {
    printf("\n## %s\n", title);
    for (; kind->name; kind++) {
        bool is_input = kind->type == DG_REQUEST_INPUT;
        printf("\n###");
        for (int32_t game = 0; game < (is_input ? DG_GAME_COUNT : 1); game++) {
            printf("%s `%s`", game ? "," : "", is_input ? dg_game(game)->input_name : kind->name);
        }
        printf(" (%d)\n\n%s\n", kind->type, kind->doc);
        print_table(parts, kind->schema);
    }
}

int main(void) {
    struct parts parts = {0};
    printf(
        "# Messages\n\n"
        "`make docs` writes this page from the descriptions in `proto/`. [The "
        "protocol](protocol.md)\n"
        "says how the messages are used and encoded. The number in a heading is the type's "
        "byte.\n\n"
        "A name in *italics* is one of the [parts](#parts). Where the field is \"…\", that part's\n"
        "fields stand directly in the JSON object. Where there are two parts, the game decides.\n"
        "JSON may leave out a field that is *defaulted* or *optional*, and has `null` for a "
        "missing\n"
        "one that is *nullable*.\n");
    print_kinds(&parts, "From a client", dg_request_kinds);
    print_kinds(&parts, "From the server", dg_reply_kinds);
    printf("\n## Parts\n");
    for (int i = 0; i < parts.count; i++) {
        printf("\n### *%s*\n", parts.schemas[i]->name);
        print_table(&parts, parts.schemas[i]);
    }
    printf("\n## Error codes\n\n| Number | Code | Meaning |\n|---|---|---|\n");
    for (int32_t code = 1; code < DG_ERROR_COUNT; code++) {
        printf("| %d | `%s` | %s |\n", code, dg_error_name(code), dg_error_text(code));
    }
    return parts.count == PARTS_MAX;
}
