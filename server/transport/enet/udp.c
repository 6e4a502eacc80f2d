#include "server/transport/enet/udp.h"

#include "server/base/memory.h"
#include "server/base/timers.h"

#include <enet/enet.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum { BATCH = 64, READ_BATCHES_MAX = 8, RECEIPT_BATCHES_MAX = 32, WAITING_BYTES_MAX = 32 << 20 };

/* What one mmsghdr points to. */
struct message_storage {
    _Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
    struct sockaddr_in6 address;
    struct iovec payload;
};

struct waiting {
    struct waiting *prev, *next;
    struct datagram datagram;
    uint8_t bytes[];
};

/* A socket, and the batch that was last read from it. */
struct inlet {
    uv_poll_t poll;
    int descriptor;
    int watched; /* The events that `poll` waits for. */
    struct datagram datagrams[BATCH];
    struct mmsghdr reads[BATCH];
    struct message_storage storage[BATCH];
    /* One byte more than is allowed, so that the filter sees that a longer datagram is too long. */
    uint8_t bytes[BATCH][NET_DATAGRAM_BYTES_MAX + 1];
};

struct udp {
    int family, handles_closing;
    bool is_wildcard, may_fragment;
    enum udp_watch watch;
    bool receipts_flow; /* Something came lately, and `receipts_timer` will look for receipts. */
    uv_timer_t receipts_timer;
    struct udp_receiver receiver;
    struct udp_status status;
    struct waiting *waiting;
    struct inlet main, receipts; /* Everything is sent from the first. The second may be -1. */
};

static void on_ready(uv_poll_t *poll, int status, int events);

static void watch_inlet(struct inlet *inlet, int events) {
    if (inlet->descriptor < 0 || inlet->watched == events) return;
    inlet->watched = events;
    uv_poll_start(&inlet->poll, events, on_ready);
}

static void watch(struct udp *udp) {
    if (uv_is_closing((uv_handle_t *)&udp->main.poll)) return;
    bool wants_receipts =
        udp->watch == UDP_WATCH_ALL || (udp->watch == UDP_WATCH_MESSAGES && !udp->receipts_flow);
    watch_inlet(&udp->main, (udp->watch != UDP_WATCH_NOTHING ? UV_READABLE : 0) |
                                (udp->waiting ? UV_WRITABLE : 0));
    watch_inlet(&udp->receipts, wants_receipts ? UV_READABLE : 0);
}

void udp_set_watch(struct udp *udp, enum udp_watch wanted) {
    udp->watch = wanted;
    watch(udp);
}

static struct msghdr header_for(const struct udp *udp, struct message_storage *storage) {
    return (struct msghdr){.msg_name = &storage->address,
                           .msg_namelen = sizeof storage->address,
                           .msg_iov = &storage->payload,
                           .msg_iovlen = 1,
                           .msg_control = udp->is_wildcard ? storage->control : NULL,
                           .msg_controllen = udp->is_wildcard ? sizeof storage->control : 0};
}

/* The socket asks for no other control message. */
static struct ip dialled_ip(const struct udp *udp, struct msghdr *header) {
    struct ip ip = udp->status.bound.ip;
    const struct cmsghdr *control = CMSG_FIRSTHDR(header);
    if (!control) return ip;
    const uint8_t *info = CMSG_DATA(control);
    if (udp->family == AF_INET) return ip_from_v4(info + offsetof(struct in_pktinfo, ipi_addr));
    memcpy(ip.bytes, info + offsetof(struct in6_pktinfo, ipi6_addr), sizeof ip.bytes);
    return ip;
}

static void set_control(struct msghdr *header, int level, int type, const void *info, size_t size) {
    struct cmsghdr *control = header->msg_control;
    memset(control, 0, header->msg_controllen);
    *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(control), info, size);
    header->msg_controllen = CMSG_SPACE(size);
}

