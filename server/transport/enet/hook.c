#include "server/transport/enet/hook.h"

#include "server/transport/enet/kernel.h"

#include <sys/time.h>

static _Thread_local const struct hook_route *thread_route;

void hook_set_route(const struct hook_route *route) {
    thread_route = route;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    const struct hook_route *route = fd == HOOK_SOCKET ? thread_route : NULL;
    if (route) return route->send(route->context, fd, message, flags);
    return kernel_sendmsg(fd, message, flags);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    const struct hook_route *route = fd == HOOK_SOCKET ? thread_route : NULL;
    if (route) return route->receive(route->context, fd, message, flags);
    return kernel_recvmsg(fd, message, flags);
}

int gettimeofday(struct timeval *restrict tv, void *restrict tz) {
    (void)tz;
    struct timespec now = {0};
    if (!thread_route) kernel_read_time(&now);
    TIMESPEC_TO_TIMEVAL(tv, &now);
    return 0;
}
