#include "tests/support/fake_kernel.h"

#include "server/transport/enet/kernel.h"

#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local const struct hook_route *network;

void fake_kernel_route(const struct hook_route *route) {
    network = route;
}

ssize_t kernel_sendmsg(int fd, const struct msghdr *message, int flags) {
    if (network) return network->send(network->context, fd, message, flags);
    return syscall(SYS_sendmsg, fd, message, flags);
}

ssize_t kernel_recvmsg(int fd, struct msghdr *message, int flags) {
    if (network) return network->receive(network->context, fd, message, flags);
    return syscall(SYS_recvmsg, fd, message, flags);
}

void kernel_read_time(struct timespec *now) {
    if (!network) clock_gettime(CLOCK_REALTIME, now);
}