/* A client ignores a reply from any other address than the one that it dialled. */
static void set_source(const struct udp *udp, struct msghdr *header, const struct ip *ip) {
    if (udp->family == AF_INET) {
        struct in_pktinfo info = {0};
        memcpy(&info.ipi_spec_dst, ip_v4_bytes(ip), sizeof info.ipi_spec_dst);
        set_control(header, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    } else {
        struct in6_pktinfo info = {0};
        memcpy(&info.ipi6_addr, ip->bytes, sizeof info.ipi6_addr);
        set_control(header, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    }
}

static size_t read_batch(struct udp *udp, struct inlet *inlet) {
    if (inlet->descriptor < 0 || uv_is_closing((uv_handle_t *)&inlet->poll)) return 0;
    int count = recvmmsg(inlet->descriptor, inlet->reads, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        struct msghdr *header = &inlet->reads[i].msg_hdr;
        inlet->datagrams[i] =
            (struct datagram){address_from_socket(header->msg_name), dialled_ip(udp, header),
                              inlet->bytes[i], inlet->reads[i].msg_len};
        *header = header_for(udp, &inlet->storage[i]);
    }
    return count > 0 ? (size_t)count : 0;
}

static void hand_over(struct udp *udp, struct inlet *inlet, size_t count) {
    if (!count) return;
    udp->receipts_flow = true;
    udp->receiver.received(udp->receiver.context, inlet->datagrams, count);
}

static void on_receipts_due(uv_timer_t *timer) {
    udp_read(timer->data);
}

/* No message overtakes a receipt, since a handshake's last step is an acknowledgement. */
void udp_read(struct udp *udp) {
    udp->receipts_flow = false;
    int receipt_batches = 0;
    for (size_t i = 0, count = BATCH; i < READ_BATCHES_MAX && count == BATCH; i++) {
        count = read_batch(udp, &udp->main);
        for (size_t more = BATCH; more == BATCH && receipt_batches < RECEIPT_BATCHES_MAX;
             receipt_batches++) {
            more = read_batch(udp, &udp->receipts);
            hand_over(udp, &udp->receipts, more);
        }
        hand_over(udp, &udp->main, count);
    }
    /* If some were left, the socket's readiness brings the next read at once. */
    udp->receipts_flow &= udp->watch != UDP_WATCH_ALL && receipt_batches < RECEIPT_BATCHES_MAX;
    if (udp->receipts_flow)
        uv_timer_start(&udp->receipts_timer, on_receipts_due, UDP_RECEIPT_WAIT_MS, 0);
    else
        uv_timer_stop(&udp->receipts_timer);
    watch(udp);
}

static bool set_option(int descriptor, int level, int name, int value) {
    return setsockopt(descriptor, level, name, &value, sizeof value) == 0;
}

/* A datagram that may not be fragmented needs no IP identifier, which is slow to make. So
 * fragments are allowed only once a path has proved too narrow. False if they already were. */
static bool allow_fragments(struct udp *udp) {
    if (udp->may_fragment) return false;
    udp->may_fragment = true;
    return set_option(udp->main.descriptor, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_WANT);
}

/* Returns how many were sent or failed for good. The rest did not fit the kernel's buffer, or the
 * batch. */
static size_t write_batch(struct udp *udp, const struct datagram *datagrams, size_t count) {
    struct mmsghdr writes[BATCH];
    struct message_storage storage[BATCH];
    if (count > BATCH) count = BATCH;
    for (size_t i = 0; i < count; i++) {
        struct msghdr *header = &writes[i].msg_hdr;
        *header = header_for(udp, &storage[i]);
        header->msg_namelen =
            (socklen_t)address_to_socket(&datagrams[i].remote, udp->family, header->msg_name);
        storage[i].payload = (struct iovec){datagrams[i].bytes, datagrams[i].length};
        if (udp->is_wildcard) set_source(udp, header, &datagrams[i].local);
    }
    size_t done = 0;
    while (done < count) {
        int sent = sendmmsg(udp->main.descriptor, writes + done, (unsigned)(count - done), 0);
        if (sent < 0 && errno == EAGAIN) break;
        if (sent < 0 && errno == EMSGSIZE && allow_fragments(udp)) continue;
        /* Any other error belongs to one destination, and must not hold up the others. */
        udp->status.send_failures += sent < 0;
        done += sent < 0 ? 1 : (size_t)sent;
    }
    return done;
}

static void hold(struct udp *udp, const struct datagram *datagram) {
    size_t size = sizeof(struct waiting) + datagram->length;
    if (udp->status.waiting_bytes + size > WAITING_BYTES_MAX) {
        udp->status.send_failures++;
        return;
    }
    struct waiting *waiting = must_allocate(size);
    waiting->datagram = *datagram;
    waiting->datagram.bytes = memcpy(waiting->bytes, datagram->bytes, datagram->length);
    DL_APPEND(udp->waiting, waiting);
    udp->status.waiting_bytes += size;
    if (udp->waiting == waiting) watch(udp);
}

static void release(struct udp *udp, size_t count) {
    for (; count && udp->waiting; count--) {
        struct waiting *first = udp->waiting;
        udp->waiting = first->next;
        if (first->next) first->next->prev = first->prev;
        udp->status.waiting_bytes -= sizeof *first + first->datagram.length;
        free(first);
    }
}

static void write_waiting(struct udp *udp) {
    struct datagram datagrams[BATCH];
    size_t count = 0;
    for (const struct waiting *w = udp->waiting; w && count < BATCH; w = w->next) {
        datagrams[count++] = w->datagram;
    }
    release(udp, write_batch(udp, datagrams, count));
    if (!udp->waiting) watch(udp);
}

static void send_datagrams(void *context, const struct datagram *datagrams, size_t count) {
    struct udp *udp = context;
    size_t done = 0;
    for (size_t sent = BATCH; !udp->waiting && sent == BATCH && done < count; done += sent) {
        sent = write_batch(udp, datagrams + done, count - done);
    }
    for (; done < count; done++) hold(udp, &datagrams[done]);
}

static bool is_backed_up(void *context) {
    const struct udp *udp = context;
    return udp->waiting != NULL;
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    struct udp *udp = poll->data;
    /* libuv stops watching when the socket reports an error, and the read below clears it. */
    if (status < 0) CONTAINER_OF(poll, struct inlet, poll)->watched = 0;
    if (events & UV_WRITABLE) write_waiting(udp);
    udp_read(udp);
}

/* The forcing option passes the system's cap, but needs CAP_NET_ADMIN. */
static int32_t enlarge_buffer(int descriptor, int name, int forcing_name) {
    if (!set_option(descriptor, SOL_SOCKET, forcing_name, UDP_BUFFER_BYTES_WANTED)) {
        set_option(descriptor, SOL_SOCKET, name, UDP_BUFFER_BYTES_WANTED);
    }
    int doubled_bytes = 0;
    getsockopt(descriptor, SOL_SOCKET, name, &doubled_bytes, &(socklen_t){sizeof doubled_bytes});
    return doubled_bytes / 2;
}

enum {
    UNTIMED_HEADER_BYTES = offsetof(ENetProtocolHeader, sentTime),
    ACKNOWLEDGEMENT_BYTES = UNTIMED_HEADER_BYTES + sizeof(ENetProtocolAcknowledge),
    PING_BYTES = sizeof(ENetProtocolHeader) + sizeof(ENetProtocolPing),
};

/* The kernel steers receipts, datagrams that hold only one acknowledgement or one ping, to a second
 * socket on the port. They carry no message, so they need not wake the server. This returns the
 * index of a socket, in the order of binding. A DISCONNECT can be as long as an acknowledgement,
 * and must not overtake the messages before it. */
static struct sock_filter steering[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PING_BYTES, 3, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ACKNOWLEDGEMENT_BYTES, 0, 3),
    BPF_STMT(BPF_LD | BPF_B | BPF_ABS, UNTIMED_HEADER_BYTES),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ENET_PROTOCOL_COMMAND_ACKNOWLEDGE, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, 1),
    BPF_STMT(BPF_RET | BPF_K, 0),
};

