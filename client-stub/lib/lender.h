/* Lets `dinger load` run many clients on one ENet host and a few sockets. It is not exported. */
#ifndef DG_CLIENT_LENDER_H
#define DG_CLIENT_LENDER_H

#include "dinger/client.h"

#include <enet/enet.h>

struct dg_loan;

struct dg_lender {
    /* Takes over a host that has not dialled. NULL, with the host untouched, if it cannot. */
    struct dg_loan *(*open)(void *borrower, ENetHost *host, ENetAddress source);
    /* Returns the host, which is this loan's until another loan is used. */
    ENetHost *(*use)(struct dg_loan *loan);
    void (*close)(struct dg_loan *loan);
};

/* Applies to the client's later UDP connections. It has at most two at a time. */
void dg_client_set_lender(struct dg_client *client, const struct dg_lender *lender, void *borrower);

#endif
