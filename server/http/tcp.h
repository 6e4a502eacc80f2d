/* Listening TCP sockets. */
#ifndef DG_SERVER_TCP_H
#define DG_SERVER_TCP_H

#include "server/base/address.h"

/* Returns a socket and gives `address` its real port, or returns -1 with errno set. Either wildcard
 * serves IPv4 and, where the machine has it, IPv6. */
int tcp_listen(struct address *address);

#endif
