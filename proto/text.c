#include "proto/text.h"

#include <stdint.h>
#include <string.h>

/* The length of the character that begins `text`, or 0 if it is not well-formed UTF-8. */
static size_t decode(const char *text, size_t length, uint32_t *character) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)text[0];
    *character = first;
    if (first < 0x80) return 1;
    size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || size > length) return 0;
    uint32_t value = first & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80) return 0;
        value = value << 6 | ((uint8_t)text[i] & 0x3f);
    }
    *character = value;
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < smallest[size] || value > 0x10ffff || surrogate ? 0 : size;
}

/* Joiners and direction marks are allowed: Persian, Indic scripts and emoji need them. */
static bool is_printable(uint32_t character) {
    bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);
    bool separator_or_override = character >= 0x2028 && character <= 0x202e;
    bool isolate = character >= 0x2066 && character <= 0x2069;
    return !control && !separator_or_override && !isolate;
}

static size_t good_prefix(const char *text, size_t length, bool printable_only) {
    size_t at = 0;
    while (at < length) {
        uint32_t character;
        size_t size = decode(text + at, length - at, &character);
        if (!size || !character || (printable_only && !is_printable(character))) break;
        at += size;
    }
    return at;
}

size_t dg_text_utf8_prefix(const char *text, size_t length) {
    return good_prefix(text, length, false);
}

bool dg_text_is_utf8(const char *text, size_t length) {
    return good_prefix(text, length, false) == length;
}

bool dg_text_is_printable(const char *text, size_t length) {
    return good_prefix(text, length, true) == length;
}

void dg_text_make_printable(char *text) {
    size_t length = strlen(text);
    for (size_t at = good_prefix(text, length, true); at < length;) {
        text[at] = '?';
        at += good_prefix(text + at, length - at, true);
    }
}

static int lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool dg_text_equal_caseless(const char *a, const char *b) {
    for (; lower(*a) == lower(*b); a++, b++) {
        if (!*a) return true;
    }
    return false;
}

static int least(int a, int b) {
    return a < b ? a : b;
}

int dg_text_distance(const char *a, const char *b) {
    enum { COMPARED_MAX = 64 };
    int row[COMPARED_MAX + 1] = {0};
    int width = 0;
    for (; width < COMPARED_MAX && b[width]; width++) row[width + 1] = width + 1;
    for (int i = 0; i < COMPARED_MAX && a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < width; j++) {
            int replaced = diagonal + (lower(a[i]) != lower(b[j]));
            diagonal = row[j + 1];
            row[j + 1] = least(replaced, least(row[j], row[j + 1]) + 1);
        }
    }
    return row[width];
}

void dg_text_copy(char *to, size_t capacity, const char *from) {
    size_t length = strlen(from);
    if (length >= capacity) length = good_prefix(from, capacity - 1, false);
    memmove(to, from, length);
    to[length] = '\0';
}
