/* A public room, as a server lists it and as libdinger reports it. */
#ifndef DINGER_LISTING_H
#define DINGER_LISTING_H

#include "dinger/match.h"

enum { DG_CLIENT_ROOM_ID_BYTES = 24, DG_TAG_BYTES = 65 }; /* With the closing NUL. */

struct dg_client_room {
    char id[DG_CLIENT_ROOM_ID_BYTES]; /* For dg_client_quick_join. */
    char watch_code[DG_CODE_BYTES];
    int32_t game, phase;
    char park[DG_PLACE_NAME_BYTES];
    int32_t players, seats, audience, team_score;
    bool locked;
    char data[DG_DATA_BYTES];
    char tag[DG_TAG_BYTES];
    bool open;      /* A quick join could take a seat in it. */
    int64_t cursor; /* Its place in the list, which rises. */
};

#endif
