/* Shares the batter's aim with the room, in the relay that the pages use too: {"aim":-0.3}. */
#ifndef DG_CLI_AIM_H
#define DG_CLI_AIM_H

#include "dinger/client.h"

/* All zero has sent and heard nothing. */
struct shared_aim {
    double sent, heard;
    int64_t sent_ms, heard_ms;
    int32_t heard_from;
};

/* Call it each frame. It sends only while this player is up. */
void aim_share(struct shared_aim *shared, struct dg_client *client, double aim, int64_t now_ms);
/* Ignores a relay that is not the batter's aim. */
void aim_hear(struct shared_aim *shared, const struct dg_client *client,
              const struct dg_relay *relay, int64_t now_ms);
/* The team-mate who is up and has lately shared `heard`, or NULL. */
const struct dg_player *aim_batter(const struct shared_aim *shared, const struct dg_client *client,
                                   int64_t now_ms);

#endif
