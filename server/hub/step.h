/* One decision on its way through the store. */
#ifndef DG_SERVER_HUB_STEP_H
#define DG_SERVER_HUB_STEP_H

#include "server/hub/orders.h"

struct step {
    struct store_commit commit;
    struct venue *venue;
    struct order *order; /* NULL for what the room decided unasked. */
    struct guard *guard; /* The address that caused it. Only until it is submitted. */
    /* A seat that this gives to a player: a newcomer, or one whose ticket reclaims their place. */
    struct seat *newcomer;
    int32_t newcomer_player;
    struct dg_choices choices; /* The host's, as a `started` leaves them. */
    struct post *posts[STORE_EVENTS_MAX];
    uint8_t *record;
    uint64_t submitted_ns;
    /* Only until it is submitted. It is many times the size of its posts, and thousands of steps
     * may wait for a slow disk. */
    struct room_decision *decision;
};

/* A copy of the draft is then the venue's, until step_finish. False if its order was refused. */
bool step_submit(const struct step *draft);
/* Applies and announces a commit that the store has given back, or refuses its order. */
void step_finish(struct store_commit *commit);
void step_free(struct step *step);

/* Tells whoever gave the order how it went, and frees it. `message` may be empty. */
void order_finish(struct venue *venue, struct order *order, enum dg_error code,
                  const char *message);
/* Stops a venue's clock until the store works again, and tells its players. */
void venue_hold(struct venue *venue);

#endif
