/* Puts a room together from parts, as opening, mirroring and recovery must. room.c has these, and
 * nothing outside this folder may use them. */
#ifndef DG_SERVER_ASSEMBLY_H
#define DG_SERVER_ASSEMBLY_H

#include "server/room/broadcast.h"

/* A room with no state, which nobody has been told of. It copies `terms`, which may be NULL. One
 * that is not stored gets the next id. */
struct room *room_allocate(struct rooms *rooms, const struct room_info *info,
                           const struct room_terms *terms);
const struct rooms_options *rooms_options(const struct rooms *rooms);
struct broadcast *room_broadcast(struct room *room);
/* Copies the state and its setup. The terms stay the room's own. */
void room_set_state(struct room *room, const struct room_state *state);
/* A stored seat, whose player is waited for if they were `connected`. */
void room_restore_seat(struct room *room, int32_t player, const struct applicant *applicant,
                       bool connected);
/* Tells the observer of it. `snapshot_seq` is where its stored snapshot stands. */
void room_add(struct room *room, int64_t snapshot_seq);
/* Has it looked at in the next rooms_advance. */
void room_wake(struct room *room);
/* Dismisses everyone with `reason`. The store must be done with any commit of its own. */
void room_destroy(struct room *room, enum dg_error reason);

#endif
