/* Everything that changes a room waits in its queue, and then takes three steps: the room decides,
 * the store commits, the room applies. A room has one commit in flight, and nothing is told to
 * anyone before it is stored. */
#ifndef DG_SERVER_HUB_ORDERS_H
#define DG_SERVER_HUB_ORDERS_H

#include "server/hub/hub.h"

enum order_kind {
    ORDER_ADMIT,   /* `request.as.join.applicant` asks for `seat`. */
    ORDER_REQUEST, /* A player's `request`; or, with no seat, the operator's kick. */
    ORDER_OPEN,    /* Stores a room that has no player yet. */
    ORDER_CLOSE,
};

struct order {
    enum order_kind kind;
    struct seat *seat;          /* Who is answered, or: */
    struct control_reply reply; /* if its `done` is set. */
    int64_t arrived_ms;
    uint64_t received_ns;
    struct order *prev, *next;
    struct dg_request request;
};

/* The caller then fills in `request` or `reply`. */
struct order *order_add(struct venue *venue, enum order_kind kind, struct seat *seat);
void orders_forget_seat(struct seat *seat);
/* Refuses all that wait. A commit in flight is dropped, so the store must be done with it. */
void orders_cancel(struct venue *venue, enum dg_error reason);

/* Decides for every venue that is due, and applies what the store has finished. */
void orders_run(struct server *server);

#endif
