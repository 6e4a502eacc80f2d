#include "client-stub/lib/tcp.h"

#ifdef _WIN32
#include <ws2tcpip.h>

#define MSG_NOSIGNAL 0
typedef SOCKET native_socket;
typedef int native_length;

static void close_socket(native_socket descriptor) {
    closesocket(descriptor);
}

static bool configure(native_socket descriptor) {
    SetHandleInformation((HANDLE)descriptor, HANDLE_FLAG_INHERIT, 0);
    return ioctlsocket(descriptor, FIONBIO, &(u_long){1}) == 0;
}

/* A socket that is still connecting says that it is not connected, as does one that failed to. */
static bool must_wait(native_socket descriptor) {
    int error = WSAGetLastError(), failure = 0;
    if (error != WSAENOTCONN) return error == WSAEWOULDBLOCK;
    getsockopt(descriptor, SOL_SOCKET, SO_ERROR, (char *)&failure, &(int){sizeof failure});
    return failure == 0;
}

int64_t dg_tcp_hang_up(int64_t descriptor) {
    closesocket((SOCKET)descriptor);
    return (intptr_t)socket(AF_INET, SOCK_DGRAM, 0);
}
#else
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

typedef int native_socket;
typedef size_t native_length;

static void close_socket(native_socket descriptor) {
    close(descriptor);
}

static bool configure(native_socket descriptor) {
#ifdef SO_NOSIGPIPE
    setsockopt(descriptor, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#endif
    return fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0;
}

/* On Apple's systems, a socket that is still connecting says that it is not connected. */
static bool must_wait(native_socket descriptor) {
    int failure = 0;
    if (errno != ENOTCONN) return errno == EAGAIN || errno == EINTR;
    getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    return failure == 0;
}

int64_t dg_tcp_hang_up(int64_t descriptor) {
    int quiet = socket(AF_INET, SOCK_DGRAM, 0);
    bool is_replaced =
        quiet >= 0 && dup2(quiet, (int)descriptor) >= 0 && configure((int)descriptor);
    dg_tcp_close(quiet);
    if (is_replaced) return descriptor;
    dg_tcp_close(descriptor);
    return -1;
}
#endif

void dg_tcp_close(int64_t descriptor) {
    if (descriptor >= 0) close_socket((native_socket)descriptor);
}

static bool bind_source(native_socket descriptor, const struct dg_ip *source) {
    struct sockaddr_storage address;
    if (source->family == DG_FAMILY_NONE) return true;
    socklen_t length = (socklen_t)dg_ip_to_socket(source, 0, &address);
    return bind(descriptor, (struct sockaddr *)&address, length) == 0;
}

int64_t dg_tcp_dial(const struct dg_ip *source, const struct dg_ip *server, uint16_t port) {
    struct sockaddr_storage address;
    socklen_t length = (socklen_t)dg_ip_to_socket(server, port, &address);
    native_socket descriptor = socket(address.ss_family, SOCK_STREAM, 0);
    if ((intptr_t)descriptor < 0) return -1;
    if (!configure(descriptor) || !bind_source(descriptor, source)) {
        close_socket(descriptor);
        return -1;
    }
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, (const char *)&(int){1}, sizeof(int));
    (void)connect(descriptor, (struct sockaddr *)&address, length);
    return (int64_t)descriptor;
}

ptrdiff_t dg_tcp_send(int64_t descriptor, const uint8_t *bytes, size_t length) {
    native_socket native = (native_socket)descriptor;
    ptrdiff_t sent = send(native, (const char *)bytes, (native_length)length, MSG_NOSIGNAL);
    if (sent >= 0) return sent;
    return must_wait(native) ? 0 : DG_TCP_ENDED;
}

ptrdiff_t dg_tcp_receive(int64_t descriptor, uint8_t *bytes, size_t length) {
    native_socket native = (native_socket)descriptor;
    ptrdiff_t received = recv(native, (char *)bytes, (native_length)length, 0);
    if (received > 0) return received;
    return received < 0 && must_wait(native) ? 0 : DG_TCP_ENDED;
}
