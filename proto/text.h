/* Checks on text that people supply. */
#ifndef DG_PROTO_TEXT_H
#define DG_PROTO_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* How many bytes from the start are UTF-8 with no NUL. */
size_t dg_text_utf8_prefix(const char *text, size_t length);
bool dg_text_is_utf8(const char *text, size_t length);
/* UTF-8 with no control characters, line separators or direction overrides. */
bool dg_text_is_printable(const char *text, size_t length);
/* Replaces each byte of whatever is not printable with '?'. */
void dg_text_make_printable(char *text);
/* Ignores ASCII letter case, whatever the locale. */
bool dg_text_equal_caseless(const char *a, const char *b);
/* How many single-character edits apart two short names are, ignoring letter case. */
int dg_text_distance(const char *a, const char *b);
/* Copies as many whole characters as fit, and always terminates. */
void dg_text_copy(char *to, size_t capacity, const char *from);
#define DG_TEXT_COPY(array, from) dg_text_copy(array, sizeof(array), from)

#endif
