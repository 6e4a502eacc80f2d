/* Defines sendmsg and recvmsg, which are all that libenet uses to move datagrams. Calls on
 * HOOK_SOCKET go to the transport, or to `dinger load`, and others to the kernel.
 *
 * It also defines gettimeofday, which is libenet's clock. That stands still on a thread whose
 * route is set, so ENet's time is exactly what enet_time_set last said. */
#ifndef DG_SERVER_HOOK_H
#define DG_SERVER_HOOK_H

#include <sys/socket.h>

/* Stands in for the socket of an ENet host that has none. No real descriptor is negative. */
enum { HOOK_SOCKET = -7420 };

/* The functions answer as the system calls do. */
struct hook_route {
    void *context;
    ssize_t (*send)(void *context, int descriptor, const struct msghdr *message, int flags);
    ssize_t (*receive)(void *context, int descriptor, struct msghdr *message, int flags);
};

/* Sets where this thread's calls on HOOK_SOCKET go, or NULL between calls into ENet. */
void hook_set_route(const struct hook_route *route);

#endif
