/* A live room's life: its codes, the lists that it is on, and its public state. */
#ifndef DG_SERVER_HUB_VENUE_H
#define DG_SERVER_HUB_VENUE_H

#include "server/hub/hub.h"

/* An empty venue that nobody can find yet. */
struct venue *venue_allocate(struct server *server, int64_t id);
/* Makes its id and codes findable. A mirror has only a watch code. */
void venue_register(struct venue *venue);
/* Whether a new room could be opened here now. */
enum dg_error venue_check_space(struct server *server, struct dg_problem *problem);
enum dg_error venue_check_disk(const struct server *server, struct dg_problem *problem);
/* A new room of this node, not yet stored. NULL with the reason in `code`. */
struct venue *venue_open(struct server *server, const struct dg_room_plan *plan,
                         enum dg_error *code, struct dg_problem *problem);
/* Ends a room whose closing is stored. Its watch code works a little longer, so that a spectator
 * whose link was down can still see the end. */
void venue_close(struct venue *venue);
/* Dismisses everyone with `reason`, and frees it. No commit may be in flight. */
void venue_destroy(struct venue *venue, enum dg_error reason);

/* `code` is normalized. */
struct venue *venue_find_by_code(struct server *server, const char *code, enum dg_role *role);
struct venue *venue_find_by_id(struct server *server, const char *id);
/* The public room that was named, or else the one that has waited longest for a player. */
struct venue *venue_find_open(struct server *server, const struct dg_quick_join *asked);

/* Offers it to quick_join if it has a free seat, and otherwise withdraws it. */
void venue_offer(struct venue *venue);

/* Replaces the whole public state. */
void venue_set_state(struct venue *venue, const struct dg_setup *setup,
                     const struct dg_match *match);
/* Folds in the next event. False, with nothing changed, for any other. */
bool venue_apply(struct venue *venue, const struct dg_event *event);
/* Keeps an event for catch-up and for snapshots. Takes the post. */
void venue_remember(struct venue *venue, const struct dg_event *event, struct post *post);
/* Passes a post on to any nodes that mirror the venue. NULL says that it has closed. */
void venue_relay(struct venue *venue, const struct post *post);
void venue_describe(const struct venue *venue, struct dg_client_room *listed);

void venue_list(struct venue *venue, enum venue_list list, bool listed);
struct venue *venue_first(const struct server *server, enum venue_list list);
struct venue *venue_after(const struct venue *venue, enum venue_list list);

/* Has the venue looked at in the next server_advance. */
static inline void venue_wake(struct venue *venue) {
    venue_list(venue, VENUES_DUE, true);
}

#endif
