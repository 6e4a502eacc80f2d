/* Describes a struct once, with the name, range and meaning of each field. The simulation's range
 * checks, both codecs in proto/ and `make generate` all read these descriptions.
 *
 * Stored events use the binary form, so a released schema only grows at its end. */
#ifndef DG_SHARED_FIELDS_H
#define DG_SHARED_FIELDS_H

#include "dinger/base.h"

enum dg_kind {
    DG_KIND_BOOL,
    DG_KIND_INT,     /* int32_t or int64_t, by the member's size. */
    DG_KIND_DECIMAL, /* double, rounded to `decimals` places when read. */
    DG_KIND_ENUM,    /* int32_t; a name in JSON, in any letter case. */
    DG_KIND_TEXT,    /* char[]: UTF-8 with no control characters, at least `min` bytes. */
    DG_KIND_HEX,     /* uint8_t[]: a string of hex digits in JSON. */
    DG_KIND_WORD,    /* uint64_t: 16 hex digits in JSON, whose numbers cannot hold it. */
    DG_KIND_OBJECT,
    DG_KIND_LIST,   /* An array and an int32_t count; `schema` describes one item. */
    DG_KIND_CUSTOM, /* `codec` does the work. */
};

enum dg_field_flag {
    /* JSON may leave it out, and the struct then keeps what the caller put there. */
    DG_DEFAULTED = 1 << 0,
    /* As DG_DEFAULTED, and the writer of JSON also leaves it out when it is 0, false or empty. */
    DG_QUIET = 1 << 1,
    /* An object with no key of its own in JSON, where its fields appear directly in its parent. */
    DG_INLINE = 1 << 2,
    /* JSON has null where it would otherwise leave out a field that has a presence flag. */
    DG_NULLABLE = 1 << 3,
    /* An enum whose value picks the schema of each later `variant`. */
    DG_SELECTOR = 1 << 4,
    /* The field is not in JSON at all. */
    DG_BINARY_ONLY = 1 << 5,
    /* Text that may hold control characters, because it is passed on unread. */
    DG_OPAQUE = 1 << 6,
    /* An object in which an unknown key is always refused, because skipping it would mislead. */
    DG_CLOSED = 1 << 7,
    /* An enum to which a newer version may have added values. An unknown value reads as `max`. */
    DG_GROWING = 1 << 8,
    /* A decimal that dg_validate, like the codecs, rounds to its places before checking its range.
     */
    DG_ROUND_FIRST = 1 << 9,
};

struct dg_field {
    const char *name; /* NULL for the only field of a list item that is a bare value. */
    const char *doc;
    enum dg_kind kind;
    unsigned flags;
    size_t offset, size;
    /* 1 + the offset of the bool that says whether the field is there; 0 if it always is. */
    size_t presence;
    double min, max; /* A number's range. For a list or text, `min` is the least length. */
    int decimals;
    /* An enum's names: either a function that gives NULL past the last, or an array that ends so.
     */
    const char *(*name_of)(int32_t value);
    const char *const *names;
    const struct dg_schema *schema;
    const struct dg_schema *(*variant)(int32_t selector); /* In place of `schema`. */
    /* Optional. Runs on the parent once the field is read, to set defaults that depend on it. */
    void (*then_preset)(void *parent);
    size_t count_offset, item_size;
    const struct dg_custom_codec *codec;
    /* Optional. A validation error holds only constant strings, so it names a nested field by its
     * `path`; or else it names the outermost field, and gives `out_of_range` as the reason. */
    const char *path, *out_of_range;
};

struct dg_schema {
    const char *name;
    const struct dg_field *fields;
    size_t count;
    /* Optional. Runs on the struct before its fields are read, to put defaults in list items. */
    void (*preset)(void *value);
};

/* A field is a braced list of one of these and any further settings:
 *     {DG_DECIMAL(struct dg_swing, aim, "aim", 2, -1, 1), .flags = DG_DEFAULTED, .doc = "..."} */
#define DG_MEMBER(type, member, key, field_kind)                                                   \
    .name = (key), .kind = (field_kind), .offset = offsetof(type, member),                         \
    .size = sizeof(__typeof__(((type *)0)->member))
#define DG_BOOL(type, member, key) DG_MEMBER(type, member, key, DG_KIND_BOOL)
#define DG_INT(type, member, key, low, high)                                                       \
    DG_MEMBER(type, member, key, DG_KIND_INT), .min = (low), .max = (high)
#define DG_DECIMAL(type, member, key, places, low, high)                                           \
    DG_MEMBER(type, member, key, DG_KIND_DECIMAL), .decimals = (places), .min = (low), .max = (high)
#define DG_ENUM(type, member, key, list) DG_MEMBER(type, member, key, DG_KIND_ENUM), .names = (list)
#define DG_TEXT(type, member, key) DG_MEMBER(type, member, key, DG_KIND_TEXT)
#define DG_HEX(type, member, key) DG_MEMBER(type, member, key, DG_KIND_HEX)
#define DG_WORD(type, member, key) DG_MEMBER(type, member, key, DG_KIND_WORD)
#define DG_OBJECT(type, member, key, of)                                                           \
    DG_MEMBER(type, member, key, DG_KIND_OBJECT), .schema = &(of)
#define DG_VARIANT(type, member, key, choose)                                                      \
    DG_MEMBER(type, member, key, DG_KIND_OBJECT), .variant = (choose)
#define DG_LIST(type, member, count, key, of, fewest)                                              \
    DG_MEMBER(type, member, key, DG_KIND_LIST), .schema = &(of),                                   \
        .count_offset = offsetof(type, count), .item_size = sizeof(((type *)0)->member[0]),        \
        .min = (fewest)
#define DG_CUSTOM(type, member, key, with)                                                         \
    DG_MEMBER(type, member, key, DG_KIND_CUSTOM), .codec = &(with)
/* An object made of some of its parent's own members. */
#define DG_GROUP(key, of) .name = (key), .kind = DG_KIND_OBJECT, .schema = &(of)
/* The field is optional, and the bool `member` says whether it is there. An inline object is
 * there when any of its fields is. */
#define DG_IF(type, member) .presence = (offsetof(type, member) + 1)

#define DG_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define DG_SCHEMA(title, list) .name = (title), .fields = (list), .count = DG_COUNT_OF(list)

#endif
