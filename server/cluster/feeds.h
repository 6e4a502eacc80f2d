/* The side of remote spectating that is on a room's own node. It publishes each message once,
 * whatever the number of nodes and viewers, and keeps nothing about them but how long any is
 * listening.
 *
 * A mirror calls with a `follow_call`. The answer is a `follow_answer`, and then the events that
 * the mirror lacks, each a `feed_head` and its bytes. The same head and bytes then carry each
 * new message on the room's subject. */
#ifndef DG_SERVER_FEEDS_H
#define DG_SERVER_FEEDS_H

#include "server/cluster/rpc.h"

/* A mirror asks after its room this often, and the room is published for three times as long. */
enum { FEED_RENEW_MS = 10000 };

struct follow_call {
    char code[DG_CODE_BYTES];
    struct dg_position position;
    bool relays; /* It has a spectator who wants them. */
};

enum follow_verdict { FOLLOW_NO_ROOM, FOLLOW_PLAYER_CODE, FOLLOW_WATCH_CODE };

struct follow_answer {
    int32_t verdict; /* enum follow_verdict */
    int32_t epoch;
    int64_t now_ms;
    bool has_closed;   /* The events that follow are the room's last. */
    bool has_snapshot; /* The events that follow are the latest that the snapshot includes. */
    struct dg_room_plan plan;
    struct dg_setup setup;
    struct dg_match match;
};

struct feed_head {
    int32_t epoch;
    int32_t length; /* 0 says that the room has closed. */
};

extern const struct dg_schema follow_call_schema, follow_answer_schema, feed_head_schema;

void feed_subject(const char *watch_code, char subject[BUS_SUBJECT_BYTES]);

struct feeds;

/* Begins to answer mirrors. */
struct feeds *feeds_create(const struct nodes *nodes, struct rpc *rpc);
void feeds_destroy(struct feeds *feeds);
/* Stops publishing the rooms that no mirror has asked after lately. */
void feeds_expire(struct feeds *feeds);

#endif
