#include "tests/fuzz/harness.h"

#include "server/base/memory.h"

#include <limits.h>
#include <netdb.h>
#include <sodium.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    FUZZ_CHECK(sodium_init() >= 0);
    fuzz_prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    fuzz_one(&(struct dg_cursor){bytes, length});
    return 0;
}

/* Stands in for the resolver, so that the host names which the fuzzer invents go nowhere. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai) {
    (void)name, (void)service, (void)req, (void)pai;
    return EAI_NONAME;
}

void fuzz_add_seed(struct dg_buffer *seed) {
    static int count;
    FUZZ_CHECK(!seed->overflowed);
    const char *folder = getenv("FUZZ_SEEDS_TO");
    if (folder) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/seed-%d", folder, count++);
        FILE *file = fopen(path, "wb");
        FUZZ_CHECK(file && fwrite(seed->bytes, 1, seed->length, file) == seed->length);
        fclose(file);
    }
    seed->length = 0;
}

void fuzz_add_seed_of_kind(uint8_t kind, const void *bytes, size_t length) {
    struct dg_buffer seed = {must_allocate(length + 1), length + 1};
    dg_put_byte(&seed, kind);
    dg_put_bytes(&seed, bytes, length);
    fuzz_add_seed(&seed);
    free(seed.bytes);
}

void fuzz_put_chunk(struct dg_buffer *out, const void *bytes, size_t length) {
    dg_put_varint(out, length);
    dg_put_bytes(out, bytes, length);
}

uint8_t *fuzz_take_chunk(struct dg_cursor *in, size_t *length) {
    uint64_t wanted = dg_take_varint(in);
    *length = in->overran ? 0 : wanted < in->left ? wanted : in->left;
    uint8_t *copy = must_allocate(*length ? *length : 1);
    if (*length) memcpy(copy, dg_take_bytes(in, *length), *length);
    return copy;
}

char *fuzz_take_text(struct dg_cursor *in) {
    return must_have(strndup(in->left ? (const char *)in->bytes : "", in->left));
}

const char *fuzz_file(const void *bytes, size_t length) {
    static int descriptor;
    static char path[32];
    if (!path[0]) {
        descriptor = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    FUZZ_CHECK(ftruncate(descriptor, 0) == 0);
    FUZZ_CHECK(pwrite(descriptor, bytes, length, 0) == (ssize_t)length);
    return path;
}

void fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}
