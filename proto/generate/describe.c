/* Prints the field descriptions as JSON, which descriptions.py reads. */
#include "proto/games.h"
#include "proto/json.h"
#include "proto/messages.h"

#include <stdio.h>

/* The offsets printed here are also used in WebAssembly. The described structs hold no pointers,
 * so only the alignment of a double could make them differ. */
_Static_assert(_Alignof(double) == 8, "this host lays structs out unlike wasm32");

static void print_text(const char *before, const char *text) {
    uint8_t bytes[1024];
    struct dg_buffer out = DG_BUFFER_ON(bytes);
    dg_json_put_string(&out, text ? text : "");
    printf("%s%.*s", before, (int)out.length, (const char *)bytes);
}

static void print_names(const char *before, const struct dg_field *field) {
    const char *name;
    printf("%s[", before);
    for (int32_t i = 0; field->kind == DG_KIND_ENUM && (name = dg_field_enum_name(field, i)); i++) {
        print_text(i ? "," : "", name);
    }
    putchar(']');
}

static void print_schema(const char *before, const struct dg_schema *schema);

static void print_field(const struct dg_field *field) {
    static const char *const kinds[] = {
        [DG_KIND_BOOL] = "bool",    [DG_KIND_INT] = "int",       [DG_KIND_DECIMAL] = "decimal",
        [DG_KIND_ENUM] = "enum",    [DG_KIND_TEXT] = "text",     [DG_KIND_HEX] = "hex",
        [DG_KIND_WORD] = "word",    [DG_KIND_OBJECT] = "object", [DG_KIND_LIST] = "list",
        [DG_KIND_CUSTOM] = "custom"};
    bool is_list = field->kind == DG_KIND_LIST;
    print_text("{\"name\":", field->name);
    print_text(",\"doc\":", field->doc);
    print_text(",\"kind\":", kinds[field->kind]);
    printf(",\"offset\":%zu,\"size\":%zu,\"presence\":%zu,\"count_offset\":%zu", field->offset,
           is_list ? field->item_size : field->size, field->presence, field->count_offset);
    printf(",\"min\":%.15g,\"max\":%.15g,\"decimals\":%d", field->min,
           is_list ? dg_field_capacity(field) : field->max, field->decimals);
#define FLAG(key, flag) printf(",\"" key "\":%s", (field->flags & (flag)) ? "true" : "false")
    FLAG("defaulted", DG_DEFAULTED | DG_QUIET);
    FLAG("quiet", DG_QUIET);
    FLAG("inline", DG_INLINE);
    FLAG("nullable", DG_NULLABLE);
    FLAG("selector", DG_SELECTOR);
    FLAG("binary_only", DG_BINARY_ONLY);
    print_names(",\"names\":", field);
    printf(",\"parts\":[");
    for (int32_t game = 0; game < (field->variant ? DG_GAME_COUNT : !!field->schema); game++) {
        print_schema(game ? "," : "", dg_field_schema(field, game));
    }
    printf("]}");
}

static void print_schema(const char *before, const struct dg_schema *schema) {
    printf("%s", before);
    print_text("{\"name\":", schema->name);
    printf(",\"fields\":[");
    for (size_t i = 0; i < schema->count; i++) {
        if (i) putchar(',');
        print_field(&schema->fields[i]);
    }
    printf("]}");
}

static void print_messages(const char *before, const struct dg_message_kind *kinds) {
    printf("%s[", before);
    for (const struct dg_message_kind *kind = kinds; kind->name; kind++) {
        print_text(kind == kinds ? "{\"name\":" : ",{\"name\":", kind->name);
        print_text(",\"doc\":", kind->doc);
        printf(",\"type\":%d", kind->type);
        print_schema(",\"schema\":", kind->schema);
        putchar('}');
    }
    putchar(']');
}

int main(void) {
    print_messages("{\"requests\":", dg_request_kinds);
    print_messages(",\"replies\":", dg_reply_kinds);
    print_schema(",\"setup\":", &dg_setup_schema);
    print_schema(",\"room_rules\":", &dg_room_rules_schema);
    print_schema(",\"traits\":", &dg_traits_schema);
    print_schema(",\"play\":", &dg_play_schema);
    print_names(",\"marks\":", &(struct dg_field){.kind = DG_KIND_ENUM, .name_of = dg_mark_name});
    printf(",\"games\":[");
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        print_text(game ? ",{\"name\":" : "{\"name\":", dg_game(game)->name);
        print_text(",\"input_name\":", dg_game(game)->input_name);
        print_schema(",\"rules\":", dg_game_rules_schema(game));
        print_schema(",\"input\":", dg_input_schema(game));
        print_schema(",\"detail\":", dg_detail_schema(game));
        putchar('}');
    }
    printf("],\"errors\":[");
    for (int32_t code = 0; code < DG_ERROR_COUNT; code++) {
        print_text(code ? ",[" : "[", dg_error_name(code));
        print_text(",", dg_error_text(code));
        putchar(']');
    }
    puts("]}");
    return 0;
}
