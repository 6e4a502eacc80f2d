/* What a game reads through the pointers that a client returns, which is most of a client's size.
 * A game's client owns its view. The bots of `dinger load` take turns on one. */
#ifndef DG_CLIENT_VIEW_H
#define DG_CLIENT_VIEW_H

#include "client-stub/lib/ball.h"
#include "proto/problem.h"

#include <stddef.h>

/* All zero is a view of no room, with a ball that is not simulated. */
struct dg_view {
    struct dg_bookmark *reader; /* Whose room it shows, if it is shared. */
    struct dg_ball ball;
    struct dg_seat seat;
    struct dg_match match;
    struct dg_setup setup;
    struct dg_problem problem;
};

/* What a client needs of a shared view to follow the protocol and to play, kept while others use
 * the view. The setup is not kept, so all must play with the same one. It begins as all zero. */
struct dg_bookmark {
    uint8_t seat[offsetof(struct dg_seat, code)], match[offsetof(struct dg_match, team)];
    bool is_idle;
};

/* Turns a shared view to the reader's room, with the reader as the only one in the team. */
void dg_view_turn_to(struct dg_view *view, struct dg_bookmark *reader);
bool dg_view_player_is_idle(const struct dg_view *view);

#endif
