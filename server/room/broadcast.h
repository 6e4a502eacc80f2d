/* A room as its subscribers see it: its state, its latest events, and who has been sent what.
 * Whatever sends to a subscriber may dismiss it for being too far behind. */
#ifndef DG_SERVER_BROADCAST_H
#define DG_SERVER_BROADCAST_H

#include "server/base/timers.h"
#include "server/room/event_ring.h"
#include "server/room/room.h"

/* What the broadcasts of one server share. */
struct broadcaster {
    struct rooms_options options;
    struct broadcast *waiting; /* Those with spectators who are yet to be sent something. */
    struct timers relay_timers;
    struct bucket audience_relays;
    node_lister *list_nodes; /* NULL on a server that stands alone. */
    void *nodes_context;
};

/* Lives inside its room, which fills in `info` and replaces `state`. */
struct broadcast {
    struct broadcaster *broadcaster;
    struct packed_state *state;
    int64_t seq;                /* The last event that was published. */
    struct subscriber *players; /* With other nodes. These are served at once. */
    struct subscriber *spectators;
    int32_t audience, unserved;
    struct broadcast *prev, *next; /* `prev` is set while it is waiting. */
    struct event_ring ring;
    struct transient *transients;
    struct relays *relays; /* NULL until someone sends or wants one. */
    int64_t mark_due_ms;
    int64_t hit_seq; /* The last result whose ball flew in this match. */
    struct room_info info;
};

/* How long events are kept, so that a subscriber who timed out can still catch up. */
int64_t broadcast_kept_ms(const struct broadcast *broadcast);
bool broadcast_can_continue(const struct broadcast *broadcast, const struct dg_position *position);

/* Adds a subscriber, and sends it nothing yet. */
void broadcast_add(struct broadcast *broadcast, struct subscriber *subscriber);
/* Adds it with a snapshot, or with the events after `position`. */
void broadcast_admit(struct broadcast *broadcast, struct subscriber *subscriber,
                     const struct dg_position *position);
/* Does nothing to a subscriber that has no broadcast. */
void broadcast_remove(struct subscriber *subscriber);
void broadcast_dismiss(struct subscriber *subscriber, enum dg_error reason);

/* These three take the message. An event must already be in `state`. */
void broadcast_remember(struct broadcast *broadcast, struct message *event);
void broadcast_publish(struct broadcast *broadcast, struct message *event);
void broadcast_tell(struct broadcast *broadcast, struct message *transient);
/* Sends a `resumed`, which gives the epoch. */
void broadcast_tell_epoch(struct broadcast *broadcast);
void broadcast_tell_drain(struct broadcast *broadcast);
/* Gives every spectator a fresh snapshot, when the events between cannot be had. */
void broadcast_restart(struct broadcast *broadcast);
/* Confirms the last event to those who got it unacknowledged, once `mark_due_ms` has come. */
void broadcast_confirm(struct broadcast *broadcast);

/* For a room that has closed: each subscriber is sent every event, in slices, and dismissed. */
void broadcast_close(struct broadcast *broadcast);
/* Sends spectators all that is owed, now, and dismisses them. */
void broadcast_dismiss_spectators(struct broadcast *broadcast, enum dg_error reason);
/* Dismisses whoever is left, and frees what it holds. */
void broadcast_free(struct broadcast *broadcast, enum dg_error reason);

/* Serves one slice of the spectators who are waiting. */
void broadcaster_serve(struct broadcaster *broadcaster);

#endif
