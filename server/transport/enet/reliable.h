/* Drives libenet, which orders, acknowledges, repeats and fragments messages.
 *
 * An ENet host visits every one of its peers on every call, and holds at most 4,095. So each peer
 * lives in its link, and the one host here is shown one peer at a time. This is the only file that
 * touches fields which enet.h calls private. */
#ifndef DG_SERVER_RELIABLE_H
#define DG_SERVER_RELIABLE_H

#include "proto/problem.h"
#include "server/transport/enet/hook.h"
#include "server/transport/enet/outbox.h"

struct stream {
    size_t backlog_bytes;
    ENetPeer peer;
};

struct reliable {
    ENetHost *host;
    ENetPeer *hosts_own_peers;
    struct hook_route route;
    struct outbox *outbox;
    /* For the length of one call into ENet: */
    const struct endpoint *to; /* NULL discards what ENet sends. */
    const struct frame *input;
};

/* ENet's structs differ between versions with one soname, so only the version that we were
 * compiled for will do. */
bool reliable_check_version(struct dg_problem *problem);

/* False if libenet bypasses the hook. */
bool reliable_init(struct reliable *reliable, struct outbox *outbox);
void reliable_free(struct reliable *reliable);

/* Makes an all-zero stream into a connected one. */
void reliable_open(struct reliable *reliable, struct stream *stream, uint32_t mtu, int64_t now_ms);
void reliable_discard(struct stream *stream);

/* Gives ENet the commands that it may safely have, and sends nothing. Take every event, this one
 * and then reliable_next_event's, before any other call that is given `reliable`. */
ENetEvent reliable_receive(struct reliable *reliable, struct stream *stream,
                           const struct frame *frame, int64_t now_ms);
ENetEvent reliable_next_event(struct reliable *reliable);

/* True if it has nothing to send, acknowledge or repeat. */
bool reliable_is_idle(struct stream *stream);

void reliable_queue(struct stream *stream, const uint8_t *bytes, size_t length);
/* Sends one of ENet's own unreliable messages, which the client drops if a later one overtakes it.
 * False if it does not fit a datagram, or ENet has no number left for it until a reliable one. */
bool reliable_send_droppable(struct reliable *reliable, struct stream *stream,
                             const struct endpoint *to, const uint8_t *bytes, size_t length);
/* Drops what is queued. The client's acknowledgement comes as a DISCONNECT event. */
void reliable_queue_disconnect(struct stream *stream, enum dg_error reason);
/* Sends acknowledgements, what is queued and what is overdue. A stream that `is_closing` repeats
 * without backing off. Returns when the next repeat is due, or NEVER. */
int64_t reliable_transmit(struct reliable *reliable, struct stream *stream,
                          const struct endpoint *to, bool is_closing, int64_t now_ms);

#endif
