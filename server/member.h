/* Anyone who follows a room: an ENet client, a web viewer or another node. All get a snapshot and
 * the events after it by the same path, in slices when there are many. */
#ifndef DG_SERVER_MEMBER_H
#define DG_SERVER_MEMBER_H

#include "server/server.h"

struct venue;
struct member;

/* One encoded reply. */
struct post {
    int64_t seq; /* Of an event, or the last event that a `joined` includes; otherwise -1. */
    int64_t at_ms;
    int32_t epoch;        /* In which an event was made. */
    int32_t turn, player; /* Of the input that a result answers; otherwise 0. */
    /* A result that may go unacknowledged, because a later event or a `mark` will show its loss. */
    bool loose;
    uint64_t serial; /* Tells posts apart, for those who cache a form of the latest one. */
    size_t length;
    uint8_t bytes[]; /* The binary dialect. The first is the type. */
};

/* The post in the JSON dialect, with no newline in it, valid until the next call. */
const char *post_json(struct server *server, const struct post *post, size_t *length);

struct member_wait {
    struct member *member; /* NULL once it has gone. */
};

struct member_kind {
    /* Must copy what it keeps. Returns false if the member is too far behind to take it. */
    bool (*deliver)(struct member *member, const struct post *post);
    /* The member was refused, or is no longer in its room. The server has forgotten it. */
    void (*dismiss)(struct member *member, enum dg_error reason);
    /* Optional: sends a loose post unacknowledged. If it returns false, `deliver` is used. */
    bool (*deliver_loose)(struct member *member, const struct post *post);
};

/* Lives inside its owner, who zeroes it and sets `kind`. */
struct member {
    const struct member_kind *kind;
    struct venue *venue;
    struct member_wait *wait; /* Set while other nodes owe it an answer. */
    int32_t player_id;        /* 0 for a spectator. */
    uint64_t last_aside;      /* The serial of the last that it was sent. */
    int64_t seq_sent;
    int64_t seq_reliable; /* It is sure to get every event up to this one. */
    bool unconfirmed;     /* Its last event went unacknowledged. */
    bool reads_binary;
    struct member *prev, *next;
};

/* Follows the room of a watch code. Now or later, the member is either dismissed, or delivered a
 * `joined`, or a `resumed` and the events after `position`. Wrong codes count against `from`. */
void member_watch(struct server *server, struct member *member, const char *code,
                  const struct dg_position *position, const struct ip *from);
/* Stops following or waiting, with no call to `dismiss`. Not from within `deliver`. */
void member_leave(struct member *member);
/* The epoch that goes with the `seq` of whatever is being delivered. */
int32_t member_epoch(const struct member *member);

#endif