/* Takes the bound socket, and returns the new one. -1 if the system cannot steer, as in some
 * sandboxes; the first socket then gets everything. That one shares its port only once it is bound,
 * so a second server still finds the port in use. */
static int open_receipts_socket(int first) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    if (getsockname(first, (struct sockaddr *)&address, &length) != 0) return -1;
    int second = socket(address.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (second < 0) return -1;
    if (address.ss_family == AF_INET6) set_option(second, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    set_option(first, SOL_SOCKET, SO_REUSEPORT, 1);
    set_option(second, SOL_SOCKET, SO_REUSEPORT, 1);
    struct sock_fprog program = {sizeof steering / sizeof *steering, steering};
    if (bind(second, (struct sockaddr *)&address, length) == 0 &&
        setsockopt(second, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program) == 0)
        return second;
    close(second);
    return -1;
}

/* Takes over the descriptor. False, with errno set, if there is none or it cannot be watched. */
static bool open_inlet(struct udp *udp, struct inlet *inlet, uv_loop_t *loop, int descriptor) {
    inlet->descriptor = -1;
    if (descriptor < 0) return false;
    int error = uv_poll_init(loop, &inlet->poll, descriptor);
    if (error) {
        close(descriptor);
        errno = -error;
        return false;
    }
    inlet->descriptor = descriptor;
    inlet->poll.data = udp;
    if (udp->is_wildcard && udp->family == AF_INET)
        set_option(descriptor, IPPROTO_IP, IP_PKTINFO, 1);
    else if (udp->is_wildcard)
        set_option(descriptor, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
    udp->status.receive_buffer_bytes = enlarge_buffer(descriptor, SO_RCVBUF, SO_RCVBUFFORCE);
    for (size_t i = 0; i < BATCH; i++) {
        inlet->storage[i].payload = (struct iovec){inlet->bytes[i], sizeof inlet->bytes[i]};
        inlet->reads[i].msg_hdr = header_for(udp, &inlet->storage[i]);
    }
    return true;
}

struct udp *udp_open(uv_loop_t *loop, const struct address *listen, struct udp_receiver receiver,
                     struct dg_problem *problem) {
    struct udp *udp = must_allocate(sizeof *udp);
    udp->is_wildcard = ip_is_wildcard(&listen->ip);
    udp->status.bound = *listen;
    int descriptor = address_bind(&udp->status.bound, SOCK_DGRAM, &udp->family);
    if (!open_inlet(udp, &udp->main, loop, descriptor)) {
        const char *cause = strerror(errno);
        char text[ADDRESS_TEXT_BYTES];
        address_format(listen, text);
        dg_problem_set(problem, "cannot listen on UDP %s: %s", text, cause);
        free(udp);
        return NULL;
    }
    open_inlet(udp, &udp->receipts, loop, open_receipts_socket(descriptor));
    uv_timer_init(loop, &udp->receipts_timer);
    udp->receipts_timer.data = udp;
    udp->receiver = receiver;
    udp->status.send_buffer_bytes = enlarge_buffer(descriptor, SO_SNDBUF, SO_SNDBUFFORCE);
    set_option(descriptor, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
    udp_set_watch(udp, UDP_WATCH_ALL);
    return udp;
}

static void on_closed(uv_handle_t *handle) {
    struct udp *udp = handle->data;
    if (--udp->handles_closing) return;
    close(udp->main.descriptor);
    if (udp->receipts.descriptor >= 0) close(udp->receipts.descriptor);
    release(udp, SIZE_MAX);
    free(udp);
}

static void close_handle(struct udp *udp, void *handle) {
    udp->handles_closing++;
    uv_close(handle, on_closed);
}

void udp_close(struct udp *udp) {
    close_handle(udp, &udp->main.poll);
    close_handle(udp, &udp->receipts_timer);
    if (udp->receipts.descriptor >= 0) close_handle(udp, &udp->receipts.poll);
}

struct net_output udp_output(struct udp *udp) {
    return (struct net_output){udp, send_datagrams, is_backed_up};
}

const struct udp_status *udp_status(const struct udp *udp) {
    return &udp->status;
}

static uint64_t drops_of(const struct inlet *inlet) {
    uint32_t meminfo[SK_MEMINFO_VARS] = {0};
    getsockopt(inlet->descriptor, SOL_SOCKET, SO_MEMINFO, meminfo, &(socklen_t){sizeof meminfo});
    return meminfo[SK_MEMINFO_DROPS];
}

uint64_t udp_kernel_drops(const struct udp *udp) {
    return drops_of(&udp->main) + drops_of(&udp->receipts);
}
