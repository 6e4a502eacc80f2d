/* Binds a port here rather than in libmicrohttpd, which would not say why it failed. */
#include "server/http/tcp.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* The kernel lowers it to net.core.somaxconn. */
enum { BACKLOG = 65535 };

/* Otherwise the kernel takes megabytes for each client that does not read. */
enum { UNSENT_BYTES_MAX = 65536 };

static int listen_as(int family, struct address wanted, uint16_t *port) {
    int descriptor = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1, off = 0;
    if (descriptor < 0) return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_BYTES_MAX}, sizeof(int));
    if (family == AF_INET6) setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);

    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t length = (socklen_t)address_to_socket(&wanted, family, address);
    if (bind(descriptor, address, length) == 0 && listen(descriptor, BACKLOG) == 0 &&
        getsockname(descriptor, address, &length) == 0) {
        *port = address_from_socket(address).port;
        return descriptor;
    }
    int failure = errno;
    close(descriptor);
    errno = failure;
    return -1;
}

int tcp_listen(struct address *address) {
    if (!ip_is_wildcard(&address->ip))
        return listen_as(ip_is_v4(&address->ip) ? AF_INET : AF_INET6, *address, &address->port);
    struct address any = {.port = address->port};
    int descriptor = listen_as(AF_INET6, any, &address->port);
    return descriptor < 0 && errno == EAFNOSUPPORT ? listen_as(AF_INET, any, &address->port)
                                                   : descriptor;
}
