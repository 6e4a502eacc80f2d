/* One decision on its way through the store, with the state that the room then takes. */
#ifndef DG_SERVER_COMMIT_H
#define DG_SERVER_COMMIT_H

#include "server/room/command.h"
#include "server/room/setups.h"

struct pending_commit {
    struct store_commit stored;
    struct room *room;
    struct command *command; /* NULL for what the room decided unasked. */
    struct effects effects;
    struct message *events[STORE_EVENTS_MAX]; /* The room takes these, */
    struct packed_state *state;               /* and this, */
    const struct dg_setup *setup;             /* and the shared setup of a `started`. */
    bool reopens_turn;                        /* The turn's clock starts afresh. */
    int32_t end_reason;                       /* Of an `ended`. */
    uint64_t submitted_ns;
};

/* Encodes the decision, and moves `room->state` past it. `snapshot_seq` is where the room's stored
 * snapshot stands. Returns NULL, leaving `room` unusable, if an event could not be decoded. */
struct pending_commit *commit_prepare(struct situation *room, const struct decision *decision,
                                      const struct effects *effects, int64_t snapshot_seq,
                                      struct setups *setups);
/* These count a stored commit in the metrics and the log: before its events are sent, and after. */
void commit_report(const struct pending_commit *commit, const struct room_info *info,
                   const struct room_state *state, struct runtime *runtime);
void commit_report_latency(const struct pending_commit *commit, struct runtime *runtime);
/* Frees what the room has not taken, other than the command. */
void commit_free(struct pending_commit *commit, struct setups *setups);
/* Makes the changes that it holds for its room's plan. */
void commit_change_plan(const struct pending_commit *commit, struct dg_room_plan *plan);

#endif
