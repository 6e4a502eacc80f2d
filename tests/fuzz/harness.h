/* What the fuzz targets share. Each defines fuzz_prepare and fuzz_one. */
#ifndef DG_TESTS_FUZZ_HARNESS_H
#define DG_TESTS_FUZZ_HARNESS_H

#include "proto/buffer.h"

/* Runs once. It makes the first corpus with the product's own writers, so that never goes stale. */
void fuzz_prepare(void);
void fuzz_one(struct dg_cursor *in);

/* Adds what `seed` holds to the corpus, and empties it. */
void fuzz_add_seed(struct dg_buffer *seed);
/* Adds one byte that says what kind of input follows, and then the input. */
void fuzz_add_seed_of_kind(uint8_t kind, const void *bytes, size_t length);

/* An input is often a script of chunks. A taken chunk is a copy, exactly as long as it says,
 * so that a sanitizer sees any read past its end. The caller frees it. */
void fuzz_put_chunk(struct dg_buffer *out, const void *bytes, size_t length);
uint8_t *fuzz_take_chunk(struct dg_cursor *in, size_t *length);
/* The rest of the input, with a NUL after it. The caller frees it. */
char *fuzz_take_text(struct dg_cursor *in);
/* The path of a file in memory that holds these bytes until the next call. */
const char *fuzz_file(const void *bytes, size_t length);

void fuzz_fail(const char *condition, const char *file, int line) __attribute__((noreturn));
#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

#endif
