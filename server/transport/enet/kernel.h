/* The system's own sendmsg, recvmsg and time of day, which hook.c hides. Tests link a simulated
 * network in place of kernel.c. */
#ifndef DG_SERVER_KERNEL_H
#define DG_SERVER_KERNEL_H

#include <sys/socket.h>
#include <time.h>

ssize_t kernel_sendmsg(int fd, const struct msghdr *message, int flags);
ssize_t kernel_recvmsg(int fd, struct msghdr *message, int flags);
void kernel_read_time(struct timespec *now);

#endif
