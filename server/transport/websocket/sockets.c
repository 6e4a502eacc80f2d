/* All the sockets are in one epoll set that libuv watches. That needs no handle for each, and lets
 * a turn read a bounded number of them. */
#include "server/transport/websocket/sockets.h"

#include "server/base/memory.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { SOCKETS_A_TURN = 128, READ_BYTES = 4096 };

struct sockets {
    struct websockets *set;
    struct sockets_clock clock;
    int epoll;
    uv_poll_t poll;
    struct websocket **by_socket;
    size_t capacity;
    bool is_behind;
};

static bool watch(struct sockets *sockets, int operation, int socket, uint32_t events) {
    return epoll_ctl(sockets->epoll, operation, socket,
                     &(struct epoll_event){events, {.fd = socket}}) == 0;
}

/* A broken socket takes everything, and the next read reports it. */
static size_t write_socket(void *context, int socket, const uint8_t *bytes, size_t length) {
    ssize_t sent = send(socket, bytes, length, MSG_NOSIGNAL);
    size_t taken = sent >= 0 ? (size_t)sent : errno == EAGAIN ? 0 : length;
    if (taken < length) watch(context, EPOLL_CTL_MOD, socket, EPOLLIN | EPOLLOUT);
    return taken;
}

static void finish_socket(void *context, int socket) {
    (void)context;
    shutdown(socket, SHUT_WR);
}

/* Closing is not enough to leave the set while the HTTP server still has its own descriptor. */
static void close_socket(void *context, int socket) {
    watch(context, EPOLL_CTL_DEL, socket, 0);
    close(socket);
}

static void serve(struct sockets *sockets, const struct epoll_event *event, int64_t now_ms) {
    int socket = event->data.fd;
    struct websocket *websocket = sockets->by_socket[socket];
    if (event->events & EPOLLOUT) {
        watch(sockets, EPOLL_CTL_MOD, socket, EPOLLIN);
        websocket_writable(websocket);
    }
    if (event->events == EPOLLOUT) return;
    uint8_t bytes[READ_BYTES];
    ssize_t length = recv(socket, bytes, sizeof bytes, 0);
    if (length > 0)
        websocket_receive(websocket, bytes, (size_t)length, now_ms);
    else if (length == 0 || errno != EAGAIN)
        websocket_ended(websocket);
}

void sockets_read(struct sockets *sockets) {
    struct epoll_event events[SOCKETS_A_TURN];
    int count = epoll_wait(sockets->epoll, events, SOCKETS_A_TURN, 0);
    sockets->is_behind = count == SOCKETS_A_TURN;
    if (count <= 0) return;
    int64_t now_ms = sockets->clock.wake(sockets->clock.context);
    for (int i = 0; i < count; i++) serve(sockets, &events[i], now_ms);
}

static void on_ready(uv_poll_t *poll, int status, int ready) {
    (void)status, (void)ready;
    sockets_read(poll->data);
}

bool sockets_are_behind(const struct sockets *sockets) {
    return sockets->is_behind;
}

void sockets_set_watching(struct sockets *sockets, bool is_watching) {
    if (is_watching != (uv_is_active((uv_handle_t *)&sockets->poll) != 0))
        uv_poll_start(&sockets->poll, is_watching ? UV_READABLE : 0, on_ready);
}

void sockets_adopt(struct sockets *sockets, const struct websocket_client *client,
                   int32_t open_max) {
    int socket = client->socket;
    if (!watch(sockets, EPOLL_CTL_ADD, socket, EPOLLIN)) {
        close(socket);
        return;
    }
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if ((size_t)socket >= sockets->capacity) {
        sockets->capacity = 2 * (size_t)socket + 1;
        sockets->by_socket =
            must_resize(sockets->by_socket, sockets->capacity * sizeof(struct websocket *));
    }
    sockets->by_socket[socket] = websockets_open(sockets->set, client, open_max,
                                                 sockets->clock.wake(sockets->clock.context));
}

struct sockets *sockets_create(uv_loop_t *loop, const struct websockets_options *options,
                               struct connection_handler handler, struct sockets_clock clock) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0) return NULL;
    struct sockets *sockets = must_allocate(sizeof *sockets);
    struct websockets_output output = {sockets, write_socket, finish_socket, close_socket,
                                       socket_has_unsent};
    *sockets = (struct sockets){websockets_create(options, handler, output), clock, epoll};
    if (uv_poll_init(loop, &sockets->poll, epoll) != 0) abort();
    sockets->poll.data = sockets;
    uv_poll_start(&sockets->poll, UV_READABLE, on_ready);
    return sockets;
}

static void on_closed(uv_handle_t *handle) {
    free(handle->data);
}

void sockets_destroy(struct sockets *sockets) {
    if (!sockets) return;
    websockets_destroy(sockets->set);
    free(sockets->by_socket);
    uv_close((uv_handle_t *)&sockets->poll, on_closed);
    close(sockets->epoll);
}

struct websockets *sockets_websockets(const struct sockets *sockets) {
    return sockets->set;
}
