/* Brings members into a room with a snapshot or a catch-up, and sends them all that follows. Any of
 * these may dismiss a member that is too far behind. */
#ifndef DG_SERVER_HUB_AUDIENCE_H
#define DG_SERVER_HUB_AUDIENCE_H

#include "server/hub/hub.h"

/* Whether the events after `position`, which may be NULL, can be given in place of a snapshot. */
bool audience_can_continue(const struct venue *venue, const struct dg_position *position);
/* `token` is NULL for a spectator. */
void audience_admit(struct venue *venue, struct member *member, int32_t player_id,
                    const char *token, const struct dg_position *position);
/* Sends the events after `seq` again, reliably, and then a mark. */
void audience_repeat(struct member *member, int64_t seq, const char *token);
void audience_dismiss(struct member *member, enum dg_error reason);

/* Serves players and mirrors now, and spectators soon. `post` is what is new, or NULL if the room
 * has closed; each spectator is then dismissed once it has been sent every event. */
void audience_fan_out_from(struct venue *venue, const struct post *post);
/* Sends an event that has been applied. Takes the post. */
void audience_publish(struct venue *venue, const struct dg_event *event, struct post *post);
/* Sends what is no event, such as an emote. Takes the post. */
void audience_tell(struct venue *venue, struct post *post);
/* Tells a mirror's spectators that the room's own node has restarted, with nothing lost. */
void audience_announce_epoch(struct venue *venue);
/* Gives everyone a fresh snapshot, when the events between cannot be had. For spectators only. */
void audience_restart(struct venue *venue);
/* Confirms the last event to those who got it unacknowledged, once `mark_due_ms` has come. */
void audience_confirm(struct venue *venue);
/* Serves one slice of the large fan-outs. Returns when the next is due. */
int64_t audience_fan_out(struct server *server);
/* Sends all that is owed, and dismisses everyone. */
void audience_close(struct venue *venue, enum dg_error reason);

#endif
