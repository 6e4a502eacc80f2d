#include "tests/support/fake_tcp.h"

static const struct tcp_route *network;

void fake_tcp_route(const struct tcp_route *route) {
    network = route;
}

int64_t dg_tcp_dial(const struct dg_ip *source, const struct dg_ip *server, uint16_t port) {
    (void)source;
    return network ? network->dial(network->context, server, port) : -1;
}

ptrdiff_t dg_tcp_send(int64_t descriptor, const uint8_t *bytes, size_t length) {
    return network->send(network->context, descriptor, bytes, length);
}

ptrdiff_t dg_tcp_receive(int64_t descriptor, uint8_t *bytes, size_t length) {
    return network->receive(network->context, descriptor, bytes, length);
}

int64_t dg_tcp_hang_up(int64_t descriptor) {
    dg_tcp_close(descriptor);
    return -1;
}

void dg_tcp_close(int64_t descriptor) {
    if (descriptor >= 0) network->close(network->context, descriptor);
}
