/* Shields the simulation from a host that changed its thread's floating-point mode, as game engines
 * do to flush subnormals. It writes the control register itself, because <fenv.h> would bring in
 * the maths library and has no way to control flushing.
 *
 * Keep these functions in a file of their own: a compiler cannot move a caller's loads and stores,
 * and so its arithmetic, across a call that it cannot see into. */
#include "shared/exact.h"

#if defined(__SSE2__) || defined(_M_X64)
#include <xmmintrin.h>

/* Round to nearest, keep subnormals, mask every exception. */
enum { STANDARD_MODE = 0x1f80, STATUS_FLAGS = 0x3f };

static uint64_t read_mode(void) {
    return _mm_getcsr();
}

static void write_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
enum { STANDARD_MODE = 0, STATUS_FLAGS = 0 };

static uint64_t read_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void write_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
/* WebAssembly has only one mode. Anywhere else, dg_float_mode_ok reports a changed one. */
enum { STANDARD_MODE = 0, STATUS_FLAGS = 0 };

static uint64_t read_mode(void) {
    return STANDARD_MODE;
}

static void write_mode(uint64_t mode) {
    (void)mode;
}
#endif

static bool is_standard(uint64_t mode) {
    return (mode & ~(uint64_t)STATUS_FLAGS) == STANDARD_MODE;
}

uint64_t dg_float_mode_enter(void) {
    uint64_t callers_mode = read_mode();
    if (!is_standard(callers_mode)) write_mode(STANDARD_MODE);
    return callers_mode;
}

void dg_float_mode_leave(uint64_t callers_mode) {
    if (!is_standard(callers_mode)) write_mode(callers_mode);
}

bool dg_float_mode_ok(void) {
    uint64_t callers_mode = dg_float_mode_enter();
    /* All volatile, so that the sums are done here and now, and not by the compiler. */
    volatile double smallest_normal = DBL_MIN, one = 1, too_small_to_add = 0x1p-54;
    volatile double halved = smallest_normal / 2;
    volatile bool ok = halved * 2 == smallest_normal && one + too_small_to_add == one &&
                       one - too_small_to_add == one;
    dg_float_mode_leave(callers_mode);
    return ok;
}
