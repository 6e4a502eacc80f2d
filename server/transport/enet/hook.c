#include "server/transport/enet/hook.h"

#include <stddef.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static _Thread_local const struct hook_route *server_route, *other_route;

void hook_route_server(const struct hook_route *route) {
    server_route = route;
}

void hook_route_others(const struct hook_route *route) {
    other_route = route;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    const struct hook_route *route = fd == HOOK_SOCKET ? server_route : other_route;
    if (route) return route->send(route->context, fd, message, flags);
    return syscall(SYS_sendmsg, fd, message, flags);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    const struct hook_route *route = fd == HOOK_SOCKET ? server_route : other_route;
    if (route) return route->receive(route->context, fd, message, flags);
    return syscall(SYS_recvmsg, fd, message, flags);
}

int gettimeofday(struct timeval *restrict tv, void *restrict tz) {
    (void)tz;
    struct timespec now = {0};
    if (!server_route && !other_route) clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(tv, &now);
    return 0;
}
