/* Prints, as JSON, where each field of the simulation's structs lies and what it may hold. The
 * JavaScript wrapper reads this from the module, so it uses the wire's names and repeats none.
 * The structs hold no pointers, and so are laid out alike in wasm32 and on a 64-bit host. */
#include "dinger/sim.h"
#include "proto/games.h"
#include "proto/messages.h"

#include <stdio.h>

_Static_assert(_Alignof(double) == 8, "this host lays structs out unlike wasm32");

static void print_fields(const struct dg_schema *schema, int32_t game);

static void print_names(const char *(*name_of)(int32_t), const char *const *names) {
    struct dg_field field = {.name_of = name_of, .names = names};
    const char *name;
    putchar('[');
    for (int32_t i = 0; (name = dg_field_enum_name(&field, i)); i++) {
        printf("%s\"%s\"", i ? "," : "", name);
    }
    putchar(']');
}

static void print_field(const struct dg_field *field, int32_t game) {
    static const char *const kinds[] = {
        [DG_KIND_BOOL] = "bool",    [DG_KIND_INT] = "int",       [DG_KIND_DECIMAL] = "decimal",
        [DG_KIND_ENUM] = "enum",    [DG_KIND_TEXT] = "text",     [DG_KIND_HEX] = "hex",
        [DG_KIND_WORD] = "word",    [DG_KIND_OBJECT] = "object", [DG_KIND_LIST] = "list",
        [DG_KIND_CUSTOM] = "custom"};
    bool optional = field->presence || (field->flags & (DG_DEFAULTED | DG_QUIET));
    printf("{\"name\":\"%s\",\"kind\":\"%s\",\"offset\":%zu,\"size\":%zu,\"presence\":%zu,"
           "\"optional\":%d,\"nullable\":%d,\"min\":%.15g,\"max\":%.15g,\"scale\":%d",
           field->name ? field->name : "", field->flags & DG_INLINE ? "inline" : kinds[field->kind],
           field->offset, field->kind == DG_KIND_LIST ? field->item_size : field->size,
           field->presence, optional, (field->flags & DG_NULLABLE) != 0, field->min,
           field->kind == DG_KIND_LIST ? dg_field_capacity(field) : field->max,
           (int)dg_power_of_ten(field->decimals));
    printf(",\"countOffset\":%zu,\"names\":", field->count_offset);
    print_names(field->name_of, field->names ? field->names : (const char *const[]){NULL});
    printf(",\"fields\":");
    print_fields(dg_field_schema(field, game), game);
    putchar('}');
}

static void print_fields(const struct dg_schema *schema, int32_t game) {
    putchar('[');
    for (size_t i = 0; schema && i < schema->count; i++) {
        if (i) putchar(',');
        print_field(&schema->fields[i], game);
    }
    putchar(']');
}

static void print_game(int32_t game) {
    printf("{\"name\":\"%s\",\"setup\":", dg_game_name(game));
    print_fields(&dg_setup_schema, game);
    printf(",\"input\":");
    print_fields(dg_input_schema(game), game);
    printf(",\"play\":");
    print_fields(&dg_play_schema, game);
    putchar('}');
}

int main(void) {
    printf("{\"games\":[");
    for (int32_t game = 0; game < DG_GAME_COUNT; game++) {
        if (game) putchar(',');
        print_game(game);
    }
    printf("],\"traits\":");
    print_fields(&dg_traits_schema, 0);
    printf(",\"markNames\":");
    print_names(dg_mark_name, NULL);
    printf(",\"sizes\":{\"setup\":%zu,\"traits\":%zu,\"input\":%zu,\"play\":%zu,\"flight\":%zu,"
           "\"preview\":%zu}",
           sizeof(struct dg_setup), sizeof(struct dg_traits), sizeof(union dg_input),
           sizeof(struct dg_play), sizeof(struct dg_flight), sizeof(struct dg_preview));
    printf(",\"placeName\":%zu,\"flightMarks\":%zu,\"previewPoints\":%zu,\"stepsPerSecond\":%d}",
           offsetof(struct dg_setup, place.name), offsetof(struct dg_flight, marks),
           offsetof(struct dg_preview, points), DG_STEPS_PER_SECOND);
    return 0;
}
