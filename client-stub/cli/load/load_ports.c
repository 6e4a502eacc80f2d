#include "client-stub/cli/load/load_ports.h"

#include "server/base/assertion.h"
#include "server/base/memory.h"
#include "server/transport/enet/hook.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { BATCH = 32, DATAGRAM_BYTES = 1200, BUFFER_BYTES = 1 << 20 };

/* What lies between these two parts of a host is 11 kB of buffers, which no call leaves in use. The
 * exception is an unreliable message that waits behind others, and that one then fails to open. */
#define HEAD_BYTES offsetof(ENetHost, commands)
#define TAIL_BYTES (sizeof(ENetHost) - offsetof(ENetHost, receivedAddress))

struct load_port {
    int socket; /* -1 until a bot needs it. */
    int32_t first_bot;
    in_addr_t sources[LOAD_GROUP_BOTS]; /* 0 for a bot that is not on this port. */
};

struct dg_loan {
    struct load_port *port;
    in_addr_t *source;
    uint8_t head[HEAD_BYTES], tail[TAIL_BYTES];
};

struct control {
    _Alignas(struct cmsghdr)
        uint8_t bytes[CMSG_SPACE(sizeof(struct timespec)) + CMSG_SPACE(sizeof(struct in_pktinfo))];
};

static struct {
    int epoll;
    struct load_port *ports;
    int32_t port_count;
    ENetHost host;
    struct dg_loan *user; /* Whose state is in the host. */
    /* The datagram that is being handed over, and whom it is for. */
    const struct mmsghdr *unread;
    const in_addr_t *addressee;
    struct mmsghdr reads[BATCH];
    struct {
        struct control control;
        struct sockaddr_in sender;
        struct iovec payload;
        uint8_t bytes[DATAGRAM_BYTES];
    } storage[BATCH];
} shared;

/* ---- The host ---- */

static void save(struct dg_loan *loan, const ENetHost *host) {
    memcpy(loan->head, host, HEAD_BYTES);
    memcpy(loan->tail, (const uint8_t *)(host + 1) - TAIL_BYTES, TAIL_BYTES);
}

static ENetHost *use(struct dg_loan *loan) {
    ENetHost *host = &shared.host;
    if (shared.user == loan) return host;
    if (shared.user) save(shared.user, host);
    shared.user = loan;
    memcpy(host, loan->head, HEAD_BYTES);
    memcpy((uint8_t *)(host + 1) - TAIL_BYTES, loan->tail, TAIL_BYTES);
    return host;
}

/* It has no address of its own, so that it can receive for all of its group's. */
static bool open_socket(struct load_port *port) {
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return false;
    setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int));
    /* Spares the kernel making an IP identifier for each datagram. */
    setsockopt(fd, IPPROTO_IP, IP_MTU_DISCOVER, &(int){IP_PMTUDISC_DO}, sizeof(int));
    epoll_ctl(shared.epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.ptr = port}});
    port->socket = fd;
    return true;
}

/* A borrower is the bot's place in its group's first port. */
static struct dg_loan *open_loan(void *borrower, ENetHost *fresh, ENetAddress source) {
    struct load_port *port =
        &shared.ports[(size_t)((char *)borrower - (char *)shared.ports) / sizeof *port];
    ptrdiff_t place = (in_addr_t *)borrower - port->sources;
    if (port->sources[place]) port++;
    assert(source.host && !port->sources[place]);
    if (port->socket < 0 && !open_socket(port)) return NULL;
    struct dg_loan *loan = must_allocate(sizeof *loan);
    *loan = (struct dg_loan){port, &port->sources[place]};
    *loan->source = source.host;
    save(loan, fresh);
    fresh->peers = NULL;
    fresh->peerCount = 0;
    enet_host_destroy(fresh);

    ENetHost *host = use(loan);
    host->socket = HOOK_SOCKET;
    host->peers->host = host;
    enet_list_clear(&host->dispatchQueue);
    return loan;
}

static void close_loan(struct dg_loan *loan) {
    ENetPeer *peer = use(loan)->peers;
    enet_peer_reset(peer);
    free(peer);
    *loan->source = 0;
    shared.user = NULL;
    free(loan);
}

void load_ports_lend(int32_t bot, struct dg_client *client) {
    static const struct dg_lender lender = {open_loan, use, close_loan};
    struct load_port *first = &shared.ports[(size_t)(bot / LOAD_GROUP_BOTS) * LOAD_GROUP_PORTS];
    dg_client_set_lender(client, &lender, &first->sources[bot % LOAD_GROUP_BOTS]);
}

