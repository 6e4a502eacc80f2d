/* Tells a game when the ball is down, by repeating its result, and any `ended` that followed. */
#ifndef DG_CLIENT_LANDING_H
#define DG_CLIENT_LANDING_H

#include "client-stub/lib/room.h"

/* All zero has nothing to tell. */
struct dg_landing {
    bool has_result, has_ended;
    bool has_next; /* `next` cut the flight short, and follows what was still to be told. */
    int64_t due_ms;
    struct dg_event result, ended;
    struct dg_client_event next;
};

/* In place of dg_room_poll and dg_room_deadline_ms. */
bool dg_landing_poll(struct dg_landing *landing, struct dg_room *room,
                     struct dg_client_event *event);
int64_t dg_landing_deadline_ms(const struct dg_landing *landing, const struct dg_room *room);

#endif
