/* The kernel's part of a row over WebSocket: one read for each swing, one write to a file for each
 * batch of them, and one send for each member. It knows only the frames of websocket_members, and
 * has no keep-alive, simulation, encryption or database. Prints its port, then serves.
 *
 * Usage: bare_tcp_relay MESSAGE_BYTES FILE GATHER_US      (it sleeps that long between batches) */
#include "tests/bench/baseline.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <utlist.h>

enum { BATCH = 64, MEMBERS_MAX = 4096, HEADER_BYTES = 4, MASK_AT = 2, MASK_BYTES = 4 };

static struct seat {
    int socket;
    struct seat *next;
} seats[MEMBERS_MAX], *rooms[MEMBERS_MAX];
static int32_t seat_count;

static void watch(int epoll, int socket) {
    require(epoll_ctl(epoll, EPOLL_CTL_ADD, socket,
                      &(struct epoll_event){EPOLLIN, {.fd = socket}}) == 0,
            "epoll_ctl");
}

static void admit(int epoll, int listener) {
    static const char answer[] = "HTTP/1.1 101 \r\n\r\n";
    char request[1024] = "";
    int socket = accept(listener, NULL, NULL);
    require(socket >= 0 && recv(socket, request, sizeof request - 1, 0) > 0, "the handshake");
    int32_t room = whole_number(request + strlen("GET /"));
    require(seat_count < MEMBERS_MAX && room >= 0 && room < MEMBERS_MAX, "finding a seat");
    struct seat *seat = &seats[seat_count++];
    seat->socket = socket;
    LL_PREPEND(rooms[room], seat);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    require(send(socket, answer, strlen(answer), 0) > 0, "the upgrade");
    watch(epoll, socket);
}

/* Makes the frame of the swing's result. The relay ends when a member does. */
static void read_swing(int socket, uint8_t *frame, size_t message_bytes) {
    uint8_t swing[MASK_AT + MASK_BYTES + sizeof(struct plain_message)];
    if (recv(socket, swing, sizeof swing, MSG_WAITALL) != sizeof swing) exit(EXIT_SUCCESS);
    const uint8_t header[HEADER_BYTES] = {0x82, 126, (uint8_t)(message_bytes >> 8),
                                          (uint8_t)message_bytes};
    memcpy(frame, header, sizeof header);
    for (size_t i = 0; i < sizeof(struct plain_message); i++)
        frame[HEADER_BYTES + i] = swing[MASK_AT + MASK_BYTES + i] ^ swing[MASK_AT + i % MASK_BYTES];
}

static void fan_out(const uint8_t *frame, size_t length) {
    struct plain_message message;
    memcpy(&message, frame + HEADER_BYTES, sizeof message);
    require(message.room >= 0 && message.room < MEMBERS_MAX, "reading a message");
    for (const struct seat *seat = rooms[message.room]; seat; seat = seat->next)
        require(send(seat->socket, frame, length, MSG_NOSIGNAL) == (ssize_t)length, "send");
}

int main(int argc, char **argv) {
    require(argc == 4, "reading the arguments");
    size_t message_bytes = (size_t)whole_number(argv[1]), length = HEADER_BYTES + message_bytes;
    int file = open(argv[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
    useconds_t gather_us = (useconds_t)whole_number(argv[3]);
    /* A frame with a shorter message would need the shorter header. */
    require(file >= 0 && message_bytes >= 126 && length <= PLAIN_MESSAGE_BYTES_MAX,
            "checking the arguments");
    allow_all_descriptors();
    int epoll = epoll_create1(0), listener = listen_on_any_port(SOCK_STREAM);
    watch(epoll, listener);

    static uint8_t frames[BATCH * PLAIN_MESSAGE_BYTES_MAX];
    for (;;) {
        struct epoll_event ready[BATCH];
        int count = epoll_wait(epoll, ready, BATCH, -1);
        size_t swings = 0;
        for (int i = 0; i < count; i++) {
            if (ready[i].data.fd == listener)
                admit(epoll, listener);
            else
                read_swing(ready[i].data.fd, frames + swings++ * length, message_bytes);
        }
        if (!swings) continue;
        require(write(file, frames, swings * length) > 0, "storing swings");
        for (size_t i = 0; i < swings; i++) fan_out(frames + i * length, length);
        if (gather_us && count < BATCH) usleep(gather_us);
    }
}
