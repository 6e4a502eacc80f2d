/* The game's UDP port on a libuv loop, read and written in batches. */
#ifndef DG_SERVER_UDP_H
#define DG_SERVER_UDP_H

#include "proto/problem.h"
#include "server/transport/enet/net.h"

#include <uv.h>

enum { UDP_BUFFER_BYTES_WANTED = 4 << 20, UDP_RECEIPT_WAIT_MS = 25 };

/* Which datagrams wake the loop. A read takes the others too. */
enum udp_watch {
    UDP_WATCH_ALL,
    /* A lone acknowledgement or ping that follows other traffic waits, up to UDP_RECEIPT_WAIT_MS.
     */
    UDP_WATCH_MESSAGES,
    UDP_WATCH_NOTHING,
};

struct udp;

struct udp_receiver {
    void *context;
    /* Called a bounded number of times on each turn of the loop. Suits net_receive. */
    void (*received)(void *context, struct datagram *datagrams, size_t count);
};

struct udp_status {
    struct address bound; /* With the real port, if port 0 was asked for. */
    /* Below UDP_BUFFER_BYTES_WANTED when net.core.rmem_max or wmem_max capped them. */
    int32_t receive_buffer_bytes, send_buffer_bytes;
    size_t waiting_bytes;   /* Held here until the kernel has space. */
    uint64_t send_failures; /* Datagrams that the kernel refused, or that could not wait. */
};

/* Either wildcard, 0.0.0.0 or ::, serves IPv4 and, where the machine has it, IPv6. */
struct udp *udp_open(uv_loop_t *loop, const struct address *listen, struct udp_receiver receiver,
                     struct dg_problem *problem);
/* The memory is freed when the loop next runs. */
void udp_close(struct udp *udp);
/* It starts out watching all. */
void udp_set_watch(struct udp *udp, enum udp_watch wanted);
/* Gives the receiver a bounded number of the datagrams that have arrived. */
void udp_read(struct udp *udp);
struct net_output udp_output(struct udp *udp);
const struct udp_status *udp_status(const struct udp *udp);
/* Datagrams that the kernel dropped, because they came faster than they were read. */
uint64_t udp_kernel_drops(const struct udp *udp);

#endif
