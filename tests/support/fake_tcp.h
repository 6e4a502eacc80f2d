/* Linked in place of libdinger's tcp.c, to put its WebSockets on a simulated network. */
#ifndef DG_TESTS_FAKE_TCP_H
#define DG_TESTS_FAKE_TCP_H

#include "client-stub/lib/tcp.h"

/* Each does what its namesake in tcp.h does. */
struct tcp_route {
    void *context;
    int64_t (*dial)(void *context, const struct dg_ip *server, uint16_t port);
    ptrdiff_t (*send)(void *context, int64_t descriptor, const uint8_t *bytes, size_t length);
    ptrdiff_t (*receive)(void *context, int64_t descriptor, uint8_t *bytes, size_t length);
    void (*close)(void *context, int64_t descriptor);
};

/* With NULL, as at first, no socket can be opened. */
void fake_tcp_route(const struct tcp_route *route);

#endif
