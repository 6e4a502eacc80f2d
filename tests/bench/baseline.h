/* What the baselines share. They use none of Dinger's transport. */
#ifndef DG_BENCH_BASELINE_H
#define DG_BENCH_BASELINE_H

#include <errno.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

/* The plain relay's messages. A swing is about as long as Dinger's, without encryption. */
enum { PLAIN_JOIN = 1, PLAIN_SWING, PLAIN_MESSAGE_BYTES_MAX = 1200, PLAIN_KEEP_ALIVE_MS = 9000 };
struct plain_message {
    int32_t type, room;
    int64_t due_us;
};

static inline void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s failed: %s\n", what, strerror(errno));
    exit(EXIT_FAILURE);
}

static inline int32_t whole_number(const char *text) {
    return (int32_t)strtol(text, NULL, 10);
}

static inline int64_t clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline void allow_all_descriptors(void) {
    struct rlimit limit;
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0, "getrlimit");
    limit.rlim_cur = limit.rlim_max;
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
}

/* Prints the port, which the load then dials. */
static inline int listen_on_any_port(int type) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, type, 0);
    require(listener >= 0 && bind(listener, (struct sockaddr *)&address, length) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &length) == 0 &&
                (type == SOCK_DGRAM || listen(listener, SOMAXCONN) == 0),
            "opening a socket");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

#endif
