/* A TCP socket that never blocks, and raises no signal. Tests link a simulated one in its place. */
#ifndef DG_CLIENT_TCP_H
#define DG_CLIENT_TCP_H

#include "client-stub/lib/address.h"

enum { DG_TCP_ENDED = -1 };

/* Begins to connect, from `source` if that has a family. Gives -1 if no socket can be opened. A
 * connection that fails shows in the first send. */
int64_t dg_tcp_dial(const struct dg_ip *source, const struct dg_ip *server, uint16_t port);
/* These two return how many bytes they moved, which is 0 if they would have to wait, or
 * DG_TCP_ENDED. `length` is never 0. */
ptrdiff_t dg_tcp_send(int64_t descriptor, const uint8_t *bytes, size_t length);
ptrdiff_t dg_tcp_receive(int64_t descriptor, uint8_t *bytes, size_t length);
/* Ends the connection. An ended socket is readable for ever, which would keep a game that watches
 * it awake, so this returns one that stays quiet, or -1. Except on Windows it has the same number.
 */
int64_t dg_tcp_hang_up(int64_t descriptor);
/* Allows -1. */
void dg_tcp_close(int64_t descriptor);

#endif
