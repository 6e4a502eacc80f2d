/* Decides who comes in, to which room and as what, for game clients and web viewers alike. */
#ifndef DG_SERVER_ADMISSION_H
#define DG_SERVER_ADMISSION_H

#include "proto/ticket.h"
#include "server/base/account_index.h"
#include "server/base/banned_accounts.h"
#include "server/session/directory.h"

/* A request that waits for other nodes. It outlives a client who leaves meanwhile. */
struct forwarded;

/* Lives inside its owner, who zeroes it and fills in the first group of `subscriber`, but for
 * `token`. */
struct client {
    struct subscriber subscriber;
    struct account_link by_account; /* Of the ticket with which it last asked to enter. */
    struct forwarded *entering, *listing;
};

/* What admission asks of a cluster. Neither blocks. */
struct admission_cluster {
    void *context;
    /* Whether the node whose prefix begins `code` has been heard from lately. */
    bool (*is_heard)(void *context, const char *code);
    /* Returns whether it has taken the request, which it must then finish later. A `join` has its
     * code normalized. */
    bool (*forward)(void *context, struct forwarded *forwarded, const struct dg_request *request);
};

/* What it points to must outlive it. */
struct admission {
    struct runtime *runtime;
    struct directory *directory;
    const char *prefix;
    const uint8_t *ticket_secret; /* If set, every seat needs a ticket. */
    size_t ticket_secret_length;
    struct admission_cluster cluster; /* All zero on a server that stands alone. */
    struct banned_accounts banned;
    struct account_index clients;
};

/* Takes a create, join, quick_join or resume from a client that is in no room. Now or later, the
 * client is let in, redirected, or given an answer that refuses it. It may be dismissed. */
void admission_enter(struct admission *admission, struct client *client,
                     struct dg_request *request);
/* Sends the public rooms, now or later. Anything but DG_OK means that it will not. */
enum dg_error admission_list(struct admission *admission, struct client *client,
                             const struct dg_request *request);
/* The server must have a ticket secret. */
bool admission_verify_ticket(const struct admission *admission, const char *text,
                             struct dg_ticket *ticket, struct dg_problem *problem);
/* Takes a fresh ticket from a seat's holder. */
bool admission_renew_ticket(const struct admission *admission, struct seat *seat, const char *text,
                            struct dg_problem *problem);
/* Whether the server has a place for one more in this role. */
bool admission_has_place(const struct admission *admission, enum dg_role role);

/* A newly banned account's seats are given up, and its clients are dismissed. */
void admission_set_banned(struct admission *admission, int64_t account_key, bool is_banned);

/* Whether it has, or is waiting for, a place in a room. */
bool client_is_inside(const struct client *client);
/* Leaves its room, and stops waiting for other nodes. Calls nothing of the client's. */
void client_leave(struct client *client, enum dg_error reason);

const struct dg_request *forwarded_request(const struct forwarded *forwarded);
/* Each of these finishes the request, and frees it. */
void forwarded_refuse(struct forwarded *forwarded, enum dg_error code);
void forwarded_redirect(struct forwarded *forwarded, const struct dg_node_address *node);
void forwarded_list(struct forwarded *forwarded, const struct dg_rooms *rooms);
void forwarded_watch(struct forwarded *forwarded, struct room *mirror);
/* For a create or a quick_join that this node should serve after all. */
void forwarded_stay(struct forwarded *forwarded);

#endif
