/* A client's clock and randomness: the caller's if it gives them, and otherwise the system's. */
#include "client-stub/lib/client_parts.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

enum { RANDOM_BYTES_MAX = 64 };

/* The clock must count the time that a device sleeps, or the estimate of the server's clock goes
 * stale. Windows's counter and Apple's monotonic clock do, but Linux's monotonic clock does not. */
#ifdef __linux__
#define CLOCK_WITH_SLEEP CLOCK_BOOTTIME
#else
#define CLOCK_WITH_SLEEP CLOCK_MONOTONIC
#endif

static int64_t system_ms(void) {
#ifdef _WIN32
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return ticks.QuadPart / per_second.QuadPart * 1000 +
           ticks.QuadPart % per_second.QuadPart * 1000 / per_second.QuadPart;
#else
    struct timespec now;
    clock_gettime(CLOCK_WITH_SLEEP, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
#endif
}

int64_t dg_client_now_ms(const struct dg_client *client) {
    return client->caller_sets_time ? client->now_ms : system_ms();
}

static void move_clock(struct dg_client *client, int64_t now_ms) {
    dg_session_excuse(client, now_ms - client->now_ms);
    client->now_ms = now_ms;
}

void dg_client_read_clock(struct dg_client *client) {
    move_clock(client, dg_client_now_ms(client));
}

void dg_client_set_time(struct dg_client *client, int64_t now_ms) {
    if (!client->caller_sets_time) {
        /* A request may have come first, and set its timers by the system's clock. */
        client->session.dial_ms += now_ms - client->now_ms;
        client->session.give_up_ms += now_ms - client->now_ms;
        client->now_ms = now_ms;
        client->caller_sets_time = true;
    }
    move_clock(client, dg_later(now_ms, client->now_ms));
}

/* Each draw replaces the state, so memory never reveals an earlier one. */
void dg_client_random(struct dg_client *client, void *bytes, size_t length) {
    uint8_t stream[DG_CLIENT_SEED_BYTES + RANDOM_BYTES_MAX];
    _Static_assert(DG_CLIENT_SEED_BYTES == randombytes_SEEDBYTES, "the seed is libsodium's");
    _Static_assert(sizeof(struct dg_link_random) <= RANDOM_BYTES_MAX, "the largest draw fits");
    randombytes_buf_deterministic(stream, sizeof stream, client->random_state);
    memcpy(client->random_state, stream, DG_CLIENT_SEED_BYTES);
    memcpy(bytes, stream + DG_CLIENT_SEED_BYTES, length);
    sodium_memzero(stream, sizeof stream);
}

int32_t dg_client_random_below(struct dg_client *client, int32_t bound) {
    uint32_t value;
    dg_client_random(client, &value, sizeof value);
    return (int32_t)(value % (uint32_t)bound);
}
