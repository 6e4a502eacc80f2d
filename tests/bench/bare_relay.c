/* The kernel's part of a row: for each batch of swings, one read, one write to a file and one send
 * to their rooms. It has no acknowledgements, simulation, encryption or database. Prints its port,
 * then serves.
 *
 * Usage: bare_relay DATAGRAM_BYTES FILE GATHER_US      (it sleeps that long between batches) */
#include "tests/bench/baseline.h"

#include <fcntl.h>
#include <unistd.h>
#include <utlist.h>

enum { BATCH = 64, MEMBERS_MAX = 4096, BUFFER_BYTES = 4 << 20 };

static struct seat {
    struct sockaddr_in address;
    struct seat *next;
} seats[MEMBERS_MAX], *rooms[MEMBERS_MAX];
static int32_t seat_count;

static int listener;
static struct mmsghdr sends[BATCH];
static unsigned send_count;

static void flush(void) {
    require(sendmmsg(listener, sends, send_count, 0) == (int)send_count, "sendmmsg");
    send_count = 0;
}

static void queue(struct seat *seat, struct iovec *payload) {
    if (send_count == BATCH) flush();
    sends[send_count++].msg_hdr = (struct msghdr){&seat->address, sizeof seat->address, payload, 1};
}

static void answer(const struct sockaddr_in *from, struct iovec *payload) {
    struct plain_message message;
    memcpy(&message, payload->iov_base, sizeof message);
    require(message.room >= 0 && message.room < MEMBERS_MAX, "reading a message");
    struct seat *seat;
    if (message.type == PLAIN_SWING) {
        LL_FOREACH(rooms[message.room], seat) queue(seat, payload);
        return;
    }
    require(seat_count < MEMBERS_MAX, "finding a seat");
    seat = &seats[seat_count++];
    seat->address = *from;
    LL_PREPEND(rooms[message.room], seat);
    queue(seat, payload);
}

int main(int argc, char **argv) {
    require(argc == 4, "reading the arguments");
    size_t length = (size_t)whole_number(argv[1]);
    int file = open(argv[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
    useconds_t gather_us = (useconds_t)whole_number(argv[3]);
    require(file >= 0 && length <= PLAIN_MESSAGE_BYTES_MAX, "checking the arguments");
    listener = listen_on_any_port(SOCK_DGRAM);
    setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int));
    setsockopt(listener, IPPROTO_IP, IP_MTU_DISCOVER, &(int){IP_PMTUDISC_DO}, sizeof(int));

    static uint8_t bytes[BATCH * PLAIN_MESSAGE_BYTES_MAX];
    struct sockaddr_in senders[BATCH];
    struct iovec payloads[BATCH];
    struct mmsghdr reads[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        payloads[i] = (struct iovec){bytes + i * length, length};
        reads[i].msg_hdr = (struct msghdr){&senders[i], sizeof *senders, &payloads[i], 1};
    }
    for (;;) {
        int count = recvmmsg(listener, reads, BATCH, MSG_WAITFORONE, NULL);
        require(count > 0 && write(file, bytes, (size_t)count * length) > 0, "storing swings");
        for (int i = 0; i < count; i++) answer(&senders[i], &payloads[i]);
        flush();
        if (gather_us && count < BATCH) usleep(gather_us);
    }
}
