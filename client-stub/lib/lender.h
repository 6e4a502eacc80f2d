/* Lets `dinger load` run many clients on one view, one ENet host and a few sockets. It is not
 * exported. */
#ifndef DG_CLIENT_LENDER_H
#define DG_CLIENT_LENDER_H

#include "client-stub/lib/view.h"

#include <enet/enet.h>

/* As dg_client_open. Clients that share a view run on one thread, and take neither `resimulate` nor
 * `reports_landing`. Only what a bookmark keeps outlasts a call on another of them. */
struct dg_client *dg_client_open_sharing(const struct dg_client_options *options,
                                         struct dg_view *shared, char *problem);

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
