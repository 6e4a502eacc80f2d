/* How a mirror follows a room. It asks the owner with a `follow_question`, and is answered with a
 * `follow_answer` and then the events that it lacks, each a `relayed` head and its bytes. The same
 * head and bytes then carry each new post on the room's subject. */
#ifndef DG_SERVER_CLUSTER_FOLLOW_H
#define DG_SERVER_CLUSTER_FOLLOW_H

#include "server/cluster/parts.h"

struct follow_question {
    char code[DG_CODE_BYTES];
    struct dg_position position;
};

enum follow_verdict { FOLLOW_NO_ROOM, FOLLOW_PLAYER_CODE, FOLLOW_WATCH_CODE };

struct follow_answer {
    int32_t verdict; /* enum follow_verdict */
    int32_t epoch;
    int64_t now_ms;
    /* If so, the events that follow are the latest that the snapshot includes. */
    bool has_snapshot;
    bool has_closed; /* The events that follow are the room's last. */
    struct dg_room_plan plan;
    struct dg_setup setup;
    struct dg_match match;
};

struct relayed {
    int32_t epoch;
    int32_t length; /* 0 says that the room has closed. */
};

extern const struct dg_schema follow_question_schema, follow_answer_schema, relayed_schema;

#endif
