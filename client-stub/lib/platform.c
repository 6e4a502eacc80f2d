#include "client-stub/lib/platform.h"

#include "proto/text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#endif

/* glibc 2.34 gave this function a new symbol version, which older systems lack. */
#ifdef DG_FOR_OLD_GLIBC
__asm__(".symver pthread_create,pthread_create@GLIBC_2.2.5");
#endif

enum { BROKEN_SOCKET_PAUSE_MS = 20 };

struct dg_lookup {
    atomic_int owners; /* The caller and the thread. */
    struct dg_ips ips;
    char host[DG_HOST_BYTES];
};

/* Windows's counter and Apple's monotonic clock count sleep. Linux's monotonic clock does not. */
int64_t dg_system_ms(void) {
#ifdef _WIN32
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return ticks.QuadPart / per_second.QuadPart * 1000 +
           ticks.QuadPart % per_second.QuadPart * 1000 / per_second.QuadPart;
#else
    struct timespec now;
#ifdef __linux__
    clock_gettime(CLOCK_BOOTTIME, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
#endif
}

void dg_wait_readable(int64_t descriptor, int32_t limit_ms) {
    /* A socket that the system took back, as iOS does from a suspended game, is always ready. */
    int32_t pause_ms =
        descriptor < 0 ? limit_ms : (int32_t)dg_earlier(limit_ms, BROKEN_SOCKET_PAUSE_MS);
#ifdef _WIN32
    WSAPOLLFD wanted = {(SOCKET)descriptor, POLLRDNORM};
    if (descriptor < 0 || WSAPoll(&wanted, 1, limit_ms) < 0 || (wanted.revents & ~POLLRDNORM)) {
        Sleep((DWORD)pause_ms);
    }
#else
    struct pollfd wanted = {(int)descriptor, POLLIN};
    if (poll(&wanted, 1, limit_ms) > 0 && (wanted.revents & ~POLLIN)) poll(NULL, 0, pause_ms);
#endif
}

void dg_sockets_start(void) {
#ifdef _WIN32
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}); /* Never undone: a look-up may outlive its client. */
#endif
}

struct dg_ips dg_lookup_now(const char *host) {
    struct dg_ips ips = {0};
    struct addrinfo *found, hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(host, NULL, &hints, &found) != 0) return ips;
    for (const struct addrinfo *each = found; each && ips.count < 2; each = each->ai_next) {
        struct dg_ip ip = dg_ip_from_socket(each->ai_addr);
        if (ip.family && ip.family != ips.items[0].family) ips.items[ips.count++] = ip;
    }
    freeaddrinfo(found);
    return ips;
}

void dg_lookup_release(struct dg_lookup *lookup) {
    if (lookup && atomic_fetch_sub(&lookup->owners, 1) == 1) free(lookup);
}

static void *run(void *argument) {
    struct dg_lookup *lookup = argument;
    lookup->ips = dg_lookup_now(lookup->host);
    dg_lookup_release(lookup);
    return NULL;
}

#ifdef _WIN32
static DWORD WINAPI run_on_windows(void *lookup) {
    return run(lookup) != NULL;
}

static bool start_thread(struct dg_lookup *lookup) {
    /* Keeps the thread's code loaded, as `-z nodelete` does for the shared object. */
    static const char in_this_module;
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       &in_this_module, &(HMODULE){0});
    HANDLE thread = CreateThread(NULL, 0, run_on_windows, lookup, 0, NULL);
    if (thread) CloseHandle(thread);
    return thread != NULL;
}
#else
/* The thread starts with every signal blocked, so that it takes none meant for the game. */
static bool start_thread(struct dg_lookup *lookup) {
    pthread_attr_t detached;
    if (pthread_attr_init(&detached) != 0) return false;
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&(pthread_t){0}, &detached, run, lookup) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&detached);
    return started;
}
#endif

struct dg_lookup *dg_lookup_start(const char *host) {
    struct dg_lookup *lookup = malloc(sizeof *lookup);
    if (!lookup) return NULL;
    atomic_init(&lookup->owners, 2);
    DG_TEXT_COPY(lookup->host, host);
    if (start_thread(lookup)) return lookup;
    free(lookup);
    return NULL;
}

bool dg_lookup_result(struct dg_lookup *lookup, struct dg_ips *ips) {
    if (atomic_load(&lookup->owners) > 1) return false;
    *ips = lookup->ips;
    return true;
}
