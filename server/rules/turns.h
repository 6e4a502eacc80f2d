/* What the lobby's decisions need of turns.c. */
#ifndef DG_SERVER_TURNS_H
#define DG_SERVER_TURNS_H

#include "server/rules/rules.h"

/* Adds the next event, with its body not yet filled in. */
struct dg_event *decision_add(struct decision *decision, const struct room_state *room,
                              const struct room_view *view, enum dg_event_type type);
void decision_end_match(struct decision *decision, const struct room_state *room,
                        const struct room_view *view, enum dg_end_reason reason);

/* The first connected player after `player` in the batting order, going round; 0 if none is. */
int32_t turn_player_after(const struct dg_team *team, int32_t player);
struct dg_next turn_open(const struct room_state *room, const struct dg_room_rules *rules,
                         int32_t turn, int32_t player, int32_t opens_in_ms);
/* Settles the open turn as if nothing was played. */
void turn_forfeit(const struct room_state *room, const struct room_view *view,
                  struct decision *decision);

#endif
