#include "server/transport/enet/kernel.h"

#include <sys/syscall.h>
#include <unistd.h>

ssize_t kernel_sendmsg(int fd, const struct msghdr *message, int flags) {
    return syscall(SYS_sendmsg, fd, message, flags);
}

ssize_t kernel_recvmsg(int fd, struct msghdr *message, int flags) {
    return syscall(SYS_recvmsg, fd, message, flags);
}

void kernel_read_time(struct timespec *now) {
    clock_gettime(CLOCK_REALTIME, now);
}
