/* The state of `dinger play`, which its keys change and its frames show. */
#ifndef DG_CLI_PLAY_H
#define DG_CLI_PLAY_H

#include "client-stub/cli/commentary.h"
#include "client-stub/cli/connection.h"

struct play {
    struct connection connection;
    struct dg_client *client;
    struct dg_traits traits;
    struct commentary commentary; /* Writes the transcript. */
    char *transcript;
    size_t transcript_length;
    struct dg_match shown; /* The match as of the last ball to land. */
    int32_t aim_steps;
    int64_t sweep_began_ms; /* 0 unless this player's turn is open. */
};

void play_draw(const struct play *play, int64_t now_ms);

#endif
