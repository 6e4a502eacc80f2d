/* A park with its rules is several kilobytes, and most rooms have the same one, so they share it.
 */
#ifndef DG_SERVER_HUB_SETUPS_H
#define DG_SERVER_HUB_SETUPS_H

#include "server/server.h"

/* Returns a shared copy, to be given back with setup_release, which also takes NULL. */
const struct dg_setup *setup_share(struct server *server, const struct dg_setup *setup);
void setup_release(struct server *server, const struct dg_setup *setup);

/* The catalog's setup for a game, with a host's choices checked against the operator's bounds. */
enum dg_error setup_choose(const struct server *server, int32_t game,
                           const struct dg_choices *choices, struct dg_setup *setup,
                           struct dg_problem *problem);
/* Whether the rules are the operator's own, as leaderboards require. */
bool setup_is_standard(const struct server *server, const struct dg_setup *setup);

#endif
