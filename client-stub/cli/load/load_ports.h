/* Ports that bots share. On loopback each bot of a group has its own address, so one socket can
 * serve the group while the server still sees a separate address and port for each. All the bots
 * of a process also take turns on one ENet host. */
#ifndef DG_CLI_LOAD_PORTS_H
#define DG_CLI_LOAD_PORTS_H

#include "client-stub/lib/lender.h"

enum {
    /* A socket's buffer, as Linux limits it by default, holds several results for each. */
    LOAD_GROUP_BOTS = 64,
    /* A bot that dials again changes port, as a real client does. */
    LOAD_GROUP_PORTS = 2,
};

struct load_port;

/* Called for each datagram, which the bot's client reads at its next poll, or else never. */
typedef void load_ports_reader(void *context, int32_t bot, const struct timespec *arrived);

/* Once in a process, for bots numbered from 0. Ports join `epoll` with themselves as the data. */
void load_ports_open(int32_t bots, int epoll);
/* Close the clients first. */
void load_ports_close(void);
/* No two bots of a group may have the same source address. */
void load_ports_lend(int32_t bot, struct dg_client *client);
/* Reads a batch. True if more may be waiting. */
bool load_ports_read(struct load_port *port, load_ports_reader *reader, void *context);

#endif
