/* The kernel floor: what it costs to send one datagram to each of many loopback sockets and to
 * receive an acknowledgement from each, in batches, with nothing else. Prints one line of JSON.
 *
 * Usage: kernel_floor MEMBERS BYTES ROUNDS EVERY_MS SENDER_CPU MEMBERS_CPU */
#include "tests/bench/baseline.h"

#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 64, ACK_BYTES = 10, MEMBERS_PER_PROCESS = 15000, BUFFER_BYTES = 4 << 20 };

static struct {
    int socket;
    int32_t count;
    size_t bytes;
    struct sockaddr_in *addresses; /* Shared with the members' processes. */
    int64_t send_us, receive_us, sends, receipts;
} sender;

static void pin(int32_t cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

static int open_socket(uint32_t host, struct sockaddr_in *address) {
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(host)};
    socklen_t length = sizeof *address;
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    require(fd >= 0 && bind(fd, (struct sockaddr *)address, length) == 0 &&
                getsockname(fd, (struct sockaddr *)address, &length) == 0,
            "opening a socket");
    return fd;
}

static _Noreturn void be_members(int32_t first, int32_t end, int ready_pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int epoll = epoll_create1(0);
    for (int32_t i = first; i < end; i++) {
        int fd = open_socket(INADDR_LOOPBACK + 1 + (uint32_t)i % 251, &sender.addresses[i]);
        epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
    }
    require(write(ready_pipe, "", 1) == 1, "write");
    close(ready_pipe);
    for (;;) {
        struct epoll_event ready[BATCH];
        int count = epoll_wait(epoll, ready, BATCH, -1);
        for (int i = 0; i < count; i++) {
            uint8_t bytes[PLAIN_MESSAGE_BYTES_MAX];
            struct sockaddr_in from;
            socklen_t length = sizeof from;
            recvfrom(ready[i].data.fd, bytes, sizeof bytes, 0, (struct sockaddr *)&from, &length);
            sendto(ready[i].data.fd, bytes, ACK_BYTES, 0, (struct sockaddr *)&from, length);
        }
    }
}

static void start_members(void) {
    for (int32_t first = 0; first < sender.count; first += MEMBERS_PER_PROCESS) {
        int ready[2];
        require(pipe(ready) == 0, "pipe");
        int32_t end = first + MEMBERS_PER_PROCESS;
        if (fork() == 0) be_members(first, end < sender.count ? end : sender.count, ready[1]);
        close(ready[1]);
        char byte;
        require(read(ready[0], &byte, 1) == 1, "starting members");
        close(ready[0]);
    }
}

/* Sends to, or receives from, up to a batch of members. */
static int transfer(bool sending, struct sockaddr_in *addresses, int32_t count) {
    static uint8_t bytes[PLAIN_MESSAGE_BYTES_MAX];
    struct iovec part = {bytes, sender.bytes};
    struct mmsghdr messages[BATCH];
    for (int32_t i = 0; i < count; i++)
        messages[i].msg_hdr = (struct msghdr){&addresses[i], sizeof *addresses, &part, 1};
    return sending ? sendmmsg(sender.socket, messages, (unsigned)count, 0)
                   : recvmmsg(sender.socket, messages, (unsigned)count, MSG_DONTWAIT, NULL);
}

static void receive_acknowledgements(void) {
    struct sockaddr_in from[BATCH];
    int64_t before_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
    for (int count = BATCH; count == BATCH; sender.receipts += count > 0 ? count : 0)
        count = transfer(false, from, BATCH);
    sender.receive_us += clock_us(CLOCK_THREAD_CPUTIME_ID) - before_us;
}

/* Returns the time until the last datagram is in its socket: on loopback, when the call ends. */
static int64_t fan_out(void) {
    int64_t start_us = clock_us(CLOCK_MONOTONIC);
    for (int32_t first = 0; first < sender.count; first += BATCH) {
        if (first && first % (4 * BATCH) == 0) receive_acknowledgements();
        int32_t count = sender.count - first < BATCH ? sender.count - first : BATCH;
        int64_t before_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
        require(transfer(true, &sender.addresses[first], count) == count, "sendmmsg");
        sender.send_us += clock_us(CLOCK_THREAD_CPUTIME_ID) - before_us;
        sender.sends += count;
    }
    return clock_us(CLOCK_MONOTONIC) - start_us;
}

static void rest_until(int64_t end_us) {
    while (clock_us(CLOCK_MONOTONIC) < end_us) {
        usleep(5000);
        if (sender.receipts < sender.sends) receive_acknowledgements();
    }
}

int main(int argc, char **argv) {
    require(argc == 7, "reading the arguments");
    sender.count = whole_number(argv[1]);
    sender.bytes = (size_t)whole_number(argv[2]);
    int32_t rounds = whole_number(argv[3]);
    int64_t every_us = whole_number(argv[4]) * 1000LL;
    require(rounds > 0 && sender.bytes <= PLAIN_MESSAGE_BYTES_MAX, "checking the arguments");
    allow_all_descriptors();
    sender.addresses = mmap(NULL, (size_t)sender.count * sizeof *sender.addresses,
                            PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(sender.addresses != MAP_FAILED, "mmap");
    pin(whole_number(argv[6]));
    start_members();
    pin(whole_number(argv[5]));
    sender.socket = open_socket(INADDR_LOOPBACK, &(struct sockaddr_in){0});
    setsockopt(sender.socket, SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int));
    setsockopt(sender.socket, IPPROTO_IP, IP_MTU_DISCOVER, &(int){IP_PMTUDISC_DO}, sizeof(int));

    int64_t slowest_us = 0;
    for (int32_t round = 0; round < rounds; round++) {
        int64_t end_us = clock_us(CLOCK_MONOTONIC) + every_us;
        int64_t took_us = fan_out();
        if (took_us > slowest_us) slowest_us = took_us;
        rest_until(end_us);
    }
    printf("{\"send_us\":%.3f,\"receive_us\":%.3f,\"fan_out_ms\":%.3f}\n",
           (double)sender.send_us / (double)sender.sends,
           (double)sender.receive_us / (double)sender.receipts, (double)slowest_us / 1000);
    return EXIT_SUCCESS;
}