/* ---- Datagrams ---- */

static ssize_t enet_sends(void *context, int descriptor, const struct msghdr *message, int flags) {
    (void)context, (void)descriptor;
    struct control control = {{0}};
    struct in_pktinfo info = {.ipi_spec_dst = {*shared.user->source}};
    struct msghdr sourced = *message;
    sourced.msg_control = &control;
    sourced.msg_controllen = CMSG_SPACE(sizeof info);
    struct cmsghdr *header = CMSG_FIRSTHDR(&sourced);
    *header = (struct cmsghdr){CMSG_LEN(sizeof info), IPPROTO_IP, IP_PKTINFO};
    memcpy(CMSG_DATA(header), &info, sizeof info);
    return sendmsg(shared.user->port->socket, &sourced, flags);
}

static ssize_t enet_reads(void *context, int descriptor, struct msghdr *message, int flags) {
    (void)context, (void)descriptor, (void)flags;
    const struct mmsghdr *unread = shared.unread;
    if (!unread || shared.addressee != shared.user->source) {
        errno = EWOULDBLOCK;
        return -1;
    }
    shared.unread = NULL;
    memcpy(message->msg_name, unread->msg_hdr.msg_name, sizeof(struct sockaddr_in));
    memcpy(message->msg_iov->iov_base, unread->msg_hdr.msg_iov->iov_base, unread->msg_len);
    return unread->msg_len;
}

static void prepare_read(int i) {
    shared.storage[i].payload = (struct iovec){shared.storage[i].bytes, DATAGRAM_BYTES};
    shared.reads[i].msg_hdr = (struct msghdr){.msg_name = &shared.storage[i].sender,
                                              .msg_namelen = sizeof(struct sockaddr_in),
                                              .msg_iov = &shared.storage[i].payload,
                                              .msg_iovlen = 1,
                                              .msg_control = &shared.storage[i].control,
                                              .msg_controllen = sizeof(struct control)};
}

/* Returns the place in its group of the bot that the datagram is for, or -1. */
static int32_t identify(const struct load_port *port, struct msghdr *message,
                        struct timespec *arrived) {
    struct in_pktinfo info = {0};
    for (struct cmsghdr *each = CMSG_FIRSTHDR(message); each; each = CMSG_NXTHDR(message, each)) {
        if (each->cmsg_level == IPPROTO_IP) memcpy(&info, CMSG_DATA(each), sizeof info);
        if (each->cmsg_level == SOL_SOCKET) memcpy(arrived, CMSG_DATA(each), sizeof *arrived);
    }
    for (int32_t place = 0; info.ipi_addr.s_addr && place < LOAD_GROUP_BOTS; place++)
        if (port->sources[place] == info.ipi_addr.s_addr) return place;
    return -1;
}

bool load_ports_read(struct load_port *port, load_ports_reader *reader, void *context) {
    int count = recvmmsg(port->socket, shared.reads, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        struct timespec arrived = {0};
        int32_t place = identify(port, &shared.reads[i].msg_hdr, &arrived);
        if (place >= 0) {
            shared.unread = &shared.reads[i];
            shared.addressee = &port->sources[place];
            reader(context, port->first_bot + place, &arrived);
            shared.unread = NULL;
        }
        prepare_read(i);
    }
    return count == BATCH;
}

void load_ports_open(int32_t bots, int epoll) {
    static const struct hook_route route = {NULL, enet_sends, enet_reads};
    hook_set_route(&route);
    shared.epoll = epoll;
    shared.port_count = (bots / LOAD_GROUP_BOTS + 1) * LOAD_GROUP_PORTS;
    shared.ports = must_allocate((size_t)shared.port_count * sizeof *shared.ports);
    for (int32_t i = 0; i < shared.port_count; i++)
        shared.ports[i] = (struct load_port){-1, i / LOAD_GROUP_PORTS * LOAD_GROUP_BOTS};
    for (int i = 0; i < BATCH; i++) prepare_read(i);
}

void load_ports_close(void) {
    for (int32_t i = 0; i < shared.port_count; i++)
        if (shared.ports[i].socket >= 0) close(shared.ports[i].socket);
    free(shared.ports);
    hook_set_route(NULL);
}
