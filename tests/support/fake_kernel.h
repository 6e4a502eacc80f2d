/* Linked in place of the transport's kernel.c, to put ENet clients on a simulated network. */
#ifndef DG_TESTS_FAKE_KERNEL_H
#define DG_TESTS_FAKE_KERNEL_H

#include "server/transport/enet/hook.h"

/* Sends this thread's socket calls to `route` and stops its clock. NULL undoes that. */
void fake_kernel_route(const struct hook_route *route);

#endif
