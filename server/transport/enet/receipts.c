#include "server/transport/enet/receipts.h"

#include <enet/enet.h>
#include <linux/filter.h>
#include <stddef.h>
#include <unistd.h>

enum {
    UNTIMED_HEADER_BYTES = offsetof(ENetProtocolHeader, sentTime),
    ACKNOWLEDGEMENT_BYTES = UNTIMED_HEADER_BYTES + sizeof(ENetProtocolAcknowledge),
    PING_BYTES = sizeof(ENetProtocolHeader) + sizeof(ENetProtocolPing),
};

/* Returns the index of a socket, in the order of binding. A DISCONNECT can be as long as an
 * acknowledgement, and must not overtake the messages before it. */
static struct sock_filter steering[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PING_BYTES, 3, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ACKNOWLEDGEMENT_BYTES, 0, 3),
    BPF_STMT(BPF_LD | BPF_B | BPF_ABS, UNTIMED_HEADER_BYTES),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ENET_PROTOCOL_COMMAND_ACKNOWLEDGE, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, 1),
    BPF_STMT(BPF_RET | BPF_K, 0),
};

/* The first socket shares its port only once it is bound, so a second server still finds the port
 * in use. */
int receipts_open_socket(int first) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    if (getsockname(first, (struct sockaddr *)&address, &length) != 0) return -1;
    int second = socket(address.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (second < 0) return -1;
    if (address.ss_family == AF_INET6)
        setsockopt(second, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    setsockopt(first, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int));
    setsockopt(second, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int));
    struct sock_fprog program = {sizeof steering / sizeof *steering, steering};
    if (bind(second, (struct sockaddr *)&address, length) == 0 &&
        setsockopt(second, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program) == 0)
        return second;
    close(second);
    return -1;
}
