/* What the lobby's decisions need of turns.c. */
#ifndef DG_SERVER_TURNS_H
#define DG_SERVER_TURNS_H

#include "server/rules/rules.h"

/* Adds the next event, with its body not yet filled in. */
struct dg_event *decision_add(struct decision *decision, const struct room_state *room,
                              const struct room_view *view, enum dg_event_type type);
void decision_end_match(struct decision *decision, const struct room_state *room,
                        const struct room_view *view, enum dg_end_reason reason);

/* Who bats next: `player` again if `may_stay`, or else the one after them, going round. Those who
 * are away are skipped, and so are the idle unless nobody else is playing. 0 if nobody can bat. */
int32_t turn_batter(const struct room_state *room, const struct dg_team *team, int32_t player,
                    bool may_stay);
struct dg_next turn_open(const struct room_state *room, int32_t turn, int32_t player,
                         int32_t opens_in_ms);
/* Settles the open turn as if nothing was played. */
void turn_forfeit(const struct room_state *room, const struct room_view *view,
                  struct decision *decision);

#endif
